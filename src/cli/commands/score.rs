//! `slotwise score`.

use super::STATE_HELP;
use crate::cli::context::{Conclusion, Context};
use crate::cli::scoring::Scoring;
use crate::cli::text::{facts, number, table};
use anyhow::Result;
use slotwise::layers::validator::v0::Part;
use slotwise::{ProbeScore, Score, read_state};
use std::path::PathBuf;

/// Score a state
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise score run/state.bin --corpus corpus.jsonl")]
pub(crate) struct Args {
    #[arg(help = STATE_HELP)]
    state: PathBuf,
    /// Also give each probe's score
    #[arg(long)]
    per_probe: bool,
    #[command(flatten)]
    scoring: Scoring,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let (scorer, state) = self.scoring.load_for(read_state(&self.state)?, context)?;
        let scored =
            if self.per_probe { scorer.score_per_probe(&state)? } else { scorer.score(&state) };
        context.report(&scored, || {
            let ppm = format!("{} ppm", number(scored.score.ppm()));
            facts([("score", ppm), ("rules", scorer.to_string())])
                + "\n"
                + &parts(&scored.score)
                + &scored.per_probe.as_deref().map(each_probe).unwrap_or_default()
        })
    }
}

fn share(share: Option<f64>) -> String {
    share.map_or("-".to_owned(), |share| format!("{share:.4}"))
}

fn each_probe(probes: &[ProbeScore]) -> String {
    let rows = probes.iter().map(|probe| {
        [
            probe.id.clone(),
            probe.task.clone().unwrap_or_default(),
            number(probe.score_ppm),
            share(probe.ndcg_at_10),
            share(probe.recall_at_10),
            share(probe.clean_at_3),
        ]
    });
    "\n".to_owned() + &table(["probe", "task", ">ppm", ">nDCG@10", ">recall@10", ">clean@3"], rows)
}

/// What the score is made of.
pub(super) fn parts(score: &Score) -> String {
    match score {
        Score::V0(score) => {
            let rows = Part::ALL.map(|part| {
                let hits = number(score.hits[part]);
                let total = number(score.totals[part]);
                [part.as_str().to_owned(), hits, total, format!("{:.2}", part.weight())]
            });
            table(["part", ">hits", ">of", ">weight"], rows)
        }
        Score::Recall(score) => {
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
    }
}
