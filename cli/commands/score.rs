//! `slotwise score`.

use super::STATE_HELP;
use crate::context::{Conclusion, Context};
use crate::read;
use crate::scoring::Scoring;
use crate::text::{facts, number, table};
use anyhow::Result;
use serde_json::json;
use slotwise_validator::{Score, v0::Part};
use std::path::PathBuf;

/// Score a state
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise score run/state.bin --corpus corpus.jsonl")]
pub(crate) struct Args {
    #[arg(help = STATE_HELP)]
    state: PathBuf,
    #[command(flatten)]
    scoring: Scoring,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let state = read::state(&self.state)?;
        let bench = self.scoring.load(context)?;
        let score = bench.validator.score(state.words(), bench.draw.as_ref());
        let mut value = json!(score);
        value["rules"] = json!(bench.validator.rules());
        value["root"] = json!(state.root());
        context.report(&value, || {
            let ppm = format!("{} ppm", number(score.ppm()));
            facts([("score", ppm), ("rules", bench.describe())]) + "\n" + &parts(&score)
        })
    }
}

/// What the score is made of.
pub(super) fn parts(score: &Score) -> String {
    match score {
        Score::V0(score) => {
            let rows = Part::ALL.map(|part| {
                let (hits, total) = (number(score.hits[part]), number(score.totals[part]));
                [part.as_str().to_owned(), hits, total, format!("{:.2}", part.weight())]
            });
            table(["part", ">hits", ">of", ">weight"], rows)
        }
        Score::Recall(score) => {
            let share =
                |share: Option<f64>| share.map_or("-".to_owned(), |share| format!("{share:.4}"));
            let families =
                score.families.iter().map(|(family, score)| (family.as_str().to_owned(), score));
            let tasks = score.tasks.iter().map(|(task, score)| (format!("task {task}"), score));
            let rows = [("all".to_owned(), score)].into_iter().chain(families).chain(tasks).map(
                |(name, score)| {
                    let m = &score.measures;
                    [
                        name,
                        number(m.probes),
                        number(score.score_ppm),
                        share(m.ndcg_at_10),
                        share(m.recall_at_10),
                        share(m.clean_at_3),
                    ]
                },
            );
            table(["", ">probes", ">ppm", ">nDCG@10", ">recall@10", ">clean@3"], rows)
        }
        _ => String::new(),
    }
}
