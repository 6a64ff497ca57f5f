//! A server and its miners left running: the schedule, the limits and the metrics.

use crate::served::{Served, finished};
use crate::support::{
    MINER, Sandbox, json_lines, project, random_patches, signal, text, wait_until,
};
use serde_json::json;
use slotwise_ledger::{SigningKey, submission_message};
use slotwise_state::Patch;
use std::collections::BTreeSet;
use std::process::Stdio;

fn epoch(sandbox: &Sandbox) -> u64 {
    sandbox.json(0, "epoch status --ledger L")["epoch"].as_u64().unwrap()
}

fn replace(sandbox: &Sandbox, name: &str, contents: &str) {
    sandbox.write("draft", contents);
    std::fs::rename(sandbox.path("draft"), sandbox.path(name)).unwrap();
}

#[test]
fn the_schedule_draws_fresh_probes_takes_up_a_corpus_and_outlasts_a_broken_one() {
    let sandbox = Sandbox::new();
    for name in ["memories.jsonl", "visible.jsonl", "hidden.jsonl"] {
        sandbox.copy(&project("fixtures/demo").join(name), name);
    }
    sandbox.write("pool.jsonl", sandbox.text("hidden.jsonl") + &sandbox.text("visible.jsonl"));
    sandbox.run(0, "epoch open --ledger L --corpus memories.jsonl --visible-probes visible.jsonl --max-submissions 77");
    let flags = "--epoch-length 1h --corpus memories.jsonl --pool pool.jsonl";
    sandbox.fails(&format!("serve --ledger L --listen 127.0.0.1:0 {flags}"), &["--hidden"]);
    // A sealed epoch is due at once, so the test sets the pace.
    let _served = Served::start(&sandbox, &format!("{flags} --hidden 10"));
    let mut asked = BTreeSet::new();
    for number in 2..=5 {
        assert!(!sandbox.text("log").contains("reused"));
        sandbox.run(0, "epoch seal --ledger L");
        wait_until(|| {
            sandbox.text("log").contains(&format!(r#""epoch":{number},"event":"opened""#))
        });
        assert!(sandbox.text("log").contains("running dry"));
    }
    assert!(sandbox.text("log").contains("8 hidden probes are reused"));
    for number in 2..=4 {
        sandbox.run(0, &format!("epoch data --ledger L --epoch {number} --out data"));
        asked.extend(
            json_lines(&sandbox.text("data/hidden.jsonl"))
                .iter()
                .map(|probe| probe["query"].to_string()),
        );
    }
    assert!(
        asked.len() == 30
            && asked.iter().all(|query| !sandbox.text("visible.jsonl").contains(query))
    );
    assert_eq!(sandbox.json(0, "epoch status --ledger L")["max_submissions"], 77);
    drop(_served);

    let grown =
        sandbox.text("memories.jsonl") + "{\"id\":\"new\",\"text\":\"The lift is mended\"}\n";
    let _served = Served::start(&sandbox, "--epoch-length 100ms --corpus memories.jsonl");
    replace(&sandbox, "memories.jsonl", &grown[..grown.len() - 9]);
    wait_until(|| sandbox.text("log").contains("will be tried again"));
    assert_eq!(sandbox.json(0, "epoch status --ledger L")["sealed"], false);
    let stuck = epoch(&sandbox);
    replace(&sandbox, "memories.jsonl", &grown);
    wait_until(|| epoch(&sandbox) > stuck);
    assert_eq!(sandbox.json(0, "recall 'lift mended' --ledger L")["results"][0]["id"], "new");

    // Probes that a short corpus cannot answer come back with their answers.
    replace(&sandbox, "memories.jsonl", &String::from_iter(grown.split_inclusive('\n').take(30)));
    wait_until(|| sandbox.text("log").contains("have no answer in the corpus now"));
    replace(&sandbox, "memories.jsonl", &grown);
    let whole = epoch(&sandbox) + 2;
    wait_until(|| epoch(&sandbox) > whole);
    sandbox.run(0, &format!("epoch data --ledger L --epoch {whole} --out data"));
    assert_eq!(
        sandbox.text("data/visible.jsonl").lines().count(),
        sandbox.text("visible.jsonl").lines().count()
    );
}

#[test]
fn a_key_that_was_cut_off_is_not_another_key() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "key new -o key");
    sandbox.write("cut", &sandbox.text("key")[..32]);
    sandbox.fails("key address cut", &["64 hex digits"]);
}

#[test]
fn a_follower_outlives_a_restart_an_epoch_and_a_revert() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "corpus generate --records 12 -o c.jsonl");
    let best = sandbox.json(0, "mine --corpus c.jsonl --out run")["score_ppm"].clone();
    sandbox.run(0, "epoch open --ledger L --corpus c.jsonl --max-submissions 2");
    let miner = text(&sandbox.json(0, "key new -o key")["address"]).to_owned();
    let served = Served::start(&sandbox, "--require-signatures --rate 0");
    let mut command =
        sandbox.command(&format!("mine --server {} --key-file key --follow --json", served.url));
    let follower = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let statement = || sandbox.json(0, "epoch statement --ledger L");
    wait_until(|| statement()["miners"][0]["patches"] == 2);

    let address = served.url["http://".len()..].to_owned();
    drop(served);
    sandbox.run(0, "epoch seal --ledger L");
    sandbox.run(0, "epoch open --ledger L --corpus c.jsonl");
    let _served = Served::new(&sandbox, &address, "--require-signatures --rate 0");
    wait_until(|| statement()["gain_ppm"] == best);
    sandbox.run(0, &format!("epoch revert --ledger L --miner {miner} --reason trial"));
    wait_until(|| statement()["gain_ppm"] == best);
    signal(&follower, "TERM");
    assert_eq!(finished(follower)["ended"], "stopped");
    let audit = sandbox.json(0, "audit --ledger L");
    assert_eq!(audit["signed"], audit["scored"]);
}

