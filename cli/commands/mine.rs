//! `slotwise mine`.

use super::{STATE_HELP, score};
use crate::context::{Context, Outcome, warn};
use crate::scoring::{Bench, Scoring};
use crate::text::{facts, number};
use crate::{read, write};
use anyhow::Result;
use serde_json::{Value, json};
use slotwise_miner::{Mined, mine};
use std::path::{Path, PathBuf};

/// Find patches that a validator accepts
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise mine --corpus corpus.jsonl --out run")]
pub(crate) struct Args {
    #[arg(long, default_value = "genesis", help = STATE_HELP)]
    state: PathBuf,
    /// The folder for state.bin, patches.hex and run.json
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    scoring: Scoring,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Outcome> {
        let start = read::state(&self.state)?;
        let bench = self.scoring.load(context)?;
        let mined = mine(&bench.validator, start, bench.draw.as_ref());
        if let Some(index) = mined.state.words().reserved_violations().next() {
            warn(&format!("no patch applies: word {index} of the start has a reserved bit set"));
        }
        let summary = save(&self.out, &bench, &mined)?;
        context.report(&summary, || {
            let score = bench.validator.score(mined.state.words(), bench.draw.as_ref());
            let ppm = |value: i64| format!("{} ppm", number(value));
            let mut rows = vec![
                ("rules", bench.describe()),
                ("before", ppm(mined.baseline_ppm)),
                ("after", ppm(mined.score_ppm)),
            ];
            rows.extend(mined.upper_bound_ppm.map(|bound| ("upper bound", ppm(bound))));
            rows.push(("patches", number(mined.patches.len())));
            rows.push(("filler relations", number(mined.filler_relations)));
            rows.push(("root", mined.state.root().to_string()));
            rows.push(("written to", self.out.display().to_string()));
            facts(rows) + "\n" + &score::parts(&score)
        })
    }
}

/// Writes a run's three files, and returns its summary.
pub(super) fn save(folder: &Path, bench: &Bench, mined: &Mined) -> Result<Value> {
    let summary = json!({
        "rules": bench.validator.rules(),
        "baseline_ppm": mined.baseline_ppm,
        "score_ppm": mined.score_ppm,
        "upper_bound_ppm": mined.upper_bound_ppm,
        "filler_relations": mined.filler_relations,
        "patches": mined.patches.len(),
        "root": mined.state.root(),
    });
    let patches: String = mined.patches.iter().map(|patch| patch.to_hex() + "\n").collect();
    let files: [(&str, &[u8]); 3] = [
        ("state.bin", &mined.state.words().pack()),
        ("patches.hex", patches.as_bytes()),
        ("run.json", &serde_json::to_vec_pretty(&summary)?),
    ];
    write::folder(folder, &files)?;
    Ok(summary)
}
