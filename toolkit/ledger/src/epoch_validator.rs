//! The live protocol, in which an accepted patch moves the root at once. It judges `v0` epochs,
//! and the `recall` epochs that formats 1 and 2 opened.

use crate::arbiter::{EpochData, Judged};
use crate::epoch_state::EpochState;
use crate::{Opening, Result, Seal, SetAside};
use slotwise_corpus::Probes;
use slotwise_shards::{Address, Secret, Shard, ShardId, percentile};
use slotwise_state::{Patch, Word};
use slotwise_validator::{Draw, Judge, Validator};
use std::num::NonZeroUsize;
use std::sync::Arc;

const SET_ASIDE_PERCENT: u8 = 20;

/// The probes that judge, and those that the secret sets aside.
fn divide(opening: &Opening, probes: &Probes, secret: &Secret) -> (Probes, Probes) {
    let judges = |probe: &_| {
        percentile(secret.reveal(), slotwise_corpus::Probe::query(probe)) >= SET_ASIDE_PERCENT
    };
    let sets_aside = opening.has_hidden_probes() && probes.as_slice().iter().any(judges);
    probes.partition(|probe| !sets_aside || judges(probe))
}

pub(crate) struct EpochValidator {
    pub(crate) data: EpochData,
    shard_size: NonZeroUsize,
    pub(crate) validator: Validator,
    aside: Option<(Validator, usize)>,
    /// At the live state, with this many memories forgotten.
    judge: Option<(Judge, usize)>,
}

impl EpochValidator {
    pub(crate) fn new(opening: &Opening, data: EpochData) -> Result<Self> {
        let EpochData { corpus, probes, visible, secret, .. } = &data;
        let (judging, aside) = probes.as_ref().map(|all| divide(opening, all, secret)).unzip();
        let evidence = visible.as_ref().or(probes.as_ref()).cloned();
        let validator =
            Validator::new(opening.rules, corpus.clone(), judging.map(Arc::new), evidence)?;
        let aside = match aside.map(|aside| (aside.as_slice().len(), aside)) {
            Some((count @ 1.., aside)) => Some((validator.on_probes(aside.into())?, count)),
            _ => None,
        };
        let validator = validator.with_threshold(opening.threshold_ppm);
        Ok(Self { data, shard_size: opening.shard_size, validator, aside, judge: None })
    }

    /// The validator that judges, and the one of the probes set aside, knowing what is forgotten.
    fn validators(&self, live: &EpochState) -> (Validator, Option<Validator>) {
        let forgotten =
            Vec::from_iter(live.forgotten.keys().filter_map(|id| self.validator.corpus().find(id)));
        (
            self.validator.forgetting(&forgotten),
            self.aside.as_ref().map(|aside| aside.0.forgetting(&forgotten)),
        )
    }

    /// The validators of what is public and, once it is sealed, of the hidden probes that judged and
    /// of those set aside.
    pub(crate) fn panels(&self, live: &EpochState) -> [Option<Validator>; 3] {
        let (judging, aside) = self.validators(live);
        let is_public = !self.data.rules.uses_probes() || self.data.visible.is_some();
        let is_shown = live.seal.is_some() && live.opening.has_hidden_probes();
        [
            is_public.then(|| judging.visible_only()),
            is_shown.then_some(judging),
            aside.filter(|_| is_shown),
        ]
    }

    pub(crate) fn draw(&self, id: ShardId) -> Draw {
        self.validator.draw(&Shard::new(id, self.shard_size))
    }

    pub(crate) fn judge(
        &mut self,
        live: &EpochState,
        miner: Address,
        patch: &Patch,
        draw: Option<&Draw>,
    ) -> Judged {
        let mut judged = self.data.blank(live, miner, patch);
        let drawn = draw.is_none().then(|| self.draw(judged.outcome.shard_id));
        let is_live = |(judge, forgotten): &(Judge, usize)| {
            (judge.state().root(), *forgotten) == (live.state.root(), live.forgotten.len())
        };
        let kept = self.judge.take().filter(is_live).map(|kept| kept.0);
        let mut judge = kept.unwrap_or_else(|| self.validators(live).0.judge(live.state.clone()));
        let before = judge.score_ppm(None);
        judged.note(&judge.submit(patch, draw.or(drawn.as_ref())));
        judged.submission.root = judge.state().root();
        judged.outcome.gain_ppm = judge.score_ppm(None) - before;
        self.judge = Some((judge, live.forgotten.len()));
        judged
    }

    pub(crate) fn seal(&self, live: &EpochState) -> Seal {
        let set_aside =
            self.validators(live).1.zip(self.aside.as_ref()).map(|(validator, &(_, probes))| {
                let [baseline_ppm, score_ppm] = [&live.start, live.state.words()]
                    .map(|words| validator.score(words, None).ppm());
                SetAside { probes, baseline_ppm, score_ppm }
            });
        Seal {
            epoch: self.data.epoch,
            secret: Word::new(*self.data.secret.reveal()),
            root: live.state.root(),
            patch_set_root: live.patch_set_root(),
            miners: live.credits(),
            set_aside,
            contest: None,
        }
    }
}
