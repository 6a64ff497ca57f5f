//! `slotwise validate`.

use super::{PATCHES_HELP, STATE_HELP};
use crate::cli::context::{Conclusion, Context, progress};
use crate::cli::scoring::Scoring;
use crate::cli::text::{number, safe, safe_json, short, signed};
use anyhow::Result;
use rayon::prelude::*;
use slotwise::{Judged, Sequence, as_aimed_at, read_patches, read_state, starter};
use std::io::Write;
use std::path::PathBuf;

/// Patches judged between two writes of output.
const BATCH: usize = 2048;
/// Lines of output that one thread makes at a time.
const LINES: usize = 128;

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
    /// With --chain, write the state after the last accepted patch here
    #[arg(short, long, value_name = "FILE", requires = "chain")]
    output: Option<PathBuf>,
    #[command(flatten)]
    scoring: Scoring,
}

pub(super) const HEADER: &str = "  patch  verdict    delta ppm  score ppm  new root";

/// One row under [`HEADER`].
pub(super) fn row(place: usize, Judged { verdict, message, .. }: &Judged) -> String {
    let (delta, score, root) = verdict.effect().map_or_else(Default::default, |effect| {
        (signed(effect.delta_ppm), number(effect.candidate_ppm), short(effect.new_root))
    });
    let (name, cause) =
        verdict.code().map_or(("accepted", ""), |code| (code.as_str(), code.cause()));
    let objection = verdict.objection().map(|objection| objection.to_string());
    let cause = message.as_deref().or(objection.as_deref()).unwrap_or(cause);
    let row = format!("{place:>7}  {name:<9}  {delta:>9}  {score:>9}  {root:<15}  {}", safe(cause));
    row.trim_end().to_owned()
}

fn rows(first: usize, verdicts: &[Judged]) -> String {
    (first..).zip(verdicts).map(|(place, judged)| row(place, judged) + "\n").collect()
}

fn json_lines(verdicts: &[Judged]) -> Result<String> {
    let mut lines = Vec::new();
    for judged in verdicts {
        serde_json::to_writer(&mut lines, judged)?;
        lines.push(b'\n');
    }
    Ok(safe_json(String::from_utf8(lines)?))
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let state = read_state(&self.state)?;
        let patches = read_patches(&self.patches, &context.input())?;
        let (scorer, state) =
            self.scoring.load_for(as_aimed_at(state, patches.iter().flatten().next()), context)?;
        if let Some(Ok(first)) = patches.first()
            && first.parent() != state.root()
            && first.parent() == as_aimed_at(starter(), Some(first)).root()
        {
            tracing::warn!("the first patch is aimed at `starter`, and not at the given state");
        }
        let json = context.json;
        let sequence = match (self.chain, self.rebase) {
            (false, _) => Sequence::Alone,
            (true, false) => Sequence::Chained,
            (true, true) => Sequence::Rebased,
        };
        let mut validation = scorer.validate(state, sequence);
        context.make_way_for(self.output.as_deref());
        if !json {
            writeln!(context, "{HEADER}")?;
        }
        let bar = (patches.len() > BATCH).then(|| progress(patches.len(), "patches"));
        let mut accepted = 0;
        for (first, batch) in (1..).step_by(BATCH).zip(patches.chunks(BATCH)) {
            let verdicts = validation.judge(batch);
            accepted += verdicts.iter().filter(|judged| judged.verdict.accepted()).count();
            let texts = verdicts.par_chunks(LINES).enumerate().map(|(number, verdicts)| {
                if json { json_lines(verdicts) } else { Ok(rows(first + number * LINES, verdicts)) }
            });
            for text in texts.collect::<Result<Vec<_>>>()? {
                context.write_all(text.as_bytes())?;
            }
            for bar in bar.iter() {
                bar.inc(batch.len() as u64);
            }
        }
        context.write_state(self.output.as_deref(), validation.state())?;
        if !json {
            let accepted = number(accepted);
            let total = number(patches.len());
            writeln!(context, "\n{accepted} of {total} accepted under {scorer}")?;
            if self.chain {
                writeln!(context, "final root {}", validation.state().root())?;
            }
        }
        Ok((accepted == patches.len()).into())
    }
}
