//! Opening an epoch: its checks, its files and its entry.

use super::{Ledger, damaged};
use crate::epoch_state::EpochState;
use crate::epoch_validator::EpochValidator;
use crate::error::invalid;
use crate::files::random;
use crate::{Entry, EntryHash, Event, Evidence, Opening, Result, Status, Terms};
use slotwise_corpus::Probes;
use slotwise_merkle::hex;
use slotwise_shards::Secret;
use slotwise_state::State;
use std::collections::BTreeMap;
use std::sync::Arc;

impl Ledger {
    /// Opens the next epoch. Also returns warnings about the terms.
    pub fn open_epoch(&mut self, terms: &Terms) -> Result<(Status, Vec<String>)> {
        self.transact(|ledger| {
            let last = ledger.take_last_epoch()?;
            let state = last
                .as_ref()
                .map(|last| &last.state)
                .or(terms.state.as_ref())
                .cloned()
                .unwrap_or_else(State::genesis);
            if last.is_none() && !ledger.files.key().exists() {
                ledger.files.write(&ledger.files.key(), &hex::encode(&random()?))?;
            }
            let (epoch, secret) =
                (last.as_ref().map_or(1, |last| last.opening.epoch + 1), terms.secret.clone().map_or_else(|| random().map(Secret::new), Ok)?);
let revealed = |entry: &Entry| matches!(&entry.event, Event::Seal(seal) if seal.secret.as_bytes() == secret.reveal());
if ledger.database.landmarks()?.iter().any(revealed) { return Err(invalid("that secret was revealed by an earlier epoch")); }
            let opening = terms.opening(epoch, ledger.key()?.address(), &secret, &state)?;
            last.as_ref().map_or(Ok(()), |last| check_succession(last, terms, &opening))?;
            if let Some(index) = state.words().reserved_violations().next() {
                return Err(invalid(format!("word {index} of the state has a reserved bit set")));
            }
            // This refuses data that cannot be scored, before anything is recorded.
            EpochValidator::new(&opening, terms.corpus.clone(), terms.probes.clone(), secret.clone())?;
            let warnings = ledger.doubts(terms, &opening)?;

            ledger
                .files
                .write(&ledger.files.data(opening.content_root), &terms.corpus.to_json_lines())?;
            if let Some(probes) = &terms.probes {
                ledger.files.write(&ledger.files.data(probes.root()), &probes.to_json_lines())?;
            }
            ledger.files.write(&ledger.files.secret(epoch), &hex::encode(secret.reveal()))?;
            let event = Event::Open(opening.into());
            let live = match last {
                Some(mut live) => ledger.append(&mut live, event, None).map(|_| live)?,
                None => {
                    let entry = Entry::signed(ledger.key()?, 0, EntryHash::default(), event, None);
                    ledger.database.append(&entry)?;
                    EpochState::open(&entry, BTreeMap::new()).map_err(damaged(&entry))?
                }
            };
            let status = live.status();
            Ok((live, (status, warnings)))
        })
    }

    /// Hidden probes that miners may already know.
    fn doubts(&self, terms: &Terms, opening: &Opening) -> Result<Vec<String>> {
        let Some(hidden) = terms.probes.as_ref().filter(|_| opening.has_hidden_probes()) else {
            return Ok(Vec::new());
        };
        let shared_with = |sets: &[Arc<Probes>]| {
            let known: std::collections::HashSet<_> = sets
                .iter()
                .flat_map(|set| set.as_slice())
                .map(|p| (p.scope(), p.query()))
                .collect();
            hidden
                .as_slice()
                .iter()
                .filter(|probe| known.contains(&(probe.scope(), probe.query())))
                .count()
        };
        let earlier =
            self.database.landmarks()?.into_iter().filter_map(|entry| match entry.event {
                Event::Open(opening) => self.probes(opening.probe_root?).ok(),
                _ => None,
            });
        let (reused, visible) =
            (shared_with(&Vec::from_iter(earlier)), shared_with(terms.visible_probes.as_slice()));
        let doubts = [
            (
                reused > 0,
                format!(
                    "{reused} hidden probes are reused from an earlier epoch, whose verdicts told miners about them"
                ),
            ),
            (visible > 0, format!("{visible} hidden probes are also visible")),
            (
                terms.visible_probes.is_none(),
                "with no --visible-probes, remote miners have nothing to learn from".to_owned(),
            ),
        ];
        Ok(doubts.into_iter().filter(|doubt| doubt.0).map(|doubt| doubt.1).collect())
    }
}

fn check_succession(last: &EpochState, terms: &Terms, next: &Opening) -> Result<()> {
    let Opening { epoch, rules, .. } = last.opening;
    if last.seal.is_none() {
        Err(invalid(format!("epoch {epoch} is still open; end it with `epoch seal`")))
    } else if next.rules != rules {
        Err(invalid(format!(
            "this ledger uses the {rules} rules for life; start another for {}",
            next.rules
        )))
    } else if terms.state.as_ref().is_some_and(|state| *state != last.state) {
        Err(invalid("a later epoch starts from the last one's state; drop --state"))
    } else {
        Ok(())
    }
}
