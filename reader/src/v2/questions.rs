//! What the form of a question shows: that it tells nothing, and what sort of answer it wants.

use super::terms::{hash_of_word, with_pieces};
use std::sync::LazyLock;

pub(super) const MARKS: [char; 3] = ['?', '？', '؟'];
/// People often leave the mark off a question that starts with one of these, and then one of those.
const ASKING: [&str; 8] = ["what", "whats", "who", "where", "when", "which", "why", "how"];
const THEN: [&str; 12] =
    ["is", "are", "was", "were", "do", "does", "did", "can", "should", "my", "much", "many"];
/// A longer question is likely to tell something on the way.
const MOST_BYTES: usize = 160;

pub(super) fn only_asks(text: &str) -> bool {
    let text = text.trim_ascii_end();
    let starts_as_one = |words: &[&str]| matches!(words, [first, second, ..] if ASKING.contains(first) && THEN.contains(second));
    let states = || {
        text.ends_with(['.', '!'])
            || [". ", "! ", "\n", "。", "！"].iter().any(|end| text.contains(end))
    };
    let may_start_as_one = text.starts_with(['w', 'W', 'h', 'H']);
    text.len() <= MOST_BYTES
        && (text.ends_with(MARKS) || (may_start_as_one && with_pieces(text, starts_as_one)))
        && !states()
}

/// The sort of answer that a query asks for.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    Date,
    Number,
}

/// `hashes` are those of the query's sequence.
pub(super) fn wanted(hashes: &[u32]) -> Option<Wanted> {
    static WORDS: LazyLock<[u32; 7]> =
        LazyLock::new(|| ["when", "how", "much", "many", "old", "long", "far"].map(hash_of_word));
    let [when, how, amounts @ ..] = &*WORDS;
    let asks_amount = |pair: &[u32]| pair[0] == *how && amounts.contains(&pair[1]);
    if hashes.first() == Some(when) {
        Some(Wanted::Date)
    } else {
        hashes.windows(2).any(asks_amount).then_some(Wanted::Number)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_question_that_also_tells_something_is_more_than_a_question() {
        let asks = ["Is v1.2 out? ", "where's my coat", "几点开门？"];
        let tells =
            ["I moved. Any tips?", "when i was six we moved", "What is done is done.", "Fine"];
        assert_eq!(
            (asks.map(super::only_asks), tells.map(super::only_asks)),
            ([true; 3], [false; 4])
        );
    }
}
