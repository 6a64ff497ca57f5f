//! Where each column of a file lies: a list of numbers, read back in the order in which it was written.

use crate::column::Storage;
use crate::file::Mapping;
use crate::{Column, Writer};
use bytemuck::Pod;
use std::io;
use std::sync::Arc;

/// Something that can be written to a file, and read there in place.
pub trait Saved {
    fn save(&self, directory: &mut Directory) -> io::Result<()>;
    fn open(entries: &mut DirectoryReader) -> Self;
}

/// Implements [`Saved`] for a struct, by these fields. Those after a `;` are left at their defaults.
#[macro_export]
macro_rules! saved {
    ($name:ident { $($field:ident),* $(; $($unsaved:ident),*)? }) => {
        impl $crate::Saved for $name {
            fn save(&self, directory: &mut $crate::Directory) -> std::io::Result<()> {
                $(directory.add(&self.$field)?;)*
                Ok(())
            }

            fn open(entries: &mut $crate::DirectoryReader) -> Self {
                Self { $($field: entries.take(),)* $($($unsaved: Default::default()),*)? }
            }
        }
    };
}

/// A directory that is being written.
pub struct Directory<'a> {
    pub writer: &'a Writer<'a>,
    entries: Vec<u64>,
}

impl<'a> Directory<'a> {
    pub fn new(writer: &'a Writer<'a>) -> Self {
        Self { writer, entries: Vec::new() }
    }

    pub fn add(&mut self, value: &impl Saved) -> io::Result<()> {
        value.save(self)
    }

    /// Adds what another directory of the same file holds.
    pub fn extend(&mut self, other: Self) {
        self.entries.extend(other.entries);
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// What has been written so far, to be read while the rest is.
    pub fn read_back(&self) -> io::Result<DirectoryReader> {
        Ok(DirectoryReader::new(self.entries.clone().into(), self.writer.map()?))
    }

    /// Completes the file.
    pub fn finish(self, version: u32) -> io::Result<()> {
        self.writer.finish([self.writer.append(&self.entries)?, self.entries.len() as u64], version)
    }
}

/// A place in a file's directory.
#[derive(Clone)]
pub struct DirectoryReader {
    entries: Arc<Column<u64>>,
    next: usize,
    mapping: Arc<Mapping>,
}

impl DirectoryReader {
    pub(crate) fn new(entries: Column<u64>, mapping: Arc<Mapping>) -> Self {
        Self { entries: entries.into(), next: 0, mapping }
    }

    pub fn take<T: Saved>(&mut self) -> T {
        T::open(self)
    }

    #[must_use]
    pub fn skipping(&self, count: usize) -> Self {
        Self { next: self.next + count, ..self.clone() }
    }
}

impl std::fmt::Debug for DirectoryReader {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "entry {}", self.next)
    }
}

impl Saved for u64 {
    fn save(&self, directory: &mut Directory) -> io::Result<()> {
        directory.entries.push(*self);
        Ok(())
    }

    fn open(entries: &mut DirectoryReader) -> Self {
        entries.next += 1;
        entries.entries[entries.next - 1]
    }
}

impl Saved for usize {
    fn save(&self, directory: &mut Directory) -> io::Result<()> {
        directory.add(&(*self as u64))
    }

    fn open(entries: &mut DirectoryReader) -> Self {
        entries.take::<u64>() as usize
    }
}

/// For a small value. It takes the same number of entries whether or not it is there.
impl<T: Pod> Saved for Option<T> {
    fn save(&self, directory: &mut Directory) -> io::Result<()> {
        directory.add(&Column::from_iter(*self))
    }

    fn open(entries: &mut DirectoryReader) -> Self {
        entries.take::<Column<T>>().get(0).copied()
    }
}

impl<T: Pod> Saved for Column<T> {
    fn save(&self, directory: &mut Directory) -> io::Result<()> {
        let start = match &self.0 {
            Storage::Mapped(extent) if extent.is_in_place => extent.start as u64,
            _ => directory.writer.append(self.all())?,
        };
        directory.entries.extend([start, self.len() as u64]);
        Ok(())
    }

    fn open(entries: &mut DirectoryReader) -> Self {
        Self::mapped(entries.mapping.clone(), [entries.take(), entries.take()])
    }
}
