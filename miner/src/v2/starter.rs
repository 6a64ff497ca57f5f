//! Fits `starter`, the state that ranks well with no labels, on several collections at once.

use super::edit::Edit;
use super::fit::Fit;
use super::floor;
use super::learn::{Example, examples, link, trees, weights};
use slotwise_reader::v2::layout::{Floor, Part};
use slotwise_reader::v2::{
    FUNCTION_WORDS, Feature, LinkWeights, RankerSpec, hash_of_cue, hash_of_word, starter_cues,
};
use slotwise_state::Words;
use slotwise_validator::Validator;
use slotwise_validator::v2::Question;
use std::collections::BTreeMap;

/// No probe weighs more, or the trees would learn a small collection by heart.
const HEAVIEST: f64 = 3.0;
const SAMPLE: usize = 900;
const SHRINK: f64 = 4.0;
const TREES: usize = 56;
const LINK_SHRINK: f64 = 0.1;
/// In 64ths of a point. Labels want every rewording of an answer, and a person wants one.
const REWORDED: i16 = -640;
/// Few labelled questions ask for the latest, and most that say "last" mean something else.
const ASKS_LATEST: i16 = 128;
/// A question that was asked before matches itself perfectly, which few collections show.
const ONLY_ASKS: i16 = -256;
/// So does the assistant's "I don't know", which repeats the question.
const ASSISTANT: i16 = -256;
/// In thousandths: the answerable probes that the floor may silence, and the answers that links may doubt.
const SILENCED: usize = 28;
const DOUBTED: usize = 115;
/// A smaller collection says too little about what share of its answers would be doubted.
const LEAST_PROBES: usize = 150;
/// With this share, a memory that holds most of the query is never UNKNOWN. On words alone, a low
/// cover is no sign that there is no answer, so only a match of slight words is too little.
const FLOOR: Floor = Floor { together: 0, cover_share: 640, cover: 14 };

/// One set of labelled probes.
pub struct Collection {
    pub validator: Validator,
    /// What it weighs, in probes.
    pub weight: f64,
}

/// Only a corpus's own labels can say what recency means there, and whether what a tool said is worth
/// less than what the user did. A plain cosine means something else with each encoder.
fn is_general(feature: Feature) -> bool {
    use Feature::{AsksLatest, BestCosine, Cosine, Recency, Reworded, User};
    ![Recency, User, Reworded, AsksLatest, Cosine, BestCosine].contains(&feature)
}

/// Each collection's fit, and what each of its probes weighs.
struct Fits(Vec<(Fit, f64)>);

impl Fits {
    fn write(&mut self, edits: &[Edit]) {
        self.0.iter_mut().for_each(|fit| fit.0.write(edits));
    }

    fn examples(&self) -> Vec<Example> {
        let scaled = |(fit, scale): &(Fit, f64)| {
            let mut examples = examples(fit);
            for example in &mut examples {
                example.weight *= scale;
                // Two true facts of one shape look like a restatement, so an older one must stay near.
                example.drop_aversion();
            }
            examples
        };
        self.0.iter().flat_map(scaled).collect()
    }

    fn read_with(&self, vectors: bool) -> impl Iterator<Item = &(Fit, f64)> + Clone {
        self.0.iter().filter(move |fit| fit.0.has_vectors() == vectors)
    }

    /// Those that have a probe of this sort.
    fn having(
        &self,
        vectors: bool,
        test: fn(&Question) -> bool,
    ) -> impl Iterator<Item = &Fit> + Clone {
        self.read_with(vectors).map(|fit| &fit.0).filter(move |fit| fit.questions().any(test))
    }