#[test]
fn a_resting_follower_mines_again_what_a_restore_lost() {
    let sandbox = Sandbox::new();
    for name in ["memories.jsonl", "visible.jsonl"] {
        sandbox.copy(&project("fixtures/demo").join(name), name);
    }
    sandbox.run(0, "epoch open --ledger L --corpus memories.jsonl --visible-probes visible.jsonl");
    sandbox.run(0, "epoch backup --ledger L -o backup");
    let served = Served::start(&sandbox, "--rate 0");
    let mut command = sandbox.command(&format!(
        "mine --server {} --miner {MINER} --effort 0 --follow --json",
        served.url
    ));
    let log = std::fs::File::create(sandbox.path("log")).unwrap();
    let follower = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
    wait_until(|| sandbox.text("log").contains("nothing more gains"));

    let address = served.url["http://".len()..].to_owned();
    drop(served);
    std::fs::remove_dir_all(sandbox.path("L")).unwrap();
    std::fs::rename(sandbox.path("backup"), sandbox.path("L")).unwrap();
    let _served = Served::new(&sandbox, &address, "--rate 0");
    wait_until(|| sandbox.json(0, "epoch status --ledger L")["accepted"] != 0);
    signal(&follower, "TERM");
    assert_eq!(finished(follower)["ended"], "stopped");
}

#[test]
fn only_allowed_miners_submit_up_to_their_cap_and_the_metrics_count_them() {
    let sandbox = Sandbox::new();
    let key = SigningKey::new([3; 32]).unwrap();
    let miner = key.address().to_string();
    sandbox.run(0, "corpus generate --records 12 -o c.jsonl");
    let root =
        text(&sandbox.json(0, "epoch open --ledger L --corpus c.jsonl")["root"]).parse().unwrap();
    sandbox.write("allowed", "# the first\r\n0x12\r\n");
    sandbox.fails(
        "serve --ledger L --listen 127.0.0.1:0 --allow allowed",
        &["line 2", "not an address"],
    );
    sandbox.write("allowed", format!("\u{FEFF}# miners\r\n{MINER} # the first\r\n"));
    let served = Served::start(&sandbox, "--allow allowed --max-per-miner 2 --rate 0");
    let ledger = text(&served.challenge()["ledgerId"]).parse().unwrap();
    let patches =
        Vec::from_iter(random_patches(1, 3).lines().map(|wire| Patch::from_hex(wire).unwrap()));
    let send = |patch: &Patch, epoch| {
        let signature = key.sign(submission_message(ledger, epoch, patch.hash()).as_bytes());
        let (status, reply) =
            served.submit(&miner, json!({"patchBytesHex": patch.to_hex(), "signature": signature}));
        format!("{status} {}", text(&reply["code"]))
    };
    assert_eq!(send(&patches[0], 1), "403 NOT_ALLOWED");
    sandbox.write("key", [3; 32]);
    sandbox.fails(&format!("mine --server {} --key-file key --follow", served.url), &["not among"]);
    assert_eq!(served.submit(MINER, json!({"patchBytesHex": patches[0].to_hex()})).0, 401);

    sandbox.write("allowed", &miner);
    wait_until(|| served.ask("challenge", &miner, None).1.contains(r#""allowed":true"#));
    assert_eq!(patches.iter().map(|patch| send(patch, 1)).collect::<Vec<_>>(), ["409 E01"; 3]);
    let applying = Vec::from_iter(patches.iter().map(|patch| patch.clone().rebased(root)));
    assert_eq!(
        applying.iter().map(|patch| send(patch, 1)).collect::<Vec<_>>(),
        ["422 S02", "422 S02", "429 MINER_FULL"]
    );
    sandbox.run(0, "epoch seal --ledger L");
    sandbox.run(0, "epoch open --ledger L --corpus c.jsonl");
    assert_eq!(
        [1, 2, 1].map(|epoch| send(&applying[2], epoch)),
        ["409 SEALED", "422 S02", "409 SEALED"]
    );

    let agent: ureq::Agent = ureq::Agent::config_builder().proxy(None).build().into();
    let metrics = agent
        .get(format!("{}/metrics", served.url))
        .call()
        .unwrap()
        .body_mut()
        .read_to_string()
        .unwrap();
    for line in [
        "slotwise_epoch 2",
        "slotwise_epoch_submissions 1",
        r#"slotwise_submissions_total{code="S02"} 3"#,
    ] {
        assert!(metrics.lines().any(|found| found == line), "{line} in {metrics}");
    }
}
