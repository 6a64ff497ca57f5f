//! Two states on the same probes.

use crate::{Result, Scorer, ScoringOptions};
use serde::Serialize;
use slotwise_corpus::Family;
use slotwise_miner::Gain;
use slotwise_state::{State, StateRoot};
use slotwise_validator::metric::ProbeScore;
use slotwise_validator::{Rules, RulesWanted};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const MOST_CHANGED: usize = 10;

/// One of the two states.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Side {
    pub root: StateRoot,
    pub rules: Rules,
    pub score_ppm: i64,
}

/// What B gains over A on some probes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    pub delta_ppm: i64,
    /// The paired 95% interval. It needs two probes, so `v0` has none.
    pub low_ppm: Option<i64>,
    pub high_ppm: Option<i64>,
    pub probes: usize,
    /// The probes that B does better on.
    pub wins: usize,
    pub losses: usize,
    pub ties: usize,
}

/// A probe that the two states answer differently.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ChangedProbe {
    pub id: String,
    pub query: String,
    pub task: Option<String>,
    pub a_ppm: i64,
    pub b_ppm: i64,
    pub delta_ppm: i64,
}

/// How B fares against A.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Comparison {
    pub a: Side,
    pub b: Side,
    #[serde(flatten)]
    pub overall: Difference,
    pub families: BTreeMap<Family, Difference>,
    pub tasks: BTreeMap<String, Difference>,
    /// The ten that changed most, up or down.
    pub most_changed: Vec<ChangedProbe>,
}

type Pair<'a> = (&'a ProbeScore, &'a ProbeScore);

impl Difference {
    fn of(pairs: &[Pair]) -> Self {
        let mut families: [Vec<f64>; 3] = Default::default();
        for (a, b) in pairs.iter() {
            families[a.family as usize].push(b.value - a.value);
        }
        let interval = Gain::of_groups(&families).map(Gain::interval);
        let only = pairs.first().map_or(0, |(a, b)| b.score_ppm - a.score_ppm);
        let wins = pairs.iter().filter(|(a, b)| b.value > a.value).count();
        let losses = pairs.iter().filter(|(a, b)| b.value < a.value).count();
        Self {
            delta_ppm: interval.map_or(only, |interval| interval.mean),
            low_ppm: interval.map(|interval| interval.low),
            high_ppm: interval.map(|interval| interval.high),
            probes: pairs.len(),
            wins,
            losses,
            ties: pairs.len() - wins - losses,
        }
    }

    fn by<K: Ord>(pairs: &[Pair], key: fn(&ProbeScore) -> Option<K>) -> BTreeMap<K, Self> {
        let mut groups: BTreeMap<K, Vec<Pair>> = BTreeMap::new();
        for (key, pair) in pairs.iter().filter_map(|&pair| Some((key(pair.0)?, pair))) {
            groups.entry(key).or_default().push(pair);
        }
        groups.into_iter().map(|(key, group)| (key, Self::of(&group))).collect()
    }
}

/// Compares two states probe by probe. Unless the options name the rules, each state is read by its
/// own, so a state of `recall-v1` can be set against one of `recall-v2`.
pub fn compare(a: &State, b: &State, options: &ScoringOptions) -> Result<Comparison> {
    let meant = |state: &State, other: &State| {
        crate::as_meant(options.meant(state.clone()), Rules::named_by(other.words()))
    };
    let (a, b) = (&meant(a, b), &meant(b, a));
    let any_named = [a, b].iter().any(|state| Rules::named_by(state.words()).is_some());
    let own = |state: &State| {
        let mut own = options.clone();
        // A ranker is scored on probes, so the other state must be too.
        if any_named && own.wanted() == RulesWanted::Any {
            own.ask_for(RulesWanted::Recall);
        }
        own.for_state(state)
    };
    let of_a = own(a)?;
    let of_b = own(b)?;
    let first = Scorer::new(&of_a)?;
    let second = if of_a.rules == of_b.rules { first.clone() } else { Scorer::new(&of_b)? };
    Ok(between((&first, a), (&second, b)))
}

/// The two scorers must have the same probes and shard.
pub(crate) fn between(a: (&Scorer, &State), b: (&Scorer, &State)) -> Comparison {
    let probes = a.0.validator.probes().map_or(&[][..], |probes| probes.as_slice());
    let [each_a, each_b] = [a, b]
        .map(|(scorer, state)| scorer.validator.score_each(state.words(), scorer.draw.as_ref()));
    let [a, b] = [a, b].map(|(scorer, state)| scorer.score(state)).map(|s| Side {
        root: s.root,
        rules: s.rules,
        score_ppm: s.score.ppm(),
    });
    let mut pairs = Vec::from_iter(each_a.iter().zip(&each_b));
    let overall = Difference { delta_ppm: b.score_ppm - a.score_ppm, ..Difference::of(&pairs) };
    // Rounding must not put the difference outside its own interval.
    let overall = Difference {
        low_ppm: overall.low_ppm.map(|low| low.min(overall.delta_ppm)),
        high_ppm: overall.high_ppm.map(|high| high.max(overall.delta_ppm)),
        ..overall
    };
    let families = Difference::by(&pairs, |p| Some(p.family));
    let tasks = Difference::by(&pairs, |p| p.task.clone());

    pairs.retain(|(a, b)| a.score_ppm != b.score_ppm);
    pairs.sort_by_key(|(a, b)| Reverse(a.score_ppm.abs_diff(b.score_ppm)));
    let changed = pairs.into_iter().take(MOST_CHANGED).map(|(a, b)| ChangedProbe {
        id: a.id.clone(),
        query: probes
            .iter()
            .find(|probe| probe.id() == a.id)
            .map_or("", |probe| probe.query())
            .to_owned(),
        task: a.task.clone(),
        a_ppm: a.score_ppm,
        b_ppm: b.score_ppm,
        delta_ppm: b.score_ppm - a.score_ppm,
    });
    Comparison { a, b, overall, families, tasks, most_changed: changed.collect() }
}
