//! `slotwise recall`.

use crate::context::{Conclusion, Context, progress, warn};
use crate::index::IndexArgs;
use crate::text::{points, safe, safe_json, trec_id};
use anyhow::{Result, ensure};
use console::style;
use rayon::prelude::*;
use serde_json::{Value, json};
use slotwise_corpus::{Probe, Queries};
use slotwise_reader::{Hit, MAX_QUERY_BYTES, Reader, Request, Status};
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
        let reader = index.reader();
        let scope_of = |named: &str| -> Result<String> {
            let named = Some(named).filter(|scope| !scope.is_empty());
            Ok(reader.library().choose_scope(named.or(self.scope.as_deref()))?.to_owned())
        };
        let known = |scope: &str| reader.library().scopes().any(|found| found == scope);
        let Some(path) = &self.queries else {
            let (query, scope) = (self.query.as_deref().unwrap_or_default(), scope_of("")?);
            ensure!(query.len() <= MAX_QUERY_BYTES, "the query is longer than the limit of 64 KiB");
            if !known(&scope) {
                warn(&format!("no memory has the scope {scope:?}"));
            }
            context.write_all(self.answer(reader, None, query, &scope, format).as_bytes())?;
            return Ok(Conclusion::Yes);
        };
        let queries = Queries::load(&path.into(), &context.input())?;
        ensure!(!queries.as_slice().is_empty(), "{}: the file holds no queries", path.display());
        let asked = queries.as_slice().iter().map(|probe| Ok((probe, scope_of(probe.scope())?)));
        let asked: Vec<(&Probe, String)> = asked.collect::<Result<_>>()?;
        if let Some((probe, scope)) = asked.iter().find(|(_, scope)| !known(scope)) {
            warn(&format!("no memory has the scope {scope:?} of query {:?}", probe.id()));
        }
        let bar = progress(asked.len(), "queries");
        for batch in asked.chunks(BATCH) {
            let answer = |(p, scope): &(&Probe, String)| {
                self.answer(reader, Some(p.id()), p.query(), scope, format)
            };
            let text: String = batch.par_iter().map(answer).collect();
            bar.suspend(|| context.write_all(text.as_bytes()))?;
            bar.inc(batch.len() as u64);
        }
        Ok(Conclusion::Yes)
    }

    fn answer(
        &self,
        reader: &Reader,
        id: Option<&str>,
        query: &str,
        scope: &str,
        format: Format,
    ) -> String {
        let mut request = Request::new(query);
        (request.scope, request.k) = (scope, self.k.get());
        (request.history, request.as_of) = (self.history, self.as_of);
        match format {
            Format::Trec => trec(id.unwrap_or("query"), &reader.search(&request)),
            Format::Json => {
                let hits = reader.recall(&request);
                let mut value = json!({"unknown": hits.is_empty(), "results": Vec::from_iter(hits.iter().map(to_json))});
                id.into_iter().for_each(|id| value["id"] = id.into());
                safe_json(value.to_string()) + "\n"
            }
            Format::Text => {
                let title = id.map(|id| {
                    format!("\n{}\n", style(format!("{}: {}", safe(id), safe(query))).bold())
                });
                title.unwrap_or_default() + &to_text(&reader.recall(&request))
            }
        }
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

fn to_json(hit: &Hit) -> Value {
    json!({
        "id": hit.memory.id(), "text": hit.memory.text(), "score": hit.score, "status": hit.status,
        "epoch": hit.memory.epoch(), "authority": hit.memory.authority(), "reasons": hit.reasons,
    })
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
