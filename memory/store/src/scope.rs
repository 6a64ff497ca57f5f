//! A caller's way into one scope. Every verb reads or writes through here.

use crate::change::{Change, Content, Event, hex, random};
use crate::database::{Database, Link};
use crate::view::View;
use crate::{Access, Caller, Error, Moment, Result, Role, Store, limits};

/// One owner's memories, in the hands of one caller.
#[derive(Clone)]
pub struct Scope {
    pub(crate) store: Store,
    /// Whose memories they are.
    pub(crate) name: String,
    pub(crate) caller: Caller,
}

/// Appends changes under the write lock. The view has each at once.
pub(crate) struct Writer<'a> {
    pub(crate) view: &'a mut View,
    pub(crate) database: &'a Database,
    pub(crate) scope: &'a str,
    /// One time for all, so that a correction leaves no gap.
    pub(crate) at: Moment,
    has_written: bool,
}

impl Scope {
    /// The same scope, for a caller who may claim no more than this role.
    #[must_use]
    pub fn capped_at(mut self, max_role: Role) -> Self {
        self.caller.max_role = self.caller.max_role.min(max_role);
        self
    }

    /// The same scope, for a caller with no more than this access to [`Scope::call`].
    #[must_use]
    pub fn limited_to(mut self, access: Access) -> Self {
        self.caller.access = self.caller.access.min(access);
        self
    }

    /// Who acts through it.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The role that was claimed, or else the strongest that may be.
    pub(crate) fn role(&self, claimed: Option<Role>) -> Result<Role> {
        match claimed.unwrap_or(self.caller.max_role) {
            role if role > self.caller.max_role => Err(Error::Forbidden(
                self.caller.max_role,
                format!("speak as the {}", role.as_str()),
            )),
            role => Ok(role),
        }
    }

    fn with_view<T>(&self, work: impl FnOnce(&mut View, &Database) -> Result<T>) -> Result<T> {
        let shared = self.store.view(&self.name);
        let mut view = shared.lock().unwrap_or_else(|poisoned| {
            let mut view = poisoned.into_inner();
            *view = View::default();
            shared.clear_poison();
            view
        });
        self.store.with_database(|database| work(&mut view, database))
    }

    pub(crate) fn read<T>(&self, work: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        self.read_rows(|view, _| work(view))
    }

    /// The rows are those that the view was made from.
    pub(crate) fn read_rows<T>(
        &self,
        work: impl FnOnce(&View, &Database) -> Result<T>,
    ) -> Result<T> {
        self.with_view(|view, database| {
            database
                .reading(|| view.catch_up(database, &self.name).and_then(|()| work(view, database)))
        })
    }

    /// All that `work` adds is durable when this succeeds, and none of it if this fails.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&mut Writer) -> Result<T>) -> Result<T> {
        self.with_view(|view, database| {
            // Reading a whole scope takes a while, and no other writer should wait for that.
            if view.needs_reading() {
                database.reading(|| view.catch_up(database, &self.name))?;
            }
            let mut writer =
                Writer { view, database, scope: &self.name, at: Moment::now(), has_written: false };
            let done = database.writing(|| {
                writer.view.catch_up(database, &self.name)?;
                writer.at = Moment::now();
                let done = work(&mut writer)?;
                writer
                    .has_written
                    .then(|| database.set_head(&self.name, writer.view.head))
                    .transpose()
                    .map(|_| done)
            });
            if done.is_err() && writer.has_written {
                *view = View::default();
            }
            done
        })
    }
}

impl Writer<'_> {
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
        // The random part keeps ids apart across scopes and stores.
        let id = format!("{letter}{}-{}", self.view.head.count + 1, hex(&random::<4>()?));
        self.append(Link {
            change: Change { id: id.clone(), at: self.at, by, event, erases },
            content: Some(content),
        })
        .map(|()| id)
    }

    pub(crate) fn append(&mut self, link: Link) -> Result<()> {
        if matches!(link.change.event, Event::Remembered(_))
            && self.view.memories.len() >= limits::MEMORIES
        {
            return Err(Error::TooLarge(
                "the scope".into(),
                format!("{} memories; forget some, or use another scope", limits::MEMORIES),
            ));
        }
        self.has_written = true;
        link.change
            .erases
            .iter()
            .filter_map(|id| self.view.place(id))
            .try_for_each(|place| self.database.blank(self.scope, place))?;
        self.view.head = self.database.append(self.scope, self.view.head, &link)?;
        self.view.take(link)
    }
}

/// Refuses a caller who is weaker than what it would act on.
pub(crate) fn check_strength(role: Role, needed: Role, action: &str) -> Result<()> {
    if role < needed {
        Err(Error::Forbidden(role, format!("{action} what the {} said", needed.as_str())))
    } else {
        Ok(())
    }
}
