//! A scope's chain, folded into what calls need.

use crate::access::{Grants, Mask};
use crate::change::{Change, Content, Details, Event, Via};
use crate::database::{Database, Head, Link};
pub(crate) use crate::entry::Entry;
use crate::error::{damaged, not_found};
use crate::voice::Voice;
use crate::{Kind, Result, Role, quotes};
use jiff::Timestamp;
use slotwise_context::{Log, Record};
use slotwise_corpus::{Vector, mem0_ends};
use slotwise_reader::RankerSpec;
use slotwise_reader::v2::BoundRanker;
use slotwise_state::Words;
use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, LazyLock};

pub(crate) struct View {
    /// What it leaves out.
    pub(crate) mask: Mask,
    pub(crate) grants: Grants,
    /// By place: a superset of a memory's labels, thread, speaker and agents.
    pub(crate) marks: Vec<crate::labels::Marks>,
    /// The places of the shares.
    pub(crate) shares: Vec<usize>,
    /// In the file's own chain: the places of keys by their hashes, and of memberships by their scopes.
    pub(crate) keys: HashMap<String, usize>,
    pub(crate) memberships: HashMap<String, Vec<usize>>,
    pub(crate) head: Head,
    /// How often the store had been embedded again when the vectors were read.
    pub(crate) generation: u32,
    pub(crate) entries: Vec<Entry>,
    /// The places of the memories that are not erased, by their numbers in the index.
    pub(crate) memories: Vec<usize>,
    /// The places of those that are constraints.
    pub(crate) constraints: Vec<usize>,
    /// What the proxy did, and each of its clients with its user.
    pub(crate) log: Log,
    pub(crate) users: HashMap<String, String>,
    pub(crate) ranker: BoundRanker,
    by_id: HashMap<String, usize>,
    by_key_hash: HashMap<String, usize>,
    /// By a hash of the text apart from case and spacing.
    by_text: HashMap<u64, Vec<usize>>,
    hasher: RandomState,
    /// Whether the index holds something that has been erased or embedded again.
    is_outdated: bool,
    /// The changes whose contents are not as they were written.
    pub(crate) damaged: Vec<String>,
    bytes: usize,
}

/// About what a view takes in memory: with nothing in it, for each change, and for each byte of text
/// or of other fields. They allow for what the allocator keeps back as views come and go.
const EMPTY_BYTES: usize = 192 << 10;
const CHANGE_BYTES: usize = 2800;
const BYTES_PER_BYTE: usize = 28;

impl Default for View {
    fn default() -> Self {
        let (head, entries, memories, by_id, by_key_hash, by_text, hasher) = Default::default();
        static STARTER: LazyLock<BoundRanker> = LazyLock::new(|| {
            let spec = RankerSpec::newest();
            BoundRanker::new(spec, Arc::default(), &spec.starter(), &[])
        });
        let ranker = STARTER.clone();
        Self {
            mask: Mask::default(),
            grants: Grants::default(),
            marks: Vec::new(),
            shares: Vec::new(),
            keys: HashMap::new(),
            memberships: HashMap::new(),
            head,
            generation: 0,
            entries,
            memories,
            constraints: Vec::new(),
            log: Log::default(),
            users: HashMap::new(),
            ranker,
            by_id,
            by_key_hash,
            by_text,
            hasher,
            is_outdated: false,
            damaged: Vec::new(),
            bytes: EMPTY_BYTES,
        }
    }
}

impl View {
    pub(crate) fn new(mask: Mask) -> Self {
        Self { mask, ..Self::default() }
    }

