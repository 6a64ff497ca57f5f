//! What each agent may read.
//!
//! An agent from whom anything is hidden reads a view of its own, built as if that had never been
//! written. So nothing hidden can show in a score, a conflict or a count.

use crate::change::{Change, Content, Event, How, Via};
use crate::database::Link;
use crate::timeline::When;
use crate::view::{Entry, View};
use crate::{Caller, Error, Result};
use std::collections::{BTreeMap, BTreeSet};

/// What is hidden from a caller: all that came through these agents, or names these resources.
#[derive(Debug, Clone, Default, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Mask {
    agents: BTreeSet<String>,
    resources: BTreeSet<String>,
}

impl Mask {
    pub(crate) fn is_empty(&self) -> bool {
        self.agents.is_empty() && self.resources.is_empty()
    }

    pub(crate) fn hides(&self, change: &Change) -> bool {
        change.agent.as_ref().is_some_and(|agent| self.agents.contains(agent))
            || change.resource.as_ref().is_some_and(|resource| self.resources.contains(resource))
    }
}

/// A scope's grants.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Grants {
    revoked: BTreeSet<String>,
    /// Each resource that has been named, and the agents that may read it.
    readers: BTreeMap<String, BTreeSet<String>>,
    /// How many changes each agent has made under each resource. An id counts only these, or it would
    /// tell how much is hidden.
    counts: BTreeMap<String, u32>,
}

/// No name has a control character, or is empty.
fn counter_name(agent: &Option<String>, resource: &Option<String>) -> String {
    [agent, resource].map(|name| name.as_deref().unwrap_or_default()).join("\0")
}

impl Grants {
    pub(crate) fn take(&mut self, change: &Change) {
        match &change.event {
            Event::Access { agent, resource, is_granted } => {
                let (agents, is_in) = match resource {
                    Some(resource) => {
                        (self.readers.entry(resource.clone()).or_default(), *is_granted)
                    }
                    None => (&mut self.revoked, !is_granted),
                };
                _ = if is_in { agents.insert(agent.clone()) } else { agents.remove(agent) };
            }
            _ => {
                *self.counts.entry(counter_name(&change.agent, &change.resource)).or_default() += 1
            }
        }
        if let Some(resource) = &change.resource {
            self.readers.entry(resource.clone()).or_default();
        }
    }

    pub(crate) fn next_number(&self, [agent, resource]: &[Option<String>; 2]) -> u32 {
        self.counts.get(&counter_name(agent, resource)).map_or(1, |count| count + 1)
    }

    pub(crate) fn is_revoked(&self, agent: Option<&String>) -> bool {
        agent.is_some_and(|agent| self.revoked.contains(agent))
    }

    pub(crate) fn may_read(&self, caller: &Caller, resource: &str) -> bool {
        let readers = self.readers.get(resource).zip(caller.agent.as_ref());
        caller.is_owner() || readers.is_some_and(|(readers, agent)| readers.contains(agent))
    }

    /// Refuses an agent that has been revoked.
    pub(crate) fn mask_for(&self, caller: &Caller) -> Result<Mask> {
        if caller.is_owner() {
            return Ok(Mask::default());
        } else if self.is_revoked(caller.agent.as_ref()) {
            return Err(Error::Denied("this agent has been revoked".into()));
        }
        let resources = self.readers.keys().filter(|resource| !self.may_read(caller, resource));
        Ok(Mask { agents: self.revoked.clone(), resources: resources.cloned().collect() })
    }
}

impl View {
    /// Refuses to change a memory whose replacement is hidden, which would leave two current ones.
    pub(crate) fn require_known_end(&self, memory: &Entry) -> Result<()> {
        let endings = self.endings(memory, &When::present());
        match endings.iter().any(|(_, it)| it.how == How::Replaced && it.successor.is_none()) {
            true => Err(Error::Denied(format!(
                "{:?} has ended, and this agent may not change that",
                memory.id()
            ))),
            false => Ok(()),
        }
    }

    /// A change as this view may know it, and whether it is hidden. One that is keeps its place and
    /// its erasures.
    pub(crate) fn screen(&self, Link { mut change, mut content }: Link) -> (Link, bool) {
        if self.mask.is_empty() {
            return (Link { change, content }, false);
        }
        let is_known = |id: &String| self.place(id).is_some();
        let came_hidden = self.mask.hides(&change);
        let is_of_revoked =
            change.agent.as_ref().is_some_and(|agent| self.mask.agents.contains(agent));
        let names_hidden = !change.event.memories().into_iter().all(is_known);
        change.erases.retain(is_known);
        let is_hidden = match &mut change.event {
            // What was replaced by something hidden has ended all the same. A revoked agent's
            // ending falls, unless it had the user's own voice.
            Event::Ended(ending)
                if is_known(&ending.memory)
                    && (!is_of_revoked || change.via == Some(Via::Confirmed)) =>
            {
                if ending.successor.take_if(|successor| !is_known(successor)).is_some()
                    || came_hidden
                {
                    content = Some(Content::default());
                }
                false
            }
            // The proxy must still know the chat, and cannot quote this again.
            Event::Proxied { step, said } if came_hidden || names_hidden => {
                step.evidence.retain(is_known);
                said.retain(is_known);
                content = None;
                false
            }
            Event::Echoed { erased, echoes } => {
                erased.retain(is_known);
                echoes.retain(is_known);
                erased.is_empty() || echoes.is_empty()
            }
            Event::Decided { shown, .. } => {
                shown.retain(is_known);
                came_hidden || names_hidden
            }
            Event::Feedback { answer, .. } => {
                answer.take_if(|answer| !is_known(answer));
                came_hidden || names_hidden
            }
            Event::Forgot | Event::Cleared => change.erases.is_empty(),
            Event::Detached { .. } => names_hidden,
            Event::Resolved { conflict } => came_hidden || !is_known(conflict),
            // A ranking is learned from all the memories.
            Event::Learned | Event::Access { .. } => true,
            _ => came_hidden || names_hidden,
        };
        if came_hidden {
            (change.agent, change.resource) = (None, None);
        }
        if is_hidden {
            (change.event, content) = (Event::Cleared, None);
        }
        (Link { change, content }, is_hidden)
    }
}
