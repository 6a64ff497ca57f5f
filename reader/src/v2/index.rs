//! Memories made searchable, one at a time or all at once. Nothing here depends on the order in
//! which they came, and no weight is computed ahead, so adding one costs only its own terms.

use super::dot::{LANES, inverse_length};
use super::near;
use super::terms::{self, Role};
use crate::v1::cells::member_cell;
use crate::v1::terms::hash;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};
use slotwise_corpus::{Authority, Memory, Time, Vector};
use slotwise_state::MemoryId;
use std::cmp::Ordering;

/// No memory, thread or term.
pub(super) const NONE: u32 = u32::MAX;
/// Memories that are cut into words together, in parallel.
const ROUND: usize = 4096;

/// Why a memory or a query cannot be read under `recall-v2`.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum VectorFault {
    #[error("{0:?}: {1}")]
    Field(String, String),
    /// Embedding the file mends it.
    #[error("{0:?} has no vector, but memories of the corpus have one")]
    Missing(String),
    #[error("{0:?} has a vector of {1} numbers, but the memories' have {2}")]
    Size(String, usize, usize),
    #[error("{0:?} has a vector of the model {1:?}, but the memories' are of {2:?}")]
    Model(String, String, String),
}

/// One memory of a scope. Its index among them is its *place*.
#[derive(Debug, Clone)]
pub(super) struct Doc {
    pub(super) number: u32,
    pub(super) id: Box<str>,
    /// Its authority, age and the start of its id as numbers, which settle nearly every tie.
    standing: [u128; 2],
    memory_id: MemoryId,
    pub(super) authority: Authority,
    pub(super) epoch: u64,
    pub(super) time: Option<Time>,
    position: Option<u64>,
    /// The hash of the first term of its speaker's name, or 0.
    pub(super) speaker: u32,
    pub(super) holds_question: bool,
    pub(super) is_question: bool,
    /// The places before and after it in its thread.
    pub(super) beside: [u32; 2],
    /// Which text it has, and the next more senior memory with the same.
    pub(super) text: u32,
    pub(super) senior_copy: u32,
    /// Where its terms start in the scope's `sequences` and `distinct`, and how many are distinct.
    starts: (usize, usize, u32),
}

impl Doc {
    /// Of two memories, the one with the greater age is the newer.
    pub(super) fn age(&self) -> (u64, Option<i64>) {
        (self.epoch, self.time.map(|time| time.seconds))
    }

    /// `Less` if this one wins a tie with the other.
    #[inline]
    pub(super) fn seniority(&self, other: &Self) -> Ordering {
        let ([age, id], [other_age, other_id]) = (self.standing, other.standing);
        other_age.cmp(&age).then(id.cmp(&other_id)).then_with(|| self.id.cmp(&other.id))
    }

