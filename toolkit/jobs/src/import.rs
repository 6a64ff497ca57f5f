//! Converting a data set or an export into memories and probes.

use crate::{Index, Result, starter, write};
use serde::Serialize;
use slotwise_corpus::{Input, import as importers};

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

const FILES: [&str; 3] = ["memories.jsonl", "probes.jsonl", "stale-marks.bin"];

/// What to import.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum ImportFrom<'a> {
    /// A BEIR folder, and judgements to use in place of its test split.
    Beir(&'a Path, Option<&'a Path>),
    /// LoCoMo's JSON.
    Locomo(&'a Path),
    /// A mem0 `get_all` export.
    Mem0(&'a Path),
    /// A TREC collection. By default a topic's query is its title, or else its description.
    Trec {
        documents: &'a Path,
        topics: &'a Path,
        qrels: &'a Path,
        field: Option<importers::TopicField>,
    },
}

/// What an import wrote, and what it left out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ImportSummary {
    pub memories: usize,
    pub probes: usize,
    pub skipped: usize,
    pub skipped_by_cause: BTreeMap<&'static str, usize>,
    /// The memories that have expired or were replaced.
    pub out_of_date: Vec<String>,
}

/// Writes `memories.jsonl` and `probes.jsonl` to a folder. If some memories are out of date, it
/// also writes `stale-marks.bin`, a state that says so to a score, which
/// knows no clock.
pub fn import(from: ImportFrom, folder: &Path, input: &Input) -> Result<ImportSummary> {
    let (imported, origin) = match from {
        ImportFrom::Beir(path, qrels) => (importers::beir(path, qrels, input)?, path),
        ImportFrom::Locomo(path) => (importers::locomo(&path.into(), input)?, path),
        ImportFrom::Mem0(path) => (importers::mem0(&path.into(), input)?, path),
        ImportFrom::Trec { documents, topics, qrels, field } => {
            [topics, qrels].into_iter().try_for_each(|path| write::spare(path, folder, &FILES))?;
            (importers::trec(documents, topics, qrels, field, input)?, documents)
        }
    };
    write::spare(origin, folder, &FILES)?;
    let summary = ImportSummary {
        memories: imported.memories.count(),
        probes: imported.probes.as_slice().len(),
        skipped: imported.skipped.values().sum(),
        skipped_by_cause: imported.skipped.clone(),
        out_of_date: imported.out_of_date(SystemTime::now()).into_iter().map(Into::into).collect(),
    };
    let memories = imported.memory_lines()?;
    let probes = imported.probes.to_json_lines();
    let mut files = vec![(FILES[0], memories.into_bytes())];
    // An export with no questions must not empty probes that were collected there since.
    if summary.probes > 0 || !folder.join(FILES[1]).exists() {
        files.push((FILES[1], probes.into_bytes()));
    } else if !matches!(from, ImportFrom::Mem0(_)) {
        tracing::warn!("there are no probes, so the {} that is there stays", FILES[1]);
    }
    if summary.out_of_date.is_empty() && folder.join(FILES[2]).exists() {
        // The last import's marks no longer hold.
        files.push((FILES[2], starter().words().pack()));
    } else if !summary.out_of_date.is_empty() {
        let index = Index::new(imported.memories, starter());
        let (marked, left_out) = index.with_marks(&summary.out_of_date, &[]);
        files.push((FILES[2], marked.words().pack()));
        if !left_out.is_empty() {
            tracing::warn!(
                "{} has no room to mark {} of the memories that are out of date",
                FILES[2],
                left_out.len()
            );
        }
    }
    write::write_folder(
        folder,
        &Vec::from_iter(files.iter().map(|(name, bytes)| (*name, &bytes[..]))),
    )?;
    Ok(summary)
}
