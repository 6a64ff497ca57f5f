//! `slotwise recall`.

use crate::context::{Conclusion, Context, progress};
use crate::index::IndexArgs;
use crate::text::{points, safe, safe_json, trec_id};
use anyhow::{Result, ensure};
use console::style;
use rayon::prelude::*;
use serde_json::json;
use slotwise::{Hit, Index, Probe, Queries, Question, Status};
use std::fmt::Write as _;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::PathBuf;

/// Queries answered between two writes of output.
const BATCH: usize = 512;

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
        let index = self.index.open(context)?;
        let Some(path) = &self.queries else {
            if !index.has_scope(self.scope.as_deref())? {
                tracing::warn!(
                    "no memory has the scope {:?}",
                    self.scope.as_deref().unwrap_or_default()
                );
            }
            context.write_all(self.answer(&index, None, format)?.as_bytes())?;
            return Ok(Conclusion::Yes);
        };
        let queries = Queries::load(&path.into(), &context.input())?;
        let queries = queries.as_slice();
        ensure!(!queries.is_empty(), "{}: the file holds no queries", path.display());
        let mut warned = false;
        for probe in queries {
            let scope = self.scope_of(Some(probe));
            if !index.has_scope(scope)? && !std::mem::replace(&mut warned, true) {
                tracing::warn!(
                    "no memory has the scope {:?} of query {:?}",
                    scope.unwrap_or_default(),
                    probe.id()
                );
            }
        }
        let bar = progress(queries.len(), "queries");
        for batch in queries.chunks(BATCH) {
            let answers = batch.par_iter().map(|probe| self.answer(&index, Some(probe), format));
            let text = answers.collect::<Result<String>>()?;
            bar.suspend(|| context.write_all(text.as_bytes()))?;
            bar.inc(batch.len() as u64);
        }
        Ok(Conclusion::Yes)
    }

    fn scope_of<'a>(&'a self, probe: Option<&'a Probe>) -> Option<&'a str> {
        probe.map(Probe::scope).filter(|scope| !scope.is_empty()).or(self.scope.as_deref())
    }

    /// The answer to a probe of a file, or else to the typed question.
    fn answer(&self, index: &Index, probe: Option<&Probe>, format: Format) -> Result<String> {
        let (id, typed) = (probe.map(Probe::id), self.query.as_deref().unwrap_or_default());
        let mut question = Question::new(probe.map_or(typed, Probe::query));
        (question.scope, question.k) = (self.scope_of(probe), self.k.get());
        (question.history, question.as_of) = (self.history, self.as_of);
        question.reasons = format != Format::Trec;
        let found = index.recall(&question)?;
        Ok(match format {
            Format::Trec => trec(id.unwrap_or("query"), &found.results),
            Format::Json => {
                let mut value = json!(found);
                id.into_iter().for_each(|id| value["id"] = id.into());
                safe_json(value.to_string()) + "\n"
            }
            Format::Text => {
                let title = |id| style(format!("{}: {}", safe(id), safe(question.query))).bold();
                id.map(|id| format!("\n{}\n", title(id))).unwrap_or_default()
                    + &to_text(&found.results)
            }
        })
    }
}

/// Evaluators sort by score and break ties their own way, so the score column counts down.
fn trec(query: &str, hits: &[Hit]) -> String {
    let line = |(rank, hit): (usize, &Hit)| {
        format!(
            "{} Q0 {} {rank} {} slotwise\n",
            trec_id(query),
            trec_id(hit.memory.id()),
            hits.len() + 1 - rank
        )
    };
    (1..).zip(hits).map(line).collect()
}

fn to_text(hits: &[Hit]) -> String {
    let mut text = if hits.is_empty() { "UNKNOWN\n".to_owned() } else { String::new() };
    for (rank, hit) in (1..).zip(hits) {
        let mark = if hit.status == Status::Current {
            String::new()
        } else {
            format!("[{}] ", hit.status.as_str())
        };
        let reasons = hit.reasons.iter().map(|r| format!("{:+.2} {}", points(r.effect), r.text));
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
