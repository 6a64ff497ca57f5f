//! `recall-v2` from the command line: mining, reading, and a ledger that moves to it.

use crate::support::{MINER, Sandbox, json_lines, list, shared, text};
use serde_json::{Value, json};

const CORPUS: &str = "--corpus demo/recall-v2/memories.jsonl";
const VISIBLE: &str = "demo/recall-v2/visible.jsonl";

fn demo() -> Sandbox {
    let sandbox = Sandbox::new();
    let ranked = &sandbox.json(0, "demo --out demo")["recall_v2"];
    assert!(ranked["hidden_score_ppm"].as_i64() > ranked["hidden_baseline_ppm"].as_i64());
    sandbox
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

fn ids(answer: &Value) -> Vec<&str> {
    list(&answer["results"]).iter().map(|result| text(&result["id"])).collect()
}

#[test]
fn a_seed_gives_one_state_at_any_thread_count_and_its_patches_are_accepted() {
    let sandbox = demo();
    let mine = |flags: &str| {
        sandbox.json(
            0,
            &format!("mine --rules recall-v2 {CORPUS} --probes {VISIBLE} --out run {flags}"),
        )
    };
    let other = mine("--seed 1");
    let one = mine("--threads 1");
    let many = mine("--threads 5");
    assert_eq!(one, many);
    assert_ne!(one["root"], other["root"]);
    let gain = ["low", "mean", "high"].map(|key| one["expected_gain_ppm"][key].as_i64().unwrap());
    assert!(gain[0] < gain[1] && gain[1] < gain[2]);
    sandbox.run(
        0,
        &format!("validate starter run/patches.hex {CORPUS} --probes {VISIBLE} --chain -o end"),
    );
    assert_eq!(sandbox.json(0, "state root end")["root"], one["root"]);

    let shown = sandbox.json(0, &format!("state show end {CORPUS}"));
    assert!(shown["ranker"]["tokens"]["the"].as_f64() < Some(0.5));
    sandbox.write("shown.json", shown.to_string());
    assert_eq!(sandbox.json(0, "state root shown.json")["root"], one["root"]);
}

#[test]
fn a_taught_question_is_answered_and_later_evidence_lifts_a_mark() {
    let sandbox = Sandbox::new();
    let memories = [
        ("old", "The door code is 1234"),
        ("new", "Use 9876 to get in"),
        ("cat", "The cat is Tom"),
    ];
    sandbox.write("m", lines(memories.map(|(id, text)| json!({"id": id, "text": text}))));
    let mut state = "starter";
    for (wanted, forbidden) in [("new", "old"), ("old", "new")] {
        let probe = json!({"id": "p", "query": "door code", "family": "temporal", "relevant": [wanted], "forbidden": [forbidden]});
        sandbox.write("p", probe.to_string());
        let run = sandbox.json(0, &format!("mine --state {state} --corpus m --probes p --out run"));
        state = "run/state.bin";
        assert_eq!((&run["score_ppm"], run.get("left_out")), (&json!(1_000_000), None));
        assert_eq!(
            ids(&sandbox.json(0, "recall --queries p --state run/state.bin --corpus m"))[0],
            wanted
        );
    }
    let twin = |id: &str| json!({"id": id, "query": "Tom", "relevant": [id]});
    sandbox.write("p", lines(["cat", "old"].map(twin)));
    assert_eq!(
        list(&sandbox.json(0, "mine --state starter --corpus m --probes p --out run")["left_out"])
            .len(),
        1
    );
}

#[test]
fn rules_and_vectors_that_do_not_fit_are_errors() {
    let sandbox = demo();
    let probes = format!("--probes {VISIBLE}");
    sandbox.fails(
        &format!("score starter {CORPUS} {probes} --rules recall-v1"),
        &["recall-v3", "--rules"],
    );
    sandbox
        .fails(&format!("score genesis {CORPUS} {probes} --rules recall-v2"), &["state upgrade"]);
    sandbox.fails("state upgrade starter -o old --rules recall-v2", &["newer rules"]);
    sandbox.fails(
        &format!("score starter {CORPUS} --probes demo/recall/visible.jsonl"),
        &["no vector", "embed"],
    );
    sandbox.write("other", sandbox.text(VISIBLE).replace("Xenova/", "other/"));
    sandbox.fails(&format!("score starter {CORPUS} --probes other"), &["other/", "Xenova/"]);
    sandbox.write(
        "m",
        lines([
            json!({"id": "a", "text": "x", "embedding": [1, 2]}),
            json!({"id": "b", "text": "x", "embedding": [1]}),
        ]),
    );
    sandbox.fails("recall x --state starter --corpus m", &["\"b\"", "1 numbers"]);
    sandbox.write("m", json!({"id": "a", "text": "x", "embedding": [1, 2]}).to_string());
    sandbox.fails("recall x --state starter --corpus m", &["no model", "--words-only"]);
    assert_eq!(ids(&sandbox.json(0, "recall x --state starter --corpus m --words-only")), ["a"]);
}

#[test]
fn memories_that_lack_the_probes_vectors_are_warned_of() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "p",
        json!({"id": "q", "query": "x", "relevant": ["a"], "embedding": [1]}).to_string(),
    );
    for (ledger, vector) in [("L", json!(null)), ("M", json!([1]))] {
        sandbox.write("m", json!({"id": "a", "text": "x", "embedding": vector}).to_string());
        for command in
            ["score starter".to_owned(), format!("epoch open --rules recall-v2 --ledger {ledger}")]
        {
            let warnings = sandbox.warnings(&format!("{command} --corpus m --visible-probes p"));
            assert_eq!(warnings.contains("words alone"), vector.is_null(), "{command}: {warnings}");
        }
    }
}

