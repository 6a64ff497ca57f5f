//! A mining run, and its folder: `state.bin`, `patches.hex` and `run.json`.

use crate::error::{invalid, within};
use crate::series::Series;
use crate::slots::Slot;
use crate::{OwnerEdits, Result, read, write};
use serde::{Deserialize, Serialize};
use slotwise_miner::{Finding, Interval};
use slotwise_state::{Patch, State, StateRoot};
use slotwise_validator::Rules;
use std::path::Path;

const FORMAT: u32 = 1;

/// What a run achieved. Under rules with probes, the scores are those on the visible ones.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunSummary {
    pub rules: Rules,
    pub start_root: StateRoot,
    pub root: StateRoot,
    pub patches: usize,
    pub baseline_ppm: i64,
    pub score_ppm: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upper_bound_ppm: Option<i64>,
    pub filler_relations: usize,
    /// What is expected on new probes.
    pub cross_validated_ppm: Option<i64>,
    /// Under `recall`, the gain that is expected on new probes, a third as many as the visible ones.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected_gain_ppm: Option<Interval>,
    /// Under a ranker's rules, the visible probes whose first result is still not an answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// On the hidden probes, if there are any. It is computed after the search has ended.
    pub held_out_ppm: Option<i64>,
    /// The start's score on the same probes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub held_out_baseline_ppm: Option<i64>,
    pub findings: Vec<Finding>,
    pub stopped_early: bool,
    /// What the state holds beyond the patches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner_edits: Option<OwnerEdits>,
}

/// A finished search.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Run {
    pub summary: RunSummary,
    /// Each applies to the state that the one before leaves.
    pub patches: Vec<Patch>,
    /// After the patches and any owner's edits.
    pub state: State,
    pub(crate) series: Vec<Series>,
    pub(crate) slots: Vec<Slot>,
}

/// `run.json`: the summary, and what a report needs so that it can do without the corpus.
#[derive(Serialize, Deserialize)]
struct Record {
    format: u32,
    #[serde(flatten)]
    summary: RunSummary,
    series: Vec<Series>,
    slots: Vec<Slot>,
}

impl Run {
    /// Reads a run's folder. Its patches may have been taken away.
    pub fn load(folder: &Path) -> Result<Self> {
        let Record { summary, series, slots, .. } =
            read::json(&folder.join("run.json").into(), |value| {
                if value["format"].as_u64() > Some(FORMAT.into()) {
                    return Err(invalid("it needs a newer Slotwise"));
                }
                Record::deserialize(value)
                    .map_err(|error| invalid(format!("not a mining run: {error}")))
            })?;
        let state = read::read_state(folder.join("state.bin"))?;
        if state.root() != summary.root {
            let fault = invalid("state.bin does not have the root in run.json");
            return Err(within(folder.display())(fault));
        }
        let file =
            Some(folder.join("patches.hex")).filter(|file| summary.patches > 0 && file.exists());
        let patches = file.map(|file| read::read_patches(file, &read::input())).transpose()?;
        let patches = patches.into_iter().flatten().flatten().collect();
        Ok(Self { summary, patches, state, series, slots })
    }

    /// Writes the run's three files. None is replaced until all are complete.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let Self { summary, series, slots, .. } = self.clone();
        let record = Record { format: FORMAT, summary, series, slots };
        let patches: String = self.patches.iter().map(|patch| patch.to_hex() + "\n").collect();
        let files: [(&str, &[u8]); 3] = [
            ("state.bin", &self.state.words().pack()),
            ("patches.hex", patches.as_bytes()),
            ("run.json", &serde_json::to_vec_pretty(&record).map_err(invalid)?),
        ];
        write::write_folder(folder, &files)
    }
}
