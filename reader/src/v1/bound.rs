//! A state's effects, bound to the places of an index.

use super::cells::{KEY_STEP, Settings, TERM_ONE};
use super::earlier::Wanted;
use super::effects::{Effects, Mark};
use super::index::{Query, TermIndex};
use super::priors::priors;
use crate::{Library, Status};
use rustc_hash::FxHashMap;
use slotwise_state::{Relation, Words};
use std::sync::Arc;

/// What the slots say about one place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Treatment {
    pub(crate) place: usize,
    pub(crate) weight: u64,
    pub(crate) status: Status,
    /// Unless history is asked for.
    pub(crate) left_out: bool,
}

/// A share of one memory's score that goes to another.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Flow {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) weight: u64,
    pub(crate) supersedes: bool,
}

/// What differs between two views.
pub enum Change {
    Everything,
    /// Only queries with one of these term hashes, and the scores of these memories.
    Some {
        hashes: Vec<u32>,
        numbers: Vec<usize>,
    },
}

#[derive(Debug, Clone)]
pub struct BoundState {
    pub(crate) library: Arc<Library>,
    pub(crate) index: Arc<TermIndex>,
    effects: Arc<Effects>,
    /// Sorted places.
    pub(crate) forgotten: Arc<[usize]>,
    pub(crate) revoked: Vec<usize>,
    pub(crate) treatments: Vec<Treatment>,
    /// Each key's place, and its cells by term hash.
    pub(crate) keyed: Vec<usize>,
    pub(crate) key_cells: FxHashMap<u32, Vec<(usize, i64)>>,
    pub(crate) flows: Vec<Flow>,
    tokens: FxHashMap<u32, u8>,
    /// Sorted by the hash that they start from: that hash, a term id and a scale.
    pub(super) bridges: Vec<(u32, u32, u64)>,
    /// For each place, in 65,536ths. `None` when both priors are off.
    pub(crate) priors: Option<Arc<[u32]>>,
    pub(crate) max_prior: u64,
    pub(crate) max_weight: u64,
}

impl BoundState {
    pub fn new(library: Arc<Library>, words: &Words, forgotten: &[usize]) -> Self {
        let index = library.index().clone();
        let effects = Effects::new(&library, words);
        let forgotten = places_of(&index, forgotten.iter().copied()).into();
        Self::bind(library, index, effects.into(), forgotten, None, None)
    }

    /// The same memories through other words. It costs no pass over them unless a prior changes.
    pub fn through(&self, words: &Words) -> Self {
        let effects = Effects::new(&self.library, words).into();
        Self::bind(
            self.library.clone(),
            self.index.clone(),
            effects,
            self.forgotten.clone(),
            None,
            Some(self),
        )
    }

    /// The view from an earlier epoch, for this one query.
    pub(crate) fn as_of(&self, epoch: u64, query: &Query) -> Self {
        let bridged =
            query.terms.iter().flat_map(|term| self.bridges_from(term.hash)).map(|to| to.0);
        let mut terms =
            Vec::from_iter(query.terms.iter().filter_map(|term| term.id).chain(bridged));
        terms.sort_unstable();
        terms.dedup();
        let lifted = Vec::from_iter(
            self.flows
                .iter()
                .flat_map(|flow| [flow.from, flow.to])
                .chain(self.keyed.iter().copied()),
        );
        let has_carry = self.carries().next().is_some();
        let excerpt = |scope| {
            self.index.excerpt(&Wanted { scope, epoch, terms: &terms, lifted: &lifted, has_carry })
        };
        let index = Arc::new(query.scope.map(excerpt).unwrap_or_default());
        let forgotten = places_of(&index, self.forgotten.iter().map(|&p| self.index.number_at(p)));
        Self::bind(
            self.library.clone(),
            index,
            self.effects.clone(),
            forgotten.into(),
            Some(epoch),
            None,
        )
    }

