//! A state, how the probes fare through it, and which of them may be learned from.

use super::edit::Edit;
use crate::lot;
use rayon::prelude::*;
use slotwise_reader::v2::BoundRanker;
use slotwise_state::Words;
use slotwise_validator::metric::FULL;
use slotwise_validator::v2::{Asked, Question, Reach, Scorer, Sheet, searches_for};
use std::sync::Arc;

/// The memories that a fit practises finding by their own words.
const GUARDED: usize = 150;

/// A probe to learn from.
#[derive(Debug, Clone, Copy)]
pub(super) struct Lesson {
    pub(super) probe: usize,
    /// Its part in the score, where the mean is 1.
    pub(super) weight: f64,
}

#[derive(Debug, Clone)]
pub(super) struct Fit {
    pub(super) bound: BoundRanker,
    pub(super) sheet: Sheet,
    /// In the seed's order, so that the first few are a sample.
    pub(super) lessons: Vec<Lesson>,
    /// How many lessons the costly steps take.
    pub(super) sample: usize,
    pub(super) seed: u64,
    /// Searches for memories by their own words, which the gates need to keep working.
    pub(super) guards: Arc<[Question]>,
    /// The edits so far.
    pub(super) written: Vec<Edit>,
}

impl Fit {
    /// Learns from all the scorer's probes.
    pub(super) fn new(scorer: &Scorer, words: &Words, seed: u64, sample: usize) -> Self {
        let bound = scorer.bind(words);
        let sheet = Sheet::new(scorer.judged.clone(), &bound);
        Self::from_tally(scorer, Reach { sheet: &sheet, bound: &bound }, seed, sample)
    }

    /// The same, where the probes have been asked already.
    pub(super) fn from_tally(scorer: &Scorer, tally: Reach, seed: u64, sample: usize) -> Self {
        let bound = tally.bound.clone();
        let questions = tally.sheet.set.questions();
        let mut sizes = [0.0; 3];
        for question in questions.iter() {
            sizes[question.family as usize] += 1.0;
        }
        let per_family =
            questions.len() as f64 / sizes.iter().filter(|&&size| size > 0.0).count() as f64;
        let lesson = |probe: usize| Lesson {
            probe,
            weight: per_family / sizes[questions[probe].family as usize],
        };
        let mut lessons = Vec::from_iter((0..questions.len()).map(lesson));
        lessons.sort_by_key(|lesson| lot(seed, lesson.probe));

        let mut guarded =
            Vec::from_iter((0..bound.index.len()).filter(|&number| bound.returns(number)));
        guarded.sort_by_cached_key(|&number| lot(!seed, number));
        let searches = guarded.into_par_iter().take(GUARDED).flat_map_iter(|number| {
            searches_for(&scorer.library, &bound, number)
                .map(move |query| Question::wanting(query, number))
        });
        let is_gated = |guard: &Question| {
            let found = bound.reading().gather(&guard.query);
            found.row_of(guard.relevant[0].0).is_some_and(|row| !found.gives_way(row))
        };
        let guards = searches.filter(is_gated).collect::<Vec<_>>().into();
        Self {
            sheet: tally.sheet.clone(),
            bound,
            lessons,
            sample,
            seed,
            guards,
            written: Vec::new(),
        }
    }

    pub(super) fn has_vectors(&self) -> bool {
        self.bound.index.dimensions().is_some()
    }

    pub(super) fn question(&self, lesson: Lesson) -> &Question {
        &self.sheet.set.questions()[lesson.probe]
    }

    pub(super) fn questions(&self) -> impl Iterator<Item = &Question> + Clone {
        self.lessons.iter().map(|&lesson| self.question(lesson))
    }

    pub(super) fn asked(&self, lesson: Lesson) -> &Asked {
        &self.sheet.asked[lesson.probe]
    }

    pub(super) fn sampled(&self) -> &[Lesson] {
        &self.lessons[..self.sample.min(self.lessons.len())]
    }

    /// From 0 to its weight.
    pub(super) fn worth(&self, lesson: Lesson) -> f64 {
        lesson.weight * self.asked(lesson).outcome.value as f64 / FULL as f64
    }

    /// The state with those of the edits for which there is room.
    pub(super) fn edited<'a>(&self, edits: impl IntoIterator<Item = &'a Edit>) -> BoundRanker {
        let mut words = self.bound.words.clone();
        for edit in edits {
            _ = edit.write(&self.bound, &mut words);
        }
        self.bound.through(&words)
    }

    pub(super) fn write<'a>(&mut self, edits: impl IntoIterator<Item = &'a Edit>) {
        let first = self.written.len();
        self.written.extend(edits.into_iter().cloned());
        let bound = self.edited(&self.written[first..]);
        self.sheet.apply(self.sheet.rescore(&self.bound, &bound));
        self.bound = bound;
    }

    #[must_use]
    pub(super) fn with<'a>(&self, edits: impl IntoIterator<Item = &'a Edit>) -> Self {
        let mut fit = self.clone();
        fit.write(edits);
        fit
    }
}
