//! `slotwise validate`.

use super::{PATCHES_HELP, STATE_HELP};
use crate::context::{Conclusion, Context, progress};
use crate::scoring::Scoring;
use crate::text::{number, safe, safe_json, short, signed};
use crate::{read, write};
use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use slotwise_state::{Patch, WireError};
use slotwise_validator::{Rules, Verdict};
use std::io::Write;
use std::path::PathBuf;

/// Patches judged between two writes of output.
const BATCH: usize = 2048;

/// Judge patches against a state
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise validate genesis run/patches.hex \
--corpus corpus.jsonl --chain")]
pub(crate) struct Args {
    #[arg(help = STATE_HELP)]
    state: PathBuf,
    #[arg(help = PATCHES_HELP)]
    patches: PathBuf,
    /// Judge each patch against the state after the last accepted one
    #[arg(long)]
    chain: bool,
    /// Aim each patch at the current root, so that one refusal does not void the rest
    #[arg(long, requires = "chain")]
    rebase: bool,
    /// Write the state after the last accepted patch here
    #[arg(short, long, value_name = "FILE", requires = "chain")]
    output: Option<PathBuf>,
    #[command(flatten)]
    scoring: Scoring,
}

#[derive(Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    verdict: &'a Verdict,
    rules: Rules,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
}

pub(super) const HEADER: &str = "  patch  verdict    delta ppm  score ppm  new root";

/// One row under [`HEADER`].
pub(super) fn row(place: usize, verdict: &Verdict, fault: Option<&WireError>) -> String {
    let (delta, score, root) = verdict.effect().map_or_else(Default::default, |effect| {
        (signed(effect.delta_ppm), number(effect.candidate_ppm), short(effect.new_root))
    });
    let (name, cause) =
        verdict.code().map_or(("accepted", ""), |code| (code.as_str(), code.cause()));
    let cause = fault.map_or_else(|| cause.to_owned(), ToString::to_string);
    let row =
        format!("{place:>7}  {name:<9}  {delta:>9}  {score:>9}  {root:<15}  {}", safe(&cause));
    row.trim_end().to_owned()
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let (state, patches) =
            (read::state(&self.state)?, read::patches(&self.patches, &context.input())?);
        let bench = self.scoring.load(context)?;
        let (mut judge, draw) = (bench.validator.judge(state), bench.draw.as_ref());
        let (json, rules) = (context.json, bench.validator.rules());
        if !json {
            writeln!(context, "{HEADER}")?;
        }
        let bar = (patches.len() > BATCH).then(|| progress(patches.len(), "patches"));
        let mut accepted = 0;
        for (first, batch) in (1..).step_by(BATCH).zip(patches.chunks(BATCH)) {
            let verdicts = if self.chain {
                let submit = |patch: &Result<Patch, WireError>| match patch {
                    Err(error) => Verdict::refused(error.code()),
                    Ok(patch) if self.rebase => {
                        judge.submit(&patch.clone().rebased(judge.state().root()), draw)
                    }
                    Ok(patch) => judge.submit(patch, draw),
                };
                batch.iter().map(submit).collect()
            } else {
                judge.verdicts(batch, draw)
            };
            accepted += verdicts.iter().filter(|verdict| verdict.accepted()).count();
            let lines =
                verdicts.par_iter().zip(batch).enumerate().map(|(place, (verdict, patch))| {
                    let fault = patch.as_ref().err();
                    if !json {
                        return Ok(row(first + place, verdict, fault));
                    }
                    let message = fault.map(ToString::to_string);
                    serde_json::to_string(&Line { verdict, rules, message }).map(safe_json)
                });
            for line in lines.collect::<Result<Vec<_>, _>>()? {
                writeln!(context, "{line}")?;
            }
            bar.iter().for_each(|bar| bar.inc(batch.len() as u64));
        }
        if let Some(path) = &self.output {
            write::file(path, &judge.state().words().pack())?;
        }
        if !json {
            let (accepted, total) = (number(accepted), number(patches.len()));
            writeln!(context, "\n{accepted} of {total} accepted under {}", bench.describe())?;
            if self.chain {
                writeln!(context, "final root {}", judge.state().root())?;
            }
        }
        Ok((accepted == patches.len()).into())
    }
}
