//! What is paid, and what is not.

use super::world::{FRESH, SEEN, World, address, honest, job_probe, lines, probes, weights};
use crate::support::list;
use serde_json::Value;
use slotwise::{Patch, State};

fn mined(world: &World, flags: &str) -> Vec<Patch> {
    world.run(0, &format!("mine --corpus memories --probes visible --out run {flags}"));
    world.text("run/patches.hex").lines().map(|line| Patch::from_hex(line).unwrap()).collect()
}

#[test]
fn the_pot_is_about_the_gain_on_probes_that_nobody_saw() {
    let world = World::new();
    assert!(world.open(0, "")["detectable_gain_ppm"].as_i64() > Some(0));
    assert!(world.send(1, &mined(&world, "")).iter().all(Value::is_null));
    assert_eq!(world.live(), slotwise::starter());
    let results = world.seal();
    assert_eq!(
        [&results["winner"], &results["choosing_probes"]],
        [&address(1).into(), &Value::from(80)]
    );

    world.live();
    world.write("unseen", probes(FRESH[1].start..FRESH[3].end));
    let compared = world.json(0, "compare starter live --corpus memories --probes unseen");
    let real = compared["delta_ppm"].as_i64().unwrap();
    assert!(real > 100_000 && 4 * world.paid().abs_diff(real) < real as u64, "{real} {results}");
}

#[test]
fn equal_miners_get_equal_shares_in_whatever_order_they_arrive() {
    let statement = |order: [u8; 4]| {
        let world = World::opened();
        let start = world.live();
        for miner in order {
            let patches = match miner {
                3 => mined(&world, "--effort 1"),
                4 => vec![weights(&start, &[("restated", -700)])],
                _ => vec![honest(&start)],
            };
            assert!(world.send(miner, &patches).iter().all(Value::is_null));
        }
        (world.seal()["winner"].take(), world.live().root(), world.statement("", "payable_ppm"))
    };
    let forward = statement([1, 2, 3, 4]);
    assert_eq!(forward, statement([4, 3, 2, 1]));
    let shares = forward.2;
    assert!(shares[0].1 == shares[1].1 && shares.iter().all(|share| share.1 > 0), "{shares:?}");
}

#[test]
fn harm_to_one_family_cannot_ride_on_a_gain_in_another() {
    let world = World::opened_under_v2();
    let start = world.live();
    world.enter(1, weights(&start, &[("restated", -900), ("speaker", 30)]));
    let results = world.seal();
    let candidate = &results["candidates"][0];
    assert!(candidate["choosing_gain_ppm"].as_i64() > Some(0), "{candidate}");
    assert_eq!([&candidate["reason"], &candidate["harm"]["group"]], ["harm", "family"]);
    assert_eq!((world.live(), world.paid()), (start, 0));
}

#[test]
fn answers_that_were_learned_by_heart_earn_nothing() {
    let world = World::opened();
    let patches = mined(&world, "--effort 0");
    assert!(!patches.is_empty() && world.send(1, &patches).iter().all(Value::is_null));
    let results = world.seal();
    assert!(results["candidates"][0]["screening_gain_ppm"].as_i64() > Some(0));
    assert_eq!((&results["winner"], world.paid()), (&Value::Null, 0));
}

#[test]
fn with_too_few_fresh_probes_a_gain_is_adopted_and_not_paid() {
    let few = FRESH[0].start..FRESH[0].start + 29;
    for hidden in [None, Some(few), Some(SEEN.start..SEEN.end + 29)] {
        let world = World::new();
        let flag = hidden.map(|people| world.write("hidden", probes(people)));
        let opened = world.open_on(flag.map_or("", |()| "--probes hidden"));
        assert_eq!(opened.get("detectable_gain_ppm"), None);
        world.enter(1, honest(&world.live()));
        let results = world.seal();
        assert_eq!(
            [&results["pays"], &results["winner"]],
            [&Value::from(false), &address(1).into()]
        );
        assert_eq!(world.paid(), 0);
    }
}

#[test]
fn a_probe_of_the_greatest_length_does_not_stop_the_seal() {
    let world = World::new();
    let mut long = job_probe(0, [2, 1]);
    long["query"] = "é".repeat(slotwise_corpus::MAX_QUERY_BYTES / 2).into();
    world.write("visible", lines([long]) + &probes(1..SEEN.end));
    world.open_on("");
    world.enter(1, honest(&world.live()));
    assert_eq!(world.seal()["winner"], address(1));
}

#[test]
fn probes_that_were_published_pay_nothing_however_they_are_typed() {
    let world = World::opened();
    world.seal();
    let retyped = world.text("hidden").replace("Where does", "where  DOES");
    world.write("hidden", retyped.replace(r#""id":""#, r#""id":"again-"#));
    let warnings = world.warnings(
        "epoch open --ledger L --corpus memories --probes hidden --visible-probes visible",
    );
    assert!(warnings.contains("will pay nothing"), "{warnings}");
    world.enter(1, honest(&world.live()));
    assert_eq!(world.seal()["fresh_questions"], 0);
    assert_eq!(world.paid(), 0);
}

#[test]
fn a_gain_that_is_undone_and_made_again_is_paid_once() {
    let world = World::opened();
    let start = world.live();
    world.enter(1, honest(&start));
    world.seal();
    let paid = world.paid();
    assert!(paid > 0);

    // These probes want the old jobs, so that the undoing is adopted.
    world.write("visible", lines(SEEN.map(|person| job_probe(person, [1, 2]))));
    world.open_on("");
    let live = world.live();
    let undoing = Vec::from_iter(live.words().changes_to(start.words()));
    world.enter(1, Patch::new(live.root(), &undoing).unwrap());
    world.seal();
    assert_eq!(world.live(), start);

    world.write("visible", probes(SEEN));
    world.open(1, "");
    world.enter(2, honest(&start));
    assert_eq!(world.seal()["winner"], address(2));
    assert_eq!(world.paid(), paid);
}

/// Random changes to the weights of features that tell equal memories apart.
fn noise(state: &State, miner: u8) -> Vec<Patch> {
    let change = |number: u8| {
        let random = slotwise_merkle::keccak(&[miner, number]).map(|byte| i64::from(byte) - 128);
        weights(state, &[("word_agreement", random[0]), ("length", 2 * random[1])])
    };
    (0..20).map(change).collect()
}

#[test]
fn noise_earns_next_to_nothing_beside_an_honest_miner() {
    let world = World::opened_under_v2();
    let start = world.live();
    world.enter(1, honest(&start));
    for miner in 2..10 {
        world.send(miner, &noise(&start, miner));
    }
    let results = world.seal();
    assert!(list(&results["candidates"]).len() > 3, "{results}");
    assert_eq!(results["winner"], address(1));
    assert!(100 * world.statement("", "gain_ppm")[0].1 > 98 * world.paid(), "{results}");
}

#[test]
fn junk_uses_up_only_its_senders_cap() {
    let world = World::new();
    world.open(0, "--max-submissions 3");
    let start = world.live();
    let junk = weights(&start, &[("cosine", 2000)]);
    let codes = world.send(2, &Vec::from_iter((0..4).map(|claim| junk.clone().claiming(claim))));
    assert_eq!(codes, ["S07", "S07", "S07", "MINER_FULL"]);
    world.enter(1, honest(&start));
    assert_eq!(world.seal()["winner"], address(1));
}
