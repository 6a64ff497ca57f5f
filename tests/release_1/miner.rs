use crate::checks::*;
use slotwise_miner::{Control, Finding, Mined, Options, Progress, Proposer, mine, mine_with};
use slotwise_state::{Patch, State};
use slotwise_validator::{Draw, Judge, Validator};
use std::ops::ControlFlow;

functions! {
    mine: fn(&Validator, State, Option<&Draw>) -> Mined;
    mine_with: fn(&Validator, State, Option<&Draw>, Options<'_>) -> Mined;
}

implements! { Finding: Auto + Debug + Clone + Eq + Serialize + DeserializeOwned }
fields! { Finding { name: String, kept: bool, cross_validated_gain_ppm: Option<i64>, .. } }

implements! { Progress: Auto + Debug + Copy + Eq }
fields! { Progress { trying: &'static str, done: usize, total: usize, .. } }

implements! { Proposer: Auto + Debug }
methods! { Proposer {
    search: fn(&Judge, Options<'_>) -> Proposer;
    propose: fn(&mut Proposer, &Judge, Option<&Draw>) -> Option<Patch>;
    move_on: fn(&mut Proposer);
} }

implements! { Mined: Auto + Debug + Clone + PartialEq }
fields! { Mined {
    patches: Vec<Patch>, state: State, baseline_ppm: i64, score_ppm: i64, scores_ppm: Vec<i64>,
    upper_bound_ppm: Option<i64>, filler_relations: usize, cross_validated_ppm: Option<i64>,
    findings: Vec<Finding>, ..
} }

alias! { Control<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync) }

implements! { Options<'a>: Send + Sync + Unpin + Copy + Default }
fields! { Options<'a> { seed: u64, effort: u8, control: Control<'a>, .. } }
