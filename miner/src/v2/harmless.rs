//! Leaves out the edits that a seal's canaries might object to, which would cost the whole candidate.

use super::edit::{Batch, Edit};
use super::fit::Fit;
use slotwise_merkle::keccak;
use slotwise_reader::v2::BoundRanker;
use slotwise_validator::contest::{Canaries, Group};
use slotwise_validator::v2::Questions;
use std::collections::BTreeSet;

/// The seal draws other canaries, so a fall of this many hundredths of a clear one is too near.
const NEAR: i64 = 60;

fn is_blamed(edit: &Edit, group: Group, after: &BoundRanker) -> bool {
    match (edit, group) {
        (Edit::Key(key), Group::Key(word)) => key.word() == after.words[word],
        (Edit::Token(hash, _), Group::Term(term)) => *hash == term,
        (Edit::Bridge(bridge), Group::Term(term)) => bridge.from == term,
        (Edit::Raise(number, _), Group::Memory(raised)) => *number == raised,
        _ => false,
    }
}

/// `fit` is the state that the batch is written into.
pub(super) fn harmless(fit: &Fit, mut batch: Batch) -> Batch {
    let names_something = |edit: &Edit| {
        matches!(edit, Edit::Key(_) | Edit::Token(..) | Edit::Bridge(_) | Edit::Raise(..))
    };
    if !batch.edits.iter().any(names_something) {
        return batch;
    }
    let shown_stale: BTreeSet<usize> = Questions::shown_stale(fit.questions());
    let after = fit.edited(batch.all());
    let secret = keccak(&fit.seed.to_be_bytes());
    let falls = Canaries::new(&fit.bound, &shown_stale, &secret).falls(&after);
    let near = Vec::from_iter(falls.into_iter().filter(|fall| fall.reaches(NEAR)));
    batch.edits.retain(|edit| !near.iter().any(|fall| is_blamed(edit, fall.group, &after)));
    batch
}
