//! The part of a long text that a reply shows. It is no part of the rules: no score depends on it.

use super::passages::best_run;
use super::terms::{for_each_word, hash_of_word};
use super::{BoundRanker, Query};
use std::ops::Range;

/// Sentences and lines, each of at most `most` bytes, without the spaces around them.
fn sentences(text: &str, most: usize) -> Vec<Range<usize>> {
    let mut sentences = Vec::new();
    let mut start = 0;
    while let Some(skipped) = text[start..].find(|c: char| !c.is_whitespace()) {
        start += skipped;
        let rest = &text[start..];
        let room = &rest[..rest.floor_char_boundary(most).max(rest.ceil_char_boundary(1))];
        let ends_one = |&(at, mark): &(usize, &str)| {
            !mark.is_ascii() || mark == "\n" || rest[at + 1..].starts_with(char::is_whitespace)
        };
        let end = room.match_indices(['\n', '.', '!', '?', '。', '！', '？']).find(ends_one);
        let between_words = || room.rfind(' ').filter(|_| room.len() < rest.len());
        let end =
            end.map(|(at, mark)| at + mark.len()).or_else(between_words).unwrap_or(room.len());
        sentences.push(start..start + rest[..end].trim_end().len());
        start += end;
    }
    sentences
}

/// A text of more bytes than this is shown by a passage of at most half as many.
pub const LONG_TEXT_BYTES: usize = 3000;

/// Where a passage lies in its memory's text, in characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
pub struct Passage {
    pub start: usize,
    pub end: usize,
    /// The length of the whole text.
    pub of: usize,
}

impl Passage {
    /// That of these bytes.
    pub fn new(text: &str, bytes: Range<usize>) -> Self {
        let [start, end, of] =
            [bytes.start, bytes.end, text.len()].map(|at| text[..at].chars().count());
        Self { start, end, of }
    }
}

impl BoundRanker {
    /// The whole sentences, of at most this many bytes in all, where a text has most of a query.
    pub fn excerpt(&self, query: &Query, text: &str, most_bytes: usize) -> Range<usize> {
        let sentences = sentences(text, most_bytes / 3);
        let sought = Vec::from_iter(query.terms.iter().map(|term| {
            let held = query.scope().zip(term.sought);
            held.map(|(scope, term)| self.index.scope(scope).vocabulary.hashes[term as usize])
        }));
        let mut uses = Vec::new();
        for sentence in &sentences {
            for_each_word(&text[sentence.clone()], |word, _| {
                let hash = Some(hash_of_word(word));
                uses.extend(
                    sought.iter().position(|&term| term == hash).map(|term| (sentence.start, term)),
                );
            });
        }
        let worths = Vec::from_iter(self.ranker.weigh(query).into_iter().map(|weight| weight.1));
        // The run's sentences start within a third, and so end within two. The rest is context.
        let (_, best) = best_run(&uses, &worths, (most_bytes / 3).max(1));
        let first = sentences.iter().find(|first| first.start + most_bytes / 4 >= best);
        let start = first.map_or(0, |first| first.start);
        let last =
            sentences.iter().rfind(|last| last.start >= start && last.end <= start + most_bytes);
        start..last.map_or(start, |last| last.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn sentences_keep_every_word_and_fit(text in "([ab.é。 \n]|word ){0,40}", most in 3..20usize) {
            let found = sentences(&text, most);
            proptest::prop_assert!(found.iter().all(|sentence| (1..=most).contains(&sentence.len())));
            let kept = found.into_iter().flat_map(|sentence| text[sentence].split_whitespace());
            proptest::prop_assert_eq!(String::from_iter(kept), String::from_iter(text.split_whitespace()));
        }
    }
}
