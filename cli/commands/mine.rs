//! `slotwise mine`.

use super::{STATE_HELP, mine_remote::RemoteArgs, score};
use crate::context::{Conclusion, Context, progress, warn};
use crate::scoring::{Bench, Scoring};
use crate::text::{known_facts, number, signed, table};
use crate::{interrupt, read, run};
use anyhow::{Context as _, Result};
use slotwise_miner::{Mined, Options, Progress, mine_with};
use slotwise_validator::Rules;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

fn seconds(text: &str) -> Result<Duration> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .context("give a number of seconds")
}

#[derive(clap::Args)]
#[command(next_help_heading = "Search, under the recall rules")]
pub(super) struct Search {
    /// The same seed and effort give the same state
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// From 0, which only records known facts, to 10; more counts as 10
    #[arg(long, value_name = "N", default_value_t = Options::default().effort.into())]
    effort: u32,
    /// Stop searching after this many seconds, and keep the best so far. So does Ctrl-C
    #[arg(long, value_name = "S", value_parser = seconds)]
    time_limit: Option<Duration>,
}

impl Search {
    /// Runs a search with a progress bar, and says whether it was stopped early.
    pub(super) fn run<T>(&self, started: Instant, search: impl FnOnce(Options) -> T) -> (T, bool) {
        let (bar, stopped) = (progress(1, "searching"), AtomicBool::new(false));
        let control = |progress: Progress| {
            bar.update(|state| {
                state.set_len(progress.total as u64);
                state.set_pos(progress.done as u64);
            });
            bar.set_message(progress.trying);
            let stop = interrupt::requested()
                || self.time_limit.is_some_and(|limit| started.elapsed() >= limit);
            stopped.fetch_or(stop, Relaxed);
            if stop { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut options = Options::default();
        (options.seed, options.effort, options.control) =
            (self.seed, self.effort.min(10) as u8, &control);
        (search(options), stopped.into_inner())
    }
}

/// Find patches that a validator accepts
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise mine --corpus corpus.jsonl --out run
  slotwise mine --corpus data/memories.jsonl --probes split/visible.jsonl --out run
  slotwise mine --server http://127.0.0.1:8420 --miner 0x00000000000000000000000000000000000000a1")]
#[command(mut_arg("corpus", |corpus| corpus.required(false).required_unless_present("server")))]
pub(crate) struct Args {
    #[arg(long, default_value = "genesis", help = STATE_HELP)]
    state: PathBuf,
    /// The folder for state.bin, patches.hex and run.json
    #[arg(long, value_name = "DIR", required_unless_present = "server")]
    out: Option<PathBuf>,
    #[command(flatten)]
    scoring: Scoring,
    #[command(flatten)]
    search: Search,
    #[command(flatten)]
    remote: RemoteArgs,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let Some(out) = &self.out else { return self.remote.run(context, &self.search) };
        let (started, start) = (Instant::now(), read::state(&self.state)?);
        let bench = self.scoring.load(context)?;
        interrupt::ask_first();
        // A folder that cannot be made should fail before the search, not after it.
        crate::write::folder(out, &[])?;
        let (mined, stopped) = self.search.run(started, |options| {
            mine_with(&bench.validator, start.clone(), bench.draw.as_ref(), options)
        });
        if let Some(index) = mined.state.words().reserved_violations().next() {
            warn(&format!("no patch applies: word {index} of the start has a reserved bit set"));
        }
        if stopped {
            warn("the search was stopped early; the best result so far is kept");
        }
        let summary = run::save(out, &bench, &start, &mined, stopped)?;
        context.report(&summary, || describe(&bench, &mined, summary.held_out_ppm, out))
    }
}

fn describe(
    bench: &Bench,
    mined: &Mined,
    held_out_ppm: Option<i64>,
    folder: &std::path::Path,
) -> String {
    let ppm = |value: i64| format!("{} ppm", number(value));
    let is_v0 = bench.validator.rules() == Rules::V0;
    let rows = [
        ("rules", Some(bench.describe())),
        ("before", Some(ppm(mined.baseline_ppm))),
        ("after", Some(ppm(mined.score_ppm))),
        ("upper bound", mined.upper_bound_ppm.map(ppm)),
        (
            "cross-validated",
            mined.cross_validated_ppm.map(|value| ppm(value) + " expected on new probes"),
        ),
        ("hidden probes", held_out_ppm.map(ppm)),
        ("patches", Some(number(mined.patches.len()))),
        ("filler relations", is_v0.then(|| number(mined.filler_relations))),
        ("root", Some(mined.state.root().to_string())),
        ("written to", Some(folder.display().to_string())),
    ];
    let findings = mined.findings.iter().map(|finding| {
        let gain = finding.cross_validated_gain_ppm.map_or("-".to_owned(), signed);
        [finding.name.clone(), gain, if finding.kept { "kept" } else { "dropped" }.to_owned()]
    });
    let details = match is_v0 {
        true => score::parts(&bench.validator.score(mined.state.words(), bench.draw.as_ref())),
        false => table(["move", ">cross-validated gain", ""], findings),
    };
    known_facts(rows) + "\n" + &details
}
