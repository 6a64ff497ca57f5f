//! Searching, and offering what was found one patch at a time.

use super::client::{MAX_REPLY_BYTES, PAUSE, Run, parse, refusal};
use super::protocol::Challenge;
use super::{Notice, RemoteRun};
use crate::error::protocol;
use crate::{Error, Result};
use serde_json::Value;
use slotwise_ledger::{Entry, Event, Unrecorded};
use slotwise_miner::{Options, Proposer};
use slotwise_shards::Shard;
use slotwise_validator::{Judge, RuleSet};
use std::collections::BTreeSet;

const SEALED: &str = Unrecorded::Late.code();
const EPOCH_FULL: &str = Unrecorded::EpochFull.code();
/// Under `v0` we judge as the server does, so this many refusals in a row mean that it will not do.
const MAX_V0_REFUSALS: usize = 10;

/// What is known of one epoch.
struct Work {
    terms: (slotwise_ledger::EntryHash, u64, usize),
    judge: Judge,
    /// Under `recall`.
    proposer: Option<Proposer>,
}

impl Run<'_> {
    /// Brings the work up to date with the challenge, or gives `None` if the challenge is out of date.
    fn refresh(
        &self,
        old: Option<Work>,
        challenge: &Challenge,
        options: Options,
    ) -> Result<Option<Work>> {
        let (terms, root) = (
            (challenge.ledger_id, challenge.epoch, challenge.forgotten_count),
            challenge.parent_state_root,
        );
        match old {
            Some(work) if work.terms == terms && work.judge.state().root() == root => {
                Ok(Some(work))
            }
            Some(work) if work.terms == terms => Ok(self
                .state(root)?
                .map(|state| Work { judge: work.judge.validator().judge(state), ..work })),
            _ => Ok(self.validator(challenge)?.zip(self.state(root)?).map(|(validator, state)| {
                let judge = validator.judge(state);
                let proposer = match challenge.rules.set() {
                    RuleSet::V0 => None,
                    RuleSet::RecallV1 | RuleSet::RecallV2 => {
                        Some(Proposer::search(&judge, options))
                    }
                };
                Work { terms, proposer, judge }
            })),
        }
    }

    /// Returns why it ended.
    pub(super) fn mine(&self, options: Options, report: &mut RemoteRun) -> Result<&'static str> {
        let (mut known, mut credited, mut setbacks, mut retries) = (None, BTreeSet::new(), 0, 0);
        loop {
            let challenge: Challenge =
                parse(&self.get("challenge", MAX_REPLY_BYTES)?.unwrap_or_default())?;
            (report.root, report.epoch) = (challenge.parent_state_root, challenge.epoch);
            if challenge.admission.signature_required && self.remote.key.is_none() {
                return Err(Error::KeyNeeded);
            } else if challenge.sealed {
                return Ok("the epoch is sealed");
            } else if (self.stop)() {
                return Ok("stopped");
            } else if setbacks >= MAX_V0_REFUSALS {
                return Err(protocol("the server keeps refusing what its own challenge asks for"));
            }
            known = self.refresh(known, &challenge, options)?;
            let Some(work) = &mut known else {
                setbacks += 1;
                continue;
            };
            let patch = match &mut work.proposer {
                Some(proposer) => proposer.propose(&work.judge, None),
                None => {
                    let validator = work.judge.validator();
                    let draw = validator.draw(&Shard::new(
                        challenge.shard_id,
                        challenge.shard_descriptor.size_per_family,
                    ));
                    slotwise_miner::mine(validator, work.judge.state().clone(), Some(&draw))
                        .patches
                        .into_iter()
                        .next()
                }
            };
            let Some(patch) = patch else { return Ok("nothing more gains") };
            let claim = patch.claimed_delta_ppm() + retries;
            let patch = patch.claiming(claim);
            let (status, body) = self.submit(&challenge, &patch)?;
            let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
            match (status, reply["code"].as_str()) {
                (200, _) => {
                    // Another miner may have sent the same bytes first.
                    let receipt: Entry = parse(reply["receipt"].to_string().as_bytes())?;
                    if matches!(&receipt.event, Event::Submit(first) if first.miner == self.remote.miner)
                    {
                        credited.insert(receipt.hash);
                    }
                    (report.accepted, setbacks) = (credited.len(), 0);
                    _ = work.judge.apply(&patch);
                }
                (422, _) => {
                    (report.refused, setbacks) =
                        (report.refused + 1, setbacks + usize::from(work.proposer.is_none()))
                }
                (429, Some(EPOCH_FULL)) => return Ok("the epoch has reached its cap"),
                (409, code) => {
                    // Bytes once sent out of turn stay refused, so the next try must differ.
                    retries += i64::from(code != Some(SEALED) && reply["repeated"] == true);
                    continue;
                }
                (429, _) => {
                    std::thread::sleep(PAUSE);
                    continue;
                }
                _ => return Err(refusal(status, &body)),
            }
            retries = 0;
            work.proposer.iter_mut().for_each(Proposer::move_on);
            (self.tell)(Notice::Judged(report.clone()));
        }
    }
}