    fn bind(
        library: Arc<Library>,
        index: Arc<TermIndex>,
        effects: Arc<Effects>,
        forgotten: Arc<[usize]>,
        as_of: Option<u64>,
        like: Option<&Self>,
    ) -> Self {
        let now = library.newest_epoch();
        let treatments = effects.marks.iter().filter_map(|mark| {
            let (status, left_out) = standing(&effects, mark, now, as_of);
            let place = index.place_of(mark.number)?;
            Some(Treatment { place, weight: mark.weight as u64, status, left_out })
        });
        let mut treatments: Vec<Treatment> = treatments.collect();
        treatments.sort_unstable_by_key(|treatment| treatment.place);

        let mut key_cells: FxHashMap<u32, Vec<_>> = FxHashMap::default();
        for (key, place) in
            effects.keys.iter().filter_map(|key| Some((key, index.place_of(key.number)?)))
        {
            for &(hash, weight) in &key.cells {
                key_cells.entry(hash).or_default().push((place, i64::from(weight) * KEY_STEP));
            }
        }
        let mut flows = Vec::new();
        for link in &effects.links {
            let Some((source, target)) =
                index.place_of(link.source).zip(index.place_of(link.target))
            else {
                continue;
            };
            let supersedes = link.kind == Relation::SUPERSEDES;
            let flow = |from, to| Flow { from, to, weight: link.weight.into(), supersedes };
            flows.extend((!supersedes).then(|| flow(source, target)));
            flows.extend((link.kind != Relation::ROUTES_TO).then(|| flow(target, source)));
        }
        flows.sort_by_key(|flow| flow.to);
        let bridges = effects.bridges.iter().flat_map(|bridge| {
            index.terms_with_hash(bridge.to).map(|id| (bridge.from, id, bridge.weight.into()))
        });
        let mut bridges: Vec<_> = bridges.collect();
        bridges.sort_unstable();

        let strengths = |effects: &Effects| (effects.settings.length, effects.settings.recency);
        let (priors, max_prior) = match (like, strengths(&effects)) {
            (_, (0, 0)) => (None, 1 << 16),
            (Some(like), new) if strengths(&like.effects) == new => {
                (like.priors.clone(), like.max_prior)
            }
            _ => {
                let each = index.places.all().iter().map(|place| priors(&effects.settings, place));
                let priors: Arc<[u32]> = each.collect();
                let max = priors.iter().copied().max().unwrap_or(0);
                (Some(priors), max.into())
            }
        };
        Self {
            revoked: places_of(&index, effects.revoked.iter().copied()),
            keyed: places_of(&index, effects.keys.iter().map(|key| key.number)),
            tokens: effects.tokens.iter().copied().collect(),
            max_weight: treatments.iter().map(|treatment| treatment.weight).fold(256, u64::max),
            library,
            index,
            effects,
            forgotten,
            treatments,
            key_cells,
            flows,
            bridges,
            priors,
            max_prior,
        }
    }

    pub fn library(&self) -> &Arc<Library> {
        &self.library
    }

    pub fn effects(&self) -> &Effects {
        &self.effects
    }

    /// Revoked or forgotten: such a memory neither matches nor passes anything on.
    pub(crate) fn blocked(&self, place: usize) -> bool {
        self.revoked.binary_search(&place).is_ok() || self.forgotten.binary_search(&place).is_ok()
    }

    pub fn withholds(&self, number: usize) -> bool {
        self.index.place_of(number).is_none_or(|place| self.blocked(place))
    }

    /// Whether an ordinary query can return this memory.
    pub fn returns(&self, number: usize) -> bool {
        self.index.place_of(number).is_some_and(|place| self.returnable(place, false))
    }

    pub(crate) fn treatment(&self, place: usize) -> Option<&Treatment> {
        self.treatments
            .binary_search_by_key(&place, |t| t.place)
            .ok()
            .map(|at| &self.treatments[at])
    }

