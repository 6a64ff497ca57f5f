//! What to ask the store about a request.

use crate::Request;
use crate::exchange::Exchange;
use slotwise_corpus::Authority;

/// A turn of up to this many words may be a bare follow-up.
const SHORT: usize = 12;
/// They point at something that was said before.
const POINTERS: &str = "he him his she her hers they them their it its that those these there one same else again too \
    er sie ihn ihm ihr es dort él ella ellos lui elle eux";
const LINKS: [&str; 5] = ["and", "also", "what about", "how about", "why"];
const ASKING: &str = "what when where who whose which why how";
const ORDERS: &str = "tell remind recall";
const WHOLE: [&str; 6] =
    ["summar", "recap", "so far", "whole conversation", "entire conversation", "everything we"];

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
}

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known == word)
}

fn is_follow_up(text: &str) -> bool {
    let all = Vec::from_iter(words(text).take(SHORT + 1));
    let start = all.join(" ") + " ";
    // "Is there" points at nothing.
    let points = |(at, word): (usize, &String)| {
        is_in(POINTERS, word)
            && !(word == "there" && at > 0 && is_in("is are was were", &all[at - 1]))
    };
    all.len() <= SHORT
        && (all.iter().enumerate().any(points)
            || LINKS.iter().any(|link| {
                start.starts_with(&format!("{link} ")) && (all.len() <= 5 || *link != "why")
            }))
}

/// Whether a text is one sentence that asks, and so says next to nothing.
pub fn is_only_a_question(text: &str) -> bool {
    let text = text.trim();
    let mut sentences =
        text.split(['.', '?', '!', '\n', '。', '？']).filter(|it| !it.trim().is_empty());
    let asks =
        |first: String| is_in(ORDERS, &first) || (is_in(ASKING, &first) && !text.ends_with('.'));
    sentences.nth(1).is_none()
        && (text.ends_with(['?', '？']) || words(text).next().is_some_and(asks))
}

/// Whether it is no more than a greeting or thanks.
pub fn is_small_talk(text: &str) -> bool {
    const PHRASES: &str = "hi hello hey there good morning afternoon evening night day bye goodbye thanks thank you \
        so much very ok okay great nice cool perfect yes no sure please how are s is your going a lot cheers";
    words(text).all(|word| is_in(PHRASES, &word))
}

/// Whether it is a short question about the user's own life, and not about how to do something.
pub fn is_about_the_user(text: &str) -> bool {
    let all = Vec::from_iter(words(text).take(2 * SHORT));
    let has = |list| all.iter().any(|word| is_in(list, word));
    let asks_how =
        all.windows(2).any(|pair| pair[0] == "how" && is_in("do can should to", &pair[1]));
    all.len() < 2 * SHORT
        && is_only_a_question(text)
        && has("i me my we our")
        && !asks_how
        && !has("should could")
}

/// The latest words, after the turn before if they are a bare follow-up. `earlier` is newest first.
pub fn question_of<'a>(latest: &'a str, earlier: impl Iterator<Item = &'a str>) -> String {
    let mut turns = vec![latest];
    for before in earlier {
        if turns.last().is_some_and(|last| is_follow_up(last)) {
            turns.push(&before[..before.floor_char_boundary(500)]);
        }
    }
    turns.reverse();
    turns.join("\n")
}

impl Request<'_> {
    fn words_of(&self, exchange: &Exchange) -> Option<&str> {
        let said = &self.messages[exchange.home?].said;
        said.iter().rfind(|said| said.role == Authority::User).map(|said| said.text.as_str())
    }

    /// The user's own words in the latest turn.
    pub(crate) fn latest_words(&self) -> Option<&str> {
        self.words_of(self.exchanges.last()?)
    }

    /// Those words, after the turn before if they are a bare follow-up.
    pub fn question(&self) -> Option<String> {
        let latest = self.latest_words().filter(|_| !self.is_errand)?;
        let earlier =
            self.exchanges.iter().rev().skip(1).take(3).filter_map(|it| self.words_of(it));
        Some(question_of(latest, earlier))
    }

    /// Whether it is about the whole conversation, for which no evidence can stand in.
    pub(crate) fn wants_everything(&self) -> bool {
        let is_whole = |text: &str| {
            let text = text.to_lowercase();
            WHOLE.iter().any(|phrase| text.contains(phrase))
                && words(&text).any(|word| {
                    is_in("conversation chat discussion discussed we our thread", &word)
                })
        };
        self.is_errand || self.latest_words().is_some_and(|text| text.len() < 300 && is_whole(text))
    }
}
