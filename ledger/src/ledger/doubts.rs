//! What an operator should be told about a new epoch.

use super::Ledger;
use crate::epoch_state::EpochState;
use crate::{Event, Evidence, Opening, Result, Terms};
use slotwise_corpus::{Corpus, Probes};
use slotwise_reader::Library;
use slotwise_reader::internal::Effects;
use slotwise_state::Words;
use slotwise_validator::Rules;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The ids of the memories that a state retires, and of those whose marks have lapsed.
fn marked(corpus: &Corpus, words: &Words) -> [BTreeSet<String>; 2] {
    let library = Library::new(corpus.memories().clone());
    let effects = Effects::new(&library, words);
    [effects.retired(&library), effects.lapsed(&library, words)]
        .map(|numbers| numbers.into_iter().map(|n| corpus.memories()[n].id().to_owned()).collect())
}

impl Ledger {
    /// Hidden probes that miners may already know.
    pub(super) fn known_probes(&self, terms: &Terms, opening: &Opening) -> Result<Vec<String>> {
        let Some(hidden) = terms.probes.as_ref().filter(|_| opening.has_hidden_probes()) else {
            return Ok(Vec::new());
        };
        let shared_with = |sets: &[Arc<Probes>]| {
            let known: std::collections::HashSet<_> = sets
                .iter()
                .flat_map(|set| set.as_slice())
                .map(|p| (p.scope(), p.query()))
                .collect();
            hidden
                .as_slice()
                .iter()
                .filter(|probe| known.contains(&(probe.scope(), probe.query())))
                .count()
        };
        let earlier =
            self.database.entries(Some("open"), 0, u64::MAX)?.into_iter().filter_map(|entry| {
                match entry.event {
                    Event::Open(opening) => self.probes(opening.probe_root?).ok(),
                    _ => None,
                }
            });
        let (reused, visible) =
            (shared_with(&Vec::from_iter(earlier)), shared_with(terms.visible_probes.as_slice()));
        let doubts = [
            (
                reused > 0,
                format!(
                    "{reused} hidden probes are reused from an earlier epoch, whose verdicts told miners about them"
                ),
            ),
            (visible > 0, format!("{visible} hidden probes are also visible")),
            (
                terms.visible_probes.is_none(),
                "with no visible probes, remote miners have nothing to learn from".to_owned(),
            ),
            (
                opening.rules == Rules::RecallV1,
                "recall-v1 cannot stop harm that rides on a gain, such as a buried memory; recall-v2 can".to_owned(),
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
