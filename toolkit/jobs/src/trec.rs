//! Runs and labels as `trec_eval` and `ir_measures` read them.

use crate::Recalled;
use slotwise_corpus::Probes;
use slotwise_text::is_unsafe;

/// An id as one column of a TREC file, which is split at white space.
fn trec_id(id: &str) -> String {
    let encode = |c: char| c.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect();
    id.chars()
        .map(|c| if c.is_whitespace() || is_unsafe(c) { encode(c) } else { c.to_string() })
        .collect()
}

/// One question's lines of a run. Evaluators sort by score and break ties their own way, so the
/// score column counts down.
pub fn trec_run(query: &str, found: &Recalled) -> String {
    let hits = &found.results;
    let line = |(rank, hit): (usize, &slotwise_reader::Hit)| {
        format!(
            "{} Q0 {} {rank} {} slotwise\n",
            trec_id(query),
            trec_id(hit.memory.id()),
            hits.len() + 1 - rank
        )
    };
    (1..).zip(hits).map(line).collect()
}

/// Each probe's id, with an answer's id and grade.
pub fn qrels(probes: &Probes) -> impl Iterator<Item = (&str, &str, u32)> {
    probes.as_slice().iter().flat_map(|p| p.relevant().map(|(id, grade)| (p.id(), id, grade)))
}

/// The labels as a qrels file.
pub fn trec_qrels(probes: &Probes) -> String {
    let line =
        |(probe, memory, grade)| format!("{} 0 {} {grade}\n", trec_id(probe), trec_id(memory));
    qrels(probes).map(line).collect()
}
