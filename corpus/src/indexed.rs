//! A corpus's own part of an index file: its records and its roots.

use crate::corpus::{Canonical, Summary};
use crate::digest::{Digest, Wanted, no_records};
use crate::input::Row;
use crate::memories::sorted;
use crate::record::Record;
use crate::records::{Records, encode};
use crate::{Corpus, Error, Input, Labels, Memories, Result, Source};
use rayon::prelude::*;
use slotwise_columns::{Checks, Directory, DirectoryReader, catching_damage};
use std::path::Path;
use std::sync::Arc;

/// Of everything in the file, the reader's part included. Any change to that takes a new one.
pub const INDEX_VERSION: u32 = 2;

impl Corpus {
    pub(crate) fn open_index(path: &Path, checks: Checks) -> Result<Self> {
        let entries = slotwise_columns::open(path, INDEX_VERSION, checks)
            .map_err(|error| Error::new(error).in_file(&path.to_string_lossy()))?;
        Ok(catching_damage(|| Self::of_entries(entries))?)
    }

    fn of_entries(mut entries: DirectoryReader) -> Self {
        let (summary, mut records): (Summary, Records) = (entries.take(), entries.take());
        records.derived = Some(entries);
        let records = Arc::new(records);
        Self::of(Memories::Mapped(records.clone()), Canonical::Mapped(records), summary)
    }
}

/// Writes the records of some files as they stream past, and gives them as a corpus that has no
/// index yet. A failed write is the outer error.
pub fn write_records(
    sources: &[Source],
    input: &Input,
    directory: &mut Directory,
) -> std::io::Result<Result<Corpus>> {
    let writer = directory.writer;
    let failure = std::sync::OnceLock::new();
    let keep = |row: &Row, canonical: &str| {
        let record = Record::read(row)?;
        Ok((encode(record.brief(row), canonical), Labels::pack(record.labels)))
    };
    let settle = |batch: Vec<(Vec<u8>, u8)>| {
        let bytes = Vec::from_iter(batch.iter().map(|record| &record.0[..])).concat();
        let mut end =
            writer.append(&bytes).map_err(|error| Error::new(failure.get_or_init(|| error)))?;
        let place = |(bytes, labels): &(Vec<u8>, u8)| {
            end += bytes.len() as u64;
            (end - bytes.len() as u64, *labels)
        };
        Ok(Vec::from_iter(batch.iter().map(place)))
    };
    let read = || {
        let digest =
            Digest::read_settling(&input.record_files(sources)?, input, Wanted::ALL, keep, settle)?;
        let order =
            if digest.len() > 0 { digest.by_id()? } else { return Err(no_records(sources)) };
        let mut records = Records::default();
        records.starts = order.iter().map(|&at| digest.kept(at).0).collect();
        records.ids = order.iter().map(|&at| digest.id(at)).collect();
        Ok((
            Summary::new(&digest, &order, order.iter().map(|&at| digest.kept(at).1).collect())?,
            records,
        ))
    };
    let (mut summary, mut records) = match (read(), failure.into_inner()) {
        (_, Some(failure)) => return Err(failure),
        (Err(error), None) => return Ok(Err(error)),
        (Ok(read), None) => read,
    };
    records.bytes = writer.so_far()?;
    let briefs = (0..records.ids.len()).into_par_iter().map(|number| records.brief(number));
    let (scope_names, epochs): (Vec<&str>, Vec<u64>) =
        briefs.map(|memory| (memory.scope, memory.epoch)).unzip();
    let scopes = sorted(scope_names.iter().copied());
    let scope_of: Vec<_> =
        scope_names.par_iter().map(|name| scopes.search(name).unwrap_or(0) as u32).collect();
    summary.check_scopes(scope_names.iter().copied(), sources, input);
    records.scopes = scopes;
    records.scope_of = scope_of.into();
    records.newest_epoch = epochs.into_iter().max().unwrap_or(0);
    directory.add(&summary)?;
    directory.add(&records)?;
    Ok(Ok(Corpus::of_entries(directory.read_back()?)))
}
