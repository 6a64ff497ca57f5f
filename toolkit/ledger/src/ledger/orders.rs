//! What an operator orders, with a reason that is published.

use super::Ledger;
use crate::error::invalid;
use crate::trail::Trail;
use crate::{EntryHash, Event, Forgetting, Result, Status, Undone, without_quotations};
use serde::Serialize;
use slotwise_columns::catching_damage;
use slotwise_corpus::{Corpus, Trust};
use slotwise_shards::Address;
use slotwise_state::StateRoot;

const MAX_REASON_BYTES: usize = 4096;

/// The accepted patches to revert.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// The one whose entry has this hash.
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

fn without_texts<'a>(reason: &str, corpus: &Corpus, ids: impl Iterator<Item = &'a str>) -> String {
    let texts = ids.filter_map(|id| Some(corpus.memory(corpus.find(id)?).text()));
    texts.fold(reason.to_owned(), |kept, text| without_quotations(&kept, text))
}

impl Ledger {
    /// Takes accepted patches out of the live state, from any epoch, and their credit with them.
    /// Each word that they changed goes back to what it was before, even if a later patch changed
    /// it too. That patch keeps its other words and its credit; with no word left, it is reverted too.
    pub fn revert(&mut self, target: Target, reason: &str) -> Result<Reverted> {
        check_reason(reason)?;
        let opening = self.snapshot()?.opening().clone();
        let corpus = self.indexed_corpus(&opening, Trust::Checked)?;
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
            let reason = without_texts(reason, &corpus, live.forgotten.keys().map(String::as_str));
            let is_chosen = |patch: &Undone| [Target::Entry(patch.entry), Target::Miner(patch.miner)].contains(&target);
            let reversal = trail.reversal(live.opening.epoch, reason, is_chosen).ok_or_else(|| {
                invalid(match target {
                    Target::Entry(hash) => format!("{hash} is not the entry of an accepted patch, or that was already reverted"),
                    Target::Miner(miner) => format!("{miner} has no accepted patch, or all were already reverted"),
                })
            })?;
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
                let ids = || live.forgotten.keys().map(String::as_str).chain([id]);
                let redacted =
                    |corpus: &Corpus| corpus.find(id).map(|_| without_texts(reason, corpus, ids()));
                let reason = catching_damage(|| redacted(&corpus))
                    .or_else(|_| ledger.corpus(&opening).map(|copy| redacted(&copy)))?;
                let reason = reason.ok_or_else(|| {
                    invalid(format!("the epoch's corpus has no memory with the id {id:?}"))
                })?;
                let order = Forgetting { epoch: live.opening.epoch, id: id.to_owned(), reason };
                ledger.append(&mut live, Event::Forget(order), None)?;
            }
            let status = live.status();
            Ok((live, status))
        })
    }
}