    fn fit_link(&mut self, vectors: bool) {
        let Some(first) = self.read_with(vectors).next().map(|fit| fit.0.clone()) else { return };
        let cases = self.read_with(vectors).flat_map(|(fit, scale)| {
            link::cases(fit).map(move |mut case| {
                case.weight *= scale;
                case
            })
        });
        let weights = link::regress(&Vec::from_iter(cases), Default::default(), LINK_SHRINK);
        self.write(&link::edit(&first, LinkWeights { weights, doubt: 0 }));
        // The least strength that doubts few answers, where facts do change.
        let least = |fit: &Fit| {
            let strengths = fit.lessons.iter().flat_map(|&lesson| {
                let found = &fit.asked(lesson).found;
                let rows = fit
                    .question(lesson)
                    .relevant
                    .iter()
                    .filter_map(|answer| found.row_of(answer.0));
                rows.map(|row| found.get(Feature::Doubted, row))
            });
            quantile(strengths.collect(), 1000 - DOUBTED)
        };
        let changing = self.having(vectors, |question| !question.forbidden.is_empty());
        let doubt = changing
            .filter(|fit| fit.lessons.len() >= LEAST_PROBES)
            .filter_map(least)
            .max()
            .map_or(0, |strength| strength + 1);
        self.write(&link::edit(&first, LinkWeights { weights, doubt }));
    }

    /// The highest floor that silences few answerable probes of the collections that have others.
    fn floor(&self) -> Floor {
        let strengths =
            self.having(true, |question| question.relevant.is_empty()).flat_map(|fit| {
                let answerable =
                    fit.lessons.iter().filter(|&&lesson| !fit.question(lesson).relevant.is_empty());
                answerable
                    .map(|&lesson| &fit.asked(lesson).found)
                    .map(|found| if found.is_dated { 1024 } else { FLOOR.strength(found) })
            });
        Floor {
            together: quantile(strengths.collect(), SILENCED).unwrap_or(0).min(FLOOR.cover_share),
            ..FLOOR
        }
    }
}

/// The value that so many thousandths of them are below, from 0 to 1,024.
fn quantile(mut values: Vec<i32>, thousandths: usize) -> Option<i16> {
    values.sort_unstable();
    values.get(values.len() * thousandths / 1000).map(|&value| value.clamp(0, 1024) as i16)
}

fn words(spec: &RankerSpec) -> Vec<Edit> {
    let mut cues = BTreeMap::<u32, u8>::new();
    for (cue, hash) in starter_cues().filter_map(|(cue, text)| Some((cue, hash_of_cue(text)?))) {
        *cues.entry(hash).or_default() |= cue.bit();
    }
    let slight = FUNCTION_WORDS
        .split_whitespace()
        .map(|word| Edit::Token(hash_of_word(word), spec.bounds.min_token));
    slight.chain(cues.into_iter().map(|(hash, kinds)| Edit::Cue(hash, kinds))).collect()
}

/// Each collection is under the rules of `spec`.
pub fn fit(spec: &RankerSpec, collections: &[Collection]) -> Words {
    let fit = |Collection { validator, weight }: &Collection| {
        let fit = Fit::new(validator.v2_scorer()?, &spec.unranked(), 0, SAMPLE);
        let scale = (weight / fit.sampled().len() as f64).min(HEAVIEST);
        Some((fit, scale))
    };
    let mut fits = Fits(collections.iter().filter_map(fit).collect());
    fits.write(&words(spec));
    [true, false].into_iter().for_each(|vectors| fits.fit_link(vectors));
    let shrink = |feature| if is_general(feature) { SHRINK } else { weights::FIXED };
    fits.write(&weights::learn(spec, fits.examples(), [0; Feature::COUNT], shrink));
    let may_ask = |feature| {
        is_general(feature)
            && ![Feature::Assistant, Feature::InThread, Feature::VectorAgreement].contains(&feature)
    };
    let grown = trees::learn(spec, fits.examples(), TREES, 0, may_ask);
    fits.write(&Vec::from_iter(grown.into_iter().map(Edit::Tree)));
    fits.write(&floor::edit(spec, fits.floor()));
    let Some((fitted, _)) = fits.0.first() else { return spec.unranked() };
    let mut all = fitted.bound.ranker.weights;
    all[Feature::Reworded as usize] = REWORDED;
    all[Feature::AsksLatest as usize] = ASKS_LATEST;
    all[Feature::OnlyAsks as usize] = ONLY_ASKS;
    all[Feature::Assistant as usize] = ASSISTANT;
    // This weight took up how often a collection asks about its chats, which says nothing of another.
    all[Feature::InThread as usize] = 0;
    let fitted = fitted.edited(&weights::edits(spec, &all));
    spec.copy_parts(&Part::ALL, &fitted.words, &spec.unranked())
}
