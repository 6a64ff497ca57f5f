//! Bytes that are read a block at a time when they are first needed, and may be changed.
#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::collections::BTreeSet;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};

/// With a checksum and a key, one block fills a database's page of 4,096 bytes.
pub const BLOCK_BYTES: usize = 4032;

/// In words, so that it is aligned for any item.
type Block = MaybeUninit<UnsafeCell<[u64; BLOCK_BYTES / 8]>>;

/// Where the blocks of some columns are kept.
pub trait Source: Send + Sync {
    /// Fills `blocks` with a column's, from `first` on. If it cannot, it [raises](crate::Damaged::raise).
    fn read(&self, column: u8, first: usize, blocks: &mut [u8]);
}

pub(crate) struct Paged {
    /// One that is not read is not touched, so it costs no time and no memory.
    blocks: Box<[Block]>,
    /// For each block that has ever been in use.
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
        Self {
            blocks: Box::new_uninit_slice(kept + kept / 4 + 1),
            is_read: (0..kept).map(|_| AtomicBool::new(false)).collect(),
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
        UnsafeCell::raw_get(self.blocks.as_ptr().cast::<UnsafeCell<u8>>())
    }

    /// # Safety
    /// No reference to these blocks may be in use.
    #[allow(clippy::mut_from_ref)]
    unsafe fn zeroed(&self, blocks: Range<usize>) -> &mut [u8] {
        let bytes = size_of_val(&self.blocks[blocks.clone()]);
        // SAFETY: they are within the array, and are written before a reference is made.
        unsafe {
            let start = self.start().add(blocks.start * BLOCK_BYTES);
            start.write_bytes(0, bytes);
            std::slice::from_raw_parts_mut(start, bytes)
        }
    }

    #[cold]
    fn read_blocks(&self, wanted: Range<usize>) {
        let _lock = self.reading.lock().unwrap_or_else(PoisonError::into_inner);
        let is_unread = |block: &usize| !self.is_read[*block].load(Relaxed);
        let mut rest = wanted;
        while let Some(first) = rest.find(is_unread) {
            let count = 1 + rest.clone().take_while(is_unread).count();
            // SAFETY: these blocks are unread, and the lock is held.
            let blocks = unsafe { self.zeroed(first..first + count) };
            self.source.read(self.column, first, blocks);
            self.is_read[first..first + count].iter().for_each(|it| it.store(true, Release));
            self.unread.fetch_sub(count, Release);
        }
    }

    #[inline]
    fn require(&self, bytes: &Range<usize>) {
        assert!(bytes.start <= bytes.end && bytes.end <= self.is_read.len() * BLOCK_BYTES);
        if self.unread.load(Acquire) > 0
            && !bytes.is_empty()
            && !self.is_read[blocks_of(bytes)].iter().all(|is_read| is_read.load(Acquire))
        {
            self.read_blocks(blocks_of(bytes));
        }
    }

    pub(crate) fn get(&self, bytes: Range<usize>) -> &[u8] {
        assert!(bytes.end <= self.len, "{bytes:?} is past a column's end");
        self.require(&bytes);
        // SAFETY: they are within the array, and their blocks are read, so nothing writes to them.
        unsafe { std::slice::from_raw_parts(self.start().add(bytes.start), bytes.len()) }
    }

    pub(crate) fn get_mut(&mut self, bytes: Range<usize>) -> &mut [u8] {
        assert!(bytes.end <= self.len, "{bytes:?} is past a column's end");
        self.require(&bytes);
        if !bytes.is_empty() {
            self.changed.extend(blocks_of(&bytes));
        }
        // SAFETY: as in `get`, and no one else can reach them meanwhile.
        unsafe { std::slice::from_raw_parts_mut(self.start().add(bytes.start), bytes.len()) }
    }

    fn block(&self, block: usize) -> &[u8] {
        self.require(&(block * BLOCK_BYTES..(block + 1) * BLOCK_BYTES));
        // SAFETY: as in `get`.
        unsafe { std::slice::from_raw_parts(self.start().add(block * BLOCK_BYTES), BLOCK_BYTES) }
    }

    /// A copy with room for this many blocks.
    fn with_room(&self, room: usize) -> Self {
        let mut copy = Self::new(self.source.clone(), self.column, 0);
        copy.blocks = Box::new_uninit_slice(room);
        for (block, is_read) in self.is_read.iter().map(|it| it.load(Acquire)).enumerate() {
            if is_read {
                // SAFETY: no one else has the copy yet.
                unsafe { copy.zeroed(block..block + 1) }.copy_from_slice(self.block(block));
            }
            copy.is_read.push(is_read.into());
            *copy.unread.get_mut() += usize::from(!is_read);
        }
        Self { len: self.len, changed: self.changed.clone(), ..copy }
    }

    /// What is cut off becomes zeros, and so is what is added.
    pub(crate) fn resize(&mut self, len: usize) {
        let (used, needed) = (self.is_read.len(), len.div_ceil(BLOCK_BYTES));
        if needed > self.blocks.len() {
            *self = self.with_room(needed.max(2 * self.blocks.len()));
        }
        if needed > used {
            // SAFETY: these blocks have never been in use.
            unsafe { self.zeroed(used..needed) };
            self.is_read.resize_with(needed, || true.into());
        }
        let between = self.len.min(len)..self.len.max(len);
        self.len = between.end;
        self.get_mut(between).fill(0);
        self.len = len;
    }

    /// Gives each block that has changed since the last time.
    pub(crate) fn take_changes(&mut self, mut write: impl FnMut(usize, &[u8])) {
        for block in std::mem::take(&mut self.changed) {
            write(block, self.block(block));
        }
    }
}

impl Clone for Paged {
    fn clone(&self) -> Self {
        self.with_room(self.blocks.len())
    }
}
