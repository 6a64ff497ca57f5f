//! `slotwise corpus`.

use super::verify::print_proof;
use crate::context::{Conclusion, Context, progress, sources};
use crate::text::{facts, heading, number, safe, table};
use crate::write;
use anyhow::{Result, ensure};
use flate2::{Compression, write::GzEncoder};
use serde_json::json;
use slotwise_corpus::{Corpus, Diff, RootSummary, Scheme, Slip, Source, generate, stream_root};
use slotwise_merkle::hex;
use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

/// Trying slips holds the corpus in memory.
const MAX_DIAGNOSED: usize = 500_000;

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
            Self::Root { paths, scheme, expect } => root(context, &paths, scheme, expect),
            Self::Inspect { paths } => {
                let corpus = context.corpus(&paths)?;
                inspect(context, &corpus)
            }
            Self::Diff { a, b } => {
                let diff = context.corpus(&[a])?.diff(&context.corpus(&[b])?)?;
                context.report(&diff, || describe_diff(&diff))
            }
            Self::Generate { records, seed, output } => {
                let name = output.to_string_lossy().to_lowercase();
                ensure!(
                    !name.ends_with(".csv") && !name.ends_with(".tsv"),
                    "it writes JSON; name the file .jsonl or .json"
                );
                write::stream(&output, |out| write_generated(out, &output, records.get(), seed))?;
                if output.as_os_str() == "-" {
                    return Ok(Conclusion::Yes);
                }
                context.report(&json!({"records": records, "seed": seed}), || {
                    format!(
                        "wrote {} records to {}",
                        number(records),
                        safe(&output.to_string_lossy())
                    )
                })
            }
            Self::Prove { paths, id, scheme } => {
                let corpus = context.corpus(&paths)?;
                let root = match scheme {
                    Some(Scheme::Content) => *corpus.content_root().as_bytes(),
                    _ => corpus.default_root().1,
                };
                let proof = corpus.prove(&id, scheme.unwrap_or(corpus.default_root().0))?;
                print_proof(context, json!(proof), &root)
            }
        }
    }
}

fn root(
    context: &mut Context,
    paths: &[PathBuf],
    scheme: Option<Scheme>,
    expect: Option<[u8; 32]>,
) -> Result<Conclusion> {
    let summary = stream_root(&sources(paths), scheme, &context.input())?;
    let root = hex::encode(&summary.root);
    let mut value = json!({"records": summary.records, "root": root, "scheme": summary.scheme});
    let mut rows = vec![
        ("root", root),
        ("scheme", summary.scheme.as_str().to_owned()),
        ("records", number(summary.records)),
    ];
    let matches = expect.is_none_or(|expected| expected == summary.root);
    if let Some(expected) = expect {
        value["expected"] = hex::encode(&expected).into();
        value["matches"] = matches.into();
        let verdict = if matches { "matches" } else { "does not match" };
        rows.push(("expected", format!("{} ({verdict})", hex::encode(&expected))));
        if !matches {
            let (slips, hint) = diagnose(context, paths, &summary, &expected)?;
            (value["slips"], value["hint"]) = (json!(slips), json!(hint));
            rows.push(("hint", hint));
        }
    }
    context.report(&value, || facts(rows))?;
    Ok(matches.into())
}

/// The slips that give the expected root, and what to tell the user.
fn diagnose(
    context: &Context,
    paths: &[PathBuf],
    found: &RootSummary,
    expected: &[u8; 32],
) -> Result<(Vec<Slip>, String)> {
    if found.records > MAX_DIAGNOSED || !sources(paths).iter().all(Source::rereadable) {
        return Ok((
            Vec::new(),
            format!("slips are tried only on files, of up to {} records", number(MAX_DIAGNOSED)),
        ));
    }
    let corpus = context.corpus(paths).ok();
    let other = if found.scheme == Scheme::V0 { Scheme::Content } else { Scheme::V0 };
    let explained = [found.scheme, other]
        .into_iter()
        .find_map(|scheme| Some((scheme, corpus.as_ref()?.slips_giving(scheme, expected)?)));
    let Some((scheme, slips)) = explained else {
        return Ok((
            Vec::new(),
            "no usual slip gives that root, so the records probably differ; try `corpus diff`"
                .to_owned(),
        ));
    };
    let under = (scheme != found.scheme).then(|| format!("--scheme {}", scheme.as_str()));
    let causes = Vec::from_iter(
        under.as_deref().into_iter().chain(slips.iter().map(|slip| slip.describe())),
    );
    let hint = format!("the expected root comes from {}", causes.join(", and "));
    Ok((slips, hint))
}

fn inspect(context: &mut Context, corpus: &Corpus) -> Result<Conclusion> {
    let ((scheme, root), families) = (corpus.default_root(), corpus.families());
    let (records, warnings) = (corpus.memories().len(), corpus.warnings());
    let value = json!({
        "records": records, "families": families, "root": hex::encode(&root), "scheme": scheme,
        "content_root": corpus.content_root(), "warnings": warnings,
    });
    context.report(&value, || {
        let mut rows = vec![("records", number(records))];
        rows.extend(corpus.v0_root().map(|root| ("v0 root", root.to_string())));
        rows.push(("content root", corpus.content_root().to_string()));
        let mut text = facts(rows);
        if corpus.labelled().next().is_some() {
            let counts = families.iter().map(|(family, n)| [family.as_str().to_owned(), number(n)]);
            text += &format!("\n{}", table(["family", ">records"], counts));
        }
        if !warnings.is_empty() {
            text += &(heading("Warnings") + &table([""], warnings.into_iter().map(|line| [line])));
        }
        text
    })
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

fn write_generated(out: &mut dyn Write, path: &Path, count: usize, seed: u64) -> io::Result<()> {
    if path.extension().is_some_and(|extension| extension == "gz") {
        let mut zipped = BufWriter::new(GzEncoder::new(out, Compression::fast()));
        write_generated(&mut zipped, &path.with_extension(""), count, seed)?;
        return zipped.into_inner()?.finish().map(drop);
    }
    let wrapped = path.extension().is_some_and(|extension| extension == "json");
    if wrapped {
        writeln!(out, "{{\"record_count\":{count},\"items\":[")?;
    }
    for (place, record) in progress(count, "records").wrap_iter(generate(count, seed)).enumerate() {
        writeln!(out, "{record}{}", if wrapped && place + 1 < count { "," } else { "" })?;
    }
    out.write_all(if wrapped { b"]}\n" } else { b"" })
}
