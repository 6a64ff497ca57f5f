//! Keeps a forgotten memory's text out of the reason for forgetting it.

use std::collections::HashSet;
use std::ops::Range;

/// This many of a text's words in a row count as a quotation.
const RUN: usize = 3;

/// Each word in lower case, with its place. In scripts with no case, each character is a word.
fn words(text: &str) -> (Vec<String>, Vec<Range<usize>>) {
    let mut places: Vec<Range<usize>> = Vec::new();
    let mut open = false;
    for (at, c) in text.char_indices() {
        let joins = c.is_numeric() || c.is_lowercase() || c.is_uppercase();
        match places.last_mut() {
            Some(word) if open && joins => word.end = at + c.len_utf8(),
            _ if c.is_alphanumeric() => places.push(at..at + c.len_utf8()),
            _ => {}
        }
        open = joins;
    }
    (places.iter().map(|place| text[place.clone()].to_lowercase()).collect(), places)
}

/// The reason with each quotation of `text` taken out, whatever its case, spacing or punctuation.
pub fn without_quotations(reason: &str, text: &str) -> String {
    let (secret, _) = words(text);
    let (said, places) = words(reason);
    let length = RUN.min(secret.len());
    if length == 0 {
        return match text.trim() {
            "" => reason.to_owned(),
            symbols => reason.replace(symbols, "[withheld]"),
        };
    }
    let runs: HashSet<&[String]> = secret.windows(length).collect();
    let mut kept = String::new();
    let mut done = 0;
    for (first, _) in said.windows(length).enumerate().filter(|(_, run)| runs.contains(run)) {
        if let Some(between) = reason.get(done..places[first].start) {
            kept.extend([between, "[withheld]"]);
        }
        done = places[first + length - 1].end;
    }
    kept + &reason[done..]
}

#[cfg(test)]
mod tests {
    use super::without_quotations;

    #[test]
    fn a_quotation_goes_however_it_is_typed() {
        let text = "The safe opens with 4417.";
        for (reason, kept) in [
            ("Asked: The safe opens with 4417.", "Asked: [withheld]."),
            ("it said \"SAFE  opens\nwith 4417\", sorry", "it said \"[withheld]\", sorry"),
            ("The safe was replaced", "The safe was replaced"),
        ] {
            assert_eq!(without_quotations(reason, text), kept);
        }
        assert_eq!(
            without_quotations("删除：密码是四四", "她的密码是四四一七"),
            "删除：[withheld]"
        );
        assert_eq!(without_quotations("drop hunter2 now", "Hunter2"), "drop [withheld] now");
        assert_eq!(without_quotations("drop 🦊", " 🦊 "), "drop [withheld]");
    }
}