    fn thread_order(&self) -> (Option<u64>, (u64, Option<i64>), &str) {
        (self.position, self.age(), &self.id)
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Scope {
    pub(super) docs: Vec<Doc>,
    /// By place, apart from `docs` because every posting needs them.
    pub(super) lengths: Vec<u32>,
    pub(super) thread_of: Vec<u32>,
    pub(super) total_length: u64,
    /// The least and the greatest epoch, and the same for times.
    pub(super) epochs: Option<(u64, u64)>,
    pub(super) times: Option<(i64, i64)>,
    /// Each thread's places, in order.
    pub(super) threads: Vec<Vec<u32>>,
    thread_names: FxHashMap<Box<str>, u32>,
    /// For each text: its index, and its most junior copy.
    texts: FxHashMap<[u8; 16], (u32, u32)>,
    pub(super) has_copies: Vec<bool>,

    pub(super) by_term: FxHashMap<Box<str>, u32>,
    /// Saves stemming a word twice.
    pub(super) by_word: FxHashMap<Box<str>, u32>,
    /// By term: its text, hash and signature, and the places that hold it with how often.
    pub(super) terms: Vec<Box<str>>,
    pub(super) hashes: Vec<u32>,
    pub(super) signatures: Vec<u32>,
    pub(super) postings: Vec<Vec<(u32, u32)>>,
    /// By term: the index of the highest bit of how many memories hold it.
    pub(super) commonness: Vec<u8>,
    sequences: Vec<u32>,
    distinct: Vec<u32>,

    vectors: Vec<i8>,
    pub(super) stride: usize,
    pub(super) inverse_lengths: Vec<u32>,
}

/// What can be worked out about a memory without the index.
struct Prepared {
    words: String,
    ends: Vec<(usize, Role)>,
    memory_id: MemoryId,
    digest: [u8; 16],
    speaker: u32,
}

impl Prepared {
    fn new(memory: &Memory) -> Self {
        let (mut words, mut ends) = (String::new(), Vec::new());
        for text in memory.query().into_iter().chain([memory.text()]) {
            terms::for_each_word(text, |word, role| {
                words.push_str(word);
                ends.push((words.len(), role));
            });
        }
        let digest = Sha256::digest(memory.text());
        let speaker =
            memory.speaker().and_then(|name| terms::terms(name).first().map(|term| hash(term)));
        let (memory_id, digest) = (MemoryId::of(memory.id()), std::array::from_fn(|at| digest[at]));
        Self { words, ends, memory_id, digest, speaker: speaker.unwrap_or(0) }
    }
}

fn standing(memory: &Memory) -> [u128; 2] {
    // Every time of RFC 3339 lies within 2^40 seconds of 1970.
    let time = memory.time().map_or(0, |time| (time.seconds + (1 << 40)) as u128);
    let age = (memory.authority() as u128) << 112 | u128::from(memory.epoch()) << 48 | time;
    let id = std::array::from_fn(|at| memory.id().as_bytes().get(at).copied().unwrap_or(0));
    [age, u128::from_be_bytes(id)]
}

fn widen<T: Ord + Copy>(range: &mut Option<(T, T)>, value: T) {
    *range =
        Some(range.map_or((value, value), |(least, most)| (value.min(least), value.max(most))));
}

impl Scope {
    fn intern(&mut self, word: &str) -> u32 {
        if let Some(&id) = self.by_word.get(word) {
            return id;
        }
        let id = *self.by_term.entry(terms::term(word).into()).or_insert_with_key(|term| {
            self.terms.push(term.clone());
            self.hashes.push(hash(term));
            self.signatures.push(near::signature(term));
            self.postings.push(Vec::new());
            self.commonness.push(0);
            self.terms.len() as u32 - 1
        });
        self.by_word.insert(word.into(), id);
        id
    }

    fn add_terms(&mut self, place: u32, prepared: &Prepared) -> (usize, usize, u32) {
        let (first, first_distinct, mut start) = (self.sequences.len(), self.distinct.len(), 0);
        for &(end, role) in &prepared.ends {
            let term = self.intern(&prepared.words[std::mem::replace(&mut start, end)..end]);
            self.sequences.extend((role != Role::Compound).then_some(term));
            let postings = &mut self.postings[term as usize];
            match postings.last_mut() {
                Some((last, count)) if *last == place => *count += 1,
                _ => {
                    postings.push((place, 1));
                    self.commonness[term as usize] = postings.len().ilog2() as u8;
                    self.distinct.push(term);
                }
            }
        }
        let length = self.sequences.len() - first;
        self.lengths.push(length as u32);
        self.total_length += length as u64;
        (first, first_distinct, (self.distinct.len() - first_distinct) as u32)
    }

    fn join_thread(&mut self, place: u32, name: &str) -> u32 {
        let thread = self.thread_names.get(name).copied().unwrap_or_else(|| {
            self.thread_names.insert(name.into(), self.threads.len() as u32);
            self.threads.push(Vec::new());
            self.threads.len() as u32 - 1
        });
        let (members, docs) = (&mut self.threads[thread as usize], &mut self.docs);
        let order = docs[place as usize].thread_order();
        let at = members.partition_point(|&other| docs[other as usize].thread_order() < order);
        let beside = [at.wrapping_sub(1), at].map(|at| members.get(at).copied().unwrap_or(NONE));
        members.insert(at, place);
        docs[place as usize].beside = beside;
        for (side, other) in beside.into_iter().enumerate().filter(|&(_, other)| other != NONE) {
            docs[other as usize].beside[1 - side] = place;
        }
        thread
    }

    /// Links a memory among those with its text, from the most junior to the most senior.
    fn join_copies(&mut self, place: u32, digest: [u8; 16]) {
        let (text, most_junior) =
            self.texts.entry(digest).or_insert((self.has_copies.len() as u32, NONE));
        match self.has_copies.get_mut(*text as usize) {
            Some(has_copies) => *has_copies = true,
            None => self.has_copies.push(false),
        }
        let (docs, mut junior, mut senior) = (&mut self.docs, NONE, *most_junior);
        while senior != NONE && docs[place as usize].seniority(&docs[senior as usize]).is_lt() {
            (junior, senior) = (senior, docs[senior as usize].senior_copy);
        }
        (docs[place as usize].text, docs[place as usize].senior_copy) = (*text, senior);
        *docs.get_mut(junior as usize).map_or(most_junior, |doc| &mut doc.senior_copy) = place;
    }

    fn push(&mut self, number: u32, memory: &Memory, prepared: &Prepared) -> u32 {
        const MARKS: [char; 3] = ['?', '？', '؟'];
        let (place, text) = (self.docs.len() as u32, memory.text());
        let starts = self.add_terms(place, prepared);
        self.docs.push(Doc {
            number,
            id: memory.id().into(),
            standing: standing(memory),
            memory_id: prepared.memory_id,
            authority: memory.authority(),
            epoch: memory.epoch(),
            time: memory.time(),
            position: memory.position(),
            speaker: prepared.speaker,
            holds_question: text.contains(MARKS),
            is_question: text.trim_ascii_end().ends_with(MARKS),
            beside: [NONE; 2],
            text: 0,
            senior_copy: NONE,
            starts,
        });
        let thread = memory.thread().map_or(NONE, |name| self.join_thread(place, name));
        self.thread_of.push(thread);
        self.join_copies(place, prepared.digest);
        widen(&mut self.epochs, memory.epoch());
        memory.time().into_iter().for_each(|time| widen(&mut self.times, time.seconds));
        if let Some(vector) = memory.vector().map(Vector::as_slice) {
            self.stride = vector.len().next_multiple_of(LANES);
            self.vectors.extend(vector);
            self.vectors.resize(self.docs.len() * self.stride, 0);
            self.inverse_lengths.push(inverse_length(vector));
        }
        place
    }

    /// A memory's pieces, in order.
    #[inline]
    pub(super) fn sequence(&self, place: u32) -> &[u32] {
        &self.sequences[self.docs[place as usize].starts.0..]
            [..self.lengths[place as usize] as usize]
    }

    /// Each of a memory's terms once, compounds included.
    #[inline]
    pub(super) fn distinct(&self, place: u32) -> &[u32] {
        let (_, first, count) = self.docs[place as usize].starts;
        &self.distinct[first..][..count as usize]
    }

    /// Empty if the memories have no vectors.
    #[inline]
    pub(super) fn vector(&self, place: u32) -> &[i8] {
        &self.vectors[place as usize * self.stride..][..self.stride]
    }

    pub(super) fn vectors(&self) -> impl Iterator<Item = &[i8]> {
        self.vectors.chunks_exact(self.stride.max(1))
    }
}

/// The index of `recall-v2`. A memory's *number* is how many were added before it.
#[derive(Debug, Clone, Default)]
pub struct RankIndex {
    pub(super) scopes: Vec<Scope>,
    pub(super) scope_names: FxHashMap<Box<str>, u32>,
    /// By number: its scope and its place there.
    pub(super) homes: Vec<(u32, u32)>,
    by_cell: FxHashMap<u32, u32>,
    /// The memories whose cells name another.
    by_memory_id: FxHashMap<MemoryId, u32>,
    dimensions: Option<usize>,
    model: Option<Box<str>>,
    newest_epoch: u64,
}

impl RankIndex {
    pub fn new(memories: &[Memory]) -> Result<Self, VectorFault> {
        let mut index = Self::default();
        for round in memories.chunks(ROUND) {
            let prepared: Vec<_> = round.par_iter().map(Prepared::new).collect();
            round
                .iter()
                .zip(&prepared)
                .try_for_each(|(memory, prepared)| index.add(memory, prepared))?;
        }
        Ok(index)
    }

    /// Adds a memory, whose id must be new. After an error the index is as it was.
    pub fn push(&mut self, memory: &Memory) -> Result<(), VectorFault> {
        self.add(memory, &Prepared::new(memory))
    }

    /// Refuses a vector that cannot be compared with the memories'. If they have none, any will do.
    pub fn check(
        &self,
        id: &str,
        vector: Option<&Vector>,
        model: Option<&str>,
    ) -> Result<(), VectorFault> {
        let Some(dimensions) = self.dimensions else { return Ok(()) };
        let size = vector.ok_or_else(|| VectorFault::Missing(id.to_owned()))?.as_slice().len();
        match model.zip(self.model()) {
            Some((theirs, ours)) if theirs != ours => {
                Err(VectorFault::Model(id.to_owned(), theirs.to_owned(), ours.to_owned()))
            }
            _ if size != dimensions => Err(VectorFault::Size(id.to_owned(), size, dimensions)),
            _ => Ok(()),
        }
    }

    fn add(&mut self, memory: &Memory, prepared: &Prepared) -> Result<(), VectorFault> {
        if let Some(fault) = memory.fault() {
            return Err(VectorFault::Field(memory.id().to_owned(), fault.to_owned()));
        }
        self.check(memory.id(), memory.vector(), memory.model())?;
        if let Some(vector) = memory.vector() {
            if self.dimensions.is_none() && !self.homes.is_empty() {
                return Err(VectorFault::Missing(self.doc(0).id.to_string()));
            }
            self.dimensions = Some(vector.as_slice().len());
            self.model = self.model.take().or_else(|| memory.model().map(Box::from));
        }
        let scope = self.scope_names.get(memory.scope()).copied().unwrap_or_else(|| {
            self.scope_names.insert(memory.scope().into(), self.scopes.len() as u32);
            self.scopes.push(Scope::default());
            self.scopes.len() as u32 - 1
        });
        let number = self.homes.len() as u32;
        self.homes.push((scope, self.scopes[scope as usize].push(number, memory, prepared)));
        self.newest_epoch = self.newest_epoch.max(memory.epoch());
        self.name(number, member_cell(prepared.memory_id));
        Ok(())
    }

    /// Of two memories with one cell, it names the one with the least epoch, then the least id.
    fn name(&mut self, number: u32, cell: u32) {
        let Some(rival) = self.by_cell.insert(cell, number) else { return };
        let mut both = [number, rival];
        both.sort_by_key(|&number| {
            (self.doc(number as usize).epoch, &self.doc(number as usize).id)
        });
        self.by_cell.insert(cell, both[0]);
        self.by_memory_id.insert(self.doc(both[1] as usize).memory_id, both[1]);
    }

    pub(super) fn doc(&self, number: usize) -> &Doc {
        let (scope, place) = self.homes[number];
        &self.scopes[scope as usize].docs[place as usize]
    }

    pub fn len(&self) -> usize {
        self.homes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.homes.is_empty()
    }

    pub fn id(&self, number: usize) -> &str {
        &self.doc(number).id
    }

    /// The memories' vectors have this many numbers, if they have any.
    pub fn dimensions(&self) -> Option<usize> {
        self.dimensions
    }

    pub fn model(&self) -> Option<&str> {
        self.model.as_deref()
    }

    /// The epoch that counts as now.
    pub fn newest_epoch(&self) -> u64 {
        self.newest_epoch
    }

    pub fn by_cell(&self, cell: u32) -> Option<usize> {
        self.by_cell.get(&cell).filter(|_| cell != 0).map(|&number| number as usize)
    }

    pub fn by_memory_id(&self, id: MemoryId) -> Option<usize> {
        let named =
            self.by_cell.get(&member_cell(id)).filter(|&&n| self.doc(n as usize).memory_id == id);
        named.or_else(|| self.by_memory_id.get(&id)).map(|&number| number as usize)
    }

    /// The cell that names this memory, unless it names another.
    pub fn cell_of(&self, number: usize) -> Option<u32> {
        Some(member_cell(self.doc(number).memory_id))
            .filter(|&cell| self.by_cell(cell) == Some(number))
    }

    pub fn scope_of(&self, number: usize) -> usize {
        self.homes[number].0 as usize
    }

    /// Whether another memory of its scope has the same text.
    pub fn has_copies(&self, number: usize) -> bool {
        self.scopes[self.scope_of(number)].has_copies[self.doc(number).text as usize]
    }

    pub fn have_one_text(&self, a: usize, b: usize) -> bool {
        self.scope_of(a) == self.scope_of(b) && self.doc(a).text == self.doc(b).text
    }

    /// Padded with zeros, and with `2^26` over its length. Empty if there are no vectors.
    pub fn vector(&self, number: usize) -> (&[i8], u32) {
        let (scope, place) = (&self.scopes[self.scope_of(number)], self.homes[number].1);
        (scope.vector(place), scope.inverse_lengths.get(place as usize).copied().unwrap_or(0))
    }

    /// The hash of each of a memory's terms.
    pub fn hashes_of(&self, number: usize) -> impl Iterator<Item = u32> {
        let scope = &self.scopes[self.scope_of(number)];
        scope.distinct(self.homes[number].1).iter().map(|&term| scope.hashes[term as usize])
    }

    pub fn holds(&self, number: usize, hash: u32) -> bool {
        self.hashes_of(number).any(|held| held == hash)
    }

    /// Each term with this hash, and the numbers of the memories of one scope that hold it.
    pub fn holders(
        &self,
        hash: u32,
    ) -> impl Iterator<Item = (&str, impl ExactSizeIterator<Item = usize>)> {
        self.scopes.iter().flat_map(move |scope| {
            let found = (0..scope.hashes.len()).filter(move |&term| scope.hashes[term] == hash);
            found.map(move |term| {
                let places = scope.postings[term].iter();
                (
                    &*scope.terms[term],
                    places.map(move |posting| scope.docs[posting.0 as usize].number as usize),
                )
            })
        })
    }
}
