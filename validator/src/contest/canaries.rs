//! Whether a candidate harms questions that no probe asks.

use super::asking::{Asker, Canary};
use crate::metric::FULL;
use crate::v2::is_raising;
use rayon::prelude::*;
use slotwise_merkle::keccak_joined;
use slotwise_reader::v2::layout::{KeyWord, Part};
use slotwise_reader::v2::{BoundRanker, RankerSpec};
use slotwise_state::{Entry, MemorySlot, Words};
use std::collections::BTreeSet;

/// A group falls clearly if it loses this many whole answers a round, and this much of its mean value.
const ANSWERS: i64 = 1;
const FALL_PPM: i64 = 150_000;
const SAMPLE_FALL_PPM: i64 = 100_000;
/// A named group is let go if this many of its first canaries lose nothing.
const FIRST: usize = 8;
/// One round is too rough to condemn a candidate that has hundreds of groups. So a named group is
/// drawn again while it shows half of the fall that is looked for.
const ROUNDS: u8 = 4;

/// The words without the cells that name a term or raise a memory, which can learn probes by heart.
pub(super) fn without_cells(spec: &RankerSpec, words: &Words) -> Words {
    let starter = spec.starter();
    let mut words = spec.copy_parts(&[Part::Keys, Part::Tokens, Part::Bridges], &starter, words);
    for place in 0..MemorySlot::COUNT {
        let slot = words.entry::<MemorySlot>(place);
        if is_raising(&slot) {
            words.set_entry(place, &MemorySlot { domain: 0, ..slot });
        }
    }
    words
}

fn with_starters_cues(bound: &BoundRanker) -> BoundRanker {
    bound.through(&bound.spec().copy_parts(&[Part::Cues], &bound.spec().starter(), &bound.words))
}