    /// Empties it, so that the chain is read again.
    pub(crate) fn reset(&mut self) {
        *self = Self::new(std::mem::take(&mut self.mask));
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn is_current(&self, database: &Database, scope: &str) -> Result<bool> {
        Ok(!self.is_outdated
            && database.head(scope)? == self.head
            && database.generation()? == self.generation)
    }

    /// Reads what has been added since. The caller holds a transaction.
    pub(crate) fn catch_up(&mut self, database: &Database, scope: &str) -> Result<()> {
        let (head, generation) = (database.head(scope)?, database.generation()?);
        self.is_outdated |= generation != self.generation;
        if head.count > self.head.count && !self.needs_reading() {
            // It may be another chain of the same name, since the scope was erased.
            _ = self.read(database, scope);
        }
        if head != self.head || self.is_outdated {
            self.reset();
            self.read(database, scope)?;
            self.generation = generation;
            self.is_outdated = false;
        }
        Ok(())
    }

    /// Whether catching up means reading the whole chain.
    pub(crate) fn needs_reading(&self) -> bool {
        self.is_outdated || self.head.count == 0
    }

    fn read(&mut self, database: &Database, scope: &str) -> Result<()> {
        let reading = database.links(scope, self.head, |link| self.take(link));
        let reading = reading.inspect_err(|_| self.reset())?;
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

    pub(crate) fn take(&mut self, link: Link) -> Result<()> {
        self.grants.take(&link.change);
        let (Link { change, content }, is_hidden) = self.screen(link);
        let place = self.entries.len();
        let is_erased = content.is_none();
        self.bytes += CHANGE_BYTES
            + content.as_ref().map_or(0, |it| BYTES_PER_BYTE * it.text.len() + 2 * it.bytes.len());
        self.is_outdated |= self.damaged.iter().any(|id| change.erases.contains(id));
        for erased in change.erases.iter().filter_map(|id| self.by_id.get(id)) {
            let entry = &mut self.entries[*erased];
            self.is_outdated |= !entry.is_erased && change.event == Event::Forgot;
            entry.text = String::new();
            entry.details = Details::default();
            entry.is_erased = true;
        }
        let about = match &change.event {
            Event::Resolved { conflict } => vec![conflict],
            other => other.memories(),
        };
        for &earlier in about.into_iter().filter_map(|id| self.by_id.get(id)) {
            let entry = &mut self.entries[earlier];
            match change.event {
                Event::Conflict { .. }
                | Event::Feedback { .. }
                | Event::Proxied { .. }
                | Event::Answered { .. } => entry.mentions.push(place),
                _ => entry.later.push(place),
            }
            if let Event::Detached { .. } = change.event {
                entry.is_detached = true;
                self.is_outdated |= entry.details != Details::default();
            }
            if matches!(&change.event, Event::Ended(ending) if ending.memory == entry.id()) {
                entry.kept_end.take_if(|end| *end == Timestamp::MIN);
            }
        }
        let key_hash = match &change.event {
            Event::Withheld { key_hash } => Some(key_hash),
            other => other.saying().and_then(|saying| saying.key_hash.as_ref()),
        };
        let strength = |change: &Change| (change.by, change.via != Some(Via::Relayed));
        if let Some(hash) = key_hash.filter(|hash| {
            self.keyed(hash).is_none_or(|first| strength(&first.change) < strength(&change))
        }) {
            self.by_key_hash.insert(hash.clone(), place);
        }
        if !is_hidden {
            self.by_id.insert(change.id.clone(), place);
        }

        let Content { text, details, bytes } = content.unwrap_or_default();
        let fields = details.metadata.as_ref().map(ToString::to_string);
        self.bytes += BYTES_PER_BYTE * fields.as_ref().map_or(0, String::len);
        self.bytes += BYTES_PER_BYTE * details.labels.as_ref().map_or(0, |it| it.to_string().len());
        let kept = fields.iter().flat_map(|fields| mem0_ends(fields));
        let kept_end = kept.flatten().min();
        let entry = Entry {
            role: change.by,
            via: change.via,
            change,
            text,
            details,
            is_erased,
            is_hidden,
            is_detached: false,
            later: Vec::new(),
            mentions: Vec::new(),
            kept_end,
        };
        if let Event::Confirmed { memory } | Event::Repeated { memory, .. } = &entry.change.event
            && entry.voice() == Voice::OWNER
        {
            self.confirm(memory);
        }
        match entry.change.event {
            Event::Remembered(ref saying) if !is_erased => {
                self.constraints.extend((saying.kind == Some(Kind::Constraint)).then_some(place));
                Arc::make_mut(&mut self.ranker.index)
                    .push(&entry.to_memory(place, Vector::from_bytes(bytes)))
                    .map_err(damaged)?;
                self.by_text
                    .entry(self.hasher.hash_one(quotes::folded(&entry.text)))
                    .or_default()
                    .push(place);
                self.memories.push(place);
            }
            Event::Repeated { ref memory, .. } if !is_erased => {
                let said = self
                    .number_of(memory)
                    .filter(|&number| self.numbered(number).role() <= entry.role());
                if let Some(number) = said {
                    Arc::make_mut(&mut self.ranker.index).renew(number, entry.time().epoch());
                }
            }
            Event::Detached { ref memory, .. } => self.take_details_of_repeat(memory),
            Event::Proxied { ref step, ref said } => {
                self.log.push(Record {
                    step: step.clone(),
                    said: said.clone(),
                    wording: serde_json::from_str(&entry.text).ok(),
                });
            }
            Event::Bound => {
                self.users.extend(serde_json::from_str::<(String, String)>(&entry.text))
            }
            Event::Shared { .. } => self.shares.push(place),
            Event::KeyAdded { ref hash, .. } => _ = self.keys.insert(hash.clone(), place),
            Event::KeyRevoked { ref key } => {
                let revoked = self.by_id.get(key).map(|&at| &self.entries[at].change.event);
                if let Some(Event::KeyAdded { hash, .. }) = revoked {
                    self.keys.remove(hash);
                }
            }
            Event::Joined => {
                if let Some((_, member)) = entry.membership() {
                    self.memberships.entry(member).or_default().push(place);
                }
            }
            Event::Learned if !is_erased => {
                self.ranker = BoundRanker::new(
                    self.ranker.spec(),
                    self.ranker.index.clone(),
                    &self.ranker.spec().convert(&Words::unpack(&bytes).map_err(damaged)?),
                    &[],
                )
            }
            _ => {}
        }
        self.entries.push(entry);
        self.mark(place);
        Ok(())
    }

    fn confirm(&mut self, id: &str) {
        if let Some(number) = self.number_of(id) {
            let memory = &mut self.entries[self.memories[number]];
            (memory.role, memory.via) = (Role::User, Some(Via::Confirmed));
            Arc::make_mut(&mut self.ranker.index).set_authority(number, Role::User.authority());
        }
    }

    /// A detached memory is of the thread that said it next.
    fn take_details_of_repeat(&mut self, id: &str) {
        let Some(place) = self.place(id) else { return };
        let repeat = self.sayings(&self.entries[place]).nth(1);
        self.entries[place].details = repeat.map(|it| it.details.clone()).unwrap_or_default();
    }

    pub(crate) fn place(&self, id: &str) -> Option<usize> {
        self.by_id.get(id).copied()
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

    pub(crate) fn numbered(&self, number: usize) -> &Entry {
        &self.entries[self.memories[number]]
    }

    pub(crate) fn number_of(&self, id: &str) -> Option<usize> {
        self.memories.binary_search(&self.place(id)?).ok()
    }

    pub(crate) fn all_memories(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.memories.iter().map(|&place| &self.entries[place])
    }

    pub(crate) fn later<'a>(
        &'a self,
        entry: &'a Entry,
    ) -> impl DoubleEndedIterator<Item = &'a Entry> + Clone {
        entry.later.iter().map(|&place| &self.entries[place])
    }

    /// A memory's conflicts, feedback and requests.
    pub(crate) fn mentions<'a>(
        &'a self,
        memory: &'a Entry,
    ) -> impl DoubleEndedIterator<Item = &'a Entry> + Clone {
        memory.mentions.iter().map(|&place| &self.entries[place])
    }

    /// The first of the strongest changes that used a key.
    pub(crate) fn keyed(&self, key_hash: &str) -> Option<&Entry> {
        self.by_key_hash.get(key_hash).map(|&place| &self.entries[place])
    }

    /// The memories with this text, apart from case and spacing, the newest first.
    pub(crate) fn with_text(&self, text: &str) -> impl Iterator<Item = &Entry> {
        let folded = quotes::folded(text);
        let places = self.by_text.get(&self.hasher.hash_one(&folded)).into_iter().flatten().rev();
        places
            .map(|&place| &self.entries[place])
            .filter(move |entry| quotes::folded(&entry.text) == folded)
    }
}
