//! Who may submit and read, and how often.

use crate::rate::Limiter;
use crate::{Result, ServerSettings};
use axum::http::StatusCode;
use slotwise_jobs::{internal::Admission, read_addresses};
use slotwise_serve::{Refusal, Reply};
use slotwise_shards::Address;
use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) struct Gate {
    pub(crate) require_signatures: bool,
    /// Whether its operator declared it open to anyone.
    is_declared_open: bool,
    pub(crate) max_per_miner: Option<NonZeroU32>,
    /// The file of allowed addresses, and what it last held.
    allowed: Option<(PathBuf, Mutex<BTreeSet<Address>>)>,
    limiter: Mutex<Limiter>,
}

impl Gate {
    pub(crate) fn new(settings: &ServerSettings) -> Self {
        Self {
            require_signatures: settings.needs_signatures(),
            is_declared_open: settings.open,
            max_per_miner: settings.max_per_miner,
            allowed: None,
            limiter: Limiter::new(settings.rate).into(),
        }
    }

    /// Without a signature anyone could claim an allowed address.
    pub(crate) fn allow_only(&mut self, file: PathBuf) -> Result<()> {
        let addresses = read_addresses(&file)?;
        if addresses.is_empty() {
            tracing::warn!("{} holds no address, so no one may submit", file.display());
        }
        self.allowed = Some((file, addresses.into()));
        self.require_signatures = true;
        Ok(())
    }

    /// After an error the list is as it was.
    pub(crate) fn read_list_again(&self) -> Result<()> {
        if let Some((file, addresses)) = &self.allowed {
            let new = read_addresses(file)?;
            *locked(addresses) = new;
        }
        Ok(())
    }

    /// Whether strangers can reach it, though its operator has not said what to do about them.
    pub(crate) fn is_undecided(&self) -> bool {
        self.require_signatures && self.allowed.is_none() && !self.is_declared_open
    }

    /// Whether one party could enter under many addresses.
    pub(crate) fn is_open(&self) -> bool {
        self.is_declared_open || self.is_undecided()
    }

    fn allows(&self, miner: Address) -> bool {
        self.allowed.as_ref().is_none_or(|(_, addresses)| locked(addresses).contains(&miner))
    }

    pub(crate) fn admission(&self, miner: Address) -> Admission {
        Admission {
            signature_required: self.require_signatures,
            allowed: Some(self.allows(miner)),
            max_per_miner: self.max_per_miner,
        }
    }

    pub(crate) fn check_list(&self, miner: Address) -> Reply<()> {
        let refusal = || {
            Refusal::new(
                StatusCode::FORBIDDEN,
                "NOT_ALLOWED",
                format!("{miner} is not among the allowed miners"),
            )
        };
        self.allows(miner).then_some(()).ok_or_else(refusal)
    }

    pub(crate) fn check_rate(&self, miner: Address) -> Reply<()> {
        let refusal = || {
            Refusal::new(
                StatusCode::TOO_MANY_REQUESTS,
                "RATE_LIMITED",
                "too many submissions; wait a second",
            )
        };
        locked(&self.limiter).admits(miner, Instant::now()).then_some(()).ok_or_else(refusal)
    }
}
