//! `resolve`.

use crate::change::{Content, Event};
use crate::error::{invalid, not_found};
use crate::scope::Writer;
use crate::timeline::When;
use crate::voice::quoted;
use crate::{Result, Scope, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) const DESCRIPTION: &str = "End a conflict by keeping one of its two memories, or both. If you cannot tell which holds, ask the user first.";

/// How a conflict ends.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Resolve {
    /// The conflict's id.
    pub id: String,
    /// The id of the memory that holds, or `both`.
    pub keep: String,
    /// Why, for the case file.
    pub reason: Option<String>,
}

/// A conflict that has ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Resolved {
    pub id: String,
    pub kept: Vec<String>,
    pub superseded: Option<String>,
}

impl Resolve {
    /// `keep` is a memory's id, or `both`.
    pub fn new(id: impl Into<String>, keep: impl Into<String>) -> Self {
        Self { id: id.into(), keep: keep.into(), reason: None }
    }
}

impl Writer<'_> {
    pub(super) fn resolve(&mut self, Resolve { id, keep, reason }: &Resolve) -> Result<Resolved> {
        let open =
            self.view.entry(id).and_then(|entry| self.view.open_conflict(entry, &When::present()));
        let ([older, newer], _) = open.ok_or_else(|| not_found("open conflict", id))?;
        let (kept, loser) = match keep {
            _ if keep == older.id() => (vec![older], Some(newer)),
            _ if keep == newer.id() => (vec![newer], Some(older)),
            _ if keep == "both" => (vec![older, newer], None),
            _ => {
                return Err(invalid(format!(
                    "`keep` must be {:?}, {:?} or \"both\"",
                    older.id(),
                    newer.id()
                )));
            }
        };
        let role = self.scope.caller.max_role;
        let view = &*self.view;
        let needed = loser.map_or(older.voice().max(newer.voice()), |it| view.guard_of(it));
        self.require(role, needed, "resolve against", || {
            let question = match loser {
                Some(loser) => {
                    format!("Replace {} with {}?", quoted(&loser.text), quoted(&kept[0].text))
                }
                None => {
                    format!("Keep both {} and {}?", quoted(&older.text), quoted(&newer.text))
                }
            };
            (question, self.scope.command("resolve", &[("--keep", keep)], std::slice::from_ref(id)))
        })?;
        let resolved = Resolved {
            id: id.clone(),
            kept: kept.iter().map(|memory| memory.id().to_owned()).collect(),
            superseded: loser.map(|loser| loser.id().to_owned()),
        };
        let reason = Content::of_text(reason);
        match resolved.superseded {
            None => drop(self.add(role, Event::Resolved { conflict: id.clone() }, reason)?),
            Some(_) => self.decide(role, id, keep, reason)?,
        }
        Ok(resolved)
    }
}

impl Scope {
    /// Ends a conflict. The memory that is kept keeps its own authority, and is not confirmed by this.
    pub fn resolve(&self, how: &Resolve) -> Result<Resolved> {
        limits::optional("reason", &how.reason, limits::SHORT_TEXT_BYTES)?;
        self.write(|writer| writer.resolve(how))
    }
}
