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
    /// The sum of what its patches gained on the whole set, and of its shares in contests.
    pub gain_ppm: i64,
    /// Its accepted patches that stand.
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
    /// What reverts took from sealed epochs: the epoch, the one that is charged, the miner and the
    /// amount. A revert is charged to the next epoch to be sealed, whether or not that is open.
    fn taken_back(&self, end: u64) -> Result<Vec<(u64, u64, Address, i64)>> {
        let places = self.database.places("seal")?;
        let sealed = self.database.entries(Some("seal"), 0, end)?.into_iter();
        let mut seals = Vec::from_iter(sealed.filter_map(|entry| {
            if let Event::Seal(seal) = entry.event { Some(seal) } else { None }
        }));
        let mut taken = Vec::new();
        for entry in self.database.entries(Some("revert"), 0, end)? {
            let Event::Revert(reversal) = entry.event else { continue };
            let charged = places.partition_point(|&seal| seal < entry.index) as u64 + 1;
            for seal in seals.iter_mut().filter(|seal| seal.epoch < charged) {
                let before = seal.miners.clone();
                self.take_back(seal, &reversal)?;
                for (old, new) in before.iter().zip(&seal.miners).filter(|(old, new)| old != new) {
                    let lost = old.gain_ppm.unwrap_or(0) - new.gain_ppm.unwrap_or(0);
                    taken.push((seal.epoch, charged, old.miner, lost));
                }
            }
        }
        Ok(taken)
    }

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
        for (from, charged, miner, lost) in self.taken_back(end)? {
            if [Some(from), Some(charged)].contains(&epoch) {
                let line = miners.entry(miner).or_insert(Earning { miner, ..Earning::default() });
                if epoch == Some(from) {
                    line.payable_ppm += lost;
                } else {
                    line.taken_back_ppm += lost;
                    line.payable_ppm -= lost;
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
