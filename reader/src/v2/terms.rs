//! From text to words, and from a word to its term.

use super::inflections;
use crate::terms::{for_each_ascii_word, hash, stem};
use crate::unicode::{Class, compose, fold};
use std::ops::Range;

/// Digits in groups are joined if there are this many: a telephone number, or a date.
const GROUPED_DIGITS: usize = 7;
/// What follows an apostrophe and is no word.
const CLITICS: [&str; 7] = ["s", "t", "d", "m", "re", "ve", "ll"];

/// What part a word plays in its text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It has a place in the text's order, and counts in its length.
    Piece,
    /// The same, but it is one character of a longer run in a script without spaces.
    Character,
    /// Several pieces together.
    Compound,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Letters,
    Unspaced,
    Emoji,
}

/// How a piece is tied to the one before it, from the loosest tie to the tightest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tie {
    None,
    /// `.` or `@`, which a compound keeps.
    Dot,
    /// A hyphen, an underscore, an apostrophe, or a comma between digits.
    Link,
    /// A change of case.
    Case,
}

struct Piece {
    kind: Kind,
    /// Its folded text, and the separators before it.
    text: Range<usize>,
    gap: Range<usize>,
}

/// A text folded, and cut into pieces.
#[derive(Default)]
struct Cut {
    folded: String,
    pieces: Vec<Piece>,
    is_open: bool,
}

fn kind_of(c: char, class: Class) -> Option<Kind> {
    match (u32::from(c), class) {
        (0xE01..=0xE46 | 0xE81..=0xEC6 | 0x1000..=0x103F | 0x1780..=0x17B3, Class::Letter)
        | (0x1F1E6..=0x1F1FF, _)
        | (_, Class::Alone) => Some(Kind::Unspaced),
        (_, Class::Letter) => Some(Kind::Letters),
        (0x1F3FB..=0x1F3FF, _) => None,
        (0x2600..=0x27BF | 0x2B50 | 0x1F300..=0x1FAFF, _) => Some(Kind::Emoji),
        _ => None,
    }
}

