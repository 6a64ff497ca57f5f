//! A large scope's view, kept in its file so that a call reads only what it needs.
//!
//! The index is the view's own columns, as they were after some change. A process opens it, and
//! takes the few later changes from the chain. An erasure reaches it in the same transaction.

use super::View;
use crate::change::{Change, Content, hash, random};
use crate::database::{Database, IndexVersion, Sqlite};
use crate::store::locked;
use crate::{Error, Result};
use slotwise_columns::{Column, Damaged, Keeper, Kept, Source, catching_damage};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};

/// It rises with any change to what an index holds, or to how a view takes a change.
const LAYOUT: u32 = 1;
/// An index is saved when it lags by `index_from / OPENING_DIVISOR` changes on opening. A running
/// process would save too often at that, so it waits for `index_from / RUNNING_DIVISOR`.
const OPENING_DIVISOR: u32 = 64;
const RUNNING_DIVISOR: u32 = 2;

scoped_tls::scoped_thread_local!(static CONNECTION: Sqlite);

/// Runs work that may read from an index, through this connection and its transaction.
pub(crate) fn with_indexes<T>(database: &Database, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let Some(sqlite) = database.sqlite() else { return work() };
    CONNECTION.set(sqlite, || catching_damage(work)).unwrap_or(Err(Error::UnreadableIndex))
}

/// One scope's index, as a view knows it.
pub(super) struct Index {
    scope: String,
    version: Mutex<IndexVersion>,
    is_unreadable: AtomicBool,
    /// About how much memory all that has been read takes.
    pub(super) bytes: AtomicUsize,
}

impl Index {
    fn new(scope: &str, version: IndexVersion) -> Arc<Self> {
        Arc::new(Self {
            scope: scope.to_owned(),
            version: version.into(),
            is_unreadable: false.into(),
            bytes: 0.into(),
        })
    }

    fn version(&self) -> IndexVersion {
        *locked(&self.version)
    }

    /// Unwinds to [`with_indexes`]. The view will read the chain instead.
    pub(super) fn give_up(&self) -> ! {
        self.is_unreadable.store(true, Relaxed);
        Damaged(Default::default()).raise()
    }

    fn fetch<T>(&self, read: impl FnOnce(&Sqlite) -> Result<T>) -> T {
        let done = CONNECTION.is_set().then(|| CONNECTION.with(read));
        done.and_then(Result::ok).unwrap_or_else(|| self.give_up())
    }

    pub(super) fn change(&self, place: usize) -> (Change, Option<Content>) {
        let (change, content) = self.fetch(|file| file.lone_change(&self.scope, place));
        self.bytes.fetch_add(1024 + content.as_ref().map_or(0, |it| 2 * it.text.len()), Relaxed);
        (change, content)
    }
}

impl Source for Index {
    fn read(&self, column: u8, first: usize, blocks: &mut [u8]) {
        self.bytes.fetch_add(blocks.len(), Relaxed);
        self.fetch(|file| file.read_blocks(self.version(), column, first, blocks));
    }
}

/// When to use and save an index. It survives [`View::reset`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Indexing {
    /// The count of changes from which it does.
    from: Option<u32>,
    /// One that was found to be of no use.
    shunned: Option<IndexVersion>,
    /// After a failure, the count of changes before which no save is tried.
    retry_at: u32,
}

impl From<Option<u32>> for Indexing {
    fn from(from: Option<u32>) -> Self {
        Self { from, ..Self::default() }
    }
}

/// What starts a header: all on which the meaning of the rest depends.
fn signature(view: &View, generation: u32) -> crate::change::Hash {
    let [version, rules] = [env!("CARGO_PKG_VERSION"), view.ranker.spec().name].map(str::as_bytes);
    hash(&[
        &LAYOUT.to_ne_bytes(),
        &usize::BITS.to_ne_bytes(),
        version,
        rules,
        &generation.to_ne_bytes(),
    ])
}

impl Kept for View {
    fn keep(&mut self, keeper: &mut Keeper) {
        keeper.value(&mut self.head.count);
        keeper.value(&mut self.head.hash);
        self.count.keep(keeper);
        self.learned_at.keep(keeper);
        self.entries.keep(keeper);
        self.lookup.keep(keeper);
        self.later.keep(keeper);
        self.mentions.keep(keeper);
        self.marks.keep(keeper);
        self.field_marks.keep(keeper);
        self.memories.keep(keeper);
        self.numbers.keep(keeper);
        self.learned.keep(keeper);
        let mut grants = Column::from(serde_json::to_vec(&self.grants).unwrap_or_default());
        grants.keep(keeper);
        // Its count of columns varies, so it comes last.
        Arc::make_mut(&mut self.ranker.index).keep(keeper);
        if keeper.is_opening() {
            match serde_json::from_slice(grants.all()).ok().zip(self.bind().ok()) {
                Some((grants, ())) => self.grants = grants,
                None => self.is_outdated = true,
            }
        }
    }
}

