//! Tries each kind of move in turn, and keeps those that hold up on probes they were not made from.
//!
//! Each fold keeps or drops a move by the other folds' results alone. So its own probes choose
//! nothing, and what they gain in the end is a fair guess at what new probes will.

use super::edit::{Batch, Edit};
use super::fit::{Fit, Lesson};
use super::harmless::{Watch, has_brittle_floor, leave_out};
use super::learn::{bridges, cues, direction, examples, link, tokens, trees, weights};
use super::{IsStopped, floor, keys, marks};
use crate::statistics::{Gain, Interval};
use crate::{Finding, Options, Progress, ppm};
use rayon::prelude::*;
use slotwise_reader::v2::Feature;
use slotwise_reader::v2::layout::Part;
use slotwise_validator::{Judge, v2::Reach};
use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const FOLDS: usize = 4;
/// With fewer probes, a fold's result is noise.
const LEAST_PROBES: usize = 12;
/// For each step of effort: the probes that costly steps use, the memories that they search in
/// all, and the trees that are grown.
const SAMPLE_PROBES: usize = 700;
const SAMPLE_MEMORIES: usize = 10_000_000;
const TREES: usize = 8;
/// How firmly weights are held where they start, in probes.
const SHRINK: f64 = 2.0;

/// How often canaries are drawn for what is sent. A fold only estimates, and draws once.
const CANARY_DRAWS: u8 = 2;

const LEAST_RESTATED: usize = 8;
const FLOOR: &str = "the floor for UNKNOWN";

#[derive(Default)]
pub(super) struct Found {
    pub(super) plan: Vec<Batch>,
    pub(super) findings: Vec<Finding>,
    pub(super) watch: Option<Watch>,
    /// The score on new probes, and the gain.
    pub(super) expected: Option<(i64, Interval)>,
}

/// What a kind of move must show to be kept.
#[derive(Clone, Copy, PartialEq)]
enum Bar {
    /// It records what the probes state.
    None,
    /// It answers the probes themselves, which no other probe can confirm.
    NoClearHarm,
    /// This many standard errors above nothing.
    Gain(f64),
}

impl Bar {
    fn admits(self, gain: Option<Gain>) -> bool {
        match self {
            Self::None => true,
            Self::NoClearHarm => gain.is_none_or(|gain| gain.mean >= -2.0 * gain.error),
            Self::Gain(errors) => gain.is_some_and(|gain| gain.mean > errors * gain.error),
        }
    }
}

type Variant = Box<dyn Fn(&Fit, IsStopped) -> Batch + Sync>;

struct Stage {
    name: &'static str,
    bar: Bar,
    variants: Vec<Variant>,
}

fn stage<B: Into<Batch>>(
    name: &'static str,
    bar: Bar,
    make: impl Fn(&Fit, IsStopped) -> B + Sync + 'static,
) -> Stage {
    Stage {
        name,
        bar,
        variants: vec![Box::new(move |fit, is_stopped| {
            let mut batch = make(fit, is_stopped).into();
            batch
                .edits
                .iter_mut()
                .for_each(|edit| edit.temper(Reach { sheet: &fit.sheet, bound: &fit.bound }));
            batch
        })],
    }
}

/// The starter has no view on restated memories, so a few probes that forbid them are enough.
fn reweigh(fit: &Fit) -> Vec<Edit> {
    let examples = examples(fit);
    let is_shown = examples.iter().filter(|example| example.forbids_a_restated_memory()).count()
        >= LEAST_RESTATED;
    let shrink =
        |feature| if feature == Feature::Restated && is_shown { SHRINK / 100.0 } else { SHRINK };
    weights::learn(fit.bound.spec(), examples, fit.bound.ranker.weights, shrink)
}

