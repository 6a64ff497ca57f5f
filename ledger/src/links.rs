//! Checks that entries form one signed chain. It needs no data, and scores nothing.

use crate::epoch_state::{EpochState, require};
use crate::{Entry, EntryHash, Event};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};
use slotwise_corpus::{canonical_json, strict_json};
use slotwise_shards::Address;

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

/// The chain so far.
#[derive(Debug, Default)]
pub(crate) struct Links {
    pub(crate) entries: usize,
    pub(crate) id: Option<EntryHash>,
    pub(crate) signer: Option<Address>,
    pub(crate) live: Option<EpochState>,
}

impl Links {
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
                EpochState::open(entry, Default::default())?
            }
            Some(mut live) => {
                judge(&live)?;
                live.record(entry)?;
                live
            }
        };
        require(*signer == live.opening.signer, "the epoch names another signer")?;
        self.id.get_or_insert(entry.hash);
        (self.live, self.entries) = (Some(live), self.entries + 1);
        Ok(())
    }
}
