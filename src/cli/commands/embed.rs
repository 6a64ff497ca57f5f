//! `slotwise embed`.

use crate::cli::context::{Conclusion, Context, progress};
use crate::cli::text::{heading, known_facts, number, table};
use anyhow::Result;
use indicatif::ProgressBar;
use slotwise::{EmbedOptions, EmbedProgress, VectorCheck, check_vectors, embed};
use std::path::PathBuf;

/// Add a vector to each memory or probe, or check the vectors that they have
#[derive(clap::Args)]
#[command(after_help = "Examples:
  slotwise embed data/memories.jsonl -o data/memories.jsonl
  slotwise embed data/memories.jsonl --check")]
pub(crate) struct Args {
    /// Memories, V0 records, probes or queries, or `-`
    file: PathBuf,
    /// Where to write them as JSON Lines; it may be FILE itself, or `-`
    #[arg(short, long, value_name = "FILE", required_unless_present = "check")]
    output: Option<PathBuf>,
    /// A sentence encoder, or several joined by `+` [default: FILE's own, or else Granite with MiniLM]
    #[arg(long, value_name = "NAME|FOLDER")]
    #[arg(value_parser = clap::builder::NonEmptyStringValueParser::new())]
    model: Option<String>,
    /// Embed a sample again, and list the vectors that do not belong to their texts
    #[arg(long, conflicts_with = "output")]
    check: bool,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let source = self.file.into();
        let bar = progress(0, "");
        let advance = |step| advance(&bar, step);
        let mut options = EmbedOptions::default();
        options.model = self.model.as_deref();
        options.progress = Some(&advance);
        let Some(output) = self.output else {
            let check = check_vectors(&source, options, &context.input())?;
            bar.finish_and_clear();
            context.report(&check, || describe(&check))?;
            return Ok(check.ok.into());
        };
        let done = embed(&source, &output, options, &context.input())?;
        bar.finish_and_clear();
        context.report_written(&output, &done, || {
            known_facts([
                ("embedded", Some(number(done.embedded))),
                ("kept", Some(number(done.kept))),
                ("model", done.model.clone()),
                ("dimensions", done.dimensions.map(number)),
                ("written to", Some(output.display().to_string())),
            ])
        })
    }
}

fn advance(bar: &ProgressBar, step: EmbedProgress) {
    let (done, total, what) = match step {
        EmbedProgress::Downloading(done, total) => (done, total.max(done), "bytes of the model"),
        EmbedProgress::Embedding(done, total) => (done, total, "texts"),
        _ => return,
    };
    if bar.length() != Some(total) {
        bar.reset();
        bar.set_length(total);
        bar.set_message(what);
    }
    bar.set_position(done);
}

fn describe(check: &VectorCheck) -> String {
    let facts = known_facts([
        ("checked", Some(format!("{} of {}", number(check.checked), number(check.records)))),
        ("without a vector", Some(check.without_vector).filter(|&n| n > 0).map(number)),
        ("model", Some(check.model.clone())),
        ("lowest cosine", Some(format!("{:.4}", check.lowest_cosine))),
        ("mismatched", Some(number(check.mismatched.len()))),
    ]);
    if check.ok {
        return facts;
    }
    let ids = table([""], check.mismatched.iter().map(|id| [id.clone()]));
    facts + &heading("Vectors that do not belong to their texts") + &ids
}
