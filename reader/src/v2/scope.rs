//! One scope's memories, and adding one. No weight is computed ahead, so that costs only its own terms.

use super::doc::Doc;
use super::dot::{Backend, LANES, Widened, cosine, inverse_length, signs};
use super::near;
use super::terms::{self, Role};
use crate::vocabulary::Vocabulary;
use bytemuck::{Pod, Zeroable};
use sha2::{Digest, Sha256};
use slotwise_columns::{Column, Lists, Pair, Strings, Table, kept, saved};
use slotwise_corpus::{Authority, Memory, Vector};
use slotwise_state::MemoryId;
use std::cmp::Ordering;

/// No memory, thread or term.
pub(super) const NONE: u32 = u32::MAX;
/// One memory in this many is in the sample.
const SAMPLED: u32 = 128;

/// What adding or removing needs to know of one memory.
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Addition {
    position: u64,
    /// The earliest epoch in which it was said.
    pub(super) first_epoch: u64,
    has_position: u32,
    /// Whether its epoch or authority changed after it was linked among its copies.
    pub(super) is_revised: u32,
}

/// What only adding and removing memories needs. A scope in a file has none of it.
#[derive(Debug, Clone, Default)]
pub(super) struct Additions {
    pub(super) by_place: Column<Addition>,
    /// Each thread by the digest of its name, and the other way round.
    pub(super) threads: Table,
    pub(super) thread_digests: Column<[u8; 16]>,
    /// Each text's most junior copy by its digest, and each text's digest.
    pub(super) most_junior: Table,
    pub(super) text_digests: Column<[u8; 16]>,
    pub(super) removed: usize,
    pub(super) empty_threads: usize,
    /// In a scope that is kept: how many terms were numbered at random. The later ones are numbered
    /// in the order of their first use. With `None`, all are shuffled when it is next kept.
    pub(super) shuffled_terms: Option<usize>,
}

kept!(Additions {
    by_place,
    threads,
    thread_digests,
    most_junior,
    text_digests,
    removed,
    empty_threads,
    shuffled_terms
});

#[derive(Debug, Clone, Default)]
pub(super) struct Scope {
    pub(super) docs: Column<Doc>,
    pub(super) ids: Strings,
    /// By place, apart from `docs` because every posting needs them.
    pub(super) lengths: Column<u32>,
    pub(super) thread_of: Column<u32>,
    pub(super) total_length: u64,
    pub(super) longest: u64,
    /// The least and the greatest epoch, and the same for times.
    pub(super) epochs: Option<[u64; 2]>,
    pub(super) times: Option<[i64; 2]>,
    /// Each thread's places, in order.
    pub(super) threads: Lists<u32>,
    /// By text, 1 or 0.
    pub(super) has_copies: Column<u8>,

    pub(super) vocabulary: Vocabulary,
    /// By term: its signature, and the places that hold it with how often.
    pub(super) signatures: Column<u32>,
    pub(super) postings: Lists<Pair>,
    /// By term: the index of the highest bit of how many memories hold it.
    pub(super) commonness: Column<u8>,
    pub(super) words: Column<u32>,

    pub(super) vectors: Column<i8>,
    pub(super) stride: usize,
    pub(super) inverse_lengths: Column<u32>,
    /// For each vector, a bit for each number that is above zero.
    pub(super) signs: Column<u64>,
    /// The places of the memories that stand for all in a large scope.
    pub(super) sample: Column<u32>,
    pub(super) additions: Additions,
}

saved!(Scope {
    docs, ids, lengths, thread_of, total_length, longest, epochs, times, threads, has_copies, vocabulary,
    signatures, postings, commonness, words, vectors, stride, inverse_lengths, signs, sample; additions
});
kept!(Scope {
    docs,
    ids,
    lengths,
    thread_of,
    total_length,
    longest,
    epochs,
    times,
    threads,
    has_copies,
    vocabulary,
    signatures,
    postings,
    commonness,
    words,
    vectors,
    stride,
    inverse_lengths,
    signs,
    sample,
    additions
});

/// What can be worked out about a memory without the index.
pub(super) struct Prepared {
    words: String,
    ends: Vec<(usize, Role)>,
    pub(super) memory_id: MemoryId,
    doc: Doc,
    digest: [u8; 16],
}

pub(super) fn digest(text: &str) -> [u8; 16] {
    let digest = Sha256::digest(text);
    std::array::from_fn(|at| digest[at])
}

