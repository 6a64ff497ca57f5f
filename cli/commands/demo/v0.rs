//! The demo's first half: the reference's rules.

use super::Trial;
use crate::commands::score;
use crate::scoring::Bench;
use crate::text::{heading, table};
use anyhow::Result;
use serde_json::Value;
use slotwise_corpus::Corpus;
use slotwise_state::{MemoryId, MemorySlot, Relation, Words};
use slotwise_validator::Validator;
use std::path::Path;

const RECORDS: &str = include_str!("../../../fixtures/demo/records.jsonl");

pub(super) fn run(folder: Option<&Path>) -> Result<(Trial, Value, String)> {
    let bench = Bench::new(Validator::v0(Corpus::parse(RECORDS)?)?, None);
    let trial = Trial::new(&bench, folder, &[("records.jsonl", RECORDS)])?;
    let (corpus, words) = (bench.validator.corpus(), trial.mined.state.words());
    let text = [
        heading(&format!(
            "1. The v0 rules, on {} records of a mountain station",
            corpus.memories().len()
        )),
        trial.to_text(),
        format!("\n{}", score::parts(&bench.validator.score(words, None))),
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
