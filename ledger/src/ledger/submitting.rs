//! Judging patches and recording the verdicts.

use super::Ledger;
use crate::epoch_state::EpochState;
use crate::epoch_validator::EpochValidator;
use crate::{Entry, Error, Event, Result};
use slotwise_shards::{Address, ShardId};
use slotwise_state::{Code, Patch};

/// What a miner is told of a submission. It holds no hidden score.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// `None` if accepted. Before a `recall` epoch's seal, `S03` is given as `S02`.
    pub code: Option<Code>,
    pub shard_id: ShardId,
    /// The entry without its outcome.
    pub receipt: Entry,
    /// Whether this is the first verdict on the same patch, given again.
    pub repeated: bool,
}

impl Ledger {
    /// Judges patches in order, and records them in one durable commit. With `rebase`, each is
    /// first aimed at the live root. One past the epoch's cap is not recorded, and gets `None`.
    pub fn submit(
        &mut self,
        patches: &[(Address, Patch)],
        rebase: bool,
    ) -> Result<Vec<Option<Answer>>> {
        // Reading the corpus is slow, so it is done before other writers are locked out.
        self.consult(|_, _| ())?;
        self.transact(|ledger| {
            let mut live = ledger.take_live_epoch()?;
            if live.seal.is_some() {
                let sealed = Error::Sealed(live.opening.epoch);
                ledger.live = Some(live);
                return Err(sealed);
            }
            let mut validator = ledger.take_validator(&live)?;
            let answers = patches.iter().map(|(miner, patch)| {
                let patch =
                    if rebase { patch.clone().rebased(live.state.root()) } else { patch.clone() };
                ledger.answer(&mut live, &mut validator, *miner, &patch)
            });
            let answers = answers.collect::<Result<_>>()?;
            ledger.validator = Some(validator);
            Ok((live, answers))
        })
    }

    fn answer(
        &mut self,
        live: &mut EpochState,
        validator: &mut EpochValidator,
        miner: Address,
        patch: &Patch,
    ) -> Result<Option<Answer>> {
        let first = live.seen.get(&patch.hash()).copied();
        let entry = match first {
            Some(index) => self.database.entries(index, index + 1)?.pop(),
            None if live.is_full() => return Ok(None),
            None => {
                let draw = validator.draw(validator.shard_id(live, miner));
                let (submission, outcome) = validator.judge(live, miner, patch, &draw);
                Some(self.append(live, Event::Submit(submission), Some(outcome))?)
            }
        };
        let parts = entry.and_then(|mut entry| Some((entry.outcome.take()?, entry)));
        let (outcome, receipt) =
            parts.ok_or_else(|| Error::Damaged("a submission has lost its outcome".into()))?;
        Ok(Some(Answer {
            code: outcome.code.map(|code| live.public_code(code)),
            shard_id: outcome.shard_id,
            receipt,
            repeated: first.is_some(),
        }))
    }
}
