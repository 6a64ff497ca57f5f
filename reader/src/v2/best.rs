//! The few places with the greatest values among many.

use std::cmp::Ordering;

/// The values are dealt into this many lanes, or into many if that is too few.
const LANES: usize = 128;
const MANY_LANES: usize = 4096;

/// The `count` places with the greatest values from `least` up that `stands` admits, best first.
pub(super) fn best<T: Copy + Into<i32>>(
    count: usize,
    values: &[T],
    least: i32,
    stands: impl Fn(u32) -> bool,
    break_tie: impl Fn(u32, u32) -> Ordering,
) -> Vec<u32> {
    let likely = match values.len() {
        size if count <= LANES && size > LANES => reached::<T, LANES>(count, values),
        size if count <= MANY_LANES && size > MANY_LANES => reached::<T, MANY_LANES>(count, values),
        _ => least,
    };
    let from = |least| best_from(count, values, least, &stands, &break_tie);
    match from(likely.max(least)) {
        short if short.len() < count && likely > least => from(least),
        found => found,
    }
}

/// At least `count` values reach the `count`th greatest of the lanes' bests, and few more do.
fn reached<T: Copy + Into<i32>, const N: usize>(count: usize, values: &[T]) -> i32 {
    let mut lanes = [i32::MIN; N];
    for run in values.chunks(N) {
        for (lane, &value) in lanes.iter_mut().zip(run) {
            *lane = (*lane).max(value.into());
        }
    }
    *lanes.select_nth_unstable(N - count).1
}

fn best_from<T: Copy + Into<i32>>(
    count: usize,
    values: &[T],
    mut least: i32,
    stands: impl Fn(u32) -> bool,
    break_tie: impl Fn(u32, u32) -> Ordering,
) -> Vec<u32> {
    let order = |a: &(i32, u32), b: &(i32, u32)| b.0.cmp(&a.0).then_with(|| break_tie(a.1, b.1));
    let mut kept = Vec::with_capacity(4 * count + 64);
    for (first, run) in (0..).step_by(64).zip(values.chunks(64)) {
        let mut reach = run
            .iter()
            .rev()
            .fold(0u64, |bits, &value| bits << 1 | u64::from(value.into() >= least));
        while reach != 0 {
            let place = first + reach.trailing_zeros();
            kept.extend(stands(place).then(|| (values[place as usize].into(), place)));
            reach &= reach - 1;
        }
        if kept.len() >= 4 * count {
            least = kept.select_nth_unstable_by(count - 1, order).1.0;
            kept.truncate(count);
        }
    }
    kept.sort_unstable_by(order);
    kept.into_iter().take(count).map(|kept| kept.1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*};

    proptest! {
        #[test]
        fn the_best_are_the_first_of_a_plain_sort(
            values in prop_oneof![4 => vec(-20..20i16, 0..700), 1 => vec(-200..20i16, 4000..4500)],
            count in 1..=150usize, least in -25..25i32, one_in in 1..9u32,
        ) {
            let stands = |place: u32| place.is_multiple_of(one_in);
            let admitted = |&place: &u32| stands(place) && i32::from(values[place as usize]) >= least;
            let mut plain = Vec::from_iter((0..values.len() as u32).filter(admitted));
            plain.sort_by_key(|&place| std::cmp::Reverse((values[place as usize], place)));
            plain.truncate(count);
            prop_assert_eq!(best(count, &values, least, stands, |a, b| b.cmp(&a)), plain);
        }
    }
}
