//! Everything about a corpus that no state changes.

use crate::alone::on_own_threads;
use crate::v1::cells::member_cell;
use crate::v1::index::TermIndex;
use crate::v2::{RankIndex, VectorFault};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use slotwise_corpus::Memory;
use slotwise_state::{KeyId, MemoryId};
use std::sync::{Arc, OnceLock};

/// A query names no scope, and every memory has one of several.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the memories belong to {0} scopes; name the one to search")]
pub struct ScopeNeeded(usize);

/// The number of the memory that each id in a state names.
#[derive(Debug)]
struct Names {
    by_memory_id: FxHashMap<MemoryId, u32>,
    by_key_id: FxHashMap<KeyId, u32>,
    by_member_cell: FxHashMap<u32, u32>,
}

impl Names {
    fn new(memories: &[Memory]) -> Self {
        let derive = |memory: &Memory| (MemoryId::of(memory.id()), KeyId::of(memory.id()));
        let ids: Vec<_> = memories.par_iter().map(derive).collect();
        let members = || {
            let mut by_member_cell = FxHashMap::default();
            let seniority =
                |number: u32| (memories[number as usize].epoch(), memories[number as usize].id());
            for (number, (id, _)) in (0..).zip(&ids) {
                let meant = by_member_cell.entry(member_cell(*id)).or_insert(number);
                *meant = std::cmp::min_by_key(*meant, number, |&number| seniority(number));
            }
            by_member_cell
        };
        let others = || (0..).zip(&ids).map(|(n, ids)| ((ids.0, n), (ids.1, n))).collect();
        let (by_member_cell, (by_memory_id, by_key_id)) = rayon::join(members, others);
        Self { by_memory_id, by_key_id, by_member_cell }
    }
}

/// Memories made searchable. Build it once, and read it through any number of states.
#[derive(Debug)]
pub struct Library {
    memories: Arc<[Memory]>,
    /// Each is built on first use: an empty state names no memory, and what a state says can be
    /// read without an index.
    names: OnceLock<Names>,
    index: OnceLock<Arc<TermIndex>>,
    rank_index: OnceLock<Result<Arc<RankIndex>, VectorFault>>,
    /// In byte order.
    scopes: Vec<Box<str>>,
    newest_epoch: u64,
}

impl Library {
    /// Takes a corpus's memories, which are in the order of their ids. Their places in the slice
    /// are their numbers.
    pub fn new(memories: Arc<[Memory]>) -> Arc<Self> {
        let newest_epoch = memories.iter().map(Memory::epoch).max().unwrap_or(0);
        let runs = memories.chunk_by(|a, b| a.scope() == b.scope()).map(|run| run[0].scope());
        let mut scopes = Vec::from_iter(FxHashSet::from_iter(runs).into_iter().map(Box::from));
        scopes.sort_unstable();
        let (names, index, rank_index) = Default::default();
        Arc::new(Self { memories, names, index, rank_index, scopes, newest_epoch })
    }

    fn names(&self) -> &Names {
        self.names.get_or_init(|| on_own_threads(|| Names::new(&self.memories)))
    }

    /// The memories, by number.
    pub fn memories(&self) -> &[Memory] {
        &self.memories
    }

    /// The scopes that have memories, in byte order. The empty one holds those that name none.
    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        self.scopes.iter().map(|scope| &**scope)
    }

    /// The scope to search: the one that is named, or else the memories that name none, or else
    /// the only scope there is.
    pub fn choose_scope<'a>(&'a self, named: Option<&'a str>) -> Result<&'a str, ScopeNeeded> {
        match (named, &self.scopes[..]) {
            (Some(named), _) => Ok(named),
            (None, [only]) => Ok(only),
            (None, [first, ..]) if !first.is_empty() => Err(ScopeNeeded(self.scopes.len())),
            (None, _) => Ok(""),
        }
    }

    /// The number of the memory that a slot with this id names.
    pub fn by_memory_id(&self, id: MemoryId) -> Option<usize> {
        self.names().by_memory_id.get(&id).map(|&number| number as usize)
    }

    /// The number of the memory that a key with this id names.
    pub fn by_key_id(&self, id: KeyId) -> Option<usize> {
        self.names().by_key_id.get(&id).map(|&number| number as usize)
    }

    #[doc(hidden)]
    pub fn by_member_cell(&self, cell: u32) -> Option<usize> {
        self.names().by_member_cell.get(&cell).map(|&number| number as usize)
    }

    #[doc(hidden)]
    pub fn index(&self) -> &Arc<TermIndex> {
        self.index
            .get_or_init(|| on_own_threads(|| TermIndex::new(&self.memories, u64::MAX)).into())
    }

    #[doc(hidden)]
    pub fn rank_index(&self) -> Result<&Arc<RankIndex>, VectorFault> {
        let build = || on_own_threads(|| RankIndex::new(&self.memories)).map(Arc::new);
        self.rank_index.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    /// The epoch that counts as now.
    pub fn newest_epoch(&self) -> u64 {
        self.newest_epoch
    }
}
