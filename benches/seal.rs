//! Sealing a contest of 100 candidates on LoCoMo, beside scoring each on the epoch's probes.
#![allow(clippy::unwrap_used)]

mod support;

use rayon::prelude::*;
use slotwise::{Address, Ledger, Patch, Probes, Rules, State, kit};
use slotwise_ledger::Terms;
use slotwise_validator::Validator;
use slotwise_validator::contest::Reason;
use std::hint::black_box;
use std::sync::Arc;
use std::time::Instant;
use support::locomo::Locomo;

const CANDIDATES: u8 = 100;
const PROBES: usize = 300;
const RUNS: usize = 3;

fn some_of(probes: &Probes) -> Arc<Probes> {
    let all = probes.as_slice();
    let drawn = Vec::from_iter((0..PROBES).map(|at| all[at * all.len() / PROBES].id()));
    probes.partition(|probe| drawn.contains(&probe.id())).0.into()
}

/// A random tree that the gates let in.
fn random_tree(visible: &Validator, state: State, miner: u8) -> Patch {
    let judge = visible.judge(state);
    let tree = |number: u32| {
        let random = slotwise_merkle::keccak(format!("{miner} {number}").as_bytes()).map(i64::from);
        let name = ["match", "cover", "phrase", "window"][random[0] as usize % 4];
        let leaves = [random[2] % 16, random[3] % 16];
        kit::tree(judge.state(), &[(name.into(), 2 * random[1])], &leaves).unwrap()
    };
    (0..).map(tree).find(|patch| judge.verdict(patch, None).accepted()).unwrap()
}

/// The median ratio, when this many candidates hold the stock miner's patches as well as a tree.
fn measure(terms: &Terms, honest: u8) -> String {
    let on = |probes: &Option<Arc<Probes>>| {
        Validator::new(Rules::NEWEST, terms.corpus.clone(), probes.clone(), None).unwrap()
    };
    let validators = [&terms.visible_probes, &terms.probes].map(on);
    let parent = terms.state.clone().unwrap_or_else(slotwise::starter);
    let stock = slotwise_miner::mine(&validators[0], parent.clone(), None).patches;
    let folder = tempfile::tempdir().unwrap();
    let mut ledger = Ledger::create(&folder.path().join("open")).unwrap();
    ledger.open_epoch(terms).unwrap();
    let enter = |miner: u8| {
        let mut patches = if miner < honest { stock.clone() } else { Vec::new() };
        let mut state = parent.clone();
        patches.iter().for_each(|patch| state.apply(patch).unwrap());
        patches.push(random_tree(&validators[0], state.clone(), miner));
        state.apply(patches.last().unwrap()).unwrap();
        let sent = patches.into_iter().map(|patch| (Address::new([miner; 20]), patch));
        ledger.submit(&Vec::from_iter(sent), false).unwrap();
        state
    };
    let states = Vec::from_iter((0..CANDIDATES).map(enter));

    let run = |number: usize| {
        let copy = folder.path().join(number.to_string());
        ledger.backup(&copy).unwrap();
        let start = Instant::now();
        states.par_iter().for_each(|state| {
            black_box(validators.each_ref().map(|validator| validator.score(state.words(), None)));
        });
        let scoring = start.elapsed();
        let sealed = Ledger::open(&copy).unwrap().seal().unwrap();
        let sealing = start.elapsed() - scoring;
        let candidates = sealed.contest.unwrap().candidates;
        assert_eq!(candidates.len(), usize::from(CANDIDATES));
        (
            sealing,
            scoring,
            candidates.iter().filter(|each| each.finding.reason == Reason::Qualified).count(),
        )
    };
    let mut runs = Vec::from_iter((0..RUNS).map(run));
    runs.sort_by(|a, b| a.0.div_duration_f64(a.1).total_cmp(&b.0.div_duration_f64(b.1)));
    let (sealing, scoring, qualified) = runs[RUNS / 2];
    format!(
        "{qualified} qualify in {sealing:.2?}, {:.2} times the {scoring:.2?} of scoring",
        sealing.div_duration_f64(scoring)
    )
}

fn main() {
    let Some(data) = Locomo::new(false) else { return println!("skipped: LoCoMo was not found") };
    let mut terms = Terms::new(data.corpus.clone());
    terms.visible_probes = Some(some_of(&data.visible));
    terms.probes = Some(some_of(&data.hidden));
    terms.secret = Some(slotwise::Secret::new([1; 32]));
    for honest in [10, CANDIDATES] {
        println!("{honest} of {CANDIDATES} gain: {} (target: 1.5)", measure(&terms, honest));
    }
    // The gain over this state is so large that every candidate must face all its canaries.
    terms.state = Some(slotwise::unfitted());
    println!("all gain, from `unfitted`: {}", measure(&terms, CANDIDATES));
}
