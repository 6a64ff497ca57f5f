//! Everything about a corpus that no state changes.

use crate::alone::on_own_threads;
use crate::names::Names;
use crate::v1::index::TermIndex;
use crate::v2::{RankIndex, VectorFault};
use slotwise_corpus::{Corpus, Memories, Memory};
use slotwise_state::{KeyId, MemoryId};
use std::sync::{Arc, OnceLock};

/// A query names no scope, and every memory has one of several.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the memories belong to {0} scopes; name the one to search")]
pub struct ScopeNeeded(usize);

/// Memories made searchable. Build it once, and read it through any number of states.
#[derive(Debug)]
pub struct Library {
    memories: Memories,
    /// Each is built on first use: an empty state names no memory, and what a state says can be
    /// read without an index.
    names: OnceLock<Names>,
    index: OnceLock<Arc<TermIndex>>,
    rank_index: OnceLock<Result<Arc<RankIndex>, VectorFault>>,
}

impl Library {
    /// Takes a corpus's memories, which are in the order of their ids. Their places in the slice
    /// are their numbers.
    pub fn new(memories: Arc<[Memory]>) -> Arc<Self> {
        Self::with(memories.into())
    }

    /// Takes a corpus's memories wherever they lie. If that is an index file, nothing is built.
    pub fn of(corpus: &Corpus) -> Arc<Self> {
        Self::with(corpus.in_place().clone())
    }

    fn with(memories: Memories) -> Arc<Self> {
        let (names, index, rank_index) =
            memories.derived().map_or_else(Default::default, |mut entries| {
                let (names, index): (Names, TermIndex) = (entries.take(), entries.take());
                let rank_index = RankIndex::open(entries, &memories, &names).map(Arc::new);
                (names.into(), Arc::new(index).into(), rank_index.into())
            });
        Arc::new(Self { memories, names, index, rank_index })
    }

    fn names(&self) -> &Names {
        self.names.get_or_init(|| on_own_threads(|| Names::new(&self.memories)))
    }

    /// The memories, by number. From an index file, this reads them all onto the heap.
    pub fn memories(&self) -> &[Memory] {
        self.memories.all()
    }

    /// The memory with this number.
    ///
    /// # Panics
    /// If there is none.
    pub fn memory(&self, number: usize) -> &Memory {
        self.memories.get(number)
    }

    /// The memories, wherever they lie.
    pub fn in_place(&self) -> &Memories {
        &self.memories
    }

    /// The scopes that have memories, in byte order. The empty one holds those that name none.
    pub fn scopes(&self) -> impl Iterator<Item = &str> {
        self.memories.scopes().iter()
    }

    /// The scope to search: the one that is named, or else the memories that name none, or else
    /// the only scope there is.
    pub fn choose_scope<'a>(&'a self, named: Option<&'a str>) -> Result<&'a str, ScopeNeeded> {
        match (named, self.scopes().next(), self.memories.scopes().len()) {
            (Some(named), ..) => Ok(named),
            (None, Some(first), count @ 2..) if !first.is_empty() => Err(ScopeNeeded(count)),
            (None, first, _) => Ok(first.unwrap_or_default()),
        }
    }

    /// The number of the memory that a slot with this id names.
    pub fn by_memory_id(&self, id: MemoryId) -> Option<usize> {
        self.names().by_memory_id(id)
    }

    /// The number of the memory that a key with this id names.
    pub fn by_key_id(&self, id: KeyId) -> Option<usize> {
        self.names().by_key_id(id)
    }

    /// The number of the memory that a cell of a slot's payload names.
    pub fn by_member_cell(&self, cell: u32) -> Option<usize> {
        self.names().by_member_cell(cell, &self.memories)
    }

    /// The index that `recall-v1` searches.
    pub fn index(&self) -> &Arc<TermIndex> {
        self.index.get_or_init(|| on_own_threads(|| TermIndex::new(&self.memories)).into())
    }

    /// The index that a ranker searches.
    pub fn rank_index(&self) -> Result<&Arc<RankIndex>, VectorFault> {
        let build = || on_own_threads(|| RankIndex::new(self.memories())).map(Arc::new);
        self.rank_index.get_or_init(build).as_ref().map_err(Clone::clone)
    }

    /// The epoch that counts as now.
    pub fn newest_epoch(&self) -> u64 {
        self.memories.newest_epoch()
    }
}
