//! Appending changes, under the write lock.

use crate::access::Mask;
use crate::change::{Change, Content, Event, Via, hex, random};
use crate::database::{Database, Link};
use crate::view::View;
use crate::{Moment, Result, Role, Scope, limits};
use std::cell::Cell;

/// Appends changes in one transaction, and applies each to the view at once.
pub(crate) struct Writer<'a> {
    /// What the caller may read.
    pub(crate) view: &'a mut View,
    /// The whole scope, if that is more.
    whole: Option<&'a mut View>,
    pub(crate) database: &'a Database,
    pub(crate) scope: &'a Scope,
    /// One time for all, so that a correction leaves no gap.
    pub(crate) at: Moment,
    /// Whether what it writes as the user is confirmed, or only relayed.
    pub(crate) via: Cell<Via>,
    /// That of the memories which it writes.
    pub(crate) resource: Option<String>,
    has_written: &'a mut bool,
    /// Whether a memory may have ended, gone or been hidden.
    has_ended_any: bool,
    /// The places of the rows that it has blanked.
    pub(crate) erased: Vec<usize>,
    has_detached: bool,
}

impl<'a> Writer<'a> {
    /// The caller holds a transaction, and has caught the views up.
    pub(crate) fn run<T>(
        scope: &'a Scope,
        database: &'a Database,
        (view, whole): (&'a mut View, Option<&'a mut View>),
        has_written: &'a mut bool,
        work: impl FnOnce(&mut Writer) -> Result<T>,
    ) -> Result<T> {
        let via = Cell::new(if scope.relays() { Via::Relayed } else { Via::Confirmed });
        let at = Moment::now();
        let mut writer = Self {
            view,
            whole,
            database,
            scope,
            at,
            via,
            resource: None,
            has_written,
            has_ended_any: false,
            erased: Vec::new(),
            has_detached: false,
        };
        let done = work(&mut writer)?;
        if writer.has_ended_any {
            writer.withdraw_shares()?;
        }
        if *writer.has_written {
            database.set_head(&scope.name, writer.view.head)?;
        }
        if writer.has_detached || !writer.erased.is_empty() || writer.view.index_holds_erased() {
            writer.view.erase_from_index(database, &scope.name)?;
        }
        Ok(done)
    }

    /// Writes to another chain, in the same transaction. Whoever reads its view before that ends finds
    /// it ahead of the file, and reads the file again.
    pub(crate) fn in_scope<T>(
        &self,
        other: &Scope,
        work: impl FnOnce(&mut Writer) -> Result<T>,
    ) -> Result<T> {
        let shared = self.scope.store.views().of(&other.name, &Mask::default());
        let mut view = shared.write();
        view.catch_up(self.database, &other.name)?;
        let done = Writer::run(other, self.database, (&mut view, None), &mut false, work);
        done.inspect_err(|_| view.reset())
    }

    /// From now on it sees all, and gives whether that is more. It must not have written yet.
    pub(crate) fn see_all(&mut self) -> bool {
        self.whole.take().map(|whole| self.view = whole).is_some()
    }

    /// Gives the change's id.
    pub(crate) fn add(&mut self, by: Role, event: Event, content: Content) -> Result<String> {
        self.add_erasing(by, event, content, Vec::new())
    }

    pub(crate) fn add_erasing(
        &mut self,
        by: Role,
        event: Event,
        content: Content,
        erases: Vec<String>,
    ) -> Result<String> {
        let letter = match event {
            Event::Remembered(_) => 'm',
            Event::Conflict { .. } => 'c',
            Event::KeyAdded { .. } => 'k',
            _ => 'e',
        };
        let named =
            event.memories().into_iter().chain(&erases).filter_map(|id| self.view.entry(id));
        let resource = match event.saying() {
            Some(_) => self.resource.clone(),
            None => named.filter_map(|entry| entry.change.resource.clone()).next(),
        };
        let lane = [self.scope.caller.agent.clone(), resource];
        // The random part keeps ids apart across agents, scopes and stores.
        let id =
            format!("{letter}{}-{}", self.view.grants.next_number(&lane), hex(&random::<4>()?));
        let via = (by == Role::User).then(|| self.via.get());
        let [agent, resource] = lane;
        let change =
            Change { id: id.clone(), at: self.at, by, via, agent, resource, event, erases };
        self.append(Link { change, content: Some(content) }).map(|()| id)
    }

    pub(crate) fn append(&mut self, link: Link) -> Result<()> {
        if matches!(link.change.event, Event::Remembered(_)) {
            limits::memories(self.view.count() + 1)?;
        }
        *self.has_written = true;
        self.has_ended_any |=
            matches!(link.change.event, Event::Ended(_) | Event::Forgot | Event::Access { .. });
        self.has_detached |= matches!(link.change.event, Event::Detached { .. });
        for place in link.change.erases.iter().filter_map(|id| self.view.place(id)) {
            self.database.blank(&self.scope.name, place)?;
            self.erased.push(place);
        }
        self.view.head = self.database.append(&self.scope.name, self.view.head, &link)?;
        self.view.take(link)
    }
}
