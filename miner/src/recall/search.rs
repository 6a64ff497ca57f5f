//! Tries each kind of move in turn, and keeps what survives cross-validation.

use super::edit::Batch;
use super::fold::{Fold, Lesson, values};
use super::learn::{Learner, Recipe};
use super::{facts, guesses, keys};
use crate::{Options, ppm};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use slotwise_corpus::Probe;
use slotwise_reader::v1::BoundState;
use slotwise_shards::percentile;
use slotwise_state::Words;
use slotwise_validator::Judge;
use slotwise_validator::metric::FULL;
use slotwise_validator::v1::Scorer;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const FOLDS: usize = 5;
/// With fewer probes, a fold's result is noise.
const MIN_PROBES: usize = 30;
/// Standard errors by which a result must differ from nothing.
const CONFIDENCE: f64 = 1.5;
/// A smaller gain is not worth the risk that the hidden probes differ.
const MIN_GAIN: f64 = 0.001;
/// For each step of effort: the probes that costly steps use, and the memories in their scopes.
const SAMPLE_PROBES: usize = 1000;
const SAMPLE_MEMORIES: usize = 20_000_000;
/// For each step of effort: the memories scored in one round of the cross-validated probes.
const SAMPLE_WORK: usize = 200_000;

/// How far the search has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The kind of move being tried.
    pub trying: &'static str,
    pub done: usize,
    pub total: usize,
}

/// What became of one kind of move.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    pub name: String,
    pub kept: bool,
    /// Its best variant's gain on probes that it was not made from, if there were enough.
    pub cross_validated_gain_ppm: Option<i64>,
}

#[derive(Default)]
pub(super) struct Found {
    pub(super) plan: Vec<Batch>,
    pub(super) findings: Vec<Finding>,
    pub(super) cross_validated_ppm: Option<i64>,
    pub(super) expected_gain_ppm: Option<crate::Interval>,
}

/// What a kind of move must show to be kept.
#[derive(Clone, Copy)]
enum Bar {
    /// It records what the probes state.
    None,
    NoClearHarm,
    /// It answers the probes themselves, which no held-out probe can confirm.
    Taught,
    ClearGain,
}

/// A mean difference between two states on the same probes, and its standard error.
#[derive(Clone, Copy)]
struct Gain {
    mean: f64,
    error: f64,
}

impl Bar {
    fn admits(self, gain: Option<Gain>) -> bool {
        match (self, gain) {
            (Self::ClearGain, None) => false,
            (Self::None | Self::Taught, _) | (_, None) => true,
            (Self::NoClearHarm, Some(gain)) => gain.mean >= -CONFIDENCE * gain.error,
            (Self::ClearGain, Some(gain)) => gain.mean >= MIN_GAIN.max(CONFIDENCE * gain.error),
        }
    }
}

type Variant<'a> = Box<dyn Fn(&Fold) -> Batch + Sync + 'a>;

struct Stage<'a> {
    name: &'static str,
    bar: Bar,
    variants: Vec<Variant<'a>>,
}

fn stages<'a>(
    effort: usize,
    learn: &'a (dyn Fn(&Fold, Recipe) -> Batch + Sync),
    fold: &Fold,
) -> Vec<Stage<'a>> {
    let once =
        |name, bar, make: fn(&Fold) -> Batch| Stage { name, bar, variants: vec![Box::new(make)] };
    let weights = |name, make: fn(&Fold, i32) -> Batch, weights: &[i32]| {
        let variant = |&weight: &i32| Box::new(move |fold: &Fold| make(fold, weight)) as Variant;
        Stage {
            name,
            bar: Bar::ClearGain,
            variants: weights.iter().take(effort).map(variant).collect(),
        }
    };
    let recipes = Recipe::all(effort, fold)
        .map(|recipe| Box::new(move |f: &Fold| learn(f, recipe)) as Variant);
    vec![
        once("stale marks", Bar::None, facts::stale),
        Stage { name: "tokens and operators", bar: Bar::ClearGain, variants: recipes.collect() },
        once("keys against near misses", Bar::NoClearHarm, keys::push_near_misses),
        once("lower weights for near misses", Bar::NoClearHarm, facts::near_misses),
        weights(
            "higher weights for known answers",
            guesses::raise_known_answers,
            &[26, 13, 51, 38, 102],
        ),
        once("keys toward answers", Bar::Taught, keys::draw_answers),
        once("supersessions", Bar::NoClearHarm, facts::supersessions),
        weights("relations between shared evidence", guesses::relate_shared_evidence, &[64, 128]),
        once("the floor for UNKNOWN", Bar::ClearGain, guesses::floor),
    ]
}

