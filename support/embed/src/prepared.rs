//! What is slow to work out from a model's file is kept on disk, and then read in place.

use crate::Result;
use crate::cache::user_caches;
use sha2::{Digest, Sha256};
use slotwise_columns::{Checks, Column, Directory, Saved, Writer};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

/// It changes whenever what is kept does.
const VERSION: u32 = 1;
/// A smaller file is quick enough to read afresh.
const LEAST_BYTES: u64 = 1 << 20;

/// The file that is kept for a source, and what tells whether the source has changed since.
fn place(source: &Path) -> Option<(PathBuf, Vec<u8>)> {
    let source = source.canonicalize().ok()?;
    let facts = source.metadata().ok().filter(|facts| facts.len() >= LEAST_BYTES)?;
    let stamp = format!("{} {:?}", facts.len(), facts.modified().ok()?);
    let digest = Sha256::digest(source.as_os_str().as_encoded_bytes());
    let name = format!("{:032x}", u128::from_be_bytes(*digest.first_chunk()?));
    Some((user_caches()?.join("slotwise/models").join(name), stamp.into_bytes()))
}

fn keep(path: &Path, stamp: Vec<u8>, value: &impl Saved) -> io::Result<()> {
    let folder = slotwise_io::folder_of(path);
    fs::create_dir_all(folder)?;
    let file = tempfile::NamedTempFile::new_in(folder)?;
    let writer = Writer::new(file.as_file(), folder)?;
    let mut directory = Directory::new(&writer);
    directory.add(&Column::from(stamp))?;
    directory.add(value)?;
    directory.finish(VERSION)?;
    fs::rename(file.path(), path)
}

/// What `make` gives for this source and these settings. A kept file that is damaged or out of date
/// is made again, and one that cannot be written only costs time.
pub(crate) fn prepared<T: Saved>(
    source: &Path,
    settings: &str,
    make: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let Some((path, mut stamp)) = place(source) else { return make() };
    stamp.extend(settings.bytes());
    if let Ok(mut kept) = slotwise_columns::open(&path, VERSION, Checks::Whole)
        && kept.take::<Column<u8>>().all() == stamp
    {
        return Ok(kept.take());
    }
    let value = make()?;
    if let Err(cause) = keep(&path, stamp, &value) {
        tracing::debug!("cannot write {}: {cause}", path.display());
    }
    Ok(value)
}
