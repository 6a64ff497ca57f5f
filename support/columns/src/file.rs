//! The file: [`MAGIC`], the columns, a CRC-32 of each block of all that, and a [`Trailer`].

use crate::{Column, Damaged, DirectoryReader};
use bytemuck::{Pod, Zeroable};
use memmap2::Mmap;
use rayon::prelude::*;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

/// How an index starts, and ends.
pub const MAGIC: [u8; 16] = *b"\x89Slotwise index\n";
const BLOCK: usize = 4096;
const BYTES_AT_ONCE: usize = 64 * BLOCK;
/// A file this small is checked whole in a few milliseconds.
const SMALL_BYTES: usize = 16 << 20;

/// Numbers are in the machine's byte order, and the other order reads as another version.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Trailer {
    /// Its start, and its number of entries.
    pub(crate) directory: [u64; 2],
    /// Of what the checksums cover.
    pub(crate) length: u64,
    pub(crate) checksum: u32,
    pub(crate) version: u32,
    pub(crate) magic: [u8; 16],
}

impl Trailer {
    pub(crate) fn sealed(self) -> Self {
        Self {
            checksum: crc32fast::hash(bytemuck::bytes_of(&Self { checksum: 0, ..self })),
            ..self
        }
    }
}

/// When a file's checksums are compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Checks {
    /// All, on opening.
    Whole,
    /// Each block's when it is first read, so every reading needs [`crate::catching_damage`].
    Lazy,
}

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Damaged(#[from] Damaged),
    #[error("the index is of version {0}, and this release reads version {1}; build it again")]
    Version(u32, u32),
    #[error(transparent)]
    Unreadable(#[from] io::Error),
}

pub(crate) struct Mapping {
    bytes: Mmap,
    path: PathBuf,
    /// By block. Empty if none needs checking.
    is_checked: Vec<AtomicBool>,
    checksums_start: usize,
}

impl Mapping {
    #[allow(unsafe_code)]
    pub(crate) fn new(file: &File, path: &Path) -> io::Result<Self> {
        // SAFETY: we never change bytes that a column covers, and an index is replaced by renaming.
        // The manual says that no other program may write to one that is in use.
        let bytes = unsafe { Mmap::map(file) }?;
        Ok(Self { bytes, path: path.to_owned(), is_checked: Vec::new(), checksums_start: 0 })
    }

    pub(crate) fn damaged(&self) -> Damaged {
        Damaged(self.path.clone())
    }

    #[inline]
    pub(crate) fn read(&self, range: Range<usize>) -> &[u8] {
        let blocks = range.start / BLOCK..range.end.div_ceil(BLOCK);
        for (block, is_checked) in
            blocks.clone().zip(self.is_checked.get(blocks).unwrap_or_default())
        {
            if !is_checked.load(Relaxed) {
                self.check(block);
            }
        }
        &self.bytes[range]
    }

    #[cold]
    fn check(&self, block: usize) {
        let (data, checksums) = self.bytes.split_at(self.checksums_start);
        let found = crc32fast::hash(&data[block * BLOCK..data.len().min((block + 1) * BLOCK)]);
        if found.to_ne_bytes() != checksums[4 * block..][..4] {
            self.damaged().raise();
        }
        self.is_checked[block].store(true, Relaxed);
    }
}

/// It reads and does not map, so that the pages do not count as the process's.
pub(crate) fn checksums(file: &File, length: usize) -> io::Result<Vec<u32>> {
    let file = Mutex::new(file);
    let mut checksums = vec![0; length.div_ceil(BLOCK)];
    checksums.par_chunks_mut(BYTES_AT_ONCE / BLOCK).enumerate().try_for_each_init(
        Vec::new,
        |bytes, (run, checksums)| {
            let start = run * BYTES_AT_ONCE;
            bytes.resize(BYTES_AT_ONCE.min(length - start), 0);
            {
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(start as u64))?;
                file.read_exact(bytes)?;
            }
            for (sum, block) in checksums.iter_mut().zip(bytes.chunks(BLOCK)) {
                *sum = crc32fast::hash(block);
            }
            io::Result::Ok(())
        },
    )?;
    Ok(checksums)
}

