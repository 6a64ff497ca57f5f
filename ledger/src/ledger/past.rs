//! Earlier epochs, read without their submissions.

use super::{Ledger, damaged};
use crate::epoch_state::EpochState;
use crate::{Entry, Error, Event, Opening, Result, Seal, Status};

/// Epochs count from 1.
fn nth(places: &[u64], epoch: u64) -> Option<u64> {
    places.get(usize::try_from(epoch.checked_sub(1)?).ok()?).copied()
}

impl Ledger {
    /// The status of any epoch.
    pub fn status_of(&mut self, epoch: u64) -> Result<Option<Status>> {
        let live = self.snapshot()?;
        if epoch >= live.opening().epoch {
            return Ok((epoch == live.opening().epoch).then(|| live.status()));
        }
        let (end, opened) = (live.0.next_index, self.database.places("open")?);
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
        let last = self.database.entry(next - 1)?;
        Ok(Status {
            sealed: true,
            root: seal.root,
            submissions: seal.miners.iter().map(|credit| credit.submissions).sum(),
            toward_cap: None,
            accepted: seal.miners.iter().map(|credit| credit.accepted as usize).sum(),
            forgotten: self.database.places("forget")?.partition_point(|&place| place < next),
            head: last.hash,
            notice: None,
            secret: Some(seal.secret),
            patch_set_root: Some(seal.patch_set_root),
            set_aside: seal.set_aside,
            miners: seal.miners,
            ..status
        })
    }

    /// The seals from `first` up to `next`, with their credit as it stood at `end`.
    pub(super) fn seals(&self, first: u64, next: u64, _end: u64) -> Result<Vec<Seal>> {
        let seal =
            |entry: Entry| if let Event::Seal(seal) = entry.event { Some(seal) } else { None };
        Ok(self.database.entries(Some("seal"), first, next)?.into_iter().filter_map(seal).collect())
    }

    /// The terms of any epoch.
    #[doc(hidden)]
    pub fn opening_of(&self, epoch: u64) -> Result<Option<Opening>> {
        let entry =
            nth(&self.database.places("open")?, epoch).map(|place| self.database.entry(place));
        Ok(entry.transpose()?.and_then(|entry| match entry.event {
            Event::Open(opening) => Some(*opening),
            _ => None,
        }))
    }
}
