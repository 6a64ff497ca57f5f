//! `slotwise recall`.

use crate::cli::context::{Conclusion, Context, progress};
use crate::cli::index::{IndexArgs, ModelArgs};
use crate::cli::text::{points, safe, safe_json};
use anyhow::{Context as _, Result, ensure};
use console::style;
use rayon::prelude::*;
use serde_json::json;
use slotwise::layers::reader::{Reason, ReasonKind};
use slotwise::{Hit, Probe, Queries, Question, Recalled, Status, trec_run};
use std::fmt::Write as _;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

const REASONS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    /// A run file for trec_eval or ir_measures
    Trec,
}

/// Search the memories through a state
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise recall \"Who runs the Oslo office?\" \
--state run/state.bin --corpus memories.jsonl")]
pub(crate) struct Args {
    /// The question
    #[arg(required_unless_present = "queries", conflicts_with = "queries")]
    query: Option<String>,
    /// Answer each probe of this file instead; labels may be absent
    #[arg(long, value_name = "FILE")]
    queries: Option<PathBuf>,
    #[command(flatten)]
    index: IndexArgs,
    #[command(flatten)]
    model: ModelArgs,
    /// Whose memories to search; with --queries, for those that name none
    #[arg(long)]
    scope: Option<String>,
    /// The most results
    #[arg(short, value_name = "N", default_value = "10")]
    k: NonZeroUsize,
    /// Return stale memories too, marked
    #[arg(long)]
    history: bool,
    /// Read as at this epoch of the memories
    #[arg(long, value_name = "EPOCH")]
    as_of: Option<u64>,
    /// How to print the results
    #[arg(long, value_enum)]
    format: Option<Format>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let format = self.format.unwrap_or(if context.json { Format::Json } else { Format::Text });
        ensure!(!context.json || format == Format::Json, "give --json or --format, not both");
        let index = self.model.apply(self.index.open_at_once(context)?);
        let mut question = Question::new(self.query.as_deref().unwrap_or_default());
        question.scope = self.scope.as_deref();
        question.k = self.k.get();
        question.history = self.history;
        question.as_of = self.as_of;
        question.reasons = format != Format::Trec;
        let Some(path) = &self.queries else {
            index.check_scope(question.scope)?;
            context.write_all(render(None, &index.recall(&question)?, format).as_bytes())?;
            return Ok(Conclusion::Yes);
        };
        let queries = Queries::load(&path.into(), &context.input())?;
        let bar = progress(queries.as_slice().len(), "queries");
        let batches = index.recall_each(queries.as_slice(), question);
        for batch in batches.with_context(|| path.display().to_string())? {
            let batch = batch?;
            let text: String =
                batch.par_iter().map(|(probe, found)| render(Some(probe), found, format)).collect();
            bar.suspend(|| context.write_all(text.as_bytes()))?;
            bar.inc(batch.len() as u64);
        }
        Ok(Conclusion::Yes)
    }
}

/// The answer to a probe of a file, or else to the typed question.
fn render(probe: Option<&Probe>, found: &Recalled, format: Format) -> String {
    match format {
        Format::Trec => trec_run(probe.map_or("query", Probe::id), found),
        Format::Json => {
            let mut value = json!(found);
            if let Some(probe) = probe {
                value["id"] = probe.id().into();
            }
            safe_json(value.to_string()) + "\n"
        }
        Format::Text => {
            let title =
                probe.map(|p| style(format!("{}: {}", safe(p.id()), safe(p.query()))).bold());
            title.map(|title| format!("\n{title}\n")).unwrap_or_default() + &to_text(&found.results)
        }
    }
}

/// A ranker has dozens of reasons, so all but the greatest are summed. JSON has them all.
fn leading(reasons: &[Reason]) -> Vec<(i64, &str)> {
    let is_ranker = reasons.last().is_some_and(|reason| reason.kind == ReasonKind::Base);
    let (shown, rest) =
        reasons.split_at(if is_ranker { REASONS.min(reasons.len() - 1) } else { reasons.len() });
    let rest = is_ranker.then(|| (rest.iter().map(|reason| reason.effect).sum(), "the rest"));
    shown.iter().map(|reason| (reason.effect, &*reason.text)).chain(rest).collect()
}

fn to_text(hits: &[Hit]) -> String {
    let mut text = if hits.is_empty() { "UNKNOWN\n".to_owned() } else { String::new() };
    for (rank, hit) in (1..).zip(hits) {
        let mark = match (hit.status, hit.doubted_by) {
            (Status::Current, None) => String::new(),
            (Status::Current, Some(_)) => "[doubtful] ".to_owned(),
            (status, _) => format!("[{}] ", status.as_str()),
        };
        let reasons = leading(&hit.reasons)
            .into_iter()
            .map(|(effect, text)| format!("{:+.2} {text}", points(effect)));
        let details = format!(
            "{}  score {:.2}: {}",
            hit.memory.id(),
            points(hit.score as i64),
            Vec::from_iter(reasons).join("; ")
        );
        _ = writeln!(
            text,
            "{rank:>2}. {}{}\n    {}",
            style(mark).yellow(),
            safe(hit.memory.text()),
            style(safe(&details)).dim()
        );
    }
    text
}
