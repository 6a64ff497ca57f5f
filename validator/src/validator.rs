//! A rule set bound to its data.

use crate::{Judge, Rules, metric, v0, v1, v2};
use bitvec::vec::BitVec;
use serde::Serialize;
use slotwise_corpus::{Corpus, Family, Probes};
use slotwise_reader::Library;
use slotwise_shards::{Shard, ShardId};
use slotwise_state::{State, Words};
use std::collections::BTreeMap;
use std::sync::Arc;

/// Why a validator cannot be made from some data.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    #[error("unknown rules {0:?}; use recall, or one of {names}", names = Rules::ALL.map(Rules::as_str).join(", "))]
    UnknownRules(String),
    #[error("the v0 rules need V0 records, but {0:?} is a plain memory")]
    NotV0(String),
    #[error("there are no probes to score on")]
    NoProbes,
    #[error("the {0} rules use no probes")]
    NeedlessProbes(Rules),
    #[error(transparent)]
    Probe(#[from] slotwise_corpus::Error),
    #[error(transparent)]
    Vector(#[from] slotwise_reader::VectorFault),
}

/// A state's score, with the parts that its rule set reports.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Score {
    V0(v0::Score),
    Recall(metric::Score),
}

impl Score {
    /// The score in parts per million.
    pub fn ppm(&self) -> i64 {
        match self {
            Self::V0(score) => score.score_ppm,
            Self::Recall(score) => score.score_ppm,
        }
    }
}

/// The members of one shard. It belongs to the validator that drew it.
#[derive(Debug, Clone)]
pub struct Draw {
    pub(crate) id: ShardId,
    members: BitVec,
    /// The size of each group that the rule set averages over.
    pub(crate) totals: [u32; 4],
}

impl Draw {
    /// Whether the record, or under `recall` the probe, with this number was drawn.
    #[inline]
    pub fn contains(&self, number: usize) -> bool {
        self.members.get(number).is_some_and(|member| *member)
    }
}

#[derive(Debug, Clone)]
pub(crate) enum Scorer {
    V0(Arc<v0::Scorer>),
    V1(v1::Scorer),
    V2(v2::Scorer),
}

impl Scorer {
    fn probes(&self) -> Option<&Arc<Probes>> {
        match self {
            Self::V0(_) => None,
            Self::V1(scorer) => Some(scorer.judged.probes()),
            Self::V2(scorer) => Some(scorer.judged.probes()),
        }
    }
}

/// Scores states and judges patches. Cloning it is cheap.
#[derive(Debug, Clone)]
pub struct Validator {
    rules: Rules,
    corpus: Arc<Corpus>,
    pub(crate) scorer: Scorer,
    /// For each family, the numbers that shards draw from.
    families: Arc<[Vec<usize>; 3]>,
    threshold_ppm: i64,
}

fn by_family(items: impl Iterator<Item = (usize, Family)>) -> Arc<[Vec<usize>; 3]> {
    let mut families: [Vec<usize>; 3] = Default::default();
    for (number, family) in items {
        families[family as usize].push(number);
    }
    Arc::new(families)
}

impl Validator {
    /// A validator of these rules, with threshold 0. If they use probes, it judges on `probes`, and
    /// the gates that need evidence use `visible`, or else the same probes.
    pub fn new(
        rules: Rules,
        corpus: impl Into<Arc<Corpus>>,
        probes: Option<Arc<Probes>>,
        visible: Option<Arc<Probes>>,
    ) -> Result<Self, SetupError> {
        if !rules.uses_probes() {
            if probes.is_some() || visible.is_some() {
                return Err(SetupError::NeedlessProbes(rules));
            }
            return Self::v0(corpus);
        }
        let corpus = corpus.into();
        let probes = probes.ok_or(SetupError::NoProbes)?;
        let library = Library::of(&corpus);
        let scorer = match rules.ranker() {
            Some(spec) => {
                library.rank_index()?;
                Scorer::V2(v2::Scorer::new(spec, &corpus, library, probes, visible)?)
            }
            None => Scorer::V1(v1::Scorer::new((), &corpus, library, probes, visible)?),
        };
        Ok(Self::on(rules, corpus, scorer, 0))
    }

