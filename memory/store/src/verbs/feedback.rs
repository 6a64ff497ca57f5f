//! `feedback`.

use crate::change::{Content, Event};
use crate::error::invalid;
use crate::scope::check_strength;
use crate::{Result, Scope, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slotwise_embed::Purpose;

pub(super) const DESCRIPTION: &str = "After you have used a recall, say which of its results helped or misled. The ranking learns from it; no memory changes.";

/// How a recall went.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Feedback {
    /// The `trace` of that recall.
    pub trace: String,
    /// The ids of its results that answered the question.
    #[serde(default)]
    pub helped: Vec<String>,
    /// The ids of its results that misled. To say that one is no longer true, `correct` it.
    #[serde(default)]
    pub wrong: Vec<String>,
    /// True if the right answer was that nothing is stored.
    #[serde(default)]
    pub unanswerable: bool,
}

/// What became of feedback.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Noted {
    /// False if the question was about a certain time, or something has been forgotten since it was asked.
    pub recorded: bool,
}

impl Scope {
    /// Keeps a judgement of one recall for [`Scope::learn`]. It changes no memory.
    pub fn feedback(
        &self,
        Feedback { trace: id, helped, wrong, unanswerable }: &Feedback,
    ) -> Result<Noted> {
        limits::items("helped and wrong", helped.len() + wrong.len())?;
        let trace = self.trace(id)?;
        if let Some(id) = helped.iter().chain(wrong).find(|id| !trace.returned.contains(id)) {
            return Err(invalid(format!("that recall did not return {:?}", format!("{id:.80}"))));
        } else if helped.is_empty() && wrong.is_empty() && !unanswerable {
            return Err(invalid("give `helped`, `wrong` or `unanswerable`"));
        } else if helped.iter().any(|id| *unanswerable || wrong.contains(id)) {
            return Err(invalid(
                "a result that helped cannot be wrong, nor its question unanswerable",
            ));
        } else if !trace.is_timeless {
            return Ok(Noted { recorded: false });
        }
        let embedder = self.store.embedder()?;
        let content = Content {
            bytes: embedder.bytes(&trace.query, Purpose::Query)?,
            text: trace.query.clone(),
            ..Content::default()
        };
        self.write_embedded(&embedder, |writer| {
            trace.returned.iter().try_for_each(|id| writer.view.memory(id).map(drop))?;
            // The question may quote what has been erased since, which can no longer be told.
            if writer.view.has_forgotten_since(trace.changes) {
                return Ok(Noted { recorded: false });
            }
            // Learning lowers these, and a weaker caller must not bury a stronger memory.
            for id in if *unanswerable { &trace.returned } else { wrong } {
                check_strength(
                    self.caller.max_role,
                    writer.view.memory(id)?.role(),
                    "vote against",
                )?;
            }
            let answer = match trace.answer.as_deref() {
                Some("") => Some(writer.record_answer(&trace.query, None, &trace.returned, &[])?),
                other => other.map(str::to_owned),
            };
            writer.add(
                self.caller.max_role,
                Event::Feedback {
                    helped: helped.clone(),
                    wrong: wrong.clone(),
                    unanswerable: *unanswerable,
                    answer,
                },
                content.clone(),
            )?;
            Ok(Noted { recorded: true })
        })
    }
}
