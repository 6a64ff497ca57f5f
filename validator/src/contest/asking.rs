//! Making canaries: questions of a few terms, drawn from the corpus by the secret.
//!
//! Any memory that holds a canary's wanted terms answers it, so canaries need no labels.

use super::lot;
use crate::metric::FULL;
use slotwise_reader::v2::layout::KeyWord;
use slotwise_reader::v2::{BoundRanker, Query, QueryTerm};
use std::collections::BTreeSet;

/// The canaries of a group, and the most that are made from one memory.
const GROUP: usize = 16;
const OF_ONE_MEMORY: usize = 4;
/// The holders of each term of a key that are looked at.
const POOL: usize = 128;
/// A key that needs more telling terms than this draws only rewordings of the probe that taught it.
const MOST_NEEDED: usize = 3;
const SAMPLE: u64 = 96;
/// An answer further down is worth nothing.
const DEPTH: usize = 5;

pub(super) struct Canary {
    /// The memory that it was made from.
    pub(super) source: usize,
    query: Query,
    wanted: Vec<u32>,
}

impl Canary {
    /// One over the rank of its first answer, out of [`FULL`].
    pub(super) fn value(&self, bound: &BoundRanker) -> i64 {
        let ranked = bound.reading().rank(&self.query);
        let answers = |row: usize| {
            let number = ranked.found.numbers[row] as usize;
            self.wanted.iter().all(|&hash| bound.index.holds(number, hash))
        };
        let rank = ranked.top(DEPTH).into_iter().position(answers);
        rank.map_or(0, |rank| FULL as i64 / (rank as i64 + 1))
    }
}

/// Makes canaries. `plain` has the starter's tokens, so that no candidate has a say in them.
#[derive(Clone, Copy)]
pub(super) struct Asker<'a> {
    pub(super) plain: &'a BoundRanker,
    pub(super) secret: &'a [u8; 32],
}

