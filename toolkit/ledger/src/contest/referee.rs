//! Decides what a contest's entries must say. A ledger writes what it decides; an audit compares.

use super::{Contest, Entrant, Results};
use crate::arbiter::{EpochData, Judged};
use crate::epoch_state::EpochState;
use crate::{Result, Seal, SetAside};
use slotwise_corpus::{Probe, Probes};
use slotwise_shards::Address;
use slotwise_state::{Code, Patch, PatchSetRoot, State, Word};
use slotwise_validator::contest::{Field, Jury, lot};
use slotwise_validator::{Judge, SetupError, Validator};
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// The candidates whose judges are kept. Any other's is made from the parent's.
const KEPT_JUDGES: usize = 16;

pub(crate) struct Referee {
    pub(crate) data: EpochData,
    jury: Jury,
    /// How many memories were forgotten when the jury was made.
    forgotten: usize,
    parent: Option<Judge>,
    /// The last used first.
    recent: VecDeque<Judge>,
}

fn jury_of(data: &EpochData, forgotten: &BTreeSet<&str>) -> Result<Jury> {
    Ok(Jury::new(data.rules, &data.corpus, [data.visible.as_deref(), data.hidden()], forgotten)?)
}

impl Referee {
    pub(crate) fn new(data: EpochData, forgotten: &BTreeSet<&str>) -> Result<Self> {
        if data.probes.as_ref().is_none_or(|probes| probes.as_slice().is_empty()) {
            return Err(SetupError::NoProbes.into());
        }
        let jury = jury_of(&data, forgotten)?;
        Ok(Self { data, jury, forgotten: forgotten.len(), parent: None, recent: VecDeque::new() })
    }

