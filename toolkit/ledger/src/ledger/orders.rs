//! What an operator orders, with a reason that is published.

use super::Ledger;
use crate::epoch_state::EpochState;
use crate::error::invalid;
use crate::trail::Trail;
use crate::{EntryHash, Event, Forgetting, Result, Status, Undone, without_quotations};
use serde::Serialize;
use slotwise_columns::catching_damage;
use slotwise_corpus::{Corpus, Trust};
use slotwise_shards::Address;
use slotwise_state::StateRoot;
use std::collections::BTreeMap;

const MAX_REASON_BYTES: usize = 4096;

/// The accepted patches to revert.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// The one whose entry has this hash, or in a contest its whole candidate.
    Entry(EntryHash),
    /// All of this miner's, from every epoch.
    Miner(Address),
}

/// What reverting did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reverted {
    /// The live root after it.
    pub root: StateRoot,
    /// The hash of its own entry.
    pub head: EntryHash,
    pub patches: Vec<Undone>,
    /// How many words changed.
    pub words: usize,
    /// The later patches that lost some of their words, and stand.
    pub overwritten: Vec<Undone>,
}

fn check_reason(reason: &str) -> Result<()> {
    if reason.trim().is_empty() || reason.len() > MAX_REASON_BYTES {
        Err(invalid(format!("give a reason, of at most {MAX_REASON_BYTES} bytes")))
    } else {
        Ok(())
    }
}

fn without_texts(reason: &str, texts: &[String]) -> String {
    texts.iter().fold(reason.to_owned(), |kept, text| without_quotations(&kept, text))
}

impl Ledger {
    /// Each is read from the corpus in which it was forgotten, since later ones leave it out.
    fn forgotten_texts(&self, live: &EpochState) -> Vec<String> {
        let mut roots = BTreeMap::new();
        let text = |order: &Forgetting| {
            let root = || Some(self.opening_of(order.epoch).ok()??.content_root);
            let root = (*roots.entry(order.epoch).or_insert_with(root))?;
            Some(self.memory_in(root, &order.id).ok()??.text().to_owned())
        };
        live.forgotten.values().filter_map(text).collect()
    }

    /// Takes accepted patches out of the live state, from any epoch, and their credit with them.
    /// Each word that they changed goes back to what it was before, even if a later patch changed
    /// it too. That patch keeps its other words and its credit; with no word left, it is reverted too.
    /// In a contest, a miner's patches go together, and the winner's take the whole pot with them.
    pub fn revert(&mut self, target: Target, reason: &str) -> Result<Reverted> {
        check_reason(reason)?;
        let mut trail = Trail::default();
        let mut read = 0;
        let mut follow = |ledger: &Self, trail: &mut Trail| {
            ledger.database.each(read, u64::MAX, |entry| {
                trail.record(&entry);
                read = entry.index + 1;
                Ok(())
            })
        };
        // Most of the reading is done before other writers are locked out.
        follow(self, &mut trail)?;
        self.transact(|ledger| {
            let mut live = ledger.take_live_epoch()?;
            follow(ledger, &mut trail)?;
            let reason = without_texts(reason, &ledger.forgotten_texts(&live));
            let is_chosen = |patch: &Undone| [Target::Entry(patch.entry), Target::Miner(patch.miner)].contains(&target);
            let reversal = trail.reversal(live.opening.epoch, reason, is_chosen).ok_or_else(|| {
                invalid(match target {
                    Target::Entry(hash) => format!("{hash} is not the entry of an accepted patch, or that was already reverted"),
                    Target::Miner(miner) => format!("{miner} has no accepted patch, or all were already reverted"),
                })
            })?;
            let building = live.status().candidates.filter(|_| live.seal.is_none() && !reversal.words.is_empty());
            if let Some(count @ 1..) = building {
                tracing::warn!("{count} candidates were built on the reverted words, and must be sent again");
            }
            let head = ledger.append(&mut live, Event::Revert(reversal.clone()), None)?.hash;
            let crate::Reversal { root, patches, words, overwritten, .. } = reversal;
            let overwritten = overwritten.into_iter().filter_map(|at| trail.patch(at)).collect();
            Ok((live, Reverted { root, head, patches, words: words.len(), overwritten }))
        })
    }

    /// Withholds a memory from every reader, in this epoch and all later ones. The state does not
    /// change. Forgetting it again changes nothing. The reason is published, so any quotation of a
    /// forgotten memory is taken out of it.
    pub fn forget(&mut self, id: &str, reason: &str) -> Result<Status> {
        check_reason(reason)?;
        let opening = self.snapshot()?.opening().clone();
        let corpus = self.indexed_corpus(&opening, Trust::CheckedAsRead)?;
        self.transact(|ledger| {
            let mut live = ledger.take_live_epoch()?;
            if !live.forgotten.contains_key(id) {
                let text =
                    |corpus: &Corpus| corpus.find(id).map(|at| corpus.memory(at).text().to_owned());
                let text = catching_damage(|| text(&corpus))
                    .or_else(|_| ledger.corpus(&opening).map(|copy| text(&copy)))?;
                let mut texts = ledger.forgotten_texts(&live);
                texts.push(text.ok_or_else(|| {
                    invalid(format!("the epoch's corpus has no memory with the id {id:?}"))
                })?);
                let reason = without_texts(reason, &texts);
                let order = Forgetting { epoch: live.opening.epoch, id: id.to_owned(), reason };
                ledger.append(&mut live, Event::Forget(order), None)?;
            }
            let status = live.status();
            Ok((live, status))
        })
    }
}
