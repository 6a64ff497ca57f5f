//! The `recall-v2` score kept up to date, and its gates in their order.

use super::change::Change;
use super::{Reach, Rescored, Scorer, Sheet, earning, evidence, findable, variants};
use crate::Draw;
use crate::metric::round_ppm;
use crate::revocation::alters_a_revocation;
use crate::verdict::{Assessment, Objection};
use slotwise_reader::Library;
use slotwise_reader::v2::BoundRanker;
use slotwise_state::{Code, StateRoot, Word, Words};
use std::sync::Arc;

/// What changes when the tally moves to other words.
pub(crate) struct Update {
    bound: BoundRanker,
    judged: Rescored,
    visible: Rescored,
}

#[derive(Debug, Clone)]
pub(crate) struct Tally {
    library: Arc<Library>,
    bound: BoundRanker,
    judged: Sheet,
    /// `None` when the judged probes are the visible ones.
    visible: Option<Sheet>,
}

impl Tally {
    pub(crate) fn new(scorer: &Scorer, words: &Words) -> Self {
        let bound = scorer.bind(words);
        let visible = scorer.visible.clone().map(|set| Sheet::new(set, &bound));
        let judged = Sheet::new(scorer.judged.clone(), &bound);
        Self { library: scorer.library.clone(), bound, judged, visible }
    }

    pub(crate) fn score_ppm(&self, draw: Option<&Draw>) -> i64 {
        round_ppm(self.judged.value(&[], draw))
    }

    pub(crate) fn rescore(&self, words: &Words) -> Update {
        let bound = self.bound.through(words);
        let change = Change::new(&self.bound, &bound);
        let rescore = |sheet: &Sheet| sheet.follow(&change);
        let judged = rescore(&self.judged);
        let visible = self.visible.as_ref().map(rescore);
        Update { bound, judged, visible: visible.unwrap_or_default() }
    }

    pub(crate) fn apply(&mut self, update: Update) {
        self.bound = update.bound;
        self.judged.apply(update.judged);
        if let Some(visible) = &mut self.visible {
            visible.apply(update.visible);
        }
    }

    pub(crate) fn reach(&self) -> Reach<'_> {
        Reach { sheet: self.visible.as_ref().unwrap_or(&self.judged), bound: &self.bound }
    }

    fn harm(
        &self,
        update: &Update,
        writes: &[(usize, Word)],
        seed: &[u8],
    ) -> Option<(Code, Option<Objection>)> {
        let change = Change::new(&self.bound, &update.bound);
        let (visible, seen) =
            self.visible.as_ref().map_or((&self.judged, &update.judged), |v| (v, &update.visible));
        let revokes = |write: &&_| {
            alters_a_revocation(
                &self.bound.words,
                &update.bound.words,
                std::slice::from_ref(*write),
            )
        };
        if let Some(&(word, _)) = writes.iter().find(revokes) {
            Some((
                Code::Revocation,
                Some(Objection { word: Some(word), rule: Code::Revocation.cause() }),
            ))
        } else if let Err(objection) = evidence::check(&change, visible) {
            Some((Code::Unsound, Some(objection)))
        } else if visible.loses_a_protected_answer(seen) {
            Some((Code::ProtectedLoss, None))
        } else if visible.value(seen, None) < visible.value(&[], None) {
            Some((Code::VisibleLoss, None))
        } else if let Some(word) = earning::idle_word(&change, visible, seen) {
            Some((Code::IdleWord, Some(Objection { word: Some(word), rule: earning::RULE })))
        } else if findable::loses_a_memory(&self.library, &change, seed) {
            Some((Code::Unfindable, None))
        } else {
            variants::fare_worse(&change, &visible.set).then_some((Code::VariantLoss, None))
        }
    }

    pub(crate) fn assess(
        &self,
        parent: StateRoot,
        writes: &[(usize, Word)],
        draw: Option<&Draw>,
    ) -> (Assessment, Update) {
        let mut patched = self.bound.words.clone();
        for &(index, word) in writes.iter() {
            patched[index] = word;
        }
        let update = self.rescore(&patched);
        let values =
            |draw| [&[][..], &update.judged].map(|rescored| self.judged.value(rescored, draw));
        let delta_ppm = |[baseline, candidate]: [i64; 2]| round_ppm(candidate - baseline);
        let seed = draw.map_or(&parent.as_bytes()[..], |draw| draw.id.as_bytes());
        let drawn = values(draw);
        let (harm, objection) = self.harm(&update, writes, seed).unzip();
        let assessment = Assessment {
            baseline_ppm: round_ppm(drawn[0]),
            candidate_ppm: round_ppm(drawn[1]),
            delta_ppm: delta_ppm(drawn),
            whole_delta_ppm: draw.map(|_| delta_ppm(values(None))),
            harm,
            objection: objection.flatten(),
        };
        (assessment, update)
    }
}
