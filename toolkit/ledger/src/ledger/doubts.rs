//! What an operator should be told about a new epoch.

use super::{Ledger, question_of};
use crate::epoch_state::EpochState;
use crate::{Opening, Result, Terms};
use slotwise_corpus::{Corpus, Probe};
use slotwise_reader::Library;
use slotwise_reader::v1::Effects;
use slotwise_state::Words;
use slotwise_validator::Rules;
use std::collections::{BTreeSet, HashSet};

/// The ids of the memories that a state retires, and of those whose marks have lapsed.
fn marked(corpus: &Corpus, words: &Words) -> [BTreeSet<String>; 2] {
    let library = Library::of(corpus);
    let effects = Effects::new(&library, words);
    [effects.retired(&library), effects.lapsed(&library, words)]
        .map(|numbers| numbers.into_iter().map(|n| corpus.in_place().id(n).to_owned()).collect())
}

impl Ledger {
    /// Hidden probes that miners may already know.
    pub(super) fn known_probes(&mut self, terms: &Terms, opening: &Opening) -> Result<Vec<String>> {
        let Some(hidden) = terms.probes.as_ref().filter(|_| opening.has_hidden_probes()) else {
            return Ok(Vec::new());
        };
        let count = |test: &dyn Fn(&Probe) -> bool| {
            hidden.as_slice().iter().filter(|probe| test(probe)).count()
        };
        let shown = terms.visible_probes.iter().flat_map(|probes| probes.as_slice());
        let shown = HashSet::<[u8; 32]>::from_iter(shown.map(question_of));
        let exposure = self.exposure()?;
        let reused = count(&|probe| exposure.last_judged(probe).is_some());
        let published = count(&|probe| exposure.was_visible(probe));
        let visible = count(&|probe| shown.contains(&question_of(probe)));
        let doubts = [
            (
                reused > 0,
                format!(
                    "{reused} hidden probes are reused from an earlier epoch, whose verdicts told miners about them"
                ),
            ),
            (
                published > 0,
                format!(
                    "{published} hidden probes were published as visible ones in an earlier epoch"
                ),
            ),
            (visible > 0, format!("{visible} hidden probes are also visible")),
            (
                terms.visible_probes.is_none(),
                "with no visible probes, remote miners have nothing to learn from".to_owned(),
            ),
        ];
        Ok(doubts.into_iter().filter(|doubt| doubt.0).map(|doubt| doubt.1).collect())
    }

    /// The memories that were stale, and are current in the next corpus.
    pub(super) fn revivals(
        &self,
        last: Option<&EpochState>,
        terms: &Terms,
        words: &Words,
    ) -> Option<String> {
        // Under `recall-v2` a mark rests on no other memory.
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
