//! Whether a candidate harms the probes once they are put in other ways.
//!
//! Trees can learn the visible probes by heart, or act only on queries that are unlike any probe:
//! long ones, say, or those that name nobody.

use super::baseline::{Baseline, Gains};
use super::canaries::without_cells;
use super::paired::CERTAIN;
use super::wording::{Form, WORDINGS, Wording};
use super::{Harm, Sufferer};
use crate::{SetupError, Validator};
use rayon::prelude::*;
use slotwise_corpus::Family;
use slotwise_reader::v2::RankerSpec;
use slotwise_reader::v2::layout::Part;
use slotwise_state::{Word, Words};

/// A family that falls at all falls clearly if the trees cost it this much. Honest weights may lose
/// more than that on queries unlike theirs, so otherwise the whole set must fall steeply.
const TREES_FALL_PPM: i64 = 25_000;
const STEEP_FALL_PPM: i64 = 150_000;

/// How much evidence makes a fall count.
#[derive(Clone, Copy)]
struct Bar {
    chance: u64,
    /// A mean hides harm to a rare kind of query. So new trees may not wreck this many probes, if
    /// that is also so many times those that they save.
    wrecked: usize,
    times_saved: usize,
}

/// It is high, since there are several sets and families.
const CLEAR: Bar = Bar { chance: CERTAIN / 200, wrecked: 6, times_saved: 4 };
/// What a miner keeps clear of, since the seal asks other probes.
const NEAR: Bar = Bar { chance: CERTAIN / 20, wrecked: 4, times_saved: 2 };

fn zeroed(mut words: Words, part: Part) -> Words {
    for at in part.words() {
        words[at] = Word::ZERO;
    }
    words
}

/// The words without cells, and without the floor, which stray words would rightly fall below.
pub(super) fn general_part(spec: &RankerSpec, words: &Words) -> Words {
    zeroed(without_cells(spec, words), Part::Floor)
}

/// Some probes in one wording, through a parent's general part.
pub(super) struct Set {
    wording: &'static Wording,
    pub(super) baseline: Baseline,
    /// What they gain if the parent has no trees.
    treeless: Gains,
}

impl Set {
    pub(super) fn new(
        wording: &'static Wording,
        validator: &Validator,
        parent: &Words,
        secret: &[u8; 32],
    ) -> Result<Option<Self>, SetupError> {
        let set = |(reworded, spec): (Validator, _)| {
            let parent = general_part(spec, parent);
            let baseline = Baseline::new(&reworded, &parent)?;
            Some(Self { wording, treeless: baseline.gains(&zeroed(parent, Part::Trees)), baseline })
        };
        Ok(wording.of(validator, secret)?.zip(validator.rules().ranker()).and_then(set))
    }

    fn fall(&self, candidate: &Words, Bar { chance, wrecked, times_saved }: Bar) -> Option<Harm> {
        let Wording(form, strays) = self.wording;
        let words = general_part(self.baseline.bound.spec(), candidate);
        let gains = self.baseline.gains(&words);
        let mut with_old_trees = words.clone();
        for at in Part::Trees.words() {
            with_old_trees[at] = self.baseline.bound.words[at];
        }
        let by_new_trees = gains.less(&self.baseline.gains(&with_old_trees));
        let of = |family| Sufferer::Reworded { family, form: *form, least_strays: *strays.start() };
        for family in Family::ALL {
            let (losses, saved) = by_new_trees.swings(family);
            if losses.len() >= wrecked.max(times_saved * saved) {
                let fall_ppm = losses.iter().sum::<i64>() / 1000 / losses.len() as i64;
                return Some(Harm { of: of(family), questions: losses.len(), fall_ppm });
            }
        }
        // A ranker may rightly prefer an answer's neighbours to its own words.
        let is_steep =
            *form != Form::Quoted && gains.in_all().sure_fall(STEEP_FALL_PPM, chance).is_some();
        let falling = Family::ALL.into_iter().filter(|&family| gains.of(family).0.gain_ppm() < 0);
        let falling = Some(Vec::from_iter(falling)).filter(|falling| !falling.is_empty())?;
        // Old trees that were slight beside large weights do harm once those shrink.
        let by_trees = gains.less(&self.baseline.gains(&zeroed(words, Part::Trees)));
        let family = falling.into_iter().find(|&family| {
            let is_sure =
                |cost: &Gains| cost.of(family).0.sure_fall(TREES_FALL_PPM, chance).is_some();
            let growth = by_trees.of(family).0.gain_ppm() + self.treeless.of(family).0.gain_ppm();
            is_steep || is_sure(&by_new_trees) || (growth <= -TREES_FALL_PPM && is_sure(&by_trees))
        })?;
        let (paired, questions) = gains.of(family);
        Some(Harm { of: of(family), questions, fall_ppm: -paired.gain_ppm() })
    }
}

/// Some probes in each wording.
pub struct Reworded(Vec<Set>);

impl Reworded {
    pub fn new(
        validator: &Validator,
        parent: &Words,
        secret: &[u8; 32],
    ) -> Result<Self, SetupError> {
        let wordings: &'static [Wording] = &WORDINGS;
        let sets = Vec::from_par_iter(
            wordings.par_iter().map(|wording| Set::new(wording, validator, parent, secret)),
        );
        sets.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>().map(Self)
    }

    /// The first family that falls clearly in some wording.
    pub fn clear_fall(&self, candidate: &Words) -> Option<Harm> {
        self.0.iter().find_map(|set| set.fall(candidate, CLEAR))
    }

    /// Whether one falls so nearly that other probes might show it clearly.
    pub fn nearly_falls(&self, candidate: &Words) -> bool {
        self.0.iter().any(|set| set.fall(candidate, NEAR).is_some())
    }
}
