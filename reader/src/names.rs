//! The memory that each id in a state names.

use crate::cells::member_cell;
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use slotwise_columns::{Column, saved};
use slotwise_corpus::Memories;
use slotwise_state::{KeyId, MemoryId};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Named {
    id: [u8; 16],
    number: u32,
}

/// The ids are hashes, so their first bytes deal them evenly into buckets.
#[derive(Debug, Clone)]
struct Table {
    starts: Column<u32>,
    entries: Column<Named>,
}

saved!(Table { starts, entries });

fn start_of(id: &[u8; 16]) -> u32 {
    member_cell(MemoryId::new(*id))
}

fn bucket(start: u32, buckets: usize) -> usize {
    ((u64::from(start) * buckets as u64) >> 32) as usize
}

impl Table {
    fn new(memories: &Memories, id_of: fn(&str) -> [u8; 16]) -> Self {
        let named = |number| Named { id: id_of(memories.id(number)), number: number as u32 };
        let mut entries: Vec<Named> = (0..memories.len()).into_par_iter().map(named).collect();
        entries.par_sort_unstable_by_key(|entry| {
            u64::from(start_of(&entry.id)) << 32 | u64::from(entry.number)
        });
        let buckets = entries.len() / 2 + 1;
        let mut starts = vec![0; buckets + 1];
        for entry in entries.iter() {
            starts[bucket(start_of(&entry.id), buckets) + 1] += 1;
        }
        for bucket in 0..buckets {
            starts[bucket + 1] += starts[bucket];
        }
        Self { starts: starts.into(), entries: entries.into() }
    }

    #[inline]
    fn near(&self, start: u32) -> &[Named] {
        let bucket = bucket(start, self.starts.len() - 1);
        &self.entries[self.starts[bucket] as usize..self.starts[bucket + 1] as usize]
    }

    #[inline]
    fn find(&self, id: &[u8; 16]) -> Option<usize> {
        self.near(start_of(id))
            .iter()
            .find(|entry| entry.id == *id)
            .map(|entry| entry.number as usize)
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Names {
    memory_ids: Table,
    key_ids: Table,
}

saved!(Names { memory_ids, key_ids });

impl Names {
    pub(crate) fn new(memories: &Memories) -> Self {
        Self {
            memory_ids: Table::new(memories, |id| *MemoryId::of(id).as_bytes()),
            key_ids: Table::new(memories, |id| *KeyId::of(id).as_bytes()),
        }
    }

    pub(crate) fn by_memory_id(&self, id: MemoryId) -> Option<usize> {
        self.memory_ids.find(id.as_bytes())
    }

    pub(crate) fn by_key_id(&self, id: KeyId) -> Option<usize> {
        self.key_ids.find(id.as_bytes())
    }

    /// Of two memories with one cell, it names the one with the least epoch, then the least id.
    pub(crate) fn by_member_cell(&self, cell: u32, memories: &Memories) -> Option<usize> {
        let named = self.memory_ids.near(cell).iter().filter(|entry| start_of(&entry.id) == cell);
        let seniority = |&number: &usize| (memories.brief(number).epoch, memories.id(number));
        named
            .map(|entry| entry.number as usize)
            .reduce(|a, b| std::cmp::min_by_key(a, b, seniority))
    }
}
