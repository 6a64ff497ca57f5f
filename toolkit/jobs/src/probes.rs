//! Loading, splitting and pruning probes.

use crate::error::{invalid, within};
use crate::{Result, write};
use serde::Serialize;
use slotwise_corpus::{Corpus, Input, Probes, Source};
use slotwise_shards::percentile;
use std::path::Path;

/// Reads probes, of which there must be some. With a corpus they are checked against it; without
/// one, the file may also hold V0 records to make them from.
pub fn load_probes(
    source: impl Into<Source>,
    corpus: Option<&Corpus>,
    input: &Input,
) -> Result<Probes> {
    let source = source.into();
    let probes = Probes::load(&source, input).or_else(|error| {
        let records =
            corpus.is_none().then(|| Corpus::load(std::slice::from_ref(&source), input).ok());
        Probes::from_records(&records.flatten().filter(|c| c.v0_root().is_some()).ok_or(error)?)
    })?;
    if probes.as_slice().is_empty() {
        return Err(within(source.name())(invalid("the file holds no probes")));
    }
    if let Some(corpus) = corpus {
        probes.check(corpus).map_err(within(source.name()))?;
        let scopes = corpus.in_place().scopes();
        if let Some(lost) =
            probes.as_slice().iter().find(|probe| scopes.search(probe.scope()).is_none())
        {
            let name = source.name();
            let scope = lost.scope();
            let id = lost.id();
            tracing::warn!("{name}: no memory has the scope {scope:?} of probe {id:?}");
        }
    }
    Ok(probes)
}

/// Probes divided in two.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Split {
    pub visible: Probes,
    pub hidden: Probes,
}

/// Hides about this many in a hundred, by a salted hash of the query, so that equal queries stay
/// together.
pub fn split_probes(probes: &Probes, hidden_percent: u8, salt: &[u8]) -> Split {
    let (hidden, visible) =
        probes.partition(|probe| percentile(salt, probe.query()) < hidden_percent);
    if hidden.as_slice().is_empty() || visible.as_slice().is_empty() {
        tracing::warn!("one side of the split is empty");
    }
    Split { visible, hidden }
}

impl Split {
    /// Writes `visible.jsonl` and `hidden.jsonl`, unless one of them is the file `origin`.
    pub fn save(&self, folder: &Path, origin: Option<&Path>) -> Result<()> {
        let names = ["visible.jsonl", "hidden.jsonl"];
        if let Some(origin) = origin {
            write::spare(origin, folder, &names)?;
        }
        let texts = [&self.visible, &self.hidden].map(Probes::to_json_lines);
        write::write_folder(folder, &[0, 1].map(|side| (names[side], texts[side].as_bytes())))
    }
}

/// Probes that name only memories of a corpus.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Pruned {
    pub kept: usize,
    /// The probes that lost some of their ids, and are kept.
    pub trimmed: Vec<String>,
    /// The probes that had nothing left to say.
    pub dropped: Vec<String>,
    #[serde(skip)]
    pub probes: Probes,
}

/// Takes the memories that have left a corpus out of some probes.
pub fn prune_probes(probes: &Probes, corpus: &Corpus) -> Result<Pruned> {
    let kept = probes.within(corpus)?;
    let mut trimmed = Vec::new();
    let mut dropped = Vec::new();
    for probe in probes.as_slice() {
        match kept.as_slice().binary_search_by(|found| found.id().cmp(probe.id())) {
            Err(_) => dropped.push(probe.id().to_owned()),
            Ok(at) if kept.as_slice()[at] != *probe => trimmed.push(probe.id().to_owned()),
            Ok(_) => {}
        }
    }
    Ok(Pruned { kept: kept.as_slice().len(), trimmed, dropped, probes: kept })
}
