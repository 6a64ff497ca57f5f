//! Learns token weights, bridges, carry and priors together.
//!
//! The reader's score is smooth in all of them, so they are fitted by gradient descent on a soft
//! version of the ranking, and then rounded. Floating point is used only here, in a fixed order
//! and without the platform's maths library, so the result is the same on every machine.

mod bridges;
mod examples;
mod model;

use super::edit::{Batch, Edit};
use super::fold::Fold;
use examples::Examples;
use model::{Case, Model};
use slotwise_reader::v1::{Bridge, TERM_ONE};
use slotwise_state::{CodebookEntry, Entry};
use slotwise_validator::v1::Questions;
use std::collections::BTreeMap;

const STEPS_PER_EFFORT: usize = 20;
const TOKENS_IN_AN_ENTRY: usize = 8;
const BRIDGES_IN_AN_ENTRY: usize = 4;

/// One way to fit.
#[derive(Debug, Clone, Copy)]
pub(super) struct Recipe {
    /// How firmly weights are held at their defaults, against one probe's worth of evidence.
    shrinkage: f32,
    /// Whether stale memories compete as if unmarked, which teaches the recency prior.
    with_stale: bool,
}

impl Recipe {
    pub(super) fn all(effort: usize, fold: &Fold) -> impl Iterator<Item = Self> + use<> {
        let any_stale = !Questions::shown_stale(fold.lessons.iter().map(|l| l.question)).is_empty();
        let recipes = [2.0, 0.7, 6.0, 1.2, 3.5]
            .into_iter()
            .take(effort)
            .flat_map(|shrinkage| [false, true].map(|with_stale| Self { shrinkage, with_stale }));
        recipes.filter(move |recipe| any_stale || !recipe.with_stale)
    }
}

pub(super) struct Learner<'a> {
    examples: Examples,
    steps: usize,
    go_on: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> Learner<'a> {
    /// `all` is the fold that has every probe.
    pub(super) fn new(all: &Fold, effort: usize, go_on: &'a (dyn Fn() -> bool + Sync)) -> Self {
        let examples = Examples::new(all, &|| effort > 0 && go_on());
        Self { examples, steps: STEPS_PER_EFFORT * (1 + effort), go_on }
    }

    pub(super) fn learn(&self, fold: &Fold, recipe: Recipe) -> Batch {
        let (examples, index) = (&self.examples, fold.view.library().index());
        let competes = |number| {
            if recipe.with_stale { !fold.view.withholds(number) } else { fold.view.returns(number) }
        };
        let lessons =
            fold.lessons.iter().filter_map(|lesson| Some((lesson, examples.of(lesson.number)?)));
        let mut cases: Vec<Case> =
            lessons.filter_map(|(lesson, example)| Case::new(lesson, example, competes)).collect();
        let mut model = Model::new(examples.hashes.len(), &mut cases, recipe.shrinkage);
        model.fit(&cases, self.steps / 2, self.go_on);
        let pairs = bridges::promising(&model, &cases, index);
        model.add_bridges(&mut cases, &pairs, index);
        model.fit(&cases, self.steps / 2, self.go_on);

        // Fill the codebook with the entries that matter most, and let those make up for the rest.
        let worth = model.worth(&cases);
        let mut kinds: BTreeMap<bool, Vec<usize>> = BTreeMap::new();
        (0..worth.len())
            .filter(|&w| worth[w] > 0.0)
            .for_each(|w| kinds.entry(model.is_bridge(w)).or_default().push(w));
        let mut entries: Vec<(f32, &[usize])> = Vec::new();
        for (&is_bridge, weights) in &mut kinds {
            weights.sort_by(|&a, &b| worth[b].total_cmp(&worth[a]));
            let size = if is_bridge { BRIDGES_IN_AN_ENTRY } else { TOKENS_IN_AN_ENTRY };
            entries.extend(
                weights
                    .chunks(size)
                    .map(|entry| (entry.iter().map(|&w| worth[w]).sum::<f32>(), entry)),
            );
        }
        entries.sort_by(|a, b| b.0.total_cmp(&a.0));
        let kept: Vec<usize> =
            entries.iter().take(CodebookEntry::COUNT - 1).flat_map(|e| e.1).copied().collect();
        model.keep_only(&kept);
        model.fit(&cases, self.steps / 2, self.go_on);

        let edits = kept.into_iter().filter_map(|w| {
            let weight = (model.scale(w) * f32::from(TERM_ONE)).round() as u8;
            match w.checked_sub(examples.hashes.len()).map(|bridge| pairs[bridge]) {
                Some((from, to)) => {
                    let bridge =
                        Bridge { from: examples.hashes[from], to: index.hash_of(to), weight };
                    (weight > 0).then_some(Edit::Bridge(bridge))
                }
                None => (weight != TERM_ONE).then(|| Edit::Token(examples.hashes[w], weight)),
            }
        });
        Vec::from_iter([Edit::Settings(model.settings())].into_iter().chain(edits)).into()
    }
}
