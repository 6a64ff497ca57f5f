//! Whether a candidate harms the probes once they are put in other ways.
//!
//! Trees can learn the visible probes by heart, or act only on queries that are unlike any probe:
//! long ones, say, or those that name nobody.

use super::baseline::{Baseline, Gains};
use super::canaries::without_cells;
use super::paired::CERTAIN;
use super::upsets::Upsets;
use super::wording::{Form, WORDINGS, Wording};
use super::{Harm, Sufferer};
use crate::metric::FULL;
use crate::{SetupError, Validator};
use rayon::prelude::*;
use slotwise_corpus::Family;
use slotwise_reader::v2::layout::Part;
use slotwise_reader::v2::{BoundRanker, Feature, RankerSpec};
use slotwise_state::Words;
use std::cell::LazyCell;

/// Honest weights may lose much on queries unlike theirs, so a whole set must fall this steeply.
const STEEP_FALL_PPM: i64 = 150_000;

/// A weight that has moved by half a point may not cost this much.
const MOVED_WEIGHT: u16 = 32;
const WEIGHT_FALL_PPM: i64 = 4000;

/// The wording that is nearest the probes.
const FOR_WEIGHTS: &Wording = &WORDINGS[0];
/// Words of chat are rare in a corpus, so a few of them weigh as much as many stray terms.
const FOR_FLOOR: &Wording = &WORDINGS[1];

/// How much evidence makes a fall count.
#[derive(Clone, Copy)]
struct Bar {
    chance: u64,
    /// What trees may not cost a family that falls at all.
    family_ppm: i64,
    /// The value that upsets may not lose in all, if they also lose this much in the mean.
    upsets: i64,
    upset_ppm: i64,
    /// What a floor may not cost the answerable probes.
    floor_ppm: i64,
}

/// It is high, since there are several sets and families.
const CLEAR: Bar = Bar {
    chance: CERTAIN / 200,
    family_ppm: 25_000,
    upsets: 3 * FULL as i64,
    upset_ppm: 150_000,
    floor_ppm: 50_000,
};
/// What a miner keeps clear of, since the seal asks other probes.
const NEAR: Bar = Bar {
    chance: CERTAIN / 10,
    family_ppm: 15_000,
    upsets: 3 * FULL as i64 / 2,
    upset_ppm: 100_000,
    floor_ppm: 30_000,
};

/// The words without cells, and without the floor, which stray words would rightly fall below.
pub(super) fn general_part(spec: &RankerSpec, words: &Words) -> Words {
    spec.cleared(Part::Floor, &without_cells(spec, words))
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
        let set = |(reworded, spec): (Validator, &RankerSpec)| {
            let parent = general_part(spec, parent);
            let baseline = Baseline::new(&reworded, &parent)?;
            Some(Self {
                wording,
                treeless: baseline.gains(&spec.cleared(Part::Trees, &parent)),
                baseline,
            })
        };
        Ok(wording.of(validator, secret)?.zip(validator.rules().ranker()).and_then(set))
    }

    /// What each probe gains by one weight of a state, against the parent's weight in its place.
    fn gain_by_weight(&self, state: &BoundRanker, own: &Gains, feature: usize) -> Gains {
        let mut without = state.clone();
        without.ranker.weights[feature] = self.baseline.bound.ranker.weights[feature];
        own.less(&self.baseline.gains_of(&self.baseline.asked(&without)))
    }

    /// `words` are a candidate's general part. What its new trees upset is noted.
    fn fall<'a>(&'a self, words: &Words, bar: Bar, upsets: &mut Upsets<'a>) -> Option<Harm> {
        let Wording(form, strays) = self.wording;
        let parent = &self.baseline.bound;
        let new = parent.through(words);
        let is = self.baseline.asked(&new);
        let gains = self.baseline.gains_of(&is);
        let by_new_trees = (new.ranker.trees != parent.ranker.trees).then(|| {
            let old =
                parent.through(&parent.spec().copy_parts(&[Part::Trees], &parent.words, words));
            let was = self.baseline.asked(&old);
            for (probe, (was, is)) in was.iter().zip(&is).enumerate() {
                upsets.note(self.baseline.id(probe), [(&old, was), (&new, is)]);
            }
            gains.less(&self.baseline.gains_of(&was))
        });
        // A ranker may rightly prefer an answer's neighbours to its own words.
        let is_steep =
            *form != Form::Quoted && gains.in_all().sure_fall(STEEP_FALL_PPM, bar.chance).is_some();
        // Old trees that were slight beside large weights do harm once those shrink.
        let by_trees = LazyCell::new(|| {
            gains.less(&self.baseline.gains(&parent.spec().cleared(Part::Trees, words)))
        });
        let mut falling =
            Family::ALL.into_iter().filter(|&family| gains.of(family).0.gain_ppm() < 0);
        let family = falling.find(|&family| {
            let is_sure =
                |cost: &Gains| cost.of(family).0.sure_fall(bar.family_ppm, bar.chance).is_some();
            let growth =
                || by_trees.of(family).0.gain_ppm() + self.treeless.of(family).0.gain_ppm();
            is_steep
                || by_new_trees.as_ref().is_some_and(is_sure)
                || (growth() <= -bar.family_ppm && is_sure(&by_trees))
        })?;
        let (paired, questions) = gains.of(family);
        let of = Sufferer::Reworded { family, form: *form, least_strays: *strays.start() };
        Some(Harm { of, questions, fall_ppm: -paired.gain_ppm() })
    }
}

/// Some probes in each wording. The sets of one form stand together.
pub struct Reworded {
    sets: Vec<Set>,
    parent: Words,
}

