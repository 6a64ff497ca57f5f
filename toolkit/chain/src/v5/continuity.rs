//! Whether each event follows from those before it.

use super::events::{Body, Event};
use crate::Fault;
use crate::fault::require;
use alloy_primitives::B256;
use slotwise_merkle::keccak;
use slotwise_state::StateRoot;
use std::collections::BTreeMap;

const WRONG_TERMS: &str = "the core or the context is not the epoch's";

#[derive(Clone)]
struct Epoch {
    /// Unknown if the logs start part of the way in.
    start: Option<B256>,
    live: B256,
    /// The core and the context.
    terms: (B256, B256),
    next_index: u128,
    finalized: bool,
    /// The warning to give if it does not start where the epoch before ended.
    reset: Fault,
}

impl Epoch {
    /// The epoch as this event describes it, just before the event.
    fn described_by(event: &Event) -> Option<Self> {
        let (start, live, terms, next_index) = match &event.body {
            Body::ContextSet(set) => (Some(set.start), set.start, (set.core, set.context), 0),
            Body::Advanced(step) => (
                (step.index == 0).then_some(step.parent),
                step.parent,
                (step.core, step.context),
                step.index.into(),
            ),
            Body::Finalized(end) => (Some(end.start), end.root, (end.core, end.context), 0),
            Body::Committed(_) | Body::Revealed(_) => return None,
        };
        let reset = event
            .fault("the operator started this epoch from another root than the last one's".into());
        Some(Self { start, live, terms, next_index, finalized: false, reset })
    }
}

pub(super) struct Epochs {
    /// The one epoch that may lack a context event.
    lowest: Option<u64>,
    epochs: BTreeMap<u64, Epoch>,
    commitments: BTreeMap<u64, B256>,
    secrets: BTreeMap<u64, B256>,
    changed_commitments: Vec<Fault>,
}

impl Epochs {
    pub(super) fn new<'a>(events: impl Iterator<Item = &'a Event>) -> Self {
        let lowest = events
            .filter(|event| Epoch::described_by(event).is_some())
            .map(|event| event.epoch)
            .min();
        let (epochs, commitments, secrets, changed_commitments) = Default::default();
        Self { lowest, epochs, commitments, secrets, changed_commitments }
    }

    fn epoch_of(&self, event: &Event) -> Result<Epoch, String> {
        let supplied = || Epoch::described_by(event).filter(|_| self.lowest == Some(event.epoch));
        let epoch = self
            .epochs
            .get(&event.epoch)
            .cloned()
            .or_else(supplied)
            .ok_or("the epoch has no context event")?;
        require(!epoch.finalized, "the epoch is already finalized").map(|()| epoch)
    }

    pub(super) fn check(&self, event: &Event) -> Result<(), String> {
        let opens = |secret: Option<&B256>, commitment: Option<&B256>| {
            let holds = secret
                .zip(commitment)
                .is_none_or(|(secret, commitment)| *commitment == keccak(&secret.0));
            require(holds, "the secret is not the one that was committed")
        };
        match &event.body {
            Body::Committed(commitment) => opens(self.secrets.get(&event.epoch), Some(commitment)),
            Body::Revealed(secret) => opens(Some(secret), self.commitments.get(&event.epoch)),
            Body::ContextSet(_) => require(
                self.epochs
                    .get(&event.epoch)
                    .is_none_or(|epoch| epoch.next_index == 0 && !epoch.finalized),
                "the context is set after the epoch has advanced or ended",
            ),
            Body::Advanced(step) => {
                let epoch = step.transition().and_then(|_| self.epoch_of(event))?;
                require(
                    epoch.next_index == step.index.into(),
                    &format!("advance {} is due, not {}", epoch.next_index, step.index),
                )?;
                require(step.parent == epoch.live, "the parent root is not the epoch's live root")?;
                require((step.core, step.context) == epoch.terms, WRONG_TERMS)
            }
            Body::Finalized(end) => {
                let epoch = self.epoch_of(event)?;
                require(
                    epoch.start.is_none_or(|start| start == end.start),
                    "the start is not the epoch's",
                )?;
                require(end.root == epoch.live, "the final root is not the live one")?;
                require((end.core, end.context) == epoch.terms, WRONG_TERMS)
            }
        }
    }

    /// The event must have passed its check.
    pub(super) fn apply(&mut self, event: &Event) {
        let before = self.epoch_of(event).ok();
        let after = match &event.body {
            Body::Committed(commitment) => {
                let earlier = self.commitments.insert(event.epoch, *commitment);
                let changed = earlier
                    .filter(|earlier| earlier != commitment)
                    .map(|_| event.fault("the operator replaced this epoch's commitment".into()));
                return self.changed_commitments.extend(changed);
            }
            Body::Revealed(secret) => return self.secrets.extend([(event.epoch, *secret)]),
            Body::ContextSet(_) => Epoch::described_by(event),
            Body::Advanced(step) => before.map(|epoch| Epoch {
                live: step.root,
                next_index: epoch.next_index + 1,
                ..epoch
            }),
            Body::Finalized(_) => before.map(|epoch| Epoch { finalized: true, ..epoch }),
        };
        self.epochs.extend(after.map(|epoch| (event.epoch, epoch)));
    }

    /// The highest epoch, its live root, and whether it is finalized.
    pub(super) fn last(&self) -> Option<(u64, StateRoot, bool)> {
        self.epochs
            .last_key_value()
            .map(|(&number, epoch)| (number, StateRoot::new(epoch.live.0), epoch.finalized))
    }

    pub(super) fn warnings(&self) -> Vec<Fault> {
        let pairs = self.epochs.values().zip(self.epochs.values().skip(1));
        pairs
            .filter(|(before, epoch)| epoch.start != Some(before.live))
            .map(|(_, epoch)| epoch.reset.clone())
            .chain(self.changed_commitments.iter().cloned())
            .collect()
    }

    /// What the logs state, and give nothing to check by.
    pub(super) fn unchecked(&self) -> Vec<String> {
        let first = self.epochs.first_key_value().and_then(|(number, epoch)| match epoch.start {
            None => Some(format!(
                "the start of epoch {number}, since the logs begin part of the way in"
            )),
            Some(start) if epoch.next_index == 0 && start != epoch.live => Some(format!(
                "the final root of epoch {number}, since its advances are not among the logs"
            )),
            Some(_) => None,
        });
        let secrets = self.secrets.keys().filter(|number| !self.commitments.contains_key(number));
        let secrets = secrets.map(|number| {
            format!("the secret of epoch {number}, since its commitment is not among the logs")
        });
        first.into_iter().chain(secrets).collect()
    }
}
