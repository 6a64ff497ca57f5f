//! Writing columns that may be larger than the heap.

use crate::Column;
use crate::column::{Extent, Storage};
use crate::file::{MAGIC, Mapping, Trailer, checksums};
use bytemuck::Pod;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

const ALIGNMENT: u64 = 16;

/// A new index file. Any number of threads may add to it.
pub struct Writer<'a> {
    file: Mutex<&'a File>,
    end: AtomicU64,
    scratch: &'a Path,
}

impl<'a> Writer<'a> {
    /// The file must be empty, and open for reading too. Temporary files go in `scratch`.
    pub fn new(file: &'a File, scratch: &'a Path) -> io::Result<Self> {
        let writer = Self { file: file.into(), end: 0.into(), scratch };
        writer.append(&MAGIC).map(|_| writer)
    }

    fn file(&self) -> std::sync::MutexGuard<'_, &'a File> {
        self.file.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn reserve(&self, bytes: usize) -> u64 {
        self.end.fetch_add((bytes as u64).next_multiple_of(ALIGNMENT), Relaxed)
    }

    fn write_at(&self, start: u64, bytes: &[u8]) -> io::Result<()> {
        let mut file = self.file();
        file.seek(SeekFrom::Start(start)).and_then(|_| file.write_all(bytes))
    }

    /// Gives where they start.
    pub fn append<T: Pod>(&self, items: &[T]) -> io::Result<u64> {
        if items.is_empty() {
            return Ok(0);
        }
        let start = self.reserve(size_of_val(items));
        // In pieces, so that other threads get their turns.
        let pieces =
            (start..).step_by(1 << 20).zip(bytemuck::cast_slice::<T, u8>(items).chunks(1 << 20));
        pieces.into_iter().try_for_each(|(at, piece)| self.write_at(at, piece)).map(|()| start)
    }

    pub(crate) fn map(&self) -> io::Result<Arc<Mapping>> {
        let file = self.file();
        file.set_len(self.end.load(Relaxed))?;
        Mapping::new(&file, self.scratch).map(Arc::new)
    }

    /// Every byte so far, by the offsets that `append` gave.
    pub fn so_far(&self) -> io::Result<Column<u8>> {
        let count = self.end.load(Relaxed) as usize;
        Ok(Column(Storage::Mapped(Extent {
            mapping: self.map()?,
            start: 0,
            count,
            is_in_place: true,
        })))
    }

    pub(crate) fn finish(&self, directory: [u64; 2], version: u32) -> io::Result<()> {
        let length = self.end.load(Relaxed);
        let file = *self.file();
        file.set_len(length)?;
        let checksums = checksums(file, length as usize)?;
        let trailer = Trailer { directory, length, checksum: 0, version, magic: MAGIC }.sealed();
        self.write_at(
            length,
            &[bytemuck::cast_slice(&checksums), bytemuck::bytes_of(&trailer)].concat(),
        )
    }
}

/// Where large columns go as they are built.
#[derive(Clone, Copy)]
pub enum Destination<'a> {
    Heap,
    File(&'a Writer<'a>),
}

impl<'a> Destination<'a> {
    /// For exactly this many items.
    pub fn column<T: Pod>(self, count: usize) -> Filling<'a, T> {
        match self {
            Self::File(writer) if count > 0 => Filling::Reserved {
                writer,
                start: writer.reserve(count * size_of::<T>()),
                count: 0,
            },
            _ => Filling::Heap(Vec::with_capacity(count)),
        }
    }

    /// For any number of items. Saving it makes a copy.
    pub fn scratch<T: Pod>(self) -> io::Result<Filling<'a, T>> {
        Ok(match self {
            Self::Heap => Filling::Heap(Vec::new()),
            Self::File(writer) => {
                Filling::Scratch { file: tempfile::tempfile_in(writer.scratch)?, count: 0 }
            }
        })
    }

    /// Moves a finished array out of the heap, if this is a file.
    pub fn keep<T: Pod>(self, items: Vec<T>) -> io::Result<Column<T>> {
        let Self::File(writer) = self else { return Ok(items.into()) };
        Filling::Reserved { writer, start: writer.append(&items)?, count: items.len() }.finish()
    }
}

/// A column that is being built, from its start to its end.
pub enum Filling<'a, T> {
    Heap(Vec<T>),
    Reserved { writer: &'a Writer<'a>, start: u64, count: usize },
    Scratch { file: File, count: usize },
}

impl<T: Pod> Filling<'_, T> {
    /// Each call may be a write, so give many items.
    pub fn extend(&mut self, items: &[T]) -> io::Result<()> {
        match self {
            Self::Heap(all) => all.extend_from_slice(items),
            Self::Reserved { writer, start, count } => {
                writer.write_at(
                    *start + (*count * size_of::<T>()) as u64,
                    bytemuck::cast_slice(items),
                )?;
                *count += items.len();
            }
            Self::Scratch { file, count } => {
                file.write_all(bytemuck::cast_slice(items))?;
                *count += items.len();
            }
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<Column<T>> {
        Ok(match self {
            Self::Heap(items) => items.into(),
            Self::Scratch { count: 0, .. } => Column::default(),
            Self::Scratch { file, count } => {
                Column::mapped(Mapping::new(&file, Path::new(""))?.into(), [0, count as u64])
            }
            Self::Reserved { writer, start, count } => Column(Storage::Mapped(Extent {
                mapping: writer.map()?,
                start: start as usize,
                count,
                is_in_place: true,
            })),
        })
    }
}
