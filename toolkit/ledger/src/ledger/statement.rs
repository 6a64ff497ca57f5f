//! What each miner has earned.

use super::Ledger;
use crate::{EntryHash, Error, Event, Result};
use serde::Serialize;
use slotwise_shards::Address;
use std::collections::BTreeMap;

/// One miner's line of a statement.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize)]
#[non_exhaustive]
pub struct Earning {
    pub miner: Address,
    /// The sum of what its patches gained on the whole set.
    pub gain_ppm: i64,
    /// The accepted patches that make up the gain.
    pub patches: u64,
    /// Accepted patches whose gain is withheld until their epoch's seal.
    pub pending: u64,
    /// Accepted patches that were taken out again, and earn nothing.
    pub reverted: u64,
    /// In the statement of one epoch: the credit of earlier ones that was reverted between the last
    /// seal and its own.
    pub taken_back_ppm: i64,
    /// What it had gained at the epoch's seal, less what is taken back. No later revert changes it.
    pub payable_ppm: i64,
}

/// What to pay from.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Statement {
    /// `None` for all epochs.
    pub epoch: Option<u64>,
    /// Each miner that had a patch accepted, by address.
    pub miners: Vec<Earning>,
    /// Their sum.
    pub gain_ppm: i64,
    /// The last entry that it takes into account.
    pub head: EntryHash,
}

impl Ledger {
    /// The credit of one epoch, or of all. It shows no hidden score before the seal.
    pub fn statement(&mut self, epoch: Option<u64>) -> Result<Statement> {
        let live = self.snapshot()?;
        let status = live.status();
        let end = live.0.next_index;
        if let Some(absent) = epoch.filter(|epoch| !(1..=status.epoch).contains(epoch)) {
            return Err(Error::NoEpoch { asked: absent, last: status.epoch });
        }
        let earlier = self.seals(0, end, end)?.into_iter().filter(|seal| seal.epoch < status.epoch);
        let epochs =
            earlier.map(|seal| (seal.epoch, seal.miners)).chain([(status.epoch, status.miners)]);
        let credits =
            epochs.filter(|each| epoch.is_none_or(|epoch| each.0 == epoch)).flat_map(|each| each.1);
        let mut miners = BTreeMap::new();
        for credit in credits.filter(|credit| credit.accepted > 0) {
            let line = miners
                .entry(credit.miner)
                .or_insert(Earning { miner: credit.miner, ..Earning::default() });
            *(if credit.gain_ppm.is_some() { &mut line.patches } else { &mut line.pending }) +=
                credit.accepted.saturating_sub(credit.reverted);
            line.reverted += credit.reverted;
            line.gain_ppm += credit.gain_ppm.unwrap_or(0);
            line.payable_ppm = line.gain_ppm;
        }
        let mut adjust = |miner: Address, restored: i64, taken_back: i64| {
            let line = miners.entry(miner).or_insert(Earning { miner, ..Earning::default() });
            line.taken_back_ppm += taken_back;
            line.payable_ppm += restored - taken_back;
        };
        let seals = self.database.places("seal")?;
        for entry in self.database.entries(Some("revert"), 0, end)? {
            let Event::Revert(reversal) = entry.event else { continue };
            // A revert that follows a seal is charged to the next epoch, whether or not that is open.
            let charged = seals.partition_point(|&seal| seal < entry.index) as u64 + 1;
            for patch in reversal.patches.iter().filter(|patch| patch.epoch < charged) {
                let gain = || {
                    Result::Ok(
                        self.database
                            .entry(patch.index)?
                            .outcome
                            .map_or(0, |outcome| outcome.gain_ppm),
                    )
                };
                if epoch == Some(patch.epoch) {
                    adjust(patch.miner, gain()?, 0);
                } else if epoch == Some(charged) {
                    adjust(patch.miner, 0, gain()?);
                }
            }
        }
        let miners = Vec::from_iter(miners.into_values());
        Ok(Statement {
            epoch,
            gain_ppm: miners.iter().map(|line| line.gain_ppm).sum(),
            miners,
            head: status.head,
        })
    }
}