impl Asker<'_> {
    fn lot(self, purpose: &str, numbers: &[u64]) -> u64 {
        lot(self.secret, purpose, &Vec::from_iter(numbers.iter().flat_map(|n| n.to_be_bytes())))
    }

    /// Up to `count` of these, evenly spaced from a place that the secret draws.
    fn spaced<T: Copy>(self, all: &[T], count: usize, subject: u32) -> Vec<T> {
        let count = count.min(all.len());
        let start = self.lot("start", &[subject.into()]).checked_rem(all.len() as u64).unwrap_or(0);
        (0..count).map(|at| all[(start as usize + at * all.len() / count) % all.len()]).collect()
    }

    /// A group's memories, each with the number of its canary.
    fn turns(self, memories: &[usize], subject: u32) -> Vec<(usize, u64)> {
        let mut drawn = self.spaced(memories, GROUP, subject);
        // Neighbours are alike, and the first few must stand for all.
        drawn.sort_by_cached_key(|&number| self.lot("order", &[number as u64]));
        let count = GROUP.min(OF_ONE_MEMORY * drawn.len());
        drawn.into_iter().cycle().zip(0..).take(count).collect()
    }

    /// Telling terms of a memory that are not among the given ones: the commonest `count` of a few
    /// that the secret draws. Rare ones would find the memory whatever became of the others.
    fn own_terms(self, number: usize, turn: u64, count: usize, given: &[u32]) -> Vec<QueryTerm> {
        let mut terms = self.plain.index.terms_of(number);
        terms.retain(|term| self.plain.ranker.is_telling(term.hash) && !given.contains(&term.hash));
        let draw = self.lot("terms", &[number as u64, turn]) | 1;
        terms.sort_by_key(|term| (u64::from(term.hash) + 1).wrapping_mul(draw));
        terms.truncate(count + 1);
        terms.sort_by_key(QueryTerm::mass);
        terms.truncate(count);
        terms
    }

    /// The given terms, and `count` of the memory's own. It wants those that the memory holds.
    fn canary(
        self,
        (source, turn): (usize, u64),
        mut terms: Vec<QueryTerm>,
        count: usize,
        but: &[u32],
    ) -> Option<Canary> {
        let index = &self.plain.index;
        let own = Some(self.own_terms(source, turn, count, but)).filter(|own| !own.is_empty())?;
        terms.extend(own);
        let wanted = terms
            .iter()
            .map(|term| term.hash)
            .filter(|&hash| self.plain.ranker.is_telling(hash) && index.holds(source, hash));
        let wanted = wanted.collect();
        Some(Canary { source, wanted, query: Query::of_terms(index.scope_of(source), terms) })
    }

    fn term_of(self, number: usize, hash: u32) -> Option<QueryTerm> {
        self.plain.index.terms_of(number).into_iter().find(|term| term.hash == hash)
    }

    fn holders(self, hash: u32) -> Vec<usize> {
        let all = self.plain.index.holders(hash).flat_map(|term| term.1);
        let mut holders = Vec::from_iter(all.filter(|&number| self.plain.returns(number)));
        holders.sort_unstable();
        holders.dedup();
        holders
    }

    /// The next memory of its scope that does not hold the term.
    fn next_without(self, holder: usize, hash: u32) -> Option<usize> {
        let index = &self.plain.index;
        (1..=GROUP).map(|step| (holder + step) % index.len()).find(|&number| {
            index.scope_of(number) == index.scope_of(holder)
                && self.plain.returns(number)
                && !index.holds(number, hash)
        })
    }

    /// Questions about a term, which a lighter token or a bridge may spoil. As real ones do, each
    /// has a stray term too, which takes over if the term is muted.
    pub(super) fn about_term(self, hash: u32) -> impl Iterator<Item = Canary> {
        self.turns(&self.holders(hash), hash).into_iter().filter_map(move |(holder, turn)| {
            let other = self.next_without(holder, hash);
            let mut terms =
                other.map_or_else(Vec::new, |other| self.own_terms(other, turn, 1, &[]));
            terms.push(self.term_of(holder, hash)?);
            let given = Vec::from_iter(terms.iter().map(|term| term.hash));
            self.canary((holder, turn), terms, 1, &given)
        })
    }

    /// Questions that have a term by the way, which a heavier token may spoil.
    pub(super) fn beside_term(self, hash: u32) -> impl Iterator<Item = Canary> {
        self.turns(&self.holders(hash), hash).into_iter().filter_map(move |(holder, turn)| {
            let source = self.next_without(holder, hash)?;
            self.canary((source, turn), vec![self.term_of(holder, hash)?], 2, &[hash])
        })
    }

    /// Questions that a key draws, about other memories than its own. Each has the key's terms that
    /// its memory holds, and as many of the slightest others as the key needs.
    pub(super) fn about_key(self, key: &KeyWord) -> Vec<Canary> {
        let index = &self.plain.index;
        let Some(own) = index.by_cell(key.cell) else { return Vec::new() };
        let slight = key.terms.iter().filter(|&&hash| !self.plain.ranker.is_telling(hash)).count();
        let needed = key.terms.len() / 2 + 1;
        if needed > MOST_NEEDED + slight {
            return Vec::new();
        }
        let mass = |term: &QueryTerm| term.mass() * u32::from(self.plain.ranker.token(term.hash));
        let mut terms =
            Vec::from_iter(key.terms.iter().map(|&hash| index.term_in(index.scope_of(own), hash)));
        terms.sort_by_key(|(term, _)| mass(term));
        let asked = |number: usize| {
            let (mut held, mut missing): (Vec<_>, Vec<_>) =
                terms.iter().partition(|(_, holders)| holders.binary_search(&number).is_ok());
            missing.truncate(needed.saturating_sub(held.len()));
            let [has, lacks] =
                [&held, &missing].map(|part| part.iter().map(|term| mass(&term.0)).sum::<u32>());
            held.extend(missing);
            (has >= lacks).then_some(held)
        };
        let pools = terms.iter().filter(|(term, _)| self.plain.ranker.is_telling(term.hash));
        let mut pool = BTreeSet::from_iter(
            pools.flat_map(|(term, holders)| self.spaced(holders, POOL, term.hash)),
        );
        pool.retain(|&number| {
            number != own && self.plain.returns(number) && asked(number).is_some()
        });
        // A question that the key's own memory answers would show nothing.
        let but = Vec::from_iter(index.hashes_of(own).chain(key.terms.iter().copied()));
        let canary = |turn: (usize, u64)| {
            let terms = Vec::from_iter(asked(turn.0)?.into_iter().map(|(term, _)| term.clone()));
            let telling =
                terms.iter().filter(|term| self.plain.ranker.is_telling(term.hash)).count();
            self.canary(turn, terms, telling.div_ceil(2), &but)
        };
        self.turns(&Vec::from_iter(pool), key.cell).into_iter().filter_map(canary).collect()
    }

    /// Questions about other memories that share a term with this one, which its raise may spoil.
    pub(super) fn beside_memory(self, number: usize) -> impl Iterator<Item = Canary> {
        let index = &self.plain.index;
        (0..GROUP as u64).filter_map(move |turn| {
            let hash = self.own_terms(number, turn, 1, &[]).first()?.hash;
            let (term, mut holders) = index.term_in(index.scope_of(number), hash);
            holders.retain(|&other| other != number && self.plain.returns(other));
            let place =
                self.lot("beside", &[number as u64, turn]).checked_rem(holders.len() as u64)?;
            self.canary((holders[place as usize], turn), vec![term], 1, &[hash])
        })
    }

    /// Questions that this memory answers.
    pub(super) fn about_memory(self, number: usize) -> impl Iterator<Item = Canary> {
        (0..OF_ONE_MEMORY as u64)
            .filter_map(move |turn| self.canary((number, turn), Vec::new(), 4, &[]))
    }

    /// Questions that the memories with a cue's words answer.
    pub(super) fn about_cue(self, hash: u32) -> impl Iterator<Item = Canary> {
        let index = &self.plain.index;
        let has_it = |&number: &usize| {
            index.cue_hashes_of(number).any(|own| own == hash) && self.plain.returns(number)
        };
        let holders = Vec::from_iter((0..index.len()).filter(has_it));
        self.turns(&holders, hash)
            .into_iter()
            .filter_map(move |turn| self.canary(turn, Vec::new(), 3, &[]))
    }

    /// Questions of one, two or three terms, from memories all over the corpus.
    pub(super) fn sample(self) -> Vec<Canary> {
        let canary = |turn: u64| {
            let number = (self.lot("sample", &[turn]) % self.plain.index.len() as u64) as usize;
            self.plain.returns(number).then_some(())?;
            self.canary((number, turn), Vec::new(), 1 + turn as usize % 3, &[])
        };
        (0..SAMPLE).filter_map(canary).collect()
    }
}
