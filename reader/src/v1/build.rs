//! Builds the inverted index. Its long lists go straight to their destination, which may be a file.

use super::index::{Growth, Place, Scope, TermIndex, join_threads};
use super::priors::contrast;
use super::ranking::seniority;
use super::terms::for_each_word;
use crate::vocabulary::{Run, Vocabulary, runs};
use crate::{bm25, terms};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use slotwise_columns::{Destination, Dictionary, Lists, ListsFilling, Pair};
use slotwise_corpus::{Authority, Memories};
use std::io;
use std::ops::Range;

/// Memories whose impacts one thread works out at a time, and such runs between two writes.
const RUN: usize = 2048;
const RUNS_IN_A_ROUND: usize = 16;

/// Where a memory goes. Names are replaced by numbers, which sort much faster.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SortKey {
    scope: u32,
    /// 0 for none.
    thread: u32,
    has_position: bool,
    position: u64,
    epoch: u64,
    number: u32,
    authority: Authority,
}

fn in_order(memories: &Memories) -> Vec<SortKey> {
    let mut threads = Dictionary::default();
    let mut sorted = Vec::from_iter((0..memories.len()).map(|number| {
        let memory = memories.brief(number);
        SortKey {
            scope: memories.scope_number(number) as u32,
            thread: memory.thread.map_or(0, |name| threads.intern(name).0 + 1),
            has_position: memory.position.is_some(),
            position: memory.position.unwrap_or(0),
            epoch: memory.epoch,
            number: number as u32,
            authority: memory.authority,
        }
    }));
    sorted.par_sort_unstable();
    sorted
}

/// The places, with all that needs no words; the scopes; and their threads.
fn arrange(sorted: &[SortKey]) -> (Vec<Place>, Vec<Scope>, Vec<Pair>) {
    let mut places = Vec::from_iter(sorted.iter().map(|memory| Place {
        number: memory.number,
        scope: memory.scope,
        ..Place::default()
    }));
    let mut by_precedence =
        Vec::from_iter(sorted.iter().zip(0u32..).map(|(memory, place)| {
            (seniority(memory.authority, memory.epoch, memory.number), place)
        }));
    by_precedence.par_sort_unstable();
    for ((_, place), rank) in by_precedence.into_iter().zip(0..) {
        places[place as usize].precedence = rank;
    }
    let mut scopes = Vec::new();
    let mut threads = Vec::new();
    let mut start = 0;
    for scope in sorted.chunk_by(|a, b| a.scope == b.scope) {
        let range = start..start + scope.len();
        let first_thread = threads.len();
        let follows = |place: usize| {
            sorted[place].thread != 0 && sorted[place].thread == sorted[place - 1].thread
        };
        threads.extend(join_threads(&mut places, range.clone(), follows));
        scopes.push(Scope::new(range.clone(), first_thread..threads.len()));
        start = range.end;
    }
    (places, scopes, threads)
}

/// By place.
struct Counts {
    terms: Lists<Pair>,
    /// Only the terms that stand more than once.
    repeats: Lists<Pair>,
    lengths: Vec<u32>,
}

#[derive(Default)]
struct CountsOfRun {
    terms: Vec<Pair>,
    repeats: Vec<Pair>,
    /// Each memory's length, and how many of each of the above it has.
    sizes: Vec<[u32; 3]>,
}

fn count_terms(
    memories: &Memories,
    places: &[Place],
    vocabulary: &mut Vocabulary,
    destination: Destination,
) -> io::Result<Counts> {
    let words = |place: usize, run: &mut Run| {
        let memory = memories.brief(places[place].number as usize);
        memory
            .query
            .into_iter()
            .chain([memory.text])
            .for_each(|text| for_each_word(text, |word| run.push(word, false)));
    };
    let count = |terms: &mut [u32], run: &mut CountsOfRun| {
        let before = [run.terms.len(), run.repeats.len()];
        terms.sort_unstable();
        run.terms.extend(terms.chunk_by(u32::eq).map(|same| Pair(same[0], same.len() as u32)));
        run.repeats.extend(run.terms[before[0]..].iter().filter(|term| term.1 > 1));
        run.sizes.push(
            [terms.len(), run.terms.len() - before[0], run.repeats.len() - before[1]]
                .map(|size| size as u32),
        );
    };
    let mut terms = ListsFilling::new(destination)?;
    let mut repeats = ListsFilling::new(destination)?;
    let mut lengths = Vec::new();
    vocabulary.cut(
        places.len(),
        |word| terms::stem(word).into_owned(),
        words,
        count,
        |run| {
            lengths.extend(run.sizes.iter().map(|size| size[0]));
            terms.extend(&run.terms, run.sizes.iter().map(|size| size[1]))?;
            repeats.extend(&run.repeats, run.sizes.iter().map(|size| size[2]))
        },
    )?;
    Ok(Counts { terms: terms.finish()?, repeats: repeats.finish()?, lengths })
}

