//! `correct`.

use crate::change::{Content, Details, Ending, Event, How, Saying};
use crate::error::invalid;
use crate::scope::Writer;
use crate::timeline::When;
use crate::view::Entry;
use crate::voice::{Voice, quoted};
use crate::{Conflict, Moment, Result, Role, Scope, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slotwise_embed::Purpose;

pub(super) const DESCRIPTION: &str = "Replace a memory that is wrong or out of date, or with no `text` retire it. The old one is kept as history, and `undo` brings it back. \
    A weaker role cannot overrule a stronger one, nor what you relay a confirmed memory: both then stay, in a conflict.";

/// A change to one memory.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Correct {
    /// The memory that is wrong or out of date.
    pub id: String,
    /// What holds in its place. With none, the memory is retired.
    pub text: Option<String>,
    /// Why, for the case file.
    pub reason: Option<String>,
    /// Who says so: `user` for the user's own words, `tool` for pages, files and tool results, or `assistant` for you.
    pub role: Option<Role>,
    /// When the change became true, if not now.
    pub valid_from: Option<Moment>,
    /// The last day or time at which the new text holds, if not the old one's.
    pub expires: Option<Moment>,
    /// Take back the correction of this memory, or the one that made it.
    #[serde(default)]
    pub undo: bool,
}

/// What a correction did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Corrected {
    /// The new memory; or the one that was retired or restored.
    pub id: String,
    /// The conflict in which both stay, if the caller was too weak.
    pub conflicts: Vec<Conflict>,
}

impl Correct {
    /// With no text, this retires the memory.
    pub fn new(id: impl Into<String>) -> Self {
        Self { id: id.into(), ..Self::default() }
    }
}

impl Scope {
    /// Replaces or retires a memory, or undoes that. Nothing is deleted.
    pub fn correct(&self, change: &Correct) -> Result<Corrected> {
        let role = self.role(change.role)?;
        limits::optional("text", &change.text, limits::TEXT_BYTES)?;
        limits::optional("reason", &change.reason, limits::SHORT_TEXT_BYTES)?;
        if change.undo && (change.text.is_some() || change.valid_from.is_some()) {
            return Err(invalid("`undo` takes no `text` or `valid_from`"));
        } else if change.text.is_none() && change.expires.is_some() {
            return Err(invalid("`expires` needs a `text`"));
        }
        match &change.text {
            Some(text) => {
                let embedder = self.store.embedder()?;
                let bytes = embedder.bytes(text, Purpose::Memory)?;
                self.write_embedded(&embedder, |writer| writer.correct(change, role, bytes.clone()))
            }
            None if change.undo => {
                let id = self.write(|writer| writer.undo(change, role))?;
                Ok(Corrected { id, conflicts: Vec::new() })
            }
            None => self.write(|writer| writer.correct(change, role, Vec::new())),
        }
    }
}

