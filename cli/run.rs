//! A mining run's folder: `state.bin`, `patches.hex` and `run.json`.

use crate::scoring::Bench;
use crate::write;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use slotwise_miner::{Finding, Mined};
use slotwise_state::{State, StateRoot};
use slotwise_validator::Rules;
use std::path::Path;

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

pub(crate) fn save(
    folder: &Path,
    bench: &Bench,
    start: &State,
    mined: &Mined,
    stopped_early: bool,
) -> Result<Summary> {
    let hidden = bench.validator.has_hidden_probes();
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
        held_out_ppm: hidden
            .then(|| bench.validator.score(mined.state.words(), bench.draw.as_ref()).ppm()),
        findings: mined.findings.clone(),
        stopped_early,
    };
    let patches: String = mined.patches.iter().map(|patch| patch.to_hex() + "\n").collect();
    let files: [(&str, &[u8]); 3] = [
        ("state.bin", &mined.state.words().pack()),
        ("patches.hex", patches.as_bytes()),
        ("run.json", &serde_json::to_vec_pretty(&summary)?),
    ];
    write::folder(folder, &files)?;
    Ok(summary)
}
