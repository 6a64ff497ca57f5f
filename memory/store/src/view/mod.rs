//! A scope's chain, folded into what calls need.

mod entries;
mod index;
mod lookup;
mod taking;
#[cfg(test)]
mod tests;

pub(crate) use crate::entry::Entry;
pub(crate) use index::{Indexing, with_indexes};
pub(crate) use lookup::Category;

use crate::access::{Grants, Mask};
use crate::change::Event;
use crate::database::{Database, Head};
use crate::error::{damaged, not_found};
use crate::labels::Marks;
use crate::{Result, quotes};
use entries::Entries;
use lookup::{Lookup, Name, Trait};
use slotwise_columns::{Column, Lists};
use slotwise_context::Log;
use slotwise_reader::RankerSpec;
use slotwise_reader::v2::BoundRanker;
use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, OnceLock};

pub(crate) struct View {
    /// What it leaves out.
    pub(crate) mask: Mask,
    pub(crate) grants: Grants,
    pub(crate) head: Head,
    /// How often the store had been embedded again when the vectors were read.
    pub(crate) generation: u32,
    pub(crate) entries: Entries,
    pub(crate) ranker: BoundRanker,
    /// By place: a superset of a memory's labels, thread, speaker and agents.
    pub(crate) marks: Column<Marks>,
    /// By place: a superset of the terms of an imported memory's other fields.
    pub(crate) field_marks: Column<Marks>,
    /// In the file's own chain: the places of keys by their hashes, and of memberships by their scopes.
    pub(crate) bearer_keys: HashMap<String, usize>,
    pub(crate) memberships: HashMap<String, Vec<usize>>,
    /// The changes whose contents are not as they were written.
    pub(crate) damaged: Vec<String>,

    /// The memories' places by their numbers in the ranker, and the other way round. One that is
    /// erased may keep its number.
    memories: Column<u32>,
    numbers: Column<u32>,
    /// How many memories are not erased.
    count: usize,
    lookup: Lookup,
    /// For a memory or a conflict, the places of the later changes that bear on whether it holds.
    later: Lists<u32>,
    /// Those of its conflicts, its feedback and its requests, which do not, and may be very many.
    mentions: Lists<u32>,
    /// The state that it ranks through, if one was learned, and the place of that change.
    learned: Column<u8>,
    learned_at: Option<u64>,
    log: OnceLock<Log>,
    /// Whether it holds something that has been erased or embedded again.
    is_outdated: bool,
    indexing: Indexing,
    /// How many changes the index lacked when it was opened.
    opened_behind: u32,
    has_unsaved_erasure: bool,
    bytes: usize,
}

/// About what a view with nothing in it takes in memory.
const EMPTY_BYTES: usize = 192 << 10;

impl View {
    pub(crate) fn new(mask: Mask, indexing: Indexing) -> Self {
        static STARTER: LazyLock<BoundRanker> = LazyLock::new(|| {
            let spec = RankerSpec::newest();
            BoundRanker::new(spec, Arc::default(), &spec.starter(), &[])
        });
        Self {
            mask,
            grants: Grants::default(),
            head: Head::default(),
            generation: 0,
            entries: Entries::default(),
            ranker: STARTER.clone(),
            marks: Column::default(),
            field_marks: Column::default(),
            bearer_keys: HashMap::new(),
            memberships: HashMap::new(),
            damaged: Vec::new(),
            memories: Column::default(),
            numbers: Column::default(),
            count: 0,
            lookup: Lookup::default(),
            later: Lists::default(),
            mentions: Lists::default(),
            learned: Column::default(),
            learned_at: None,
            log: OnceLock::new(),
            is_outdated: false,
            indexing,
            opened_behind: 0,
            has_unsaved_erasure: false,
            bytes: EMPTY_BYTES,
        }
    }

    /// Empties it, so that the file is read again.
    pub(crate) fn reset(&mut self) {
        if self.is_index_unreadable() {
            self.shun_index();
        }
        *self = Self::new(std::mem::take(&mut self.mask), self.indexing);
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes + self.entries.index.as_ref().map_or(0, |index| index.bytes.load(Relaxed))
    }

    pub(crate) fn is_current(&self, database: &Database, scope: &str) -> Result<bool> {
        Ok(!self.is_outdated
            && database.head(scope)? == self.head
            && database.generation()? == self.generation
            && self.is_index_current(database)?)
    }

    /// Reads what has been added since. The caller holds a transaction.
    pub(crate) fn catch_up(&mut self, database: &Database, scope: &str) -> Result<()> {
        let (head, generation) = (database.head(scope)?, database.generation()?);
        let is_ahead = head.count <= self.head.count && head != self.head;
        let is_of_other_vectors = generation != self.generation;
        if self.is_outdated
            || is_ahead
            || is_of_other_vectors
            || !self.is_index_current(database)?
        {
            self.reset();
        }
        if self.entries.index.is_none() {
            self.open_index(database, scope, head.count)?;
        }
        if head.count > self.head.count && !self.needs_reading() {
            // An error is ignored: if the scope was erased and written again, the full read recovers.
            _ = self.read(database, scope);
        }
        if head != self.head || self.is_outdated {
            self.shun_index();
            self.reset();
            self.read(database, scope).inspect_err(|_| self.reset())?;
            self.is_outdated = false;
        }
        self.generation = generation;
        Ok(())
    }

    /// Whether catching up may mean reading the whole chain.
    pub(crate) fn needs_reading(&self) -> bool {
        self.is_outdated || self.head.count == 0 || self.is_index_unreadable()
    }

    fn read(&mut self, database: &Database, scope: &str) -> Result<()> {
        let reading = database.links(scope, self.head, |link| self.take(link));
        let reading = reading.inspect_err(|_| self.is_outdated = true)?;
        self.head = reading.head;
        self.damaged.extend(reading.damaged());
        Ok(())
    }

