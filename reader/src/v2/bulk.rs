//! The index of a whole corpus, written to a file a scope at a time. It holds what adding the
//! memories one by one would.

use super::doc::Doc;
use super::index::{RankIndex, VectorFault, Vectors};
use super::near;
use super::scope::{NONE, Scope, digest};
use super::terms::{self, Role};
use crate::names::Names;
use crate::vocabulary::{MARKED, Run};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use slotwise_columns::{
    Column, Destination, Dictionary, Directory, DirectoryReader, ListsFilling, Pair,
};
use slotwise_corpus::{Memories, Memory};
use slotwise_state::MemoryId;
use std::collections::hash_map::Entry;
use std::io;

/// Memories that are parsed together, in parallel.
const ROUND: usize = 4096;
/// A scope with fewer memories is built on the heap.
const LARGE_SCOPE: usize = if cfg!(test) { 8 } else { 20_000 };

/// The memory, if it has a field that its brief lacks.
fn with_extras(memories: &Memories, number: usize) -> Option<Box<Memory>> {
    memories.brief(number).has_extras.then(|| memories.read(number).into_owned().into())
}

/// The few memories that settle the vectors' size and model, or show that they cannot be read.
fn witnesses(memories: &Memories) -> (Vec<u32>, bool) {
    let mut vectors = Vectors::default();
    let mut witnesses = Vec::new();
    for first in (0..memories.len()).step_by(ROUND) {
        let round = first..memories.len().min(first + ROUND);
        let parsed: Vec<_> =
            round.clone().into_par_iter().map(|number| with_extras(memories, number)).collect();
        // With no extras, a memory can be at fault only for lacking a vector.
        for (number, memory) in round.zip(parsed) {
            if memory.is_some() || number == 0 || vectors.dimensions.is_some() {
                let before = vectors.model.is_some();
                let is_sound = vectors
                    .admit(
                        &memory
                            .map_or_else(|| memories.read(number).into_owned(), |memory| *memory),
                    )
                    .is_ok();
                witnesses.extend(
                    (number == 0 || !is_sound || before != vectors.model.is_some())
                        .then_some(number as u32),
                );
                if !is_sound {
                    return (witnesses, false);
                }
            }
        }
    }
    (witnesses, true)
}

#[derive(Default)]
struct WordsOfRun {
    words: Vec<u32>,
    counts: Vec<Pair>,
    /// How many pieces and distinct terms each memory has.
    sizes: Vec<Pair>,
    seen: FxHashMap<u32, usize>,
}

impl WordsOfRun {
    fn add(terms: &mut [u32], run: &mut Self) {
        let first_word = run.words.len();
        let first_count = run.counts.len();
        run.seen.clear();
        for term in terms {
            run.words.extend((*term < MARKED).then_some(*term));
            match run.seen.entry(*term % MARKED) {
                Entry::Occupied(known) => run.counts[*known.get()].1 += 1,
                Entry::Vacant(new) => {
                    new.insert(run.counts.len());
                    run.counts.push(Pair(*term % MARKED, 1));
                }
            }
        }
        run.sizes.push(Pair(
            (run.words.len() - first_word) as u32,
            (run.counts.len() - first_count) as u32,
        ));
        run.words.extend(run.counts[first_count..].iter().map(|count| count.0));
    }
}

impl Scope {
    /// Gives each memory's digest.
    fn add_docs(
        &mut self,
        memories: &Memories,
        numbers: &[u32],
        destination: Destination,
    ) -> io::Result<Vec<([u8; 16], u32)>> {
        let mut digests = Vec::with_capacity(numbers.len());
        let mut vectors = None;
        self.docs.growing().reserve(numbers.len());
        let prepare = |&number: &u32| {
            let memory = memories.brief(number as usize);
            let whole = with_extras(memories, number as usize);
            let (speaker, time) =
                whole.as_ref().map_or((None, None), |whole| (whole.speaker(), whole.time()));
            (
                Doc::new(number, MemoryId::of(memory.id), &memory, speaker, time),
                memory.id,
                digest(memory.text),
                whole,
            )
        };
        for round in numbers.chunks(ROUND) {
            let mut padded = Vec::new();
            for (doc, id, digest, whole) in round.par_iter().map(prepare).collect::<Vec<_>>() {
                digests.push((digest, self.docs.len() as u32));
                self.push_doc(doc, id);
                for vector in whole.iter().filter_map(|whole| whole.vector()) {
                    self.push_vector(vector, &mut padded);
                }
            }
            vectors
                .get_or_insert_with(|| destination.column(numbers.len() * self.stride))
                .extend(&padded)?;
        }
        self.vectors = vectors.map_or(Ok(Column::default()), |vectors| vectors.finish())?;
        Ok(digests)
    }

    fn link_copies(&mut self, mut digests: Vec<([u8; 16], u32)>) {
        digests.par_sort_unstable_by_key(|copy| u128::from_ne_bytes(copy.0));
        for (text, copies) in (0..).zip(digests.chunk_by_mut(|a, b| a.0 == b.0)) {
            copies.sort_unstable_by(|a, b| self.seniority(a.1, b.1));
            self.has_copies.growing().push((copies.len() > 1).into());
            copies.iter().fold(NONE, |senior, &(_, place)| {
                let doc = &mut self.docs.growing()[place as usize];
                doc.text = text;
                doc.senior_copy = senior;
                place
            });
        }
    }

