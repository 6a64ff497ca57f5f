//! What each miner has earned.

use super::Ledger;
use crate::{EntryHash, Error, Result};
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
    /// In the statement of one epoch: the credit of earlier ones that was reverted during it.
    pub taken_back_ppm: i64,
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
        let (status, end) = (live.status(), live.0.next_index);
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
        }
        for reversal in self.reversals(0, end)?.iter().filter(|order| Some(order.epoch) == epoch) {
            for patch in reversal.patches.iter().filter(|patch| patch.epoch < reversal.epoch) {
                let (miner, outcome) = (patch.miner, self.database.entry(patch.index)?.outcome);
                let line = miners.entry(miner).or_insert(Earning { miner, ..Earning::default() });
                line.taken_back_ppm += outcome.map_or(0, |outcome| outcome.gain_ppm);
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