    /// A validator of the `v0` rules, with threshold 0.
    pub fn v0(corpus: impl Into<Arc<Corpus>>) -> Result<Self, SetupError> {
        let corpus = corpus.into();
        let scorer = Scorer::V0(Arc::new(v0::Scorer::new(&corpus)?));
        let families = by_family(corpus.all_labels().map(|(number, l)| (number, l.family)));
        Ok(Self { rules: Rules::V0, corpus, scorer, families, threshold_ppm: 0 })
    }

    /// The scorer must be one that uses probes.
    fn on(rules: Rules, corpus: Arc<Corpus>, scorer: Scorer, threshold_ppm: i64) -> Self {
        let probes = scorer.probes().into_iter().flat_map(|probes| probes.as_slice());
        let families = by_family(probes.map(|probe| probe.family()).enumerate());
        Self { rules, corpus, scorer, families, threshold_ppm }
    }

    fn with(&self, scorer: Scorer) -> Self {
        Self::on(self.rules, self.corpus.clone(), scorer, self.threshold_ppm)
    }

    /// A validator of the same corpus on other probes, without indexing it again.
    pub fn on_probes(&self, probes: Arc<Probes>) -> Result<Self, SetupError> {
        Ok(self.with(match &self.scorer {
            Scorer::V0(_) => return Err(SetupError::NeedlessProbes(self.rules)),
            Scorer::V1(scorer) => Scorer::V1(scorer.on_probes(&self.corpus, probes)?),
            Scorer::V2(scorer) => Scorer::V2(scorer.on_probes(&self.corpus, probes)?),
        }))
    }

    /// The same data under `recall-v1`. A draw of this validator serves that one too.
    pub fn under_recall_v1(&self) -> Result<Self, SetupError> {
        let Scorer::V2(ranker) = &self.scorer else { return Ok(self.clone()) };
        let probes = ranker.judged.probes().clone();
        let visible = ranker.visible.as_ref().map(|visible| visible.probes().clone());
        let scorer = v1::Scorer::new((), &self.corpus, ranker.library.clone(), probes, visible)?;
        let scorer = Scorer::V1(scorer.forgetting(&ranker.forgotten));
        Ok(Self::on(Rules::RecallV1, self.corpus.clone(), scorer, self.threshold_ppm))
    }

    /// The validator that a miner can run: it has never seen a hidden probe.
    #[must_use]
    pub fn visible_only(&self) -> Self {
        match &self.scorer {
            Scorer::V0(_) => self.clone(),
            Scorer::V1(scorer) => self.with(Scorer::V1(scorer.visible_only())),
            Scorer::V2(scorer) => self.with(Scorer::V2(scorer.visible_only())),
        }
    }

    /// The probes that it judges on, if its rules use any.
    pub fn probes(&self) -> Option<&Arc<Probes>> {
        self.scorer.probes()
    }

    /// Whether it judges on probes other than the visible ones.
    pub fn has_hidden_probes(&self) -> bool {
        match &self.scorer {
            Scorer::V0(_) => false,
            Scorer::V1(scorer) => scorer.visible.is_some(),
            Scorer::V2(scorer) => scorer.visible.is_some(),
        }
    }

    /// The same validator, to which the memories with these numbers are never returned.
    #[must_use]
    pub fn forgetting(&self, numbers: &[usize]) -> Self {
        match &self.scorer {
            Scorer::V0(_) => self.clone(),
            Scorer::V1(scorer) => self.with(Scorer::V1(scorer.forgetting(numbers))),
            Scorer::V2(scorer) => self.with(Scorer::V2(scorer.forgetting(numbers))),
        }
    }

