//! The HTTP service, and miners that use it.

use crate::served::{Served, finished};
use crate::support::{
    MINER, Sandbox, json_lines, list, project, random_patches, shared, signal, text, wait_until,
};
use serde_json::{Value, json};
use slotwise_ledger::SigningKey;
use slotwise_state::Patch;

#[test]
fn four_racing_miners_reach_the_optimum_across_a_restart() {
    let Some(sandbox) = Sandbox::with_seasons() else { return };
    sandbox.run(0, "epoch open --ledger L --corpus season0");
    // The low rate keeps the race going until the server is killed.
    let served = Served::start(&sandbox, "--rate 1");
    let miners = [1, 2, 3, 4].map(|number| served.miner(&sandbox, number));
    wait_until(|| sandbox.text("log").contains(r#""status":429"#));
    let address = served.url["http://".len()..].to_owned();
    drop(served);
    let _served = Served::new(&sandbox, &address, "");
    let runs = miners.map(finished);

    let sealed = sandbox.json(0, "epoch seal --ledger L");
    let sum =
        |rows: &[Value], key: &str| rows.iter().map(|row| row[key].as_i64().unwrap()).sum::<i64>();
    assert_eq!(sum(list(&sealed["miners"]), "gain_ppm"), 608_824);
    assert_eq!(
        [sum(&runs, "accepted"), sum(list(&sealed["miners"]), "accepted")],
        [sealed["accepted"].as_i64().unwrap(); 2]
    );
    assert!(runs.iter().all(|run| run["root"] == sealed["root"]));
    sandbox.run(0, "epoch export --ledger L -o export");
    assert_eq!(sandbox.json(0, "audit export --corpus season0")["root"], sealed["root"]);
}

#[test]
fn each_kind_of_submission_gets_its_status() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "corpus generate --records 30 -o c.jsonl");
    sandbox.run(0, "mine --corpus c.jsonl --out run");
    sandbox.run(0, "epoch open --ledger L --corpus c.jsonl");
    let mut served = Served::start(&sandbox, "--require-signatures --rate 0");
    sandbox.fails("serve --ledger L --listen 127.0.0.1:0", &["already served"]);
    let key = SigningKey::new([3; 32]).unwrap();
    let ledger = text(&served.challenge()["ledgerId"]).parse().unwrap();
    // Some wallets write `v` as 0 or 1.
    let with_bare_parity = |mut body: Value| {
        let (rest, v) = text(&body["signature"]).split_at(130);
        body["signature"] = format!("{rest}0{}", u8::from(v == "1c")).into();
        body
    };
    let signed = |patch: &Patch, epoch| {
        let message = slotwise::submission_message(ledger, epoch, patch.hash());
        json!({"patchBytesHex": patch.to_hex(), "signature": key.sign(message.as_bytes())})
    };
    let patches = Vec::from_iter(
        sandbox.text("run/patches.hex").lines().map(|line| Patch::from_hex(line).unwrap()),
    );
    let miner = key.address().to_string();
    for (who, body, status, code) in [
        (&*miner, json!({"patchBytesHex": "0xzz"}), 400, json!("MALFORMED")),
        ("nobody", signed(&patches[0], 1), 400, json!("MALFORMED")),
        (&miner, json!({"padding": "x".repeat(66_000)}), 413, json!("TOO_LARGE")),
        (&miner, json!({"patchBytesHex": patches[0].to_hex()}), 401, json!("BAD_SIGNATURE")),
        (MINER, signed(&patches[0], 1), 401, json!("BAD_SIGNATURE")),
        (&miner, signed(&patches[0], 2), 401, json!("BAD_SIGNATURE")),
        (&miner, with_bare_parity(signed(&patches[0], 1)), 200, json!(null)),
        (&miner, signed(&patches[0], 1), 200, json!(null)),
        (&miner, signed(&patches[2], 1), 409, json!("E01")),
        (&miner, signed(&patches[0].clone().rebased(patches[1].parent()), 1), 422, json!("E05")),
    ] {
        let (found, reply) = served.submit(who, body);
        assert_eq!((found, &reply["code"]), (status, &code), "{reply}");
    }
    sandbox.fails(&format!("mine --server {} --miner {miner}", served.url), &["--key-file"]);
    sandbox.write("key", [3; 32]);
    let run =
        sandbox.json(0, &format!("mine --server {} --miner {miner} --key-file key", served.url));
    assert_eq!(run["accepted"], patches.len() - 1);
    assert_eq!(sandbox.json(0, "epoch seal --ledger L")["accepted"], patches.len());
    assert_eq!(
        served.submit(&miner, signed(&patches[3].clone().claiming(1), 1)).1["code"],
        "SEALED"
    );
    signal(&served.child, "TERM");
    assert!(served.child.wait().unwrap().success());
}

