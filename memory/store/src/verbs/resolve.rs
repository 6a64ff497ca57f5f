//! `resolve`.

use crate::change::{Content, Ending, Event, How};
use crate::error::{invalid, not_found};
use crate::scope::check_strength;
use crate::timeline::When;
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

impl Scope {
    /// Ends a conflict. The memory that is kept keeps its own authority.
    pub fn resolve(&self, Resolve { id, keep, reason }: &Resolve) -> Result<Resolved> {
        limits::optional("reason", reason, limits::SHORT_TEXT_BYTES)?;
        self.write(|writer| {
            let open = writer
                .view
                .entry(id)
                .and_then(|entry| writer.view.open_conflict(entry, &When::present()));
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
            check_strength(
                self.caller.max_role,
                loser.map_or(older.role().max(newer.role()), |loser| loser.role()),
                "resolve against",
            )?;
            // The newer holds from when it was said. If it loses, it never held.
            let valid_from =
                newer.memory().and_then(|saying| saying.valid_from).unwrap_or(newer.time());
            let resolved = Resolved {
                id: id.clone(),
                kept: kept.iter().map(|memory| memory.id().to_owned()).collect(),
                superseded: loser.map(|loser| loser.id().to_owned()),
            };
            let content = Content::of_text(reason);
            match resolved.superseded.clone() {
                None => {
                    writer.add(
                        self.caller.max_role,
                        Event::Resolved { conflict: id.clone() },
                        content,
                    )?;
                }
                // While one is ended the conflict is not open, and an undo opens it again.
                Some(memory) => writer.end(
                    self.caller.max_role,
                    Ending {
                        memory,
                        successor: Some(keep.clone()),
                        how: How::Resolved,
                        time: None,
                        valid_from: Some(valid_from),
                    },
                    content,
                )?,
            }
            Ok(resolved)
        })
    }
}
