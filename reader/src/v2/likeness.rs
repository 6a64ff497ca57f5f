//! The features that compare candidates with one another.

use super::dot::{Backend, Widened, cosine};
use super::features::{Candidates, Feature, ONE};
use super::gather::{Held, share};
use super::index::Scope;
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
        holders.resize(holders.len().max(scope.terms.len()), 0);
        let leading = || leaders.iter().flat_map(|&row| scope.distinct(places[row]));
        leading().for_each(|&term| holders[term as usize] += 1);
        let size = scope.docs.len().ilog2();
        found.fill(Feature::WordAgreement, |row| {
            let (mut shared, mut whole) = (0, 0);
            for &term in scope.distinct(places[row]) {
                let rarity = i64::from(size - u32::from(scope.commonness[term as usize]));
                (shared, whole) =
                    (shared + rarity * i64::from(holders[term as usize]), whole + rarity);
            }
            share(shared - leads(row) * whole, whole * others(row))
        });
        leading().for_each(|&term| holders[term as usize] = 0);
    });

    if found.has_vector {
        let mut sums = vec![0; places.len()];
        for &leader in &leaders {
            let (vector, mut row) = (Widened::new(scope.vector(places[leader])), 0);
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
    let telling = (0..places.len()).filter(|&row| held[row].telling != 0);
    let mut rows = Vec::from_iter(telling.map(|row| (scope.sequence(places[row]).first(), row)));
    rows.sort_unstable();
    let mut restated = vec![0; places.len()];
    for group in rows.chunk_by(|a, b| a.0 == b.0) {
        for &(_, old) in group {
            let (doc, text) = (&scope.docs[places[old] as usize], scope.sequence(places[old]));
            let mut restater = None;
            for &(_, new) in
                group.iter().filter(|new| held[old].telling & !held[new.1].telling == 0)
            {
                let (newer, other) =
                    (&scope.docs[places[new] as usize], scope.sequence(places[new]));
                if newer.age() > doc.age() && newer.authority >= doc.authority {
                    let same = text.iter().zip(other).take_while(|(a, b)| a == b).count();
                    let opening = share(same as i64, text.len().min(other.len()) as i64);
                    if opening >= i64::from(ONE / 2) && opening > restated[old] {
                        (restated[old], restater) = (opening, Some((old, new)));
                    }
                }
            }
            found.restaters.extend(restater);
        }
    }
    found.restaters.sort_unstable();
    found.fill(Feature::Restated, |row| restated[row]);
}
