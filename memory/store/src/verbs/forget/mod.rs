//! `forget`.

mod echoes;
mod likeness;
mod reach;
mod remains;

use crate::change::{Content, Event, hex};
use crate::error::{damaged, invalid};
use crate::scope::Writer;
use crate::view::View;
use crate::voice::{Voice, quoted};
use crate::{Result, Role, Scope, limits};
use reach::Reach;
use remains::Remains;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slotwise_text::excerpt;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

/// How much of what goes the user is shown, when asked.
const MEMORIES_SHOWN: usize = 8;
const CHARS_SHOWN: usize = 200;

pub(super) const DESCRIPTION: &str = "Erase memories for good. Use it only when the user asks you to; for something that has merely changed, use `correct`. Tell the user of any `echoes`, which still say the same.";

/// What to erase: `ids`, or a `thread`, or `all`.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Forget {
    /// The memories to erase. Their facts go with them, and so do the assistant's plain repeats.
    #[serde(default)]
    pub ids: Vec<String>,
    /// Erase this conversation, apart from what was also said elsewhere.
    pub thread: Option<String>,
    /// Erase everything.
    #[serde(default)]
    pub all: bool,
    /// Also erase their `echoes`.
    #[serde(default)]
    pub with_echoes: bool,
}

/// What was erased.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Forgotten {
    pub erased: Vec<String>,
    /// Other memories that are like them or are earlier versions, and stay.
    pub echoes: Vec<String>,
    /// The memories of a thread that stay, since they were also said elsewhere.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub spared: Vec<String>,
    /// Whether no known echo is left, and the files were seen to be clear.
    pub verified: bool,
    /// Present if a reader held the files, which may still have a copy: forget the same again, or
    /// run this command.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub finish_with: Option<String>,
}

impl Forget {
    fn as_command(&self, scope: &Scope) -> String {
        let flags = [
            self.thread.as_deref().map(|thread| ("--thread", thread)),
            self.all.then_some(("--all", "")),
            self.with_echoes.then_some(("--with-echoes", "")),
        ];
        scope.command("forget", &Vec::from_iter(flags.into_iter().flatten()), &self.ids)
    }
}

impl View {
    fn ids_of_memories(&self, places: &BTreeSet<usize>) -> Vec<String> {
        let memories = places.iter().map(|&place| &self.entries[place]);
        memories.filter(|it| it.memory().is_some()).map(|it| it.id().to_owned()).collect()
    }

    /// The reply, before the files have been checked.
    fn report(&self, which: &Forget, reach: &Reach) -> Forgotten {
        Forgotten {
            erased: self.ids_of_memories(&reach.gone),
            echoes: self.ids_of_memories(&reach.echoes),
            spared: if which.thread.is_some() {
                self.ids_of_memories(&reach.spared)
            } else {
                Vec::new()
            },
            verified: false,
            finish_with: None,
        }
    }
}

