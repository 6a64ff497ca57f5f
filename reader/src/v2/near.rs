//! Which terms of a scope a query's absent term may have meant.

use std::cmp::Reverse;

/// The fewest characters in the shorter of two inflections, and in a misspelt word.
const LEAST_STEM: usize = 4;
const LEAST_MISSPELT: usize = 5;
/// The most characters that an inflection adds at the end, and at the start.
const ENDING: usize = 3;
const ARTICLE: usize = 2;

/// A bit for each character that a term has. Near terms differ in at most three bits.
pub(super) fn signature(term: &str) -> u32 {
    term.chars().fold(0, |bits, c| bits | 1 << (u32::from(c) % 32))
}

pub(super) fn may_be_near(a: u32, b: u32) -> bool {
    (a ^ b).count_ones() as usize <= ENDING
}

/// Whether a term can have near ones: it is a word, not a number, an identifier or a compound.
pub(super) fn is_plain(term: &str) -> bool {
    term.chars().all(|c| c.is_ascii_lowercase() || !c.is_ascii())
        && (LEAST_STEM..=40).contains(&term.chars().count())
}

pub(super) fn are_near(a: &str, b: &str) -> bool {
    let [mut short, mut long] = [a, b].map(|term| Vec::from_iter(term.chars()));
    if short.len() > long.len() {
        std::mem::swap(&mut short, &mut long);
    }
    let added = long.len() - short.len();
    let same = short.iter().zip(&long).take_while(|(a, b)| a == b).count();
    // In English a prefix makes another word, and often the opposite one.
    let has_article = added <= ARTICLE && !long[0].is_ascii() && long.ends_with(&short);
    let is_slip = match (&short[same..], &long[same..]) {
        ([a, b, rest @ ..], [c, d, other @ ..]) if (a, b, rest) == (d, c, other) => true,
        (rest, other) => {
            other.get(1..) == Some(rest) || (added == 0 && rest.get(1..) == other.get(1..))
        }
    };
    (same == short.len() && added <= ENDING)
        || has_article
        || (is_slip && same > 0 && short.len() >= LEAST_MISSPELT)
}

/// How far a term is from a plain one that the scope lacks, under `recall-v3`. The least is the
/// nearest: by the kind of difference, and then by how much of their start they share, and then the
/// longer, since a letter is more often left out than put in.
pub(super) fn distance(absent: &str, held: &str) -> Option<(u8, Reverse<[usize; 2]>)> {
    let [mut short, mut long] = [absent, held].map(|term| Vec::from_iter(term.chars()));
    if short.len() > long.len() {
        std::mem::swap(&mut short, &mut long);
    }
    let same = short.iter().zip(&long).take_while(|(a, b)| a == b).count();
    let added = long.len() - short.len();
    let kind = if !are_near(absent, held) {
        // Outside English, an inflection often takes the place of another.
        let is_inflection =
            !long[0].is_ascii() && same >= LEAST_STEM && long.len() - same <= ENDING;
        is_inflection.then_some(3)?
    } else if added > 0 && !long[0].is_ascii() && long.ends_with(&short) {
        0
    } else if added == 0 && short[same + 1..] != long[same + 1..] {
        1
    } else if added <= 1 {
        2
    } else {
        3
    };
    Some((kind, Reverse([same, usize::from(held.len() > absent.len())])))
}

/// As [`may_be_near`], for [`distance`].
pub(super) fn may_have_distance(a: u32, b: u32, is_ascii: bool) -> bool {
    (a ^ b).count_ones() as usize <= if is_ascii { ENDING } else { 2 * ENDING }
}

/// Whether a term could be a hash or the start of one: six or more letters and digits, with a digit.
pub(super) fn is_code(term: &str) -> bool {
    term.len() >= 6
        && term.bytes().all(|c| c.is_ascii_alphanumeric())
        && term.contains(|c: char| c.is_ascii_digit())
}

/// Whether one code is the start of the other, which is a long one with a letter.
pub(super) fn are_one_code(a: &str, b: &str) -> bool {
    let (short, long) = if a.len() < b.len() { (a, b) } else { (b, a) };
    long.len() >= 12 && long.starts_with(short) && long.contains(|c: char| c.is_ascii_alphabetic())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn slips_and_inflections_are_near_and_other_words_are_not() {
        for (a, b) in
            [("garag", "garrag"), ("reciev", "receiv"), ("lublin", "lubliniem"), ("كتاب", "الكتاب")]
        {
            assert!(are_near(a, b) && are_near(b, a), "{a}");
        }
        for (a, b) in
            [("wife", "wifi"), ("mother", "bother"), ("lock", "unlock"), ("pass", "passport")]
        {
            assert!(!are_near(a, b), "{a}");
        }
    }

    #[test]
    fn the_nearest_term_is_the_likeliest_meaning() {
        for [absent, meant, other] in [
            ["gardne", "garden", "gard"],
            ["الكتاب", "كتاب", "الكباب"],
            ["собака", "собаку", "собора"],
            ["собакой", "собаками", "собор"],
        ] {
            let to_other = distance(absent, other);
            assert!(
                distance(absent, meant).is_some_and(|near| to_other.is_none_or(|far| near < far)),
                "{absent}"
            );
        }
    }

    proptest! {
        #[test]
        fn the_signature_rules_out_no_near_term(stem in "[a-z]{4,7}", ending in "[a-z]{0,3}", cut in 0..2usize) {
            let other = format!("{}{ending}", &stem[..stem.len() - cut]);
            prop_assert!(!are_near(&stem, &other) || may_be_near(signature(&stem), signature(&other)));
        }
    }
}
