//! `slotwise experiment`.

use crate::cli::context::{Conclusion, Context, progress};
use crate::cli::text::{known_facts, number, short, signed, table};
use anyhow::{Context as _, Result};
use serde_json::json;
use slotwise::{
    Experiment, ExperimentPlan, Progress, RulesWanted, ScoringOptions, experiment, load_probes,
    read_state,
};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

/// Mine over several splits, and measure each result on probes that it never saw
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  slotwise experiment --corpus memories.jsonl --probes probes.jsonl --out study
  slotwise experiment --manifest study/manifest.json --out again"
)]
pub(crate) struct Args {
    /// A file or folder of records; repeat it for more
    #[arg(long, value_name = "PATH", required_unless_present = "manifest")]
    corpus: Vec<PathBuf>,
    /// The probes to split [default: one for each query of the V0 records]
    #[arg(long, value_name = "FILE")]
    probes: Option<PathBuf>,
    /// The folder for results.csv, report.html, manifest.json and start.bin
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Run this experiment again, and exit with 1 if any figure differs
    #[arg(long, value_name = "FILE", conflicts_with = "Plan")]
    manifest: Option<PathBuf>,
    #[command(flatten)]
    plan: Plan,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Plan")]
struct Plan {
    /// The state to start from; `unfitted` was fitted on nothing [default: starter]
    #[arg(long)]
    state: Option<PathBuf>,
    /// recall (the newest ranker), recall-v2 or recall-v3 [default: those of the state; else recall]
    #[arg(long)]
    rules: Option<RulesWanted>,
    /// How many times to split the probes
    #[arg(long, value_name = "N", default_value_t = ExperimentPlan::default().splits)]
    splits: usize,
    /// The probes in a hundred that each split hides
    #[arg(long, value_name = "N", default_value_t = ExperimentPlan::default().hidden_percent)]
    hidden_percent: u8,
    /// Keep probes that share an answer on one side of each split
    #[arg(long)]
    by_answer: bool,
    /// Percentages of the visible probes to mine on, besides 100
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_values_t = ExperimentPlan::default().shares)]
    shares: Vec<u8>,
    /// Do not switch off each part in turn
    #[arg(long)]
    no_parts: bool,
    /// Chooses the splits, and is the miner's seed
    #[arg(long, value_name = "N", default_value_t = ExperimentPlan::default().seed)]
    seed: u64,
    /// The miner's effort, from 0 to 10; more counts as 10
    #[arg(long, value_name = "N", default_value_t = ExperimentPlan::default().effort)]
    effort: u8,
}

impl Plan {
    fn run(
        self,
        mut options: ScoringOptions,
        control: &(dyn Fn(Progress) -> ControlFlow<()> + Sync),
    ) -> Result<Experiment> {
        let start = self.state.map(read_state).transpose()?;
        options.ask_for(self.rules.unwrap_or(RulesWanted::Recall));
        let start = start.map_or_else(|| options.first_state(), |start| options.meant(start));
        let options = options.for_state(&start)?;
        let mut plan = ExperimentPlan::default();
        plan.splits = self.splits;
        plan.hidden_percent = self.hidden_percent;
        plan.by_answer = self.by_answer;
        plan.shares = self.shares;
        plan.parts = !self.no_parts;
        plan.seed = self.seed;
        plan.effort = self.effort;
        Ok(experiment(&options, &start, &plan, control)?)
    }
}

/// The earlier manifest's name for a file, if the new manifest in `out` will find it by that name.
fn to_record(path: PathBuf, earlier: Option<&PathBuf>, out: &Path) -> PathBuf {
    let finds = |name: &&PathBuf| out.ancestors().any(|folder| folder.join(name) == path);
    earlier.filter(finds).cloned().unwrap_or(path)
}

/// Warns of the first figure that differs.
fn is_reproduced(earlier: &Experiment, done: &Experiment) -> bool {
    if let Some((old, new)) = earlier.trials.iter().zip(&done.trials).find(|(old, new)| old != new)
    {
        tracing::warn!(
            "split {}, {}: {} ppm at {}, where release {} recorded {} at {}",
            new.split,
            new.variant,
            number(new.score_ppm),
            short(new.root),
            earlier.slotwise,
            number(old.score_ppm),
            short(old.root)
        );
    } else if earlier.splits != done.splits {
        tracing::warn!("the manifest's splits are not those that its seed gives");
    } else if earlier.trials != done.trials {
        let [old, new] = [earlier, done].map(|experiment| experiment.trials.len());
        tracing::warn!("the manifest has {old} results, and its plan gives {new}");
    }
    (&earlier.splits, &earlier.trials) == (&done.splits, &done.trials)
}

