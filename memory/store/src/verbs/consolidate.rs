//! `consolidate`.

use super::rewording::{is_rewording, words};
use super::summaries::Summary;
use crate::change::{Content, Ending, Event, How, Via};
use crate::timeline::When;
use crate::view::{Entry, View};
use crate::{Kind, Result, Scope, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

pub(super) const DESCRIPTION: &str = "Merge rewordings, and set aside what keeps misleading. With a language model, also summarise finished threads. It deletes nothing.";

/// A memory is set aside once it has misled this many different questions, and that many times as
/// many as it helped.
const MISLEADINGS: usize = 3;
/// The most rewordings that a memory is compared with.
const COMPARED: usize = 64;

/// With one of these, a turn means something only in its own chat.
const POINTERS: [&str; 12] =
    ["yes", "no", "it", "that", "this", "them", "those", "there", "he", "she", "they", "one"];

/// How to consolidate.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Consolidate {
    /// Say what would be done. Nothing is written, and no model is asked.
    #[serde(default)]
    pub dry_run: bool,
}

/// A memory that another now stands for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Merged {
    pub id: String,
    pub into: String,
}

/// What was done, or would be. `correct` with `undo` brings any memory back.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Consolidated {
    pub merged: Vec<Merged>,
    pub set_aside: Vec<String>,
    pub summaries: Vec<Summary>,
    /// Why the language model did not get to the end.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<String>,
}

impl View {
    /// Whether it wholly holds, and the user has not pinned it, shared it or brought it back.
    fn may_be_tidied(&self, memory: &Entry, now: &When) -> bool {
        let is_wanted =
            |it: &Entry| matches!(it.change.event, Event::Restored { .. } | Event::Shared { .. });
        self.status(memory, now) == Status::Current
            && self.endings(memory, now).is_empty()
            && !self.is_pinned(memory)
            && !self.later(memory).any(is_wanted)
            && self.disputes(memory, now).next().is_none()
    }

    /// Feedback from a weaker voice does not count, and a rule is never set aside.
    fn keeps_misleading(&self, memory: &Entry) -> bool {
        let (mut misled, mut helped) = (BTreeSet::new(), BTreeSet::new());
        for entry in self.mentions(memory).filter(|entry| !entry.is_erased) {
            let Event::Feedback { wrong, .. } = &entry.change.event else { continue };
            if !wrong.contains(&memory.change.id) {
                helped.insert(&entry.text);
            } else if entry.voice() >= self.guard_of(memory) {
                misled.insert(&entry.text);
            }
        }
        let mut own = [memory].into_iter().chain(self.facts_of(memory).map(|fact| fact.0));
        misled.len() >= MISLEADINGS * helped.len().max(1)
            && !own
                .any(|it| it.memory().is_some_and(|saying| saying.kind == Some(Kind::Constraint)))
    }

    fn tidying(&self) -> Consolidated {
        let now = When::present();
        let mut done = Consolidated::default();
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        let numbered = self.all_numbers().map(|number| (number, self.numbered(number)));
        for (number, memory) in numbered.filter(|(_, it)| self.may_be_tidied(it, &now)) {
            if self.keeps_misleading(memory) {
                done.set_aside.push(memory.id().to_owned());
            } else if self.facts_of(memory).next().is_none()
                && self.ranker.index.days_of(number).next().is_none()
            {
                let words = words(&memory.text);
                let mut key = words.clone();
                key.sort();
                // A fact and its turn are one already, and a short reply means nothing apart from its chat.
                let is_statement = words.len() > 2
                    && (memory.details.thread.is_none()
                        || words.iter().all(|it| !POINTERS.contains(&it.to_lowercase().as_str())))
                    && !slotwise_context::is_small_talk(&memory.text);
                groups.entry(key).or_default().extend(is_statement.then_some((memory, words)));
            }
        }
        for mut group in groups.into_values() {
            // The strongest stays, and of those the newest.
            group.sort_by_key(|(it, _)| {
                Reverse((it.is_vouched(), it.voice(), it.time().epoch(), self.place(it.id())))
            });
            let mut kept = Vec::<(&Entry, Vec<String>)>::new();
            for (memory, words) in group {
                match kept
                    .iter()
                    .take(COMPARED)
                    .find(|(other, own)| is_rewording(own, &words) && self.may_merge(other, memory))
                {
                    Some((other, _)) => done
                        .merged
                        .push(Merged { id: memory.id().to_owned(), into: other.id().to_owned() }),
                    None => kept.push((memory, words)),
                }
            }
        }
        done
    }
}

impl Scope {
    /// Tidies the scope. Each change is in a case file, and can be undone.
    pub fn consolidate(&self, Consolidate { dry_run }: &Consolidate) -> Result<Consolidated> {
        self.require_owner("consolidate")?;
        let mut done = match dry_run {
            true => self.read(|view| Ok(view.tidying()))?,
            false => self.write(|writer| {
                let done = writer.view.tidying();
                let merged = done
                    .merged
                    .iter()
                    .map(|it| (&it.id, Some(it.into.clone()), How::Replaced, "it is a rewording"));
                let set_aside = done.set_aside.iter().map(|id| {
                    (id, None, How::Retired, "it was set aside, since it kept misleading")
                });
                for (id, successor, how, why) in merged.chain(set_aside) {
                    // In the memory's own voice, so that whoever could end it can bring it back.
                    let voice = writer.view.memory(id)?.voice();
                    writer.via.set(if voice.is_confirmed { Via::Confirmed } else { Via::Relayed });
                    let ending =
                        Ending { memory: id.clone(), successor, how, time: None, valid_from: None };
                    writer.end(voice.role, ending, Content::of_text(&Some(why.into())))?;
                }
                Ok(done)
            })?,
        };
        if let Ok(llm) = self.store.llm() {
            done.unfinished = self
                .summarise(llm, *dry_run, &mut done.summaries)
                .err()
                .map(|error| error.to_string());
        }
        Ok(done)
    }
}