    /// Places are in the order of ids, which settles what position and age leave.
    fn link_threads(&mut self, memories: &Memories) {
        let docs = self.docs.growing();
        let mut names = Dictionary::default();
        let mut members = Vec::new();
        for (place, doc) in (0u32..).zip(docs.iter()) {
            let memory = memories.brief(doc.number as usize);
            let thread = memory.thread.map(|name| names.intern(name).0);
            self.thread_of.growing().push(thread.unwrap_or(NONE));
            members.extend(thread.map(|thread| (thread, place, memory.position)));
        }
        members.par_sort_unstable_by(|a, b| {
            let rest = |place: u32| (docs[place as usize].age(), place);
            (a.0, a.2).cmp(&(b.0, b.2)).then_with(|| rest(a.1).cmp(&rest(b.1)))
        });
        for thread in members.chunk_by(|a, b| a.0 == b.0) {
            for [(_, before, _), (_, after, _)] in thread.array_windows() {
                docs[*before as usize].beside[1] = *after;
                docs[*after as usize].beside[0] = *before;
            }
            self.threads.add_list();
            thread.iter().for_each(|member| self.threads.push(self.threads.len() - 1, member.1));
        }
    }

    fn add_words(
        &mut self,
        memories: &Memories,
        numbers: &[u32],
        destination: Destination,
    ) -> io::Result<()> {
        let cut = |place: usize, run: &mut Run| {
            let memory = memories.brief(numbers[place] as usize);
            for text in memory.query.into_iter().chain([memory.text]) {
                terms::for_each_word(text, |word, role| run.push(word, role == Role::Compound));
            }
        };
        let mut words = destination.scratch()?;
        let mut counts = ListsFilling::new(destination)?;
        let mut start = 0;
        let mut docs = self.docs.growing().iter_mut();
        self.vocabulary.cut(numbers.len(), terms::term, cut, WordsOfRun::add, |run| {
            for (&Pair(pieces, distinct), doc) in run.sizes.iter().zip(&mut docs) {
                doc.start = start;
                doc.distinct = distinct;
                start += u64::from(pieces + distinct);
                self.lengths.growing().push(pieces);
                self.total_length += u64::from(pieces);
                self.longest = self.longest.max(pieces.into());
            }
            words.extend(&run.words)?;
            counts.extend(&run.counts, run.sizes.iter().map(|size| size.1))
        })?;
        self.docs = destination.keep(std::mem::take(self.docs.growing()))?;
        self.words = words.finish()?;
        self.postings = counts.finish()?.invert(self.vocabulary.len(), destination)?;
        let terms = 0..self.vocabulary.len();
        self.signatures =
            terms.clone().map(|term| near::signature(self.vocabulary.term(term as u32))).collect();
        self.commonness = terms.map(|term| self.postings.len_of(term).ilog2() as u8).collect();
        Ok(())
    }

    fn in_bulk(memories: &Memories, numbers: &[u32], destination: Destination) -> io::Result<Self> {
        let mut scope = Self::default();
        let digests = scope.add_docs(memories, numbers, destination)?;
        scope.link_copies(digests);
        scope.link_threads(memories);
        scope.add_words(memories, numbers, destination).map(|()| scope)
    }
}

/// Scopes are numbered in the order of their first memories, as they are when those are added.
pub(crate) fn save(memories: &Memories, directory: &mut Directory) -> io::Result<()> {
    let (witnesses, is_sound) = witnesses(memories);
    directory.add(&Column::from(witnesses))?;
    if !is_sound {
        return Ok(());
    }
    let writer = directory.writer;
    let mut names = Dictionary::default();
    let mut members = Vec::<Vec<u32>>::new();
    let homes = Column::from_iter((0..memories.len()).map(|number| {
        let (scope, is_new) = names.intern(memories.scope(number));
        members.extend(is_new.then(Vec::new));
        members[scope as usize].push(number as u32);
        Pair(scope, members[scope as usize].len() as u32 - 1)
    }));
    directory.add(&names)?;
    directory.add(&{ homes })?;
    let save_scope = |numbers: &Vec<u32>| {
        let destination =
            if numbers.len() < LARGE_SCOPE { Destination::Heap } else { Destination::File(writer) };
        let mut own = Directory::new(writer);
        own.add(&Scope::in_bulk(memories, numbers, destination)?).map(|()| own)
    };
    let scopes = members.par_iter().map(save_scope).collect::<io::Result<Vec<_>>>()?;
    directory.add(&scopes.first().map_or(0, Directory::len))?;
    for scope in scopes {
        directory.extend(scope);
    }
    Ok(())
}

impl RankIndex {
    pub(crate) fn open(
        mut entries: DirectoryReader,
        memories: &Memories,
        names: &Names,
    ) -> Result<Self, VectorFault> {
        let (witnesses, mut vectors): (Column<u32>, _) = (entries.take(), Vectors::default());
        witnesses
            .all()
            .iter()
            .try_for_each(|&number| vectors.admit(&memories.read(number as usize)))?;
        let (scope_names, homes, entries_of_a_scope): (Dictionary, _, _) =
            (entries.take(), entries.take(), entries.take());
        let file = super::index::InFile {
            scopes: entries,
            entries_of_a_scope,
            names: names.clone(),
            memories: memories.clone(),
        };
        Ok(Self::in_file(file, scope_names, homes, vectors))
    }
}
