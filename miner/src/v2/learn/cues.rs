//! Words that announce a change or an addition, in whatever language the memories have.

use super::link::asks_what_holds;
use crate::v2::edit::Edit;
use crate::v2::fit::Fit;
use slotwise_reader::v2::Cue;
use slotwise_validator::v2::Reach;
use std::collections::{BTreeMap, BTreeSet};

/// Words in fewer memories say more about those than about themselves.
const LEAST_MEMORIES: usize = 4;
/// A cue's memories of its own kind are this many times all its others.
const PURITY: usize = 2;
const MOST_CUES: usize = 24;

/// For each word or pair that a newer memory has and the older lacks, the newer memories: those that
/// replace the older, those that stand beside it as another answer, and the rest.
fn uses(fit: &Fit) -> BTreeMap<u32, [BTreeSet<usize>; 3]> {
    let index = &fit.bound.index;
    let mut uses = BTreeMap::<_, [BTreeSet<_>; 3]>::new();
    for &lesson in fit.sampled().iter().filter(|&&lesson| asks_what_holds(fit, lesson)) {
        let (question, found) = (fit.question(lesson), &fit.asked(lesson).found);
        for link in &found.links {
            let [older, newer] = [link.older, link.newer].map(|row| found.numbers[row] as usize);
            let kind = match (
                question.forbids(older),
                question.grade(older) > 0,
                question.grade(newer) > 0,
            ) {
                (true, _, true) => 0,
                (_, true, true) => 1,
                (_, true, false) => 2,
                _ => continue,
            };
            let known = BTreeSet::from_iter(index.cue_hashes_of(older));
            for hash in index.cue_hashes_of(newer).filter(|hash| !known.contains(hash)) {
                uses.entry(hash).or_default()[kind].insert(newer);
            }
        }
    }
    uses
}

pub(in crate::v2) fn learn(fit: &Fit) -> Vec<Edit> {
    let reach = Reach { sheet: &fit.sheet, bound: &fit.bound };
    let mut found = Vec::new();
    for (hash, memories) in uses(fit) {
        let old = fit.bound.ranker.cues.of(hash);
        let all: usize = memories.iter().map(BTreeSet::len).sum();
        for (cue, own) in
            [Cue::Change, Cue::Addition].into_iter().zip(memories.map(|own| own.len()))
        {
            if own >= LEAST_MEMORIES
                && own >= PURITY * (all - own)
                && !cue.is_in(old)
                && reach.bears_out_cue(hash)
            {
                found.push((std::cmp::Reverse(own), hash, old | cue.bit()));
            }
        }
    }
    found.sort_unstable();
    found.into_iter().take(MOST_CUES).map(|(_, hash, kinds)| Edit::Cue(hash, kinds)).collect()
}
