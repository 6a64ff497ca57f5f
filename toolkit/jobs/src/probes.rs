//! Loading, splitting and pruning probes.

use crate::error::{invalid, within};
use crate::{Result, write};
use serde::Serialize;
use slotwise_corpus::{Corpus, Input, Probe, Probes, Source};
use slotwise_shards::percentile;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// In points of a percentage.
const FAR_FROM_ASKED: usize = 15;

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
    split_by(probes, |probe| percentile(salt, probe.query()) < hidden_percent)
}

/// As [`split_probes`], but probes that share an answer stay together too, so that knowing the
/// visible answers by heart gains nothing. Each such group goes by its least query.
pub fn split_probes_by_answer(probes: &Probes, hidden_percent: u8, salt: &[u8]) -> Split {
    let leaders = least_linked_queries(probes.as_slice());
    let split = split_by(probes, |probe| percentile(salt, leaders[probe.query()]) < hidden_percent);
    let hidden = 100 * split.hidden.as_slice().len() / probes.as_slice().len().max(1);
    if hidden.abs_diff(hidden_percent.into()) > FAR_FROM_ASKED {
        tracing::warn!(
            "{hidden}% of the probes are hidden, since so many are linked by their answers"
        );
    }
    split
}

/// For each query, the least of those that a chain of shared answers leads to.
fn least_linked_queries(probes: &[Probe]) -> BTreeMap<&str, &str> {
    let mut answers = BTreeMap::<_, Vec<_>>::new();
    let mut askers = BTreeMap::<_, Vec<_>>::new();
    for probe in probes {
        answers.entry(probe.query()).or_default().extend(probe.relevant().map(|(id, _)| id));
        for (id, _) in probe.relevant() {
            askers.entry(id).or_default().push(probe.query());
        }
    }
    let mut leaders = BTreeMap::new();
    while let Some((&least, _)) = answers.first_key_value() {
        let mut linked = vec![least];
        while let Some(query) = linked.pop() {
            leaders.insert(query, least);
            for id in answers.remove(query).into_iter().flatten() {
                linked.extend(askers.remove(id).into_iter().flatten());
            }
        }
    }
    leaders
}

fn split_by(probes: &Probes, is_hidden: impl Fn(&Probe) -> bool) -> Split {
    let (hidden, visible) = probes.partition(is_hidden);
    if hidden.as_slice().is_empty() || visible.as_slice().is_empty() {
        tracing::warn!("one side of the split is empty");
    }
    Split { visible, hidden }
}

impl Split {
    /// How many hidden probes have an answer that a visible one has too.
    pub fn sharing_an_answer(&self) -> usize {
        let shown = self.visible.as_slice().iter().flat_map(Probe::relevant);
        let shown = BTreeSet::from_iter(shown.map(|(id, _)| id));
        let shares = |probe: &&Probe| probe.relevant().any(|(id, _)| shown.contains(id));
        self.hidden.as_slice().iter().filter(shares).count()
    }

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
