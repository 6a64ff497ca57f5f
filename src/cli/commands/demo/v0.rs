//! The demo's first half: the reference's rules.

use super::Trial;
use crate::cli::commands::score;
use crate::cli::text::{heading, table};
use anyhow::Result;
use serde_json::Value;
use slotwise::layers::state::{MemoryId, MemorySlot, Relation};
use slotwise::{Corpus, ScoringOptions, Words};
use std::path::Path;

const RECORDS: &str = include_str!("../../../../fixtures/demo/records.jsonl");

pub(super) fn run(folder: Option<&Path>) -> Result<(Trial, Value, String)> {
    let options = ScoringOptions::new(Corpus::parse(RECORDS)?);
    let trial = Trial::new(&options, folder, &[("records.jsonl", RECORDS)])?;
    let corpus = &options.corpus;
    let words = trial.run.state.words();
    let text = [
        heading(&format!("2. The v0 rules, on {} records of a mountain station", corpus.count())),
        trial.to_text(),
        format!("\n{}", score::parts(&trial.scorer.score(&trial.run.state).score)),
        "\nA current fact is kept, and its stale version marked:\n".to_owned(),
        superseded_pair(words, corpus),
    ];
    let value = trial.to_json();
    Ok((trial, value, text.concat()))
}

fn superseded_pair(words: &Words, corpus: &Corpus) -> String {
    let link = words.entries::<Relation>().find(|r| r.relation_type == Relation::SUPERSEDES);
    let rows = link.into_iter().flat_map(|link| [link.source, link.target]).filter_map(|end| {
        let slot: MemorySlot = words.entry(end.into());
        let memory = corpus.memories().iter().find(|m| MemoryId::of(m.id()) == slot.id)?;
        let mark = if slot.stale { "stale" } else { "current" };
        Some([end.to_string(), mark.to_owned(), memory.text().to_owned()])
    });
    table([">slot", "mark", "text"], rows)
}
