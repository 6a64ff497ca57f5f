//! These values define the `recall` rules. If one fails, the change needs a new version of them.

use crate::support::{Sandbox, json_lines, list, project, text};
use serde_json::{Value, json};

#[test]
fn our_own_vectors_hold() {
    check("recall-v1", slotwise_reader::v1::terms);
}

#[test]
fn those_of_recall_v2_hold() {
    check("recall-v2", slotwise_reader::v2::terms);
}

#[test]
fn those_of_recall_v3_hold() {
    check("recall-v3", slotwise_reader::v2::terms);
}

fn check(rules: &str, terms: fn(&str) -> Vec<String>) {
    let folder = &format!("fixtures/{rules}");
    let sandbox = Sandbox::new();
    for name in ["memories.jsonl", "probes.jsonl", "visible.jsonl"] {
        sandbox.copy(&project(folder).join(name), name);
    }
    let vectors = |name| json_lines(&std::fs::read_to_string(project(folder).join(name)).unwrap());
    for vector in vectors("terms.jsonl") {
        assert_eq!(json!(terms(text(&vector["text"]))), vector["terms"]);
    }
    let scoring = "--corpus memories.jsonl --probes probes.jsonl --visible-probes visible.jsonl";
    for vector in vectors("states.jsonl") {
        sandbox.write_state(&vector["words"]);
        if let Some(root) = vector.get("converted") {
            assert_eq!(
                &sandbox.json(0, &format!("state upgrade state -o upgraded --rules {rules}"))["root"],
                root
            );
            continue;
        }
        assert_eq!(
            sandbox.json(0, &format!("score state {scoring}"))["score_ppm"],
            vector["score_ppm"]
        );
        for reading in list(&vector["readings"]) {
            let history = if reading["history"] == true { "--history" } else { "" };
            let words = if reading["words_only"] == true { "--words-only" } else { "" };
            let as_of = reading["as_of"]
                .as_u64()
                .map(|epoch| format!("--as-of {epoch}"))
                .unwrap_or_default();
            let answers = sandbox.each(0, &format!("recall --queries probes.jsonl --state state --corpus memories.jsonl {history} {as_of} {words}"));
            for answer in answers {
                let results = list(&answer["results"])
                    .iter()
                    .map(|r| json!([r["id"], r["score"], r["status"]]));
                assert_eq!(
                    Value::from_iter(results),
                    reading["results"][text(&answer["id"])],
                    "{}",
                    vector["name"]
                );
            }
        }
        for patch in list(&vector["patches"]) {
            sandbox.write("wire", text(&patch["wire"]));
            let verdict = sandbox
                .json((!patch["code"].is_null()).into(), &format!("validate state wire {scoring}"));
            assert_eq!(
                [&verdict["code"], &verdict["delta_ppm"]],
                [&patch["code"], &patch["delta_ppm"]]
            );
        }
    }
}

/// An epoch under `recall-v1`, the move to `recall-v2`, and an epoch under that.
#[test]
fn a_stored_export_that_moves_to_recall_v2_audits() {
    let sandbox = Sandbox::new();
    for name in ["export.jsonl", "memories.jsonl", "probes.jsonl"] {
        sandbox.copy(&project("fixtures/recall-v2").join(name), name);
    }
    let audit = sandbox.json(0, "audit export.jsonl --corpus memories.jsonl --probes probes.jsonl");
    assert!(audit["scored"].as_u64() > Some(1) && audit["unscored"] == 0);
}
