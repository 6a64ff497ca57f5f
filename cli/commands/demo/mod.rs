//! `slotwise demo`: the main job on embedded data, under each rule set.

mod recall;
mod v0;

use super::validate;
use crate::context::{Conclusion, Context};
use crate::run;
use crate::scoring::Bench;
use crate::text::number;
use anyhow::Result;
use serde_json::{Value, json};
use slotwise_miner::Mined;
use slotwise_state::State;
use slotwise_validator::Verdict;
use std::path::{Path, PathBuf};

/// Patches listed before the rest are summed up.
const ROWS: usize = 6;

/// Mine, validate and search a small built-in corpus
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise demo --out demo")]
pub(crate) struct Args {
    /// Also write the data and the mined files here: v0 in DIR, recall in DIR/recall
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// A mining run, with each patch judged afresh by the validator that the miner has.
struct Trial {
    mined: Mined,
    verdicts: Vec<Verdict>,
}

impl Trial {
    fn new(bench: &Bench, folder: Option<&Path>, data: &[(&str, &str)]) -> Result<Self> {
        let mined = slotwise_miner::mine(&bench.validator, State::genesis(), None);
        let mut judge = bench.validator.visible_only().judge(State::genesis());
        let verdicts = mined.patches.iter().map(|patch| judge.submit(patch, None)).collect();
        if let Some(folder) = folder {
            crate::write::folder(
                folder,
                &Vec::from_iter(data.iter().map(|(name, text)| (*name, text.as_bytes()))),
            )?;
            run::save(folder, bench, &State::genesis(), &mined, false)?;
        }
        Ok(Self { mined, verdicts })
    }

    fn accepted(&self) -> usize {
        self.verdicts.iter().filter(|verdict| verdict.accepted()).count()
    }

    fn to_json(&self) -> Value {
        json!({
            "baseline_ppm": self.mined.baseline_ppm, "score_ppm": self.mined.score_ppm,
            "patches": self.verdicts.len(), "accepted": self.accepted(), "root": self.mined.state.root(),
        })
    }

    fn to_text(&self) -> String {
        let rows =
            (1..).zip(&self.verdicts).take(ROWS).map(|(n, v)| validate::row(n, v, None) + "\n");
        format!(
            "{}\n{}      …  {} of {} patches accepted: {} ppm before, {} after\n",
            validate::HEADER,
            String::from_iter(rows),
            self.accepted(),
            self.verdicts.len(),
            number(self.mined.baseline_ppm),
            number(self.mined.score_ppm),
        )
    }
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let (first, mut value, text) = v0::run(self.out.as_deref())?;
        let (second, recalled, more) =
            recall::run(self.out.map(|out| out.join("recall")).as_deref())?;
        value["recall"] = recalled;
        context.report(&value, || (text + &more).trim_start().to_owned())?;
        Ok([first, second].iter().all(|trial| trial.accepted() == trial.verdicts.len()).into())
    }
}
