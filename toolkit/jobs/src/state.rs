//! Looking inside a state, and comparing two.

use crate::error::invalid;
use crate::{RankerListing, Result};
use serde::{Serialize, Serializer};
use serde_json::json;
use slotwise_corpus::{Corpus, Memory};
use slotwise_reader::Library;
use slotwise_state::{Key, MemorySlot, Patch, Region, State, StateRoot, Word};
use slotwise_validator::Rules;

/// The newest ranker's built-in state, which ranks well with no labels at all.
pub fn starter() -> State {
    Rules::NEWEST.first_state()
}

/// The newest `starter` and `unfitted` stand for those of whichever ranker is named beside them. Any
/// other state stays as it is.
pub fn as_meant(state: State, named: Option<Rules>) -> State {
    match named.and_then(Rules::ranker) {
        Some(spec) if state == starter() => State::new(spec.starter()),
        Some(spec) if state == unfitted() => State::new(spec.unfitted()),
        _ => state,
    }
}

/// The same, where the rules are named by the state that a patch is aimed at.
pub fn as_aimed_at(state: State, patch: Option<&Patch>) -> State {
    let mut meanings = Rules::ALL.into_iter().map(|rules| as_meant(state.clone(), Some(rules)));
    patch.and_then(|patch| meanings.find(|meant| meant.root() == patch.parent())).unwrap_or(state)
}

/// A state of other rules as one of the newest. An older ranker keeps what it was taught, apart from
/// its trees, floor and direction. Any other state keeps its stale marks, expiries, spans and revocations.
pub fn upgrade_state(state: &State) -> State {
    adopted(state, Rules::NEWEST)
}

/// The same for any ranker's rules that are no older than the state's.
pub fn convert_state(state: &State, rules: Rules) -> Result<State> {
    let own = Rules::named_by(state.words()).and_then(Rules::ranker).map(|spec| spec.edition);
    match rules.ranker() {
        Some(spec) if own <= Some(spec.edition) => Ok(adopted(state, rules)),
        Some(_) => Err(invalid(format!("the state is of newer rules than {rules}"))),
        None => Err(invalid(format!(
            "no state converts to {rules}; name a ranker's rules, such as {}",
            Rules::NEWEST
        ))),
    }
}

fn adopted(state: &State, rules: Rules) -> State {
    let converted = State::new(rules.adopt(state.words()));
    if Rules::named_by(state.words()).is_none() {
        tracing::warn!(
            "only marks and spans are kept, so what was mined beside them must be mined again"
        );
    }
    converted
}

/// The memory that each id names. Zero names none, so an empty state needs no table of ids.
pub(crate) fn resolve<Id: Default + PartialEq>(
    ids: impl Iterator<Item = Id>,
    corpus: Option<&Corpus>,
    find: impl Fn(Id) -> Option<usize>,
) -> Vec<Option<&Memory>> {
    ids.map(|id| Some(corpus?.memory((id != Id::default()).then(|| find(id))??))).collect()
}

/// A state with the memories that it names. As JSON it has every region, and packs back to the
/// same bytes.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Listing<'a> {
    pub state: &'a State,
    /// The memory that each slot names, if the corpus has it.
    pub slots: Vec<Option<&'a Memory>>,
    /// The same for each key.
    pub keys: Vec<Option<&'a Memory>>,
    /// What a ranker's state says, in words.
    pub ranker: Option<RankerListing>,
}

/// Resolves a state's ids to the memories of a corpus.
pub fn list_state<'a>(state: &'a State, corpus: Option<&'a Corpus>) -> Listing<'a> {
    let shared = corpus.map(Library::of);
    let words = state.words();
    let library = shared.as_deref();
    let slots = words.entries().map(|slot: MemorySlot| slot.id);
    let keys = words.entries().map(|key: Key| key.id);
    Listing {
        state,
        slots: resolve(slots, corpus, |id| library?.by_memory_id(id)),
        keys: resolve(keys, corpus, |id| library?.by_key_id(id)),
        ranker: RankerListing::new(words, library),
    }
}

impl Serialize for Listing<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut value = self.state.to_json();
        for (region, records) in [("slots", &self.slots), ("keys", &self.keys)] {
            for entry in value[region].as_array_mut().into_iter().flatten() {
                if let Some(memory) = entry["index"].as_u64().and_then(|n| records[n as usize]) {
                    entry["record"] = json!({"id": memory.id(), "text": memory.text()});
                }
            }
        }
        if let Some(ranker) = &self.ranker {
            value["ranker"] = json!(ranker);
        }
        value.serialize(serializer)
    }
}

/// One word that differs between two states.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct WordChange {
    pub index: usize,
    pub region: Region,
    pub entry: usize,
    pub before: Word,
    pub after: Word,
}

/// What turns one state into another.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct StateDiff {
    pub root_a: StateRoot,
    pub root_b: StateRoot,
    pub changed: Vec<WordChange>,
}

/// Lists the words that differ.
pub fn diff_states(a: &State, b: &State) -> StateDiff {
    let changed = a.words().changes_to(b.words()).map(|(index, after)| {
        let (region, entry, _) = Region::locate(index);
        WordChange { index, region, entry, before: a.words()[index], after }
    });
    StateDiff { root_a: a.root(), root_b: b.root(), changed: changed.collect() }
}

/// A state of the newest ranker that was fitted on nothing. It ranks by BM25 alone.
pub fn unfitted() -> State {
    State::new(slotwise_reader::RankerSpec::newest().unfitted())
}
