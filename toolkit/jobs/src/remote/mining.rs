//! Searching, and offering what was found one patch at a time, for an epoch or for good.
//! A contest is entered in `entering`.

use super::client::{PAUSE, Run, parse, refusal};
use super::protocol::{Challenge, Terms};
use super::{Notice, RemoteRun};
use crate::error::protocol;
use crate::{Error, Result};
use serde_json::Value;
use slotwise_ledger::{Entry, Event, Unrecorded};
use slotwise_miner::{Options, Proposer};
use slotwise_shards::Shard;
use slotwise_state::Patch;
use slotwise_validator::Judge;
use std::time::Duration;

const SEALED: &str = Unrecorded::Late.code();
const REVERTED: &str = Unrecorded::Reverted.code();
const EPOCH_FULL: &str = Unrecorded::EpochFull.code();
const MINER_FULL: &str = Unrecorded::MinerFull.code();
/// Under `v0` and in a contest we judge as the server does, so this many refusals in a row mean that it will not do.
pub(super) const MAX_SETBACKS: usize = 10;
/// How often a follower with nothing to do asks for news, and how long it waits after an error.
pub(super) const POLL: Duration = Duration::from_millis(500);
const AFTER_AN_ERROR: Duration = Duration::from_secs(5);

/// What a resting miner waits for. Under `v0` a search is quick, so any new root will do. Its own
/// count of submissions falls only if the ledger was restored from a backup.
fn is_news(seen: &Challenge, now: &Challenge) -> bool {
    seen.terms() != now.terms()
        || now.solve_index < seen.solve_index
        || (!now.rules.uses_probes() && seen.parent_state_root != now.parent_state_root)
}

/// What is known of one epoch.
struct Work {
    terms: Terms,
    judge: Judge,
    /// Under `recall`.
    proposer: Option<Proposer>,
    is_begun: bool,
    /// Whether it was found under earlier terms.
    is_outdated: bool,
}

impl Work {
    fn propose(&mut self, challenge: &Challenge) -> Option<Patch> {
        self.is_begun = true;
        if let Some(proposer) = &mut self.proposer {
            return proposer.propose(&self.judge, None);
        }
        let validator = self.judge.validator();
        let draw = validator
            .draw(&Shard::new(challenge.shard_id, challenge.shard_descriptor.size_per_family));
        slotwise_miner::mine(validator, self.judge.state().clone(), Some(&draw))
            .patches
            .into_iter()
            .next()
    }

    /// If a search that outlasted its epoch were dropped, a slow miner would never submit.
    fn serves(&self, challenge: &Challenge) -> bool {
        let is_like = (self.terms.0, self.judge.validator().rules())
            == (challenge.ledger_id, challenge.rules);
        self.terms == challenge.terms() || (is_like && self.proposer.is_some() && !self.is_begun)
    }
}

pub(super) struct Miner<'a> {
    pub(super) server: Run<'a>,
    pub(super) options: Options<'a>,
    pub(super) report: RemoteRun,
    /// The last challenge that let this miner in.
    challenge: Option<Challenge>,
    /// The last entry that it was credited with, since a reply may come twice.
    credited: Option<u64>,
    /// The contest that it entered, until it has told how that ended.
    pub(super) entered: Option<u64>,
}

impl<'a> Miner<'a> {
    pub(super) fn new(server: Run<'a>, options: Options<'a>) -> Self {
        Self {
            server,
            options,
            report: RemoteRun::default(),
            challenge: None,
            credited: None,
            entered: None,
        }
    }

    pub(super) fn challenge(&mut self) -> Result<Challenge> {
        let challenge = self.server.challenge()?;
        self.report.root = challenge.parent_state_root;
        self.report.epoch = challenge.epoch;
        self.tell_results(&challenge)?;
        if challenge.admission.allowed == Some(false) {
            Err(protocol(format!(
                "{} is not among the server's allowed miners",
                self.server.remote.miner
            )))
        } else if challenge.rules.is_retired() {
            Err(Error::RetiredEpoch(challenge.rules))
        } else if challenge.admission.signature_required && self.server.remote.key.is_none() {
            Err(Error::KeyNeeded)
        } else {
            Ok(self.challenge.insert(challenge).clone())
        }
    }

    /// `None` if the challenge is out of date.
    fn search(&mut self, challenge: &Challenge) -> Result<Option<Work>> {
        let fetched =
            self.server.validator(challenge)?.zip(self.server.state(challenge.parent_state_root)?);
        let Some((validator, state)) = fetched else { return Ok(None) };
        (self.server.tell)(Notice::Searching(challenge.epoch));
        let judge = validator.judge(state);
        let proposer =
            challenge.rules.uses_probes().then(|| Proposer::search(&judge, self.options));
        self.change_seed();
        Ok(Some(Work {
            terms: challenge.terms(),
            judge,
            proposer,
            is_begun: false,
            is_outdated: false,
        }))
    }

    /// With the same seed the next search would find again what was refused.
    pub(super) fn change_seed(&mut self) {
        self.options.seed = self.options.seed.wrapping_add(1 << 32);
    }

