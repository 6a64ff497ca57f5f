//! One line of the search: the probes that it may learn from, and the state that it has built.

use super::edit::{Batch, Draft};
use super::slots::spare_slots;
use rayon::prelude::*;
use slotwise_reader::v1::{BoundState, Scoring, Strategy};
use slotwise_state::Words;
use slotwise_validator::metric::FULL;
use slotwise_validator::v1::Question;
use std::sync::{Arc, OnceLock};

/// A probe that a fold learns from.
#[derive(Clone, Copy)]
pub(super) struct Lesson<'a> {
    pub(super) number: usize,
    pub(super) question: &'a Question,
    /// Its share of the score; 0 if there is nothing to learn from it.
    pub(super) weight: f64,
    /// Whether it is in the sample that costly steps are limited to.
    pub(super) sampled: bool,
}

impl Lesson<'_> {
    pub(super) fn top(&self, view: &BoundState, k: usize) -> Vec<(usize, u64)> {
        Scoring::new(view, &self.question.query, false).top(k, Strategy::Fastest)
    }
}

#[derive(Clone)]
pub(super) struct Fold<'a> {
    pub(super) lessons: Arc<[Lesson<'a>]>,
    /// The probes that it is tested on.
    pub(super) exam: Arc<[Lesson<'a>]>,
    pub(super) words: Words,
    pub(super) view: BoundState,
    values: OnceLock<Vec<u64>>,
}

pub(super) fn values(lessons: &[Lesson], view: &BoundState) -> Vec<u64> {
    lessons.par_iter().with_min_len(16).map(|lesson| lesson.question.ask(view).value).collect()
}

impl<'a> Fold<'a> {
    pub(super) fn new(
        lessons: Vec<Lesson<'a>>,
        exam: Vec<Lesson<'a>>,
        words: Words,
        like: &BoundState,
    ) -> Self {
        let view = like.through(&words);
        Self { lessons: lessons.into(), exam: exam.into(), words, view, values: OnceLock::new() }
    }

    /// The same fold with as much of a batch written as there is room for.
    pub(super) fn with(&self, batch: &Batch) -> Self {
        let mut draft = Draft::new(&self.words, &self.view);
        batch
            .edits
            .iter()
            .chain(&batch.riders)
            .for_each(|edit| _ = draft.try_write(edit, usize::MAX));
        let (lessons, exam, view) =
            (self.lessons.clone(), self.exam.clone(), self.view.through(&draft.words));
        Self { lessons, exam, words: draft.words, view, values: OnceLock::new() }
    }

    /// How each lesson fares.
    pub(super) fn values(&self) -> &[u64] {
        // Not `get_or_init`: a thread that waits in rayon may take up a task that asks again.
        if self.values.get().is_none() {
            _ = self.values.set(values(&self.lessons, &self.view));
        }
        self.values.get().map_or(&[], Vec::as_slice)
    }

    /// The answerable lessons that fall short, those with the most to gain first.
    pub(super) fn shortfalls(&self) -> Vec<Lesson<'a>> {
        let loss = |(lesson, value): &(&Lesson, &u64)| lesson.weight * (FULL - **value) as f64;
        let mut short: Vec<_> =
            self.lessons.iter().zip(self.values()).filter(|pair| loss(pair) > 0.0).collect();
        short.retain(|(lesson, _)| !lesson.question.relevant.is_empty());
        short.sort_by(|a, b| loss(b).total_cmp(&loss(a)));
        short.into_iter().map(|(lesson, _)| *lesson).collect()
    }

    pub(super) fn spare_slots(&self) -> usize {
        spare_slots(&Draft::new(&self.words, &self.view))
    }
}