/// Turns counts into impacts. Also gives each term's greatest.
fn weigh(
    Counts { terms, lengths, .. }: Counts,
    scopes: &[Scope],
    vocabulary: usize,
    destination: Destination,
) -> io::Result<(Lists<Pair>, Vec<u32>)> {
    let Lists::Joined { starts, items } = terms else {
        unreachable!("they were filled end to end")
    };
    let of =
        |places: Range<usize>| &items[starts[places.start] as usize..starts[places.end] as usize];
    let mut impacts = destination.column(items.len());
    let mut max_impact = vec![0; vocabulary];
    let mut containing = vec![0u32; vocabulary];
    let mut idfs = vec![0; vocabulary];
    let mut unwritten = Vec::new();
    for scope in scopes.iter().map(Scope::places) {
        let mut present = Vec::new();
        for &Pair(term, _) in of(scope.clone()) {
            present.extend((containing[term as usize] == 0).then_some(term as usize));
            containing[term as usize] += 1;
        }
        let mut by_count = FxHashMap::default();
        for term in present {
            let count = std::mem::take(&mut containing[term]);
            idfs[term] =
                *by_count.entry(count).or_insert_with(|| bm25::idf(scope.len(), count as usize));
        }
        let total = lengths[scope.clone()].iter().map(|&length| u64::from(length)).sum();
        let weigh_run = |places: Range<usize>| {
            let mut impacts = Vec::with_capacity(of(places.clone()).len());
            for place in places {
                let impact = |&Pair(term, count): &Pair| {
                    Pair(
                        term,
                        bm25::impact(
                            idfs[term as usize],
                            count,
                            lengths[place],
                            scope.len(),
                            total,
                        ),
                    )
                };
                impacts.extend(of(place..place + 1).iter().map(impact));
            }
            impacts
        };
        for round in runs(scope.clone(), RUN * RUNS_IN_A_ROUND) {
            for run in
                Vec::from_iter(runs(round, RUN)).into_par_iter().map(weigh_run).collect::<Vec<_>>()
            {
                for &Pair(term, impact) in run.iter() {
                    max_impact[term as usize] = impact.max(max_impact[term as usize]);
                }
                unwritten.extend(run);
                if unwritten.len() >= RUN {
                    impacts.extend(&std::mem::take(&mut unwritten))?;
                }
            }
        }
    }
    impacts.extend(&unwritten)?;
    Ok((Lists::Joined { items: impacts.finish()?, starts }, max_impact))
}

/// How a scope grew, epoch by epoch.
fn growth(epochs: &[u64], lengths: &[u32]) -> Vec<Growth> {
    let mut by_epoch = FxHashMap::<u64, Growth>::default();
    for (&epoch, &length) in epochs.iter().zip(lengths) {
        let added = by_epoch.entry(epoch).or_insert(Growth { epoch, memories: 0, length: 0 });
        (added.memories, added.length) = (added.memories + 1, added.length + u64::from(length));
    }
    let mut steps = Vec::from_iter(by_epoch.into_values());
    steps.sort_unstable_by_key(|step| step.epoch);
    for at in 1..steps.len() {
        steps[at].memories += steps[at - 1].memories;
        steps[at].length += steps[at - 1].length;
    }
    steps
}

impl Place {
    /// `oldest` is its scope's first epoch, and `now` all of the scope that is read.
    pub(super) fn set_traits(&mut self, length: u32, epoch: u64, oldest: u64, now: &Growth) {
        self.length = contrast(u128::from(length) * u128::from(now.memories), now.length.into());
        self.recency = contrast((epoch - oldest).into(), (now.epoch - epoch).into());
    }
}

impl TermIndex {
    pub(crate) fn new(memories: &Memories) -> Self {
        Self::build(memories, Destination::Heap).expect("the heap takes every write")
    }

    pub(crate) fn build(memories: &Memories, destination: Destination) -> io::Result<Self> {
        let sorted = in_order(memories);
        let (mut places, scopes, threads) = arrange(&sorted);
        let epochs = Vec::from_iter(sorted.iter().map(|memory| memory.epoch));
        drop(sorted);
        let mut vocabulary = Vocabulary::default();
        let counts = count_terms(memories, &places, &mut vocabulary, destination)?;
        let mut steps = Vec::new();
        for scope in scopes.iter().map(Scope::places) {
            let grown = growth(&epochs[scope.clone()], &counts.lengths[scope.clone()]);
            for at in scope {
                places[at].set_traits(
                    counts.lengths[at],
                    epochs[at],
                    grown[0].epoch,
                    &grown[grown.len() - 1],
                );
            }
            steps.push(grown);
        }
        let mut index = Self::of(memories.len(), places, vocabulary);
        index.scope_names = memories.scopes().iter().collect();
        index.scopes = scopes.into();
        index.threads = threads.into();
        index.growth = Lists::Apart(steps);
        index.epochs = destination.keep(epochs)?;
        index.lengths = destination.keep(counts.lengths.clone())?;
        index.repeats = counts.repeats.invert(index.vocabulary.len(), destination)?;
        let (terms_by_place, max_impact) =
            weigh(counts, index.scopes.all(), index.vocabulary.len(), destination)?;
        index.places_by_term = terms_by_place.invert(index.vocabulary.len(), destination)?;
        Ok(Self { terms_by_place, max_impact: max_impact.into(), ..index })
    }
}
