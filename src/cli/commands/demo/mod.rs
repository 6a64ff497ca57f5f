//! `slotwise demo`: the main job on embedded data, under each rule set.

mod recall;
mod v0;

use super::validate;
use crate::cli::context::{Conclusion, Context};
use crate::cli::text::number;
use anyhow::Result;
use serde_json::{Value, json};
use slotwise::internal::write_folder;
use slotwise::{Judged, Rules, Run, Scorer, ScoringOptions, Sequence};
use std::path::{Path, PathBuf};

/// Patches listed before the rest are summed up.
const ROWS: usize = 6;

/// Mine, validate and search a small built-in corpus
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise demo --out demo")]
pub(crate) struct Args {
    /// Also write the data and the mined files here: v0 in DIR, the ranker in DIR/recall-v3, the same
    /// without vectors in DIR/recall, and the ranker before it in DIR/recall-v2
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

/// A mining run, with each patch judged afresh by the validator that the miner has.
struct Trial {
    scorer: Scorer,
    run: Run,
    verdicts: Vec<Judged>,
}

impl Trial {
    fn new(options: &ScoringOptions, folder: Option<&Path>, data: &[(&str, &str)]) -> Result<Self> {
        let scorer = Scorer::new(options)?;
        let start = scorer.validator().rules().first_state();
        let run = slotwise::mine(&scorer, &start, Default::default())?;
        let mut seen = options.clone();
        seen.probes = None;
        let patches = Vec::from_iter(run.patches.iter().cloned().map(Ok));
        let verdicts = Scorer::new(&seen)?.validate(start, Sequence::Chained).judge(&patches);
        if let Some(folder) = folder {
            write_folder(
                folder,
                &Vec::from_iter(data.iter().map(|(name, text)| (*name, text.as_bytes()))),
            )?;
            run.save(folder)?;
        }
        Ok(Self { scorer, run, verdicts })
    }

    fn accepted(&self) -> usize {
        self.verdicts.iter().filter(|judged| judged.verdict.accepted()).count()
    }

    fn to_json(&self) -> Value {
        json!({
            "baseline_ppm": self.run.summary.baseline_ppm, "score_ppm": self.run.summary.score_ppm,
            "patches": self.verdicts.len(), "accepted": self.accepted(), "root": self.run.summary.root,
        })
    }

    fn to_text(&self) -> String {
        let rows = (1..).zip(&self.verdicts).take(ROWS).map(|(n, v)| validate::row(n, v) + "\n");
        format!(
            "{}\n{}      …  {} of {} patches accepted: {} ppm before, {} after\n",
            validate::HEADER,
            String::from_iter(rows),
            self.accepted(),
            self.verdicts.len(),
            number(self.run.summary.baseline_ppm),
            number(self.run.summary.score_ppm),
        )
    }
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let within = |name: &str| self.out.as_ref().map(|out| out.join(name));
        let (v0, mut value, records) = v0::run(self.out.as_deref())?;
        let (plain, on_words, _) =
            recall::run(Rules::NEWEST, recall::PLAIN, within("recall").as_deref())?;
        let (v3, newest, text) =
            recall::run(Rules::RecallV3, recall::EMBEDDED, within("recall-v3").as_deref())?;
        let (v2, ranked, _) =
            recall::run(Rules::RecallV2, recall::EMBEDDED, within("recall-v2").as_deref())?;
        value["recall"] = on_words;
        value["recall_v2"] = ranked;
        value["recall_v3"] = newest;
        context.report(&value, || (text + &records).trim_start().to_owned())?;
        Ok([v0, plain, v2, v3].iter().all(|trial| trial.accepted() == trial.verdicts.len()).into())
    }
}