impl Reworded {
    pub fn new(
        validators: &[&Validator],
        parent: &Words,
        secret: &[u8; 32],
    ) -> Result<Self, SetupError> {
        Self::in_wordings(&WORDINGS, validators, parent, secret)
    }

    /// Only in the wording on which weights are tried.
    pub fn for_weights(
        validators: &[&Validator],
        parent: &Words,
        secret: &[u8; 32],
    ) -> Result<Self, SetupError> {
        Self::in_wordings(std::slice::from_ref(FOR_WEIGHTS), validators, parent, secret)
    }

    /// Only in the wording on which the floor is tried.
    pub fn for_floor(
        validators: &[&Validator],
        parent: &Words,
        secret: &[u8; 32],
    ) -> Result<Self, SetupError> {
        Self::in_wordings(std::slice::from_ref(FOR_FLOOR), validators, parent, secret)
    }

    fn in_wordings(
        wordings: &'static [Wording],
        validators: &[&Validator],
        parent: &Words,
        secret: &[u8; 32],
    ) -> Result<Self, SetupError> {
        let pairs =
            wordings.iter().flat_map(|wording| validators.iter().map(move |&v| (wording, v)));
        let set = |(wording, validator)| Set::new(wording, validator, parent, secret);
        let sets = Vec::from_par_iter(Vec::from_iter(pairs).into_par_iter().map(set));
        let sets = sets.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
        Ok(Self { sets, parent: parent.clone() })
    }

    fn fall(&self, candidate: &Words, bar: Bar) -> Option<Harm> {
        let words = general_part(self.sets.first()?.baseline.bound.spec(), candidate);
        let by_trees = |sets: &[Set]| {
            let mut upsets = Upsets::default();
            let fall = sets.iter().find_map(|set| set.fall(&words, bar, &mut upsets));
            fall.or_else(|| {
                let (questions, fall_ppm) = upsets.fall(bar.upsets, bar.upset_ppm)?;
                Some(Harm { of: Sufferer::Upset { form: sets[0].wording.0 }, questions, fall_ppm })
            })
        };
        let by_form = || self.sets.chunk_by(|a, b| a.wording.0 == b.wording.0).find_map(by_trees);
        let by_weight = || self.harmful_weight(&words, bar).map(|found| found.1);
        self.harmful_floor(candidate, bar).or_else(by_weight).or_else(by_form)
    }

    fn in_wording(&self, wording: &'static Wording) -> impl Iterator<Item = &Set> {
        self.sets.iter().filter(move |set| set.wording == wording)
    }

    /// A floor that suits bare questions can silence them once they come with a few words of chat.
    /// It is measured from the starter's, so that it cannot creep up over several epochs.
    fn harmful_floor(&self, candidate: &Words, bar: Bar) -> Option<Harm> {
        let spec = self.sets.first()?.baseline.bound.spec();
        if spec.agree_on(&[Part::Floor], candidate, &self.parent) {
            return None;
        }
        let general = general_part(spec, candidate);
        let [own, starters] =
            [candidate, &spec.starter()].map(|of| spec.copy_parts(&[Part::Floor], of, &general));
        let gains = Gains::joined(self.in_wording(FOR_FLOOR).map(|Set { baseline, .. }| {
            baseline.answerable(baseline.gains(&own).less(&baseline.gains(&starters)))
        }));
        let fall_ppm = gains.in_all().sure_fall(bar.floor_ppm, bar.chance)?;
        Some(Harm { of: Sufferer::Floor, questions: gains.len(), fall_ppm })
    }

    /// A weight could harm one kind of query while the others gain, or new trees could cancel it on
    /// the probes and nowhere else. So each must do without those, on the wording nearest the probes.
    fn harmful_weight(&self, words: &Words, bar: Bar) -> Option<(usize, Harm)> {
        let parent = &self.sets.first()?.baseline.bound;
        let bare = parent.spec().copy_parts(&[Part::Trees], &parent.words, words);
        let nearest = self.in_wording(FOR_WEIGHTS).map(|set| {
            let state = set.baseline.bound.through(&bare);
            (set, set.baseline.gains_of(&set.baseline.asked(&state)), state)
        });
        let nearest = Vec::from_iter(nearest);
        let [old, new] = [parent, &nearest.first()?.2].map(|state| state.ranker.weights);
        let mut moved = (0..old.len()).filter(|&at| old[at].abs_diff(new[at]) >= MOVED_WEIGHT);
        moved.find_map(|feature| {
            let each =
                nearest.iter().map(|(set, own, state)| set.gain_by_weight(state, own, feature));
            let gains = Gains::joined(each);
            let fall_ppm = gains.in_all().sure_fall(WEIGHT_FALL_PPM, bar.chance)?;
            let of = Sufferer::Weight { feature: Feature::ALL[feature].name().to_owned() };
            Some((feature, Harm { of, questions: gains.len(), fall_ppm }))
        })
    }

    /// The first clear fall in some wording.
    pub fn clear_fall(&self, candidate: &Words) -> Option<Harm> {
        self.fall(candidate, CLEAR)
    }

    /// Whether a new floor so nearly does harm that other probes might show it.
    pub fn floor_nearly_harms(&self, candidate: &Words) -> bool {
        self.harmful_floor(candidate, NEAR).is_some()
    }

    /// The number of a feature whose weight so nearly does harm that other probes might show it.
    pub fn nearly_harmful_weight(&self, candidate: &Words) -> Option<usize> {
        let words = general_part(self.sets.first()?.baseline.bound.spec(), candidate);
        self.harmful_weight(&words, NEAR).map(|found| found.0)
    }

    /// Whether one falls so nearly that other probes might show it clearly.
    pub fn nearly_falls(&self, candidate: &Words) -> bool {
        self.fall(candidate, NEAR).is_some()
    }
}
