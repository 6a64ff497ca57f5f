//! Fetching from a server and submitting to it, with patience.

use super::protocol::Challenge;
use super::{Notice, Remote};
use crate::error::protocol;
use crate::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use slotwise_corpus::{Corpus, Input, Probes, Source};
use slotwise_io::HttpError;
use slotwise_ledger::submission_message;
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
}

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

    pub(super) fn validator(&self, challenge: &Challenge) -> Result<Option<Validator>> {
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
