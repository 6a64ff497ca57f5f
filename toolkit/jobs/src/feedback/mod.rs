//! An agent's feedback, kept as probes: one for each question.

mod notes;
mod teaching;

pub use teaching::OwnerEdits;
pub(crate) use teaching::Teaching;

use crate::error::invalid;
use crate::{Error, Index, Question, Result};
use notes::Notes;
use serde_json::Value;
use slotwise_corpus::{Input, Probes};
use slotwise_io::Readers;
use slotwise_reader::Status;
use std::path::{Path, PathBuf};

/// What an agent says about the results of one question.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Feedback {
    /// The ids that answered it.
    pub helped: Vec<String>,
    /// The ids that no longer hold.
    pub out_of_date: Vec<String>,
}

/// A probe file that feedback is merged into. Any number of processes may share it.
#[derive(Debug)]
pub struct FeedbackFile(PathBuf);

impl FeedbackFile {
    /// Checks now that the file can be used, so that an agent does not find out later.
    pub fn new(path: &Path) -> Result<Self> {
        let file = Self(path.canonicalize().unwrap_or_else(|_| path.to_owned()));
        let name = path.to_string_lossy().to_lowercase();
        if [".gz", ".csv", ".tsv"].iter().any(|ending| name.ends_with(ending)) {
            let cause = "feedback is written as JSON Lines; name it .jsonl";
            return Err(file.fault(std::io::Error::other(cause)));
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

    fn read(&self) -> Result<Notes> {
        let probes = self.0.exists().then(|| Probes::load(&(&self.0).into(), &Input::default()));
        Ok(Notes::read(&probes.transpose()?.unwrap_or_default()))
    }

    /// Merges feedback into its question's probe, and returns that probe.
    pub fn record(&self, index: &Index, question: &Question, said: &Feedback) -> Result<Value> {
        let scope = index.request(question)?.scope;
        let status = |id: &str| index.reader().status(index.find(id, Some(scope))?);
        let Feedback { helped, out_of_date } = said;
        if let Some(id) = helped.iter().chain(out_of_date).find(|id| status(id).is_none()) {
            return Err(Error::NoMemory(id.clone()));
        }
        if helped.len() + out_of_date.len() == 0 || helped.iter().any(|id| out_of_date.contains(id))
        {
            return Err(invalid("give ids in `helped` or in `out_of_date`, and no id in both"));
        }
        let _held = self.lock()?;
        let mut notes = self.read()?;
        let is_stale = |id: &str| status(id) == Some(Status::Stale);
        let recorded = notes.record(question.query, scope, said, &index.corpus, is_stale);
        notes.embed(index)?;
        slotwise_io::replace(&self.0, Readers::Owner, notes.to_json_lines().as_bytes())
            .map_err(|cause| self.fault(cause))?;
        Ok(recorded)
    }
}
