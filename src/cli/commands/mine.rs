//! `slotwise mine`.

use super::{mine_remote::RemoteArgs, score};
use crate::cli::context::{Conclusion, Context};
use crate::cli::interrupt;
use crate::cli::scoring::Scoring;
use crate::cli::search::Search;
use crate::cli::text::{known_facts, number, signed, table};
use anyhow::Result;
use slotwise::Rules;
use slotwise::{Interval, OwnerEdits, Run, RunSummary, Scorer, mine, read_state};
use std::path::{Path, PathBuf};
use std::time::Instant;

/// Find patches that a validator accepts
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise mine --corpus corpus.jsonl --out run
  slotwise mine --corpus data/memories.jsonl --probes split/visible.jsonl --out run
  slotwise mine --server http://127.0.0.1:8420 --miner 0x00000000000000000000000000000000000000a1
  slotwise mine --server http://127.0.0.1:8420 --key-file miner.key --seed 7 --follow")]
#[command(mut_arg("corpus", |corpus| corpus.required(false).required_unless_present("server")))]
pub(crate) struct Args {
    /// The state to start from [default: starter, or under v0 genesis]
    #[arg(long)]
    state: Option<PathBuf>,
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
        let started = Instant::now();
        let start = self.state.as_ref().map(read_state).transpose()?;
        let options = self.scoring.options(context)?;
        let start = start.map_or_else(|| options.first_state(), |start| options.meant(start));
        let scorer = Scorer::new(&options.for_state(&start)?)?;
        // What cannot be mined should leave no folder behind.
        if scorer.validator().rules().is_retired() {
            return Err(slotwise::Error::RetiredRules(scorer.validator().rules()).into());
        }
        interrupt::ask_first();
        // A folder that cannot be made should fail before the search, not after it.
        slotwise::internal::write_folder(out, &[])?;
        let run = self.search.run(|| started, |options| mine(&scorer, &start, options))?;
        run.save(out)?;
        context.report(&run.summary, || describe(&scorer, &run, out))
    }
}

fn describe_edits(edits: &OwnerEdits) -> String {
    format!(
        "{} marked stale, {} marks lifted and {} questions taught: in state.bin, apart from the paid patches",
        edits.marked.len(),
        edits.lifted.len(),
        edits.taught.len()
    )
}

fn describe_gain(Interval { mean, low, high, .. }: Interval) -> String {
    format!(
        "{} ppm on new probes (95% interval: {} to {})",
        signed(mean),
        signed(low),
        signed(high)
    )
}

/// Each score beside its own baseline, since one set of probes may be harder than another.
fn scores(summary: &RunSummary) -> String {
    let own = if summary.rules.uses_probes() { "visible probes" } else { "records" };
    let rows = [
        (own, Some((summary.baseline_ppm, summary.score_ppm))),
        ("cross-validated", summary.cross_validated_ppm.map(|ppm| (summary.baseline_ppm, ppm))),
        ("hidden probes", summary.held_out_baseline_ppm.zip(summary.held_out_ppm)),
    ];
    let rows = rows.into_iter().filter_map(|(name, ends)| {
        ends.map(|(before, after)| {
            [name.to_owned(), number(before), number(after), signed(after - before)]
        })
    });
    table(["ppm", ">before", ">after", ">gain"], rows)
}

fn describe_left_out(count: usize) -> String {
    match count {
        1 => "1 visible probe does not get its answer first; run.json lists it".into(),
        _ => format!(
            "{} visible probes do not get their answer first; run.json lists them",
            number(count)
        ),
    }
}

fn describe(scorer: &Scorer, run: &Run, folder: &Path) -> String {
    let summary = &run.summary;
    let ppm = |value: i64| format!("{} ppm", number(value));
    let findings = summary.findings.iter().map(|finding| {
        let gain = finding.cross_validated_gain_ppm.map_or("-".to_owned(), signed);
        [finding.name.clone(), gain, if finding.kept { "kept" } else { "dropped" }.to_owned()]
    });
    let (fillers, details) = match summary.rules {
        Rules::V0 => {
            (Some(number(summary.filler_relations)), score::parts(&scorer.score(&run.state).score))
        }
        _ => (None, table(["move", ">cross-validated gain", ""], findings)),
    };
    let rows = [
        ("rules", Some(scorer.to_string())),
        ("upper bound", summary.upper_bound_ppm.map(ppm)),
        ("expected gain", summary.expected_gain_ppm.map(describe_gain)),
        (
            "left out",
            Some(summary.left_out.len()).filter(|&count| count > 0).map(describe_left_out),
        ),
        ("patches", Some(number(summary.patches))),
        ("owner's edits", summary.owner_edits.as_ref().map(describe_edits)),
        ("filler relations", fillers),
        ("root", Some(summary.root.to_string())),
        ("written to", Some(folder.display().to_string())),
    ];
    [scores(summary), known_facts(rows), details].join("\n")
}
