//! Judging patches and recording the verdicts.

use super::Ledger;
use crate::arbiter::Arbiter;
use crate::epoch_state::EpochState;
use crate::{Entry, Error, Event, Offer, Result, Unrecorded};
use slotwise_shards::{Address, ShardId};
use slotwise_state::{Code, Patch};
use slotwise_validator::Objection;

/// What a miner is told of a submission. It holds no hidden score.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// `None` if accepted. Before a `recall` epoch's seal, `S03` is given as `S02`.
    pub code: Option<Code>,
    /// In a contest, the word and the rule behind a refusal that is not a repeat.
    pub objection: Option<Objection>,
    pub shard_id: ShardId,
    /// The entry without its outcome.
    pub receipt: Entry,
    /// Whether this is the first verdict on the same patch, given again.
    pub repeated: bool,
}

type Ruling = std::result::Result<Answer, Unrecorded>;

/// Why a patch that the epoch has not seen will not be recorded.
fn bar(live: &EpochState, offer: &Offer, per_miner: Option<u32>) -> Option<Unrecorded> {
    if live.is_full() {
        Some(Unrecorded::EpochFull)
    } else if live.has_reached_cap(offer.miner)
        || per_miner.is_some_and(|cap| live.counted_of(offer.miner) >= cap)
    {
        Some(Unrecorded::MinerFull)
    } else if live.contest.is_some() {
        None
    } else {
        let code = live.state.check(&offer.patch).err();
        code.filter(|_| !live.records_inapplicable()).map(Unrecorded::Inapplicable)
    }
}

impl Ledger {
    /// Judges patches in order, and records them in one durable commit. With `rebase`, each is
    /// first aimed at the live root, or its miner's candidate. One that is not recorded gets `None`: it is past the epoch's
    /// cap or its limit on patches that do not apply, or it repeats one that was reverted.
    pub fn submit(
        &mut self,
        patches: &[(Address, Patch)],
        rebase: bool,
    ) -> Result<Vec<Option<Answer>>> {
        let offers = patches.iter().map(|(miner, patch)| Offer::new(*miner, patch.clone()));
        Ok(self.take(offers.collect(), rebase, None)?.into_iter().map(Ruling::ok).collect())
    }

    /// As [`Ledger::submit`], with a cap for each miner. A signed patch is never rebased.
    pub fn take(
        &mut self,
        offers: Vec<Offer>,
        rebase: bool,
        per_miner: Option<u32>,
    ) -> Result<Vec<Ruling>> {
        // Reading the corpus is slow, so it is done before other writers are locked out.
        self.consult(|live, _| live.require_open())??;
        self.transact(|ledger| {
            let mut live = ledger.take_live_epoch()?;
            live.require_open()?;
            let mut validator = ledger.take_validator(&live)?;
            let rulings = offers.into_iter().map(|mut offer| {
                if rebase && offer.signed.is_none() {
                    offer.patch = offer.patch.rebased(live.root_for(offer.miner));
                }
                ledger.rule(&mut live, &mut validator, &offer, per_miner)
            });
            let rulings = rulings.collect::<Result<_>>()?;
            ledger.validator = Some(validator);
            Ok((live, rulings))
        })
    }

    fn rule(
        &mut self,
        live: &mut EpochState,
        validator: &mut Arbiter,
        offer: &Offer,
        per_miner: Option<u32>,
    ) -> Result<Ruling> {
        if offer.signed.is_some_and(|(epoch, _)| epoch != live.opening.epoch) {
            return Ok(Err(Unrecorded::Late));
        }
        let first = live.seen.get(&live.sighting(offer.miner, offer.patch.hash())).copied();
        let mut objection = None;
        let mut receipt = match (first, bar(live, offer, per_miner)) {
            (Some(index), _) => self.database.entry(index)?,
            (None, Some(why)) => return Ok(Err(why)),
            (None, None) => {
                let mut judged = validator.judge(live, offer.miner, &offer.patch, None)?;
                if let Some(code) = judged.outcome.code.filter(|_| !judged.applies()) {
                    if live.contest.is_some() {
                        return Ok(Err(Unrecorded::Inapplicable(code)));
                    }
                    judged.withhold(&offer.patch);
                }
                judged.submission.signature = offer.signed.map(|signed| signed.1);
                judged.submission.open = offer.is_open && live.contest.is_some();
                objection = judged.objection;
                self.append(live, Event::Submit(judged.submission), Some(judged.outcome))?
            }
        };
        let outcome = receipt
            .outcome
            .take()
            .ok_or_else(|| Error::Damaged("a submission has lost its outcome".into()))?;
        if outcome.code.is_none() && !live.gains.contains_key(&receipt.index) {
            return Ok(Err(Unrecorded::Reverted));
        }
        let is_dropped =
            live.contest.as_ref().is_some_and(|contest| !contest.holds(offer.miner, receipt.index));
        if outcome.code.is_none() && is_dropped {
            return Ok(Err(Unrecorded::Replaced));
        }
        Ok(Ok(Answer {
            objection,
            code: outcome.code.map(|code| live.public_code(code)),
            shard_id: outcome.shard_id,
            receipt,
            repeated: first.is_some(),
        }))
    }
}

impl EpochState {
    fn require_open(&self) -> Result<()> {
        match &self.seal {
            Some(seal) => Err(Error::Sealed(seal.epoch)),
            None => Ok(()),
        }
    }
}