#[test]
fn a_ledger_moves_to_recall_v2_with_its_marks_and_an_audit_follows() {
    let sandbox = Sandbox::with_v1_ledger();
    sandbox.copy_fixture("demo/vectors", "demo/recall-v2");
    let open = format!("epoch open --ledger L {CORPUS} --visible-probes {VISIBLE}");
    sandbox.run(0, "epoch seal --ledger L");
    let statuses = || {
        ["fact-03-old", "note-08a"]
            .map(|id| sandbox.json(0, &format!("explain {id} --ledger L"))["status"].clone())
    };
    assert_eq!(statuses(), ["stale", "forgotten"]);

    assert_eq!(sandbox.json(0, &format!("{open} --rules recall-v2"))["rules"], "recall-v2");
    assert_eq!(statuses(), ["stale", "forgotten"]);
    sandbox.run(0, "epoch status --ledger L --state-out live");
    sandbox.run(0, &format!("mine --state live {CORPUS} --probes {VISIBLE} --out run"));
    assert!(!sandbox.text("run/patches.hex").is_empty());
    // The miner does not know of the forgotten memory, so the ledger refuses some of its patches.
    sandbox.run(1, &format!("epoch submit --ledger L --miner {MINER} run/patches.hex --rebase"));
    assert!(sandbox.json(0, "epoch seal --ledger L")["accepted"].as_u64() > Some(0));
    sandbox.fails(&format!("{open} --rules v0"), &["--rules recall"]);
    assert_eq!(sandbox.json(0, &open)["rules"], "recall-v2");
    sandbox.run(0, "epoch seal --ledger L");
    sandbox.run(0, "epoch export --ledger L -o export");
    sandbox.run(0, &format!("audit export {CORPUS} --corpus memories.jsonl --probes hidden.jsonl"));
    sandbox.run(0, "report --ledger L -o page.html");
    assert!(sandbox.text("page.html").contains("fact-03-old"));
}

#[test]
fn a_patch_is_reverted_through_the_move_to_recall_v2() {
    let sandbox = Sandbox::with_v1_ledger();
    sandbox.run(0, "epoch seal --ledger L");
    let moved = sandbox.json(
        0,
        "epoch open --ledger L --corpus memories.jsonl --probes visible.jsonl --rules recall",
    );
    let starter = &sandbox.json(0, "state root starter")["root"];
    assert_ne!(&moved["root"], starter);
    let done = sandbox.json(0, &format!("epoch revert --ledger L --miner {MINER} --reason harm"));
    assert_eq!(&done["root"], starter);
    sandbox.run(0, "audit --ledger L");
}

#[test]
fn the_reported_search_faults_are_right_through_the_starter() {
    let Some(cases) = shared("faults/search.jsonl") else { return };
    let sandbox = Sandbox::new();
    for case in json_lines(&std::fs::read_to_string(cases).unwrap()) {
        sandbox.write("m", case["memories"].to_string());
        sandbox.write("q", json!({"id": "q", "query": case["query"]}).to_string());
        let answer = sandbox.json(0, "recall --queries q --state starter --corpus m");
        assert_eq!(ids(&answer).first(), Some(&text(&case["first"])), "{}", case["name"]);
    }
}