/// What a group of canaries is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    /// The terms of the key in this word.
    Key(usize),
    /// A term whose token or bridges changed, by its hash.
    Term(u32),
    /// The words of a cue that gained a kind, by its hash.
    Cue(u32),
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
    rounds: u8,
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
        let least_ppm = if self.group == Group::Sample { SAMPLE_FALL_PPM } else { FALL_PPM };
        let least_lost = ANSWERS * i64::from(self.rounds) * FULL as i64;
        100 * self.lost >= percent * least_lost && 100 * self.ppm() >= percent * least_ppm
    }

    /// Adds what each canary is worth less through the candidate.
    fn add_round(&mut self, canaries: &[Canary], candidate: &BoundRanker, before: &BoundRanker) {
        self.rounds += 1;
        for canary in canaries {
            let value = canary.value(candidate);
            if value < FULL as i64 {
                self.lost += (canary.value(before) - value).max(0);
            }
            self.questions += 1;
            if self.questions == FIRST && self.lost == 0 {
                break;
            }
        }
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
        let starter = parent.through(&parent.spec().copy_parts(
            &Part::ALL,
            &parent.spec().starter(),
            &plain.words,
        ));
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
        let changed = self.groups(candidate, self.parent);
        let clear = |&group: &Group| {
            Some(self.fall(group, candidate, &bare, None, 100)).filter(|fall| fall.reaches(100))
        };
        changed.par_iter().find_map_first(clear).or_else(|| {
            // A cell that was slight beside large weights pulls hard once they shrink. It is blamed
            // only if the candidate makes it worse.
            let mut inherited = self.groups(candidate, &with_starters_cues(&self.plain));
            inherited.retain(|group| !changed.contains(group) && self.can_grow(*group, candidate));
            let is_worse = |&&group: &&Group| {
                self.fall(group, candidate, &bare, Some(self.parent), 50).reaches(50)
            };
            inherited.par_iter().filter(is_worse).find_map_first(clear)
        })
    }

    /// Whether a group is of a cell that adds points, and the ranker beside it has changed.
    fn can_grow(&self, group: Group, candidate: &BoundRanker) -> bool {
        let ranker = [Part::Weights, Part::Direction, Part::Link, Part::Cues, Part::Trees];
        let adds_points = match group {
            Group::Term(hash) => candidate.ranker.bridges.iter().any(|bridge| bridge.from == hash),
            _ => true,
        };
        adds_points && !candidate.spec().agree_on(&ranker, &candidate.words, &self.parent.words)
    }

    /// The groups of changed cells that show this many hundredths of a clear fall, in order.
    pub fn falls(&self, candidate: &BoundRanker, percent: i64) -> Vec<Fall> {
        let bare = candidate.through(&without_cells(candidate.spec(), &candidate.words));
        let groups = self.groups(candidate, self.parent).into_par_iter();
        let falls = groups.map(|group| self.fall(group, candidate, &bare, None, percent));
        falls.filter(|fall| fall.reaches(percent)).collect()
    }

    /// The groups of what has changed since `base`.
    /// A key counts as changed with the token of any of its terms, which can make it pull harder.
    fn groups(&self, candidate: &BoundRanker, base: &BoundRanker) -> Vec<Group> {
        let old = &base.ranker;
        let new = &candidate.ranker;
        let mut groups = BTreeSet::from([Group::Sample]);
        let is_reweighed = |&hash: &u32| old.token(hash) != new.token(hash);
        for (word, key) in candidate.spec().words(Part::Keys).zip(&new.keys) {
            let is_new = |terms: &[u32]| !old.keys.contains(key) || terms.iter().any(is_reweighed);
            groups.extend(key.as_ref().filter(|key| is_new(&key.terms)).map(|_| Group::Key(word)));
        }
        let tokens = old.tokens.keys().chain(new.tokens.keys()).copied().filter(is_reweighed);
        let bridges = new.bridges.iter().filter(|bridge| !old.bridges.contains(bridge));
        groups.extend(tokens.chain(bridges.map(|bridge| bridge.from)).map(Group::Term));
        let cues =
            new.cues.kinds.iter().filter(|(hash, kinds)| **kinds & !old.cues.of(**hash) != 0);
        groups.extend(cues.map(|(&hash, _)| Group::Cue(hash)));
        for (&number, standing) in &candidate.marks().0 {
            let number = number as usize;
            let is_named = match candidate.returns(number) {
                true => standing.raise > base.marks().of(number).raise,
                false => base.returns(number) && !self.shown_stale.contains(&number),
            };
            groups.extend(is_named.then_some(Group::Memory(number)));
        }
        groups.into_iter().collect()
    }

    /// `bare` is the candidate without cells, and a named group is drawn from what that returns. It
    /// is measured from `before`, or else from `bare`: then only cells are blamed, and small losses
    /// cannot add up over epochs.
    fn fall(
        &self,
        group: Group,
        candidate: &BoundRanker,
        bare: &BoundRanker,
        before: Option<&BoundRanker>,
        percent: i64,
    ) -> Fall {
        let drawn =
            |plain: &BoundRanker, before: &BoundRanker, draw: &dyn Fn(Asker) -> Vec<Canary>| {
                let mut fall = Fall { group, questions: 0, rounds: 0, lost: 0 };
                while fall.rounds == 0 || (fall.rounds < ROUNDS && fall.reaches(percent / 2)) {
                    let secret = &keccak_joined(&[self.secret, &[fall.rounds]]);
                    fall.add_round(&draw(Asker { plain, secret }), candidate, before);
                }
                fall
            };
        let of_current =
            |draw: &dyn Fn(Asker) -> Vec<Canary>| drawn(bare, before.unwrap_or(bare), draw);
        match group {
            Group::Key(word) => {
                let key = KeyWord::read(candidate.words[word]);
                of_current(&|asker| key.iter().flat_map(|key| asker.about_key(key)).collect())
            }
            Group::Term(hash) => {
                let about = of_current(&|asker| asker.about_term(hash).collect());
                let is_heavier = candidate.ranker.token(hash) > bare.ranker.token(hash);
                match is_heavier && !about.reaches(percent) {
                    true => of_current(&|asker| asker.beside_term(hash).collect()),
                    false => about,
                }
            }
            Group::Cue(hash) => {
                let uncued = with_starters_cues(candidate);
                drawn(bare, before.unwrap_or(&uncued), &|asker| asker.about_cue(hash).collect())
            }
            Group::Memory(number) if candidate.returns(number) => {
                of_current(&|asker| asker.beside_memory(number).collect())
            }
            Group::Memory(number) => {
                drawn(&self.plain, self.parent, &|asker| asker.about_memory(number).collect())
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
        let fall = |lost| Fall { group: Group::Sample, questions, rounds: 1, lost };
        // A parent that is far below the starter already is the only measure.
        let is_drifting = lost[0] > 0 && !fall(lost[1] - lost[0]).reaches(100);
        fall(if is_drifting { lost[0].max(lost[1]) } else { lost[0].max(0) })
    }
}
