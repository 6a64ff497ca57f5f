//! How often noise may pass each candidate's test. The visible probes decide, so that junk does not
//! raise the bar for the few that are worth a close look.

use super::paired::CERTAIN;
use std::cmp::Reverse;

/// How often noise may pass at all, however many candidates it has.
const IN_ALL: u64 = CERTAIN / 100 * 16;
/// The part of that which is kept for those who are not finalists. Anyone can fit the visible
/// probes, so they must not be able to shut a good candidate out.
const FOR_THE_REST: u64 = CERTAIN / 100 * 4;
const MOST_FINALISTS: usize = 4;
/// A finalist gains at least this much, which noise seldom does, and this fraction of what the
/// best one does.
const LEAST_GAIN_PPM: i64 = 5000;
const FRACTION: i64 = 4;

/// Whether a candidate is a finalist, and the greatest chance with which it passes.
pub(super) type Allowance = (bool, u64);

/// Each candidate comes with its gain in the screening, and its lot.
pub(super) fn allowances(candidates: &[(i64, u64)]) -> Vec<Allowance> {
    let mut order = Vec::from_iter(0..candidates.len());
    order.sort_by_key(|&at| (Reverse(candidates[at].0), candidates[at].1));
    let best = order.first().map_or(0, |&at| candidates[at].0);
    order.retain(|&at| candidates[at].0 >= LEAST_GAIN_PPM && FRACTION * candidates[at].0 >= best);
    order.truncate(MOST_FINALISTS);
    let finalists = order.len() as u64;
    let rest = candidates.len() as u64 - finalists;
    let kept = if rest == 0 { 0 } else { FOR_THE_REST };
    let allowance = |at| match order.contains(&at) {
        true => (true, (IN_ALL - kept) / finalists),
        false => (false, kept / rest),
    };
    (0..candidates.len()).map(allowance).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn more_junk_does_not_raise_a_finalists_bar() {
        let bar = |junk: u64| {
            let field = [(40_000, 0)].into_iter().chain((1..=junk).map(|lot| (900, lot)));
            allowances(&Vec::from_iter(field))[0]
        };
        assert_eq!([bar(1), bar(1000)], [(true, 120_000_000); 2]);
    }

    proptest! {
        #[test]
        fn everyone_has_a_chance_and_together_no_more_than_16_percent(
            field in proptest::collection::vec((-9000..99_000i64, any::<u64>()), 0..60),
        ) {
            let each = allowances(&field);
            prop_assert!(each.iter().all(|allowance| allowance.1 > 0));
            prop_assert!(each.iter().map(|allowance| allowance.1).sum::<u64>() <= 160_000_000);
        }
    }
}
