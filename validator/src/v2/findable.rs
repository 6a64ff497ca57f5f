//! `S10`: a memory that its own words found is still found by them.

use super::change::Change;
use rayon::prelude::*;
use slotwise_merkle::keccak_joined;
use slotwise_reader::Library;
use slotwise_reader::v2::{Asking, BoundRanker, Query};
use std::collections::BTreeSet;

const SAMPLE: u8 = 16;
/// Of the memories that a patch names or reweighs.
const MOST_NAMED: usize = 128;
/// The first places. A term is rare if all that hold it fit there.
const TOP: usize = 3;

/// A memory's own text, and its rarest term if that is rare. Both are read on words alone, since
/// its own vector would always find it.
pub fn searches_for(
    library: &Library,
    bound: &BoundRanker,
    number: usize,
) -> impl Iterator<Item = Query> + use<> {
    let memory = library.memory(number);
    let by_text = bound.index.query(bound.spec(), Asking::new(memory.text(), memory.scope()));
    [by_text].into_iter().chain(bound.index.rarest_term_query(number, TOP))
}

fn lot(seed: &[u8], number: u64) -> u64 {
    let hash = keccak_joined(&[b"findable", seed, &number.to_be_bytes()]);
    u64::from_be_bytes(std::array::from_fn(|at| hash[at]))
}

fn suspects(change: &Change, seed: &[u8]) -> BTreeSet<usize> {
    let after = change.after;
    let index = &change.after.index;
    let mut named = change.remarked.clone();
    named.extend(change.rekeyed.iter().filter_map(|key| index.by_cell(key.cell)));
    let holders = change.reweighed.iter().flat_map(|&hash| index.holders(hash));
    named.extend(holders.map(|term| term.1).filter(|holders| holders.len() <= TOP).flatten());
    let mut named = Vec::from_iter(named.into_iter().filter(|&number| after.returns(number)));
    if named.len() > MOST_NAMED {
        named.sort_by_cached_key(|&number| lot(seed, number as u64));
        named.truncate(MOST_NAMED);
    }
    let drawn =
        (0..SAMPLE).filter_map(|turn| lot(seed, turn.into()).checked_rem(index.len() as u64));
    drawn.map(|number| number as usize).chain(named).collect()
}

/// Whether its text is among the first results, and whether it gives way to another memory.
fn search(bound: &BoundRanker, query: &Query, number: usize) -> (bool, bool) {
    let ranked = bound.reading().rank(query);
    let has_its_text =
        |&row: &usize| bound.index.have_one_text(ranked.found.numbers[row] as usize, number);
    let row = (0..ranked.found.len()).find(has_its_text);
    (ranked.top(TOP).iter().any(has_its_text), row.is_some_and(|row| ranked.found.gives_way(row)))
}

/// Whether the change can alter a reading on words alone at all.
fn reaches(change: &Change, query: &Query) -> bool {
    let old = &change.before.ranker;
    let new = &change.after.ranker;
    let is_in_scope = |&number: &usize| Some(change.after.index.scope_of(number)) == query.scope();
    (old.weights, old.floor, &old.trees) != (new.weights, new.floor, &new.trees)
        || change.relinked
        || change.remarked.iter().any(is_in_scope)
        || change.reweighed.union(&change.rebridged).any(|&hash| query.has(hash))
        || change.rekeyed.iter().any(|key| key.draws(query))
}

/// `seed` is the shard's id, or with no shard the parent root.
pub(super) fn loses_a_memory(library: &Library, change: &Change, seed: &[u8]) -> bool {
    let Change { before, after, .. } = *change;
    suspects(change, seed).into_par_iter().filter(|&number| after.returns(number)).any(|number| {
        searches_for(library, after, number).any(|query| {
            reaches(change, &query)
                && search(after, &query, number) == (false, false)
                && search(before, &query, number).0
        })
    })
}