impl Args {
    pub(crate) fn run(mut self, context: &mut Context) -> Result<Conclusion> {
        let earlier = self.manifest.as_deref().map(Experiment::load).transpose()?;
        if let Some(earlier) = &earlier {
            // The paths are from the folder of the first run, which is often above the manifest.
            let manifest = self.manifest.as_ref().and_then(|file| file.canonicalize().ok());
            anyhow::ensure!(
                manifest.is_none()
                    || manifest != self.out.join("manifest.json").canonicalize().ok(),
                "the manifest would be overwritten; choose another --out"
            );
            let folders = || {
                [Path::new("")].into_iter().chain(manifest.iter().flat_map(|file| file.ancestors()))
            };
            let found = |path: &PathBuf| {
                let found = folders().map(|folder| folder.join(path)).find(|path| path.exists());
                found.with_context(|| {
                    format!(
                        "the manifest names {}, which is not here; give --corpus and --probes",
                        path.display()
                    )
                })
            };
            if self.probes.is_none() {
                self.probes = earlier.probes_path.as_ref().map(found).transpose()?;
            }
            if self.corpus.is_empty() {
                self.corpus = earlier.corpus_paths.iter().map(found).collect::<Result<_>>()?;
            }
        }
        anyhow::ensure!(
            !self.corpus.is_empty(),
            "the manifest names no files; give --corpus and --probes"
        );
        let mut options = ScoringOptions::new(context.corpus(&self.corpus)?);
        let probes = self
            .probes
            .as_ref()
            .map(|path| load_probes(path, Some(&options.corpus), &context.input()));
        options.probes = probes.transpose()?.map(Into::into);
        // A folder that cannot be made should fail before the work, not after it.
        slotwise::internal::write_folder(&self.out, &[])?;

        let bar = progress(1, "runs mined");
        let control = |progress: Progress| {
            bar.set_length(progress.total as u64);
            bar.set_position(progress.done as u64);
            ControlFlow::Continue(())
        };
        let mut done = match &earlier {
            Some(earlier) => earlier.rerun(&options, &control)?,
            None => self.plan.run(options, &control)?,
        };
        bar.finish_and_clear();
        let (old_probes, old_corpus) = (earlier.as_ref())
            .map_or((None, &[][..]), |old| (old.probes_path.as_ref(), &old.corpus_paths));
        let out = self.out.canonicalize()?;
        done.probes_path = self.probes.map(|path| to_record(path, old_probes, &out));
        done.corpus_paths = (self.corpus.into_iter().enumerate())
            .map(|(at, path)| to_record(path, old_corpus.get(at), &out))
            .collect();
        done.save(&self.out)?;

        let means = done.means();
        let reproduced = earlier.map(|earlier| is_reproduced(&earlier, &done));
        context.report(&json!({"rules": done.rules, "splits": done.plan.splits, "means": means, "reproduced": reproduced}), || {
            let rows = means.iter().map(|mean| {
                let [ndcg, recall] = [mean.ndcg_at_10, mean.recall_at_10].map(|mean| mean.map_or_else(String::new, |mean| format!("{mean:.3}")));
                [mean.variant.to_string(), number(mean.score_ppm), signed(mean.delta_ppm), signed(mean.least_delta_ppm), signed(mean.most_delta_ppm), ndcg, recall]
            });
            let sameness = |same| if same { "the manifest's" } else { "not the manifest's" }.to_owned();
            table(["ppm on hidden probes", ">mean", ">gain", ">least", ">most", ">nDCG@10", ">recall@10"], rows) + "\n" + &known_facts([
                ("rules", Some(done.rules.to_string())), ("splits", Some(number(done.plan.splits))),
                ("figures", reproduced.map(sameness)), ("written to", Some(self.out.display().to_string())),
            ])
        })?;
        Ok(reproduced.unwrap_or(true).into())
    }
}
