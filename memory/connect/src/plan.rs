//! What connecting or undoing would do to each file. Nothing here writes.

use crate::error::Edited;
use crate::files::{Change, Source, missing_folders};
use crate::part::{Part, Wanted};
use crate::record::{Footprint, Record, Splice};
use crate::{Error, Result};
use serde::Serialize;
use std::path::{Path, PathBuf};

/// What became of our part of a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Added,
    Updated,
    Unchanged,
    Removed,
    /// There was nothing to remove.
    Absent,
    /// Someone else wrote or edited it.
    Kept,
}

/// One file of a client's.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct FileReport {
    /// `server`, `hooks` or `skill`.
    pub part: &'static str,
    pub path: PathBuf,
    pub outcome: Outcome,
}

#[derive(Default)]
pub(crate) struct Plan {
    /// In the order in which they must be made.
    pub(crate) changes: Vec<Change>,
    pub(crate) reports: Vec<FileReport>,
    /// They go afterwards, if they are empty.
    pub(crate) spare_folders: Vec<PathBuf>,
}

/// A file, and what the record says of it.
struct File<'a> {
    path: &'a Path,
    part: Part,
    source: Source,
    trace: Option<Footprint>,
}

/// What is to become of a file.
enum Step {
    Leave(Outcome),
    /// With no text, the file goes.
    Write(Outcome, Option<String>),
}

impl File<'_> {
    /// Whether what stands in our part's place is ours. `None` if nothing does.
    fn is_ours(&self, wanted: &Wanted) -> Edited<Option<bool>> {
        let written = self.trace.as_ref().map(|trace| &trace.written);
        let found = self.part.found(self.source.text())?;
        Ok(found.map(|found| found == self.part.expected(wanted) || Some(&found) == written))
    }

    fn connect(&mut self, wanted: &Wanted) -> Edited<Step> {
        let (part, text) = (self.part, self.source.text());
        let (outcome, bare, earlier) = match self.is_ours(wanted)? {
            Some(false) => return Ok(Step::Leave(Outcome::Kept)),
            Some(true) => {
                let earlier = self.trace.as_ref();
                (Outcome::Updated, part.remove(text, earlier)?, earlier)
            }
            None => (Outcome::Added, text.to_owned(), None),
        };
        let new = part.add(text, wanted)?;
        if new == text {
            return Ok(Step::Leave(Outcome::Unchanged));
        } else if part.found(&new)? != Some(part.expected(wanted)) {
            return Err(format!("its layout has no place for the {}", part.name()));
        }
        self.trace = Some(Footprint {
            written: part.expected(wanted),
            splice: Splice::between(&bare, &new),
            existed: earlier.map_or(self.source.exists(), |trace| trace.existed),
            containers: part.containers(&bare)?,
            folders: earlier.map_or_else(|| missing_folders(self.path), |it| it.folders.clone()),
        });
        Ok(Step::Write(outcome, Some(new)))
    }

    fn undo(&mut self, wanted: &Wanted) -> Edited<Step> {
        let is_ours = self.is_ours(wanted)?;
        if is_ours == Some(false) {
            return Ok(Step::Leave(Outcome::Kept));
        }
        let trace = self.trace.take();
        if is_ours.is_none() {
            return Ok(Step::Leave(Outcome::Absent));
        }
        let rest = self.part.remove(self.source.text(), trace.as_ref())?;
        let is_blank = rest.chars().all(|c| c.is_whitespace() || "{}".contains(c));
        let existed = trace.map_or(self.part != Part::Skill, |trace| trace.existed);
        // A file that the user has since put behind a link is theirs.
        let stays = existed || !is_blank || self.path.is_symlink();
        Ok(Step::Write(Outcome::Removed, stays.then_some(rest)))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Aim {
    Connect,
    Undo,
}

fn read_record(path: &Path) -> Result<(Source, Record)> {
    let source = Source::read(path)?;
    let record =
        if source.exists() { serde_json::from_str(source.text()) } else { Ok(Record::new()) };
    let damaged = |error| {
        let why = format!("this record of a connection is damaged, so remove it: {error}");
        Error::LeftAlone(path.to_owned(), why)
    };
    Ok((source, record.map_err(damaged)?))
}

impl Plan {
    pub(crate) fn new(
        aim: Aim,
        places: &[(PathBuf, Part)],
        record_path: &Path,
        wanted: &Wanted,
    ) -> Result<Self> {
        let (record_source, mut record) = read_record(record_path)?;
        let mut plan = Self::default();
        for &(ref path, part) in places {
            let key = path.display().to_string();
            let mut file =
                File { path, part, source: Source::read(path)?, trace: record.remove(&key) };
            let step = match aim {
                Aim::Connect => file.connect(wanted),
                Aim::Undo => {
                    plan.spare_folders.extend(file.trace.iter().flat_map(|it| it.folders.clone()));
                    file.undo(wanted)
                }
            };
            let outcome = match step.map_err(|why| Error::LeftAlone(path.clone(), why))? {
                Step::Leave(Outcome::Kept) if aim == Aim::Connect && part.is_server() => {
                    return Err(Error::NameTaken(path.clone()));
                }
                Step::Leave(outcome) => outcome,
                Step::Write(outcome, text) => {
                    plan.changes.extend(file.source.change_to(text.as_deref())?);
                    outcome
                }
            };
            record.extend(file.trace.map(|trace| (key, trace)));
            plan.reports.push(FileReport { part: part.name(), path: path.clone(), outcome });
        }
        let text = (!record.is_empty()).then(|| serde_json::to_string_pretty(&record)).transpose();
        let text = text.map_err(|error| Error::File(record_path.to_owned(), error.into()))?;
        // The record is there for as long as any part is, even if the power fails in between.
        let at = if aim == Aim::Connect { 0 } else { plan.changes.len() };
        plan.changes.splice(at..at, record_source.change_to(text.as_deref())?);
        Ok(plan)
    }
}
