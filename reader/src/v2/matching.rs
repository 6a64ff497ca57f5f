//! What one term of a query adds to the match of each memory that holds it.

use slotwise_columns::Pair;

const MAX_COUNT: u32 = 1000;
/// A table has the impacts of the counts and the lengths below these.
const COUNTS: usize = 8;
const LENGTHS: usize = 256;
/// Fewer postings do not pay for a table.
const FEWEST_FOR_TABLE: usize = 4 * COUNTS * LENGTHS;

/// BM25 with k1 = 1.2 and b = 0.75. `damping` is in 1,024ths.
#[inline]
pub(super) fn impact(worth: u32, count: u32, damping: u32) -> i32 {
    let count = count.min(MAX_COUNT);
    ((worth * (2_306_867 * count / (1024 * count + damping))) >> 10).max(1) as i32
}

/// A term's worth, and the damping of each unit of a memory's length, in 65,536ths.
#[derive(Clone, Copy)]
pub(super) struct Weighed {
    pub(super) worth: u32,
    pub(super) per_length: u64,
}

impl Weighed {
    #[inline]
    fn impact(self, count: u32, length: u32) -> i32 {
        let damping = 307 + ((u64::from(length) * self.per_length) >> 16).min(1 << 24) as u32;
        impact(self.worth, count, damping)
    }

    /// The same impacts, with the usual ones looked up.
    #[inline]
    fn tabled(self) -> impl Fn(u32, u32) -> i32 {
        let mut table = [[0; LENGTHS]; COUNTS];
        for (count, row) in (0..).zip(&mut table) {
            (0..).zip(row).for_each(|(length, cell)| *cell = self.impact(count, length));
        }
        move |count, length| match table
            .get(count as usize)
            .and_then(|row| row.get(length as usize))
        {
            Some(&impact) => impact,
            None => self.impact(count, length),
        }
    }

    /// Adds each posting's impact to `matches` at its place, and appends it to `impacts`.
    pub(super) fn add(
        self,
        postings: &[Pair],
        lengths: &[u32],
        matches: &mut [i32],
        impacts: &mut Vec<i32>,
    ) {
        if postings.len() < FEWEST_FOR_TABLE {
            add_by(|count, length| self.impact(count, length), postings, lengths, matches, impacts);
        } else {
            add_by(self.tabled(), postings, lengths, matches, impacts);
        }
    }
}

#[inline(never)]
fn add_by(
    impact: impl Fn(u32, u32) -> i32,
    postings: &[Pair],
    lengths: &[u32],
    matches: &mut [i32],
    impacts: &mut Vec<i32>,
) {
    // One check of a place then serves both.
    let matches = &mut matches[..lengths.len()];
    impacts.extend(postings.iter().map(|&Pair(place, count)| {
        let impact = impact(count, lengths[place as usize]);
        matches[place as usize] += impact;
        impact
    }));
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*};

    proptest! {
        #[test]
        fn a_table_gives_the_impacts_of_the_formula(
            worth in 0..500_000u32,
            per_length in 0..922u64 << 16,
            uses in vec((1..2 * COUNTS as u32, 0..2 * LENGTHS as u32), 64),
        ) {
            let term = Weighed { worth, per_length };
            let tabled = term.tabled();
            for (count, length) in uses {
                prop_assert_eq!(tabled(count, length), term.impact(count, length));
            }
        }
    }
}
