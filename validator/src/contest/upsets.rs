//! Whether new trees wreck some kind of query, however rare it is.
//!
//! A mean hides that. But to wreck a query the trees must throw its first result down, which trees
//! that refine a ranker seldom do. So such upsets are judged alone: all of them together, and by the
//! leaves that caused them, so that gains elsewhere cannot cover for one leaf.

use crate::v2::Asked;
use slotwise_reader::v2::{BoundRanker, Candidates, Ranker};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A query is upset if so many results overtake the one that was first.
const OVERTAKERS: usize = 2;
/// What upsets gain counts this many times against what they lose.
const GAINS_COUNT: i64 = 3;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    Any,
    /// A changed tree's place, whether it is the new one, and a leaf of it.
    Leaf(usize, bool, usize),
}

/// Why one row overtook another: the leaves of changed trees that tell the two apart.
fn causes([old, new]: [&Ranker; 2], found: &Candidates, [fallen, risen]: [usize; 2]) -> Vec<Cause> {
    let mut causes = vec![Cause::Any];
    for (place, (was, is)) in old.trees.iter().zip(&new.trees).enumerate() {
        for (is_new, tree) in [(false, was), (true, is)].into_iter().filter(|_| was != is) {
            let leaves = tree.map(|tree| [fallen, risen].map(|row| tree.leaf(found, row)));
            let leaves = leaves.filter(|leaves| leaves[0] != leaves[1]).into_iter().flatten();
            causes.extend(leaves.map(|leaf| Cause::Leaf(place, is_new, leaf)));
        }
    }
    causes
}

fn first(scores: &[i32]) -> Option<usize> {
    (0..scores.len()).max_by_key(|&row| (scores[row], Reverse(row)))
}

/// By cause and then by probe, the sum of what its upsets gain, and their number.
#[derive(Default)]
pub(super) struct Upsets<'a>(BTreeMap<Cause, BTreeMap<&'a str, (i64, i64)>>);

impl<'a> Upsets<'a> {
    /// Notes one query, through two states that differ only in their trees.
    pub(super) fn note(
        &mut self,
        probe: &'a str,
        [(old, was), (new, is)]: [(&BoundRanker, &Asked); 2],
    ) {
        let scores = is.scores(new);
        let Some((fallen, risen)) = first(&was.scores(old)).zip(first(&scores)) else { return };
        if scores.iter().filter(|&&score| score > scores[fallen]).count() < OVERTAKERS {
            return;
        }
        for cause in causes([&old.ranker, &new.ranker], &is.found, [fallen, risen]) {
            let (sum, count) = self.0.entry(cause).or_default().entry(probe).or_default();
            *sum += is.outcome.value as i64 - was.outcome.value as i64;
            *count += 1;
        }
    }

    /// Of the causes that lose this much value in all, and this much in the mean, the worst: how many
    /// probes it upsets, and their mean loss in ppm.
    pub(super) fn fall(&self, least: i64, least_mean_ppm: i64) -> Option<(usize, i64)> {
        let fall = |probes: &BTreeMap<&str, (i64, i64)>| {
            let gains = probes.values().map(|(sum, count)| sum / count);
            let weighed =
                gains.clone().map(|gain| if gain > 0 { GAINS_COUNT * gain } else { gain });
            let mean_ppm = -gains.sum::<i64>() / 1000 / probes.len() as i64;
            (-weighed.sum::<i64>(), probes.len(), mean_ppm)
        };
        let falls = self.0.values().map(fall);
        let worst = falls.filter(|fall| fall.0 >= least && fall.2 >= least_mean_ppm).max()?;
        Some((worst.1, worst.2))
    }
}
