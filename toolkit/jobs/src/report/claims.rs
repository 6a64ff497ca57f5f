//! All that a state says, in words, so that two states can be told apart by what they mean.

use crate::ranker::floors;
use crate::ranker::{cue_words, link_weights};
use slotwise_corpus::Probe;
use slotwise_reader::hash_of_term;
use slotwise_reader::v1::{Effects, ONE, Settings};
use slotwise_reader::v2::layout::{Part, Tree};
use slotwise_reader::v2::{self, FUNCTION_WORDS, Feature, Marks, RankIndex, Ranker, RankerSpec};
use slotwise_reader::{Reader, v1::terms};
use slotwise_state::{Key, Relation, Words};
use std::collections::{BTreeMap, HashMap};

/// What is done, with the number of the memory that it is done to; and any value, such as "by 2".
pub(super) type Claims = BTreeMap<(String, Option<usize>), String>;

pub(super) struct Interpreter<'a> {
    reader: &'a Reader,
    /// By hash. A term that only withheld memories hold is left out.
    terms: HashMap<u32, String>,
}

fn named(text: &str) -> impl Iterator<Item = (u32, String)> + use<> {
    terms(text).into_iter().chain(v2::terms(text)).map(|term| (hash_of_term(&term), term))
}

fn span(from: u64, until: u64) -> String {
    if until == 0 {
        format!("limits to epochs from {from} on")
    } else {
        format!("limits to epochs {from} to {until}")
    }
}

fn ratio(value: impl Into<f64>, one: i32) -> String {
    format!("{:.2}", value.into() / f64::from(one))
}

impl<'a> Interpreter<'a> {
    pub(super) fn new(reader: &'a Reader, visible: &[Probe]) -> Self {
        let texts = |is_shown: bool| {
            let memories = reader.library().memories().iter().enumerate();
            memories
                .filter(move |(number, _)| reader.status(*number).is_some() == is_shown)
                .map(|(_, memory)| memory.text())
        };
        let mut terms = HashMap::from_iter(visible.iter().map(Probe::query).flat_map(named));
        texts(false).flat_map(named).for_each(|(hash, _)| _ = terms.remove(&hash));
        terms.extend(texts(true).chain([FUNCTION_WORDS]).flat_map(named));
        Self { reader, terms }
    }

    fn term(&self, hash: u32) -> String {
        self.terms
            .get(&hash)
            .map_or_else(|| format!("the term #{hash:06x}"), |term| format!("“{term}”"))
    }

    /// The questions of a withheld memory's key would tell of it.
    fn questions(&self, number: usize, hashes: impl Iterator<Item = u32>) -> String {
        match self.reader.status(number) {
            Some(_) => format!(
                "questions with {}",
                Vec::from_iter(hashes.map(|hash| self.term(hash))).join(", ")
            ),
            None => "some questions".to_owned(),
        }
    }

    pub(super) fn claims(&self, words: &Words) -> Claims {
        let mut claims = Claims::new();
        let mut claim =
            |what: &str, memory, value: String| _ = claims.insert((what.to_owned(), memory), value);
        match RankerSpec::named_by(words)
            .and_then(|spec| Some((spec, self.reader.library().rank_index().ok()?)))
        {
            Some((spec, index)) => {
                self.of_marks(spec, index, words, &mut claim);
                self.of_ranker(spec, index, words, &mut claim);
            }
            None => self.of_effects(words, &mut claim),
        }
        claims
    }

