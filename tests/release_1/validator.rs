use crate::checks::*;
use slotwise_corpus::{Corpus, Error, Family, Labels, Probes};
use slotwise_shards::Shard;
use slotwise_state::{Code, Patch, State, StateRoot, WireError, Words};
use slotwise_validator::{
    Draw, Effect, Judge, Rules, Score, SetupError, Validator, Verdict, recall, v0,
};
use std::{collections::BTreeMap, num::NonZeroUsize, ops::Index, ops::IndexMut, sync::Arc};

implements! { recall::Measures: Auto + Debug + Clone + PartialEq + Serialize }
fields! { recall::Measures {
    probes: usize, ndcg_at_10: Option<f64>, recall_at_10: Option<f64>, clean_at_3: Option<f64>, ..
} }

implements! { recall::Score: Auto + Debug + Clone + PartialEq + Serialize }
fields! { recall::Score {
    score_ppm: i64, measures: recall::Measures, families: BTreeMap<Family, recall::Score>,
    tasks: BTreeMap<String, recall::Score>, ..
} }

implements! { v0::Part: Auto + Debug + Copy + Ord }
all_variants! { v0::Part {
    NearCollision = 0, Stale = 1, Current = 2, LongHorizon = 3, Relations = 4,
} }
constants! {
    v0::Part::ALL: [v0::Part; 5] = [
        v0::Part::NearCollision, v0::Part::Stale, v0::Part::Current, v0::Part::LongHorizon,
        v0::Part::Relations,
    ],
}
methods! { v0::Part {
    as_str: fn(v0::Part) -> &'static str;
    weight: fn(v0::Part) -> f64;
    of: fn(Labels) -> Option<v0::Part>;
} }

implements! { v0::Counts: Auto + Debug + Copy + Eq + Default + Index<v0::Part, Output = u32> }
implements! { v0::Counts: IndexMut<v0::Part> + Serialize }

implements! { v0::Score: Auto + Debug + Copy + Eq + Serialize }
fields! { v0::Score { score_ppm: i64, hits: v0::Counts, totals: v0::Counts, .. } }
methods! { v0::Score { new: fn(v0::Counts, v0::Counts) -> v0::Score; } }

implements! { Judge: Auto + Debug + Clone }
methods! { Judge {
    state: fn(&Judge) -> &State;
    validator: fn(&Judge) -> &Validator;
    score_ppm: fn(&Judge, Option<&Draw>) -> i64;
    verdict: fn(&Judge, &Patch, Option<&Draw>) -> Verdict;
    verdicts: fn(&Judge, &[Result<Patch, WireError>], Option<&Draw>) -> Vec<Verdict>;
    submit: fn(&mut Judge, &Patch, Option<&Draw>) -> Verdict;
    apply: fn(&mut Judge, &Patch) -> Result<(), Code>;
} }

implements! { Rules: Auto + Debug + Copy + Eq + Serialize + DeserializeOwned + Display }
implements! { Rules: FromStr<Err = SetupError> }
variants! { Rules { V0, RecallV1 } }
methods! { Rules {
    as_str: fn(Rules) -> &'static str;
    default_shard_size: fn(Rules) -> NonZeroUsize;
} }

implements! { Draw: Auto + Debug + Clone }
methods! { Draw { contains: fn(&Draw, usize) -> bool; } }

implements! { Score: Auto + Debug + Clone + PartialEq + Serialize }
variants! { Score { V0(v0::Score), Recall(recall::Score) } }
methods! { Score { ppm: fn(&Score) -> i64; } }

implements! { SetupError: Auto + Clone + Eq + StdError + From<Error> }
variants! { SetupError { UnknownRules(String), NotV0(String), NoProbes, Probe(Error) } }

implements! { Validator: Auto + Debug + Clone }
methods! { Validator {
    on_probes: fn(&Validator, Arc<Probes>) -> Result<Validator, SetupError>;
    visible_only: fn(&Validator) -> Validator;
    has_hidden_probes: fn(&Validator) -> bool;
    forgetting: fn(&Validator, &[usize]) -> Validator;
    with_threshold: fn(Validator, u32) -> Validator;
    threshold_ppm: fn(&Validator) -> i64;
    rules: fn(&Validator) -> Rules;
    corpus: fn(&Validator) -> &Arc<Corpus>;
    draw: fn(&Validator, &Shard) -> Draw;
    members: fn(&'a Validator, Option<&Draw>) -> BTreeMap<Family, Vec<&'a str>>;
    score: fn(&Validator, &Words, Option<&Draw>) -> Score;
    judge: fn(&Validator, State) -> Judge;
} }

implements! { Effect: Auto + Debug + Copy + Eq }
fields! { Effect {
    baseline_ppm: i64, candidate_ppm: i64, delta_ppm: i64, new_root: StateRoot, ..
} }

implements! { Verdict: Auto + Debug + Copy + Eq + Serialize }
methods! { Verdict {
    refused: fn(Code) -> Verdict;
    accepted: fn(&Verdict) -> bool;
    code: fn(&Verdict) -> Option<Code>;
    effect: fn(&Verdict) -> Option<&Effect>;
} }

fn validator_v0(corpus: impl Into<Arc<Corpus>>) -> Result<Validator, SetupError> {
    Validator::v0(corpus)
}

fn validator_recall(
    corpus: impl Into<Arc<Corpus>>,
    probes: Arc<Probes>,
    visible: Option<Arc<Probes>>,
) -> Result<Validator, SetupError> {
    Validator::recall(corpus, probes, visible)
}
