//! What an agent finds before and after mining.

use super::Trial;
use crate::cli::text::{facts, heading, number};
use anyhow::Result;
use serde_json::{Value, json};
use slotwise::{Corpus, Family, Index, Memory, Probe, Probes, Question, Rules, ScoringOptions};
use std::path::Path;
use std::sync::Arc;

/// Memories, visible probes and hidden probes.
pub(super) type Data = [&'static str; 3];

pub(super) const PLAIN: Data = [
    include_str!("../../../../fixtures/demo/memories.jsonl"),
    include_str!("../../../../fixtures/demo/visible.jsonl"),
    include_str!("../../../../fixtures/demo/hidden.jsonl"),
];
/// The same with their vectors, so that the demo needs no model.
pub(super) const EMBEDDED: Data = [
    include_str!("../../../../fixtures/demo/vectors/memories.jsonl"),
    include_str!("../../../../fixtures/demo/vectors/visible.jsonl"),
    include_str!("../../../../fixtures/demo/vectors/hidden.jsonl"),
];

fn first<'a>(index: &'a Index, probe: &Probe) -> Option<&'a Memory> {
    let mut question = Question::new(probe.query());
    question.vector = probe.vector();
    index.recall(&question).ok()?.results.first().map(|hit| hit.memory)
}

pub(super) fn run(
    rules: Rules,
    data: Data,
    folder: Option<&Path>,
) -> Result<(Trial, Value, String)> {
    let files =
        Vec::from_iter(["memories.jsonl", "visible.jsonl", "hidden.jsonl"].into_iter().zip(data));
    let [memories, visible, hidden] = data;
    let hidden = Arc::new(Probes::parse(hidden)?);
    let visible = Arc::new(Probes::parse(visible)?);
    let mut options = ScoringOptions::new(Corpus::parse(memories)?);
    options.rules = Some(rules);
    options.probes = Some(hidden.clone());
    options.visible_probes = Some(visible.clone());
    let trial = Trial::new(&options, folder, &files)?;

    let states = [rules.first_state(), trial.run.state.clone()];
    let [before, after] = states.each_ref().map(|state| trial.scorer.score(state).score.ppm());
    let indexes = states.map(|state| Index::new(options.corpus.clone(), state));
    let mut text = heading(&format!(
        "1. The {rules} rules, on {} memories and {} questions",
        options.corpus.count(),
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
                let old = first(&indexes[0], probe)?;
                let new = first(&indexes[1], probe)?;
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