impl Writer<'_> {
    fn correct(&mut self, change: &Correct, role: Role, bytes: Vec<u8>) -> Result<Corrected> {
        let old = self.view.memory(&change.id)?;
        self.view.require_known_end(old)?;
        let reason = Content::of_text(&change.reason);
        let endings = self.view.endings(old, &When::present());
        let done = |id: &str| Ok(Corrected { id: id.to_owned(), conflicts: Vec::new() });
        // A second replacement would leave two current ones.
        if let Some(successor) =
            endings.iter().find_map(|(_, ending)| self.view.living(ending.successor.as_ref()?))
        {
            return if change.text.as_ref() == Some(&successor.text) {
                done(successor.id())
            } else {
                Err(invalid(format!(
                    "{:?} has been superseded; correct {:?}",
                    old.id(),
                    successor.id()
                )))
            };
        }
        let Some(text) = change.text.clone() else {
            self.require(role, self.view.guard_of(old), "retire", || {
                let from = change.valid_from.map(|from| from.to_string());
                let when = from.as_ref().map(|from| format!(" from {from}")).unwrap_or_default();
                let flags = Vec::from_iter(from.as_deref().map(|from| ("--valid-from", from)));
                let command =
                    self.scope.command("correct", &flags, std::slice::from_ref(&change.id));
                (format!("Mark this as no longer true{when}?\n{}", quoted(&old.text)), command)
            })?;
            let ending = Ending {
                memory: change.id.clone(),
                successor: None,
                how: How::Retired,
                time: None,
                valid_from: change.valid_from,
            };
            if endings.iter().all(|standing| *standing.1 != ending) {
                self.add(role, Event::Ended(ending), reason)?;
            }
            return done(&change.id);
        };
        let expires = change.expires.or(old.stated_expiry());
        if let Some(last) =
            expires.filter(|&last| change.valid_from.is_some_and(|from| !from.is_by(last)))
        {
            return Err(invalid(format!(
                "`valid_from` is after its expiry, {last}; give a later `expires`"
            )));
        }
        let saying = Saying {
            valid_from: change.valid_from,
            expires,
            kind: old.memory().and_then(|old| old.kind),
            ..Saying::default()
        };
        let details = Details {
            speaker: old.details.speaker.clone().filter(|_| old.role() == role),
            thread: self.view.turn_of(old).unwrap_or(old).details.thread.clone(),
            tags: self.view.tags_of(old),
            labels: crate::labels::stored(&self.view.metadata_of(old)),
            metadata: None,
        };
        self.resource = old.change.resource.clone();
        let id =
            self.add(role, Event::Remembered(saying.clone()), Content { text, details, bytes })?;
        Ok(Corrected { conflicts: self.supersede(role, &change.id, &id, &saying, reason)?, id })
    }

    /// Restores a memory, and withdraws what replaced it.
    fn undo(&mut self, change: &Correct, role: Role) -> Result<String> {
        let view = &*self.view;
        let now = When::present();
        let named = view.memory(&change.id)?;
        view.require_known_end(named)?;
        let ended = if view.endings(named, &now).is_empty() {
            view.replaced_by(named, &now).collect()
        } else {
            vec![named]
        };
        let is_restored = |memory: &Entry| ended.iter().any(|ended| ended.id() == memory.id());
        let mut withdrawn = std::collections::BTreeSet::new();
        let mut needed = Voice { role: Role::Assistant, is_confirmed: false };
        for (entry, ending) in ended.iter().flat_map(|memory| view.endings(memory, &now)) {
            needed = needed.max(entry.voice());
            let successor = ending
                .successor
                .as_ref()
                .and_then(|id| view.living(id))
                .filter(|_| ending.how == How::Replaced);
            if ending.how == How::Withdrawn {
                return Err(invalid(format!(
                    "{:?} was itself undone; correct the memory again",
                    ending.memory
                )));
            } else if let Some(later) = successor.filter(|next| {
                view.endings(next, &now).iter().any(|ending| ending.1.successor.is_some())
            }) {
                return Err(invalid(format!(
                    "{:?} has been corrected since; undo that first",
                    later.id()
                )));
            }
            // One that stood before it superseded anything was not made by the correction.
            let was_made_for_it = |next: &&Entry| {
                next.change.at == entry.change.at && view.replaced_by(next, &now).all(is_restored)
            };
            withdrawn.extend(successor.filter(was_made_for_it).map(|next| next.id().to_owned()));
        }
        let restored = Vec::from_iter(ended.iter().map(|memory| memory.id().to_owned()));
        let first = restored
            .first()
            .cloned()
            .ok_or_else(|| invalid(format!("{:?} has no correction to undo", change.id)))?;
        let going = Vec::from_iter(withdrawn.iter().filter_map(|id| view.living(id)));
        let needed = going.iter().map(|memory| view.guard_of(memory)).fold(needed, Voice::max);
        self.require(role, needed, "undo", || {
            let lines = |verb: &str, memories: &[&Entry]| {
                String::from_iter(
                    memories.iter().map(|it| format!("\n{verb} {}", quoted(&it.text))),
                )
            };
            let question = format!(
                "Undo a correction?{}{}",
                lines("It restores", &ended),
                lines("It withdraws", &going)
            );
            (
                question,
                self.scope.command("correct", &[("--undo", "")], std::slice::from_ref(&change.id)),
            )
        })?;
        // A reason may tell of what is withdrawn, so it stays with that one's resource.
        let is_private = going.iter().any(|memory| memory.change.resource.is_some());
        let reason = |is_here: bool| Content::of_text(&change.reason.clone().filter(|_| is_here));
        for memory in restored {
            self.add(role, Event::Restored { memory }, reason(!is_private))?;
        }
        for memory in withdrawn {
            self.add(
                role,
                Event::Ended(Ending {
                    memory,
                    successor: None,
                    how: How::Withdrawn,
                    time: None,
                    valid_from: None,
                }),
                reason(is_private),
            )?;
        }
        Ok(first)
    }
}