/// The lessons to cross-validate on: all, unless asking them once takes more than `budget`.
/// Their weights are scaled to stand for the whole set.
fn affordable<'a>(
    lessons: &[Lesson<'a>],
    order: &[usize],
    view: &BoundState,
    budget: usize,
) -> Vec<Lesson<'a>> {
    let plain = view.through(&Words::genesis());
    let work: Vec<usize> =
        lessons.par_iter().map(|lesson| lesson.question.ask(&plain).work).collect();
    let mut spent = 0;
    let within = order.iter().take_while(|&&number| {
        spent += work[number];
        lessons[number].sampled || spent <= budget
    });
    let mut chosen: Vec<Lesson> = within.map(|&number| lessons[number]).collect();
    chosen.sort_by_key(|lesson| lesson.number);
    let total = chosen.iter().map(|lesson| lesson.weight).sum::<f64>().max(f64::MIN_POSITIVE);
    chosen.iter().map(|lesson| Lesson { weight: lesson.weight / total, ..*lesson }).collect()
}

/// The fold that learns from every probe, then one for each part that is held out.
fn folds<'a>(scorer: &'a Scorer, start: &Words, options: Options) -> Vec<Fold<'a>> {
    let (probes, questions) = (scorer.judged.probes().as_slice(), scorer.judged.questions());
    let mut sizes = [0; 3];
    let teaching = questions.iter().filter(|question| !question.has_no_known_answer());
    teaching.for_each(|question| sizes[question.family as usize] += 1);
    let families = sizes.iter().filter(|&&size| size > 0).count();
    let place = |purpose: &str, probe: &Probe| {
        usize::from(percentile(format!("{purpose} {}", options.seed).as_bytes(), probe.query()))
    };
    let mut lessons: Vec<Lesson> = (questions.iter().enumerate())
        .map(|(number, question)| {
            let weight = match question.has_no_known_answer() {
                true => 0.0,
                false => 1.0 / (families * sizes[question.family as usize]) as f64,
            };
            Lesson { number, question, weight, sampled: false }
        })
        .collect();

    let effort = usize::from(options.effort).max(1);
    let mut order: Vec<usize> = (0..lessons.len()).collect();
    order.sort_by_cached_key(|&number| place("sample", &probes[number]));
    let mut searched = 0;
    for &number in order.iter().take(effort * SAMPLE_PROBES) {
        lessons[number].sampled = searched < effort * SAMPLE_MEMORIES;
        searched += scorer.library.index().scope_size(&questions[number].query);
    }

    let view = scorer.view(start);
    let affordable = affordable(&lessons, &order, &view, effort * SAMPLE_WORK);
    // The start may have been mined on these very probes, so the held-out folds begin afresh.
    let held_out = (0..if lessons.len() < MIN_PROBES { 0 } else { FOLDS }).map(|fold| {
        let (exam, rest) =
            affordable.iter().partition(|l| place("fold", &probes[l.number]) % FOLDS == fold);
        Fold::new(rest, exam, Words::genesis(), &view)
    });
    [Fold::new(lessons.clone(), Vec::new(), start.clone(), &view)]
        .into_iter()
        .chain(held_out)
        .collect()
}

/// The folds after one variant, and how each held-out probe fares.
struct Trial<'a> {
    batch: Batch,
    folds: Vec<Fold<'a>>,
    /// Each probe's share of the score, and its value from 0 to 1.
    results: Vec<(f64, f64)>,
}

