//! Which files a folder stands for.

use super::{Input, Kind, Source};
use crate::{Error, Result};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const EXTENSIONS: [&str; 5] = [".json", ".jsonl", ".ndjson", ".csv", ".tsv"];

impl Input {
    /// Replaces each folder with the record files in and below it.
    pub fn record_files(&self, sources: &[Source]) -> Result<Vec<Source>> {
        let mut files = Vec::new();
        for source in sources {
            match source {
                Source::Path(folder) if folder.is_dir() => {
                    let found = all_files(folder)?
                        .into_iter()
                        .filter(|path| has_records(path))
                        .map(Source::Path);
                    files.extend(found.filter(|file| !self.holds_probes(file)));
                }
                _ => files.push(source.clone()),
            }
        }
        Ok(files)
    }

    /// A file that cannot be read is kept, so that reading it reports why.
    fn holds_probes(&self, file: &Source) -> bool {
        let quiet = Self::default();
        let reading = quiet.start();
        let first = match reading.batches(file).map(|mut batches| batches.next()) {
            // An importer with no questions writes this file empty.
            Ok(None) => return file.name().ends_with("probes.jsonl"),
            first => first.ok().flatten().and_then(Result::ok),
        };
        let mut kind = None;
        let read = first.map(|batch| {
            batch.for_each_row(|row| {
                kind.get_or_insert(Kind::of(row));
                Ok(())
            })
        });
        matches!((read, kind), (Some(Ok(())), Some(Kind::Probe)))
    }
}

fn has_records(path: &Path) -> bool {
    let name = path.to_string_lossy().to_ascii_lowercase();
    EXTENSIONS.iter().any(|end| name.trim_end_matches(".gz").ends_with(end))
}

/// The files in and below a folder that are not hidden, in order.
pub fn all_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    walk(folder, &mut BTreeSet::new(), &mut found)
        .map_err(|error| Error::from(error).in_file(&folder.display().to_string()))?;
    Ok(found)
}

fn walk(
    folder: &Path,
    visited: &mut BTreeSet<PathBuf>,
    found: &mut Vec<PathBuf>,
) -> std::io::Result<()> {
    // Links can make a cycle.
    if !visited.insert(folder.canonicalize()?) {
        return Ok(());
    }
    let paths = folder.read_dir()?.map(|entry| Ok(entry?.path()));
    for path in paths.collect::<std::io::Result<BTreeSet<PathBuf>>>()? {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let miners_summary = name == "run.json" && folder.join("patches.hex").exists();
        if name.starts_with('.') || miners_summary {
            continue;
        }
        if path.is_dir() {
            walk(&path, visited, found)?;
        } else {
            found.push(path);
        }
    }
    Ok(())
}
