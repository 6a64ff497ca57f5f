//! Choosing the rules, binding them to their data, and scoring a state.

use crate::error::invalid;
use crate::{Error, Result};
use serde::Serialize;
use slotwise_corpus::{Corpus, Family, Probes};
use slotwise_shards::{Shard, ShardId};
use slotwise_state::{Patch, State, StateRoot};
use slotwise_validator::metric::ProbeScore;
use slotwise_validator::{Draw, Rules, RulesWanted, Score, SetupError, Validator};
use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

/// How states are scored. Anything unset gets its default.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct ScoringOptions {
    pub corpus: Arc<Corpus>,
    /// By default `v0` for V0 records with no probes, and otherwise the newest ranker's.
    pub rules: Option<Rules>,
    /// The probes to score on. By default the visible ones, or one for each query of V0 records.
    pub probes: Option<Arc<Probes>>,
    /// The probes that miners may see, which makes `probes` the hidden ones.
    pub visible_probes: Option<Arc<Probes>>,
    /// Score on this shard, not on the whole set.
    pub shard_id: Option<ShardId>,
    /// The members that a shard takes from each family.
    pub shard_size: Option<NonZeroUsize>,
    /// The gain on the whole set that a patch must exceed.
    pub threshold_ppm: Option<u32>,
    /// What was asked for by name. `rules` comes before it.
    pub(crate) named: RulesWanted,
}

impl ScoringOptions {
    /// The defaults for this corpus.
    pub fn new(corpus: impl Into<Arc<Corpus>>) -> Self {
        Self {
            corpus: corpus.into(),
            rules: None,
            probes: None,
            visible_probes: None,
            shard_id: None,
            shard_size: None,
            threshold_ppm: None,
            named: RulesWanted::Any,
        }
    }

    /// Asks for rules as the command's `--rules` does, where `recall` names no version.
    pub fn ask_for(&mut self, wanted: RulesWanted) {
        self.rules = None;
        self.named = wanted;
    }

    /// Settles the rules for work on this state. Fails if it does not fit those that were asked for.
    pub fn for_state(mut self, state: &State) -> Result<Self> {
        let rules = self.rules_for(Some(state));
        check_rules(rules, state)?;
        self.rules = Some(rules);
        Ok(self)
    }

    /// A state [as it is meant](crate::as_meant) under the rules that were asked for.
    pub fn meant(&self, state: State) -> State {
        let RulesWanted::Exactly(rules) = self.wanted() else { return state };
        crate::as_meant(state, Some(rules))
    }

    /// The state that new work starts from.
    pub fn first_state(&self) -> State {
        self.rules_for(None).first_state()
    }

    pub(crate) fn wanted(&self) -> RulesWanted {
        self.rules.map_or(self.named, RulesWanted::Exactly)
    }

    pub(crate) fn rules_for(&self, state: Option<&State>) -> Rules {
        let has_probes = self.probes.is_some() || self.visible_probes.is_some();
        self.wanted()
            .choose(state.map(State::words), self.corpus.v0_root().is_some() && !has_probes)
    }

    /// The probes that judge under these rules.
    pub(crate) fn probes_under(&self, rules: Rules) -> Result<Option<Arc<Probes>>> {
        let given = self.probes.clone().or_else(|| self.visible_probes.clone());
        match (rules.uses_probes(), given) {
            (false, Some(_)) => Err(SetupError::NeedlessProbes(rules).into()),
            (true, None) => match Probes::from_records(&self.corpus)? {
                none if none.as_slice().is_empty() => Err(Error::NoQueries),
                made => Ok(Some(made.into())),
            },
            (_, given) => Ok(given),
        }
    }
}

pub(crate) fn check_rules(rules: Rules, state: &State) -> Result<()> {
    match Rules::named_by(state.words()) {
        Some(named) if named != rules => Err(Error::StateOfOtherRules(named, rules)),
        None if rules.ranker().is_some() => Err(Error::StateWithoutRules(rules)),
        _ => Ok(()),
    }
}

/// A state's score, with what it was reached under.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scored {
    #[serde(flatten)]
    pub score: Score,
    pub rules: Rules,
    pub root: StateRoot,
    /// From [`Scorer::score_per_probe`], in the byte order of their ids.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub per_probe: Option<Vec<ProbeScore>>,
}

