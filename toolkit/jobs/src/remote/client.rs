//! Fetching from a server and submitting to it, with patience.

use super::protocol::Challenge;
use super::{Notice, Remote};
use crate::error::protocol;
use crate::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use slotwise_corpus::{Corpus, Input, Probes, Source, Withheld};
use slotwise_io::HttpError;
use slotwise_ledger::{EntryHash, Results, reading_message, submission_message};
use slotwise_state::{Patch, State, StateRoot, Words};
use slotwise_validator::Validator;
use std::cell::Cell;
use std::time::{Duration, Instant};

pub(super) const PAUSE: Duration = Duration::from_millis(200);
const MAX_REPLY_BYTES: u64 = 64 << 20;
const MAX_CORPUS_BYTES: u64 = 8 << 30;

/// A server, with one run's callbacks.
pub(super) struct Run<'a> {
    pub(super) remote: &'a Remote,
    pub(super) stop: &'a dyn Fn() -> bool,
    pub(super) tell: &'a dyn Fn(Notice),
    pub(super) patience: Cell<Duration>,
    /// The ledger and the epoch that reads are signed for, once the server has asked for that.
    pub(super) pass: Cell<Option<Pass>>,
}

/// What a server says when it refuses a read that is not signed for its live epoch.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Pass {
    ledger_id: EntryHash,
    epoch: u64,
}

/// An epoch's memories and visible probes, less what is forgotten.
pub(super) type Data = (Corpus, Option<Probes>);

pub(super) fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    serde_json::from_slice(body)
        .map_err(|error| protocol(format!("the reply is not a Slotwise server's: {error}")))
}

pub(super) fn refusal(status: u16, body: &[u8]) -> Error {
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
                reply => return reply.inspect(|_| self.patience.set(self.remote.patience())),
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
        let Remote { http, base, miner, key, .. } = self.remote;
        let request = || {
            let mut request =
                http.agent.get(format!("{base}/{path}")).header("x-miner", miner.to_string());
            if let Some((key, pass)) = key.as_ref().zip(self.pass.get()) {
                let signature = key.sign(reading_message(pass.ledger_id, pass.epoch).as_bytes());
                request = request.header("x-signature", String::from(signature));
            }
            http.finish(request.call(), limit)
        };
        loop {
            let (status, body) = self.patiently(request)?;
            match (status, (status == 401).then(|| parse::<Pass>(&body))) {
                (200, _) => return Ok(Some(body)),
                (404, _) if path.contains('/') => return Ok(None),
                (_, Some(Ok(_))) if key.is_none() => return Err(Error::KeyNeeded),
                (_, Some(Ok(pass)))
                    if self.pass.replace(Some(pass)) != Some(pass) && !(self.stop)() => {}
                _ => return Err(refusal(status, &body)),
            }
        }
    }

    /// Ends early if the run is stopped.
    pub(super) fn sleep(&self, time: Duration) {
        let started = Instant::now();
        while let Some(left) = time.checked_sub(started.elapsed()).filter(|_| !(self.stop)()) {
            std::thread::sleep(left.min(PAUSE));
        }
    }

    pub(super) fn challenge(&self) -> Result<Challenge> {
        parse(&self.get("challenge", MAX_REPLY_BYTES)?.unwrap_or_default())
    }

    pub(super) fn state(&self, root: StateRoot) -> Result<Option<State>> {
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

    fn lines(&self, path: &str) -> Result<Option<(String, Withheld)>> {
        let text = self.get(path, MAX_CORPUS_BYTES)?.map(String::from_utf8).transpose();
        Ok(text.map_err(protocol)?.map(|lines| Withheld::take_from(&lines)))
    }

    /// `None` if the challenge is out of date.
    pub(super) fn data(&self, challenge: &Challenge) -> Result<Option<Data>> {
        let Some((lines, forgotten)) = self.lines(&format!("corpus/{}", challenge.content_root))?
        else {
            return Ok(None);
        };
        let source = Source::Bytes("the server's corpus".into(), lines.into_bytes().into());
        let corpus = Corpus::load(&[source], &Input::default()).map_err(protocol)?;
        // A leaf stands for its record only under the content root.
        let has_default_root =
            corpus.default_root().1 == *challenge.experience_corpus_root.as_bytes();
        if forgotten.root_with_corpus(&corpus) != challenge.content_root
            || (forgotten.is_empty() && !has_default_root)
        {
            return Err(protocol(
                "the server's corpus does not have the root that its challenge names",
            ));
        }
        if !challenge.rules.uses_probes() {
            return Ok(Some((corpus, None)));
        }
        let root = challenge
            .visible_probes_root
            .ok_or_else(|| protocol("the epoch has no visible probes to learn from"))?;
        let Some((lines, withheld)) = self.lines(&format!("probes/{root}"))? else {
            return Ok(None);
        };
        let probes = Probes::parse(lines).map_err(protocol)?;
        if withheld.root_with_probes(&probes) != root {
            return Err(protocol(
                "the server's probes do not have the root that its challenge names",
            ));
        }
        let probes = probes.without(&|id| forgotten.holds(id)).map_err(protocol)?;
        Ok(Some((corpus, Some(probes))))
    }

    pub(super) fn validator(&self, challenge: &Challenge) -> Result<Option<Validator>> {
        let Some((corpus, probes)) = self.data(challenge)? else { return Ok(None) };
        // Where hidden probes judge each patch, one far under the threshold on the visible ones
        // would only use up the cap.
        let is_exact = probes.is_none() || challenge.contest_root.is_some();
        let threshold = challenge.threshold_ppm / if is_exact { 1 } else { 2 };
        let validator = Validator::new(challenge.rules, corpus, probes.map(Into::into), None);
        Ok(Some(validator.map_err(protocol)?.with_threshold(threshold)))
    }

    /// How a contest ended. `None` until its seal.
    pub(super) fn results(&self, epoch: u64) -> Result<Option<Results>> {
        #[derive(Deserialize)]
        struct Status {
            contest: Option<Results>,
        }
        let status = self.get(&format!("epoch/{epoch}"), MAX_REPLY_BYTES)?;
        Ok(status.map(|body| parse::<Status>(&body)).transpose()?.and_then(|status| status.contest))
    }

    pub(super) fn submit(&self, challenge: &Challenge, patch: &Patch) -> Result<(u16, Vec<u8>)> {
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
}
