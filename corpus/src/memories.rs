//! A corpus's memories, on the heap or in an index file. They hold no label.

use crate::records::Records;
use crate::{Authority, Memory};
use slotwise_columns::{DirectoryReader, Strings};
use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

/// The usual fields of a memory, which can be read from a file without parsing it.
#[derive(Debug, Clone, Copy)]
pub struct Brief<'a> {
    pub id: &'a str,
    pub text: &'a str,
    pub query: Option<&'a str>,
    pub scope: &'a str,
    pub thread: Option<&'a str>,
    pub epoch: u64,
    pub position: Option<u64>,
    pub authority: Authority,
    /// Whether it has a field that only `recall-v2` reads.
    pub has_extras: bool,
}

#[derive(Debug)]
pub struct OnHeap {
    memories: Arc<[Memory]>,
    scopes: Strings,
    newest_epoch: u64,
}

/// By number. Cloning it is cheap.
#[derive(Debug, Clone)]
pub enum Memories {
    Held(Arc<OnHeap>),
    Mapped(Arc<Records>),
}

/// The distinct ones, in byte order.
pub(crate) fn sorted<'a>(scopes: impl Iterator<Item = &'a str>) -> Strings {
    let mut last = None;
    let runs = scopes.filter(|scope| last.replace(*scope) != Some(scope));
    let mut distinct = Vec::from_iter(HashSet::<&str>::from_iter(runs));
    distinct.sort_unstable();
    distinct.into_iter().collect()
}

impl From<Arc<[Memory]>> for Memories {
    fn from(memories: Arc<[Memory]>) -> Self {
        let newest_epoch = memories.iter().map(Memory::epoch).max().unwrap_or(0);
        Self::Held(
            OnHeap { scopes: sorted(memories.iter().map(Memory::scope)), newest_epoch, memories }
                .into(),
        )
    }
}

impl Memories {
    pub fn len(&self) -> usize {
        match self {
            Self::Held(held) => held.memories.len(),
            Self::Mapped(records) => records.ids.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// One that is read from a file stays on the heap. For a pass over many, use `brief` or `read`.
    pub fn get(&self, number: usize) -> &Memory {
        match self {
            Self::Held(held) => &held.memories[number],
            Self::Mapped(records) => records.cached(number),
        }
    }

    pub fn read(&self, number: usize) -> Cow<'_, Memory> {
        match self {
            Self::Held(held) => Cow::Borrowed(&held.memories[number]),
            Self::Mapped(records) => Cow::Owned(records.parse(number)),
        }
    }

    #[inline]
    pub fn brief(&self, number: usize) -> Brief<'_> {
        match self {
            Self::Held(held) => held.memories[number].brief(),
            Self::Mapped(records) => records.brief(number),
        }
    }

    pub fn id(&self, number: usize) -> &str {
        match self {
            Self::Held(held) => held.memories[number].id(),
            Self::Mapped(records) => records.ids.get(number),
        }
    }

    pub fn scope(&self, number: usize) -> &str {
        match self {
            Self::Held(held) => held.memories[number].scope(),
            Self::Mapped(records) => records.scopes.get(records.scope_of[number] as usize),
        }
    }

    /// The place of its scope among [`Memories::scopes`].
    pub fn scope_number(&self, number: usize) -> usize {
        match self {
            Self::Held(held) => held.scopes.search(held.memories[number].scope()).unwrap_or(0),
            Self::Mapped(records) => records.scope_of[number] as usize,
        }
    }

    pub fn find(&self, id: &str) -> Option<usize> {
        match self {
            Self::Held(held) => held.memories.binary_search_by(|memory| memory.id().cmp(id)).ok(),
            Self::Mapped(records) => records.ids.search(id),
        }
    }

    /// From a file, this reads them all onto the heap.
    pub fn all(&self) -> &Arc<[Memory]> {
        match self {
            Self::Held(held) => &held.memories,
            Self::Mapped(records) => records.all(),
        }
    }

    /// In byte order.
    pub fn scopes(&self) -> &Strings {
        match self {
            Self::Held(held) => &held.scopes,
            Self::Mapped(records) => &records.scopes,
        }
    }

    pub fn newest_epoch(&self) -> u64 {
        match self {
            Self::Held(held) => held.newest_epoch,
            Self::Mapped(records) => records.newest_epoch,
        }
    }

    /// What the reader keeps in the same file.
    pub fn derived(&self) -> Option<DirectoryReader> {
        match self {
            Self::Held(_) => None,
            Self::Mapped(records) => records.derived.clone(),
        }
    }
}
