//! The user's rules that bear on a request.
//!
//! No small encoder connects a peanut allergy with booking a table, and a missed rule costs more than
//! an idle one. So a request to do something gets the nearest rules however far they are, and a
//! question of fact only those that are near.

use crate::Role;
use crate::quotes::telling;
use crate::view::{Category, Entry, View};
use slotwise_corpus::Vector;
use std::cmp::Reverse;
use unicode_segmentation::UnicodeSegmentation;

const MOST: usize = 3;
/// In 1,024ths. One unrelated pair in twenty is nearer than this.
const NEAR: i64 = 216;
/// A question with one of these asks for help or advice.
const ASKING_FOR_HELP: [&str; 14] = [
    "should",
    "shall",
    "could",
    "can",
    "would",
    "will",
    "please",
    "suggest",
    "recommend",
    "idea",
    "ideas",
    "best",
    "good",
    "safe",
];
const ASKING_FOR_A_FACT: [&str; 15] = [
    "what", "when", "where", "who", "whose", "which", "why", "how", "is", "are", "was", "were",
    "does", "did", "am",
];

fn asks_for_a_fact(query: &str) -> bool {
    let query = query.to_lowercase();
    let words = Vec::from_iter(query.unicode_words().flat_map(|word| word.split(['\'', '’'])));
    let is_question = query.trim_end().ends_with(['?', '？', '؟'])
        || words.first().is_some_and(|first| ASKING_FOR_A_FACT.contains(first));
    is_question && !words.iter().any(|word| ASKING_FOR_HELP.contains(word))
}

/// In 1,024ths.
pub(super) fn cosine(a: &[i8], b: &[i8]) -> i64 {
    let dot = |a: &[i8], b: &[i8]| {
        a.iter().zip(b).map(|(&a, &b)| i64::from(a) * i64::from(b)).sum::<i64>()
    };
    1024 * dot(a, b) / (dot(a, a) * dot(b, b)).isqrt().max(1)
}

impl View {
    /// The nearest first, of those that `admits` lets through.
    pub(super) fn constraints_on(
        &self,
        query: &str,
        vector: Option<&Vector>,
        admits: impl Fn(&Entry) -> bool,
    ) -> Vec<&Entry> {
        let rules = self.in_category(Category::Constraint).rev().filter(|rule| !rule.is_erased);
        let mut rules = rules.filter(|rule| rule.role() == Role::User && admits(rule)).peekable();
        if rules.peek().is_none() {
            return Vec::new();
        }
        let (asked, is_factual) = (telling(query), asks_for_a_fact(query));
        let mut near = Vec::from_iter(rules.filter_map(|rule| {
            let own = self.ranker.index.vector(self.number_of(rule.id())?).0;
            let cosine = vector.map_or(0, |vector| cosine(vector.as_slice(), own));
            let shared = telling(&rule.text).intersection(&asked).count() as i64;
            let nearness = cosine + NEAR * shared;
            (!is_factual || shared > 0 || cosine >= NEAR).then_some((nearness, rule))
        }));
        near.sort_by_key(|(nearness, _)| Reverse(*nearness));
        near.into_iter().take(MOST).map(|(_, rule)| rule).collect()
    }
}
