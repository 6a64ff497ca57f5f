//! From candidates to a winner and its pot.

use super::baseline::Baseline;
use super::canaries::{Canaries, Fall, Group, without_cells};
use super::rewording::{Reworded, Set, general_part};
use super::screening::{Allowance, allowances};
use super::wording::WORDINGS;
use super::{Finding, Harm, Panels, Reason, Sufferer, lot};
use crate::{Rules, SetupError, Validator};
use rayon::prelude::*;
use slotwise_corpus::{Corpus, Family, Probe, Probes};
use slotwise_reader::v2::BoundRanker;
use slotwise_state::{StateRoot, Word, Words};
use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

/// What a seal decides among.
#[derive(Debug, Clone, Copy)]
pub struct Field<'a> {
    pub parent: &'a Words,
    /// The last state that was paid for.
    pub paid: &'a Words,
    /// Each distinct candidate's root, and the writes that make it from the parent.
    pub candidates: &'a [(StateRoot, Vec<(usize, Word)>)],
    /// The ids of the hidden probes that were ever published.
    pub used: &'a BTreeSet<String>,
    pub secret: &'a [u8; 32],
}

impl Field<'_> {
    fn words(&self, candidate: usize) -> Words {
        let mut words = self.parent.clone();
        for &(index, word) in &self.candidates[candidate].1 {
            words[index] = word;
        }
        words
    }

    fn lot(&self, candidate: usize) -> u64 {
        lot(self.secret, "candidate", self.candidates[candidate].0.as_bytes())
    }
}

/// Scores on the probes that pay.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Payment {
    pub probes: usize,
    pub parent_ppm: i64,
    pub paid_ppm: i64,
    /// The winner's, or with none the parent's.
    pub adopted_ppm: i64,
}

impl Payment {
    /// The gain over the better of the parent and the last state that was paid for.
    pub fn pot_ppm(self) -> i64 {
        (self.adopted_ppm - self.parent_ppm.max(self.paid_ppm)).max(0)
    }

    /// What the winner itself lost.
    pub fn loss_ppm(self) -> i64 {
        (self.parent_ppm - self.adopted_ppm).max(0)
    }
}

/// What a seal decides.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Decision {
    pub fresh_questions: usize,
    pub choosing_probes: usize,
    /// For each candidate, in order.
    pub findings: Vec<Finding>,
    pub winner: Option<usize>,
    /// `None` if too few probes are fresh.
    pub payment: Option<Payment>,
}

/// An epoch's data under a ranker's rules, less all that is forgotten.
#[derive(Debug, Clone)]
pub struct Jury {
    /// Each is `None` if it has no probe.
    visible: Option<Validator>,
    hidden: Option<Validator>,
    /// The memories that the visible probes showed to be stale when the epoch opened.
    shown_stale: BTreeSet<usize>,
}

impl Jury {
    /// Forgotten memories are taken out of the corpus, so that no score depends on their words.
    pub fn new(
        rules: Rules,
        corpus: &Corpus,
        [visible, hidden]: [Option<&Probes>; 2],
        forgotten: &BTreeSet<&str>,
    ) -> Result<Self, SetupError> {
        let mut jury = Self { visible: None, hidden: None, shown_stale: BTreeSet::new() };
        let Some(corpus) = corpus.without(forgotten.iter().copied())?.map(Arc::new) else {
            return Ok(jury);
        };
        let left = |probes: Option<&Probes>| {
            let left =
                probes.map(|probes| probes.without(&|id| forgotten.contains(id))).transpose();
            left.map(|left| left.filter(|left| !left.as_slice().is_empty()).map(Arc::new))
        };
        let alone = |probes| Validator::new(rules, corpus.clone(), Some(probes), None);
        jury.visible = left(visible)?.map(alone).transpose()?;
        let beside = |probes| match &jury.visible {
            Some(visible) => visible.on_probes(probes),
            None => alone(probes),
        };
        jury.hidden = left(hidden)?.map(beside).transpose()?;
        let stale = shown_stale(visible.map_or(&[], Probes::as_slice));
        jury.shown_stale = stale.into_iter().filter_map(|id| corpus.find(id)).collect();
        Ok(jury)
    }

