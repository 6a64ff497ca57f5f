//! What differs between two states, worked out once for the score and every gate.

use slotwise_reader::v2::layout::KeyWord;
use slotwise_reader::v2::{BoundRanker, Edition};
use std::collections::BTreeSet;

pub(super) struct Change<'a> {
    pub(super) before: &'a BoundRanker,
    pub(super) after: &'a BoundRanker,
    /// The hashes of the terms whose weights differ.
    pub(super) reweighed: BTreeSet<u32>,
    /// The old and the new key of each place where they differ.
    pub(super) rekeyed: Vec<&'a KeyWord>,
    /// The hashes from which other bridges lead.
    pub(super) rebridged: BTreeSet<u32>,
    /// Whether the links or the cues differ, which bear on every probe's features.
    pub(super) relinked: bool,
    /// The numbers of the memories of which the slots and temporal entries say something else.
    pub(super) remarked: BTreeSet<usize>,
}

impl<'a> Change<'a> {
    pub(super) fn new(before: &'a BoundRanker, after: &'a BoundRanker) -> Self {
        let old = &before.ranker;
        let new = &after.ranker;
        let hashes = old.tokens.keys().chain(new.tokens.keys()).copied();
        let reweighed: BTreeSet<u32> =
            hashes.filter(|&hash| old.token(hash) != new.token(hash)).collect();
        let keys = old.keys.iter().zip(&new.keys).filter(|(old, new)| old != new);
        let rekeyed = keys.flat_map(|(old, new)| old.iter().chain(new)).collect();
        let [gone, come] = [old, new].map(|ranker| BTreeSet::from_iter(&ranker.bridges));
        let rebridged = gone.symmetric_difference(&come).map(|bridge| bridge.from).collect();
        let mut remarked = BTreeSet::new();
        if !before.shares_marks_with(after) {
            let old = before.marks();
            let new = after.marks();
            let numbers = old.0.keys().chain(new.0.keys()).map(|&number| number as usize);
            remarked.extend(numbers.filter(|&number| old.of(number) != new.of(number)));
        }
        // A term that stops telling is no longer compared between two memories.
        let retold = |&hash: &u32| old.is_telling(hash) != new.is_telling(hash);
        let relinked = (old.links, &old.cues) != (new.links, &new.cues)
            || (after.spec().edition >= Edition::V3 && reweighed.iter().any(retold));
        Self { before, after, reweighed, rekeyed, rebridged, relinked, remarked }
    }
}
