//! Dividing a pot among the qualifiers.

/// Each step of gain is split equally among those who reached it, and no gain counts past `cap`.
/// Shares are rounded down, so equal gains get equal shares whatever their order.
pub fn shares(pot: i64, gains: &[i64], cap: i64) -> Vec<i64> {
    /// The parts of a ppm in which the steps are added up.
    const FINE: i128 = 1 << 40;
    let mut reached =
        Vec::from_iter(gains.iter().map(|&gain| gain.min(cap)).filter(|&gain| gain > 0));
    reached.sort_unstable();
    let mut below = 0;
    let mut sum = 0;
    let mut worth = Vec::new();
    for (place, &gain) in reached.iter().enumerate() {
        let step = i128::from(pot) * i128::from(gain - below) * FINE;
        sum += step / (i128::from(cap) * (reached.len() - place) as i128);
        // The allowance makes up for the roundings, which would turn a whole pot into one ppm less.
        worth.push(((sum + reached.len() as i128) / FINE) as i64);
        below = gain;
    }
    let share = |&gain: &i64| reached.binary_search(&gain.min(cap)).map_or(0, |place| worth[place]);
    gains.iter().map(share).collect()
}

#[cfg(test)]
mod tests {
    use super::shares;
    use proptest::prelude::*;

    #[test]
    fn each_step_is_split_among_those_who_reached_it() {
        assert_eq!(shares(900, &[30, 10, 20], 30), [550, 100, 250]);
        assert_eq!(shares(900, &[30, 45, 30], 30), [300; 3]);
        assert_eq!(shares(7, &[3, 0], 3), [7, 0]);
    }

    proptest! {
        #[test]
        fn shares_add_up_to_the_pot_in_any_order(
            pot in 0..1_000_000i64,
            gains in proptest::collection::vec(1..1_000_000i64, 1..20),
        ) {
            let forward = shares(pot, &gains, gains[0]);
            let unpaid = pot - forward.iter().sum::<i64>();
            prop_assert!((0..gains.len() as i64).contains(&unpaid));
            let mut backward = shares(pot, &Vec::from_iter(gains.iter().rev().copied()), gains[0]);
            backward.reverse();
            prop_assert_eq!(forward, backward);
        }
    }
}