    /// What its user should hear about the data.
    pub fn warning(&self) -> Option<&'static str> {
        let scorer = self.v2_scorer()?;
        let lacks_vectors =
            scorer.judged.probes().as_slice().iter().any(|probe| probe.vector().is_some())
                && scorer.library.rank_index().is_ok_and(|index| index.dimensions().is_none());
        lacks_vectors.then_some(
            "the probes have vectors and the memories have none, so they are read on words alone",
        )
    }

    /// Under a ranker's rules, its prepared probes.
    pub fn v2_scorer(&self) -> Option<&v2::Scorer> {
        if let Scorer::V2(scorer) = &self.scorer { Some(scorer) } else { None }
    }

    /// Sets the gain on the whole set that a patch must exceed.
    #[must_use]
    pub fn with_threshold(self, threshold_ppm: u32) -> Self {
        Self { threshold_ppm: threshold_ppm.into(), ..self }
    }

    /// The gain on the whole set that a patch must exceed.
    pub fn threshold_ppm(&self) -> i64 {
        self.threshold_ppm
    }

    /// Its rule set.
    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// Its corpus.
    pub fn corpus(&self) -> &Arc<Corpus> {
        &self.corpus
    }

    /// The id of something that shards draw from, and the group that it is averaged in.
    fn item<'a>(&'a self, number: usize) -> (&'a str, Option<usize>) {
        let probe = |probes: &'a Probes| {
            let probe = &probes.as_slice()[number];
            (probe.id(), Some(probe.family() as usize))
        };
        match &self.scorer {
            Scorer::V0(scorer) => {
                (self.corpus.in_place().id(number), scorer.part(number).map(|p| p as usize))
            }
            Scorer::V1(scorer) => probe(scorer.judged.probes()),
            Scorer::V2(scorer) => probe(scorer.judged.probes()),
        }
    }

    /// Finds the members of a shard.
    pub fn draw(&self, shard: &Shard) -> Draw {
        let count = self.families.iter().map(Vec::len).sum();
        let mut draw =
            Draw { id: shard.id(), members: BitVec::repeat(false, count), totals: [0; 4] };
        for number in self.families.iter().flat_map(|all| shard.draw(all, |n| self.item(n).0)) {
            draw.members.set(number, true);
            if let Some(group) = self.item(number).1 {
                draw.totals[group] += 1;
            }
        }
        draw
    }

    /// The ids in a shard, or in the whole set, by family.
    pub fn members(&self, draw: Option<&Draw>) -> BTreeMap<Family, Vec<&str>> {
        let ids = |family: Family| {
            let drawn = |number: &&usize| draw.is_none_or(|draw| draw.contains(**number));
            self.families[family as usize].iter().filter(drawn).map(|&n| self.item(n).0).collect()
        };
        Family::ALL.into_iter().map(|family| (family, ids(family))).collect()
    }

    /// Scores a state from scratch, on a shard or on the whole set.
    pub fn score(&self, words: &Words, draw: Option<&Draw>) -> Score {
        match &self.scorer {
            Scorer::V0(_) => Score::V0(v0::plain_score(&self.corpus, words, draw)),
            Scorer::V1(scorer) => {
                Score::Recall(metric::Score::new(&scorer.ask_afresh(words, draw)))
            }
            Scorer::V2(scorer) => {
                Score::Recall(metric::Score::new(&scorer.ask_afresh(words, draw)))
            }
        }
    }

    /// How each probe fares, in the byte order of their ids. `v0` has none.
    pub fn score_each(&self, words: &Words, draw: Option<&Draw>) -> Vec<metric::ProbeScore> {
        let asked = match &self.scorer {
            Scorer::V0(_) => Vec::new(),
            Scorer::V1(scorer) => scorer.ask_afresh(words, draw),
            Scorer::V2(scorer) => scorer.ask_afresh(words, draw),
        };
        asked.into_iter().map(metric::ProbeScore::new).collect()
    }

    /// Starts judging patches against this state.
    pub fn judge(&self, state: State) -> Judge {
        Judge::new(self.clone(), state)
    }
}
