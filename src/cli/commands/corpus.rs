//! `slotwise corpus`.

use super::verify::print_proof;
use crate::cli::context::{Conclusion, Context, progress, sources};
use crate::cli::text::{facts, heading, known_facts, number, safe, table};
use anyhow::Result;
use serde_json::json;
use slotwise::layers::merkle::hex;
use slotwise::{
    Diff, Inspection, RootReport, Scheme, corpus_root, generate_corpus, index_corpus, inspect,
    prove_record,
};
use std::num::NonZeroUsize;
use std::path::PathBuf;

fn scheme(name: &str) -> Result<Scheme, &'static str> {
    let known = [Scheme::V0, Scheme::Content];
    known.into_iter().find(|scheme| scheme.as_str() == name).ok_or("use v0 or content")
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Compute a corpus's root, without holding it in memory
    #[command(after_help = "Example:\n  slotwise corpus root corpus.jsonl --scheme content")]
    Root {
        /// Files or folders of records
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// v0 or content [default: v0 for V0 records, else content]
        #[arg(long, value_parser = scheme)]
        scheme: Option<Scheme>,
        /// Exit with 1 unless the root is this, and then say which usual slip would give it
        #[arg(long, value_name = "ROOT", value_parser = hex::decode_array::<32>)]
        expect: Option<[u8; 32]>,
    },
    /// Count a corpus's records, and warn of doubtful ones
    #[command(after_help = "Example:\n  slotwise corpus inspect corpus.jsonl")]
    Inspect {
        /// Files or folders of records
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
    },
    /// Write an index: one file that stands for the corpus anywhere, and opens at once
    #[command(after_help = "Example:\n  slotwise corpus index corpus.jsonl -o corpus.index")]
    Index {
        /// Files or folders of records
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// Where to write it
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Show why two corpora have different roots
    #[command(after_help = "Example:\n  slotwise corpus diff ours.jsonl theirs.json.gz")]
    Diff {
        /// The first file or folder
        a: PathBuf,
        /// The second
        b: PathBuf,
    },
    /// Write a seeded corpus of V0 records
    #[command(
        after_help = "Example:\n  slotwise corpus generate --records 1000 --seed 1 -o corpus.jsonl"
    )]
    Generate {
        /// How many records
        #[arg(long, value_name = "N")]
        records: NonZeroUsize,
        /// The same seed gives the same records
        #[arg(long, value_name = "N", default_value_t = 0)]
        seed: u64,
        /// JSON Lines, or an object with `items` if it ends in .json; .gz compresses it
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Prove that a corpus holds a record
    #[command(
        after_help = "Example:\n  slotwise corpus prove corpus.jsonl --id gen-00000007 > proof.json"
    )]
    Prove {
        /// Files or folders of records
        #[arg(required = true, value_name = "PATH")]
        paths: Vec<PathBuf>,
        /// The record's id
        #[arg(long)]
        id: String,
        /// v0 or content [default: v0 for V0 records, else content]
        #[arg(long, value_parser = scheme)]
        scheme: Option<Scheme>,
    },
}

impl Command {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        match self {
            Self::Root { paths, scheme, expect } => {
                let found = corpus_root(&sources(&paths), scheme, expect, &context.input())?;
                context.report(&found, || describe_root(&found))?;
                Ok(found.expectation.is_none_or(|expectation| expectation.matches).into())
            }
            Self::Inspect { paths } => {
                let found = inspect(&context.corpus(&paths)?);
                context.report(&found, || describe_inspection(&found))
            }
            Self::Index { paths, output } => {
                let made = index_corpus(&sources(&paths), output, &context.input())?;
                context.report(&made, || {
                    facts([
                        ("root", made.root.clone()),
                        ("scheme", made.scheme.as_str().to_owned()),
                        ("records", number(made.records)),
                        ("bytes", number(made.bytes)),
                    ])
                })
            }
            Self::Diff { a, b } => {
                let diff = context.corpus(&[a])?.diff(&context.corpus(&[b])?)?;
                context.report(&diff, || describe_diff(&diff))
            }
            Self::Generate { records, seed, output } => {
                let bar = progress(records.get(), "records");
                generate_corpus(&output, records.get(), seed, &|| bar.inc(1))?;
                drop(bar);
                context.report_written(&output, &json!({"records": records, "seed": seed}), || {
                    format!(
                        "wrote {} records to {}",
                        number(records),
                        safe(&output.to_string_lossy())
                    )
                })
            }
            Self::Prove { paths, id, scheme } => {
                let proof = prove_record(&context.corpus(&paths)?, &id, scheme)?;
                print_proof(context, &proof)
            }
        }
    }
}

fn describe_root(found: &RootReport) -> String {
    let expected = found.expectation.as_ref();
    let verdict = |matches| if matches { "matches" } else { "does not match" };
    known_facts([
        ("root", Some(found.root.clone())),
        ("scheme", Some(found.scheme.as_str().to_owned())),
        ("records", Some(number(found.records))),
        ("expected", expected.map(|e| format!("{} ({})", e.expected, verdict(e.matches)))),
        ("hint", expected.and_then(|expected| expected.hint.clone())),
    ])
}

fn describe_inspection(found: &Inspection) -> String {
    let mut rows = vec![("records", number(found.records))];
    rows.extend((found.scheme == Scheme::V0).then(|| ("v0 root", found.root.clone())));
    rows.push(("content root", found.content_root.to_string()));
    let mut text = facts(rows);
    if found.families.values().any(|&count| count > 0) {
        let counts =
            found.families.iter().map(|(family, n)| [family.as_str().to_owned(), number(n)]);
        text += &format!("\n{}", table(["family", ">records"], counts));
    }
    if !found.warnings.is_empty() {
        text +=
            &(heading("Warnings") + &table([""], found.warnings.iter().map(|line| [line.clone()])));
    }
    text
}

fn describe_diff(diff: &Diff) -> String {
    if *diff == Diff::default() {
        return "the corpora are identical".to_owned();
    }
    let listed = |what: &str, id: &String| [what.to_owned(), id.clone(), String::new()];
    let changed = diff.changed.iter().map(|change| {
        let note = if change.alters_v0_root { "" } else { " (content root only)" };
        ["changed".to_owned(), change.id.clone(), change.fields.join(", ") + note]
    });
    let rows = (diff.added.iter().map(|id| listed("added", id)))
        .chain(diff.removed.iter().map(|id| listed("removed", id)));
    table(["", "id", "fields"], rows.chain(changed))
}
