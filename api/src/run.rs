//! A mining run's folder: `state.bin`, `patches.hex` and `run.json`.

use crate::report::{self, Series, Slot};
use crate::scoring::Bench;
use crate::{read, write};
use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use slotwise_miner::{Finding, Mined};
use slotwise_state::{State, StateRoot};
use slotwise_validator::Rules;
use std::path::Path;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Summary {
    pub(crate) rules: Rules,
    pub(crate) start_root: StateRoot,
    pub(crate) root: StateRoot,
    pub(crate) patches: usize,
    pub(crate) baseline_ppm: i64,
    pub(crate) score_ppm: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) upper_bound_ppm: Option<i64>,
    pub(crate) filler_relations: usize,
    pub(crate) cross_validated_ppm: Option<i64>,
    /// On the hidden probes, if there are any. It is computed after the search has ended.
    pub(crate) held_out_ppm: Option<i64>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) stopped_early: bool,
}

/// `run.json`: the summary, and what a report needs so that it can do without the corpus.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    format: u32,
    #[serde(flatten)]
    pub(crate) summary: Summary,
    pub(crate) series: Vec<Series>,
    pub(crate) slots: Vec<Slot>,
}

pub(crate) fn load(folder: &Path) -> Result<(Record, State)> {
    let path = folder.join("run.json");
    let value = read::json(&path)?;
    ensure!(
        value["format"].as_u64() <= Some(FORMAT.into()),
        "{}: it needs a newer Slotwise",
        path.display()
    );
    let record = Record::deserialize(value)
        .with_context(|| format!("{}: not a mining run", path.display()))?;
    let state = read::state(&folder.join("state.bin"))?;
    ensure!(
        state.root() == record.summary.root,
        "{}: state.bin does not have the root in run.json",
        folder.display()
    );
    Ok((record, state))
}

pub(crate) fn save(
    folder: &Path,
    bench: &Bench,
    start: &State,
    mined: &Mined,
    stopped_early: bool,
) -> Result<Summary> {
    let (validator, draw, end) = (&bench.validator, bench.draw.as_ref(), mined.state.words());
    let hidden = validator.has_hidden_probes();
    let name = if validator.rules() == Rules::V0 { "on the records" } else { "visible" };
    let scores = [&[mined.baseline_ppm], &mined.scores_ppm[..]].concat();
    let seen = Series::new(
        name,
        &validator.visible_only(),
        draw.filter(|_| !hidden),
        [start.words(), end],
        scores,
    );
    let held_out = hidden
        .then(|| Series::replayed("held out", validator, draw, start.words(), &mined.patches))
        .transpose()?;
    let summary = Summary {
        rules: bench.validator.rules(),
        start_root: start.root(),
        root: mined.state.root(),
        patches: mined.patches.len(),
        baseline_ppm: mined.baseline_ppm,
        score_ppm: mined.score_ppm,
        upper_bound_ppm: mined.upper_bound_ppm,
        filler_relations: mined.filler_relations,
        cross_validated_ppm: mined.cross_validated_ppm,
        held_out_ppm: held_out.as_ref().and_then(|series| series.scores_ppm.last().copied()),
        findings: mined.findings.clone(),
        stopped_early,
    };
    let slots = match validator.recall_scorer() {
        Some(scorer) => report::slots(&scorer.view(end), end),
        None => report::v0_slots(validator.corpus(), end),
    };
    let record = Record {
        format: FORMAT,
        summary,
        series: [seen].into_iter().chain(held_out).collect(),
        slots,
    };
    let patches: String = mined.patches.iter().map(|patch| patch.to_hex() + "\n").collect();
    let files: [(&str, &[u8]); 3] = [
        ("state.bin", &mined.state.words().pack()),
        ("patches.hex", patches.as_bytes()),
        ("run.json", &serde_json::to_vec_pretty(&record)?),
    ];
    write::folder(folder, &files)?;
    Ok(record.summary)
}