impl Prepared {
    pub(super) fn new(memory: &Memory) -> Self {
        let mut words = String::new();
        let mut ends = Vec::new();
        let memory_id = MemoryId::of(memory.id());
        for text in memory.query().into_iter().chain([memory.text()]) {
            terms::for_each_word(text, |word, role| {
                words.push_str(word);
                ends.push((words.len(), role));
            });
        }
        let doc = Doc::new(0, memory_id, &memory.brief(), memory.speaker(), memory.time());
        Self { words, ends, memory_id, doc, digest: digest(memory.text()) }
    }
}

pub(super) fn widen<T: Ord + Copy>(range: &mut Option<[T; 2]>, value: T) {
    *range =
        Some(range.map_or([value, value], |[least, most]| [value.min(least), value.max(most)]));
}

impl Scope {
    fn add_terms(&mut self, place: u32, prepared: &Prepared) -> (u64, u32) {
        let first = self.words.len();
        let mut distinct = Vec::with_capacity(prepared.ends.len());
        let mut start = 0;
        for &(end, role) in &prepared.ends {
            let word = &prepared.words[std::mem::replace(&mut start, end)..end];
            let term = self.vocabulary.intern(word, terms::term);
            let list = term as usize;
            if list == self.postings.len() {
                self.signatures.push(near::signature(self.vocabulary.term(term)));
                self.postings.add_list();
                self.commonness.push(0);
            }
            if role != Role::Compound {
                self.words.push(term);
            }
            match self.postings.last_mut(list) {
                Some(Pair(last, count)) if *last == place => *count += 1,
                _ => {
                    self.postings.push(list, Pair(place, 1));
                    self.commonness[list] = self.postings.len_of(list).ilog2() as u8;
                    distinct.push(term);
                }
            }
        }
        let length = self.words.len() - first;
        self.lengths.push(length as u32);
        self.total_length += length as u64;
        self.longest = self.longest.max(length as u64);
        self.words.extend(&distinct);
        (first as u64, distinct.len() as u32)
    }

    fn join_thread(&mut self, place: u32, name: &str) -> u32 {
        let (docs, additions) = (&mut self.docs, &mut self.additions);
        let digest = digest(name);
        let thread = additions.threads.get(&digest).unwrap_or_else(|| {
            additions.threads.insert(digest, self.threads.len() as u32);
            additions.thread_digests.push(digest);
            self.threads.add_list();
            self.threads.len() as u32 - 1
        });
        let list = thread as usize;
        let order = |place: u32| {
            let Addition { has_position, position, .. } = additions.by_place[place as usize];
            (has_position, position, docs[place as usize].age(), self.ids.bytes(place as usize))
        };
        let at = self.threads.partition_point(list, |&other| order(other) < order(place));
        let members = &self.threads[list];
        let beside = [at.wrapping_sub(1), at].map(|at| members.get(at).copied().unwrap_or(NONE));
        self.threads.insert(list, at, place);
        docs[place as usize].beside = beside;
        for (side, other) in beside.into_iter().enumerate().filter(|&(_, other)| other != NONE) {
            docs[other as usize].beside[1 - side] = place;
        }
        thread
    }

    /// Links a memory among those with its text, from the most junior to the most senior.
    fn join_copies(&mut self, place: u32, digest: [u8; 16]) {
        let mut junior = NONE;
        let mut senior = self.additions.most_junior.get(&digest).unwrap_or(NONE);
        let text =
            self.docs.get(senior as usize).map_or(self.has_copies.len() as u32, |it| it.text);
        if senior == NONE {
            self.has_copies.push(0);
            self.additions.text_digests.push(digest);
        } else {
            self.has_copies[text as usize] = 1;
        }
        while senior != NONE && self.seniority(place, senior).is_lt() {
            junior = senior;
            senior = self.docs[senior as usize].senior_copy;
        }
        self.docs[place as usize].text = text;
        self.docs[place as usize].senior_copy = senior;
        match junior {
            NONE => _ = self.additions.most_junior.insert(digest, place),
            _ => self.docs[junior as usize].senior_copy = place,
        }
    }

    pub(super) fn push_doc(&mut self, doc: Doc, id: &str) {
        if doc.cell.is_multiple_of(SAMPLED) {
            self.sample.push(self.docs.len() as u32);
        }
        self.docs.push(doc);
        self.ids.push(id);
        widen(&mut self.epochs, doc.epoch);
        if let Some(time) = doc.time() {
            widen(&mut self.times, time.seconds);
        }
    }

