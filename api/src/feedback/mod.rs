//! An agent's feedback, kept as probes: one for each question.

use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slotwise_corpus::{Family, Input, Probes};
use slotwise_merkle::{hex, keccak_joined};
use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

const ID_PREFIX: &str = "feedback-";

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Note {
    id: String,
    query: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    scope: String,
    family: Family,
    relevant: BTreeSet<String>,
    forbidden: BTreeSet<String>,
    /// Whether `relevant` is only the best result that was not called wrong.
    assumed: bool,
}

/// What an agent says about the results of one question.
pub(crate) struct Report<'a> {
    pub(crate) query: &'a str,
    pub(crate) scope: &'a str,
    pub(crate) helped: &'a [String],
    pub(crate) out_of_date: &'a [String],
}

pub(crate) struct FeedbackFile(PathBuf);

impl FeedbackFile {
    /// Checks now that the file can be used, so that an agent does not find out later.
    pub(crate) fn new(path: &Path) -> Result<Self> {
        let file = Self(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        let name = path.to_string_lossy().to_lowercase();
        if [".gz", ".csv", ".tsv"].iter().any(|ending| name.ends_with(ending)) {
            return Err(file.fault(std::io::Error::other(
                "feedback is written as JSON Lines; name it .jsonl",
            )));
        }
        file.lock().and_then(|_held| file.read())?;
        Ok(file)
    }

    fn fault(&self, cause: std::io::Error) -> Error {
        Error::File(self.0.clone(), cause)
    }

    /// The file itself is replaced on each write, so another beside it holds the lock.
    fn lock(&self) -> Result<std::fs::File> {
        let name = format!(".{}.lock", self.0.file_name().unwrap_or_default().display());
        let locked = std::fs::File::create(self.0.with_file_name(name))
            .and_then(|file| file.lock().map(|()| file));
        locked.map_err(|cause| self.fault(cause))
    }

    /// Our notes, and any other probes, which are kept as they are.
    fn read(&self) -> Result<(Vec<Note>, String)> {
        let (mut notes, mut others) = (Vec::new(), String::new());
        let probes = self
            .0
            .exists()
            .then(|| Probes::load(&(&self.0).into(), &Input::default()))
            .transpose()?;
        for line in probes.unwrap_or_default().to_json_lines().lines() {
            match serde_json::from_str::<Note>(line) {
                Ok(note) if note.id.starts_with(ID_PREFIX) => notes.push(note),
                _ => others += &format!("{line}\n"),
            }
        }
        Ok((notes, others))
    }

    /// Merges a report into its question's probe, and returns that. `ranked` is what the question
    /// finds now, best first.
    pub(crate) fn record(&self, report: &Report, ranked: &[&str]) -> Result<Value> {
        let _held = self.lock()?;
        let (mut notes, others) = self.read()?;
        let key =
            keccak_joined(&[&keccak_joined(&[report.scope.as_bytes()]), report.query.as_bytes()]);
        let id = format!("{ID_PREFIX}{}", &hex::encode(&key[..12])[2..]);
        let earlier = notes.extract_if(.., |note| note.id == id).next();
        let mut note = earlier.unwrap_or_else(|| Note {
            id,
            query: report.query.to_owned(),
            scope: report.scope.to_owned(),
            family: Family::LongHorizon,
            relevant: BTreeSet::new(),
            forbidden: BTreeSet::new(),
            assumed: false,
        });
        if note.assumed {
            note.relevant.clear();
        }
        note.retire(report.out_of_date);
        note.forbidden.retain(|id| !report.helped.contains(id));
        note.relevant.extend(report.helped.iter().cloned());
        // With no answer, the probe would say that UNKNOWN is right.
        note.assumed = note.relevant.is_empty();
        note.relevant.extend(
            ranked
                .iter()
                .find(|id| note.assumed && !note.forbidden.contains(**id))
                .map(|id| (*id).to_owned()),
        );

        // A memory cannot be marked stale while an older probe still wants it.
        for older in &mut notes {
            let wanted = Vec::from_iter(
                report.out_of_date.iter().filter(|id| older.relevant.contains(*id)).cloned(),
            );
            older.retire(&wanted);
            if !wanted.is_empty() && older.relevant.is_empty() {
                (older.relevant, older.assumed) = (&note.relevant - &older.forbidden, true);
            }
        }
        let recorded = serde_json::json!(note);
        let lines =
            notes.iter().chain([&note]).map(|note| format!("{}\n", serde_json::json!(note)));
        self.replace(&(others + &String::from_iter(lines))).map_err(|cause| self.fault(cause))?;
        Ok(recorded)
    }

    fn replace(&self, text: &str) -> std::io::Result<()> {
        let folder = self
            .0
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(&self.0).map(drop)?)
    }
}

impl Note {
    fn retire(&mut self, ids: &[String]) {
        self.relevant.retain(|id| !ids.contains(id));
        self.forbidden.extend(ids.iter().cloned());
        self.family = if self.forbidden.is_empty() { self.family } else { Family::Temporal };
    }
}
