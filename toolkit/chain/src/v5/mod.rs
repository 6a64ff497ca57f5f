//! The `v5` layout, whose state is a JSON *frontier* that names miners' modules by hash.
//!
//! Logs show the order of the roots. With the objects that they name, each root is rebuilt and each
//! verdict's arithmetic is checked. No module is run.

mod admission;
mod advance;
mod continuity;
mod events;
mod floors;
mod json;
mod objects;

pub use admission::{Admission, Class, Partition, admission};
pub(crate) use events::{is_known, topics};

use crate::{Error, Fault, Log, Result, logs};
use continuity::Epochs;
use events::{Body, Event};
use objects::{Objects, Stop};
use slotwise_state::StateRoot;
use std::collections::HashSet;
use std::path::Path;

/// What a replay found.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Replay {
    /// The last epoch's live root: at the end, or where the fault stopped it.
    pub root: StateRoot,
    /// Whether that root was rebuilt from an advance's objects. If not, it is only what the logs say.
    pub root_rebuilt: bool,
    pub last_epoch: u64,
    /// Whether the last epoch was finalized.
    pub finalized: bool,
    pub advances: usize,
    /// The advances whose admission was checked. That check is experimental.
    pub admissions: usize,
    pub fault: Option<Fault>,
    /// Doubts that do not fail the replay.
    pub warnings: Vec<Fault>,
    /// What was taken on trust.
    pub unchecked: Vec<String>,
}

/// Replays the three contracts' logs. `objects` is a folder of files that are named by their roots.
pub fn replay(logs: Vec<Log>, objects: Option<&Path>) -> Result<Replay> {
    let logs = logs::in_order(logs.into_iter().filter(is_known).collect());
    logs::check_positions(&logs)?;
    let mut objects = objects.map(Objects::open).transpose()?;
    let events = Vec::from_iter(logs.iter().map(Event::decode));
    let mut epochs = Epochs::new(events.iter().flatten());
    let mut advances = 0;
    let mut admissions = 0;
    let mut fault = None;
    let mut rebuilt = HashSet::new();
    for event in &events {
        let mut step = |event: &Event| {
            epochs.check(event)?;
            if let Body::Advanced(advance) = &event.body {
                let admitted =
                    objects.as_mut().map(|objects| advance::check(advance, objects)).transpose()?;
                advances += 1;
                admissions += usize::from(admitted == Some(true));
                if admitted.is_some() {
                    rebuilt.insert(advance.root.0);
                }
            }
            epochs.apply(event);
            Ok(())
        };
        fault = match event.as_ref().map(|event| (event, step(event))) {
            Ok((_, Ok(()))) => continue,
            Ok((_, Err(Stop::Error(error)))) => return Err(error),
            Ok((event, Err(Stop::Fault(reason)))) => Some(event.fault(reason)),
            Err(fault) => Some(fault.clone()),
        };
        break;
    }
    let stopped = fault.as_ref().map(|fault| (fault.epoch, StateRoot::default(), false));
    let (last_epoch, root, finalized) = epochs.last().or(stopped).ok_or(Error::NoKnownEvent)?;
    let mut unchecked = epochs.unchecked();
    unchecked.extend(objects.map_or_else(
        || {
            vec![
                "every object, since none was given: no root was rebuilt, and no admission checked"
                    .to_owned(),
            ]
        },
        Objects::into_unchecked,
    ));
    unchecked.push("whether the published measurements are true; receipts, credits and policies; what manifests say".to_owned());
    Ok(Replay {
        root,
        root_rebuilt: rebuilt.contains(root.as_bytes()),
        last_epoch,
        finalized,
        advances,
        admissions,
        fault,
        warnings: epochs.warnings(),
        unchecked,
    })
}
