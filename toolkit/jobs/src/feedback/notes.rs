//! The rules by which feedback becomes probes. Nothing is guessed.

use super::Feedback;
use crate::{Index, Question, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slotwise_corpus::{Corpus, Family, Probes};
use slotwise_merkle::{hex, keccak_joined};
use slotwise_reader::v1::terms;
use std::collections::BTreeSet;

const ID_PREFIX: &str = "feedback-";

type Ids = BTreeSet<String>;

/// All that was said about one question.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Note {
    pub(super) id: String,
    query: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    scope: String,
    family: Family,
    pub(super) relevant: Ids,
    pub(super) forbidden: Ids,
    /// Release 1 guessed an answer where none was given, and said so here.
    assumed: bool,
    /// Stale memories that helped, as when the question is about the past. They stay forbidden.
    #[serde(default, skip_serializing_if = "Ids::is_empty")]
    historical: Ids,
    /// Called out of date here, and later said to help here.
    #[serde(default, skip_serializing_if = "Ids::is_empty")]
    pub(super) lifted: Ids,
    /// Called out of date in favour of a weaker memory, and so not retired.
    #[serde(default, skip_serializing_if = "Ids::is_empty")]
    pub(super) disputed: Ids,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    vector: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    model: Option<String>,
}

impl Note {
    fn new(query: &str, scope: &str) -> Self {
        let key = keccak_joined(&[&keccak_joined(&[scope.as_bytes()]), query.as_bytes()]);
        Self {
            id: format!("{ID_PREFIX}{}", &hex::encode(&key[..12])[2..]),
            query: query.to_owned(),
            scope: scope.to_owned(),
            family: Family::LongHorizon,
            relevant: Ids::new(),
            forbidden: Ids::new(),
            assumed: false,
            historical: Ids::new(),
            lifted: Ids::new(),
            disputed: Ids::new(),
            vector: None,
            model: None,
        }
    }

    /// Whether it was on this question that the memory was called out of date.
    fn objects_to(&self, id: &str) -> bool {
        (self.forbidden.contains(id) && !self.historical.contains(id)) || self.disputed.contains(id)
    }

    fn take_out(&mut self, id: &str) {
        let Self { relevant, forbidden, historical, lifted, disputed, .. } = self;
        for ids in [relevant, forbidden, historical, lifted, disputed] {
            ids.remove(id);
        }
    }

    fn keep_as_history(&mut self, id: &str) {
        self.take_out(id);
        self.historical.insert(id.to_owned());
        self.forbidden.insert(id.to_owned());
    }

    /// Drops a guessed answer, and lets no memory give way to a weaker one.
    fn settle(&mut self, corpus: &Corpus) {
        if std::mem::take(&mut self.assumed) {
            self.relevant.clear();
        }
        let authority = |id: &String| Some(corpus.memory(corpus.find(id)?).authority());
        let weakest = self.relevant.iter().filter_map(authority).min();
        let objections = &(&self.forbidden | &self.disputed) - &self.historical;
        (self.disputed, self.forbidden) =
            objections.into_iter().partition(|id| weakest.is_some() && authority(id) > weakest);
        self.forbidden.extend(self.historical.iter().cloned());
        self.family =
            if self.forbidden.is_empty() { Family::LongHorizon } else { Family::Temporal };
    }
}

/// A probe file: our notes, and any other probes, which are kept as they are.
#[derive(Debug, Clone, PartialEq, Default)]
pub(super) struct Notes {
    pub(super) notes: Vec<Note>,
    others: String,
}

impl Notes {
    pub(super) fn read(probes: &Probes) -> Self {
        let mut all = Self::default();
        for (probe, line) in probes.as_slice().iter().zip(probes.to_json_lines().lines()) {
            match probe.id().starts_with(ID_PREFIX).then(|| serde_json::from_str(line)) {
                Some(Ok(note)) => all.notes.push(note),
                _ => all.others.extend([line, "\n"]),
            }
        }
        all
    }

    pub(super) fn to_json_lines(&self) -> String {
        let lines = self.notes.iter().map(|note| format!("{}\n", json!(note)));
        self.others.clone() + &String::from_iter(lines)
    }

    /// What the notes say of each memory, apart from how they are filed.
    pub(super) fn labels(&self) -> Vec<[&Ids; 2]> {
        self.notes.iter().map(|note| [&note.relevant, &note.forbidden]).collect()
    }

    pub(super) fn settle(&mut self, corpus: &Corpus) {
        for note in self.notes.iter_mut() {
            note.settle(corpus);
        }
        // A probe with no ids would say that UNKNOWN is right.
        self.notes.retain(|note| !note.relevant.is_empty() || !note.forbidden.is_empty());
    }

    /// Returns the question's note.
    pub(super) fn record(
        &mut self,
        query: &str,
        scope: &str,
        said: &Feedback,
        corpus: &Corpus,
        is_stale: impl Fn(&str) -> bool,
    ) -> Value {
        self.settle(corpus);
        let asked = terms(query);
        let is_same = |note: &mut Note| {
            note.scope == scope
                && (note.query == query || (!asked.is_empty() && terms(&note.query) == asked))
        };
        let earlier = self.notes.extract_if(.., is_same).next();
        let mut note = earlier.unwrap_or_else(|| Note::new(query, scope));
        // A dispute is not settled by saying it again in other words, but by an answer.
        let has_answer = !said.helped.is_empty() || !note.relevant.is_empty();
        let is_disputed = |id: &String| self.notes.iter().any(|other| other.disputed.contains(id));
        for id in said.out_of_date.iter().filter(|id| has_answer || !is_disputed(id)) {
            note.take_out(id);
            note.forbidden.insert(id.clone());
        }
        for id in &said.helped {
            let spares = |note: &Note| note.lifted.contains(id) || note.disputed.contains(id);
            let is_lifted = spares(&note) || self.notes.iter().any(spares);
            let is_marked = self.notes.iter().any(|other| other.forbidden.contains(id));
            if note.objects_to(id) {
                self.lift(id);
                note.take_out(id);
                note.lifted.insert(id.clone());
            } else if is_marked || (is_stale(id) && !is_lifted) {
                note.keep_as_history(id);
                continue;
            } else {
                note.historical.remove(id);
                note.forbidden.remove(id);
            }
            note.relevant.insert(id.clone());
        }
        note.settle(corpus);
        // What was true when it helped is history now.
        for id in note.forbidden.difference(&note.historical) {
            let wanting = self.notes.iter_mut().filter(|other| other.relevant.contains(id));
            for other in wanting {
                other.keep_as_history(id);
            }
        }
        let recorded = json!(Note { vector: None, model: None, ..note.clone() });
        self.notes.push(note);
        self.settle(corpus);
        recorded
    }

    /// Gives each note a vector if the index reads by vectors, so that the file can be mined.
    pub(super) fn embed(&mut self, index: &Index) -> Result<()> {
        let model = index.rank_index()?.and_then(|ranked| ranked.model());
        for note in self.notes.iter_mut().filter(|note| note.vector.is_none()) {
            if let Some(vector) = index.query_vector(&Question::new(&note.query))? {
                note.vector = Some(vector.to_base64());
                note.model = model.map(Into::into);
            }
        }
        Ok(())
    }

    fn lift(&mut self, id: &str) {
        for other in &mut self.notes {
            let had_helped = other.historical.contains(id) || other.relevant.contains(id);
            other.take_out(id);
            other.relevant.extend(had_helped.then(|| id.to_owned()));
        }
    }
}
