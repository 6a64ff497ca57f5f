//! Reverts, losses, copies and audits of contests.

use super::world::{FRESH, World, address, honest, job_probe, lesser, lines, weights};
use crate::support::{json_lines, list};
use serde_json::json;

/// A sealed contest whose first miner won, and whose second has a smaller share.
fn decided() -> (World, [i64; 2]) {
    let world = World::opened();
    let start = world.live();
    world.enter(1, honest(&start));
    world.enter(2, lesser(&start));
    assert_eq!(world.seal()["winner"], address(1));
    let shares = world.statement("", "gain_ppm");
    assert!(shares[0].1 > shares[1].1 && shares[1].1 > 0, "{shares:?}");
    (world, [shares[0].1, shares[1].1])
}

fn revert(world: &World, miner: u8) {
    world.run(0, &format!("epoch revert --ledger L --miner {} --reason harm", address(miner)));
}

#[test]
fn reverting_the_winner_restores_the_parent_and_takes_back_the_pot() {
    let (world, [first, second]) = decided();
    world.open(1, "");
    revert(&world, 1);
    assert_eq!((world.live(), world.paid()), (slotwise::starter(), 0));
    // What was taken back sets no bar, so the gain can be earned again.
    world.enter(3, honest(&world.live()));
    let pot = world.seal()["pot_ppm"].as_i64().unwrap();
    assert!(pot > 0);
    assert_eq!(world.statement("--epoch 1", "payable_ppm"), [(1, first), (2, second)]);
    assert_eq!(world.statement("--epoch 2", "payable_ppm"), [(1, -first), (2, -second), (3, pot)]);
}

#[test]
fn reverting_another_takes_back_its_share_alone() {
    let (world, [first, _]) = decided();
    let adopted = world.live();
    revert(&world, 2);
    assert_eq!(
        (world.live(), world.statement("", "gain_ppm")),
        (adopted, vec![(1, first), (2, 0)])
    );
    world.run(0, "audit --ledger L");
}

#[test]
fn a_candidate_that_is_reverted_before_the_seal_is_out() {
    let world = World::opened();
    world.enter(1, honest(&world.live()));
    revert(&world, 1);
    assert_eq!(world.seal()["candidates"], json!([]));
}

#[test]
fn a_loss_on_the_probes_that_pay_comes_off_the_winners_next_share() {
    // A trial run finds the probes that pay. They are then made to want the old jobs.
    let contrary = |people: &[usize]| {
        let each = FRESH[0].clone();
        lines(each.map(|at| job_probe(at, if people.contains(&at) { [1, 2] } else { [2, 1] })))
    };
    let hidden = slotwise::Probes::parse(contrary(&[])).unwrap();
    let panels = slotwise_validator::contest::Panels::new(&hidden, &Default::default(), &[9; 32]);
    let [_, paying] = panels.split.unwrap();
    let paying =
        Vec::from_iter(paying.as_slice().iter().map(|probe| probe.id()[4..].parse().unwrap()));

    let world = World::new();
    world.write("hidden", contrary(&paying));
    world.write("secret", [9; 32]);
    world.open_on("--probes hidden --secret-file secret");
    world.enter(1, lesser(&world.live()));
    let loss = world.seal()["candidates"][0]["loss_ppm"].as_i64().unwrap();
    assert!(loss > 0 && world.paid() == 0);

    world.open(1, "");
    world.enter(1, honest(&world.live()));
    let results = world.seal();
    let pot = results["pot_ppm"].as_i64().unwrap();
    assert!(pot > 0 && results["candidates"][0]["charged_ppm"] == loss.min(pot), "{results}");
    assert_eq!(world.paid(), (pot - loss).max(0));
}

#[test]
fn a_backup_in_mid_epoch_seals_to_the_same_results_and_the_report_tells_them() {
    let world = World::opened();
    let start = world.live();
    world.enter(1, honest(&start));
    world.enter(2, weights(&start, &[("restated", -900), ("speaker", 30)]));
    world.run(0, "epoch backup --ledger L -o B");
    let results = world.seal();
    assert_eq!(list(&results["candidates"]).len(), 2);
    assert_eq!(world.json(0, "epoch seal --ledger B")["contest"], results);
    for command in ["report --ledger L -o -", "epoch status --ledger L"] {
        let shown = world.run(0, command);
        assert!(shown.contains("Adopted: it gains") && shown.contains("it does harm"), "{shown}");
    }
}

#[test]
fn an_audit_works_the_seal_out_again() {
    let (world, _) = decided();
    let export = json_lines(&world.run(0, "epoch export --ledger L -o -"));
    let key = slotwise::read_key(world.path("L/validator.key")).unwrap();
    for (field, fault) in [
        ("/contest/pot_ppm", "pot_ppm"),
        ("/contest/candidates/1/share_ppm", "share_ppm"),
        ("/contest/candidates/1/chance_ppb", "chance_ppb"),
    ] {
        let mut forged = export.clone();
        let seal = forged.pop().unwrap();
        let mut event = seal["event"].clone();
        *event.pointer_mut(field).unwrap() = 12_345.into();
        let seal: slotwise_ledger::Entry = serde_json::from_value(seal).unwrap();
        let event = serde_json::from_value(event).unwrap();
        let seal = slotwise_ledger::Entry::signed(&key, seal.index, seal.previous, event, None);
        forged.push(json!(seal));
        world.write("forged", lines(forged));
        let audit = world.run(1, "audit forged --corpus memories --probes hidden");
        assert!(audit.contains(fault), "{audit}");
    }
}