    /// The validator of the visible probes, which is all that a patch meets before the seal.
    pub fn visible(&self) -> Option<&Validator> {
        self.visible.as_ref()
    }

    /// What its operator should hear about the data.
    pub fn warning(&self) -> Option<&'static str> {
        [&self.hidden, &self.visible].into_iter().flatten().find_map(Validator::warning)
    }

    /// How many questions are fresh, and the validators of the probes that choose and that pay.
    /// With too few fresh ones none pays, and all the hidden probes choose, or else the visible ones.
    pub fn panels(
        &self,
        used: &BTreeSet<String>,
        secret: &[u8; 32],
    ) -> Result<(usize, [Option<Validator>; 2]), SetupError> {
        let Some((hidden, probes)) = self.hidden.as_ref().and_then(|v| Some((v, v.probes()?)))
        else {
            return Ok((0, [self.visible.clone(), None]));
        };
        let Panels { fresh, split } = Panels::new(probes, used, secret);
        let Some(split) = split else { return Ok((fresh, [Some(hidden.clone()), None])) };
        let [choosing, paying] = split.map(|probes| hidden.on_probes(probes.into()));
        Ok((fresh, [Some(choosing?), Some(paying?)]))
    }

    /// The order of the candidates plays no part.
    pub fn decide(&self, field: Field) -> Result<Decision, SetupError> {
        let (fresh_questions, [choosing, paying]) = self.panels(field.used, field.secret)?;
        let baseline = choosing.as_ref().and_then(|probes| Baseline::new(probes, field.parent));
        let Some((baseline, choosing)) = baseline.zip(choosing.as_ref()) else {
            return Ok(Decision {
                findings: vec![UNTESTED; field.candidates.len()],
                ..Decision::default()
            });
        };
        let findings = self.findings(field, (choosing, &baseline), paying.is_some())?;
        let qualifiers = (0..findings.len()).filter(|&at| findings[at].reason == Reason::Qualified);
        let winner = qualifiers.max_by_key(|&at| {
            let Finding { lower_bound_ppm, choosing_gain_ppm, .. } = findings[at];
            // Of two that do equally well, the one that changes less risks less.
            let changes = field.parent.changes_to(&field.words(at)).count();
            (lower_bound_ppm, choosing_gain_ppm, Reverse(changes), field.lot(at))
        });
        let payment = paying.map(|paying| {
            let score = |words: &Words| paying.score(words, None).ppm();
            let parent_ppm = score(field.parent);
            Payment {
                probes: paying.probes().map_or(0, |probes| probes.as_slice().len()),
                parent_ppm,
                paid_ppm: if field.paid == field.parent { parent_ppm } else { score(field.paid) },
                adopted_ppm: winner.map_or(parent_ppm, |at| score(&field.words(at))),
            }
        });
        let choosing_probes = baseline.questions.len();
        Ok(Decision { fresh_questions, choosing_probes, findings, winner, payment })
    }

    /// Each candidate's gain on the padded visible probes, and its harm on the plain ones. Both it
    /// and the parent are without cells.
    fn screen(
        &self,
        field: Field,
        parent: &BoundRanker,
    ) -> Result<Vec<(i64, Option<Harm>)>, SetupError> {
        let Some(visible) = &self.visible else {
            return Ok(vec![(0, None); field.candidates.len()]);
        };
        let spec = parent.spec();
        let plain = Baseline::new(visible, &without_cells(spec, field.parent));
        let padded = Set::new(&WORDINGS[0], visible, field.parent, field.secret)?;
        let screen = |at: usize| {
            let words = without_cells(spec, &field.words(at));
            let seen = plain.as_ref().map(|plain| plain.gains(&words));
            let gains =
                padded.as_ref().map(|padded| padded.baseline.gains(&general_part(spec, &words)));
            let harm = seen.and_then(|seen| seen.harm(|family| Sufferer::VisibleFamily { family }));
            (gains.map_or(0, |gains| gains.in_all().gain_ppm()), harm)
        };
        Ok((0..field.candidates.len()).into_par_iter().map(screen).collect())
    }

    fn findings(
        &self,
        field: Field,
        (probes, choosing): (&Validator, &Baseline),
        pays: bool,
    ) -> Result<Vec<Finding>, SetupError> {
        if field.candidates.is_empty() {
            return Ok(Vec::new());
        }
        let parent = &choosing.bound;
        let screened = self.screen(field, parent)?;
        // The visible probes are asked too, since a rare kind of query needs all the cases there are.
        let sets = [probes].into_iter().chain(self.hidden.as_ref().and(self.visible.as_ref()));
        let reworded = Reworded::new(&Vec::from_iter(sets), field.parent, field.secret)?;
        // One that the screening finds harmful takes no finalist's place.
        let entries = screened
            .iter()
            .enumerate()
            .map(|(at, (gain, harm))| (if harm.is_some() { 0 } else { *gain }, field.lot(at)));
        let allowances = allowances(&Vec::from_iter(entries));
        let canaries = Canaries::new(parent, &self.shown_stale, field.secret);
        let judge =
            |(at, ((screening_gain_ppm, seen), (finalist, allowed))): (usize, (_, Allowance))| {
                let words = field.words(at);
                let each = choosing.gains(&words);
                let (paired, harm) =
                    (each.in_all(), each.harm(|family| Sufferer::Family { family }));
                let choosing_gain_ppm = paired.gain_ppm();
                let mut harm: Option<Harm> = harm.or(seen);
                let gains = choosing_gain_ppm > 0 || (!pays && choosing_gain_ppm == 0);
                let chance_ppb = (pays && gains && harm.is_none()).then(|| paired.chance());
                let is_sure = chance_ppb.is_none_or(|chance| chance <= allowed);
                if gains && is_sure && harm.is_none() {
                    harm = reworded.clear_fall(&words).or_else(|| {
                        Some(harm_of(canaries.clear_fall(&parent.through(&words))?, parent))
                    });
                }
                let reason = match (&harm, gains, is_sure) {
                    (Some(_), ..) => Reason::Harm,
                    (None, false, _) => Reason::NoGain,
                    (None, true, false) => Reason::CouldBeChance,
                    (None, true, true) => Reason::Qualified,
                };
                Finding {
                    reason,
                    harm,
                    screening_gain_ppm,
                    finalist,
                    choosing_gain_ppm,
                    lower_bound_ppm: paired.lower_bound_ppm(),
                    chance_ppb,
                    allowed_ppb: chance_ppb.map(|_| allowed),
                }
            };
        Ok(screened.into_par_iter().zip(allowances).enumerate().map(judge).collect())
    }
}