/// New trees in the empty words. If there are too few, the last trees are grown afresh.
fn more_trees(fit: &Fit, count: usize) -> Vec<Edit> {
    let places = || fit.bound.spec().words(Part::Trees).zip(&fit.bound.ranker.trees).rev();
    let empty = places().filter(|place| place.1.is_none()).count();
    let grown = places().filter_map(|(at, tree)| Some((at, tree.as_ref()?)));
    let replaced = Vec::from_iter(grown.take(count.min(TREES).saturating_sub(empty)));
    let mut examples = examples(fit);
    for (_, tree) in replaced.iter() {
        trees::add(&mut examples, tree, -1);
    }
    let new = trees::learn(
        fit.bound.spec(),
        examples,
        count.min(empty + replaced.len()),
        fit.seed,
        |_| true,
    );
    let mut replaced = replaced.into_iter();
    new.into_iter()
        .map(|tree| replaced.next().map_or(Edit::Tree(tree), |old| Edit::Word(old.0, tree.word())))
        .collect()
}

/// The ranker comes before the marks, which would leave it nothing to learn about stale facts.
fn stages(effort: usize) -> Vec<Stage> {
    let raise = |by: u32| {
        Box::new(move |fit: &Fit, _: IsStopped| marks::known_answers(fit, by).into()) as Box<_>
    };
    let learned = [
        stage(FLOOR, Bar::Gain(0.5), |fit, _| floor::learn(fit)),
        stage("cues", Bar::Gain(1.0), |fit, _| cues::learn(fit)),
        stage("the link", Bar::Gain(1.0), |fit, _| link::learn(fit)),
        stage("feature weights", Bar::Gain(0.5), |fit, _| reweigh(fit)),
        stage("token weights", Bar::Gain(0.5), tokens::learn),
        // A seal may find harm in trees, and then the whole candidate is lost.
        stage("trees", Bar::Gain(2.0), move |fit, _| more_trees(fit, TREES * effort)),
        stage("the direction", Bar::Gain(0.5), |fit, _| direction::learn(fit)),
    ];
    let mut stages = vec![stage("lifted marks", Bar::None, |fit, _| marks::lifts(fit))];
    stages.extend(learned.into_iter().filter(|_| effort > 0));
    stages.push(stage("stale marks", Bar::None, |fit, _| marks::stale(fit)));
    if effort > 0 {
        stages.push(stage("bridges", Bar::Gain(1.0), bridges::learn));
        stages.push(Stage {
            name: "known answers",
            bar: Bar::Gain(1.0),
            variants: [96, 256].map(raise).into(),
        });
        stages.push(stage("keys", Bar::NoClearHarm, keys::draw_answers));
    }
    stages
}

struct Fold {
    fit: Fit,
    held_out: Vec<Lesson>,
}

impl Fold {
    fn gains<'a>(&'a self, after: &'a Fit) -> impl Iterator<Item = f64> + Clone + 'a {
        self.held_out.iter().map(|&lesson| after.worth(lesson) - self.fit.worth(lesson))
    }
}

fn folds(whole: &Fit) -> Vec<Fold> {
    let sampled = whole.sampled();
    let fold = |fold: usize| {
        let held_out = Vec::from_iter(sampled.iter().copied().skip(fold).step_by(FOLDS));
        let mut fit = whole.clone();
        let apart = BTreeSet::from_iter(held_out.iter().map(|l| l.probe));
        fit.lessons.retain(|lesson| !apart.contains(&lesson.probe));
        Fold { fit, held_out }
    };
    (0..FOLDS).filter(|_| sampled.len() >= LEAST_PROBES).map(fold).collect()
}

/// The best variant by the results of all folds but one, and its gain.
fn choose(
    bar: Bar,
    folds: &[Fold],
    trials: &[Vec<Fit>],
    but: Option<usize>,
) -> (usize, Option<Gain>) {
    let gain = |fits: &Vec<Fit>| {
        let others = folds.iter().zip(fits).enumerate().filter(|(fold, _)| Some(*fold) != but);
        Gain::of(others.flat_map(|(_, (fold, after))| fold.gains(after)))
    };
    let rank = |gain: &Option<Gain>| (bar.admits(*gain), gain.map_or(0, |gain| ppm(gain.mean)));
    trials
        .iter()
        .map(gain)
        .enumerate()
        .rev()
        .max_by_key(|(_, gain)| rank(gain))
        .unwrap_or((0, None))
}

