//! How a view takes in one more change.

use super::entries::Fate;
use super::lookup::{Category, Name, Trait};
use super::{Entry, View};
use crate::change::{Change, Details, Event, Via};
use crate::database::Link;
use crate::error::damaged;
use crate::voice::Voice;
use crate::{Kind, Result, Role, quotes};
use slotwise_columns::Column;
use slotwise_corpus::Vector;
use slotwise_reader::v2::BoundRanker;
use slotwise_state::Words;
use std::sync::Arc;

/// About what a view takes in memory for each change, and for each byte of text or of other fields.
/// They allow for what the allocator keeps back as views come and go.
const CHANGE_BYTES: usize = 2800;
const BYTES_PER_BYTE: usize = 28;
/// When more go at once, reading the chain again is quicker than taking each out.
const MOST_REMOVED: usize = 256;

fn bytes_of(entry: &Entry) -> usize {
    let fields = [&entry.details.metadata, &entry.details.labels].into_iter().flatten();
    let fields = fields.map(|it| it.to_string().len()).sum::<usize>();
    CHANGE_BYTES + BYTES_PER_BYTE * (entry.text.len() + fields)
}

fn categories_of(entry: &Entry) -> impl Iterator<Item = Category> + use<> {
    let event = &entry.change.event;
    let own = match event {
        Event::Remembered(saying) if saying.kind == Some(Kind::Constraint) => {
            Some(Category::Constraint)
        }
        Event::Shared { .. } => Some(Category::Share),
        Event::Proxied { .. } => Some(Category::Proxied),
        Event::Bound => Some(Category::Bound),
        Event::Pinned { .. } => Some(Category::Pin),
        Event::Echoed { .. } => Some(Category::Echoed),
        Event::Learned => Some(Category::Learned),
        _ => None,
    };
    let is_erasing = *event == Event::Forgot || !entry.change.erases.is_empty();
    let is_remark = event.saying().is_none() && !entry.is_proxied() && !entry.text.is_empty();
    [own, is_erasing.then_some(Category::Erasing), is_remark.then_some(Category::Remark)]
        .into_iter()
        .flatten()
}

impl View {
    pub(crate) fn take(&mut self, link: Link) -> Result<()> {
        self.grants.take(&link.change);
        let (Link { change, mut content }, is_hidden) = self.screen(link);
        let place = self.entries.len();
        let bytes = content.as_mut().map(|it| std::mem::take(&mut it.bytes)).unwrap_or_default();
        let entry = Entry { is_hidden, ..Entry::new(place, change, content) };
        self.bytes += bytes_of(&entry) + 2 * bytes.len();
        self.erase(&entry.change.erases)?;
        self.numbers.push(self.memories.len() as u32);
        self.act_on(&entry, bytes)?;
        self.link_to_earlier(&entry);
        self.enlist(&entry);
        self.entries.push(entry);
        self.mark(place);
        Ok(())
    }

    /// Takes out all that was made from these changes, or else leaves the view outdated.
    fn erase(&mut self, ids: &[String]) -> Result<()> {
        self.is_outdated |= self.damaged.iter().any(|id| ids.contains(id));
        let mut places = Vec::from_iter(ids.iter().filter_map(|id| self.place(id)));
        places.retain(|&place| !self.entries.is_erased(place));
        places.sort_unstable();
        places.dedup();
        if places.is_empty() {
            return Ok(());
        }
        self.has_unsaved_erasure = true;
        places.iter().for_each(|&place| self.entries.record(place, Fate::Erased));
        let gone = || places.iter().map(|&place| &self.entries[place]);
        // A memory or fact that stays may have its epoch or Bloom marks from a change that goes.
        let leaves_kin = |said: &Entry| {
            self.living(said.memory_id()).is_some()
                || self.later(said).any(|it| !it.is_erased && it.change.event.saying().is_some())
        };
        let has_kin = gone().filter(|it| it.change.event.saying().is_some()).any(leaves_kin);
        let memories = gone().filter(|it| it.memory().is_some());
        let numbers = Vec::from_iter(memories.map(|it| self.numbers[it.place] as usize));
        if gone().any(Entry::is_proxied) {
            self.log.take();
        }
        self.count -= numbers.len();
        self.is_outdated = self.is_outdated
            || has_kin
            || numbers.len() > MOST_REMOVED
            || !Arc::make_mut(&mut self.ranker.index).remove(&numbers);
        for &place in &places {
            self.lookup.set(place, Trait::Text, None);
            if !self.entries[place].is_proxied() {
                self.lookup.set(place, Trait::Thread, None);
            }
            (self.marks[place], self.field_marks[place]) = Default::default();
        }
        if self.learned_at.take_if(|at| places.contains(&(*at as usize))).is_some() {
            let has_another = self.in_category(Category::Learned).any(|it| !it.is_erased);
            self.is_outdated |= has_another;
            self.learned = Column::default();
            self.bind()?;
        }
        Ok(())
    }

