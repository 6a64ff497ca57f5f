//! The features that compare candidates with one another.

use super::Edition;
use super::dot::Widened;
use super::features::{Candidates, Feature, ONE, share};
use super::held::Held;
use super::scope::Scope;
use std::cell::RefCell;
use std::cmp::Reverse;

/// How many of the best candidates the others are compared with.
const LEADERS: usize = 5;

thread_local! {
    /// By term, a small count. All zero between uses.
    static COUNTS: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

/// The best candidates by [`promise`], the best first.
pub(super) struct Leaders {
    pub(super) rows: Vec<usize>,
    /// For each of them, its cosine with each row. Empty on words alone.
    pub(super) cosines: Vec<Vec<i16>>,
}

/// A plain score, which no weight changes.
pub(super) fn promise(found: &Candidates, row: usize) -> i64 {
    let spread = found.get(Feature::CosineSpread, row);
    let more = if found.edition >= Edition::V3 { spread / 2 } else { 0 };
    (found.get(Feature::MatchOfBest, row) + spread + more).into()
}

impl Scope {
    /// Calls `work` with how often each of the scope's terms is among these.
    pub(super) fn counting<T>(
        &self,
        terms: impl Iterator<Item = u32> + Clone,
        work: impl FnOnce(&[u8]) -> T,
    ) -> T {
        COUNTS.with_borrow_mut(|counts| {
            counts.resize(counts.len().max(self.vocabulary.len()), 0);
            terms.clone().for_each(|term| counts[term as usize] += 1);
            let done = work(counts);
            terms.for_each(|term| counts[term as usize] = 0);
            done
        })
    }

    /// Over a memory's distinct terms, the sum of their rarities times their counts, and the plain sum.
    /// `least` is the rarity of the commonest terms.
    #[inline]
    pub(super) fn rarities(&self, place: u32, counts: &[u8], least: u32) -> (i64, i64) {
        let (most, commonness) = (least + self.count().ilog2(), self.commonness.all());
        self.distinct(place).iter().fold((0, 0), |(counted, all), &term| {
            let rarity = i64::from(most - u32::from(commonness[term as usize]));
            (counted + rarity * i64::from(counts[term as usize]), all + rarity)
        })
    }
}

pub(super) fn agreement(found: &mut Candidates, scope: &Scope, places: &[u32]) -> Leaders {
    let mut leaders =
        Vec::from_iter((0..places.len()).map(|row| (Reverse(promise(found, row)), row)));
    if leaders.len() > LEADERS {
        leaders.select_nth_unstable(LEADERS);
        leaders.truncate(LEADERS);
    }
    leaders.sort_unstable();
    let leaders = Vec::from_iter(leaders.iter().map(|leader| leader.1));
    let leads = |row: usize| i64::from(leaders.contains(&row));
    let others = |row: usize| leaders.len() as i64 - leads(row);

    let leading = leaders.iter().flat_map(|&row| scope.distinct(places[row])).copied();
    scope.counting(leading, |holders| {
        found.fill(Feature::WordAgreement, |row| {
            let (shared, whole) = scope.rarities(places[row], holders, 0);
            share(shared - leads(row) * whole, whole * others(row))
        });
    });

    let with_vectors = leaders.iter().filter(|_| found.has_vector);
    let cosines = with_vectors
        .map(|&leader| scope.cosines(&Widened::new(scope.vector(places[leader])), places));
    let cosines = Vec::from_iter(cosines);
    if found.has_vector {
        found.fill(Feature::VectorAgreement, |row| {
            let with_others = leaders.iter().zip(&cosines).filter(|leader| *leader.0 != row);
            with_others
                .map(|leader| i64::from(leader.1[row]))
                .sum::<i64>()
                .checked_div(others(row))
                .unwrap_or(0)
        });
    }
    Leaders { rows: leaders, cosines }
}

/// A newer candidate restates an older one if it has as much authority, holds its telling query
/// terms, and opens with the same pieces for at least half of the shorter text.
pub(super) fn restatement(found: &mut Candidates, scope: &Scope, places: &[u32], held: &[Held]) {
    let text = |row: usize| scope.sequence(places[row]);
    // Half of three pieces or more is at least two, so such texts are compared only if those match.
    let start = |row: usize| match *text(row) {
        [first, second, _, ..] => u64::from(first) << 32 | u64::from(second),
        _ => u64::MAX,
    };
    let telling = (0..places.len()).filter(|&row| held[row].telling != 0);
    let mut rows = Vec::from_iter(telling.map(|row| (start(row), row)));
    rows.sort_unstable_by_key(|row| row.0);
    let short = &rows[rows.partition_point(|row| row.0 < u64::MAX)..];
    let mut restated = vec![0; places.len()];
    for group in rows.chunk_by(|a, b| a.0 == b.0) {
        let rivals = if group[0].0 == u64::MAX { [&rows[..], &[]] } else { [group, short] };
        for &(_, old) in group {
            let opening = |&(_, new): &(u64, usize)| {
                let [doc, newer] = [old, new].map(|row| &scope.docs[places[row] as usize]);
                let may_restate = newer.age() > doc.age() && newer.authority() >= doc.authority();
                may_restate.then(|| (opening(text(old), text(new)), Reverse(new)))
            };
            let holds_its_terms =
                |new: &&(u64, usize)| held[old].telling & !held[new.1].telling == 0;
            let best =
                rivals.into_iter().flatten().filter(holds_its_terms).filter_map(opening).max();
            if let Some((opening, Reverse(new))) = best.filter(|best| best.0 >= i64::from(ONE / 2))
            {
                restated[old] = opening;
                found.restaters.push((old, new));
            }
        }
    }
    found.restaters.sort_unstable();
    found.fill(Feature::Restated, |row| restated[row]);
}

pub(super) fn opening(a: &[u32], b: &[u32]) -> i64 {
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    share(same as i64, a.len().min(b.len()) as i64)
}
