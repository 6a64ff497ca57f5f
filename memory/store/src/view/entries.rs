//! A view's changes. Those that an index covers are read from their rows when they are first needed.

use super::index::Index;
use crate::change::{Details, Via};
use crate::entry::Entry;
use crate::{Moment, Role};
use bytemuck::{Pod, Zeroable};
use jiff::Timestamp;
use slotwise_columns::{Column, Keeper, Kept};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// What later changes have done to one.
#[derive(Clone, Copy)]
pub(super) enum Fate {
    Erased = 1,
    /// By the owner.
    Confirmed = 2,
    Detached = 4,
    Ended = 8,
}

/// What a change's row does not say.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Brief {
    fates: u32,
    /// The place whose details it has. A detached memory has those of a repeat.
    details_at: u32,
    /// Of the change, and of its content. They show whether the row is still the one that was indexed.
    checksums: [u32; 2],
}

impl Brief {
    fn has(self, fate: Fate) -> bool {
        self.fates & fate as u32 != 0
    }

    fn apply(self, entry: &mut Entry) {
        entry.is_detached = self.has(Fate::Detached);
        if self.has(Fate::Erased) {
            (entry.text, entry.details, entry.kept_end) = Default::default();
            (entry.role, entry.via, entry.is_erased) = (entry.change.by, entry.change.via, true);
        } else if self.has(Fate::Confirmed) {
            (entry.role, entry.via) = (Role::User, Some(Via::Confirmed));
        }
        if self.has(Fate::Ended) {
            entry.kept_end.take_if(|end| *end == Timestamp::MIN);
        }
    }
}

fn checksums(entry: &Entry) -> [u32; 2] {
    let details =
        (!entry.is_detached).then_some(&entry.details).filter(|it| **it != Details::default());
    let change = serde_json::to_vec(&entry.change).unwrap_or_default();
    let content = serde_json::to_vec(&(&entry.text, details)).unwrap_or_default();
    [crc32fast::hash(&change), if entry.is_erased { 0 } else { crc32fast::hash(&content) }]
}

/// By place.
#[derive(Default)]
pub(crate) struct Entries {
    loaded: Vec<OnceLock<Box<Entry>>>,
    briefs: Column<Brief>,
    times: Column<[i64; 2]>,
    /// The index that has the first `saved` of them.
    pub(super) index: Option<Arc<Index>>,
    pub(super) saved: usize,
}

impl Entries {
    pub(crate) fn len(&self) -> usize {
        self.loaded.len()
    }

    /// Each is read as it is reached.
    pub(crate) fn within(&self, places: Range<usize>) -> impl DoubleEndedIterator<Item = &Entry> {
        places.map(|place| &self[place])
    }

    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.within(0..self.len())
    }

    pub(crate) fn is_erased(&self, place: usize) -> bool {
        self.briefs[place].has(Fate::Erased)
    }

    /// As [`Entry::time`], with no row read.
    pub(crate) fn time(&self, place: usize) -> Moment {
        Moment::unpack(self.times[place])
    }

    #[cfg(test)]
    pub(super) fn loaded_count(&self) -> usize {
        self.loaded.iter().filter_map(OnceLock::get).count()
    }

    pub(super) fn push(&mut self, entry: Entry) {
        let fates = if entry.is_erased { Fate::Erased as u32 } else { 0 };
        self.briefs.push(Brief { fates, details_at: entry.place as u32, checksums: [0; 2] });
        self.times.push(entry.time().pack());
        self.loaded.push(Box::new(entry).into());
    }

    pub(super) fn record(&mut self, place: usize, fate: Fate) {
        let brief = &mut self.briefs[place];
        brief.fates |= fate as u32;
        if let Fate::Erased = fate {
            // It would confirm a guess at the text.
            brief.checksums[1] = 0;
        }
        if let Some(entry) = self.loaded[place].get_mut() {
            brief.apply(entry);
        }
    }

    /// Gives a detached memory the details of another change, or none.
    pub(super) fn lend_details(&mut self, place: usize, lender: Option<usize>) {
        self.briefs[place].details_at = lender.unwrap_or(place) as u32;
        let details = lender.map(|lender| self[lender].details.clone()).unwrap_or_default();
        if let Some(entry) = self.loaded[place].get_mut() {
            entry.details = details;
        }
    }

    #[cold]
    fn load(&self, place: usize) -> Box<Entry> {
        let index = self.index.as_ref().expect("with no index, every change is in memory");
        let brief = self.briefs[place];
        let (change, content) = index.change(place);
        let mut entry = Entry::new(place, change, content.filter(|_| !brief.has(Fate::Erased)));
        brief.apply(&mut entry);
        if checksums(&entry) != brief.checksums {
            index.give_up();
        }
        if brief.details_at as usize != place && !entry.is_erased {
            entry.details = self[brief.details_at as usize].details.clone();
        }
        entry.into()
    }
}

impl std::ops::Index<usize> for Entries {
    type Output = Entry;

    fn index(&self, place: usize) -> &Entry {
        self.loaded[place].get_or_init(|| self.load(place))
    }
}

impl Kept for Entries {
    fn keep(&mut self, keeper: &mut Keeper) {
        for place in self.saved..self.len() {
            self.briefs[place].checksums = checksums(&self[place]);
        }
        self.briefs.keep(keeper);
        self.times.keep(keeper);
        self.saved = self.briefs.len();
        self.loaded.resize_with(self.saved, OnceLock::new);
    }
}