    fn link_to_earlier(&mut self, Entry { place, change, .. }: &Entry) {
        let about = match &change.event {
            Event::Resolved { conflict } => vec![conflict],
            other => other.memories(),
        };
        for id in about {
            let Some(earlier) = self.place(id) else { continue };
            match change.event {
                Event::Conflict { .. }
                | Event::Feedback { .. }
                | Event::Proxied { .. }
                | Event::Answered { .. } => self.mentions.push(earlier, *place as u32),
                _ => self.later.push(earlier, *place as u32),
            }
            if matches!(&change.event, Event::Ended(ending) if ending.memory == *id) {
                self.entries.record(earlier, Fate::Ended);
            }
        }
        self.later.add_list();
        self.mentions.add_list();
    }

    /// Makes it known by its names, traits and categories.
    fn enlist(&mut self, entry: &Entry) {
        let Entry { place, ref change, .. } = *entry;
        self.lookup.add_place();
        let key_hash = match &change.event {
            Event::Withheld { key_hash } => Some(key_hash),
            other => other.saying().and_then(|saying| saying.key_hash.as_ref()),
        };
        let strength = |change: &Change| (change.by, change.via != Some(Via::Relayed));
        if let Some(hash) = key_hash.filter(|hash| {
            self.by_retry_key(hash).is_none_or(|first| strength(&first.change) < strength(change))
        }) {
            self.lookup.name(place, Name::KeyHash, hash);
        }
        if !entry.is_hidden {
            self.lookup.name(place, Name::Id, &change.id);
        }
        if entry.memory().is_some() && !entry.is_erased {
            self.lookup.set(place, Trait::Text, Some(&quotes::folded(&entry.text)));
        }
        if let Event::Proxied { step, .. } = &change.event {
            self.lookup.name(place, Name::Step, &step.name);
            self.lookup.set(place, Trait::Thread, Some(&step.thread));
        } else {
            self.lookup.set(place, Trait::Thread, entry.thread_as_turn());
        }
        categories_of(entry).for_each(|category| self.lookup.add_to(place, category));
    }

    /// `bytes` are a memory's vector, or a state.
    fn act_on(&mut self, entry: &Entry, bytes: Vec<u8>) -> Result<()> {
        let Entry { place, is_erased, .. } = *entry;
        if let Event::Confirmed { memory } | Event::Repeated { memory, .. } = &entry.change.event
            && entry.voice() == Voice::OWNER
        {
            self.confirm(memory);
        }
        match &entry.change.event {
            Event::Remembered(_) if !is_erased => {
                let memory = entry.to_memory(Vector::from_bytes(bytes));
                Arc::make_mut(&mut self.ranker.index).push(&memory).map_err(damaged)?;
                self.memories.push(place as u32);
                self.count += 1;
            }
            Event::Repeated { memory, .. } if !is_erased => {
                let said = self.number_of(memory);
                if let Some(number) = said.filter(|&it| self.numbered(it).role() <= entry.role()) {
                    Arc::make_mut(&mut self.ranker.index).renew(number, entry.time().epoch());
                }
            }
            Event::Detached { memory, .. } => self.detach(memory),
            Event::Proxied { .. } => {
                if let Some((log, record)) = self.log.get_mut().zip(entry.record()) {
                    log.push(record);
                }
            }
            Event::KeyAdded { hash, .. } => _ = self.bearer_keys.insert(hash.clone(), place),
            Event::KeyRevoked { key } => {
                if let Some(Event::KeyAdded { hash, .. }) =
                    self.entry(key).map(|it| &it.change.event)
                {
                    self.bearer_keys.remove(&hash.clone());
                }
            }
            Event::Joined => {
                if let Some((_, member)) = entry.membership() {
                    self.memberships.entry(member).or_default().push(place);
                }
            }
            Event::Learned if !is_erased => {
                (self.learned, self.learned_at) = (bytes.into(), Some(place as u64));
                self.bind()?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Reads through the state that was learned, or else the starter.
    pub(super) fn bind(&mut self) -> Result<()> {
        let spec = self.ranker.spec();
        let words = match self.learned_at {
            Some(_) => spec.convert(&Words::unpack(self.learned.all()).map_err(damaged)?),
            None if self.ranker.words == spec.starter() => return Ok(()),
            None => spec.starter(),
        };
        self.ranker = BoundRanker::new(spec, self.ranker.index.clone(), &words, &[]);
        Ok(())
    }

    fn confirm(&mut self, id: &str) {
        if let Some(number) = self.number_of(id) {
            self.entries.record(self.place_of(number), Fate::Confirmed);
            Arc::make_mut(&mut self.ranker.index).set_authority(number, Role::User.authority());
        }
    }

    /// A detached memory is of the thread that said it next.
    fn detach(&mut self, id: &str) {
        let Some(memory) = self.entry(id) else { return };
        let (place, has_details) = (memory.place, memory.details != Details::default());
        let repeat = self.sayings(memory).nth(1).map(|repeat| repeat.place);
        self.is_outdated |= has_details;
        self.entries.record(place, Fate::Detached);
        self.entries.lend_details(place, repeat);
        let thread = self.entries[place].thread_as_turn().map(str::to_owned);
        self.lookup.set(place, Trait::Thread, thread.as_deref());
    }
}
