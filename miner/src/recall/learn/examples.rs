//! For each probe, the memories that could compete for its first places, and how they match.

use crate::recall::edit::Edit;
use crate::recall::fold::{Fold, Lesson};
use rayon::prelude::*;
use slotwise_reader::POINT;
use slotwise_reader::v1::{BoundState, ONE, Settings, TermIndex};
use std::collections::BTreeSet;

/// Competitors taken from each of a few rankings. No label shapes those rankings, so one set of
/// examples serves every fold.
const DEPTH: usize = 64;
/// Labelled memories taken from a probe.
const MAX_LABELS: usize = 64;

pub(super) struct Candidate {
    pub(super) number: usize,
    /// Its own row, then its neighbours' in the order of [`Settings::OFFSETS`].
    /// A missing neighbour has the row after the last, which matches nothing.
    pub(super) rows: [u16; 5],
    /// Length and recency, from -1 to 1.
    pub(super) traits: [f32; 2],
}

/// How one term matches the rows.
pub(super) struct Column {
    /// Which of the model's weights scales it.
    pub(super) weight: usize,
    pub(super) impacts: Vec<(u16, f32)>,
}

impl Column {
    pub(super) fn new(weight: usize, term: u32, places: &[usize], index: &TermIndex) -> Self {
        let impacts = (0..).zip(places).map(|(row, &place)| (row, index.impact(place, term)));
        let found = impacts.filter(|impact| impact.1 > 0);
        Self {
            weight,
            impacts: found.map(|(row, impact)| (row, impact as f32 / POINT as f32)).collect(),
        }
    }
}

pub(super) struct Example {
    /// The candidates and their neighbours, sorted: one row each.
    pub(super) places: Vec<usize>,
    pub(super) candidates: Vec<Candidate>,
    /// One for each of the query's terms.
    pub(super) columns: Vec<Column>,
}

pub(super) struct Examples {
    /// Every query term's hash, sorted. A term's place here is the number of its weight.
    pub(super) hashes: Vec<u32>,
    by_probe: Vec<Option<Example>>,
}

impl Examples {
    pub(super) fn new(all: &Fold, go_on: &(dyn Fn() -> bool + Sync)) -> Self {
        let terms = all.lessons.iter().flat_map(|lesson| &lesson.question.query.terms);
        let hashes = Vec::from_iter(terms.map(|term| term.hash).collect::<BTreeSet<_>>());
        let plain = Fold::new(Vec::new(), Vec::new(), slotwise_state::Words::genesis(), &all.view);
        let leanings = [(0, 0, 0), (ONE / 3, ONE / 2, 0), (ONE / 6, ONE / 4, ONE / 4)];
        let views = leanings.map(|(carry, length, recency)| {
            let settings = Settings { carry: [carry; 4], length, recency, floor: 0 };
            plain.with(&vec![Edit::Settings(settings)].into()).view
        });
        let example = |lesson: &Lesson| {
            let wanted = lesson.sampled && !lesson.question.relevant.is_empty() && go_on();
            wanted.then(|| Example::new(lesson, &views, &hashes))
        };
        Self { by_probe: all.lessons.par_iter().map(example).collect(), hashes }
    }

    pub(super) fn of(&self, probe: usize) -> Option<&Example> {
        self.by_probe[probe].as_ref()
    }
}

impl Example {
    fn new(lesson: &Lesson, views: &[BoundState], hashes: &[u32]) -> Self {
        let (index, question) = (views[0].library().index(), lesson.question);
        let rivals = views.iter().flat_map(|view| lesson.top(view, DEPTH)).map(|hit| hit.0);
        let answers = question.relevant.iter().map(|answer| answer.0).take(MAX_LABELS);
        let own: BTreeSet<usize> =
            rivals.chain(answers).filter_map(|number| index.place_of(number)).collect();
        let around = |place: usize| {
            let [a, b, c, d] = Settings::OFFSETS.map(|offset| index.neighbour(place, offset));
            [Some(place), a, b, c, d]
        };
        let places = Vec::from_iter(
            own.iter().flat_map(|&place| around(place)).flatten().collect::<BTreeSet<_>>(),
        );
        let row = |place: Option<usize>| {
            place.and_then(|p| places.binary_search(&p).ok()).unwrap_or(places.len()) as u16
        };
        let candidate = |&place: &usize| Candidate {
            number: index.number_at(place),
            rows: around(place).map(row),
            traits: index.traits(place).map(|value| f32::from(value) / ONE as f32),
        };
        let columns = question.query.terms.iter().map(|term| {
            let weight = hashes.partition_point(|&hash| hash < term.hash);
            term.id.map_or(Column { weight, impacts: Vec::new() }, |id| {
                Column::new(weight, id, &places, index)
            })
        });
        Self { candidates: own.iter().map(candidate).collect(), columns: columns.collect(), places }
    }
}
