//! Whether new trees wreck some kind of query, however rare it is.
//!
//! A mean hides that. But to wreck a query the trees must throw its first result far down, which
//! trees that refine a ranker seldom do. So such upsets are judged alone: all of them together, and
//! by the leaves that made them, so that gains elsewhere cannot cover for one leaf.

use crate::v2::Asked;
use slotwise_reader::v2::BoundRanker;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// A query is upset if so many results overtake the one that was first.
const OVERTAKERS: usize = 2;
/// What upsets gain counts this many times against what they lose.
const GAINS_COUNT: i64 = 3;

/// The number of an old or a new tree and one of its leaves, or `None` for all upsets.
type Cause = Option<(usize, usize)>;

/// By cause and then by probe, the sum of what its upsets gain, and their number.
#[derive(Default)]
pub(super) struct Upsets<'a>(BTreeMap<Cause, BTreeMap<&'a str, (i64, i64)>>);

fn first(scores: &[i32]) -> Option<usize> {
    (0..scores.len()).max_by_key(|&row| (scores[row], Reverse(row)))
}

impl<'a> Upsets<'a> {
    /// Notes one query. The two states differ only in their trees, so they have the same candidates.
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
        let mut causes = vec![None];
        for (place, pair) in old.ranker.trees.iter().zip(&new.ranker.trees).enumerate() {
            let changed = [pair.0, pair.1].into_iter().flatten().filter(|_| pair.0 != pair.1);
            for (side, tree) in changed.enumerate() {
                let leaves = [fallen, risen].map(|row| tree.leaf(&is.found, row));
                if leaves[0] != leaves[1] {
                    causes.extend(leaves.map(|leaf| Some((2 * place + side, leaf))));
                }
            }
        }
        for cause in causes {
            let (sum, count) = self.0.entry(cause).or_default().entry(probe).or_default();
            *sum += is.outcome.value as i64 - was.outcome.value as i64;
            *count += 1;
        }
    }

    /// Of the causes that lose this much value, the worst: how many probes it upsets, and their
    /// mean loss in ppm.
    pub(super) fn fall(&self, least: i64) -> Option<(usize, i64)> {
        let fall = |probes: &BTreeMap<&str, (i64, i64)>| {
            let gains = probes.values().map(|(sum, count)| sum / count);
            let weighed =
                gains.clone().map(|gain| if gain > 0 { GAINS_COUNT * gain } else { gain });
            (-weighed.sum::<i64>(), probes.len(), -gains.sum::<i64>())
        };
        let (excess, probes, loss) = self.0.values().map(fall).max()?;
        (excess >= least).then(|| (probes, loss / 1000 / probes as i64))
    }
}
