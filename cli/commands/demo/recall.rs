//! The demo's second half: what an agent finds before and after mining.

use super::Trial;
use crate::scoring::Bench;
use crate::text::{facts, heading, number};
use anyhow::Result;
use serde_json::{Value, json};
use slotwise_corpus::{Corpus, Family, Memory, Probe, Probes};
use slotwise_reader::{Library, Reader, Request};
use slotwise_state::Words;
use slotwise_validator::Validator;
use std::path::Path;
use std::sync::Arc;

const MEMORIES: &str = include_str!("../../../fixtures/demo/memories.jsonl");
const VISIBLE: &str = include_str!("../../../fixtures/demo/visible.jsonl");
const HIDDEN: &str = include_str!("../../../fixtures/demo/hidden.jsonl");

fn first<'a>(reader: &'a Reader, probe: &Probe) -> Option<&'a Memory> {
    reader.search(&Request::new(probe.query())).first().map(|hit| hit.memory)
}

pub(super) fn run(folder: Option<&Path>) -> Result<(Trial, Value, String)> {
    let (hidden, visible) = (Arc::new(Probes::parse(HIDDEN)?), Arc::new(Probes::parse(VISIBLE)?));
    let bench = Bench::new(
        Validator::recall(Corpus::parse(MEMORIES)?, hidden.clone(), Some(visible.clone()))?,
        None,
    );
    let data = [("memories.jsonl", MEMORIES), ("visible.jsonl", VISIBLE), ("hidden.jsonl", HIDDEN)];
    let trial = Trial::new(&bench, folder, &data)?;

    let states = [&Words::genesis(), trial.mined.state.words()];
    let [before, after] = states.map(|words| bench.validator.score(words, None).ppm());
    let library = Library::new(bench.validator.corpus().memories().clone());
    let readers = states.map(|words| Reader::new(library.clone(), words, &[]));
    let mut text = heading(&format!(
        "2. The recall rules, on {} memories and {} questions",
        library.memories().len(),
        visible.as_slice().len()
    )) + &trial.to_text();
    text += &format!(
        "\nOn {} questions that the miner never saw: {} ppm before, {} after. For example:\n",
        hidden.as_slice().len(),
        number(before),
        number(after)
    );

    let mut examples = Vec::new();
    for (family, title) in
        Family::ALL.into_iter().zip(["A near collision", "A stale fact", "A long-horizon fact"])
    {
        let improved =
            hidden.as_slice().iter().filter(|probe| probe.family() == family).find_map(|probe| {
                let right = |memory: &Memory| probe.relevant().any(|(id, _)| id == memory.id());
                let (old, new) = (first(&readers[0], probe)?, first(&readers[1], probe)?);
                (!right(old) && right(new)).then_some((probe.query(), old.text(), new.text()))
            });
        let Some((query, old, new)) = improved else { continue };
        text += &format!(
            "\n{title}: {query}\n{}",
            facts([("  before", old.to_owned()), ("  after", new.to_owned())])
        );
        examples.push(json!({"family": family, "query": query, "before": old, "after": new}));
    }
    let mut value = trial.to_json();
    value["hidden_baseline_ppm"] = before.into();
    value["hidden_score_ppm"] = after.into();
    value["examples"] = examples.into();
    Ok((trial, value, text))
}
