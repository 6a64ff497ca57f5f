//! Mining, validating and proving under `v0`.

use crate::support::{Sandbox, text};
use serde_json::json;

#[test]
fn the_published_optima_are_reached_and_accepted() {
    let Some(sandbox) = Sandbox::with_seasons() else { return };
    let shard = format!("--corpus season1 --shard-id 0x{}", "42".repeat(16));
    for (scoring, ppm) in
        [("--corpus season0", 608_824), ("--corpus season1", 58_410), (&shard, 147_688)]
    {
        let mined = sandbox.json(0, &format!("mine {scoring} --out run"));
        assert_eq!([&mined["score_ppm"], &mined["upper_bound_ppm"]], [ppm, ppm]);
        let verdicts =
            sandbox.each(0, &format!("validate genesis run/patches.hex {scoring} --chain -o end"));
        assert_eq!(mined["patches"], verdicts.len());
        assert_eq!(verdicts.last().unwrap()["new_root"], mined["root"]);
        assert_eq!(sandbox.read("end"), sandbox.read("run/state.bin"));
    }
}

fn mined_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(0, "corpus generate --records 300 --seed 5 -o corpus.json.gz");
    sandbox.run(0, "mine --corpus corpus.json.gz --out run");
    sandbox
}

#[test]
fn rebasing_saves_the_patches_after_a_refusal() {
    let sandbox = mined_sandbox();
    let patches = sandbox.text("run/patches.hex");
    sandbox.write("holed", patches.replacen("0x", "0xzz", 1));
    let codes = |flags| {
        let verdicts =
            sandbox.each(1, &format!("validate genesis holed --corpus corpus.json.gz {flags}"));
        json!([verdicts[0]["code"], verdicts[1]["code"], verdicts.last().unwrap()["code"]])
    };
    assert_eq!(codes("--chain"), json!(["MALFORMED", "E01", "E01"]));
    assert_eq!(codes("--chain --rebase"), json!(["MALFORMED", null, null]));
}

#[test]
fn batch_output_is_in_input_order_at_any_thread_count() {
    let sandbox = mined_sandbox();
    let patches = sandbox.text("run/patches.hex");
    sandbox.write("many", patches.repeat(80));
    let run = |threads| {
        sandbox
            .each(1, &format!("validate genesis many --corpus corpus.json.gz --threads {threads}"))
    };
    let verdicts = run(8);
    assert_eq!(verdicts, run(1));
    for (place, verdict) in verdicts.iter().enumerate() {
        assert_eq!(verdict["accepted"], place % patches.lines().count() == 0);
    }
}

#[test]
fn proofs_verify_against_their_root_and_no_other() {
    let sandbox = mined_sandbox();
    let inspected = sandbox.json(0, "corpus inspect corpus.json.gz");
    let state = sandbox.json(0, "state root run/state.bin");
    for (command, root) in [
        ("corpus prove corpus.json.gz --id gen-00000299", &inspected["root"]),
        (
            "corpus prove corpus.json.gz --id gen-00000299 --scheme content",
            &inspected["content_root"],
        ),
        ("state prove run/state.bin --word 32", &state["root"]),
    ] {
        sandbox.write("proof", sandbox.run(0, command));
        assert_eq!(sandbox.json(0, &format!("verify proof --root {}", text(root)))["ok"], true);
        assert_eq!(
            sandbox.json(1, &format!("verify proof --root {}", "0".repeat(64)))["ok"],
            false
        );
    }
}

#[test]
fn a_shown_state_has_its_records_text_and_packs_back() {
    let sandbox = mined_sandbox();
    let shown = sandbox.json(0, "state show run/state.bin --corpus corpus.json.gz");
    let record = &shown["slots"][0]["record"];
    let for_people = sandbox.run(0, "state show run/state.bin --corpus corpus.json.gz");
    assert!(for_people.contains(&text(&record["text"])[..40]) && for_people.contains('█'));
    sandbox.write("shown.json", shown.to_string());
    sandbox.run(0, "state pack shown.json -o packed");
    assert_eq!(sandbox.read("packed"), sandbox.read("run/state.bin"));
}

#[test]
fn the_demo_marks_a_stale_fact_beside_its_current_one() {
    let sandbox = Sandbox::new();
    let shown = sandbox.run(0, "demo");
    assert!(shown.contains("  current  ") && shown.contains("  stale    "), "{shown}");
    let summary = sandbox.json(0, "demo --out demo");
    assert_eq!([&summary["baseline_ppm"], &summary["score_ppm"]], [0, 950_000]);
    sandbox.run(0, "validate genesis demo/patches.hex --corpus demo/records.jsonl --chain");
}
