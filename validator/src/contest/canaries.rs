//! Whether a candidate harms questions that no probe asks.

use super::asking::{Asker, Canary};
use crate::metric::FULL;
use crate::v2::is_raising;
use rayon::prelude::*;
use slotwise_reader::v2::layout::{KeyWord, Part};
use slotwise_reader::v2::{BoundRanker, RankerSpec};
use slotwise_state::{Entry, MemorySlot, Words};
use std::collections::BTreeSet;

/// A group falls clearly if it loses this many whole answers, and this much of its mean value.
const ANSWERS: i64 = 2;
const FALL_PPM: i64 = 200_000;
/// A named group is let go if this many of its first canaries lose nothing.
const FIRST: usize = 5;

/// The words without the cells that name a term or raise a memory, which can learn probes by heart.
pub(super) fn without_cells(spec: &RankerSpec, words: &Words) -> Words {
    let starter = spec.starter();
    let mut words = words.clone();
    for at in [Part::Keys, Part::Tokens, Part::Bridges].into_iter().flat_map(Part::words) {
        words[at] = starter[at];
    }
    for place in 0..MemorySlot::COUNT {
        let slot = words.entry::<MemorySlot>(place);
        if is_raising(&slot) {
            words.set_entry(place, &MemorySlot { domain: 0, ..slot });
        }
    }
    words
}

/// What a group of canaries is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    /// The terms of the key in this word.
    Key(usize),
    /// A term whose token or bridges changed, by its hash.
    Term(u32),
    /// A memory that was raised or retired, by its number.
    Memory(usize),
    /// All the rest.
    Sample,
}

/// What a group loses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fall {
    pub group: Group,
    pub questions: usize,
    /// Out of [`FULL`] for each question.
    lost: i64,
}

impl Fall {
    /// Of the mean value.
    pub fn ppm(self) -> i64 {
        self.lost / 1000 / self.questions.max(1) as i64
    }

    /// Whether it is this many hundredths of a clear fall.
    pub fn reaches(self, percent: i64) -> bool {
        100 * self.lost >= percent * ANSWERS * FULL as i64 && 100 * self.ppm() >= percent * FALL_PPM
    }
}

/// The canaries of one parent state under one secret.
pub struct Canaries<'a> {
    parent: &'a BoundRanker,
    /// The parent without its cells.
    plain: BoundRanker,
    /// The memories that the visible probes show to be stale.
    shown_stale: &'a BTreeSet<usize>,
    secret: &'a [u8; 32],
    /// Each with its value through the parent and through the starter's ranker.
    sample: Vec<(Canary, [i64; 2])>,
}

impl<'a> Canaries<'a> {
    pub fn new(
        parent: &'a BoundRanker,
        shown_stale: &'a BTreeSet<usize>,
        secret: &'a [u8; 32],
    ) -> Self {
        let plain = parent.through(&without_cells(parent.spec(), &parent.words));
        let mut words = plain.words.clone();
        let starter = parent.spec().starter();
        for at in Part::ALL.into_iter().flat_map(Part::words) {
            words[at] = starter[at];
        }
        let starter = parent.through(&words);
        let valued = |canary: Canary| {
            let values = [parent, &starter].map(|bound| canary.value(bound));
            (canary, values)
        };
        let sample = Asker { plain: &plain, secret }.sample().into_par_iter().map(valued).collect();
        Self { parent, plain, shown_stale, secret, sample }
    }

    /// The first group that falls clearly.
    pub fn clear_fall(&self, candidate: &BoundRanker) -> Option<Fall> {
        let bare = candidate.through(&without_cells(candidate.spec(), &candidate.words));
        let falls = self.groups(candidate).into_par_iter();
        falls.map(|group| self.fall(group, candidate, &bare)).find_first(|fall| fall.reaches(100))
    }

    /// What each group loses, in order.
    pub fn falls(&self, candidate: &BoundRanker) -> Vec<Fall> {
        let bare = candidate.through(&without_cells(candidate.spec(), &candidate.words));
        self.groups(candidate)
            .into_par_iter()
            .map(|group| self.fall(group, candidate, &bare))
            .collect()
    }

