//! Probes with stray words after them, as people ask in a chat.
//!
//! Trees can learn the visible probes by heart, or act only on queries that are longer than any
//! probe. Stray words, which the secret draws from the corpus, show both up.

use super::lot;
use crate::{SetupError, Validator};
use slotwise_corpus::{MAX_QUERY_BYTES, Probe};
use slotwise_reader::v2::terms;
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// How many stray terms are added. The screening uses the first.
pub(super) const LENGTHS: [RangeInclusive<usize>; 4] = [3..=8, 9..=20, 21..=45, 46..=160];
const MOST_PROBES: usize = 300;

/// A validator of the same probes, or of a draw of them, each padded to a length within the range.
pub(super) fn padded(
    validator: &Validator,
    lengths: &RangeInclusive<usize>,
    secret: &[u8; 32],
) -> Result<Option<Validator>, SetupError> {
    let Some(probes) = validator.probes() else { return Ok(None) };
    let corpus = validator.corpus();
    let draw = |probe: &Probe, turn: usize, below: usize| {
        let subject = format!("{} {turn} {}", lengths.start(), probe.id());
        (lot(secret, "padding", subject.as_bytes()) % below as u64) as usize
    };
    let pad = |probe: &Probe| {
        let count = lengths.start() + draw(probe, 0, lengths.clone().count());
        let runs = (1..=count).flat_map(|turn| {
            let mut run = terms(corpus.memory(draw(probe, 2 * turn, corpus.count())).text());
            run.split_off(draw(probe, 2 * turn + 1, run.len().max(1)))
        });
        let mut query = format!("{} {}", probe.query(), Vec::from_iter(runs.take(count)).join(" "));
        query.truncate(query.floor_char_boundary(MAX_QUERY_BYTES));
        query
    };
    let mut drawn = Vec::from_iter(probes.as_slice());
    drawn.sort_by_cached_key(|probe| draw(probe, 1, 1 << 30));
    let drawn = BTreeSet::from_iter(drawn.into_iter().take(MOST_PROBES).map(Probe::id));
    let padded = probes.partition(|probe| drawn.contains(probe.id())).0.reworded(pad)?;
    validator.on_probes(padded.into()).map(Some)
}
