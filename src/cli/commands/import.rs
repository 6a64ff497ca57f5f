//! `slotwise import`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::text::{heading, known_facts, number, table};
use anyhow::Result;
use slotwise::{ImportFrom, TopicField, import};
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
    /// A TREC collection: a file or folder of documents, with topics and judgements
    #[command(
        after_help = "Example:\n  slotwise import trec docs --topics topics.txt --qrels qrels.txt --out data"
    )]
    Trec {
        #[command(flatten)]
        paths: Paths,
        /// The topics, as SGML, XML, TSV or JSON Lines
        #[arg(long, value_name = "FILE")]
        topics: PathBuf,
        /// The judgements, as TREC, TSV or JSON Lines
        #[arg(long, value_name = "FILE")]
        qrels: PathBuf,
        /// The part of a topic that is the query [default: title, or else desc]
        #[arg(long, value_enum)]
        field: Option<Field>,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Field {
    Title,
    Desc,
    Narr,
}

impl Command {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let (from, paths) = match &self {
            Self::Beir { paths, qrels } => (ImportFrom::Beir(&paths.path, qrels.as_deref()), paths),
            Self::Mem0(paths) => (ImportFrom::Mem0(&paths.path), paths),
            Self::Trec { paths, topics, qrels, field } => {
                let field = field.map(|field| match field {
                    Field::Title => TopicField::Title,
                    Field::Desc => TopicField::Description,
                    Field::Narr => TopicField::Narrative,
                });
                (ImportFrom::Trec { documents: &paths.path, topics, qrels, field }, paths)
            }
            Self::Locomo(paths) => (ImportFrom::Locomo(&paths.path), paths),
        };
        let done = import(from, &paths.out, &context.input())?;
        context.report(&done, || {
            let causes =
                done.skipped_by_cause.iter().map(|(cause, n)| [number(n), (*cause).to_owned()]);
            let causes = if done.skipped > 0 {
                heading("Skipped") + &table([">", ""], causes)
            } else {
                String::new()
            };
            let folder = paths.out.display().to_string();
            let out_of_date = (!done.out_of_date.is_empty()).then(|| {
                let count = number(done.out_of_date.len());
                format!("{count}; readers leave them out, and so does a score of stale-marks.bin")
            });
            known_facts([
                ("memories", Some(number(done.memories))),
                ("out of date", out_of_date),
                ("probes", Some(number(done.probes))),
                ("written to", Some(folder)),
            ]) + &causes
        })
    }
}
