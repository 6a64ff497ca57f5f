//! `explain`.

use super::list::Described;
use crate::change::{Action, Event, How, Via};
use crate::error::not_found;
use crate::timeline::When;
use crate::view::{Category, Entry, View};
use crate::{Error, Item, Moment, OpenConflict, Result, Role, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) const DESCRIPTION: &str = "A memory's case file: where it came from, when it was true and known, every change to it, and its conflicts.";

/// Which memory to explain.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Explain {
    /// The id of a memory.
    pub id: String,
}

pub(super) fn call(scope: &Scope, given: &Explain) -> Result<CaseFile> {
    scope.explain(&given.id)
}

/// One time that a memory was said.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Evidence {
    pub role: Role,
    pub time: Moment,
    pub thread: Option<String>,
    /// For a fact: its turn, the words there, and their place in bytes.
    pub turn: Option<String>,
    pub quote: Option<String>,
    pub span: Option<[usize; 2]>,
}

/// One change, and who made it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct RecordedChange {
    pub what: &'static str,
    pub by: Role,
    /// Whether a model or the proxy only reported it as the user's.
    pub relayed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// By the store's own clock.
    pub at: Moment,
    /// The memories that it concerns.
    pub memories: Vec<String>,
    pub reason: Option<String>,
}

/// All that is known of one memory.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct CaseFile {
    /// Its text is empty if it was forgotten.
    #[serde(flatten)]
    pub memory: Item,
    /// For a fact: the id of its turn, and the words there.
    pub source: Option<String>,
    pub quote: Option<String>,
    pub evidence: Vec<Evidence>,
    pub facts: Vec<String>,
    /// When it was true.
    pub valid_from: Moment,
    pub valid_until: Option<Moment>,
    /// When the store believed that it still held.
    pub known_from: Moment,
    pub known_until: Option<Moment>,
    /// Whether `known_from` is the caller's word, and not the store's clock.
    pub backdated: bool,
    pub changes: Vec<RecordedChange>,
    pub conflicts: Vec<OpenConflict>,
    pub chain_holds: bool,
}

impl View {
    fn describe_change(&self, entry: &Entry) -> RecordedChange {
        let what = match &entry.change.event {
            Event::Remembered(saying) if saying.source.is_some() => "fact_drawn",
            Event::Remembered(_) => "remembered",
            Event::Repeated { .. } => "repeated",
            Event::Ended(ending) => match ending.how {
                How::Replaced => "superseded",
                How::Retired => "retired",
                How::Resolved => "resolved",
                How::Withdrawn => "withdrawn",
            },
            Event::Restored { .. } => "restored",
            Event::Confirmed { .. } => "confirmed",
            Event::Pinned { pinned, .. } => {
                if *pinned {
                    "pinned"
                } else {
                    "unpinned"
                }
            }
            Event::Conflict { disputed, .. } => {
                if *disputed {
                    "disputed"
                } else {
                    "seemed_restated"
                }
            }
            Event::Resolved { .. } => "kept_both",
            Event::Forgot => "forgotten",
            Event::Detached { .. } => "first_thread_forgotten",
            Event::Feedback { .. } => "feedback",
            Event::Shared { .. } => "shared",
            Event::Studied { .. } => "read_by_a_model",
            Event::Answered { .. } => "answered",
            Event::Decided { action, .. } => match action {
                Action::Add | Action::Skip => "model_said_add",
                Action::Replace => "model_said_replace",
                Action::Retire => "model_said_retire",
                Action::Same => "model_said_same",
            },
            Event::Learned => "learned",
            Event::Proxied { .. } => "proxied",
            Event::Withheld { .. }
            | Event::Bound
            | Event::Access { .. }
            | Event::Cleared
            | Event::Joined
            | Event::Secret
            | Event::Echoed { .. }
            | Event::Model { .. }
            | Event::KeyAdded { .. }
            | Event::KeyRevoked { .. } => "upkeep",
        };
        let about = match &entry.change.event {
            Event::Resolved { conflict } => self
                .entry(conflict)
                .map(|conflict| conflict.change.event.memories())
                .unwrap_or_default(),
            Event::Forgot => entry
                .change
                .erases
                .iter()
                .filter(|id| self.entry(id).is_some_and(|erased| erased.memory().is_some()))
                .collect(),
            other => entry
                .memory()
                .map(|_| &entry.change.id)
                .into_iter()
                .chain(other.memories())
                .collect(),
        };
        let reason =
            Some(entry.text.clone()).filter(|text| !text.is_empty() && entry.memory().is_none());
        RecordedChange {
            what,
            by: entry.change.by,
            agent: entry.change.agent.clone(),
            relayed: entry.change.via == Some(Via::Relayed),
            at: entry.change.at,
            memories: about.into_iter().cloned().collect(),
            reason,
        }
    }

