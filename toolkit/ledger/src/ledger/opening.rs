//! Opening an epoch: its checks, its files and its entry.

use super::{Ledger, damaged};
use crate::epoch_state::EpochState;
use crate::epoch_validator::EpochValidator;
use crate::error::invalid;
use crate::files::random;
use crate::{Entry, EntryHash, Error, Event, Evidence, Opening, Result, Status, Terms};
use slotwise_corpus::Probes;
use slotwise_merkle::hex;

use slotwise_shards::Secret;
use slotwise_state::State;
use slotwise_validator::{Rules, RulesWanted};
use std::collections::BTreeMap;

impl Ledger {
    /// Opens the next epoch. Also returns warnings about the terms.
    pub fn open_epoch(&mut self, terms: &Terms) -> Result<(Status, Vec<String>)> {
        let opened = self.transact(|ledger| {
            let last = ledger.take_last_epoch()?;
            let inherited = last.as_ref().map(|last| &last.state).or(terms.state.as_ref());
            let rules = RulesWanted::from(terms.rules).choose(inherited.map(State::words), terms.probes.is_none());
            if rules.is_retired() {
                return Err(Error::RetiredRules(rules));
            }
            let state = inherited.map_or_else(|| rules.first_state(), |old| State::new(rules.adopt(old.words())));
            let signer = last.as_ref().map_or_else(|| ledger.first_key().map(|key| key.address()), |last| Ok(last.signer))?;
            let epoch = last.as_ref().map_or(1, |last| last.opening.epoch + 1);
            let secret = ledger.fresh_secret(terms)?;
            let opening = terms.opening(rules, epoch, signer, &secret, &state)?;
            if let Some(last) = last.as_ref() {
check_succession(last, terms, &opening)?;
}
            if let Some(named) =
                Rules::named_by(state.words()).filter(|&named| named != opening.rules)
            {
                return Err(invalid(format!(
                    "the state is one of {named}, not of {}",
                    opening.rules
                )));
            }
            if let Some(index) = state.words().reserved_violations().next() {
                return Err(invalid(format!("word {index} of the state has a reserved bit set")));
            }
            // This refuses data that cannot be scored, before anything is recorded.
            let judging = EpochValidator::new(
                &opening,
                terms.corpus.clone(),
                terms.probes.clone(),
                secret.clone(),
            )?;
            let mut warnings = ledger.known_probes(terms, &opening)?;
            warnings.extend(judging.validator.warning().map(str::to_owned));
            warnings.extend(inherited.is_some_and(|old| *old != state && *old != State::genesis()).then(|| {
                format!("the state was converted to {}, which keeps only its marks and spans; the rest must be mined again", opening.rules)
            }));
            warnings.extend(ledger.revivals(last.as_ref(), terms, state.words()));

            ledger.keep_data(terms, &opening, last.as_ref())?;
            ledger.files.write(&ledger.files.secret(epoch), &hex::encode(secret.reveal()))?;
            let event = Event::Open(opening.into());
            let live = match last {
                Some(mut live) => ledger.append(&mut live, event, None).map(|_| live)?,
                None => {
                    let entry = Entry::signed(ledger.key_of(signer)?, 0, EntryHash::default(), event, None);
                    ledger.database.append(&entry)?;
                    EpochState::open(&entry, BTreeMap::new()).map_err(damaged(&entry))?
                }
            };
            let status = live.status();
            Ok((live, (status, warnings)))
        })?;
        self.keep_index(terms.corpus.content_root());
        Ok(opened)
    }

    /// The live epoch's terms, for the next. A cap that is the default for its
    /// probes is left unset, so that it follows the next ones.
    pub fn carried_terms(&mut self) -> Result<Terms> {
        let live = self.take_live_epoch()?;
        let opening = &live.opening;
        let mut terms = Terms::new(self.corpus(opening)?);
        terms.probes = opening.probe_root.map(|root| self.probes(root)).transpose()?;
        terms.visible_probes =
            opening.visible_probes().map(Probes::parse).transpose()?.map(Into::into);
        terms.rules = Some(opening.rules);
        terms.shard_size = Some(opening.shard_size);
        let default = terms.opening(
            opening.rules,
            opening.epoch,
            live.signer,
            &self.secret_of(&live)?,
            &live.state,
        )?;
        terms.threshold_ppm = Some(opening.threshold_ppm);
        terms.max_submissions =
            opening.max_submissions.filter(|&chosen| Some(chosen) != default.max_submissions);
        self.live = Some(live);
        Ok(terms)
    }

    fn fresh_secret(&self, terms: &Terms) -> Result<Secret> {
        let secret = terms.secret.clone().map_or_else(|| random().map(Secret::new), Ok)?;
        let revealed = |entry: &Entry| match &entry.event {
            Event::Seal(seal) => seal.secret.as_bytes() == secret.reveal(),
            _ => false,
        };
        if terms.secret.is_some()
            && self.database.entries(Some("seal"), 0, u64::MAX)?.iter().any(revealed)
        {
            return Err(invalid("that secret was revealed by an earlier epoch"));
        }
        Ok(secret)
    }

    /// Writes the ledger's copies and reads them back, since an epoch whose data cannot be read
    /// could never be sealed.
    fn keep_data(&self, terms: &Terms, opening: &Opening, last: Option<&EpochState>) -> Result<()> {
        if self.corpus(opening).is_err() {
            let base = last.and_then(|last| self.corpus(&last.opening).ok());
            self.files.keep(&terms.corpus, base.as_deref())?;
            self.corpus(opening)?;
        }
        if let Some(probes) = &terms.probes {
            self.files.write(&self.files.data(probes.root()), &probes.to_json_lines())?;
            if self.probes(probes.root())?.root() != probes.root() {
                return Err(invalid("the probes do not read back to their root"));
            }
        }
        Ok(())
    }
}

fn check_succession(last: &EpochState, terms: &Terms, next: &Opening) -> Result<()> {
    let Opening { epoch, rules, .. } = last.opening;
    if last.seal.is_none() {
        Err(Error::StillOpen(epoch))
    } else if !rules.may_move_to(next.rules) {
        Err(invalid(format!(
            "this ledger uses the {rules} rules, and can move only to a newer ranker's; start another for {}",
            next.rules
        )))
    } else if terms.state.as_ref().is_some_and(|state| *state != last.state) {
        Err(Error::OtherState)
    } else {
        Ok(())
    }
}
