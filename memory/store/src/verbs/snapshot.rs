//! `snapshot`: a scope as a corpus, probes and a state.

use crate::change::Event;
use crate::database::{Database, Link};
use crate::timeline::When;
use crate::view::View;
use crate::{Error, Result, Role, Scope};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};
use slotwise_corpus::Vector;
use slotwise_io::{Draft, Readers};
use slotwise_reader::v2::terms;
use slotwise_state::{State, Words};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

pub(super) const DESCRIPTION: &str = "Write the scope as a corpus, probes and a state.";

#[derive(serde::Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SnapshotTo {
    /// A folder on the machine that has the store.
    out: std::path::PathBuf,
}

pub(super) fn call(scope: &Scope, given: &SnapshotTo) -> Result<Snapshot> {
    scope.snapshot(&given.out)
}

/// What a snapshot holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Snapshot {
    pub memories: usize,
    pub probes: usize,
    pub root: String,
}

/// A snapshot's three files.
pub(super) struct Files {
    pub(super) memories: String,
    pub(super) probes: String,
    pub(super) words: Words,
    /// The length of the chain that they were made from.
    pub(super) changes: usize,
}

/// All the feedback on one question. The later word on a memory holds, unless it is weaker.
struct Lesson {
    probe: Value,
    by: Role,
    helped: BTreeSet<String>,
    wrong: BTreeSet<String>,
    unanswerable: bool,
}

fn with_vector(mut record: Value, bytes: Vec<u8>, model: Option<&str>) -> Value {
    if let Some(vector) = Vector::from_bytes(bytes) {
        record["vector"] = vector.to_base64().into();
        record["model"] = model.into();
    }
    record
}

impl View {
    /// The state with a stale mark on each memory that does not hold, and those that found no room.
    fn marked(&self, now: &When) -> (Words, BTreeSet<&str>) {
        let stale = Vec::from_iter(
            self.all_numbers().rev().filter(|&number| !self.holds(self.numbered(number), now)),
        );
        let words = slotwise_miner::owner::set_marks(&self.ranker, &stale, &[]);
        let marked = self.ranker.through(&words);
        (
            words,
            stale
                .into_iter()
                .filter(|&number| marked.returns(number))
                .map(|number| self.numbered(number).id())
                .collect(),
        )
    }

    fn files(&self, database: &Database, scope: &str, model: Option<&str>) -> Result<Files> {
        let now = When::present();
        let (words, left_out) = self.marked(&now);
        if !left_out.is_empty() {
            tracing::warn!(
                "a state has no room to mark {} old memories as stale, so they are left out, and ranks may differ a little",
                left_out.len()
            );
        }
        let mut memories = String::new();
        let mut lessons = BTreeMap::<_, Lesson>::new();
        let mut places = 0..;
        database.all_links(scope, |Link { change, content }| {
            let (Some(place), Some(content)) = (places.next(), content) else { return Ok(()) };
            match change.event {
                Event::Remembered(_) if !left_out.contains(&*change.id) => {
                    let time = self.entries[place].time();
                    let mut record = json!({"id": change.id, "text": content.text, "scope": scope, "epoch": self.last_saying(&self.entries[place]).time().epoch(), "time": time, "position": place, "authority": self.entries[place].role()});
                    if let Some(resource) = &change.resource {
                        record["resource"] = resource.as_str().into();
                    }
                    // An import must not take it for the user's own words.
                    if self.entries[place].role() == Role::User && !(self.entries[place].is_vouched() && self.is_verbatim(&self.entries[place], &now)) {
                        record["relayed"] = true.into();
                    }
                    for (name, value) in [("thread", content.details.thread), ("speaker", content.details.speaker)] {
                        if let Some(value) = value {
record[name] = value.into();
}
                    }
                    memories += &format!("{}\n", with_vector(record, content.bytes, model));
                }
                Event::Feedback { helped, wrong, unanswerable, .. } => {
                    let probe = with_vector(json!({"id": change.id, "query": content.text, "scope": scope, "family": "long_horizon"}), content.bytes, model);
                    let lesson = lessons.entry(terms(&content.text)).or_insert(Lesson { probe, by: change.by, helped: BTreeSet::new(), wrong: BTreeSet::new(), unanswerable });
                    if change.by >= lesson.by {
                        lesson.helped.retain(|id| !unanswerable && !wrong.contains(id));
                        lesson.wrong.retain(|id| !helped.contains(id));
                        (lesson.by, lesson.unanswerable) = (change.by, unanswerable || (lesson.unanswerable && helped.is_empty()));
                        lesson.helped.extend(helped);
                        lesson.wrong.extend(wrong);
                    }
                }
                _ => {}
            }
            Ok(())
        })?;
        let probes = lessons.into_values().filter_map(
            |Lesson { mut probe, helped, wrong, unanswerable, .. }| {
                let current = |ids: BTreeSet<String>| {
                    Vec::from_iter(ids.into_iter().filter(|id| {
                        self.living(id).is_some_and(|memory| self.holds(memory, &now))
                    }))
                };
                let relevant = current(helped);
                let forbidden = current(wrong);
                // With no answer a probe says that there is none, which would be a guess.
                (unanswerable || !relevant.is_empty()).then(|| {
                    probe["relevant"] = relevant.into();
                    probe["forbidden"] = forbidden.into();
                    format!("{probe}\n")
                })
            },
        );
        Ok(Files { memories, probes: probes.collect(), words, changes: self.entries.len() })
    }
}

impl Scope {
    pub(super) fn files(&self) -> Result<Files> {
        let model = self.store.model()?;
        self.read_rows(|view, database| view.files(database, &self.name, model.as_deref()))
    }

    /// Writes `memories.jsonl`, `probes.jsonl` and `state.bin`, which rank as the scope does.
    pub fn snapshot(&self, folder: &Path) -> Result<Snapshot> {
        self.require_owner("take a snapshot")?;
        let Files { memories, probes, words, .. } = self.files()?;
        let files = [
            ("memories.jsonl", memories.as_bytes()),
            ("probes.jsonl", probes.as_bytes()),
            ("state.bin", &words.pack()),
        ];
        files.iter().try_for_each(|(name, _)| self.store.spare(&folder.join(name)))?;
        let drafts = files.iter().map(|(name, bytes)| {
            Draft::new(&folder.join(name), Readers::Owner, |out| out.write_all(bytes))
        });
        std::fs::create_dir_all(folder)
            .and_then(|()| Draft::publish(drafts.collect::<std::io::Result<_>>()?))
            .map_err(|error| Error::File(folder.to_owned(), error))?;
        Ok(Snapshot {
            memories: memories.lines().count(),
            probes: probes.lines().count(),
            root: State::new(words).root().to_string(),
        })
    }
}
