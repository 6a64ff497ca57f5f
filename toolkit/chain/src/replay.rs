//! Replays a registry contract's logs, and checks every hash and root that they allow.

use crate::events::{Event, layout_of};
use crate::{Error, Fault, Layout, Log, Result, logs, r5, v0};
use slotwise_shards::Address;
use slotwise_state::{State, Words};
use std::collections::{BTreeMap, BTreeSet};

/// What a replay found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Replay {
    pub layout: Layout,
    /// At the end, or where the fault stopped it.
    pub state: State,
    pub last_epoch: u64,
    /// Whether the last epoch was finalized, and not reverted.
    pub finalized: bool,
    pub reverted: Vec<u64>,
    pub fault: Option<Fault>,
    /// Doubts that do not fail the replay, such as a fault in a reverted epoch.
    pub warnings: Vec<Fault>,
}

/// The known events in order, from one contract and of one layout.
fn select(
    logs: Vec<Log>,
    address: Option<Address>,
    layout: Option<Layout>,
) -> Result<(Layout, Vec<Event>)> {
    if layout == Some(Layout::V5) {
        return Err(Error::NoWords);
    }
    let wanted = |log: &Log| {
        address.is_none_or(|address| address == log.address)
            && layout_of(log).is_some_and(|found| layout.is_none_or(|layout| layout == found))
    };
    let logs = logs::in_order(logs.into_iter().filter(wanted).collect());
    let contracts = BTreeSet::from_iter(logs.iter().map(|log| log.address));
    if contracts.len() > 1 {
        return Err(Error::SeveralContracts(Vec::from_iter(contracts)));
    }
    logs::check_positions(&logs)?;
    let events: Vec<Event> = logs.iter().map(Event::decode).collect::<Result<_>>()?;
    let first = events.first().ok_or(Error::NoKnownEvent)?;
    let layout = first.layout;
    if events.iter().any(|event| event.layout != layout) {
        return Err(Error::SeveralLayouts);
    }
    Ok((layout, events))
}

/// The state that a registry began from: all zeros if its first log says so, as `r5`'s does on Base,
/// and otherwise genesis.
pub fn first_state(
    logs: &[Log],
    address: Option<Address>,
    layout: Option<Layout>,
) -> Result<State> {
    let zero = State::new(Words::zero());
    let events = select(logs.to_vec(), address, layout)?.1;
    let named = events
        .iter()
        .filter_map(|event| Some((event.epoch, event.parent()?)))
        .min_by_key(|named| named.0);
    Ok(if named.is_some_and(|named| named.1 == zero.root()) { zero } else { State::genesis() })
}

/// Replays logs from a state. `address` and `layout` choose among the logs where they differ.
pub fn replay(
    logs: Vec<Log>,
    start: State,
    address: Option<Address>,
    layout: Option<Layout>,
) -> Result<Replay> {
    let (layout, events) = select(logs, address, layout)?;
    let mut epochs: BTreeMap<u64, Vec<Event>> = BTreeMap::new();
    for event in events {
        epochs.entry(event.epoch).or_default().push(event);
    }
    let mut replay = Replay {
        layout,
        state: start,
        last_epoch: 0,
        finalized: false,
        reverted: Vec::new(),
        fault: None,
        warnings: Vec::new(),
    };
    for (place, (epoch, events)) in epochs.into_iter().enumerate() {
        replay.last_epoch = epoch;
        replay.finalized = false;
        for attempt in events.split_inclusive(Event::reverts) {
            // A reverted attempt is played on a copy, so an epoch that builds on it has a wrong parent.
            if attempt.last().is_some_and(Event::reverts) {
                let played = v0::play(attempt, &mut replay.state.clone(), &mut replay.warnings);
                replay.warnings.extend(played.err());
                replay.reverted.push(epoch);
                continue;
            }
            let played = match layout {
                Layout::V0 => v0::play(attempt, &mut replay.state, &mut replay.warnings),
                Layout::R5 => r5::play(attempt, &mut replay.state, place == 0),
                Layout::V5 => return Err(Error::NoWords),
            };
            match played {
                Ok(finalized) => replay.finalized = finalized,
                Err(fault) => return Ok(Replay { fault: Some(fault), ..replay }),
            }
        }
    }
    Ok(replay)
}