    fn of_marks(
        &self,
        spec: &'static RankerSpec,
        index: &RankIndex,
        words: &Words,
        claim: &mut impl FnMut(&str, Option<usize>, String),
    ) {
        for (number, standing) in Marks::new(spec, index, words).0 {
            let flags = [(standing.stale, "marks as stale"), (standing.revoked, "revokes")];
            let flags = flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1.to_owned());
            let expiries =
                standing.expiries.iter().map(|last| format!("lets expire after epoch {last}"));
            for what in flags
                .chain(expiries)
                .chain(standing.spans.iter().map(|&(from, until)| span(from, until)))
            {
                claim(&what, Some(number as usize), String::new());
            }
            if standing.raise > 0 {
                claim(
                    "raises",
                    Some(number as usize),
                    format!("by {} points", ratio(standing.raise, 256)),
                );
            }
        }
    }

    fn of_ranker(
        &self,
        spec: &'static RankerSpec,
        index: &RankIndex,
        words: &Words,
        claim: &mut impl FnMut(&str, Option<usize>, String),
    ) {
        let ranker = Ranker::new(spec, words);
        for (feature, weight) in Feature::ALL.iter().zip(ranker.weights) {
            claim(
                &format!("weighs “{}”", feature.meaning()),
                None,
                format!("at {}", ratio(weight, 64)),
            );
        }
        for floor in floors(&ranker) {
            claim(&format!("answers UNKNOWN {floor}"), None, String::new());
        }
        for (place, at) in
            spec.words(Part::Direction).enumerate().filter(|_| ranker.has_direction())
        {
            let sum: i32 =
                words[at].as_bytes().iter().map(|byte| i32::from(byte.cast_signed()).pow(2)).sum();
            let what = format!(
                "leans toward what answers look like, in part {} of the vectors,",
                place + 1
            );
            claim(&what, None, format!("by {:.3}", f64::from(sum).sqrt() / 128.0));
        }
        for tree in spec.words(Part::Trees).filter_map(|at| Tree::read(spec, words[at])) {
            let asked = tree.splits.map(|(feature, _)| Feature::ALL[usize::from(feature)].name());
            let [least, most] = [tree.leaves.iter().min(), tree.leaves.iter().max()]
                .map(|leaf| ratio(*leaf.unwrap_or(&0), 128));
            claim(
                &format!("has a tree on {} add", asked.join(", ")),
                None,
                format!("{least} to {most} points"),
            );
        }
        for (what, weight) in link_weights(&ranker) {
            claim(&format!("weighs “{what}” in a link"), None, format!("at {}", ratio(weight, 64)));
        }
        for (kind, words) in cue_words(&ranker, |hash| self.term(hash)) {
            words.iter().for_each(|word| {
                claim(&format!("takes {word} as a cue of the kind “{kind}”"), None, String::new())
            });
        }
        for (&hash, &weight) in &ranker.tokens {
            claim(
                &format!("weighs {}", self.term(hash)),
                None,
                format!("at {}", ratio(weight, 64)),
            );
        }
        for bridge in &ranker.bridges {
            let what = format!(
                "leads questions with {} to memories with {}",
                self.term(bridge.from),
                self.term(bridge.to)
            );
            claim(&what, None, format!("by {} points", ratio(bridge.weight, 16)));
        }
        for (key, number) in
            ranker.keys.iter().flatten().filter_map(|key| Some((key, index.by_cell(key.cell)?)))
        {
            let what = format!("draws {}", self.questions(number, key.terms.iter().copied()));
            claim(&what, Some(number), format!("by {} points", ratio(key.weight, 16)));
        }
    }

    fn of_effects(&self, words: &Words, claim: &mut impl FnMut(&str, Option<usize>, String)) {
        let library = self.reader.library();
        let effects = Effects::new(library, words);
        let mut fact = |what: &str, number: usize| claim(what, Some(number), String::new());
        for mark in &effects.marks {
            fact(if mark.stale { "marks as stale" } else { "marks as current" }, mark.number);
            (mark.expiry != 0)
                .then(|| fact(&format!("lets expire after epoch {}", mark.expiry), mark.number));
            (mark.weight != ONE)
                .then(|| fact(&format!("weighs at {}", ratio(mark.weight, ONE)), mark.number));
        }
        for &number in effects.revoked.iter() {
            fact("revokes", number);
        }
        for limit in effects.spans.iter() {
            fact(&span(limit.from, limit.until), limit.number);
        }
        let keyed = words
            .entries::<Key>()
            .filter(|key| key.active)
            .filter_map(|key| library.by_key_id(key.id));
        for number in keyed {
            fact("gives a key", number);
        }
        for key in &effects.keys {
            for (sign, verb) in [(1, "draws"), (-1, "turns away")] {
                let mut hashes = key
                    .cells
                    .iter()
                    .filter(|cell| cell.1.signum() == sign)
                    .map(|cell| cell.0)
                    .peekable();
                if hashes.peek().is_some() {
                    fact(&format!("{verb} {}", self.questions(key.number, hashes)), key.number);
                }
            }
        }
        for link in &effects.links {
            let verb = match link.kind {
                Relation::SUPERSEDES => "supersede",
                Relation::ROUTES_TO => "route to",
                _ => "relate to",
            };
            fact(&format!("has {} {verb}", library.in_place().id(link.source)), link.target);
        }
        for &(hash, weight) in &effects.tokens {
            claim(
                &format!("weighs {}", self.term(hash)),
                None,
                format!("at {}", ratio(weight, 64)),
            );
        }
        for bridge in &effects.bridges {
            let what = format!(
                "leads questions with {} to memories with {}",
                self.term(bridge.from),
                self.term(bridge.to)
            );
            claim(&what, None, format!("at {}", ratio(bridge.weight, 64)));
        }
        let Settings { carry, length, recency, floor } = effects.settings;
        let carries = Settings::OFFSETS
            .map(|offset| format!("weighs the match at {offset:+} in a thread"))
            .into_iter()
            .zip(carry);
        let others = [
            ("weighs length", length),
            ("weighs recency", recency),
            ("sets the floor for UNKNOWN", floor),
        ];
        for (what, value) in carries.chain(others.map(|(what, value)| (what.to_owned(), value))) {
            claim(&what, None, format!("at {}", ratio(value, ONE)));
        }
    }
}