impl View {
    pub(super) fn index_version(&self) -> Option<IndexVersion> {
        Some(self.entries.index.as_ref()?.version())
    }

    pub(super) fn is_index_unreadable(&self) -> bool {
        self.entries.index.as_ref().is_some_and(|index| index.is_unreadable.load(Relaxed))
    }

    /// Whether what it has not read yet is still there to be read.
    pub(super) fn is_index_current(&self, database: &Database) -> Result<bool> {
        match self.index_version().zip(database.sqlite()) {
            Some((own, file)) => Ok(!self.is_index_unreadable() && file.has_index(own)?),
            None => Ok(true),
        }
    }

    #[cfg(test)]
    pub(super) fn has_shunned(&self) -> bool {
        self.indexing.shunned.is_some()
    }

    /// It is not opened again, and the next save takes its place.
    pub(super) fn shun_index(&mut self) {
        self.indexing.shunned = self.index_version().or(self.indexing.shunned);
    }

    /// Starts again from the file's index, if there is one of use. The scope has `count` changes.
    pub(super) fn open_index(
        &mut self,
        database: &Database,
        scope: &str,
        count: u32,
    ) -> Result<()> {
        let is_large = self.indexing.from.is_some_and(|from| count >= from);
        let Some(file) = database.sqlite().filter(|_| is_large) else { return Ok(()) };
        // If even its row cannot be read, the chain still can.
        let stored = file.index_of(scope).ok().flatten();
        let Some(stored) = stored.filter(|it| Some(*it) != self.indexing.shunned) else {
            return Ok(());
        };
        let generation = database.generation()?;
        let header = file.index_header(stored).unwrap_or_default();
        let Some(header) = header.strip_prefix(&signature(self, generation)) else { return Ok(()) };
        self.reset();
        let index = Index::new(scope, stored);
        self.entries.index = Some(index.clone());
        Keeper::open(self, index, header);
        self.generation = generation;
        self.bytes += self.entries.len() * size_of::<[usize; 2]>();
        self.opened_behind = count.saturating_sub(self.head.count);
        Ok(())
    }

    /// Whether the file's index is absent, damaged or well behind this view.
    pub(crate) fn wants_saving(&self) -> bool {
        let Indexing { from: Some(from), retry_at, .. } = self.indexing else { return false };
        let behind = self.head.count.saturating_sub(self.entries.saved as u32);
        self.head.count >= from.max(retry_at).max(1)
            && (self.entries.index.is_none()
                || self.is_outdated
                || self.index_holds_erased()
                || self.opened_behind > from / OPENING_DIVISOR
                || behind > from / RUNNING_DIVISOR)
    }

    /// Whether its index still has something that the chain has erased.
    pub(crate) fn index_holds_erased(&self) -> bool {
        self.has_unsaved_erasure && self.entries.index.is_some()
    }

    /// Puts off the next save, after one that failed.
    pub(crate) fn put_off_saving(&mut self) {
        let pause = self.indexing.from.map_or(0, |from| from / RUNNING_DIVISOR);
        self.indexing.retry_at = self.head.count.saturating_add(pause + 1);
    }

    /// Makes the file's index this view, or leaves none if the scope has damage. The caller holds the
    /// write lock, has caught the view up, and resets it if the transaction fails.
    pub(crate) fn save_index(&mut self, database: &Database, scope: &str) -> Result<()> {
        let Some(file) = database.sqlite() else { return Ok(()) };
        if !self.damaged.is_empty() {
            self.put_off_saving();
            return file.drop_index(scope).map(drop);
        }
        if self.entries.index.is_none() && !file.has_room_for(self.bytes / 2) {
            self.put_off_saving();
            return Ok(());
        }
        let id = self.index_version().map_or_else(|| file.new_index(scope), |own| Ok(own.id))?;
        let next = IndexVersion { id, version: i64::from_ne_bytes(random()?) };
        let index = self.entries.index.get_or_insert_with(|| Index::new(scope, next)).clone();
        let mut written = Ok(());
        let header = Keeper::save(self, index.clone(), &mut |edit| {
            if written.is_ok() {
                written = file.edit_index(id, edit);
            }
        });
        *locked(&index.version) = next;
        self.opened_behind = 0;
        self.has_unsaved_erasure = false;
        written?;
        file.finish_index(next, &[&signature(self, self.generation)[..], &header].concat())
    }

    /// Leaves nothing in the file's index of what this transaction has erased.
    pub(crate) fn erase_from_index(&mut self, database: &Database, scope: &str) -> Result<()> {
        let Some(file) = database.sqlite() else { return Ok(()) };
        match self.index_version() {
            Some(own) if !self.is_outdated && file.has_index(own)? => {
                self.save_index(database, scope)
            }
            _ => file.drop_index(scope).map(drop),
        }
    }
}
