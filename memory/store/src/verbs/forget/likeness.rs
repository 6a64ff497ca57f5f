//! How far one text repeats another.

use crate::quotes::{folded, identifiers, is_telling};
use slotwise_reader::v2::terms;
use std::collections::{HashMap, HashSet};

const LONG_WORD: usize = 11;
/// A reply with this many telling terms of a text in a row quotes it.
const QUOTED: usize = 5;
/// So that a long text is quick to compare with each of many short ones.
const PLACES_KEPT: usize = 32;

/// Numbers of four digits or more, apart from years; and identifiers.
fn codes(text: &str) -> HashSet<String> {
    let numbers = text.split(|c: char| !c.is_numeric()).filter(|digits| {
        digits.len() >= 4 && !digits.parse().is_ok_and(|year: u32| (1900..2100).contains(&year))
    });
    numbers.map(str::to_owned).chain(identifiers(text).filter(|word| word.len() >= 6)).collect()
}

pub(crate) struct Wording {
    /// Its telling terms, in order.
    sequence: Vec<String>,
    pub(crate) telling: HashSet<String>,
    /// The first places of each in the sequence.
    places: HashMap<String, Vec<usize>>,
    numbers: Vec<String>,
    codes: HashSet<String>,
    folded: String,
}

impl Wording {
    pub(crate) fn new(text: &str) -> Self {
        let sequence = Vec::from_iter(terms(text).into_iter().filter(|term| is_telling(term)));
        let mut places = HashMap::<_, Vec<_>>::new();
        for (at, term) in sequence.iter().enumerate() {
            let own = places.entry(term.clone()).or_default();
            own.extend((own.len() < PLACES_KEPT).then_some(at));
        }
        let telling = HashSet::from_iter(places.keys().cloned());
        let numbers =
            places.keys().filter(|term| term.contains(char::is_numeric)).cloned().collect();
        Self { sequence, telling, places, numbers, codes: codes(text), folded: folded(text) }
    }

    fn has_its_numbers_in(&self, other: &Self) -> bool {
        self.codes.is_subset(&other.codes)
            && self.numbers.iter().all(|term| other.telling.contains(term))
    }

    /// The most of its terms that stand close together in the other.
    fn most_together_in(&self, other: &Self) -> usize {
        let width = 2 * self.sequence.len() + 2;
        let shared = self.telling.intersection(&other.telling);
        let mut found = Vec::from_iter(shared.flat_map(|term| other.places[term].iter().copied()));
        found.sort_unstable();
        let mut within = HashMap::new();
        let (mut first, mut most) = (0, 0);
        for &at in &found {
            within.insert(&other.sequence[at], at);
            while found[first] + width <= at {
                if within.get(&other.sequence[found[first]]) == Some(&found[first]) {
                    within.remove(&other.sequence[found[first]]);
                }
                first += 1;
            }
            most = most.max(within.len());
        }
        most
    }

    /// Whether the other is worth naming: it has most of these words or a rare one, or it is the reply
    /// and takes some up.
    pub(crate) fn is_echoed_by(
        &self,
        other: &Self,
        is_reply: bool,
        is_rare: impl Fn(&str) -> bool,
    ) -> bool {
        let shared = Vec::from_iter(self.telling.intersection(&other.telling));
        let rare = Vec::from_iter(shared.iter().filter(|term| is_rare(term)));
        let is_rare_code = |code: &String| rare.iter().any(|term| code.contains(term.as_str()));
        let has_most = shared.len() > 1 && 5 * shared.len() >= 4 * self.telling.len();
        let has_all = !shared.is_empty() && shared.len() == self.telling.len();
        rare.iter().any(|term| term.chars().count() >= LONG_WORD)
            || self.codes.intersection(&other.codes).any(is_rare_code)
            || (has_most && self.has_its_numbers_in(other))
            || (has_all && shared.len() == 1 && other.folded.contains(&self.folded))
            || (is_reply && (!rare.is_empty() || shared.len() > 1))
    }
}

/// Whether the assistant's text says the same, beyond doubt. One shared word is never enough.
pub(crate) fn is_plain_repeat(own: &Wording, other: &Wording, is_reply: bool) -> bool {
    let (together, all) = (own.most_together_in(other), own.telling.len());
    let shares_a_code = !own.codes.is_disjoint(&other.codes);
    let has_numbers = own.has_its_numbers_in(other);
    if together < 2 {
        false
    } else if is_reply {
        let runs = HashSet::<&[String]>::from_iter(own.sequence.windows(QUOTED));
        shares_a_code
            || (has_numbers && 2 * together > all)
            || other.sequence.windows(QUOTED).any(|run| runs.contains(run))
    } else {
        has_numbers
            && 5 * together >= 4 * all
            && (all > 2 || shares_a_code || other.folded.contains(&own.folded))
    }
}
