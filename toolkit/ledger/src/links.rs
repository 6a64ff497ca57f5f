//! Checks that entries form one signed chain. It needs no data, and scores nothing.

use crate::epoch_state::{EpochState, require};
use crate::trail::Trail;
use crate::{Entry, EntryHash, Event};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slotwise_corpus::{canonical_json, strict_json};
use slotwise_shards::Address;
use std::collections::HashSet;

/// An entry whose hashes hold, with its signer; or what is wrong with it.
pub(crate) type Checked = Result<(Entry, Address), String>;

pub(crate) fn check(value: &Value) -> Checked {
    let entry =
        Entry::deserialize(value).map_err(|error| format!("it is not an entry: {error}"))?;
    // Reading forgives an extra key or another spelling, which the hash would then not cover.
    let written = json!(entry);
    require(
        written == *value || canonical_json(&written) == canonical_json(value),
        "it is not written as it was hashed",
    )?;
    let signer = entry.verify()?;
    Ok((entry, signer))
}

pub(crate) fn check_lines(lines: &[String]) -> Vec<Checked> {
    lines
        .par_iter()
        .map(|line| check(&strict_json(line).map_err(|error| error.to_string())?))
        .collect()
}

/// Fails each submission whose signature is not its miner's. `id` names the ledger; with none,
/// these entries are its first.
pub(crate) fn check_miners(entries: &mut [Checked], id: Option<EntryHash>) {
    let Some(id) = id.or_else(|| Some(entries.first()?.as_ref().ok()?.0.hash)) else { return };
    entries.par_iter_mut().for_each(|checked| {
        if let Ok((Entry { event: Event::Submit(submission), .. }, _)) = checked
            && !submission.signature_holds(id)
        {
            *checked = Err("its miner did not sign it".into());
        }
    });
}

/// Names the first field in which a recorded value differs from the one that it should be.
pub(crate) fn same<T: PartialEq + Serialize>(recorded: &T, expected: &T) -> Result<(), String> {
    if recorded == expected {
        return Ok(());
    }
    let recorded = json!(recorded);
    let expected = json!(expected);
    let mut fields = [&expected, &recorded].into_iter().filter_map(|all| all.as_object()).flatten();
    let field =
        fields.find(|(name, _)| recorded[name] != expected[name]).map_or("", |field| field.0);
    Err(format!("its `{field}` is {}, but should be {}", recorded[field], expected[field]))
}

/// The chain so far.
#[derive(Debug, Default)]
pub(crate) struct Links {
    pub(crate) entries: usize,
    pub(crate) id: Option<EntryHash>,
    pub(crate) signer: Option<Address>,
    pub(crate) live: Option<EpochState>,
    trail: Trail,
}

impl Links {
    /// With `None`, any key may start it.
    pub(crate) fn signed_by(signer: Option<Address>) -> Self {
        Self { signer, ..Self::default() }
    }

    /// Adds the next entry, or says why it cannot follow. `judge` sees it before it is recorded.
    pub(crate) fn add(
        &mut self,
        (entry, signer): &(Entry, Address),
        judge: impl FnOnce(&EpochState) -> Result<(), String>,
    ) -> Result<(), String> {
        require(
            entry.index == self.entries as u64,
            "it is out of place: one is missing or they were reordered",
        )?;
        require(*signer == *self.signer.get_or_insert(*signer), "another key signed it")?;
        let live = match self.live.take() {
            None => {
                require(entry.previous == EntryHash::default(), "the first entry follows another")?;
                let live = EpochState::open(entry, Default::default())?;
                let carries_nothing = live
                    .opening
                    .contest
                    .as_ref()
                    .is_none_or(|carried| *carried == Default::default());
                require(carries_nothing, "the first contest carries on from another")?;
                live
            }
            Some(mut live) => {
                judge(&live)?;
                if let Event::Revert(recorded) = &entry.event {
                    let named =
                        HashSet::<u64>::from_iter(recorded.patches.iter().map(|patch| patch.index));
                    let expected =
                        self.trail.reversal(recorded.epoch, recorded.reason.clone(), |patch| {
                            named.contains(&patch.index)
                        });
                    same(recorded, &expected.ok_or("it reverts no patch that stands")?)?;
                }
                live.record(entry)?;
                live
            }
        };
        let is_handover = matches!(entry.event, Event::Rekey(_));
        require(is_handover || *signer == live.signer, "the epoch names another signer")?;
        self.signer = Some(live.signer);
        self.trail.record(entry);
        self.id.get_or_insert(entry.hash);
        (self.live, self.entries) = (Some(live), self.entries + 1);
        Ok(())
    }
}