    fn evidence(&self, saying: &Entry) -> Evidence {
        let source = saying
            .change
            .event
            .saying()
            .and_then(|saying| saying.source.as_ref())
            .filter(|_| !saying.is_erased);
        let turn = source.and_then(|source| self.living(&source.turn));
        Evidence {
            role: saying.change.by,
            time: saying.time(),
            thread: turn.unwrap_or(saying).details.thread.clone(),
            turn: source.map(|source| source.turn.clone()),
            quote: source
                .zip(turn)
                .and_then(|(source, turn)| turn.text.get(source.span[0]..source.span[1]))
                .map(str::to_owned),
            span: source.map(|source| source.span),
        }
    }

    pub(super) fn case_file(&self, memory: &Entry, chain_holds: bool) -> Option<CaseFile> {
        let saying = memory.memory()?;
        let now = When::present().with_history(true);
        let endings = Vec::from_iter(
            [memory]
                .into_iter()
                .chain(self.turn_of(memory))
                .flat_map(|ended| self.endings(ended, &now)),
        );
        let valid_from = saying.valid_from.unwrap_or(memory.time());
        let ends = endings.iter().map(|(entry, ending)| {
            if ending.how == How::Withdrawn {
                valid_from
            } else {
                ending.valid_from.unwrap_or(entry.time())
            }
        });
        let end = ends.chain(memory.expires()).min_by_key(|end| end.epoch());
        // What ended before it began never held. A start that was only assumed gives way.
        let (valid_from, valid_until) = match end.filter(|&end| !valid_from.is_by(end)) {
            Some(early) => (saying.valid_from.unwrap_or(early), saying.valid_from.or(end)),
            None => (valid_from, end),
        };
        let known_until = (endings.iter().map(|(entry, _)| entry.time()))
            .map(|end| if memory.time().is_by(end) { end } else { memory.time() })
            .min_by_key(|end| end.epoch());
        let resolutions = self.mentions(memory).flat_map(|entry| self.later(entry));
        let erasures = self
            .in_category(Category::Erasing)
            .filter(|entry| memory.is_erased && entry.change.erases.contains(&memory.change.id));
        let mut changes = Vec::from_iter(
            [memory]
                .into_iter()
                .chain(self.later(memory))
                .chain(self.mentions(memory).filter(|entry| {
                    !matches!(entry.change.event, Event::Proxied { .. } | Event::Answered { .. })
                }))
                .chain(resolutions)
                .chain(erasures),
        );
        changes.sort_by_key(|entry| entry.place);
        let own = self.evidence(memory);
        let mut described = Described::new(self, now);
        Some(CaseFile {
            memory: self.describe(memory, &now),
            source: own.turn,
            quote: own.quote,
            evidence: self.sayings(memory).map(|saying| self.evidence(saying)).collect(),
            facts: self.facts_of(memory).map(|fact| fact.0.id().to_owned()).collect(),
            valid_from,
            valid_until,
            known_from: memory.time(),
            known_until,
            backdated: saying.time.is_some(),
            changes: changes.into_iter().map(|entry| self.describe_change(entry)).collect(),
            conflicts: self
                .mentions(memory)
                .filter_map(|entry| described.conflict(entry))
                .collect(),
            chain_holds,
        })
    }
}

impl Scope {
    /// A memory's case file.
    pub fn explain(&self, id: &str) -> Result<CaseFile> {
        self.read_rows(|view, database| {
            let memory = view.entry(id).ok_or_else(|| not_found("memory", id))?;
            let chain_holds = match database.check_chain(&self.name) {
                Err(Error::Damaged(_)) => false,
                checked => checked.map(|_| true)?,
            };
            view.case_file(memory, chain_holds).ok_or_else(|| not_found("memory", id))
        })
    }

    /// Every change to what is known, in order, apart from the memories themselves.
    pub fn corrections(&self) -> Result<Vec<RecordedChange>> {
        let is_correction = |entry: &&Entry| {
            matches!(
                entry.change.event,
                Event::Ended(_) | Event::Restored { .. } | Event::Resolved { .. } | Event::Forgot
            )
        };
        self.read(|view| {
            Ok(view
                .entries
                .iter()
                .filter(is_correction)
                .map(|entry| view.describe_change(entry))
                .collect())
        })
    }
}
