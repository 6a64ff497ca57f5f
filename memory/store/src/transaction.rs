//! Reading and writing a scope. Every verb goes through here.
//!
//! A writer takes the store's lock first, and then its views': the whole scope's, its own, and any
//! other chain's. A reader holds one view's lock, and none of the store's.

use crate::access::Mask;
use crate::database::Database;
use crate::view::{View, with_indexes};
use crate::views::SharedView;
use crate::writer::Writer;
use crate::{Error, Result, Scope};
use std::cell::OnceCell;
use std::ops::ControlFlow;
use std::sync::RwLockWriteGuard;

impl Scope {
    /// Runs `work` on one of the scope's views as the file has it now, with the rows that it was
    /// made from.
    fn with_masked<T>(
        &self,
        mask: &Mask,
        work: impl Fn(&View, &Database) -> Result<T>,
    ) -> Result<T> {
        let views = self.store.views();
        let shared = views.of(&self.name, mask);
        let weighed_work = |view: &View, database: &Database| {
            let done = work(view, database);
            views.weigh(&self.name, mask, view.bytes());
            done
        };
        if let Some(view) = shared.read() {
            let done = self.glancing(|database| match view.is_current(database, &self.name)? {
                true => weighed_work(&view, database).map(Some),
                false => Ok(None),
            });
            if let Some(done) = done? {
                return Ok(done);
            }
        }
        let mut view = shared.write();
        let done = self.reading(|database| {
            view.catch_up(database, &self.name)?;
            weighed_work(&RwLockWriteGuard::downgrade(view), database)
        });
        self.tend_index(&shared);
        done
    }

    fn reading<T>(&self, work: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        self.store.with_database(|it| it.reading(|| with_indexes(it, || work(it))))
    }

    fn glancing<T>(&self, work: impl Fn(&Database) -> Result<T>) -> Result<T> {
        self.store.with_database(|it| it.glancing(|| with_indexes(it, || work(it))))
    }

    /// Brings the file's index up to date, if that is due and no one else is writing.
    fn tend_index(&self, shared: &SharedView) {
        let pool = self.store.pool();
        if !pool.keeps_indexes() || !shared.read().is_some_and(|view| view.wants_saving()) {
            return;
        }
        // Reading a whole scope takes a while, and no other writer should wait for that.
        if shared.read().is_none_or(|view| view.needs_reading()) {
            let mut view = shared.write();
            _ = self.reading(|database| view.catch_up(database, &self.name));
        }
        let mut held = None;
        let saved = pool.writing_if_idle(|database| {
            let view = held.insert(shared.write());
            with_indexes(database, || {
                view.catch_up(database, &self.name)?;
                if view.wants_saving() { view.save_index(database, &self.name) } else { Ok(()) }
            })
        });
        match (saved, held) {
            (Ok(()), held) => {
                drop(held);
                pool.after_write();
            }
            (Err(Error::UnreadableIndex), _) | (_, None) => {}
            (Err(error), Some(mut view)) => {
                tracing::warn!("the search index was not brought up to date: {error}");
                view.put_off_saving();
                view.reset();
                drop(view);
                // What was written before the failure still takes room in the log.
                _ = self.store.with_database(|database| database.empty_log());
            }
        }
    }

    /// Brings the index up to date after writes that went past the view, and leaves memory free.
    pub(crate) fn index_what_was_appended(&self) -> Result<()> {
        if self.store.pool().keeps_indexes() {
            retrying(|| self.with_masked(&Mask::default(), |_, _| Ok(())))?;
            self.store.views().of(&self.name, &Mask::default()).write().reset();
        }
        Ok(())
    }

    /// Runs `work` on the view that this caller's grants allow at this moment.
    fn with_view<T>(&self, work: impl Fn(&View, &Database) -> Result<T>) -> Result<T> {
        let mut mask = Mask::default();
        loop {
            let tried = retrying(|| {
                self.with_masked(&mask, |view, database| {
                    match view.grants.mask_for(&self.caller)? {
                        own if own == view.mask => work(view, database).map(ControlFlow::Break),
                        own => Ok(ControlFlow::Continue(own)),
                    }
                })
            });
            match tried? {
                ControlFlow::Break(done) => return Ok(done),
                ControlFlow::Continue(next) => mask = next,
            }
        }
    }

    /// Here and in a write, `work` starts again if the index fails it.
    pub(crate) fn read<T>(&self, work: impl Fn(&View) -> Result<T>) -> Result<T> {
        self.read_rows(|view, _| work(view))
    }

    /// The rows are those that the view was made from.
    pub(crate) fn read_rows<T>(&self, work: impl Fn(&View, &Database) -> Result<T>) -> Result<T> {
        self.with_view(|view, database| view.check_whole().and_then(|()| work(view, database)))
    }

    /// All that `work` adds is durable when this succeeds, and none of it if this fails.
    pub(crate) fn write<T>(&self, work: impl Fn(&mut Writer) -> Result<T>) -> Result<T> {
        self.write_despite_damage(|writer| writer.view.check_whole().and_then(|()| work(writer)))
    }

    pub(crate) fn write_despite_damage<T>(
        &self,
        work: impl Fn(&mut Writer) -> Result<T>,
    ) -> Result<T> {
        retrying(|| self.write_once(&work))
    }

    fn write_once<T>(&self, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        let views = self.store.views();
        let shared = views.of(&self.name, &Mask::default());
        // Reading a whole scope takes a while, and no other writer should wait for that.
        if !self.caller.is_owner() || shared.read().is_none_or(|view| view.needs_reading()) {
            self.with_view(|_, _| Ok(()))?;
        }
        // The views are taken after the file's lock, so that no reader waits for that.
        let masked = OnceCell::new();
        let mut held = None;
        let mut held_masked = None;
        let mut has_written = false;
        let done = self.store.pool().writing(|database| {
            let whole = &mut **held.insert(shared.write());
            with_indexes(database, || {
                whole.catch_up(database, &self.name)?;
                let mask = whole.grants.mask_for(&self.caller)?;
                if mask.is_empty() {
                    return Writer::run(self, database, (whole, None), &mut has_written, work);
                }
                let own = masked.get_or_init(|| views.of(&self.name, &mask));
                let own = &mut **held_masked.insert(own.write());
                own.catch_up(database, &self.name)?;
                Writer::run(self, database, (own, Some(whole)), &mut has_written, work)
            })
        });
        for mut view in held.into_iter().chain(held_masked) {
            if done.is_err() && has_written {
                view.reset();
            }
            views.weigh(&self.name, &view.mask, view.bytes());
        }
        done.inspect(|_| {
            self.store.pool().after_write();
            self.tend_index(&shared);
        })
    }
}

/// Tries again once for each view that a call can touch, since a view whose index failed reads the
/// chain the next time.
fn retrying<T>(mut call: impl FnMut() -> Result<T>) -> Result<T> {
    for _ in 0..3 {
        match call() {
            Err(Error::UnreadableIndex) => tracing::debug!("the search index is being built again"),
            done => return done,
        }
    }
    call()
}
