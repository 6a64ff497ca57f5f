//! An epoch as anyone may see it.

use crate::epoch_state::EpochState;
use crate::{EntryHash, Results, SetAside};
use serde::{Deserialize, Serialize};
use slotwise_shards::{Address, Commitment};
use slotwise_state::{PatchSetRoot, StateRoot, Word};
use slotwise_validator::Rules;

/// After this many refusals in a row, the epoch has little more to give.
const DRY_SPELL: u64 = 50;

/// One miner's work in an epoch.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Credit {
    pub miner: Address,
    pub submissions: u64,
    pub accepted: u64,
    /// On the whole set, or in a contest its share; without the reverted patches. Under
    /// `recall` it is withheld until the seal.
    pub gain_ppm: Option<i64>,
    /// Of the accepted patches, those that were taken out again.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub reverted: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Credit {
    /// Takes away a reverted patch's gain, which is `None` if it is withheld.
    pub(crate) fn revoke(&mut self, gain_ppm: Option<i64>) {
        self.reverted += 1;
        self.gain_ppm = self.gain_ppm.zip(gain_ppm).map(|(sum, gain)| sum.saturating_sub(gain));
    }
}

/// An epoch as anyone may see it. Before the seal it holds nothing hidden.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Status {
    pub epoch: u64,
    pub rules: Rules,
    pub sealed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub opened_at_ms: Option<u64>,
    pub root: StateRoot,
    pub commitment: Commitment,
    pub threshold_ppm: u32,
    /// In a contest, for each miner.
    pub max_submissions: Option<u32>,
    pub submissions: u64,
    /// While it is open, the submissions that count toward the cap: those that applied. In a
    /// contest, those of the miner with the most.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub toward_cap: Option<usize>,
    pub accepted: usize,
    pub forgotten: usize,
    pub head: EntryHash,
    pub signer: Address,
    pub miners: Vec<Credit>,
    /// Set when gains have dried up.
    pub notice: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<Word>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub patch_set_root: Option<PatchSetRoot>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub set_aside: Option<SetAside>,
    /// In a contest, how many miners have a candidate.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidates: Option<usize>,
    /// How a contest ended. A later revert changes `miners`, and not this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub contest: Option<Box<Results>>,
    /// Only for the operator who opens a contest that pays: about the least gain that it can tell
    /// from chance.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detectable_gain_ppm: Option<i64>,
}

impl EpochState {
    pub(crate) fn status(&self) -> Status {
        let mut miners = self.credits();
        for credit in miners.iter_mut().filter(|_| self.withholds_scores()) {
            credit.gain_ppm = None;
        }
        let notice = match self.refusals_in_a_row {
            _ if self.seal.is_some() || self.contest.is_some() => None,
            _ if self.is_full() => {
                Some("the epoch has reached its cap on submissions; seal it".to_owned())
            }
            run @ DRY_SPELL.. => Some(format!(
                "gains have dried up: the last {run} submissions were refused; consider sealing"
            )),
            _ => None,
        };
        let opening = &self.opening;
        let seal = self.seal.as_ref();
        Status {
            epoch: opening.epoch,
            rules: opening.rules,
            sealed: seal.is_some(),
            opened_at_ms: opening.opened_at_ms,
            root: self.state.root(),
            commitment: opening.commitment,
            threshold_ppm: opening.threshold_ppm,
            max_submissions: opening.max_submissions,
            submissions: self.seen.len() as u64,
            toward_cap: seal.is_none().then(|| self.toward_cap()),
            accepted: miners.iter().map(|credit| credit.accepted as usize).sum(),
            forgotten: self.forgotten.len(),
            head: self.head,
            signer: self.signer,
            miners,
            notice,
            secret: seal.map(|seal| seal.secret),
            patch_set_root: seal.map(|seal| seal.patch_set_root),
            set_aside: seal.and_then(|seal| seal.set_aside),
            candidates: self.contest.as_ref().map(|contest| contest.candidates.len()),
            contest: seal.and_then(|seal| seal.contest.clone()),
            detectable_gain_ppm: None,
        }
    }
}
