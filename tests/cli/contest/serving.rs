//! What a contest's server shows, and to whom.

use super::world::{FRESH, World, address, honest, job_probe, lesser, lines, probes, weights};
use crate::served::{Served, finished};
use crate::support::{json_lines, signal, text, wait_until};
use serde_json::{Value, json};
use slotwise::{Patch, Remote, SigningKey};
use std::process::Stdio;

fn body(patch: &Patch) -> Value {
    json!({"patchBytesHex": patch.to_hex()})
}

fn get(served: &Served, path: &str, miner: u8) -> Value {
    serde_json::from_str(&served.ask(path, &address(miner), None).1).unwrap()
}

#[test]
fn a_candidate_is_its_miners_alone_until_the_seal_and_can_be_started_again() {
    let world = World::opened();
    let (start, served) = (world.live(), Served::start(&world, "--rate 0"));
    let first = honest(&start);
    let own = served.submit(&address(1), body(&first)).1["newStateRoot"].take();
    let roots = [1, 2].map(|miner| get(&served, "state", miner)["parentStateRoot"].take());
    assert_eq!(roots, [own.clone(), json!(start.root())]);
    let substrate =
        |miner| served.ask(&format!("substrate/{}", text(&own)), &address(miner), None).0;
    assert_eq!([1, 2].map(substrate), [200, 404]);
    let building = weights(&start, &[("restated", -901)]).rebased(text(&own).parse().unwrap());
    assert_eq!(served.submit(&address(2), body(&building)).1["code"], "E01");

    let again = weights(&start, &[("restated", -800)]);
    assert_eq!(served.submit(&address(1), body(&again)).0, 200);
    assert_eq!(served.submit(&address(1), body(&first)).1["code"], "REPLACED");
    let shown = || world.run(0, "epoch export --ledger L -o -");
    assert!(!shown().contains(&again.to_hex()));
    assert_eq!(world.seal()["candidates"][0]["patches"], 1);
    assert!(shown().contains(&again.to_hex()));
}

#[test]
fn a_refusal_names_the_word_and_the_rule() {
    let world = World::opened();
    let served = Served::start(&world, "");
    let patch = weights(&world.live(), &[("cosine", 2000)]);
    let (status, reply) = served.submit(&address(1), body(&patch));
    assert_eq!((status, &reply["code"], &reply["word"]), (422, &"S07".into(), &386.into()));
    assert!(text(&reply["message"]).contains("386") && text(&reply["rule"]).contains("weight"));
}

#[test]
fn swapping_the_hidden_probes_changes_no_reply_before_the_seal() {
    /// The commitments to the probes and the time, and the hashes and signatures that cover them.
    fn without_commitments(value: &mut Value) {
        const DERIVED: &str = "ledgerId prevReceiptHash entryHash signature signer hash previous \
            head opened_at_ms probe_root";
        if let Some(fields) = value.as_object_mut() {
            fields.retain(|key, _| !DERIVED.split(' ').any(|derived| derived == key));
            fields.values_mut().for_each(without_commitments);
        }
    }
    let replies = |hidden: String| {
        let world = World::new();
        world.write("hidden", hidden);
        world.write("secret", [1; 32]);
        world.open_on("--probes hidden --secret-file secret");
        let (start, served) = (world.live(), Served::start(&world, "--rate 0"));
        let changes = [-900, -30, 40, 2000].map(|weight| weights(&start, &[("restated", weight)]));
        let mut replies =
            Vec::from_iter(changes.map(|patch| served.submit(&address(1), body(&patch)).1));
        replies.push(finished(served.miner(&world, 2)));
        replies.extend(["challenge", "state", "epoch/1"].map(|path| get(&served, path, 2)));
        replies.extend(json_lines(&world.run(0, "epoch export --ledger L -o -")));
        replies.iter_mut().for_each(without_commitments);
        replies
    };
    // These are too few to pay, and want the old jobs.
    let contrary = lines(FRESH[1].clone().take(9).map(|person| job_probe(person, [1, 2])));
    assert_eq!(replies(probes(FRESH[0].clone())), replies(contrary));
}