#[test]
fn nothing_hidden_is_shown_before_the_seal() {
    let sandbox = Sandbox::new();
    for name in ["memories.jsonl", "visible.jsonl", "hidden.jsonl"] {
        sandbox.copy(&project("fixtures/demo").join(name), name);
    }
    sandbox.write("secret", [0xAB; 32]);
    let scoring = "--corpus memories.jsonl --probes hidden.jsonl --visible-probes visible.jsonl";
    let mut shown = sandbox.run(
        0,
        &format!("epoch open --ledger L {scoring} --secret-file secret --shard-size 6 --json"),
    );
    let served = Served::start(&sandbox, "--rate 0");
    sandbox.run(0, "mine --corpus memories.jsonl --probes visible.jsonl --out run");
    for wire in sandbox.text("run/patches.hex").lines() {
        let patch = Patch::from_hex(wire)
            .unwrap()
            .rebased(text(&served.challenge()["parentStateRoot"]).parse().unwrap());
        shown += &served.ask("submit", MINER, Some(json!({"patchBytesHex": patch.to_hex()}))).1;
    }
    let hidden = sandbox.json(0, "corpus root hidden.jsonl");
    let challenge = served.challenge();
    for route in ["probes", "corpus"] {
        assert_eq!(served.ask(&format!("{route}/{}", text(&hidden["root"])), MINER, None).0, 404);
    }
    for path in [
        "challenge",
        "state",
        "epoch/1",
        "forgotten",
        &format!("probes/{}", text(&challenge["visibleProbesRoot"])),
    ] {
        let (status, reply) = served.ask(path, MINER, None);
        assert_eq!(status, 200);
        shown += &reply;
    }
    shown += &(sandbox.run(0, "epoch status --ledger L")
        + &sandbox.run(0, "epoch export --ledger L -o -")
        + &sandbox.text("log"));
    sandbox.run(0, "epoch export --ledger L -o open");
    assert_eq!(sandbox.json(0, "audit open --corpus memories.jsonl")["scored"], 0);

    let sealed = sandbox.json(0, "epoch seal --ledger L");
    assert!(served.ask("epoch/1", MINER, None).1.contains(text(&sealed["secret"])));
    let entries = json_lines(&sandbox.run(0, "epoch export --ledger L -o -"));
    let scores = entries
        .iter()
        .flat_map(|entry| ["candidate_ppm", "gain_ppm"].map(|key| entry["outcome"][key].as_i64()));
    let scores =
        Vec::from_iter(scores.flatten().filter(|&ppm| ppm > 9999).map(|ppm| format!(":{ppm}")));
    assert!(!scores.is_empty());
    let queries = json_lines(&sandbox.text("hidden.jsonl"))
        .into_iter()
        .map(|probe| text(&probe["query"]).to_owned());
    for secret in queries.chain([
        text(&sealed["secret"])[2..].to_owned(),
        "S03".to_owned(),
        "_ppm\":-".to_owned(),
    ]) {
        assert!(!shown.contains(&secret), "{secret}");
    }
    assert!(scores.iter().all(|score| [",", "}"].iter().all(|end| {
        !shown
            .replace("hold_ppm\":", "")
            .replace("holdPpm\":", "")
            .contains(&format!("{score}{end}"))
    })));
}

#[test]
fn remote_mining_on_locomo_generalises_and_random_patches_earn_nothing() {
    let (Some(locomo), sandbox) = (shared("datasets/locomo/locomo10.json.gz"), Sandbox::new())
    else {
        return;
    };
    sandbox.copy(&locomo, "locomo.gz");
    sandbox.write("secret", [1; 32]);
    sandbox.run(0, "import locomo locomo.gz --out .");
    for salt in ["first", "second"] {
        sandbox.write(salt, salt);
    }
    sandbox.run(0, "probes split probes.jsonl --hidden-percent 33 --salt-file first --out outer");
    sandbox.run(
        0,
        "probes split outer/visible.jsonl --hidden-percent 50 --salt-file second --out inner",
    );
    sandbox.run(0, "epoch open --ledger L --secret-file secret --corpus memories.jsonl --probes inner/hidden.jsonl --visible-probes inner/visible.jsonl");
    let ndcg = || {
        sandbox.run(0, "epoch status --ledger L --state-out live");
        sandbox.json(0, "score live --corpus memories.jsonl --probes outer/hidden.jsonl")["ndcg_at_10"].as_f64().unwrap()
    };
    let (start, served) = (ndcg(), Served::start(&sandbox, ""));
    let run = finished(served.miner(&sandbox, 1));
    sandbox.write("random", random_patches(7, 300));
    let verdicts =
        sandbox.each(1, &format!("epoch submit --ledger L --miner {MINER} random --rebase"));
    assert!(verdicts.iter().any(|verdict| verdict["accepted"] == true));
    let sealed = sandbox.json(0, "epoch seal --ledger L");
    assert_eq!((&sealed["root"], &run["refused"]), (&run["root"], &0.into()), "{sealed}");
    assert!(ndcg() - start >= 0.005);
    assert_eq!(list(&sealed["miners"])[1]["gain_ppm"], 0);
}
