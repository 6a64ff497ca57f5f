//! Whether a text is nothing but a question, which tells nothing however well it matches.

use super::terms::with_pieces;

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
