//! Opening an epoch: its checks, its files and its entry.

use super::{Ledger, damaged};
use crate::arbiter::{Arbiter, EpochData};
use crate::epoch_state::EpochState;
use crate::error::invalid;
use crate::files::random;
use crate::{Entry, EntryHash, Error, Event, Opening, Result, Status, Terms};
use slotwise_corpus::Probes;
use slotwise_merkle::hex;

use slotwise_shards::Secret;
use slotwise_state::State;
use slotwise_validator::contest::detectable_gain_ppm;
use slotwise_validator::{Rules, RulesWanted};
use std::collections::{BTreeMap, BTreeSet};

impl Ledger {
    /// Opens the next epoch, without what is forgotten. Also returns warnings about the terms.
    pub fn open_epoch(&mut self, terms: &Terms) -> Result<(Status, Vec<String>)> {
        let (opened, corpus) = self.transact(|ledger| {
            let last = ledger.take_last_epoch()?;
            let kept =
                terms.without(&last.as_ref().map(EpochState::forgotten_ids).unwrap_or_default())?;
            let (live, mut opened) = ledger.open_after(last, &kept)?;
            if let left_out @ 1.. = terms.corpus.count() - kept.corpus.count() {
                opened.1.push(format!(
                    "{left_out} forgotten memories are left out of the corpus and its probes"
                ));
            }
            Ok((live, (opened, kept.corpus.content_root())))
        })?;
        self.keep_index(corpus);
        Ok(opened)
    }

    fn open_after(
        &mut self,
        last: Option<EpochState>,
        terms: &Terms,
    ) -> Result<(EpochState, (Status, Vec<String>))> {
        let inherited = last.as_ref().map(|last| &last.state).or(terms.state.as_ref());
        let rules = RulesWanted::from(terms.rules)
            .choose(inherited.map(State::words), terms.probes.is_none());
        if rules.is_retired() {
            return Err(Error::RetiredRules(rules));
        }
        let state = inherited
            .map_or_else(|| rules.first_state(), |old| State::new(rules.adopt(old.words())));
        let signer = last
            .as_ref()
            .map_or_else(|| self.first_key().map(|key| key.address()), |last| Ok(last.signer))?;
        let secret = self.fresh_secret(terms)?;
        let opening = terms.opening(rules, last.as_ref(), signer, &secret, &state)?;
        if let Some(last) = last.as_ref() {
            check_succession(last, terms, &opening)?;
        }
        if let Some(named) = Rules::named_by(state.words()).filter(|&named| named != rules) {
            return Err(invalid(format!("the state is one of {named}, not of {rules}")));
        }
        if let Some(index) = state.words().reserved_violations().next() {
            return Err(invalid(format!("word {index} of the state has a reserved bit set")));
        }
        // This refuses data that cannot be scored, before anything is recorded.
        let data =
            EpochData::new(&opening, terms.corpus.clone(), terms.probes.clone(), secret.clone())?;
        let arbiter = Arbiter::new(&opening, data, &BTreeSet::new())?;
        let (fresh, mut warnings) = self.fresh_questions(terms, &opening)?;
        warnings.extend(arbiter.warning().map(str::to_owned));
        if inherited.is_some_and(|old| *old != state && *old != State::genesis()) {
            warnings.push(format!("the state was converted to {rules}, which keeps only its marks and spans; the rest must be mined again"));
        }
        warnings.extend(self.revivals(last.as_ref(), terms, state.words()));

        self.keep_data(terms, &opening, last.as_ref())?;
        self.files.write(&self.files.secret(opening.epoch), &hex::encode(secret.reveal()))?;
        let event = Event::Open(opening.into());
        let live = match last {
            Some(mut live) => self.append(&mut live, event, None).map(|_| live)?,
            None => {
                let entry =
                    Entry::signed(self.key_of(signer)?, 0, EntryHash::default(), event, None);
                self.database.append(&entry)?;
                EpochState::open(&entry, BTreeMap::new()).map_err(damaged(&entry))?
            }
        };
        let status = Status { detectable_gain_ppm: detectable_gain_ppm(fresh), ..live.status() };
        Ok((live, (status, warnings)))
    }

    /// The live epoch's terms, for the next. A cap on all miners together is no cap for each.
    pub fn carried_terms(&mut self) -> Result<Terms> {
        let opening = self.snapshot()?.opening().clone();
        let mut terms = Terms::new(self.corpus(&opening)?);
        terms.probes = opening.probe_root.map(|root| self.probes(root)).transpose()?;
        terms.visible_probes =
            opening.visible_probes().map(Probes::parse).transpose()?.map(Into::into);
        terms.rules = Some(opening.rules);
        terms.shard_size = Some(opening.shard_size);
        terms.threshold_ppm = Some(opening.threshold_ppm);
        let means_the_same = opening.contest.is_some() == opening.rules.ranker().is_some();
        terms.max_submissions = opening.max_submissions.filter(|_| means_the_same);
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
