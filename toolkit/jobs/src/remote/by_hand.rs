//! A server for a miner of one's own: fetching an epoch, submitting, and asking how it ended.

use super::client::{PAUSE, Run, refusal};
use super::{FIRST_PATIENCE, Fared, Remote};
use crate::error::protocol;
use crate::{Result, Submitted};
use serde_json::Value;
use slotwise_corpus::{Corpus, Probes};
use slotwise_ledger::Unrecorded;
use slotwise_state::{Code, Patch, State};
use slotwise_validator::Rules;

/// A server's live epoch, checked against its roots, and less what is forgotten.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct RemoteEpoch {
    pub epoch: u64,
    pub rules: Rules,
    pub sealed: bool,
    pub threshold_ppm: u32,
    pub corpus: Corpus,
    pub visible_probes: Option<Probes>,
    /// The live state, from which a contest's candidates start.
    pub parent: State,
    /// What this miner's next patch builds on.
    pub state: State,
}

impl Remote {
    fn run(&self) -> Run<'_> {
        let patience = self.patience().min(FIRST_PATIENCE).into();
        Run { remote: self, stop: &|| false, tell: &|_| (), patience, pass: None.into() }
    }

    /// Fetches all that is needed to work out the server's verdicts.
    pub fn epoch(&self) -> Result<RemoteEpoch> {
        let run = self.run();
        let challenge = run.challenge()?;
        let own = challenge.parent_state_root;
        let states = run.state(challenge.contest_root.unwrap_or(own))?.zip(run.state(own)?);
        let ((parent, state), (corpus, visible_probes)) = (states.zip(run.data(&challenge)?))
            .ok_or_else(|| protocol("the server's epoch changed while it was read; try again"))?;
        Ok(RemoteEpoch {
            epoch: challenge.epoch,
            rules: challenge.rules,
            sealed: challenge.sealed,
            threshold_ppm: challenge.threshold_ppm,
            corpus,
            visible_probes,
            parent,
            state,
        })
    }

    /// Signs and submits a patch. In a contest it is always judged afresh, so one that is aimed at
    /// the parent starts the candidate again.
    pub fn submit(&self, patch: &Patch) -> Result<Submitted> {
        let run = self.run();
        let challenge = run.challenge()?;
        let earlier = challenge.contest_root.map_or(0, |_| challenge.solve_index as i64);
        let patch = patch.clone().claiming(patch.claimed_delta_ppm().wrapping_add(earlier));
        loop {
            let (status, body) = run.submit(&challenge, &patch)?;
            let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
            let gate = serde_json::from_value::<Code>(reply["code"].clone()).map(Code::as_str);
            let other =
                Unrecorded::BARS.iter().map(|bar| bar.code()).find(|code| reply["code"] == *code);
            match gate.ok().or(other) {
                None if status == 429 => run.sleep(PAUSE),
                None if status != 200 => return Err(refusal(status, &body)),
                code => {
                    return Ok(Submitted {
                        accepted: code.is_none(),
                        code,
                        entry_hash: serde_json::from_value(reply["entryHash"].clone()).ok(),
                        repeated: reply["repeated"] == true,
                        cause: reply["message"].as_str().unwrap_or_default().to_owned(),
                    });
                }
            }
        }
    }

    /// How this miner's candidate fared in a contest. `None` until that is sealed.
    pub fn fared(&self, epoch: u64) -> Result<Option<Fared>> {
        Ok(self.run().results(epoch)?.map(|results| Fared::new(epoch, &results, self.miner)))
    }
}