pub(super) fn search(judge: &Judge, options: Options) -> Found {
    let Some((scorer, tally)) = judge.validator().v2_scorer().zip(judge.reach()) else {
        return Found::default();
    };
    let effort = usize::from(options.effort.min(10));
    let searched = scorer.library.in_place().len() / scorer.library.scopes().count().max(1);
    let sample = effort * SAMPLE_PROBES.min(SAMPLE_MEMORIES / searched.max(1)).max(LEAST_PROBES);
    let start = Fit::from_tally(scorer, tally, options.seed, sample);
    let mut whole = start.clone();
    let mut folds = folds(&start);
    let mut found = Found::default();
    let mut stages = stages(effort);
    stages.retain(|stage| stage.name != FLOOR || !has_brittle_floor(judge, &start));
    let has_ended = AtomicBool::new(false);
    for (done, Stage { name, bar, variants }) in stages.iter().enumerate() {
        // Marks are quick, and are recorded however soon the search is stopped.
        let is_stopped = || {
            let flow = (options.control)(Progress { trying: name, done, total: stages.len() });
            (has_ended.fetch_or(flow.is_break(), Relaxed) || flow.is_break()) && *bar != Bar::None
        };
        let made = |make: &Variant, fit: &Fit| {
            (!is_stopped()).then(|| make(fit, &is_stopped)).filter(|_| !is_stopped())
        };
        let tried = |make: &Variant| -> Option<Vec<Fit>> {
            folds.par_iter().map(|fold| Some(fold.fit.with(made(make, &fold.fit)?.all()))).collect()
        };
        let Some(trials) = variants.iter().map(tried).collect::<Option<Vec<_>>>() else { continue };
        let (variant, gain) = choose(*bar, &folds, &trials, None);
        let kept = bar.admits(gain);
        let mut has_moved = trials[variant]
            .iter()
            .zip(&folds)
            .any(|(after, fold)| after.bound.words != fold.fit.bound.words);
        if kept {
            let Some(batch) = made(&variants[variant], &whole) else { continue };
            let before = whole.bound.words.clone();
            whole.write(batch.all());
            has_moved = whole.bound.words != before;
            found.plan.push(batch);
        }
        let cross_validated_gain_ppm = gain.map(|gain| ppm(gain.mean));
        found.findings.extend(has_moved.then(|| Finding {
            name: (*name).to_owned(),
            kept,
            cross_validated_gain_ppm,
        }));
        let choices =
            Vec::from_iter((0..folds.len()).map(|fold| choose(*bar, &folds, &trials, Some(fold))));
        for (fold, (variant, _)) in
            choices.into_iter().enumerate().filter(|(_, choice)| bar.admits(choice.1))
        {
            folds[fold].fit = trials[variant][fold].clone();
        }
    }
    let watch = found.watch.insert(Watch::new(&start));
    leave_out(&mut found.plan, &watch.in_plan(&start, &whole.written, CANARY_DRAWS));
    folds.par_iter_mut().filter(|_| !has_ended.load(Relaxed)).for_each(|fold| {
        let left_out = watch.in_plan(&start, &fold.fit.written, 1);
        if !left_out.is_empty() {
            fold.fit = start.with(fold.fit.written.iter().filter(|edit| !left_out.contains(edit)));
        }
    });
    let held_out =
        folds.iter().flat_map(|fold| fold.held_out.iter().map(move |&lesson| (fold, lesson)));
    let gain =
        Gain::of(held_out.map(|(fold, lesson)| fold.fit.worth(lesson) - start.worth(lesson)));
    found.expected = gain.map(|gain| {
        let interval = if whole.bound.words == start.bound.words {
            Interval { mean: 0, low: 0, high: 0 }
        } else {
            gain.interval_for_new_probes()
        };
        ((judge.score_ppm(None) + interval.mean).clamp(0, 1_000_000), interval)
    });
    found
}
