//! The demo's second half: what an agent finds before and after mining.

use super::Trial;
use crate::text::{facts, heading, number};
use anyhow::Result;
use serde_json::{Value, json};
use slotwise::{Corpus, Family, Index, Memory, Probe, Probes, Question, ScoringOptions, State};
use std::path::Path;
use std::sync::Arc;

const MEMORIES: &str = include_str!("../../../fixtures/demo/memories.jsonl");
const VISIBLE: &str = include_str!("../../../fixtures/demo/visible.jsonl");
const HIDDEN: &str = include_str!("../../../fixtures/demo/hidden.jsonl");

fn first<'a>(index: &'a Index, probe: &Probe) -> Option<&'a Memory> {
    index.recall(&Question::new(probe.query())).ok()?.results.first().map(|hit| hit.memory)
}

pub(super) fn run(folder: Option<&Path>) -> Result<(Trial, Value, String)> {
    let (hidden, visible) = (Arc::new(Probes::parse(HIDDEN)?), Arc::new(Probes::parse(VISIBLE)?));
    let mut options = ScoringOptions::new(Corpus::parse(MEMORIES)?);
    (options.probes, options.visible_probes) = (Some(hidden.clone()), Some(visible.clone()));
    let data = [("memories.jsonl", MEMORIES), ("visible.jsonl", VISIBLE), ("hidden.jsonl", HIDDEN)];
    let trial = Trial::new(&options, folder, &data)?;

    let states = [State::genesis(), trial.run.state.clone()];
    let [before, after] = states.each_ref().map(|state| trial.scorer.score(state).score.ppm());
    let indexes = states.map(|state| Index::new(options.corpus.clone(), state));
    let mut text = heading(&format!(
        "2. The recall rules, on {} memories and {} questions",
        options.corpus.memories().len(),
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
                let (old, new) = (first(&indexes[0], probe)?, first(&indexes[1], probe)?);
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
