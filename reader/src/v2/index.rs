//! Memories made searchable, one at a time or all at once. Nothing here depends on the order in
//! which they came.

use super::cues::{SHORT_TERMS, cue_hashes};
use super::dates::Days;
use super::doc::Doc;
use super::scope::{Prepared, Scope};
use crate::names::Names;
use rayon::prelude::*;
use slotwise_columns::{Column, Dictionary, DirectoryReader, Keeper, Kept, Pair, Table};
use slotwise_corpus::{Memories, Memory, Vector, is_same_model};
use slotwise_state::MemoryId;
use std::collections::BTreeSet;
use std::sync::OnceLock;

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

/// What all the memories' vectors have in common.
#[derive(Debug, Clone, Default)]
pub(super) struct Vectors {
    pub(super) dimensions: Option<usize>,
    pub(super) model: Option<Box<str>>,
    first_id: Option<String>,
}

impl Vectors {
    fn check(
        &self,
        id: &str,
        vector: Option<&Vector>,
        model: Option<&str>,
    ) -> Result<(), VectorFault> {
        let Some(dimensions) = self.dimensions else { return Ok(()) };
        let size = vector.ok_or_else(|| VectorFault::Missing(id.to_owned()))?.as_slice().len();
        match model.zip(self.model.as_deref()) {
            Some((theirs, ours)) if !is_same_model(theirs, ours) => {
                Err(VectorFault::Model(id.to_owned(), theirs.to_owned(), ours.to_owned()))
            }
            _ if size != dimensions => Err(VectorFault::Size(id.to_owned(), size, dimensions)),
            _ => Ok(()),
        }
    }

    /// After an error it is as it was.
    pub(super) fn admit(&mut self, memory: &Memory) -> Result<(), VectorFault> {
        if let Some(fault) = memory.fault() {
            return Err(VectorFault::Field(memory.id().to_owned(), fault.to_owned()));
        }
        self.check(memory.id(), memory.vector(), memory.model())?;
        if let Some(vector) = memory.vector() {
            if let (None, Some(first)) = (self.dimensions, &self.first_id) {
                return Err(VectorFault::Missing(first.clone()));
            }
            self.dimensions = Some(vector.as_slice().len());
            self.model = self.model.take().or_else(|| memory.model().map(Box::from));
        }
        self.first_id.get_or_insert_with(|| memory.id().to_owned());
        Ok(())
    }
}

/// What an index that lies in a file has in place of its maps.
#[derive(Debug, Clone)]
pub(super) struct InFile {
    /// Each is opened when it is first read.
    pub(super) scopes: DirectoryReader,
    pub(super) entries_of_a_scope: usize,
    pub(super) names: Names,
    pub(super) memories: Memories,
}

/// The index of `recall-v2`. A memory's *number* is how many were added before it.
#[derive(Debug, Clone, Default)]
pub struct RankIndex {
    scopes: Vec<OnceLock<Box<Scope>>>,
    pub(super) scope_names: Dictionary,
    /// By number: its scope and its place there.
    pub(super) homes: Column<Pair>,
    /// A cell is the start of such an id.
    by_memory_id: Table,
    vectors: Vectors,
    newest_epoch: u64,
    file: Option<InFile>,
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

    pub(super) fn in_file(
        file: InFile,
        scope_names: Dictionary,
        homes: Column<Pair>,
        vectors: Vectors,
    ) -> Self {
        let scopes = vec![OnceLock::new(); scope_names.strings().len()];
        let newest_epoch = file.memories.newest_epoch();
        Self {
            scopes,
            scope_names,
            homes,
            vectors,
            newest_epoch,
            file: Some(file),
            ..Self::default()
        }
    }

    #[inline]
    pub(super) fn scope(&self, scope: usize) -> &Scope {
        let open = |file: &InFile| file.scopes.skipping(scope * file.entries_of_a_scope).take();
        self.scopes[scope]
            .get_or_init(|| Box::new(self.file.as_ref().map_or_else(Scope::default, open)))
    }

    pub(super) fn scopes(&self) -> impl Iterator<Item = &Scope> {
        (0..self.scopes.len()).map(|scope| self.scope(scope))
    }

    /// A memory's scope, and its place there.
    #[inline]
    pub(super) fn home(&self, number: usize) -> (&Scope, u32) {
        let Pair(scope, place) = self.homes[number];
        (self.scope(scope as usize), place)
    }