impl Cut {
    fn new(text: &str) -> Self {
        let mut cut = Self { folded: String::with_capacity(text.len()), ..Self::default() };
        let bytes = text.as_bytes();
        for (at, c) in text.char_indices() {
            if c.is_ascii_uppercase() && at > 0 {
                let lower = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_lowercase);
                // `maxRetry` and `HTTPServer`, but not `IDs`.
                let ends_capitals =
                    bytes[at - 1].is_ascii_uppercase() && lower(at + 1) && lower(at + 2);
                cut.is_open &= !lower(at - 1) && !ends_capitals;
            }
            fold(c, |c, class| cut.push(c, class));
        }
        cut
    }

    fn push(&mut self, c: char, class: Class) {
        let kind = kind_of(c, class);
        let open = self.pieces.last().filter(|_| self.is_open).map(|p| p.kind);
        let syllable = self.folded.chars().next_back().filter(|_| open == Some(Kind::Unspaced));
        if let Some(syllable) = syllable.and_then(|last| compose(last, c)) {
            self.folded.pop();
            self.folded.push(syllable);
        } else if class == Class::Mark && open.is_none_or(|open| open == Kind::Emoji) {
            return;
        } else if class == Class::Mark || (kind, open) == (Some(Kind::Letters), Some(Kind::Letters))
        {
            self.folded.push(c);
        } else {
            let start = self.folded.len();
            let after = self.pieces.last().map_or(0, |p| p.text.end);
            self.pieces.extend(kind.map(|kind| Piece {
                kind,
                text: start..start,
                gap: after..start,
            }));
            self.is_open = kind.is_some();
            self.folded.push(c);
        }
        if let Some(piece) = self.pieces.last_mut().filter(|_| self.is_open) {
            piece.text.end = self.folded.len();
        }
    }

    fn text(&self, at: usize) -> &str {
        &self.folded[self.pieces[at].text.clone()]
    }

    fn gap(&self, at: usize) -> &str {
        &self.folded[self.pieces[at].gap.clone()]
    }

    fn is_number(&self, at: usize) -> bool {
        self.text(at).bytes().all(|byte| byte.is_ascii_digit())
    }

    fn follows(&self, at: usize, kind: Kind) -> bool {
        at > 0
            && self
                .pieces
                .get(at)
                .is_some_and(|p| p.kind == kind && self.pieces[at - 1].kind == kind)
    }

    fn is_clitic(&self, at: usize) -> bool {
        self.follows(at, Kind::Letters)
            && matches!(self.gap(at), "'" | "’")
            && CLITICS.contains(&self.text(at))
    }

    fn tie(&self, at: usize) -> Tie {
        match self.gap(at) {
            " " => Tie::None,
            _ if !self.follows(at, Kind::Letters) || self.is_clitic(at) => Tie::None,
            "" => Tie::Case,
            "-" | "‐" | "_" | "'" | "’" => Tie::Link,
            "," if self.is_number(at - 1) && self.is_number(at) && self.text(at).len() == 3 => {
                Tie::Link
            }
            "." | "@" => Tie::Dot,
            _ => Tie::None,
        }
    }

    /// `++` or `#` after a word belongs to it, unless another word follows at once.
    fn with_symbol(&self, at: usize) -> &str {
        let text = &self.pieces[at].text;
        let next = self.pieces.get(at + 1).map(|p| p.text.start);
        let rest = &self.folded[text.end..];
        let symbol =
            ["++", "#"].into_iter().find(|symbol| rest.starts_with(symbol)).map_or(0, str::len);
        let joins_another = next == Some(text.end + symbol) && !self.is_number(at + 1);
        let belongs =
            self.pieces[at].kind == Kind::Letters && !self.is_number(at) && !joins_another;
        &self.folded[text.start..text.end + if belongs { symbol } else { 0 }]
    }

    fn joined(&self, pieces: Range<usize>) -> String {
        let mut word = self.text(pieces.start).to_owned();
        for at in pieces.skip(1) {
            word.extend([if self.tie(at) == Tie::Dot { self.gap(at) } else { "" }, self.text(at)]);
        }
        word
    }

    fn compounds(&self, mut emit: impl FnMut(&str)) {
        let ties = Vec::from_iter((0..self.pieces.len()).map(|at| self.tie(at)));
        for level in
            [Tie::Case, Tie::Link, Tie::Dot].into_iter().filter(|level| ties.contains(level))
        {
            for run in runs(ties.len(), |at| ties[at] >= level) {
                if ties[run.start + 1..run.end].contains(&level) {
                    emit(&self.joined(run));
                }
            }
        }
        let groups = |at: usize| {
            let gap = self.gap(at);
            gap.len() <= 2
                && gap.chars().all(|c| " ()-".contains(c))
                && self.is_number(at - 1)
                && self.is_number(at)
        };
        for run in
            runs(ties.len(), groups).filter(|run| ties[run.start + 1..run.end].contains(&Tie::None))
        {
            let digits = self.joined(run);
            if digits.len() >= GROUPED_DIGITS {
                emit(&digits);
            }
        }
        for at in (0..ties.len()).filter(|&at| self.is_in_run(at)) {
            emit(&self.folded[self.pieces[at - 1].text.start..self.pieces[at].text.end]);
        }
    }

    /// Whether this character of a script without spaces directly follows another.
    fn is_in_run(&self, at: usize) -> bool {
        self.follows(at, Kind::Unspaced) && self.gap(at).is_empty()
    }
}

/// The longest ranges of two or more in which each place is `tied` to the one before.
fn runs(count: usize, tied: impl Fn(usize) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    (1..=count)
        .filter(move |&at| at == count || !tied(at))
        .map(move |end| std::mem::replace(&mut start, end)..end)
        .filter(|run| run.len() > 1)
}

/// Whether its words are surely just its runs of letters and digits: no case, sign or pair of
/// numbers cuts or ties any.
fn is_simple(text: &str) -> bool {
    let bytes = text.as_bytes();
    let is_odd = |[a, b, c, d]: [u8; 4]| {
        let follows_a_word = a.is_ascii_alphanumeric();
        let ties =
            matches!(b, b'-' | b'_' | b'\'' | b',' | b'.' | b'@') & c.is_ascii_alphanumeric();
        let groups = a.is_ascii_digit()
            & !b.is_ascii_alphanumeric()
            & (c.is_ascii_digit() | (!c.is_ascii_alphabetic() & d.is_ascii_digit()));
        groups | (follows_a_word & (ties | b.is_ascii_uppercase() | matches!(b, b'+' | b'#')))
    };
    let whole = bytes.len().saturating_sub(3);
    let from = |skipped: usize| bytes.get(skipped..).unwrap_or_default();
    let windows = from(0).iter().zip(from(1)).zip(from(2)).zip(from(3));
    text.is_ascii()
        && !windows.fold(false, |any, (((&a, &b), &c), &d)| any | is_odd([a, b, c, d]))
        && !(whole..bytes.len()).any(|at| {
            is_odd([0, 1, 2, 3].map(|ahead| bytes.get(at + ahead).copied().unwrap_or(b' ')))
        })
}

