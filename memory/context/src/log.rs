//! What the proxy did to earlier requests, so that it can do the same again.

use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// One request and its reply. Nothing in it is made from a text, so it outlasts a forgetting.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    /// Random, as the thread's name is.
    pub name: String,
    pub thread: String,
    /// The step of an earlier turn, and how many turns back that is. In a tool loop it is 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) parent: Option<(String, usize)>,
    /// The memories that were quoted in its turn.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<String>,
    /// The exchanges that went from here on: each run's first and last, in turns back.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) drops: Vec<[usize; 2]>,
    /// Hashes of the provider's ids and signatures in the reply.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) marks: Vec<u64>,
    /// A hash of the edits that the request had, to which its reply's thinking is bound.
    pub(crate) edits: u64,
}

/// What a forgetting erases of a step.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Wording {
    /// Fingerprints. A reply that was cut off has none.
    pub(crate) turn: u64,
    pub(crate) reply: Option<u64>,
    /// The lines of its evidence.
    pub(crate) lines: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Record {
    pub step: Step,
    /// `None` once it is erased.
    pub wording: Option<Wording>,
    /// The memories that it and its reply said, once it is written.
    pub said: Vec<String>,
}

impl Step {
    /// Whether it is the first request of its turn.
    pub(crate) fn opens_a_turn(&self) -> bool {
        self.parent.as_ref().is_none_or(|(_, back)| *back > 0)
    }
}

/// A scope's records.
#[derive(Debug, Default)]
pub struct Log {
    records: Vec<Record>,
    by_name: HashMap<String, usize>,
    by_turn: HashMap<u64, Vec<usize>>,
    by_mark: HashMap<u64, usize>,
    by_parent: HashMap<String, Vec<usize>>,
}

impl Log {
    pub fn push(&mut self, record: Record) {
        let (at, step) = (self.records.len(), &record.step);
        self.by_name.insert(step.name.clone(), at);
        self.by_mark.extend(step.marks.iter().map(|&mark| (mark, at)));
        if step.opens_a_turn() {
            if let Some(wording) = &record.wording {
                self.by_turn.entry(wording.turn).or_default().push(at);
            }
            if let Some((parent, _)) = &step.parent {
                self.by_parent.entry(parent.clone()).or_default().push(at);
            }
        }
        self.records.push(record);
    }

    /// The latest record of this thread.
    pub(crate) fn last_of(&self, thread: &str) -> Option<&Record> {
        self.records.iter().rfind(|record| record.step.thread == thread)
    }

    pub fn has(&self, name: &str) -> bool {
        self.by_name.contains_key(name)
    }
}

impl FromIterator<Record> for Log {
    fn from_iter<I: IntoIterator<Item = Record>>(records: I) -> Self {
        let mut log = Self::default();
        records.into_iter().for_each(|record| log.push(record));
        log
    }
}

/// The log, and after it the records that are still to be written. Lists come newest first.
#[derive(Clone, Copy)]
pub(crate) struct Known<'a> {
    pub(crate) log: &'a Log,
    pub(crate) pending: &'a [Record],
}

impl<'a> Known<'a> {
    fn unwritten(self) -> impl Iterator<Item = &'a Record> {
        self.pending.iter().rev().filter(move |record| !self.log.has(&record.step.name))
    }

    fn at(self, places: Option<&'a Vec<usize>>) -> impl Iterator<Item = &'a Record> {
        places.into_iter().flatten().rev().map(move |&at| &self.log.records[at])
    }

    pub(crate) fn named(self, name: &str) -> Option<&'a Record> {
        let written = self.log.by_name.get(name).map(|&at| &self.log.records[at]);
        written.or_else(|| self.pending.iter().find(|record| record.step.name == name))
    }

    pub(crate) fn marked(self, mark: u64) -> Option<&'a Record> {
        let pending = self.unwritten().find(|record| record.step.marks.contains(&mark));
        pending.or_else(|| self.log.by_mark.get(&mark).map(|&at| &self.log.records[at]))
    }

    pub(crate) fn with_turn(self, turn: u64) -> impl Iterator<Item = &'a Record> {
        let has_it = move |record: &&Record| {
            record.step.opens_a_turn() && record.wording.as_ref().is_some_and(|it| it.turn == turn)
        };
        self.unwritten().filter(has_it).chain(self.at(self.log.by_turn.get(&turn)))
    }

    /// The records of the turns that followed this one.
    pub(crate) fn children(self, parent: &'a Record) -> impl Iterator<Item = &'a Record> {
        let name = &parent.step.name;
        let is_child = move |record: &&Record| {
            record.step.parent.as_ref().is_some_and(|(parent, back)| parent == name && *back > 0)
        };
        self.unwritten().filter(is_child).chain(self.at(self.log.by_parent.get(name)))
    }

    /// The record before it, and how many turns back that is.
    pub(crate) fn parent(self, record: &Record) -> Option<(&'a Record, usize)> {
        let (name, back) = record.step.parent.as_ref()?;
        Some((self.named(name)?, *back))
    }

    /// This record and all before it. An imported log may run in a circle.
    pub(crate) fn line(self, last: &'a Record) -> impl Iterator<Item = &'a Record> {
        let line = std::iter::successors(Some(last), move |record| Some(self.parent(record)?.0));
        line.take(self.log.records.len() + self.pending.len())
    }
}
