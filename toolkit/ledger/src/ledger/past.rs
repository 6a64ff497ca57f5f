//! Earlier epochs, read without their submissions.

use super::{Ledger, damaged};
use crate::epoch_state::EpochState;
use crate::{Entry, Error, Event, Opening, Result, Reversal, Seal, Status};
use slotwise_shards::Address;

/// Epochs count from 1.
fn nth(places: &[u64], epoch: u64) -> Option<u64> {
    places.get(usize::try_from(epoch.checked_sub(1)?).ok()?).copied()
}

fn handed_over(signer: Address, entry: &Entry) -> Address {
    if let Event::Rekey(handover) = entry.event { handover.signer } else { signer }
}

impl Ledger {
    /// The status of any epoch.
    pub fn status_of(&mut self, epoch: u64) -> Result<Option<Status>> {
        let live = self.snapshot()?;
        if epoch >= live.opening().epoch {
            return Ok((epoch == live.opening().epoch).then(|| live.status()));
        }
        let end = live.0.next_index;
        let opened = self.database.places("open")?;
        let span = nth(&opened, epoch).zip(nth(&opened, epoch + 1));
        span.map(|(first, next)| self.past_status(first, next, end)).transpose()
    }

    /// The status of the epoch from `first` up to `next`, when the ledger had `end` entries.
    fn past_status(&self, first: u64, next: u64, end: u64) -> Result<Status> {
        let opened = self.database.entry(first)?;
        let status =
            EpochState::open(&opened, Default::default()).map_err(damaged(&opened))?.status();
        let seal = self
            .seals(first, next, end)?
            .pop()
            .ok_or_else(|| Error::Damaged(format!("epoch {} has no seal", status.epoch)))?;
        let sealed_at = nth(&self.database.places("seal")?, seal.epoch).unwrap_or(next);
        let after_seal = self.reversals(sealed_at, next)?;
        let last = self.database.entry(next - 1)?;
        Ok(Status {
            sealed: true,
            root: after_seal.last().map_or(seal.root, |reversal| reversal.root),
            submissions: seal.miners.iter().map(|credit| credit.submissions).sum(),
            toward_cap: None,
            accepted: seal.miners.iter().map(|credit| credit.accepted as usize).sum(),
            forgotten: self.database.places("forget")?.partition_point(|&place| place < next),
            head: last.hash,
            signer: self
                .database
                .entries(Some("rekey"), first, next)?
                .iter()
                .fold(status.signer, handed_over),
            notice: None,
            secret: Some(seal.secret),
            patch_set_root: Some(seal.patch_set_root),
            set_aside: seal.set_aside,
            candidates: seal.contest.as_ref().map(|results| results.candidates.len()),
            contest: seal.contest,
            miners: seal.miners,
            ..status
        })
    }

    pub(super) fn reversals(&self, first: u64, end: u64) -> Result<Vec<Reversal>> {
        let reversal = |entry: Entry| {
            if let Event::Revert(reversal) = entry.event { Some(reversal) } else { None }
        };
        Ok(self
            .database
            .entries(Some("revert"), first, end)?
            .into_iter()
            .filter_map(reversal)
            .collect())
    }

    /// Takes what a reversal undoes out of the credit of an epoch that was sealed before it.
    pub(super) fn take_back(&self, seal: &mut Seal, reversal: &Reversal) -> Result<()> {
        let undone = reversal.patches.iter().filter(|patch| patch.epoch == seal.epoch);
        for patch in undone.clone() {
            let gain = self.database.entry(patch.index)?.outcome.map(|outcome| outcome.gain_ppm);
            for credit in seal.miners.iter_mut().filter(|credit| credit.miner == patch.miner) {
                credit.revoke(gain);
            }
        }
        if let Some(results) = &seal.contest {
            for credit in seal
                .miners
                .iter_mut()
                .filter(|credit| results.takes_back(credit.miner, undone.clone()))
            {
                credit.gain_ppm = Some(0);
            }
        }
        Ok(())
    }

    /// The seals from `first` up to `next`, less the credit that was reverted between each and `end`.
    pub(super) fn seals(&self, first: u64, next: u64, end: u64) -> Result<Vec<Seal>> {
        let reverts = self.database.entries(Some("revert"), first, end)?;
        let mut seals = Vec::new();
        for sealed in self.database.entries(Some("seal"), first, next)? {
            let Event::Seal(mut seal) = sealed.event else { continue };
            for entry in reverts.iter().filter(|entry| entry.index > sealed.index) {
                if let Event::Revert(reversal) = &entry.event {
                    self.take_back(&mut seal, reversal)?;
                }
            }
            seals.push(seal);
        }
        Ok(seals)
    }

    /// The terms of any epoch.
    pub fn opening_of(&self, epoch: u64) -> Result<Option<Opening>> {
        let entry =
            nth(&self.database.places("open")?, epoch).map(|place| self.database.entry(place));
        Ok(entry.transpose()?.and_then(|entry| match entry.event {
            Event::Open(opening) => Some(*opening),
            _ => None,
        }))
    }
}
