//! Bytes that are read a block at a time when they are first needed, and may be changed.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};

/// With a checksum and a key, one block fills a database's page of 4,096 bytes.
pub const BLOCK_BYTES: usize = 4032;

/// In words, so that it is aligned for any item.
type Block = UnsafeCell<[u64; BLOCK_BYTES / 8]>;

/// Where the blocks of some columns are kept.
pub trait Source: Send + Sync {
    /// Fills `blocks` with a column's, from `first` on. If it cannot, it [raises](crate::Damaged::raise).
    fn read(&self, column: u8, first: usize, blocks: &mut [u8]);
}

pub(crate) struct Paged {
    /// Zeros until they are read. The system gives them no memory before that.
    blocks: Box<[Block]>,
    is_read: Vec<AtomicBool>,
    unread: AtomicUsize,
    reading: Mutex<()>,
    changed: BTreeSet<usize>,
    len: usize,
    source: Arc<dyn Source>,
    column: u8,
}

// SAFETY: through a shared reference, only a block that is not yet read is written, under the lock.
// No reference to such a block has been given out.
unsafe impl Sync for Paged {}

fn blocks_of(bytes: &Range<usize>) -> Range<usize> {
    bytes.start / BLOCK_BYTES..bytes.end.div_ceil(BLOCK_BYTES)
}

impl Paged {
    /// Of `len` bytes that the source has.
    pub(crate) fn new(source: Arc<dyn Source>, column: u8, len: usize) -> Self {
        let kept = len.div_ceil(BLOCK_BYTES);
        let room = kept + kept / 4 + 1;
        Self {
            blocks: bytemuck::zeroed_slice_box(room),
            is_read: (0..room).map(|block| AtomicBool::new(block >= kept)).collect(),
            unread: kept.into(),
            reading: Mutex::new(()),
            changed: BTreeSet::new(),
            len,
            source,
            column,
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    fn start(&self) -> *mut u8 {
        UnsafeCell::raw_get(self.blocks.as_ptr()).cast()
    }

    #[cold]
    fn read_blocks(&self, wanted: Range<usize>) {
        let _lock = self.reading.lock().unwrap_or_else(PoisonError::into_inner);
        let is_unread = |block: &usize| !self.is_read[*block].load(Relaxed);
        let mut rest = wanted;
        while let Some(first) = rest.find(is_unread) {
            let count = 1 + rest.clone().take_while(is_unread).count();
            // SAFETY: these blocks are within the array and unread, and the lock is held.
            let blocks = unsafe {
                let start = self.start().add(first * BLOCK_BYTES);
                std::slice::from_raw_parts_mut(start, count * BLOCK_BYTES)
            };
            self.source.read(self.column, first, blocks);
            self.is_read[first..first + count].iter().for_each(|it| it.store(true, Release));
            self.unread.fetch_sub(count, Release);
        }
    }

    #[inline]
    fn require(&self, bytes: &Range<usize>) {
        assert!(bytes.start <= bytes.end && bytes.end <= self.len, "past a column's end");
        if self.unread.load(Acquire) > 0
            && !bytes.is_empty()
            && !self.is_read[blocks_of(bytes)].iter().all(|is_read| is_read.load(Acquire))
        {
            self.read_blocks(blocks_of(bytes));
        }
    }

    pub(crate) fn get(&self, bytes: Range<usize>) -> &[u8] {
        self.require(&bytes);
        // SAFETY: they are within the array, and their blocks are read, so nothing writes to them.
        unsafe { std::slice::from_raw_parts(self.start().add(bytes.start), bytes.len()) }
    }

    fn all_mut(&mut self) -> &mut [u8] {
        // SAFETY: this is the whole array, which no one else can reach meanwhile.
        unsafe { std::slice::from_raw_parts_mut(self.start(), size_of_val(&*self.blocks)) }
    }

    pub(crate) fn get_mut(&mut self, bytes: Range<usize>) -> &mut [u8] {
        self.require(&bytes);
        if !bytes.is_empty() {
            self.changed.extend(blocks_of(&bytes));
        }
        &mut self.all_mut()[bytes]
    }

    /// A copy with room for this many blocks.
    fn with_room(&self, room: usize) -> Self {
        let mut copy = Self::new(self.source.clone(), self.column, 0);
        copy.blocks = bytemuck::zeroed_slice_box(room);
        copy.is_read = (0..room).map(|_| AtomicBool::new(true)).collect();
        for block in blocks_of(&(0..self.len)) {
            if self.is_read[block].load(Acquire) {
                let bytes = block * BLOCK_BYTES..self.len.min((block + 1) * BLOCK_BYTES);
                copy.all_mut()[bytes.clone()].copy_from_slice(self.get(bytes));
            } else {
                *copy.is_read[block].get_mut() = false;
                *copy.unread.get_mut() += 1;
            }
        }
        Self { len: self.len, changed: self.changed.clone(), ..copy }
    }

    /// What is cut off becomes zeros, and so is what is added.
    pub(crate) fn resize(&mut self, len: usize) {
        if len > size_of_val(&*self.blocks) {
            *self = self.with_room(len.div_ceil(BLOCK_BYTES).max(2 * self.blocks.len()));
        }
        let between = self.len.min(len)..self.len.max(len);
        self.len = between.end;
        self.get_mut(between).fill(0);
        self.len = len;
    }

    /// Gives each block that has changed since the last time.
    pub(crate) fn take_changes(&mut self, mut write: impl FnMut(usize, &[u8])) {
        for block in std::mem::take(&mut self.changed) {
            write(block, &self.all_mut()[block * BLOCK_BYTES..][..BLOCK_BYTES]);
        }
    }
}

impl Clone for Paged {
    fn clone(&self) -> Self {
        self.with_room(self.blocks.len())
    }
}
