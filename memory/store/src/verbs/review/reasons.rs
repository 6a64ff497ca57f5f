//! A recall, with why each result came.

use super::{Pair, Review};
use crate::timeline::When;
use crate::{Item, Recall, Result};
use serde::Serialize;
use slotwise_reader::Reason;
use std::collections::HashMap;

/// A result of a search.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reasoned {
    pub memory: Item,
    /// They add up to its score. It has none if it is a team's, an added constraint, or has no score.
    pub reasons: Vec<Reason>,
    /// Its newest dispute, or else the doubt that falls on it.
    pub unsettled: Option<Pair>,
}

impl Review<'_> {
    /// What `recall` gives, in the same order.
    pub fn search(self, question: &Recall) -> Result<Vec<Reasoned>> {
        let now = When::present();
        let (recalled, _, mut notes) =
            self.0.find_and_inspect(question, |view, found, items| {
                HashMap::<_, _>::from_iter(items.iter().map(|item| {
                    let unsettled =
                        view.dispute_of(item, &now).or_else(|| view.doubt_on(item, &now));
                    (item.id.clone(), (found.reasons(&item.id), unsettled))
                }))
            })?;
        let with_notes = |memory: Item| {
            let (reasons, unsettled) = notes.remove(&memory.id).unwrap_or_default();
            Reasoned { memory, reasons, unsettled }
        };
        Ok(recalled.results.into_iter().map(with_notes).collect())
    }
}
