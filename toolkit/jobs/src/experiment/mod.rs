//! Mining over several splits, to see what it gains on probes that it never saw.

mod files;
mod parts;

use crate::compare::between;
use crate::error::invalid;
use crate::{Error, Result, Scorer, ScoringOptions, mine, split_probes, split_probes_by_answer};
use serde::{Deserialize, Serialize};
use slotwise_corpus::{ContentRoot, Probe, Probes};
use slotwise_merkle::keccak_joined;
use slotwise_miner::{Control, Options, Progress};
use slotwise_state::{State, StateRoot};
use slotwise_validator::{Rules, RulesWanted, Score};
use std::collections::BTreeSet;
use std::path::PathBuf;

const FORMAT: u32 = 2;
const MAX_SPLITS: usize = 1000;

/// What to try. The same plan and data give the same figures on any machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ExperimentPlan {
    pub splits: usize,
    pub hidden_percent: u8,
    /// Whether probes that share an answer stay on one side.
    #[serde(default)]
    pub by_answer: bool,
    /// The percentages of the visible probes to mine on, besides all of them.
    pub shares: Vec<u8>,
    /// Whether each part of the mined state is switched off in turn.
    pub parts: bool,
    /// Chooses the splits, and is the miner's seed.
    pub seed: u64,
    pub effort: u8,
}

impl Default for ExperimentPlan {
    fn default() -> Self {
        let Options { seed, effort, .. } = Options::default();
        Self {
            splits: 5,
            hidden_percent: 30,
            by_answer: false,
            shares: vec![25, 50],
            parts: true,
            seed,
            effort,
        }
    }
}

/// Which state a trial measured.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Variant {
    Start,
    /// Mined on this percentage of the visible probes.
    Mined {
        share: u8,
    },
    /// Mined on all of them, with one part put back to the start's.
    Without {
        part: String,
    },
    /// The baseline: BM25 on the same terms, with nothing fitted.
    Bm25,
}

impl std::fmt::Display for Variant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Start => write!(f, "start"),
            Self::Mined { share: 100 } => write!(f, "mined"),
            Self::Mined { share } => write!(f, "mined on {share}%"),
            Self::Without { part } => write!(f, "without {part}"),
            Self::Bm25 => write!(f, "BM25"),
        }
    }
}

/// One state on one split's hidden probes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trial {
    /// From 1.
    pub split: usize,
    #[serde(flatten)]
    pub variant: Variant,
    /// The probes that it was mined on.
    pub visible_probes: usize,
    pub hidden_probes: usize,
    pub score_ppm: i64,
    /// Against the start, with a paired 95% interval.
    pub delta_ppm: i64,
    pub low_ppm: Option<i64>,
    pub high_ppm: Option<i64>,
    /// The gain that the miner expected.
    pub expected_ppm: Option<i64>,
    pub root: StateRoot,
    /// Over the answerable probes, to six places. A manifest of format 1 has neither.
    pub ndcg_at_10: Option<f64>,
    pub recall_at_10: Option<f64>,
}

/// How to make one split again with [`split_probes`] or [`split_probes_by_answer`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SplitRecord {
    pub salt: String,
    pub visible_root: ContentRoot,
    pub hidden_root: ContentRoot,
}

/// One variant over all the splits. Splits share probes, so it has a range and no interval.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct VariantMean {
    #[serde(flatten)]
    pub variant: Variant,
    pub score_ppm: i64,
    pub delta_ppm: i64,
    pub least_delta_ppm: i64,
    pub most_delta_ppm: i64,
    pub ndcg_at_10: Option<f64>,
    pub recall_at_10: Option<f64>,
}

/// A finished experiment. As JSON it is the manifest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Experiment {
    format: u32,
    /// The release that ran it. Another may mine differently.
    pub slotwise: String,
    pub rules: Rules,
    pub corpus_root: ContentRoot,
    pub probes_root: ContentRoot,
    pub start_root: StateRoot,
    /// Where a rerun may look for the data.
    pub corpus_paths: Vec<PathBuf>,
    pub probes_path: Option<PathBuf>,
    pub plan: ExperimentPlan,
    pub splits: Vec<SplitRecord>,
    pub trials: Vec<Trial>,
    #[serde(skip, default = "State::genesis")]
    start: State,
}

