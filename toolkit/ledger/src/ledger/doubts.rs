//! What an operator should be told about a new epoch.

use super::Ledger;
use crate::epoch_state::EpochState;
use crate::{Opening, Result, Terms};
use slotwise_corpus::{Corpus, Probe};
use slotwise_reader::Library;
use slotwise_reader::v1::Effects;
use slotwise_state::Words;
use slotwise_validator::Rules;
use slotwise_validator::contest::{LEAST_FRESH, question_of};
use std::collections::{BTreeSet, HashSet};

/// The ids of the memories that a state retires, and of those whose marks have lapsed.
fn marked(corpus: &Corpus, words: &Words) -> [BTreeSet<String>; 2] {
    let library = Library::of(corpus);
    let effects = Effects::new(&library, words);
    [effects.retired(&library), effects.lapsed(&library, words)]
        .map(|numbers| numbers.into_iter().map(|n| corpus.in_place().id(n).to_owned()).collect())
}

impl Ledger {
    /// How many fresh questions a contest's hidden probes ask, and what keeps it from paying.
    pub(super) fn fresh_questions(
        &mut self,
        terms: &Terms,
        opening: &Opening,
    ) -> Result<(usize, Vec<String>)> {
        if opening.contest.is_none() {
            return Ok((0, Vec::new()));
        }
        let hidden = terms.probes.as_ref().filter(|_| opening.has_hidden_probes());
        let hidden = hidden.map_or(&[][..], |hidden| hidden.as_slice());
        let count =
            |test: &dyn Fn(&Probe) -> bool| hidden.iter().filter(|probe| test(probe)).count();
        let shown = terms.visible_probes.iter().flat_map(|probes| probes.as_slice());
        let shown = HashSet::<[u8; 32]>::from_iter(shown.map(question_of));
        let exposure = self.exposure()?;
        let unused = hidden.iter().filter(|probe| !exposure.is_used(probe, opening.epoch));
        let fresh = (&unused.map(question_of).collect() - &shown).len();
        let known = [
            (
                count(&|probe| exposure.last_judged(probe).is_some()),
                "are reused from an earlier epoch",
            ),
            (
                count(&|probe| exposure.was_visible(probe)),
                "were published as visible ones in an earlier epoch",
            ),
            (count(&|probe| shown.contains(&question_of(probe))), "are also visible"),
        ];
        let known = known.into_iter().filter(|(count, _)| *count > 0);
        let mut warnings = Vec::from_iter(
            known.map(|(count, how)| format!("{count} hidden probes {how}, and so are not fresh")),
        );
        if fresh < LEAST_FRESH {
            warnings.push(format!("the epoch will pay nothing: it has {fresh} fresh hidden probes, and needs {LEAST_FRESH}"));
        }
        if terms.visible_probes.is_none() {
            warnings.push("with no visible probes, miners have nothing to learn from, and no patch can be accepted".into());
        }
        Ok((fresh, warnings))
    }

    /// The memories that were stale, and are current in the next corpus.
    pub(super) fn revivals(
        &self,
        last: Option<&EpochState>,
        terms: &Terms,
        words: &Words,
    ) -> Option<String> {
        // Under a ranker's rules a mark rests on no other memory.
        if Rules::named_by(words).is_some() {
            return None;
        }
        let [retired, mut revived] = marked(&terms.corpus, words);
        let changed = last.filter(|last| last.opening.content_root != terms.corpus.content_root());
        // A damaged copy of the last corpus must not keep the next epoch from opening.
        if let Some(before) = changed.and_then(|last| self.corpus(&last.opening).ok()) {
            revived.extend(&marked(&before, words)[0] - &retired);
        }
        revived.retain(|id| {
            terms.corpus.find(id).is_some()
                && last.is_none_or(|last| !last.forgotten.contains_key(id))
        });
        Some(format!(
            "{} stale memories are current again, such as {:?}: their marks rested on a memory that \
             was edited or removed. They stay current until they are mined again",
            revived.len(),
            revived.first()?
        ))
    }
}