#[test]
fn strangers_need_a_list_which_covers_reads() {
    let world = World::opened();
    world.fails(
        "serve --ledger L --listen 127.0.0.1:0 --require-signatures",
        &["--allow", "--open"],
    );
    let keys = [3, 4].map(|byte| SigningKey::new([byte; 32]).unwrap());
    world.write("allowed", keys[0].address().to_string());
    let served = Served::start(&world, "--allow allowed");
    let [listed, stranger] =
        keys.map(|key| Remote::new(&served.url, key.address(), Some(key)).unwrap());
    let epoch = listed.epoch().unwrap();
    assert!(stranger.epoch().unwrap_err().to_string().contains("not among"));
    let corpus = format!("corpus/{}", epoch.corpus.content_root());
    for path in ["challenge", "state", "forgotten", "epoch/1", &corpus] {
        assert_eq!(served.ask(path, &world.text("allowed"), None).0, 401, "{path}");
    }
    assert!(listed.submit(&honest(&epoch.state)).unwrap().accepted);
    assert_eq!(listed.fared(1).unwrap(), None);
    assert_eq!(world.seal()["sharing"], "shares");
    assert_eq!(listed.fared(1).unwrap().unwrap().share_ppm, world.paid());
}

#[test]
fn where_anyone_may_enter_only_the_best_is_paid() {
    let world = World::opened();
    let (start, served) = (world.live(), Served::start(&world, "--open"));
    for (miner, patch) in [(1, honest(&start)), (2, lesser(&start))] {
        assert_eq!(served.submit(&address(miner), body(&patch)).0, 200);
    }
    let results = world.seal();
    assert_eq!([&results["sharing"], &results["candidates"][1]["reason"]], ["open", "qualified"]);
    let pot = results["pot_ppm"].as_i64().unwrap();
    assert_eq!(world.statement("", "gain_ppm"), [(1, pot), (2, 0)]);
}

#[test]
fn a_forgotten_text_is_not_served_and_the_next_epoch_leaves_it_out() {
    const TEXT: &str = "By the river I paint each Monday, at 0";
    let world = World::opened();
    let served = Served::start(&world, "");
    let challenge = served.challenge();
    let data = || {
        let routes = [("corpus", "contentRoot"), ("probes", "visibleProbesRoot")];
        let fetch = |(route, key): (&str, &str)| {
            served.ask(&format!("{route}/{}", text(&challenge[key])), &address(1), None).1
        };
        routes.map(fetch).concat()
    };
    assert!(data().contains(TEXT) && data().contains("bababak spend"));
    world.run(0, "forget hobby-0-0 --ledger L --reason asked");
    assert!(!data().contains(TEXT) && !data().contains("bababak spend"));
    let run = finished(served.miner(&world, 1));
    assert_eq!(run["refused"], 0);
    assert_eq!(world.seal()["winner"], address(1));

    world.open(1, "");
    world.run(0, "epoch data --ledger L --out next");
    assert!(!world.text("next/memories.jsonl").contains(TEXT));
    world.seal();
    world.run(0, "epoch export --ledger L -o export");
    world.run(0, "audit export --epoch 2 --corpus memories --probes hidden");
}

#[test]
fn a_follower_says_how_it_fared_and_a_miner_with_nothing_to_send_exits_with_1() {
    let world = World::opened();
    let served = Served::start(&world, "--rate 0");
    let mine = format!("mine --server {} --miner {}", served.url, address(1));
    let log = std::fs::File::create(world.path("told")).unwrap();
    let mut command = world.command(&format!("{mine} --follow --json"));
    let follower = command.stdout(Stdio::piped()).stderr(log).spawn().unwrap();
    wait_until(|| world.text("told").contains("nothing more gains"));
    world.seal();
    wait_until(|| world.text("told").contains("Adopted: it gains"));
    signal(&follower, "TERM");
    assert_eq!(finished(follower)["refused"], 0);
    assert_eq!(world.json(1, &mine)["accepted"], 0);
}