    /// Adds a memory, whose id must be new, to an index that is not in a file. After an error the
    /// index is as it was.
    pub fn push(&mut self, memory: &Memory) -> Result<(), VectorFault> {
        self.add(memory, &Prepared::new(memory))
    }

    /// Makes a memory that was said again as new as one of this epoch. The index must not be in a file.
    pub fn renew(&mut self, number: usize, epoch: u64) {
        let Pair(scope, place) = self.homes[number];
        if let Some(scope) = self.scopes[scope as usize].get_mut() {
            scope.renew(place, epoch);
        }
        self.newest_epoch = self.newest_epoch.max(epoch);
    }

    /// For a memory that someone else has made their own. The index must not be in a file.
    pub fn set_authority(&mut self, number: usize, authority: slotwise_corpus::Authority) {
        let Pair(scope, place) = self.homes[number];
        if let Some(scope) = self.scopes[scope as usize].get_mut() {
            scope.set_authority(place, authority);
        }
    }

    /// The days that a memory speaks of.
    pub fn days_of(&self, number: usize) -> impl Iterator<Item = Days> + Clone {
        self.doc(number).about.into_iter().filter(|days| days.is_some())
    }

    /// The hashes by which a cue could name a memory's words.
    pub fn cue_hashes_of(&self, number: usize) -> impl Iterator<Item = u32> {
        let (scope, place) = self.home(number);
        let is_short = scope.sequence(place).len() <= SHORT_TERMS;
        cue_hashes(scope.hashes(place).filter(move |_| is_short))
    }

    /// Refuses a vector that cannot be compared with the memories'. If they have none, any will do.
    pub fn check(
        &self,
        id: &str,
        vector: Option<&Vector>,
        model: Option<&str>,
    ) -> Result<(), VectorFault> {
        self.vectors.check(id, vector, model)
    }

    fn add(&mut self, memory: &Memory, prepared: &Prepared) -> Result<(), VectorFault> {
        self.vectors.admit(memory)?;
        let number = self.homes.len() as u32;
        let (home, is_new) = self.scope_names.intern(memory.scope());
        self.scopes.extend(is_new.then(OnceLock::new));
        let mut scope = self.scopes[home as usize].take().unwrap_or_default();
        self.homes.push(Pair(home, scope.push(number, memory, prepared)));
        self.scopes[home as usize] = scope.into();
        self.newest_epoch = self.newest_epoch.max(memory.epoch());
        self.by_memory_id.insert(*prepared.memory_id.as_bytes(), number);
        Ok(())
    }

    /// Takes memories out of an index that is not in a file. Their numbers are not used again.
    /// `false` means that it could not, and that the index must be built anew.
    #[must_use]
    pub fn remove(&mut self, numbers: &[usize]) -> bool {
        let mut to_measure = BTreeSet::new();
        let mut brought = Vec::new();
        for &number in numbers {
            self.by_memory_id.remove(MemoryId::of(self.id(number)).as_bytes());
            let Pair(home, place) = self.homes[number];
            let scope = self.scopes[home as usize].get_mut();
            let Some(scope) = scope.filter(|it| it.count() > 1 && it.may_remove(place)) else {
                return false;
            };
            brought.extend(scope.terms_brought_by(place).map(|term| (home as usize, term)));
            to_measure.extend(scope.remove(place).then_some(home as usize));
        }
        for home in to_measure {
            if let Some(scope) = self.scopes[home].get_mut() {
                scope.measure_ages();
            }
        }
        for (home, term) in brought {
            // If others still hold such terms, their order would spell out what was removed.
            if let Some(scope) = self.scopes[home].get_mut()
                && scope.postings.len_of(term) > 0
            {
                scope.additions.shuffled_terms = None;
            }
        }
        let newest = self.scopes().filter_map(|scope| Some(scope.epochs?[1])).max();
        self.newest_epoch = newest.unwrap_or(0);
        true
    }

    pub fn is_removed(&self, number: usize) -> bool {
        let (scope, place) = self.home(number);
        scope.count() < scope.docs.len() && scope.docs[place as usize].is_removed()
    }

    #[inline]
    pub(super) fn doc(&self, number: usize) -> &Doc {
        let (scope, place) = self.home(number);
        &scope.docs[place as usize]
    }

    pub fn len(&self) -> usize {
        self.homes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.homes.is_empty()
    }

    pub fn id(&self, number: usize) -> &str {
        let (scope, place) = self.home(number);
        scope.ids.get(place as usize)
    }

