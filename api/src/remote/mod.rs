//! Mines against a server's live state, knowing only its URL.

pub(crate) mod protocol;

use crate::error::protocol;
use crate::{Error, Result};
use protocol::Challenge;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use slotwise_corpus::{Corpus, Input, Probes, Source};
use slotwise_io::{Http, HttpError};
use slotwise_ledger::{Entry, Event, SigningKey, Unrecorded, submission_message};
use slotwise_miner::{Options, Proposer};
use slotwise_shards::{Address, Shard};
use slotwise_state::{Patch, State, StateRoot, Words};
use slotwise_validator::{Judge, RuleSet, Validator};
use std::cell::Cell;
use std::collections::BTreeSet;
use std::time::{Duration, Instant};

const SEALED: &str = Unrecorded::Late.code();
const EPOCH_FULL: &str = Unrecorded::EpochFull.code();
const PAUSE: Duration = Duration::from_millis(200);
/// A server that has never answered is more likely a wrong URL than a restart.
const FIRST_PATIENCE: Duration = Duration::from_secs(10);
const MAX_REPLY_BYTES: u64 = 64 << 20;
const MAX_CORPUS_BYTES: u64 = 8 << 30;
/// Under `v0` we judge as the server does, so this many refusals in a row mean that it will not do.
const MAX_V0_REFUSALS: usize = 10;

/// Something that happened, for the person watching.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// The server cannot be reached; the text says why.
    Waiting(String),
    /// The run so far, after a verdict.
    Judged(RemoteRun),
}

/// What a run achieved.
#[derive(Debug, Clone, PartialEq, Default, serde::Serialize)]
#[non_exhaustive]
pub struct RemoteRun {
    /// Patches credited to this miner.
    pub accepted: usize,
    pub refused: usize,
    /// The live root at the end.
    pub root: StateRoot,
    pub epoch: u64,
    /// Why it ended.
    pub ended: &'static str,
}

/// A server to mine against.
pub struct Remote {
    http: Http,
    base: String,
    miner: Address,
    key: Option<SigningKey>,
    patience: Duration,
}

/// What is known of one epoch.
struct Work {
    terms: (slotwise_ledger::EntryHash, u64, usize),
    judge: Judge,
    /// Under `recall`.
    proposer: Option<Proposer>,
}

/// A server, with one run's callbacks.
struct Run<'a> {
    remote: &'a Remote,
    stop: &'a dyn Fn() -> bool,
    tell: &'a dyn Fn(Notice),
    patience: Cell<Duration>,
}

impl Remote {
    /// With a key, each submission is signed.
    pub fn new(url: &str, miner: Address, key: Option<SigningKey>) -> Result<Self> {
        if let Some(other) =
            key.as_ref().map(SigningKey::address).filter(|address| *address != miner)
        {
            return Err(protocol(format!("the key is that of {other}, not of the miner {miner}")));
        }
        let base = url
            .trim_end_matches('/')
            .trim_end_matches("/v1/cortex")
            .trim_end_matches("/v1/coretex");
        Ok(Self {
            http: Http::new(url)?,
            base: format!("{base}/v1/cortex"),
            miner,
            key,
            patience: Duration::from_secs(60),
        })
    }

    /// How long to wait for a server that has gone away. The default is a minute.
    #[must_use]
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    /// Mines until nothing gains, the epoch ends, or `stop` says so. `options` control the search;
    /// if that is cut short, what it found is still submitted.
    pub fn mine(
        &self,
        options: Options,
        stop: &dyn Fn() -> bool,
        tell: &dyn Fn(Notice),
    ) -> Result<RemoteRun> {
        let patience = self.patience.min(FIRST_PATIENCE).into();
        let (run, mut report) = (Run { remote: self, stop, tell, patience }, RemoteRun::default());
        match run.mine(options, &mut report) {
            Err(Error::Unreachable(..)) if stop() => Ok(RemoteRun { ended: "stopped", ..report }),
            ended => Ok(RemoteRun { ended: ended?, ..report }),
        }
    }
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body)
        .map_err(|error| protocol(format!("the reply is not a Slotwise server's: {error}")))
}

fn refusal(status: u16, body: &[u8]) -> Error {
    let reply: Value = serde_json::from_slice(body).unwrap_or_default();
    protocol(format!(
        "the server answered {status}: {}",
        reply["message"].as_str().unwrap_or("is the URL right?")
    ))
}