    /// Notes the next memory's vector, and adds it to `padded`.
    pub(super) fn push_vector(&mut self, vector: &Vector, padded: &mut Vec<i8>) {
        let vector = vector.as_slice();
        self.stride = vector.len().next_multiple_of(LANES);
        padded.extend(vector);
        padded.resize(padded.len().next_multiple_of(LANES), 0);
        self.inverse_lengths.push(inverse_length(vector));
        self.signs.extend(&Vec::from_iter(signs(vector, |number| number > 0)));
    }

    pub(super) fn push(&mut self, number: u32, memory: &Memory, prepared: &Prepared) -> u32 {
        let place = self.docs.len() as u32;
        let mut doc = prepared.doc;
        doc.number = number;
        (doc.start, doc.distinct) = self.add_terms(place, prepared);
        self.push_doc(doc, memory.id());
        self.additions.by_place.push(Addition {
            position: memory.position().unwrap_or(0),
            first_epoch: doc.epoch,
            has_position: memory.position().is_some().into(),
            is_revised: 0,
        });
        let thread = memory.thread().map_or(NONE, |name| self.join_thread(place, name));
        self.thread_of.push(thread);
        self.join_copies(place, prepared.digest);
        if let Some(vector) = memory.vector() {
            let mut padded = Vec::new();
            self.push_vector(vector, &mut padded);
            self.vectors.extend(&padded);
        }
        place
    }

    /// Makes a memory as new as one of this epoch.
    pub(super) fn renew(&mut self, place: u32, epoch: u64) {
        let doc = &mut self.docs[place as usize];
        doc.epoch = doc.epoch.max(epoch);
        let addition = &mut self.additions.by_place[place as usize];
        addition.first_epoch = addition.first_epoch.min(epoch);
        addition.is_revised = 1;
        widen(&mut self.epochs, epoch);
    }

    pub(super) fn set_authority(&mut self, place: u32, authority: Authority) {
        self.docs[place as usize].authority = authority as u8;
        self.additions.by_place[place as usize].is_revised = 1;
    }

    /// How many memories it has, apart from those that were removed.
    #[inline]
    pub(super) fn count(&self) -> usize {
        self.docs.len() - self.additions.removed
    }

    #[inline]
    pub(super) fn has_threads(&self) -> bool {
        self.threads.len() > self.additions.empty_threads
    }

    /// Whether some memory is newer than another.
    pub(super) fn has_ages(&self) -> bool {
        self.epochs.is_some_and(|[a, b]| a < b) || self.times.is_some()
    }

    /// The hashes of a memory's pieces, in order.
    pub(super) fn hashes(&self, place: u32) -> impl ExactSizeIterator<Item = u32> + Clone {
        self.sequence(place).iter().map(|&term| self.vocabulary.hashes[term as usize])
    }

    /// Each one's cosine with a vector.
    pub(super) fn cosines(&self, vector: &Widened, places: &[u32]) -> Vec<i16> {
        let mut cosines = Vec::with_capacity(places.len());
        Backend::fastest().dots(vector, places.iter().map(|&place| self.vector(place)), |dot| {
            let own = self.inverse_lengths[places[cosines.len()] as usize];
            cosines.push(cosine(dot, vector.inverse_length, own));
        });
        cosines
    }

    /// `Less` if the first wins a tie with the second.
    #[inline]
    pub(super) fn seniority(&self, a: u32, b: u32) -> Ordering {
        let first = &self.docs[a as usize];
        let second = &self.docs[b as usize];
        let by_standing = (second.authority, second.age(), first.start_of_id).cmp(&(
            first.authority,
            first.age(),
            second.start_of_id,
        ));
        by_standing.then_with(|| self.ids.bytes(a as usize).cmp(self.ids.bytes(b as usize)))
    }

    /// A memory's pieces, in order.
    #[inline]
    pub(super) fn sequence(&self, place: u32) -> &[u32] {
        let start = self.docs[place as usize].start as usize;
        &self.words[start..start + self.lengths[place as usize] as usize]
    }

    /// Each of a memory's terms once, compounds included.
    #[inline]
    pub(super) fn distinct(&self, place: u32) -> &[u32] {
        let doc = &self.docs[place as usize];
        let start = doc.start as usize + self.lengths[place as usize] as usize;
        &self.words[start..start + doc.distinct as usize]
    }

    /// Empty if the memories have no vectors.
    #[inline]
    pub(super) fn vector(&self, place: u32) -> &[i8] {
        &self.vectors[place as usize * self.stride..(place as usize + 1) * self.stride]
    }

    pub(super) fn vectors(&self) -> impl Iterator<Item = &[i8]> {
        self.vectors.all().chunks_exact(self.stride.max(1))
    }
}