    /// The memories' vectors have this many numbers, if they have any.
    pub fn dimensions(&self) -> Option<usize> {
        self.vectors.dimensions
    }

    pub fn model(&self) -> Option<&str> {
        self.vectors.model.as_deref()
    }

    /// The epoch that counts as now.
    pub fn newest_epoch(&self) -> u64 {
        self.newest_epoch
    }

    /// Of two memories with one cell, it names the one with the least epoch, then the least id.
    pub fn by_cell(&self, cell: u32) -> Option<usize> {
        match &self.file {
            _ if cell == 0 => None,
            Some(file) => file.names.by_member_cell(cell, &file.memories),
            None => {
                let named = self.by_memory_id.starting_with(cell).map(|number| number as usize);
                let seniority = |&number: &usize| (self.doc(number).epoch, self.id(number));
                named.reduce(|a, b| std::cmp::min_by_key(a, b, seniority))
            }
        }
    }

    pub fn by_memory_id(&self, id: MemoryId) -> Option<usize> {
        match &self.file {
            Some(file) => file.names.by_memory_id(id),
            None => self.by_memory_id.get(id.as_bytes()).map(|number| number as usize),
        }
    }

    /// The cell that names this memory, unless it names another.
    pub fn cell_of(&self, number: usize) -> Option<u32> {
        Some(self.doc(number).cell).filter(|&cell| self.by_cell(cell) == Some(number))
    }

    pub fn scope_of(&self, number: usize) -> usize {
        self.homes[number].0 as usize
    }

    /// Whether another memory of its scope has the same text.
    pub fn has_copies(&self, number: usize) -> bool {
        self.home(number).0.has_copies[self.doc(number).text as usize] != 0
    }

    /// Whether it may take one of the few places of a first pass under `recall-v3`, and so bear on a
    /// reading in which it is no candidate.
    pub fn may_enter_a_first_pass(&self, number: usize) -> bool {
        let (scope, place) = self.home(number);
        scope.is_large() || u64::from(scope.lengths[place as usize]) > scope.longest_short()
    }

    pub fn have_one_text(&self, a: usize, b: usize) -> bool {
        self.scope_of(a) == self.scope_of(b) && self.doc(a).text == self.doc(b).text
    }

    /// Padded with zeros, and with `2^26` over its length. Empty if there are no vectors.
    pub fn vector(&self, number: usize) -> (&[i8], u32) {
        let (scope, place) = self.home(number);
        (scope.vector(place), scope.inverse_lengths.get(place as usize).copied().unwrap_or(0))
    }

    /// The hash of each of a memory's terms.
    pub fn hashes_of(&self, number: usize) -> impl Iterator<Item = u32> {
        let (scope, place) = self.home(number);
        scope.distinct(place).iter().map(|&term| scope.vocabulary.hashes[term as usize])
    }

    pub fn holds(&self, number: usize, hash: u32) -> bool {
        self.hashes_of(number).any(|held| held == hash)
    }

    /// Each term with this hash, and the numbers of the memories of one scope that hold it.
    pub fn holders(
        &self,
        hash: u32,
    ) -> impl Iterator<Item = (&str, impl ExactSizeIterator<Item = usize>)> {
        self.scopes().flat_map(move |scope| {
            let found = scope
                .vocabulary
                .hashes
                .all()
                .iter()
                .enumerate()
                .filter(move |held| *held.1 == hash)
                .map(|held| held.0);
            found.map(move |term| {
                let places = scope.postings[term].iter();
                (
                    scope.vocabulary.term(term as u32),
                    places.map(move |posting| scope.docs[posting.0 as usize].number as usize),
                )
            })
        })
    }
}

/// The model's name is not kept.
impl Kept for RankIndex {
    fn keep(&mut self, keeper: &mut Keeper) {
        self.scope_names.keep(keeper);
        self.homes.keep(keeper);
        self.by_memory_id.keep(keeper);
        self.vectors.dimensions.keep(keeper);
        self.newest_epoch.keep(keeper);
        self.scopes
            .resize_with(self.scope_names.strings().len(), || Box::<Scope>::default().into());
        for scope in self.scopes.iter_mut().filter_map(OnceLock::get_mut) {
            if !keeper.is_opening() && scope.additions.shuffled_terms.is_none() {
                scope.shuffle_terms();
            }
            scope.keep(keeper);
        }
        if keeper.is_opening() && !self.is_empty() {
            self.vectors.first_id = Some(self.id(0).to_owned());
        }
    }
}
