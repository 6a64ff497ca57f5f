//! Entering a contest: one search from its parent, and the whole candidate sent in order.

use super::client::{PAUSE, refusal};
use super::mining::{MAX_SETBACKS, Miner, POLL};
use super::protocol::Challenge;
use super::{Fared, Notice};
use crate::Result;
use crate::error::protocol;
use serde_json::Value;
use slotwise_ledger::Unrecorded;
use slotwise_state::Patch;
use slotwise_validator::Judge;

/// Those of the patches that a judge accepts, each aimed at the state before it.
fn accepted(mut judge: Judge, patches: &[Patch]) -> Vec<Patch> {
    let submit = |patch: &Patch| {
        let patch = patch.clone().rebased(judge.state().root());
        judge.submit(&patch, None).accepted().then_some(patch)
    };
    patches.iter().filter_map(submit).collect()
}

impl Miner<'_> {
    /// Enters the contest of this challenge, or a later one if that ends first. Returns why it ended.
    pub(super) fn enter(&mut self, mut challenge: Challenge) -> Result<&'static str> {
        // What was found under earlier terms. If that were dropped, a slow miner would never enter.
        let mut found = Vec::new();
        let mut setbacks = 0;
        while !(self.server.stop)() {
            if challenge.sealed && (found.is_empty() || !self.server.remote.follows) {
                return Ok("the epoch is sealed");
            } else if challenge.sealed {
                self.server.sleep(POLL);
            } else if let Some(patches) = self.candidate(&challenge, &found)? {
                found = patches;
                let now = self.challenge()?;
                if now.terms() == challenge.terms() && !now.sealed {
                    match self.send(&now, &found)? {
                        Some(why) => return Ok(why),
                        None => setbacks += usize::from(self.challenge()?.terms() == now.terms()),
                    }
                }
            } else {
                setbacks += 1;
            }
            if setbacks >= MAX_SETBACKS {
                return Err(protocol("the server keeps refusing what its own challenge asks for"));
            }
            challenge = self.challenge()?;
        }
        Ok("stopped")
    }

    /// What still holds of an earlier search, or else a new one. `None` if the challenge is out of date.
    fn candidate(
        &mut self,
        challenge: &Challenge,
        earlier: &[Patch],
    ) -> Result<Option<Vec<Patch>>> {
        let root = challenge
            .contest_root
            .ok_or_else(|| protocol("the server's epoch is no longer a contest"))?;
        let Some((validator, parent)) =
            self.server.validator(challenge)?.zip(self.server.state(root)?)
        else {
            return Ok(None);
        };
        if !earlier.is_empty() {
            let kept = accepted(validator.judge(parent.clone()), earlier);
            if 2 * kept.len() > earlier.len() {
                return Ok(Some(kept));
            }
        }
        (self.server.tell)(Notice::Searching(challenge.epoch));
        let mined = slotwise_miner::mine_with(&validator, parent, None, self.options);
        self.change_seed();
        Ok(Some(mined.patches))
    }

    /// Sends a candidate in place of any that the miner has. `None` if it must be sent again.
    fn send(&mut self, challenge: &Challenge, patches: &[Patch]) -> Result<Option<&'static str>> {
        let mut patches = patches.iter().peekable();
        while let Some(&patch) = patches.peek() {
            if (self.server.stop)() {
                return Ok(Some("stopped"));
            }
            // Bytes are judged only once, so those of a second candidate must differ.
            let claim = patch.claimed_delta_ppm() + challenge.solve_index as i64;
            let (status, body) = self.server.submit(challenge, &patch.clone().claiming(claim))?;
            let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
            match status {
                200 => {
                    self.note_acceptance(&reply)?;
                    self.report.root =
                        serde_json::from_value(reply["newStateRoot"].clone()).map_err(protocol)?;
                    self.entered = Some(challenge.epoch);
                    (self.server.tell)(Notice::Judged(self.report.clone()));
                    patches.next();
                }
                429 if reply["code"] == Unrecorded::MinerFull.code() => {
                    return Ok(Some("the miner has reached its cap"));
                }
                429 => self.server.sleep(PAUSE),
                // The epoch has ended, or something was forgotten or reverted.
                401 | 409 | 422 => {
                    self.report.refused += usize::from(status == 422);
                    return Ok(None);
                }
                _ => return Err(refusal(status, &body)),
            }
        }
        Ok(Some("nothing more gains"))
    }

    /// Once the contest that the miner entered has ended, says how its candidate fared.
    pub(super) fn tell_results(&mut self, now: &Challenge) -> Result<()> {
        let miner = self.server.remote.miner;
        // A follower that was started again has its candidate from before.
        if now.contest_root.is_some_and(|parent| parent != now.parent_state_root) {
            self.entered.get_or_insert(now.epoch);
        }
        if let Some(epoch) = self.entered.filter(|&epoch| epoch != now.epoch || now.sealed) {
            let results = self.server.results(epoch)?;
            self.entered = None;
            if let Some(results) = results {
                (self.server.tell)(Notice::Fared(Fared::new(epoch, &results, miner)));
            }
        }
        Ok(())
    }
}
