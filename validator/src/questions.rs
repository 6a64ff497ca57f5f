//! Probes resolved against a corpus, once for any number of states.

use crate::SetupError;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use slotwise_corpus::{Corpus, Family, Probe, Probes};
use slotwise_reader::Library;
use std::collections::BTreeSet;
use std::sync::Arc;

#[derive(Debug)]
pub struct Question<Q> {
    pub query: Q,
    pub family: Family,
    /// Sorted memory numbers, with their grades.
    pub relevant: Vec<(usize, u32)>,
    /// Sorted memory numbers.
    pub forbidden: Vec<usize>,
    /// The memories that take no rank among its results.
    pub ignored: Vec<usize>,
    pub(crate) protected: bool,
    /// The memories whose ranks decide the outcome.
    pub(crate) watched: Vec<usize>,
}

/// A query as one version of the reader prepares it.
pub trait Prepared: Sized + Send + Sync {
    /// What tells apart the rule sets that share this reader.
    type Version: Copy + std::fmt::Debug + Send + Sync;

    fn new(version: Self::Version, library: &Library, probe: &Probe) -> Result<Self, SetupError>;
    fn hashes(&self) -> impl Iterator<Item = u32>;
}

impl<Q> Question<Q> {
    /// A question with one answer, which no probe asked.
    pub fn wanting(query: Q, number: usize) -> Self {
        let relevant = vec![(number, 1)];
        let forbidden = Vec::new();
        let watched = vec![number];
        Self {
            query,
            family: Family::LongHorizon,
            relevant,
            forbidden,
            ignored: Vec::new(),
            protected: false,
            watched,
        }
    }

    fn new(corpus: &Corpus, probe: &Probe, query: Q) -> Self {
        let graded = probe.relevant().filter_map(|(id, grade)| Some((corpus.find(id)?, grade)));
        let relevant: Vec<(usize, u32)> = graded.collect();
        let forbidden: Vec<usize> = probe.forbidden().filter_map(|id| corpus.find(id)).collect();
        let watched = if relevant.is_empty() {
            Vec::new()
        } else {
            relevant.iter().map(|answer| answer.0).chain(forbidden.iter().copied()).collect()
        };
        Self {
            query,
            family: probe.family(),
            relevant,
            forbidden,
            ignored: probe.ignored().filter_map(|id| corpus.find(id)).collect(),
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

    /// Whether this memory takes a rank among its results.
    pub fn counts(&self, number: usize) -> bool {
        !self.ignored.contains(&number)
    }

    pub fn forbids(&self, number: usize) -> bool {
        self.forbidden.binary_search(&number).is_ok()
    }
}

#[derive(Debug)]
pub struct Questions<Q> {
    probes: Arc<Probes>,
    questions: Vec<Question<Q>>,
    pub(crate) by_hash: FxHashMap<u32, Vec<usize>>,
    /// The probes that want, forbid or ignore each memory.
    pub(crate) by_memory: FxHashMap<usize, Vec<usize>>,
    pub(crate) totals: [u32; 4],
    /// The memories that these probes show to be stale.
    pub(crate) evidence: BTreeSet<usize>,
}

impl<Q: Prepared> Questions<Q> {
    pub(crate) fn new(
        version: Q::Version,
        corpus: &Corpus,
        library: &Library,
        probes: Arc<Probes>,
    ) -> Result<Self, SetupError> {
        probes.check(corpus)?;
        let prepare = |probe| Ok(Question::new(corpus, probe, Q::new(version, library, probe)?));
        // Collected in full first, so that the fault named is the first at any thread count.
        let questions: Vec<Result<_, SetupError>> =
            probes.as_slice().par_iter().map(prepare).collect();
        let questions = questions.into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut by_hash = FxHashMap::<_, Vec<_>>::default();
        let mut totals = [0; 4];
        let mut by_memory = FxHashMap::<_, Vec<_>>::default();
        for (number, question) in questions.iter().enumerate() {
            for hash in question.query.hashes() {
                by_hash.entry(hash).or_default().push(number);
            }
            let named = question
                .relevant
                .iter()
                .map(|answer| &answer.0)
                .chain(&question.forbidden)
                .chain(&question.ignored);
            for &memory in named {
                by_memory.entry(memory).or_default().push(number);
            }
            totals[question.family as usize] += 1;
        }
        let evidence = Self::shown_stale(questions.iter());
        Ok(Self { probes, questions, by_hash, by_memory, totals, evidence })
    }

    /// The memories that a temporal question forbids and no question wants.
    pub fn shown_stale<'a>(
        questions: impl Iterator<Item = &'a Question<Q>> + Clone,
    ) -> BTreeSet<usize>
    where
        Q: 'a,
    {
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
    pub fn questions(&self) -> &[Question<Q>] {
        &self.questions
    }
}
