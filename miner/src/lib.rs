//! Which patches would be accepted?

mod progress;

mod statistics;
mod v0;
mod v2;

pub use progress::{Finding, Progress};
pub use statistics::Gain;
pub use statistics::Interval;
pub use v2::Proposer;
pub use v2::{owner, starter};

use slotwise_state::{Patch, State, Word, Words, reserved_mask};
use slotwise_validator::{Draw, Rules, Validator};
use std::ops::ControlFlow;

/// A chain of patches that the validator accepts, and where it leads.
/// Under `recall`, the scores are those on the visible probes.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Mined {
    /// Each applies to the state that the one before leaves.
    pub patches: Vec<Patch>,
    pub state: State,
    pub baseline_ppm: i64,
    pub score_ppm: i64,
    /// The score after each patch.
    pub scores_ppm: Vec<i64>,
    /// Under `v0`, the best score of any state that keeps the start's protected hits.
    pub upper_bound_ppm: Option<i64>,
    /// Under `v0`, the relations written only because any weight scores.
    pub filler_relations: usize,
    /// Under `recall`, what cross-validation expects the score on new probes to be.
    pub cross_validated_ppm: Option<i64>,
    /// Under `recall`, each kind of move that was tried.
    pub findings: Vec<Finding>,
    /// Under `recall`, the gain that is expected on new probes, a third as many as the visible ones.
    pub expected_gain_ppm: Option<Interval>,
    /// Under `recall-v2`, the visible probes whose first result is still not an answer.
    pub left_out: Vec<String>,
}

/// Hears of progress, from any thread, and may end the search. What was found by then is kept.
pub type Control<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

/// How to search under `recall`. The same options give the same state on any machine.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Options<'a> {
    /// Chooses the folds and the sample of probes.
    pub seed: u64,
    /// From 0, which only records known facts, to 10.
    pub effort: u8,
    pub control: Control<'a>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { seed: 0, effort: 3, control: &|_| ControlFlow::Continue(()) }
    }
}

/// Mines from `start` with the default options, for the score on a shard or on the whole set.
pub fn mine(validator: &Validator, start: State, draw: Option<&Draw>) -> Mined {
    mine_with(validator, start, draw, Options::default())
}

/// As [`mine`]. If the validator has hidden probes, neither they nor a draw of them is looked at.
/// Under retired rules it finds nothing.
pub fn mine_with(
    validator: &Validator,
    start: State,
    draw: Option<&Draw>,
    options: Options,
) -> Mined {
    let draw = draw.filter(|_| !validator.has_hidden_probes());
    let mut judge = validator.visible_only().judge(start.clone());
    let mut mined = Mined {
        patches: Vec::new(),
        state: start,
        baseline_ppm: judge.score_ppm(draw),
        score_ppm: 0,
        scores_ppm: Vec::new(),
        upper_bound_ppm: None,
        filler_relations: 0,
        cross_validated_ppm: None,
        findings: Vec::new(),
        expected_gain_ppm: None,
        left_out: Vec::new(),
    };
    if validator.rules() == Rules::V0 {
        v0::mine(&mut judge, draw, &mut mined);
    } else {
        v2::mine(&mut judge, draw, options, &mut mined);
    }
    Mined { score_ppm: judge.score_ppm(draw), state: judge.state().clone(), ..mined }
}

/// While any reserved bit is set, no patch applies but one that clears them all.
fn repairs(words: &Words) -> Vec<(usize, Word)> {
    let clean = |index: usize| {
        let cells = words[index].cells();
        let mask = reserved_mask(index).cells();
        (index, Word::from_cells(std::array::from_fn(|cell| cells[cell] & !mask[cell])))
    };
    words.reserved_violations().map(clean).collect()
}

fn ppm(fraction: f64) -> i64 {
    (fraction * 1e6).round() as i64
}

/// Chance that is the same on every machine: SplitMix64's mixing of a seed and a number.
fn lot(seed: u64, number: usize) -> u64 {
    let mix = |x: u64| {
        let x = x.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let x = (x ^ (x >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        x ^ (x >> 31)
    };
    mix(mix(seed) ^ number as u64)
}
