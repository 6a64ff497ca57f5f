//! `slotwise import`.

use crate::context::{Conclusion, Context};
use crate::text::{facts, heading, number, table};
use crate::write;
use anyhow::Result;
use serde_json::json;
use slotwise_corpus::import;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Paths {
    /// What to import
    path: PathBuf,
    /// The folder for memories.jsonl and probes.jsonl
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// A BEIR folder, with corpus.jsonl, queries.jsonl and qrels
    #[command(after_help = "Example:\n  slotwise import beir scifact --out data")]
    Beir {
        #[command(flatten)]
        paths: Paths,
        /// The judgements, as TSV, TREC or JSON Lines [default: the folder's test split]
        #[arg(long, value_name = "FILE")]
        qrels: Option<PathBuf>,
    },
    /// LoCoMo's conversations and questions
    #[command(after_help = "Example:\n  slotwise import locomo locomo10.json --out data")]
    Locomo(Paths),
    /// A mem0 `get_all` export
    #[command(after_help = "Example:\n  slotwise import mem0 get_all.json --out data")]
    Mem0(Paths),
}

impl Command {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let input = context.input();
        let (imported, paths) = match self {
            Self::Beir { paths, qrels } => {
                (import::beir(&paths.path, qrels.as_deref(), &input)?, paths)
            }
            Self::Mem0(paths) => (import::mem0(&(&paths.path).into(), &input)?, paths),
            Self::Locomo(paths) => (import::locomo(&(&paths.path).into(), &input)?, paths),
        };
        drop(input);
        write::spare(&paths.path, &paths.out, &["memories.jsonl", "probes.jsonl"])?;
        let (memories, probes) =
            (imported.memories.to_json_lines(), imported.probes.to_json_lines());
        let files = [("memories.jsonl", memories.as_bytes()), ("probes.jsonl", probes.as_bytes())];
        // An export with no questions must not empty probes that were collected there since.
        let keep_probes = probes.is_empty() && paths.out.join(files[1].0).exists();
        write::folder(&paths.out, if keep_probes { &files[..1] } else { &files })?;
        let (memories, probes) =
            (imported.memories.memories().len(), imported.probes.as_slice().len());
        let skipped: usize = imported.skipped.values().sum();
        let value = json!({"memories": memories, "probes": probes, "skipped": skipped, "skipped_by_cause": imported.skipped});
        context.report(&value, || {
            let causes = imported.skipped.iter().map(|(cause, n)| [number(n), (*cause).to_owned()]);
            let causes = if skipped > 0 {
                heading("Skipped") + &table([">", ""], causes)
            } else {
                String::new()
            };
            let folder = paths.out.display().to_string();
            facts([
                ("memories", number(memories)),
                ("probes", number(probes)),
                ("written to", folder),
            ]) + &causes
        })
    }
}