    pub(crate) fn token(&self, hash: u32) -> u64 {
        self.tokens.get(&hash).copied().unwrap_or(TERM_ONE).into()
    }

    pub(crate) fn bridges_from(&self, hash: u32) -> impl Iterator<Item = (u32, u64)> {
        let first = self.bridges.partition_point(|bridge| bridge.0 < hash);
        self.bridges[first..].iter().take_while(move |b| b.0 == hash).map(|b| (b.1, b.2))
    }

    /// What differs for ordinary queries between this view and another of the same library.
    pub fn change_to(&self, other: &Self) -> Change {
        let ours = &*self.effects;
        let theirs = &*other.effects;
        if ours.settings != theirs.settings || ours.revoked != theirs.revoked {
            return Change::Everything;
        }
        let mut hashes: Vec<u32> =
            differing(&ours.tokens, &theirs.tokens, |t| t.0).map(|t| t.0).collect();
        let starts = self.bridges.iter().chain(&other.bridges).map(|bridge| bridge.0);
        hashes.extend(starts.filter(|&from| !self.bridges_from(from).eq(other.bridges_from(from))));
        hashes.sort_unstable();
        hashes.dedup();

        let treated = differing(&self.treatments, &other.treatments, |t| t.place);
        let mut places: Vec<usize> = treated.map(|treatment| treatment.place).collect();
        for key in ours.keys.iter().chain(&theirs.keys) {
            let same = |k: &&super::effects::KeyCells| k.number == key.number;
            if !ours.keys.iter().filter(same).eq(theirs.keys.iter().filter(same)) {
                places.extend(self.index.place_of(key.number));
            }
        }
        let fed = self.flows.iter().chain(&other.flows).filter(|flow| {
            places.contains(&flow.from) || self.flows_to(flow.to) != other.flows_to(flow.to)
        });
        let fed: Vec<usize> = fed.map(|flow| flow.to).collect();
        let mut numbers: Vec<usize> =
            places.iter().chain(&fed).map(|&p| self.index.number_at(p)).collect();
        numbers.sort_unstable();
        numbers.dedup();
        Change::Some { hashes, numbers }
    }

    pub(crate) fn flows_to(&self, place: usize) -> &[Flow] {
        let first_from = |place| self.flows.partition_point(|flow| flow.to < place);
        &self.flows[first_from(place)..first_from(place + 1)]
    }

    pub(crate) fn carries(&self) -> impl Iterator<Item = (isize, u64)> {
        let shares = Settings::OFFSETS.into_iter().zip(self.effects.settings.carry);
        shares.filter(|share| share.1 > 0).map(|(offset, share)| (offset, share as u64))
    }
}

/// A claimed memory's status now, and whether a reading without history leaves it out.
fn standing(effects: &Effects, mark: &Mark, now: u64, as_of: Option<u64>) -> (Status, bool) {
    let current = !mark.stale && effects.in_force(mark, now);
    let returned = as_of.map_or(current, |epoch| effects.in_force(mark, epoch));
    (if current { Status::Current } else { Status::Stale }, !returned)
}

fn places_of(index: &TermIndex, numbers: impl Iterator<Item = usize>) -> Vec<usize> {
    let mut places: Vec<usize> = numbers.filter_map(|number| index.place_of(number)).collect();
    places.sort_unstable();
    places.dedup();
    places
}

/// The items of two lists, sorted by a unique key, that the other list does not hold.
fn differing<'a, T: PartialEq, K: Ord>(
    a: &'a [T],
    b: &'a [T],
    key: fn(&T) -> K,
) -> impl Iterator<Item = &'a T> {
    let missing = move |from: &'a [T], to: &'a [T]| {
        let mut rest = to.iter().peekable();
        from.iter().filter(move |&item| {
            while rest.next_if(|other| key(other) < key(item)).is_some() {}
            rest.peek() != Some(&item)
        })
    };
    missing(a, b).chain(missing(b, a))
}