impl Writer<'_> {
    /// Refuses a caller who is weaker than anything that would go.
    fn require_for(&self, which: &Forget, role: Role, reach: &Reach) -> Result<()> {
        let touched = reach.gone.iter().chain(&reach.detached).map(|&at| &self.view.entries[at]);
        let mut touched = Vec::from_iter(touched);
        touched.sort_by_key(|entry| Reverse(entry.voice()));
        let needed = touched.first().map(|strongest| strongest.voice());
        let needed = which
            .ids
            .iter()
            .any(|id| self.view.damaged.contains(id))
            .then_some(Voice::OWNER)
            .or(needed);
        let Some(needed) = needed else { return Ok(()) };
        self.require(role, needed, "forget", || {
            let memories = touched.iter().filter_map(|entry| self.view.living(entry.memory_id()));
            let mut seen = HashSet::new();
            let memories = Vec::from_iter(memories.filter(|memory| seen.insert(memory.id())));
            let lines = memories.iter().take(MEMORIES_SHOWN);
            let lines = lines.map(|it| format!("\n{}", quoted(&excerpt(&it.text, CHARS_SHOWN))));
            let question = format!(
                "Erase for good? Memories: {}, starting with{}",
                memories.len(),
                String::from_iter(lines)
            );
            (question, which.as_command(self.scope))
        })
    }

    /// Takes the name of a forgotten thread from a memory that stays.
    pub(super) fn detach(&mut self, place: usize) -> Result<Event> {
        let memory = self.view.entries[place].id().to_owned();
        let seal = hex(&self.database.blank_details(&self.scope.name, place)?);
        Ok(Event::Detached { memory, seal })
    }

    fn forget(&mut self, which: &Forget, role: Role) -> Result<Forgotten> {
        let view = &*self.view;
        let mut reach = view.reach(which)?;
        self.require_for(which, role, &reach)?;
        let damaged = view.damaged.iter().filter(|id| which.all || which.ids.contains(id));
        reach.gone.extend(damaged.filter_map(|id| view.place(id)));
        let forgotten = view.report(which, &reach);
        let voice = self.voice(role);

        // What the caller cannot see may hang on what goes, or quote it.
        let mask = self.view.mask.clone();
        let is_all = !self.see_all() && which.all;
        let view = &*self.view;
        let chosen = Vec::from_iter(std::mem::take(&mut reach.gone));
        view.take_with_dependents(&mut reach, chosen.clone());
        reach.gone.extend(chosen);
        let memories = view.ids_of_memories(&reach.gone);
        let erasure = view.erasure(&reach.gone);
        let thread = which.thread.as_deref();
        let remains = Remains {
            view,
            reach: &reach,
            erasure,
            memories: &memories,
            thread,
            is_all,
            voice,
            mask,
        };
        let remarks = remains.remarks();
        let state = remains.state_without(&remarks);
        let gone = reach.gone.iter().map(|&place| &view.entries[place]);
        let erases = Vec::from_iter(gone.chain(remarks).map(|entry| entry.id().to_owned()));

        if !erases.is_empty() {
            self.add_erasing(role, Event::Forgot, Content::default(), erases)?;
        }
        for place in reach.detached {
            let detached = self.detach(place)?;
            self.add(role, detached, Content::default())?;
        }
        if !forgotten.erased.is_empty() && !forgotten.echoes.is_empty() {
            self.add(
                role,
                Event::Echoed {
                    erased: forgotten.erased.clone(),
                    echoes: forgotten.echoes.clone(),
                },
                Content::default(),
            )?;
        }
        if let Some(bytes) = state {
            self.add(role, Event::Learned, Content { bytes, ..Content::default() })?;
        }
        self.database.delete_traces(&self.scope.name, Some(&memories[..]).filter(|_| !is_all))?;
        Ok(forgotten)
    }
}

impl Scope {
    /// Erases memories from the file, for good.
    pub fn forget(&self, which: &Forget) -> Result<Forgotten> {
        self.forget_if(which, |_| Ok(()))
    }

    /// The same, unless `allows` fails. No other write comes between the two.
    pub(super) fn forget_if(
        &self,
        which: &Forget,
        allows: impl Fn(&View) -> Result<()>,
    ) -> Result<Forgotten> {
        limits::items("ids", which.ids.len())?;
        limits::optional("thread", &which.thread, limits::NAME_BYTES)?;
        if [!which.ids.is_empty(), which.thread.is_some(), which.all]
            .into_iter()
            .filter(|&given| given)
            .count()
            != 1
        {
            return Err(invalid("give one of `ids`, `thread` and `all`"));
        }
        let (forgotten, places) = self.write_despite_damage(|writer| {
            allows(writer.view)?;
            let forgotten = writer.forget(which, self.caller.max_role)?;
            let named = which.ids.iter().filter_map(|id| writer.view.place(id));
            Ok((forgotten, Vec::from_iter(named.chain(writer.erased.iter().copied()))))
        })?;
        if [&forgotten.erased, &forgotten.echoes, &forgotten.spared]
            .iter()
            .all(|ids| ids.is_empty())
        {
            tracing::warn!("the scope {:?} had no such memory left to erase", self.name);
        }
        let checked = self.store.with_database(|database| {
            database.empty_log()?;
            database.reading(|| {
                places.iter().try_for_each(|&place| match database.is_blank(&self.name, place)? {
                    true => Ok(()),
                    false => Err(damaged(format!("change {place} is not blank"))),
                })
            })
        });
        let finish_with = checked.err().map(|error| {
            tracing::warn!("the files may still hold what was erased: {error}");
            // A thread or a scope may have gained memories by then.
            let ids = if which.ids.is_empty() { &forgotten.erased } else { &which.ids };
            match ids.first() {
                Some(id) => self.command("forget", &[], std::slice::from_ref(id)),
                None => which.as_command(self),
            }
        });
        let verified = finish_with.is_none() && forgotten.echoes.is_empty();
        Ok(Forgotten { verified, finish_with, ..forgotten })
    }
}