    /// Nothing is served from a scope with damage, since what is lost may have ended or ruled the rest.
    pub(crate) fn check_whole(&self) -> Result<()> {
        match self.damaged.first() {
            None => Ok(()),
            Some(id) => Err(damaged(format!(
                "{id:?} does not have the text that was written; restore a backup, or `forget` that id"
            ))),
        }
    }

    pub(crate) fn place(&self, id: &str) -> Option<usize> {
        self.lookup.named(Name::Id, id)
    }

    pub(crate) fn entry(&self, id: &str) -> Option<&Entry> {
        self.place(id).map(|place| &self.entries[place])
    }

    /// A memory that is not erased.
    pub(crate) fn living(&self, id: &str) -> Option<&Entry> {
        self.entry(id).filter(|entry| entry.memory().is_some() && !entry.is_erased)
    }

    pub(crate) fn memory(&self, id: &str) -> Result<&Entry> {
        self.living(id).ok_or_else(|| not_found("memory", id))
    }

    /// How many memories there are, apart from those that are erased.
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    pub(crate) fn place_of(&self, number: usize) -> usize {
        self.memories[number] as usize
    }

    pub(crate) fn numbered(&self, number: usize) -> &Entry {
        &self.entries[self.place_of(number)]
    }

    /// A memory's number in the ranker, or `None` if it is erased.
    pub(crate) fn number_of(&self, id: &str) -> Option<usize> {
        let place = self.place(id).filter(|&place| !self.entries.is_erased(place))?;
        let number = self.numbers[place] as usize;
        (self.memories.get(number) == Some(&(place as u32))).then_some(number)
    }

    /// Those of the memories that are not erased, at these places.
    pub(crate) fn numbers_at(
        &self,
        places: std::ops::Range<usize>,
    ) -> impl DoubleEndedIterator<Item = usize> {
        let first_from =
            |place| self.numbers.get(place).map_or(self.memories.len(), |&it| it as usize);
        let numbers = first_from(places.start)..first_from(places.end);
        numbers.filter(|&number| !self.entries.is_erased(self.place_of(number)))
    }

    pub(crate) fn all_numbers(&self) -> impl DoubleEndedIterator<Item = usize> {
        self.numbers_at(0..self.entries.len())
    }

    pub(crate) fn all_memories(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.all_numbers().map(|number| self.numbered(number))
    }

    fn at<'a>(&'a self, places: &'a [u32]) -> impl DoubleEndedIterator<Item = &'a Entry> + Clone {
        places.iter().map(|&place| &self.entries[place as usize])
    }

    /// The oldest first, and erased ones too.
    pub(crate) fn in_category(
        &self,
        category: Category,
    ) -> impl DoubleEndedIterator<Item = &Entry> + Clone {
        self.at(self.lookup.in_category(category))
    }

    /// Whether any change from this place on is a forgetting.
    pub(crate) fn has_forgotten_since(&self, place: usize) -> bool {
        let mut since =
            self.in_category(Category::Erasing).rev().take_while(|entry| entry.place >= place);
        since.any(|entry| entry.change.event == Event::Forgot)
    }

    /// Whether no later change bears on the one at this place, so that it was said just once.
    pub(crate) fn stands_alone(&self, place: usize) -> bool {
        self.later.len_of(place) == 0
    }

    /// The later changes that bear on whether a memory or a conflict holds.
    pub(crate) fn later(
        &self,
        entry: &Entry,
    ) -> impl DoubleEndedIterator<Item = &Entry> + Clone + use<'_> {
        self.at(&self.later[entry.place])
    }

    /// A memory's conflicts, feedback and requests.
    pub(crate) fn mentions(
        &self,
        memory: &Entry,
    ) -> impl DoubleEndedIterator<Item = &Entry> + Clone + use<'_> {
        self.at(&self.mentions[memory.place])
    }

    /// The first of the strongest changes that used a key.
    pub(crate) fn by_retry_key(&self, key_hash: &str) -> Option<&Entry> {
        self.lookup.named(Name::KeyHash, key_hash).map(|place| &self.entries[place])
    }

    /// The memories with this text, apart from case and spacing, the newest first.
    pub(crate) fn with_text(&self, text: &str) -> impl Iterator<Item = &Entry> + use<'_> {
        self.lookup.having(Trait::Text, &quotes::folded(text)).map(|place| &self.entries[place])
    }

    /// A thread's turns, each time that one was said there, and its requests, in order.
    pub(crate) fn in_thread(&self, thread: &str) -> impl Iterator<Item = &Entry> + use<'_> {
        let places = Vec::from_iter(self.lookup.having(Trait::Thread, thread));
        places.into_iter().rev().map(|place| &self.entries[place])
    }

    /// All that the proxy and the hooks did.
    pub(crate) fn log(&self) -> &Log {
        self.log
            .get_or_init(|| self.in_category(Category::Proxied).filter_map(Entry::record).collect())
    }

    /// What they did in one thread.
    pub(crate) fn log_of(&self, thread: &str) -> Log {
        self.in_thread(thread).filter_map(Entry::record).collect()
    }

    pub(crate) fn has_step(&self, name: &str) -> bool {
        self.lookup.named(Name::Step, name).is_some()
    }

    /// The one end user of a client of the proxy.
    pub(crate) fn user_of(&self, client: &str) -> Option<String> {
        let pairs = self.in_category(Category::Bound).rev();
        let mut pairs =
            pairs.filter_map(|it| serde_json::from_str::<(String, String)>(&it.text).ok());
        pairs.find(|pair| pair.0 == client).map(|pair| pair.1)
    }
}