impl ExperimentPlan {
    fn check(&self) -> Result<()> {
        if !(1..=MAX_SPLITS).contains(&self.splits) {
            Err(invalid(format!("an experiment has from 1 to {MAX_SPLITS} splits")))
        } else if !(1..100).contains(&self.hidden_percent) {
            Err(invalid("from 1 to 99 percent of the probes can be hidden"))
        } else if self.shares.iter().any(|share| !(1..=100).contains(share)) {
            Err(invalid("a share is a percentage from 1 to 100"))
        } else {
            Ok(())
        }
    }
}

/// So that it reads back from a manifest as it was.
fn six_places(mean: f64) -> f64 {
    (mean * 1e6).round() / 1e6
}

/// Mines on the visible side of each split, and measures on the hidden side. It fails with
/// [`Error::Stopped`] if `control` ends it, since half a search would not be reproducible.
pub fn experiment(
    options: &ScoringOptions,
    start: &State,
    plan: &ExperimentPlan,
    control: Control,
) -> Result<Experiment> {
    plan.check()?;
    if options.visible_probes.is_some()
        || options.shard_id.is_some()
        || options.threshold_ppm.is_some()
    {
        return Err(invalid("an experiment makes its own splits, with no shard or threshold"));
    }
    let mut options = options.clone();
    let mut start = start.clone();
    if options.wanted() == RulesWanted::Any {
        options.ask_for(RulesWanted::Recall);
    }
    // As for `mine`, genesis stands for the first state of rules that were left open.
    if options.wanted() == RulesWanted::Recall && start == State::genesis() {
        start = options.first_state();
    }
    let start = &start;
    let whole = Scorer::new(&options.clone().for_state(start)?)?;
    let probes =
        whole.validator.probes().ok_or_else(|| invalid("the v0 rules have no probes to split"))?;
    let shares = BTreeSet::from_iter(plan.shares.iter().copied().chain([100]));
    let mut splits = Vec::new();
    let mut trials = Vec::new();
    for split in 1..=plan.splits {
        let salt = format!("experiment {} split {split}", plan.seed);
        let divide = if plan.by_answer { split_probes_by_answer } else { split_probes };
        let sides = divide(probes, plan.hidden_percent, salt.as_bytes());
        let lot =
            |probe: &Probe| keccak_joined(&[salt.as_bytes(), b" share ", probe.query().as_bytes()]);
        let lots = Vec::from_iter(BTreeSet::from_iter(sides.visible.as_slice().iter().map(lot)));
        let share_of = |share: u8| {
            let drawn = &lots[..(lots.len() * usize::from(share)).div_ceil(100)];
            sides.visible.partition(|probe| drawn.binary_search(&lot(probe)).is_ok()).0
        };
        let subsets = Vec::from_iter(shares.iter().map(|&share| (share, share_of(share))));
        if sides.hidden.as_slice().is_empty()
            || subsets.iter().any(|subset| subset.1.as_slice().is_empty())
        {
            return Err(invalid(format!(
                "there are too few probes: split {split} would have none to mine on, or none to measure on"
            )));
        }
        let hidden = whole.on_probes(sides.hidden.clone())?;
        let mut measure = |variant, state: &State, visible: Option<&Probes>, expected_ppm| {
            let compared = between((&hidden, start), (&hidden, state));
            let measures = match hidden.score(state).score {
                Score::Recall(score) => [score.measures.ndcg_at_10, score.measures.recall_at_10],
                Score::V0(_) => [None; 2],
            };
            let [ndcg_at_10, recall_at_10] = measures.map(|mean| mean.map(six_places));
            trials.push(Trial {
                ndcg_at_10,
                recall_at_10,
                split,
                variant,
                visible_probes: visible.map_or(0, |probes| probes.as_slice().len()),
                hidden_probes: compared.overall.probes,
                score_ppm: compared.b.score_ppm,
                delta_ppm: compared.overall.delta_ppm,
                low_ppm: compared.overall.low_ppm,
                high_ppm: compared.overall.high_ppm,
                expected_ppm,
                root: state.root(),
            });
        };
        measure(Variant::Start, start, None, None);
        for (done, (share, visible)) in ((split - 1) * shares.len()..).zip(&subsets) {
            let overall = |mut step: Progress| {
                step.done = done;
                step.total = plan.splits * shares.len();
                control(step)
            };
            let mut search = Options::default();
            search.seed = plan.seed;
            search.effort = plan.effort;
            search.control = &overall;
            let run = mine(&whole.on_probes(visible.clone())?, start, search)?;
            if run.summary.stopped_early {
                return Err(Error::Stopped);
            }
            let expected =
                run.summary.cross_validated_ppm.map(|ppm| ppm - run.summary.baseline_ppm);
            measure(Variant::Mined { share: *share }, &run.state, Some(visible), expected);
            for (part, state) in
                parts::switched_off(&run.state, start).filter(|_| plan.parts && *share == 100)
            {
                measure(Variant::Without { part }, &state, Some(visible), None);
            }
        }
        if let Some(spec) = whole.validator.rules().ranker() {
            measure(Variant::Bm25, &State::new(spec.unfitted()), None, None);
        }
        splits.push(SplitRecord {
            salt,
            visible_root: sides.visible.root(),
            hidden_root: sides.hidden.root(),
        });
    }
    Ok(Experiment {
        format: FORMAT,
        slotwise: env!("CARGO_PKG_VERSION").to_owned(),
        rules: whole.validator.rules(),
        corpus_root: options.corpus.content_root(),
        probes_root: probes.root(),
        start_root: start.root(),
        corpus_paths: Vec::new(),
        probes_path: None,
        plan: plan.clone(),
        splits,
        trials,
        start: start.clone(),
    })
}