/// Whether it is a file that starts or ends as an index does.
pub fn is_index(path: &Path) -> bool {
    let has_magic = |at| {
        let mut file = File::open(path)?;
        let mut found = [0; MAGIC.len()];
        file.seek(at).and_then(|_| file.read_exact(&mut found)).map(|()| found == MAGIC)
    };
    path.is_file()
        && [SeekFrom::Start(0), SeekFrom::End(-(MAGIC.len() as i64))]
            .into_iter()
            .any(|at| has_magic(at).unwrap_or(false))
}

/// Maps a file whose columns are laid out as in this version, and gives its directory.
pub fn open(path: &Path, version: u32, checks: Checks) -> Result<DirectoryReader, OpenError> {
    let file = File::open(path)?;
    let mut mapping = Mapping::new(&file, path)?;
    let (body, trailer) = mapping
        .bytes
        .split_last_chunk::<{ size_of::<Trailer>() }>()
        .ok_or_else(|| mapping.damaged())?;
    let trailer: Trailer = bytemuck::pod_read_unaligned(trailer);
    let length = trailer.length as usize;
    if trailer.checksum != trailer.sealed().checksum {
        return Err(mapping.damaged().into());
    } else if trailer.version != version {
        return Err(OpenError::Version(trailer.version, version));
    }
    let stated = body
        .get(length..)
        .filter(|stated| stated.len() == 4 * length.div_ceil(BLOCK))
        .ok_or_else(|| mapping.damaged())?;
    if checks == Checks::Lazy && length > SMALL_BYTES {
        mapping.is_checked.resize_with(stated.len() / 4, AtomicBool::default);
        mapping.checksums_start = length;
    } else if bytemuck::cast_slice::<u32, u8>(&checksums(&file, length)?) != stated {
        return Err(mapping.damaged().into());
    }
    let mapping = Arc::new(mapping);
    Ok(DirectoryReader::new(Column::mapped(mapping.clone(), trailer.directory), mapping))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Directory, Writer, catching_damage};

    fn written(count: u64) -> tempfile::NamedTempFile {
        let file = tempfile::NamedTempFile::new().unwrap();
        let writer = Writer::new(file.as_file(), Path::new(".")).unwrap();
        let mut directory = Directory::new(&writer);
        directory.add(&Column::from_iter(0..count)).unwrap();
        directory.finish(1).unwrap();
        file
    }

    #[test]
    fn any_changed_or_missing_byte_of_a_small_file_is_refused() {
        let file = written(10);
        let path = file.path();
        let whole = std::fs::read(&file).unwrap();
        assert_eq!(open(path, 1, Checks::Lazy).unwrap().take::<Column<u64>>()[9], 9);
        assert!(matches!(open(path, 2, Checks::Lazy), Err(OpenError::Version(1, 2))));
        for at in 0..whole.len() {
            let mut changed = whole.clone();
            changed[at] ^= 1;
            for bytes in [&changed[..], &whole[..at]] {
                std::fs::write(path, bytes).unwrap();
                assert!(matches!(open(path, 1, Checks::Lazy), Err(OpenError::Damaged(_))), "{at}");
            }
        }
    }

    #[test]
    fn a_large_file_is_checked_as_it_is_read() {
        let file = written(SMALL_BYTES as u64 / 4);
        let mut bytes = std::fs::read(&file).unwrap();
        bytes[8 * 100_000 + 100] ^= 1;
        std::fs::write(&file, bytes).unwrap();
        assert!(matches!(open(file.path(), 1, Checks::Whole), Err(OpenError::Damaged(_))));
        let column: Column<u64> = open(file.path(), 1, Checks::Lazy).unwrap().take();
        assert_eq!(catching_damage(|| column[7]).unwrap(), 7);
        assert!(
            catching_damage(|| column[100_010]).is_err()
                && catching_damage(|| column.all().len()).is_err()
        );
    }
}
