//! Fits `starter`, the state that ranks well with no labels, on several collections at once.

use super::edit::Edit;
use super::fit::Fit;
use super::floor;
use super::learn::{Example, examples, trees, weights};
use slotwise_reader::v2::layout::{Floor, Part};
use slotwise_reader::v2::{FUNCTION_WORDS, Feature, RankerSpec, hash_of_word};
use slotwise_state::Words;
use slotwise_validator::Validator;
use slotwise_validator::v2::Questions;

/// What each collection weighs, in probes, with vectors and again without.
const WITH_VECTORS: f64 = 300.0;
const ON_WORDS: f64 = 90.0;
/// No probe weighs more, or the trees would learn a small collection by heart.
const HEAVIEST: f64 = 3.0;
const SHRINK: f64 = 8.0;
const TREES: usize = 40;
/// In 64ths of a point. Two true facts of one shape look like a restatement.
const TIE_BREAK: i16 = -1;
/// The floor silences at most this many answerable probes of any collection.
const SILENCED: usize = 1;

/// Only a corpus's own labels can say what a newer memory means there, and whether what a tool
/// said is worth less than what the user did.
fn is_general(feature: Feature) -> bool {
    !matches!(feature, Feature::Restated | Feature::Recency | Feature::User)
}

fn pooled(fits: &[Fit]) -> Vec<Example> {
    let scaled = |fit: &Fit| {
        let whole = if fit.bound.index.dimensions().is_some() { WITH_VECTORS } else { ON_WORDS };
        let scale = (whole / fit.lessons.len() as f64).min(HEAVIEST);
        // What is stale is no lesson about ranking, but it stays a candidate, as it does in use.
        let stale = Questions::shown_stale(fit.questions());
        examples(fit).into_iter().map(move |mut example| {
            example.weight *= scale;
            example.withdraw(|number| stale.contains(&number));
            example
        })
    };
    fits.iter().flat_map(scaled).collect()
}

fn strengths(fit: &Fit, floor: Floor, answerable: bool) -> Vec<i32> {
    let lessons = fit
        .lessons
        .iter()
        .filter(|&&lesson| fit.question(lesson).relevant.is_empty() != answerable);
    let mut strengths =
        Vec::from_iter(lessons.map(|&lesson| floor.strength(&fit.asked(lesson).found)));
    strengths.sort_unstable();
    strengths
}

fn highest_floor(fits: &[&Fit], floor: Floor) -> i16 {
    let each = fits.iter().map(|fit| strengths(fit, floor, true));
    each.filter_map(|all| all.get(SILENCED).copied()).min().unwrap_or(0).clamp(0, 1024) as i16
}

/// Of the floors that silence few answerable probes, the one that catches most of the others.
fn fit_floor(fits: &[Fit]) -> Floor {
    let (with, without): (Vec<_>, Vec<_>) =
        fits.iter().partition(|fit| fit.bound.index.dimensions().is_some());
    let cover = highest_floor(&without, Floor::default());
    let floors = (0..=1024).step_by(128).map(|cover_share| {
        let floor = Floor { together: 0, cover_share, cover };
        Floor { together: highest_floor(&with, floor).min(cover_share), ..floor }
    });
    let caught = |floor: &Floor| {
        with.iter()
            .flat_map(|fit| strengths(fit, *floor, false))
            .filter(|&s| s < floor.together.into())
            .count()
    };
    floors.rev().max_by_key(caught).unwrap_or_default()
}

/// Each validator is one collection under the rules of `spec`.
pub fn fit(spec: &RankerSpec, collections: &[Validator]) -> Words {
    let scorers = collections.iter().filter_map(Validator::v2_scorer);
    let mut fits =
        Vec::from_iter(scorers.map(|scorer| Fit::new(scorer, &spec.unranked(), 0, usize::MAX)));
    let write =
        |fits: &mut Vec<Fit>, edits: Vec<Edit>| fits.iter_mut().for_each(|fit| fit.write(&edits));

    let tokens = FUNCTION_WORDS
        .split_whitespace()
        .map(|word| Edit::Token(hash_of_word(word), spec.bounds.min_token));
    write(&mut fits, tokens.collect());
    let mut start = [0; Feature::COUNT];
    start[Feature::Restated as usize] = TIE_BREAK;
    let edits = weights::learn(spec, pooled(&fits), start, |feature| {
        if is_general(feature) { SHRINK } else { weights::FIXED }
    });
    write(&mut fits, edits);
    let may_ask = |feature| is_general(feature) && feature != Feature::Assistant;
    let grown = trees::learn(spec, pooled(&fits), TREES, 0, may_ask);
    write(&mut fits, grown.into_iter().map(Edit::Tree).collect());
    let edits = floor::edit(fit_floor(&fits));
    write(&mut fits, edits);
    let mut words = spec.unranked();
    for at in Part::ALL.into_iter().flat_map(Part::words) {
        if let Some(fit) = fits.first() {
            words[at] = fit.bound.words[at];
        }
    }
    words
}
