//! Mines against a server's live state, knowing only its URL.

mod by_hand;
mod client;
mod entering;
mod mining;
pub(crate) mod protocol;

pub use by_hand::RemoteEpoch;

use crate::error::protocol;
use crate::{Error, Result};
use client::Run;
use mining::Miner;
use slotwise_io::Http;
use slotwise_ledger::{Entrant, Results, SigningKey};
use slotwise_miner::Options;
use slotwise_shards::Address;
use slotwise_state::StateRoot;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(60);
/// A server that has never answered is more likely a wrong URL than a restart.
const FIRST_PATIENCE: Duration = Duration::from_secs(10);

/// Something that happened, for the person watching.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// The server cannot be reached, or will not have this miner; the text says why.
    Waiting(String),
    /// The run so far, after a verdict.
    Judged(RemoteRun),
    /// A search starts in this epoch.
    Searching(u64),
    /// A follower has nothing to do for now. The run so far says why.
    Resting(RemoteRun),
    /// A contest that this miner entered has been sealed.
    Fared(Fared),
}

/// How a miner's candidate fared at a seal.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Fared {
    pub epoch: u64,
    pub share_ppm: i64,
    /// How and why, for people.
    pub story: String,
    /// `None` if it had no candidate at the seal.
    pub candidate: Option<Entrant>,
}

impl Fared {
    fn new(epoch: u64, results: &Results, miner: Address) -> Self {
        let candidate = results.of(miner).cloned();
        let mut story = candidate.as_ref().map_or_else(
            || "The miner had no candidate at the seal.".into(),
            |own| results.story(own),
        );
        if !results.pays {
            story += " The epoch had too few fresh probes to pay anyone.";
        }
        Self {
            epoch,
            share_ppm: candidate.as_ref().map_or(0, |own| own.share_ppm),
            story,
            candidate,
        }
    }
}

/// What a run achieved.
#[derive(Debug, Clone, PartialEq, Default, serde::Serialize)]
#[non_exhaustive]
pub struct RemoteRun {
    /// Patches credited to this miner.
    pub accepted: usize,
    pub refused: usize,
    /// The live root at the end, or in an open contest that of the miner's candidate.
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
    patience: Option<Duration>,
    follows: bool,
}

impl Remote {
    /// With a key, each submission is signed, and each read that the server wants signed.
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
            patience: None,
            follows: false,
        })
    }

    /// How long to wait for a server that has gone away. The default is a minute, and for a
    /// follower there is no limit.
    #[must_use]
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience: Some(patience), ..self }
    }

    /// Makes [`Remote::mine`] go on through epochs and restarts, until it is stopped.
    #[must_use]
    pub fn following(self) -> Self {
        Self { follows: true, ..self }
    }

    fn patience(&self) -> Duration {
        self.patience.unwrap_or(if self.follows { Duration::MAX } else { PATIENCE })
    }

    /// Mines until nothing gains, the epoch ends, or `stop` says so. `options` control the search;
    /// if that is cut short, what it found is still submitted.
    pub fn mine(
        &self,
        options: Options,
        stop: &dyn Fn() -> bool,
        tell: &dyn Fn(Notice),
    ) -> Result<RemoteRun> {
        let patience =
            if self.follows { self.patience() } else { self.patience().min(FIRST_PATIENCE) };
        let mut miner = Miner::new(
            Run { remote: self, stop, tell, patience: patience.into(), pass: None.into() },
            options,
        );
        match if self.follows { miner.follow() } else { miner.mine() } {
            Err(Error::Unreachable(..)) if stop() => {
                Ok(RemoteRun { ended: "stopped", ..miner.report })
            }
            ended => Ok(RemoteRun { ended: ended?, ..miner.report }),
        }
    }
}