impl Experiment {
    /// Runs it again on the same data. The figures are the same if the `trials` are.
    pub fn rerun(&self, options: &ScoringOptions, control: Control) -> Result<Self> {
        if self.rules.is_retired() {
            return Err(invalid(format!(
                "the manifest is of {}, which is no longer mined, so it cannot be run again",
                self.rules
            )));
        }
        let options = ScoringOptions { rules: Some(self.rules), ..options.clone() };
        let probes_root = options.probes_under(self.rules)?.map(|probes| probes.root());
        if options.corpus.content_root() != self.corpus_root {
            return Err(invalid(format!(
                "the corpus does not have the manifest's root {}",
                self.corpus_root
            )));
        } else if probes_root != Some(self.probes_root) {
            return Err(invalid(format!(
                "the probes do not have the manifest's root {}",
                self.probes_root
            )));
        }
        let mut again = experiment(&options, &self.start, &self.plan, control)?;
        // It gives the figures that the manifest has, so that the two can be compared.
        if self.format == 1 {
            again.format = 1;
            again.trials.retain(|trial| trial.variant != Variant::Bm25);
            for trial in &mut again.trials {
                trial.ndcg_at_10 = None;
                trial.recall_at_10 = None;
            }
        }
        Ok(again)
    }

    /// Each variant's mean over the splits.
    pub fn means(&self) -> Vec<VariantMean> {
        let mean_of = |first: &Trial| {
            let all = || self.trials.iter().filter(|trial| trial.variant == first.variant);
            let mean = |of: fn(&Trial) -> i64| {
                (all().map(|trial| of(trial) as f64).sum::<f64>() / all().count() as f64).round()
                    as i64
            };
            let deltas = || all().map(|trial| trial.delta_ppm);
            let measure = |of: fn(&Trial) -> Option<f64>| {
                Some(six_places(all().map(of).sum::<Option<f64>>()? / all().count() as f64))
            };
            VariantMean {
                ndcg_at_10: measure(|trial| trial.ndcg_at_10),
                recall_at_10: measure(|trial| trial.recall_at_10),
                variant: first.variant.clone(),
                score_ppm: mean(|trial| trial.score_ppm),
                delta_ppm: mean(|trial| trial.delta_ppm),
                least_delta_ppm: deltas().min().unwrap_or(0),
                most_delta_ppm: deltas().max().unwrap_or(0),
            }
        };
        self.trials.iter().filter(|trial| trial.split == 1).map(mean_of).collect()
    }
}