/// Rules bound to a corpus, its probes and a shard. Build it once, and use it for any number of
/// states and patches.
///
/// If no version of the rules was asked for, it takes the newest ranker's, and still reads a state
/// that names no rules by `recall-v1`.
#[derive(Debug, Clone)]
pub struct Scorer {
    pub(crate) validator: Validator,
    shard: Option<Shard>,
    pub(crate) draw: Option<Draw>,
    /// Whether the threshold was given, since a batch has another default.
    pub(crate) has_threshold: bool,
    /// For states that name no rules, if the rules were left open. It is built on first use.
    for_unnamed: Option<Arc<OnceLock<Validator>>>,
}

impl Scorer {
    /// Indexes the corpus, and checks the probes against it.
    pub fn new(options: &ScoringOptions) -> Result<Self> {
        if options.shard_id.is_none() && options.shard_size.is_some() {
            return Err(Error::ShardSizeWithoutId);
        }
        let rules = options.rules_for(None);
        let probes = options.probes_under(rules)?;
        let validator =
            Validator::new(rules, options.corpus.clone(), probes, options.visible_probes.clone())?
                .with_threshold(options.threshold_ppm.unwrap_or(0));
        if let Some(warning) = validator.warning() {
            tracing::warn!("{warning}");
        }
        let size = options.shard_size.unwrap_or(rules.default_shard_size());
        let shard = options.shard_id.map(|id| Shard::new(id, size));
        let draw = shard.map(|shard| validator.draw(&shard));
        let is_open = options.rules_for(Some(&State::genesis())) != rules;
        Ok(Self {
            validator,
            shard,
            draw,
            has_threshold: options.threshold_ppm.is_some(),
            for_unnamed: is_open.then(Arc::default),
        })
    }

    /// The validator that reads this state.
    pub(crate) fn validator_for(&self, state: &State) -> &Validator {
        let Some(kept) =
            self.for_unnamed.as_ref().filter(|_| Rules::named_by(state.words()).is_none())
        else {
            return &self.validator;
        };
        // It is built outside the lock, since building uses the thread pool. Probes that a ranker took
        // cannot be refused by the older rules.
        if kept.get().is_none()
            && let Ok(older) = self.validator.under_recall_v1()
        {
            _ = kept.set(older);
        }
        kept.get().unwrap_or(&self.validator)
    }

    /// Genesis holds nothing, so if the rules were left open, work from it starts at their first state.
    pub(crate) fn fresh_start(&self, state: &State) -> Option<State> {
        (self.for_unnamed.is_some() && *state == State::genesis())
            .then(|| self.validator.rules().first_state())
    }

    /// The same start, if this patch was mined from there.
    pub(crate) fn start_of(&self, state: &State, patch: &Patch) -> Option<State> {
        self.fresh_start(state).filter(|start| start.root() == patch.parent())
    }

    /// The validator under it.
    pub fn validator(&self) -> &Validator {
        &self.validator
    }

    /// Scores a state.
    pub fn score(&self, state: &State) -> Scored {
        let validator = self.validator_for(state);
        let score = validator.score(state.words(), self.draw.as_ref());
        Scored { score, rules: validator.rules(), root: state.root(), per_probe: None }
    }

    /// The same, with how each probe fares.
    pub fn score_per_probe(&self, state: &State) -> Result<Scored> {
        if !self.validator.rules().uses_probes() {
            return Err(invalid("the v0 rules use no probes, so there is no score for each"));
        }
        let per_probe =
            Some(self.validator_for(state).score_each(state.words(), self.draw.as_ref()));
        Ok(Scored { per_probe, ..self.score(state) })
    }

    /// The same corpus on other probes, without indexing it again.
    pub(crate) fn on_probes(&self, probes: Probes) -> Result<Self> {
        Ok(Self {
            validator: self.validator.on_probes(probes.into())?,
            shard: None,
            draw: None,
            has_threshold: self.has_threshold,
            for_unnamed: None,
        })
    }

    /// The ids of the records or probes that are scored on, by family.
    pub fn members(&self) -> BTreeMap<Family, Vec<&str>> {
        self.validator.members(self.draw.as_ref())
    }
}

/// The rules and the shard, for people.
impl std::fmt::Display for Scorer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.validator.rules())?;
        if let Some(shard) = self.shard {
            write!(f, ", on shard {} of {} a family", shard.id(), shard.size())?;
        }
        Ok(())
    }
}