/// Gives each folded word of the text before stemming: its pieces in order, then its compounds.
pub(super) fn for_each_word(text: &str, mut emit: impl FnMut(&str, Role)) {
    if is_simple(text) {
        for_each_ascii_word(text, |word| emit(word, Role::Piece))
    } else {
        for_each_cut_word(text, emit)
    }
}

fn for_each_cut_word(text: &str, mut emit: impl FnMut(&str, Role)) {
    let cut = Cut::new(text);
    for at in (0..cut.pieces.len()).filter(|&at| !cut.is_clitic(at)) {
        let in_run = cut.is_in_run(at) || cut.is_in_run(at + 1);
        emit(cut.with_symbol(at), if in_run { Role::Character } else { Role::Piece });
    }
    cut.compounds(|word| emit(word, Role::Compound));
}

pub(super) fn term(word: &str) -> String {
    stem(inflections::base(word)).into_owned()
}

/// The 24 bits by which a state names the term of this folded word.
pub fn hash_of_word(word: &str) -> u32 {
    hash(&term(word))
}

/// Whether a word is of a script without spaces, and whether it is an emoji.
pub(super) fn is_unspaced_or_emoji(word: &str) -> (bool, bool) {
    let mut kind = None;
    if let Some(first) = word.chars().next().filter(|first| !first.is_ascii()) {
        fold(first, |c, class| kind = kind.or(kind_of(c, class)));
    }
    (kind == Some(Kind::Unspaced), kind == Some(Kind::Emoji))
}

/// Calls `work` with a text's folded pieces.
pub(super) fn with_pieces<T>(text: &str, work: impl FnOnce(&[&str]) -> T) -> T {
    let (mut joined, mut ends) = (String::with_capacity(text.len()), vec![0]);
    for_each_word(text, |word, role| {
        if role != Role::Compound {
            joined.push_str(word);
            ends.push(joined.len());
        }
    });
    work(&Vec::from_iter(ends.array_windows().map(|&[start, end]| &joined[start..end])))
}

/// The terms of a text's pieces, in order.
pub(super) fn pieces(text: &str) -> Vec<String> {
    with_pieces(text, |words| words.iter().map(|word| term(word)).collect())
}

/// The terms of a text: its pieces in order, then its compounds.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for_each_word(text, |word, _| terms.push(term(word)));
    terms
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(proptest::prelude::ProptestConfig::with_cases(8192))]
        #[test]
        fn the_shortcut_gives_the_same_words(text in "([as]|[A1]|1234|[ -/@_]|[ ,(]|[\\x00-\\x7F]){0,8}") {
            let [mut short, mut long] = [Vec::new(), Vec::new()];
            for_each_word(&text, |word, role| short.push((word.to_owned(), role)));
            for_each_cut_word(&text, |word, role| long.push((word.to_owned(), role)));
            proptest::prop_assert_eq!(short, long);
        }
    }

    #[test]
    fn compounds_stand_whole_and_in_parts() {
        for (text, expected) in [
            ("parseHTTPReply IDs", "pars http repli id parsehttprepli"),
            ("X-ray, O’Neill's", "x ray o neill xray oneil"),
            ("v2.10 costs 8,250", "v2 10 cost 8 250 8250 v2.10"),
            ("ask a.b@c_d.org", "ask a b c d org cd a.b@cd.org"),
            ("(030) 555-0199 or 1 2", "030 555 0199 or 1 2 5550199 0305550199"),
            ("C++, F# and a#b, C++17", "c++ f# and a b c++ 17"),
            ("京都へ 行 👍🏽👍", "京 都 へ 行 👍 👍 京都 都へ"),
            ("กินยา", "กิ น ย า กิน นย ยา"),
            ("The children swam; didn't we?", "the child swim didn we"),
        ] {
            assert_eq!(terms(text).join(" "), expected);
        }
    }
}
