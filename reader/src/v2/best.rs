//! The few places with the greatest values among many.

use std::cmp::{Ordering, Reverse};

/// The fewest lanes that the values are dealt into.
const LANES: usize = 128;
/// How much further down the next round looks, when too few places stood.
const DEEPER: usize = 8;

/// The `count` places with the greatest values from `least` up that `stands` admits, best first.
/// That test may be costly, so it is asked in this order, and of no place after the last one found.
pub(super) fn best<T: Copy + Into<i32>>(
    count: usize,
    values: &[T],
    least: i32,
    stands: impl Fn(u32) -> bool,
    break_tie: impl Fn(u32, u32) -> Ordering,
) -> Vec<u32> {
    let mut found = Vec::with_capacity(count);
    let (mut depth, mut most) = (count, i32::MAX);
    while found.len() < count {
        let bar = reached(depth, values).clamp(least, most);
        let mut leaders = within(bar, most, values);
        leaders.sort_unstable_by_key(|leader| Reverse(leader.0));
        for tied in leaders.chunk_by_mut(|a, b| a.0 == b.0) {
            take_tied(count, tied, &stands, &break_tie, &mut found);
        }
        if bar == least {
            break;
        }
        (depth, most) = (depth * DEEPER, bar - 1);
    }
    found
}

/// At least `count` values reach the `count`th greatest of the lanes' bests, and few more do.
fn reached<T: Copy + Into<i32>>(count: usize, values: &[T]) -> i32 {
    let width = (count + count / 2).next_multiple_of(LANES);
    if values.len() <= width {
        return i32::MIN;
    }
    let mut lanes = vec![i32::MIN; width];
    for run in values.chunks(width) {
        for (lane, &value) in lanes.iter_mut().zip(run) {
            *lane = (*lane).max(value.into());
        }
    }
    *lanes.select_nth_unstable(width - count).1
}

/// The values from `least` to `most`, each with its place.
fn within<T: Copy + Into<i32>>(least: i32, most: i32, values: &[T]) -> Vec<(i32, u32)> {
    let mut kept = Vec::with_capacity(LANES);
    for (first, run) in (0..).step_by(64).zip(values.chunks(64)) {
        // With no early exit, this is a few vector instructions.
        if !run.iter().fold(false, |any, &value| any | (value.into() >= least)) {
            continue;
        }
        let mut reach = run
            .iter()
            .rev()
            .fold(0u64, |bits, &value| bits << 1 | u64::from(value.into() >= least));
        while reach != 0 {
            let place = first + reach.trailing_zeros();
            let value = values[place as usize].into();
            kept.extend((value <= most).then_some((value, place)));
            reach &= reach - 1;
        }
    }
    kept
}

/// Adds places of one value to `found` until it has `count`. It sorts only as many as it may need.
fn take_tied(
    count: usize,
    mut tied: &mut [(i32, u32)],
    stands: impl Fn(u32) -> bool,
    break_tie: impl Fn(u32, u32) -> Ordering,
    found: &mut Vec<u32>,
) {
    let order = |a: &(i32, u32), b: &(i32, u32)| break_tie(a.1, b.1);
    let mut depth = count;
    while !tied.is_empty() && found.len() < count {
        if depth < tied.len() {
            tied.select_nth_unstable_by(depth, order);
        }
        let firsts;
        (firsts, tied) = tied.split_at_mut(depth.min(tied.len()));
        firsts.sort_unstable_by(order);
        let standing = firsts.iter().map(|first| first.1).filter(|&place| stands(place));
        found.extend(standing.take(count - found.len()));
        depth *= DEEPER;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*};
    use std::cell::RefCell;

    proptest! {
        #[test]
        fn the_best_are_the_first_of_a_plain_sort_and_no_later_place_is_tested(
            values in prop_oneof![
                4 => vec(-20..20i16, 0..700),
                1 => vec(-200..20i16, 4000..4500),
                1 => vec(0..2i16, 4000..4500),
                // With the great values in few lanes, a later round's lanes may set a higher bar.
                1 => vec(0..20i16, 30_000).prop_map(|mut values| {
                    values.iter_mut().step_by(LANES / 4).for_each(|value| *value += 20);
                    values
                }),
            ],
            count in 0..=150usize, least in -25..25i32, one_in in prop_oneof![1..9u32, 9..500u32],
        ) {
            let stands = |place: u32| place.is_multiple_of(one_in);
            let reaches = |&place: &u32| i32::from(values[place as usize]) >= least;
            let mut sorted = Vec::from_iter((0..values.len() as u32).filter(reaches));
            sorted.sort_by_key(|&place| Reverse((values[place as usize], place)));
            let asked = RefCell::new(Vec::new());
            let noting = |place: u32| {
                asked.borrow_mut().push(place);
                stands(place)
            };
            let plain = Vec::from_iter(sorted.into_iter().filter(|&place| noting(place)).take(count));
            let needed = asked.take();
            prop_assert_eq!(best(count, &values, least, noting, |a, b| b.cmp(&a)), plain);
            prop_assert_eq!(asked.take(), needed);
        }
    }
}
