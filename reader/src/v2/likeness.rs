//! The features that compare candidates with one another.

use super::dot::{Backend, Widened, cosine};
use super::features::{Candidates, Feature, ONE, share};
use super::held::Held;
use super::scope::Scope;
use std::cell::RefCell;
use std::cmp::Reverse;

/// How many of the best candidates the others are compared with.
const LEADERS: usize = 5;

thread_local! {
    /// By term, how many leaders hold it. All zero between readings.
    static HOLDERS: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn agreement(found: &mut Candidates, scope: &Scope, places: &[u32]) {
    let promise =
        |row| found.get(Feature::MatchOfBest, row) + found.get(Feature::CosineSpread, row);
    let mut leaders = Vec::from_iter((0..places.len()).map(|row| (Reverse(promise(row)), row)));
    if leaders.len() > LEADERS {
        leaders.select_nth_unstable(LEADERS);
    }
    let leaders = Vec::from_iter(leaders.iter().take(LEADERS).map(|leader| leader.1));
    let leads = |row: usize| i64::from(leaders.contains(&row));
    let others = |row: usize| leaders.len() as i64 - leads(row);

    HOLDERS.with_borrow_mut(|holders| {
        holders.resize(holders.len().max(scope.vocabulary.len()), 0);
        let leading = || leaders.iter().flat_map(|&row| scope.distinct(places[row]));
        for &term in leading() {
            holders[term as usize] += 1;
        }
        let size = scope.docs.len().ilog2();
        let commonness = scope.commonness.all();
        found.fill(Feature::WordAgreement, |row| {
            let mut shared = 0;
            let mut whole = 0;
            for &term in scope.distinct(places[row]) {
                let rarity = i64::from(size - u32::from(commonness[term as usize]));
                shared += rarity * i64::from(holders[term as usize]);
                whole += rarity;
            }
            share(shared - leads(row) * whole, whole * others(row))
        });
        for &term in leading() {
            holders[term as usize] = 0;
        }
    });

    if found.has_vector {
        let mut sums = vec![0; places.len()];
        for &leader in &leaders {
            let vector = Widened::new(scope.vector(places[leader]));
            let mut row = 0;
            Backend::fastest().dots(
                &vector,
                places.iter().map(|&place| scope.vector(place)),
                |dot| {
                    let likeness = cosine(
                        dot,
                        vector.inverse_length,
                        scope.inverse_lengths[places[row] as usize],
                    );
                    sums[row] += if row == leader { 0 } else { i64::from(likeness) };
                    row += 1;
                },
            );
        }
        found.fill(Feature::VectorAgreement, |row| sums[row].checked_div(others(row)).unwrap_or(0));
    }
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

fn opening(a: &[u32], b: &[u32]) -> i64 {
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    share(same as i64, a.len().min(b.len()) as i64)
}