impl<'a> Trial<'a> {
    fn run(folds: &[Fold<'a>], make: &(dyn Fn(&Fold) -> Batch + Sync)) -> Self {
        let tried = folds.par_iter().with_max_len(1).map(|fold| {
            let batch = make(fold);
            let next = if batch.is_empty() { fold.clone() } else { fold.with(&batch) };
            let values =
                values(&next.exam, &next.view).into_iter().map(|value| value as f64 / FULL as f64);
            let results: Vec<_> =
                next.exam.iter().map(|lesson| lesson.weight).zip(values).collect();
            (batch, (next, results))
        });
        let (batches, (folds, results)): (Vec<_>, (Vec<_>, Vec<_>)) = tried.collect();
        Self {
            batch: batches.into_iter().next().unwrap_or_default(),
            folds,
            results: results.concat(),
        }
    }

    fn gain_over(&self, other: &Self) -> Option<Gain> {
        let differences =
            || self.results.iter().zip(&other.results).map(|(new, old)| (new.0, new.1 - old.1));
        let mean: f64 = differences().map(|(weight, difference)| weight * difference).sum();
        let spread = differences().map(|(weight, difference)| weight * (difference - mean));
        let error = spread.map(|term| term * term).sum::<f64>().sqrt();
        (!self.results.is_empty()).then_some(Gain { mean, error })
    }
}

/// The judge must know only visible probes.
pub(super) fn search(judge: &Judge, options: Options) -> Found {
    let Some(scorer) = judge.validator().v1_scorer() else { return Found::default() };
    let mut current =
        Trial::run(&folds(scorer, judge.state().words(), options), &|_| Batch::default());
    let at_first = current.results.clone();
    let effort = if current.results.is_empty() { 0 } else { options.effort.into() };

    let (stopped, progress) = (
        AtomicBool::new(false),
        std::sync::Mutex::new(Some(Progress { trying: "candidates", done: 0, total: 1 })),
    );
    let go_on = || {
        let progress = progress.lock().map_or(None, |progress| *progress);
        let stop = progress.is_some_and(|progress| (options.control)(progress).is_break());
        !(stopped.fetch_or(stop, Relaxed) || stop)
    };
    let learner = Learner::new(&current.folds[0], effort, &go_on);
    let learn = |fold: &Fold, recipe| learner.learn(fold, recipe);
    let stages = stages(effort, &learn, &current.folds[0]);
    let total = stages.iter().map(|stage| stage.variants.len()).sum();

    let (mut found, mut done) = (Found::default(), 0..);
    for Stage { name, bar, variants } in stages {
        let mut best: Option<(Trial, Option<Gain>)> = None;
        for (variant, done) in variants.iter().zip(&mut done) {
            _ = progress
                .lock()
                .map(|mut progress| *progress = Some(Progress { trying: name, done, total }));
            // Stale marks are quick, and are recorded however soon the search is stopped.
            let must = matches!(bar, Bar::None);
            let trial = (must || go_on()).then(|| Trial::run(&current.folds, variant));
            let Some(trial) = trial.filter(|_| must || !stopped.load(Relaxed)) else { break };
            let gain = trial.gain_over(&current);
            let rank = |gain: Option<Gain>| (bar.admits(gain), gain.map(|gain| gain.mean));
            if best.as_ref().is_none_or(|best| rank(gain) > rank(best.1)) {
                best = Some((trial, gain));
            }
        }
        let Some((mut trial, gain)) = best else { continue };
        let (kept, cross_validated_gain_ppm) = (bar.admits(gain), gain.map(|gain| ppm(gain.mean)));
        if !trial.batch.is_empty() {
            found.findings.push(Finding { name: name.to_owned(), kept, cross_validated_gain_ppm });
        }
        if kept {
            found.plan.push(std::mem::take(&mut trial.batch));
            current = trial;
        }
    }
    let score: f64 = current.results.iter().map(|(weight, value)| weight * value).sum();
    let gains = current
        .results
        .iter()
        .zip(&at_first)
        .map(|((weight, value), (_, first))| weight * at_first.len() as f64 * (value - first));
    found.expected_gain_ppm = crate::Gain::of(gains).map(crate::Gain::interval_for_new_probes);
    Found { cross_validated_ppm: (!current.results.is_empty()).then(|| ppm(score)), ..found }
}