    pub(crate) fn warning(&self) -> Option<&'static str> {
        self.jury.warning()
    }

    fn catch_up(&mut self, live: &EpochState) -> Result<()> {
        if self.forgotten != live.forgotten.len() {
            self.jury = jury_of(&self.data, &live.forgotten_ids())?;
            self.forgotten = live.forgotten.len();
            self.parent = None;
            self.recent.clear();
        }
        Ok(())
    }

    /// Judges a patch against its sender's candidate, or against the parent if it is aimed there.
    /// No hidden probe and no secret has a say.
    pub(crate) fn judge(
        &mut self,
        live: &EpochState,
        contest: &Contest,
        miner: Address,
        patch: &Patch,
    ) -> Result<Judged> {
        self.catch_up(live)?;
        let own = contest.candidates.get(&miner).filter(|own| own.root == patch.parent());
        let base =
            || own.map_or_else(|| live.state.clone(), |own| State::new(own.words(&contest.parent)));
        let mut judged = self.data.blank(live, miner, patch);
        judged.submission.root = contest.root_of(miner, &live.state);
        if own.is_none() && patch.parent() != live.state.root() {
            judged.outcome.code = Some(Code::WrongParent);
        } else if let Some(visible) = self.jury.visible() {
            let parent =
                self.parent.take().filter(|parent| parent.state().root() == live.state.root());
            let parent = self.parent.insert(parent.unwrap_or_else(|| {
                visible.clone().with_threshold(live.opening.threshold_ppm).judge(live.state.clone())
            }));
            let kept = self.recent.iter().position(|judge| judge.state().root() == patch.parent());
            let mut judge =
                kept.and_then(|at| self.recent.remove(at)).unwrap_or_else(|| parent.at(base()));
            let verdict = judge.submit(patch, None);
            judged.note(&verdict);
            judged.objection = verdict.objection();
            if verdict.accepted() {
                judged.submission.root = judge.state().root();
            }
            self.recent.push_front(judge);
            self.recent.truncate(KEPT_JUDGES);
        } else {
            // With no visible probe, nothing bears a change out.
            let applies = base().check(patch);
            judged.outcome.code = Some(applies.err().unwrap_or(Code::Unsound));
            judged.outcome.delta_ppm = applies.ok().map(|()| 0);
        }
        judged.withhold(patch);
        Ok(judged)
    }

    /// The validators of the visible probes and, once it is sealed, of those that chose and paid.
    pub(crate) fn panels(&mut self, live: &EpochState) -> Result<[Option<Validator>; 3]> {
        self.catch_up(live)?;
        let visible = self.jury.visible().cloned();
        let results = live.seal.as_ref().and_then(|seal| seal.contest.as_ref());
        let Some(results) = results.filter(|_| self.data.hidden().is_some()) else {
            return Ok([visible, None, None]);
        };
        let used = results.used_probes.iter().cloned().collect();
        let (_, [choosing, paying]) = self.jury.panels(&used, self.data.secret.reveal())?;
        Ok([visible, choosing, paying])
    }

    /// `is_used` tells the hidden probes that were ever published.
    pub(crate) fn seal(
        &mut self,
        live: &EpochState,
        contest: &Contest,
        is_used: &dyn Fn(&Probe) -> bool,
    ) -> Result<Seal> {
        self.catch_up(live)?;
        let secret = self.data.secret.reveal();
        let hidden = self.data.hidden().map_or(&[][..], Probes::as_slice);
        let used = BTreeSet::from_iter(
            hidden.iter().filter(|probe| is_used(probe)).map(|probe| probe.id().to_owned()),
        );
        let distinct =
            BTreeMap::from_iter(contest.candidates.values().map(|each| (each.root, each)));
        let candidates =
            Vec::from_iter(distinct.iter().map(|(&root, each)| (root, each.writes().collect())));
        let field = Field {
            parent: &contest.parent,
            paid: &contest.paid,
            candidates: &candidates,
            used: &used,
            secret,
        };
        let decision = self.jury.decide(field)?;

        let root = decision.winner.map_or(live.state.root(), |at| candidates[at].0);
        let senders = contest
            .candidates
            .iter()
            .filter(|(_, each)| decision.winner.is_some() && each.root == root);
        let winner = senders.max_by_key(|(miner, _)| lot(secret, "winner", miner.as_bytes()));
        let patches = winner.iter().flat_map(|(_, each)| &each.patches);
        let patch_set_root =
            PatchSetRoot::of(&Vec::from_iter(patches.map(|(_, patch)| patch.hash())));
        let entrants = contest.candidates.iter().map(|(&miner, each)| Entrant {
            miner,
            root: each.root,
            patches: each.patches.len(),
            finding: decision.findings[candidates.partition_point(|other| other.0 < each.root)]
                .clone(),
            share_ppm: 0,
            charged_ppm: 0,
            loss_ppm: 0,
        });
        let payment = decision.payment;
        let mut results = Results {
            sharing: contest.sharing,
            pays: payment.is_some(),
            fresh_questions: decision.fresh_questions,
            used_probes: used.into_iter().collect(),
            choosing_probes: decision.choosing_probes,
            winner: winner.map(|(&miner, _)| miner),
            adopted: winner.map_or_else(Vec::new, |(_, each)| each.entries()),
            paid_state_ppm: payment.map(|payment| payment.paid_ppm),
            pot_ppm: payment.map_or(0, |payment| payment.pot_ppm()),
            candidates: entrants.collect(),
        };
        results.settle(payment.map_or(0, |payment| payment.loss_ppm()), &contest.debts);
        let shares =
            BTreeMap::from_iter(results.candidates.iter().map(|each| (each.miner, each.share_ppm)));
        let mut miners = live.credits();
        for credit in &mut miners {
            credit.gain_ppm = Some(shares.get(&credit.miner).copied().unwrap_or(0));
        }
        Ok(Seal {
            epoch: live.opening.epoch,
            secret: Word::new(*secret),
            root,
            patch_set_root,
            miners,
            set_aside: payment.map(|payment| SetAside {
                probes: payment.probes,
                baseline_ppm: payment.parent_ppm,
                score_ppm: payment.adopted_ppm,
            }),
            contest: Some(results.into()),
        })
    }
}
