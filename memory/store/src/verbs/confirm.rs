//! `confirm`.

use crate::change::{Content, Event};
use crate::error::invalid;
use crate::scope::{Writer, check_strength};
use crate::timeline::When;
use crate::view::{Entry, View};
use crate::voice::{Voice, quoted};
use crate::{Item, Result, Role, Scope, Status, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

pub(super) const DESCRIPTION: &str = "Have the user confirm memories as their own word, which makes them `actionable` and ends what they dispute. \
    The user is asked, so call it only when an action needs one. A reworded fact is never `actionable`: confirm its turn.";

/// What the owner stands behind.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Confirm {
    /// The memories that the user really said, or agrees with.
    pub ids: Vec<String>,
}

/// What a confirmation did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Confirmed {
    pub confirmed: Vec<String>,
    /// The memories that were in dispute with them.
    pub superseded: Vec<String>,
    /// Those that were confirmed, as they now stand.
    pub results: Vec<Item>,
}

impl Confirm {
    /// These memories.
    pub fn new(ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { ids: ids.into_iter().map(Into::into).collect() }
    }
}

impl View {
    /// What a memory wins against once it is confirmed: each conflict, its own side and the other.
    /// A turn speaks for its facts, and a fact only for itself.
    pub(super) fn rivals<'a>(&'a self, memory: &'a Entry) -> Vec<[&'a Entry; 3]> {
        let own = [memory].into_iter().chain(self.facts_of(memory).map(|fact| fact.0));
        let rivals = own.flat_map(|own| {
            self.mentions(own).filter_map(move |conflict| {
                let Event::Conflict { newer, .. } = &conflict.change.event else { return None };
                // A claim about the future is in dispute once that comes.
                let when = When::new(None, None, self.start_if_upcoming(self.living(newer)?));
                let ([older, newer], true) = self.open_conflict(conflict, &when)? else {
                    return None;
                };
                Some([conflict, own, if older.id() == own.id() { newer } else { older }])
            })
        });
        rivals.collect()
    }

    fn confirmation_question(&self, memories: &[&Entry]) -> String {
        let mut question =
            "Is this your own word? Agents may then act on it without asking.".to_owned();
        for memory in memories {
            question += &format!("\n{}", quoted(&memory.text));
            if memory.role() != Role::User {
                question += &format!("\n  It came from the {}.", memory.role().as_str());
            }
            let rivals = self.rivals(memory).into_iter().map(|[.., other]| quoted(&other.text));
            question.extend(
                BTreeSet::from_iter(rivals).iter().map(|it| format!("\n  It replaces {it}")),
            );
        }
        question
    }
}

impl Writer<'_> {
    /// Ends what is in dispute with a memory that has been confirmed, and gives their ids. Those that
    /// are `spared` stay.
    fn settle_for(&mut self, id: &str, spared: &[String]) -> Result<Vec<String>> {
        let rivals = self.view.rivals(self.view.memory(id)?).into_iter();
        let rivals = Vec::from_iter(rivals.map(|all| all.map(|entry| entry.id().to_owned())));
        let mut losers = BTreeSet::new();
        for [conflict, own, other] in rivals {
            if spared.contains(&other) {
                self.add(Role::User, Event::Resolved { conflict }, Content::default())?;
            } else if losers.insert(other) {
                self.decide(Role::User, &conflict, &own, Content::default())?;
            }
        }
        Ok(losers.into_iter().collect())
    }

    fn confirm(&mut self, ids: &[String]) -> Result<Confirmed> {
        let view = &*self.view;
        let now = When::present();
        let memories = ids.iter().map(|id| view.memory(id)).collect::<Result<Vec<_>>>()?;
        let has_ended = |memory: &&&Entry| {
            !view.holds(memory, &now) && view.status(memory, &now) != Status::Upcoming
        };
        if let Some(ended) = memories.iter().find(has_ended) {
            return Err(invalid(format!("{:?} no longer holds; remember it anew", ended.id())));
        }
        self.require(Role::User, Voice::OWNER, "confirm", || {
            (view.confirmation_question(&memories), self.scope.command("confirm", &[], ids))
        })?;
        let unconfirmed = memories.iter().filter(|memory| memory.voice() < Voice::OWNER);
        for memory in BTreeSet::from_iter(unconfirmed.map(|memory| memory.id().to_owned())) {
            self.add(Role::User, Event::Confirmed { memory }, Content::default())?;
        }
        let mut superseded = Vec::new();
        for id in ids {
            superseded.extend(self.settle_for(id, ids)?);
        }
        let results = ids.iter().filter_map(|id| self.view.living(id));
        let results = results.map(|memory| self.view.describe(memory, &now)).collect();
        Ok(Confirmed { confirmed: ids.to_vec(), superseded, results })
    }
}

impl Scope {
    /// Makes memories the user's own word, and ends those that are in dispute with them.
    pub fn confirm(&self, Confirm { ids }: &Confirm) -> Result<Confirmed> {
        limits::items("ids", ids.len())?;
        if ids.is_empty() {
            return Err(invalid("give `ids`"));
        }
        check_strength(self.caller.max_role, Role::User, "confirm")?;
        self.write(|writer| writer.confirm(ids))
    }
}