    /// A key counts as changed with the token of any of its terms, which can make it pull harder.
    fn groups(&self, candidate: &BoundRanker) -> Vec<Group> {
        let old = &self.parent.ranker;
        let new = &candidate.ranker;
        let mut groups = BTreeSet::from([Group::Sample]);
        let is_reweighed = |&hash: &u32| old.token(hash) != new.token(hash);
        for (word, key) in Part::Keys.words().zip(&new.keys) {
            let is_new = |terms: &[u32]| !old.keys.contains(key) || terms.iter().any(is_reweighed);
            groups.extend(key.as_ref().filter(|key| is_new(&key.terms)).map(|_| Group::Key(word)));
        }
        let tokens = old.tokens.keys().chain(new.tokens.keys()).copied().filter(is_reweighed);
        let bridges = new.bridges.iter().filter(|bridge| !old.bridges.contains(bridge));
        groups.extend(tokens.chain(bridges.map(|bridge| bridge.from)).map(Group::Term));
        for (&number, standing) in &candidate.marks().0 {
            let number = number as usize;
            let is_named = match candidate.returns(number) {
                true => standing.raise > self.parent.marks().of(number).raise,
                false => self.parent.returns(number) && !self.shown_stale.contains(&number),
            };
            groups.extend(is_named.then_some(Group::Memory(number)));
        }
        groups.into_iter().collect()
    }

    /// `bare` is the candidate without cells. A named group is measured from that, so that only its
    /// cells are blamed, and small losses cannot add up over epochs.
    fn fall(&self, group: Group, candidate: &BoundRanker, bare: &BoundRanker) -> Fall {
        let asker = Asker { plain: &self.plain, secret: self.secret };
        let of = |canaries: &mut dyn Iterator<Item = Canary>| {
            let mut current = canaries.filter(|canary| candidate.returns(canary.source));
            losses(group, &mut current, candidate, bare)
        };
        match group {
            Group::Key(word) => {
                let key = KeyWord::read(candidate.words[word]);
                of(&mut key.iter().flat_map(|key| asker.about_key(key)))
            }
            Group::Term(hash) => {
                let about = of(&mut asker.about_term(hash));
                let is_heavier = candidate.ranker.token(hash) > bare.ranker.token(hash);
                let beside = is_heavier.then(|| of(&mut asker.beside_term(hash)));
                beside.filter(|beside| beside.lost > about.lost).unwrap_or(about)
            }
            Group::Memory(number) if candidate.returns(number) => {
                of(&mut asker.beside_memory(number))
            }
            Group::Memory(number) => {
                losses(group, &mut asker.about_memory(number), candidate, self.parent)
            }
            Group::Sample => self.sample_fall(candidate),
        }
    }

    /// What is lost against the starter, if something is lost against the parent too; or against
    /// the parent, if that is more.
    fn sample_fall(&self, candidate: &BoundRanker) -> Fall {
        let is_exempt =
            |number: usize| !candidate.returns(number) && self.shown_stale.contains(&number);
        let mut questions = 0;
        let mut lost = [0; 2];
        for (canary, values) in self.sample.iter().filter(|(canary, _)| !is_exempt(canary.source)) {
            let value = canary.value(candidate);
            questions += 1;
            lost = [0, 1].map(|at| lost[at] + values[at] - value);
        }
        let lost = if lost[0] > 0 { lost[0].max(lost[1]) } else { 0 };
        Fall { group: Group::Sample, questions, lost }
    }
}

/// The sum of what each canary is worth less through the candidate.
fn losses(
    group: Group,
    canaries: &mut dyn Iterator<Item = Canary>,
    candidate: &BoundRanker,
    before: &BoundRanker,
) -> Fall {
    let mut fall = Fall { group, questions: 0, lost: 0 };
    for canary in canaries {
        let value = canary.value(candidate);
        if value < FULL as i64 {
            fall.lost += (canary.value(before) - value).max(0);
        }
        fall.questions += 1;
        if fall.questions == FIRST && fall.lost == 0 {
            break;
        }
    }
    fall
}