    /// Brings the work up to date. `false` if the challenge is out of date.
    fn catch_up(&self, work: &mut Work, challenge: &Challenge) -> Result<bool> {
        work.is_outdated |= std::mem::replace(&mut work.terms, challenge.terms()) != work.terms;
        if work.judge.state().root() != challenge.parent_state_root {
            let Some(state) = self.server.state(challenge.parent_state_root)? else {
                return Ok(false);
            };
            work.judge = work.judge.validator().judge(state);
        }
        Ok(true)
    }

    /// Another miner may have sent the same bytes first.
    pub(super) fn note_acceptance(&mut self, reply: &Value) -> Result<()> {
        let receipt: Entry = parse(reply["receipt"].to_string().as_bytes())?;
        let Event::Submit(first) = &receipt.event else { return Ok(()) };
        if first.miner == self.server.remote.miner
            && self.credited.replace(receipt.index) != Some(receipt.index)
        {
            self.report.accepted += 1;
            // A restore that loses this submission must count as news.
            if let Some(seen) = &mut self.challenge {
                seen.solve_index = first.solve_index + 1;
            }
        }
        Ok(())
    }

    /// Mines until there is nothing to do, and returns why.
    pub(super) fn mine(&mut self) -> Result<&'static str> {
        let mut known = None::<Work>;
        let mut setbacks = 0;
        let mut retries = 0;
        loop {
            let challenge = self.challenge()?;
            if challenge.contest_root.is_some() {
                drop(known);
                return self.enter(challenge);
            } else if challenge.sealed && !self.may_outwait_a_seal(known.as_ref()) {
                return Ok("the epoch is sealed");
            } else if (self.server.stop)() {
                return Ok("stopped");
            } else if challenge.sealed {
                self.server.sleep(POLL);
                continue;
            } else if setbacks >= MAX_SETBACKS {
                return Err(protocol("the server keeps refusing what its own challenge asks for"));
            }
            let Some(work) = known.as_mut().filter(|work| work.serves(&challenge)) else {
                // Two searches' data need not be in memory at once.
                drop(known.take());
                known = self.search(&challenge)?;
                setbacks += usize::from(known.is_none());
                continue;
            };
            if !self.catch_up(work, &challenge)? {
                setbacks += 1;
                continue;
            }
            let Some(patch) = work.propose(&challenge) else {
                if known.take().is_some_and(|work| work.is_outdated) {
                    continue;
                } else {
                    return Ok("nothing more gains");
                }
            };
            let claim = patch.claimed_delta_ppm() + retries;
            let patch = patch.claiming(claim);
            let (status, body) = self.server.submit(&challenge, &patch)?;
            let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
            match (status, reply["code"].as_str()) {
                // A reversal of another patch took it out, so its first verdict changes nothing.
                (200, _)
                    if reply["repeated"] == true
                        && self.challenge()?.parent_state_root == patch.parent() =>
                {
                    retries += 1;
                    setbacks += 1;
                    continue;
                }
                (200, _) => {
                    self.note_acceptance(&reply)?;
                    setbacks = 0;
                    _ = work.judge.apply(&patch);
                }
                (422, _) => {
                    self.report.refused += 1;
                    setbacks += usize::from(work.proposer.is_none());
                }
                (429, Some(EPOCH_FULL)) => return Ok("the epoch has reached its cap"),
                (429, Some(MINER_FULL)) => return Ok("the miner has reached its cap"),
                (409, code) => {
                    // Bytes that were once sent out of turn stay refused, so the next try must differ.
                    retries += i64::from(
                        code == Some(REVERTED)
                            || (code != Some(SEALED) && reply["repeated"] == true),
                    );
                    continue;
                }
                (429, _) => {
                    self.server.sleep(PAUSE);
                    continue;
                }
                // It was signed for an epoch that has long ended.
                (401, _) if self.challenge()?.terms() != challenge.terms() => continue,
                _ => return Err(refusal(status, &body)),
            }
            retries = 0;
            if let Some(proposer) = &mut work.proposer {
                proposer.move_on();
            }
            (self.server.tell)(Notice::Judged(self.report.clone()));
        }
    }

    fn may_outwait_a_seal(&self, work: Option<&Work>) -> bool {
        self.server.remote.follows && work.is_some_and(|work| !work.is_begun)
    }

    fn mine_and_rest(&mut self) -> Result<()> {
        let why = self.mine()?;
        let Some(seen) = self.challenge.clone() else { return Ok(()) };
        if !(self.server.stop)() {
            (self.server.tell)(Notice::Resting(RemoteRun { ended: why, ..self.report.clone() }));
        }
        while !(self.server.stop)() && !is_news(&seen, &self.challenge()?) {
            self.server.sleep(POLL);
        }
        Ok(())
    }

    /// Mines every epoch until it is stopped. Once the server has let it in, it outwaits any refusal.
    pub(super) fn follow(&mut self) -> Result<&'static str> {
        while !(self.server.stop)() {
            match self.mine_and_rest() {
                Err(error @ (Error::Protocol(_) | Error::KeyNeeded))
                    if self.challenge.is_some() =>
                {
                    (self.server.tell)(Notice::Waiting(error.to_string()));
                    self.server.sleep(AFTER_AN_ERROR);
                }
                other => other?,
            }
        }
        Ok("stopped")
    }
}
