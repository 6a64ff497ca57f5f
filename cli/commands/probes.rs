//! `slotwise probes`.

use crate::context::{Conclusion, Context, warn};
use crate::text::{facts, number, trec_id};
use crate::{read, write};
use anyhow::{Result, ensure};
use serde_json::json;
use slotwise_corpus::Probes;
use slotwise_shards::percentile;
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Divide probes by a salted hash of the query, so that equal queries stay together
    #[command(after_help = "Example:\n  slotwise probes split data/probes.jsonl \
--hidden-percent 30 --salt-file salt --out split")]
    Split {
        /// Probes, or V0 records to make them from
        file: PathBuf,
        /// About how many in a hundred to hide
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=100))]
        hidden_percent: u8,
        /// Any text or bytes; keep it from miners
        #[arg(long, value_name = "FILE")]
        salt_file: PathBuf,
        /// The folder for visible.jsonl and hidden.jsonl
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Print the labels as TREC qrels, to go with `recall --format trec`
    #[command(after_help = "Example:\n  slotwise probes qrels split/hidden.jsonl > qrels.txt")]
    Qrels {
        /// Probes, or V0 records to make them from
        file: PathBuf,
    },
}

fn load(context: &Context, path: &Path) -> Result<Probes> {
    let probes = Probes::load(&path.into(), &context.input()).or_else(|error| {
        let records = context.corpus(&[path.to_owned()]).ok().filter(|c| c.v0_root().is_some());
        Probes::from_records(&records.ok_or(error)?)
    })?;
    ensure!(!probes.as_slice().is_empty(), "{}: the file holds no probes", path.display());
    Ok(probes)
}

impl Command {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        match self {
            Self::Split { file, hidden_percent, salt_file, out } => {
                write::spare(&file, &out, &["visible.jsonl", "hidden.jsonl"])?;
                let salt = read::salt(&salt_file)?;
                let (hidden, visible) = load(context, &file)?
                    .partition(|p| percentile(&salt, p.query()) < hidden_percent);
                let texts = [&visible, &hidden].map(Probes::to_json_lines);
                write::folder(
                    &out,
                    &[
                        ("visible.jsonl", texts[0].as_bytes()),
                        ("hidden.jsonl", texts[1].as_bytes()),
                    ],
                )?;
                let [visible, hidden] = [visible, hidden].map(|probes| probes.as_slice().len());
                if visible.min(hidden) == 0 {
                    warn("one side of the split is empty");
                }
                context.report(&json!({"visible": visible, "hidden": hidden}), || {
                    facts([
                        ("visible", number(visible)),
                        ("hidden", number(hidden)),
                        ("written to", out.display().to_string()),
                    ])
                })
            }
            Self::Qrels { file } => {
                let probes = load(context, &file)?;
                let labels = probes
                    .as_slice()
                    .iter()
                    .flat_map(|p| p.relevant().map(|(id, grade)| (p.id(), id, grade)));
                if context.json {
                    return context.report(&json!({"qrels": Vec::from_iter(labels)}), String::new);
                }
                for (probe, memory, grade) in labels {
                    writeln!(context, "{} 0 {} {grade}", trec_id(probe), trec_id(memory))?;
                }
                Ok(Conclusion::Yes)
            }
        }
    }
}
