//! From text to terms.

use crate::terms::{for_each_ascii_word, stem};
use crate::unicode::{Class, compose, fold};

/// Gives each folded word of the text, before stemming.
pub(crate) fn for_each_word(text: &str, emit: impl FnMut(&str)) {
    if text.is_ascii() { for_each_ascii_word(text, emit) } else { for_each_folded_word(text, emit) }
}

fn for_each_folded_word(text: &str, mut emit: impl FnMut(&str)) {
    let mut word = String::new();
    let mut open = Class::Separator;
    for c in text.chars() {
        fold(c, |c, class| {
            if open == Class::Alone
                && let Some(syllable) = word.chars().next_back().and_then(|last| compose(last, c))
            {
                word.pop();
                return word.push(syllable);
            }
            let continues = class == Class::Mark || (class, open) == (Class::Letter, Class::Letter);
            if !continues {
                if open != Class::Separator {
                    emit(&word);
                    word.clear();
                }
                open = class;
            }
            if open != Class::Separator {
                word.push(c);
            }
        });
    }
    if open != Class::Separator {
        emit(&word);
    }
}

/// The terms of a text, in order: folded for case, width and accents, and stemmed if English.
pub fn terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for_each_word(text, |word| terms.push(stem(word).into_owned()));
    terms
}

#[cfg(test)]
mod tests {
    use super::*;
    use sha2::{Digest, Sha256};

    #[test]
    fn spellings_of_one_word_give_one_term() {
        assert_eq!(terms("Running, ＲＵＮＳ; run\u{AD}ning!"), ["run"; 3]);
        assert_eq!(terms("Café cafe\u{301} STRAẞE Straße"), ["cafe", "cafe", "strass", "strass"]);
        assert_eq!(terms("記憶v2 ｶﾞ ガ"), ["記", "憶", "v2", "カ\u{3099}", "カ\u{3099}"]);
        assert_eq!(
            terms("한 \u{1112}\u{1161}\u{11AB} ПАМЯТЬ स्मृति"),
            ["한", "한", "память", "स्मृति"]
        );
        assert_eq!(terms(" 🧠 — "), [""; 0]);
    }

    proptest::proptest! {
        #[test]
        fn the_ascii_shortcut_gives_the_same_words(text in "[a-zA-Z0-9\\x00-\\x7F]{0,200}") {
            let [mut short, mut long] = [Vec::new(), Vec::new()];
            for_each_ascii_word(&text, |word| short.push(word.to_owned()));
            for_each_folded_word(&text, |word| long.push(word.to_owned()));
            proptest::prop_assert_eq!(short, long);
        }
    }

    /// If this fails, scores would change: that needs a new version of the rules, not a new digest.
    #[test]
    fn the_terms_of_every_scalar_are_frozen() {
        let mut digest = Sha256::new();
        for c in '\0'..=char::MAX {
            digest.update(terms(&format!("{c} 1{c}1")).join(" ") + "\n");
        }
        assert_eq!(
            slotwise_merkle::hex::encode(&digest.finalize()),
            "0xd34067b8cb59e6cae4139e96bf89b8e3960bb7c8636d850b6e29a77fc8ef1211"
        );
    }
}