impl Run<'_> {
    /// Repeating a submission is safe: it gets its first verdict again.
    fn patiently(
        &self,
        request: impl Fn() -> std::result::Result<(u16, Vec<u8>), HttpError>,
    ) -> Result<(u16, Vec<u8>)> {
        let mut since = None;
        loop {
            let error = match request().map_err(Error::from) {
                Ok((status @ (408 | 502..=504), body)) => refusal(status, &body),
                Err(error @ Error::Unreachable(..)) => error,
                reply => return reply.inspect(|_| self.patience.set(self.remote.patience)),
            };
            let since = since.get_or_insert_with(|| {
                (self.tell)(Notice::Waiting(error.to_string()));
                Instant::now()
            });
            if since.elapsed() >= self.patience.get() || (self.stop)() {
                return Err(error);
            }
            std::thread::sleep(PAUSE);
        }
    }

    /// `None` if the server has no such thing, as happens when its epoch has just changed.
    fn get(&self, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let Remote { http, base, miner, .. } = self.remote;
        let request = || {
            http.finish(
                http.agent
                    .get(format!("{base}/{path}"))
                    .header("x-miner", miner.to_string())
                    .call(),
                limit,
            )
        };
        match self.patiently(request)? {
            (200, body) => Ok(Some(body)),
            (404, _) if path.contains('/') => Ok(None),
            (status, body) => Err(refusal(status, &body)),
        }
    }

    fn state(&self, root: StateRoot) -> Result<Option<State>> {
        let Some(packed) = self.get(&format!("substrate/{root}"), MAX_REPLY_BYTES)? else {
            return Ok(None);
        };
        let state = State::new(Words::unpack(&packed).map_err(protocol)?);
        if state.root() == root {
            Ok(Some(state))
        } else {
            Err(protocol(format!("the server's state does not have the root {root}")))
        }
    }

    fn validator(&self, challenge: &Challenge) -> Result<Option<Validator>> {
        let Some(lines) =
            self.get(&format!("corpus/{}", challenge.content_root), MAX_CORPUS_BYTES)?
        else {
            return Ok(None);
        };
        let corpus = Corpus::load(
            &[Source::Bytes("the server's corpus".into(), lines.into())],
            &Input::default(),
        )
        .map_err(protocol)?;
        if corpus.content_root() != challenge.content_root
            || corpus.default_root().1 != *challenge.experience_corpus_root.as_bytes()
        {
            return Err(protocol(
                "the server's corpus does not have the root that its challenge names",
            ));
        }
        if !challenge.rules.uses_probes() {
            let validator =
                Validator::new(challenge.rules, corpus, None, None).map_err(protocol)?;
            return Ok(Some(validator.with_threshold(challenge.threshold_ppm)));
        }
        let root = challenge
            .visible_probes_root
            .ok_or_else(|| protocol("the epoch has no visible probes to learn from"))?;
        let Some(lines) = self.get(&format!("probes/{root}"), MAX_CORPUS_BYTES)? else {
            return Ok(None);
        };
        let probes =
            Some(Probes::parse(lines).map_err(protocol)?).filter(|probes| probes.root() == root);
        let probes = probes.ok_or_else(|| {
            protocol("the server's probes do not have the root that its challenge names")
        })?;
        let forgotten: Value = parse(&self.get("forgotten", MAX_REPLY_BYTES)?.unwrap_or_default())?;
        let forgotten = Vec::from_iter(
            forgotten["ids"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|id| corpus.find(id.as_str()?)),
        );
        let validator = Validator::new(challenge.rules, corpus, Some(probes.into()), None)
            .map_err(protocol)?
            .forgetting(&forgotten);
        // A patch far under the threshold on the visible probes would only use up the epoch's cap.
        Ok(Some(validator.with_threshold(challenge.threshold_ppm / 2)))
    }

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

    fn submit(&self, challenge: &Challenge, patch: &Patch) -> Result<(u16, Vec<u8>)> {
        let Remote { http, base, miner, key, .. } = self.remote;
        let message = submission_message(challenge.ledger_id, challenge.epoch, patch.hash());
        let signature = key.as_ref().map(|key| key.sign(message.as_bytes()));
        let body = json!({"patchBytesHex": patch.to_hex(), "signature": signature}).to_string();
        self.patiently(|| {
            let request =
                http.agent.post(format!("{base}/submit")).header("x-miner", miner.to_string());
            http.finish(request.content_type("application/json").send(&body), MAX_REPLY_BYTES)
        })
    }

    /// Returns why it ended.
    fn mine(&self, options: Options, report: &mut RemoteRun) -> Result<&'static str> {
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