/// With no probe left, nothing can be shown to gain.
const UNTESTED: Finding = Finding {
    reason: Reason::NoGain,
    harm: None,
    screening_gain_ppm: 0,
    finalist: false,
    choosing_gain_ppm: 0,
    lower_bound_ppm: 0,
    chance_ppb: None,
    allowed_ppb: None,
};

/// The memories that a temporal probe forbids and no probe wants.
fn shown_stale(probes: &[Probe]) -> BTreeSet<&str> {
    let temporal = probes.iter().filter(|probe| probe.family() == Family::Temporal);
    let wanted = probes.iter().flat_map(Probe::relevant).map(|(id, _)| id).collect();
    &temporal.flat_map(Probe::forbidden).collect::<BTreeSet<_>>() - &wanted
}

fn harm_of(fall: Fall, bound: &BoundRanker) -> Harm {
    let of = match fall.group {
        Group::Key(word) => Sufferer::Key { word },
        Group::Term(hash) => Sufferer::Term { hash },
        Group::Cue(hash) => Sufferer::Cue { hash },
        Group::Memory(number) => Sufferer::Memory { id: bound.index.id(number).to_owned() },
        Group::Sample => Sufferer::Sample,
    };
    Harm { of, questions: fall.questions, fall_ppm: fall.ppm() }
}
