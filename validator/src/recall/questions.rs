//! Probes resolved against a corpus, once for any number of states.

use super::metric::{DEPTH, ProbeResult};
use crate::SetupError;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use slotwise_corpus::{Corpus, Family, Probe, Probes};
use slotwise_reader::Library;
use slotwise_reader::internal::{BoundState, Query, Scoring, Strategy};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

#[derive(Debug)]
pub struct Question {
    pub query: Query,
    pub family: Family,
    /// Sorted memory numbers, with their grades.
    pub relevant: Vec<(usize, u32)>,
    /// Sorted memory numbers.
    pub forbidden: Vec<usize>,
    pub(crate) protected: bool,
    /// The memories whose ranks decide the outcome.
    watched: Vec<usize>,
}

impl Question {
    fn new(corpus: &Corpus, library: &Library, probe: &Probe) -> Self {
        let graded = probe.relevant().filter_map(|(id, grade)| Some((corpus.find(id)?, grade)));
        let relevant: Vec<(usize, u32)> = graded.collect();
        let forbidden: Vec<usize> = probe.forbidden().filter_map(|id| corpus.find(id)).collect();
        let watched = match relevant.is_empty() {
            true => Vec::new(),
            false => {
                relevant.iter().map(|answer| answer.0).chain(forbidden.iter().copied()).collect()
            }
        };
        let query = library.index().query(probe.query(), probe.scope());
        Self {
            query,
            family: probe.family(),
            relevant,
            forbidden,
            protected: probe.protected(),
            watched,
        }
    }

    /// Zero for a memory that is not relevant.
    pub fn grade(&self, number: usize) -> u32 {
        self.relevant
            .binary_search_by_key(&number, |answer| answer.0)
            .map_or(0, |at| self.relevant[at].1)
    }

    /// It says only what is wrong. The score counts it as unanswerable, but it may have an answer.
    pub fn has_no_known_answer(&self) -> bool {
        self.relevant.is_empty() && !self.forbidden.is_empty()
    }

    pub fn forbids(&self, number: usize) -> bool {
        self.forbidden.binary_search(&number).is_ok()
    }

    pub fn ask(&self, view: &BoundState) -> ProbeResult {
        let ranking =
            Scoring::new(view, &self.query, false).rank(DEPTH, &self.watched, Strategy::Fastest);
        ProbeResult::new(self, &ranking)
    }
}

#[derive(Debug)]
pub struct Questions {
    probes: Arc<Probes>,
    questions: Vec<Question>,
    pub(super) by_hash: FxHashMap<u32, Vec<usize>>,
    pub(super) by_scope: BTreeMap<String, Vec<usize>>,
    pub(super) totals: [u32; 4],
    /// The memories that these probes show to be stale.
    pub(super) evidence: BTreeSet<usize>,
}

impl Questions {
    pub(super) fn new(
        corpus: &Corpus,
        library: &Library,
        probes: Arc<Probes>,
    ) -> Result<Self, SetupError> {
        probes.check(corpus)?;
        let questions: Vec<_> =
            probes.as_slice().par_iter().map(|p| Question::new(corpus, library, p)).collect();
        let (mut by_hash, mut by_scope) =
            (FxHashMap::<_, Vec<_>>::default(), BTreeMap::<_, Vec<_>>::new());
        let mut totals = [0; 4];
        for (number, (probe, question)) in probes.as_slice().iter().zip(&questions).enumerate() {
            question
                .query
                .terms
                .iter()
                .for_each(|term| by_hash.entry(term.hash).or_default().push(number));
            by_scope.entry(probe.scope().to_owned()).or_default().push(number);
            totals[question.family as usize] += 1;
        }
        let evidence = Self::shown_stale(questions.iter());
        Ok(Self { probes, questions, by_hash, by_scope, totals, evidence })
    }

    /// The memories that a temporal question forbids and no question wants.
    pub fn shown_stale<'a>(
        questions: impl Iterator<Item = &'a Question> + Clone,
    ) -> BTreeSet<usize> {
        let temporal = questions.clone().filter(|question| question.family == Family::Temporal);
        let mut stale: BTreeSet<usize> =
            temporal.flat_map(|q| q.forbidden.iter().copied()).collect();
        questions
            .flat_map(|question| &question.relevant)
            .for_each(|answer| _ = stale.remove(&answer.0));
        stale
    }

    pub fn probes(&self) -> &Arc<Probes> {
        &self.probes
    }

    /// In the order of the probes.
    pub fn questions(&self) -> &[Question] {
        &self.questions
    }
}
