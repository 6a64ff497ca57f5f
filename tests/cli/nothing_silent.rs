//! What is accepted can be read back, nothing comes back unannounced, and output stays whole.

use crate::mcp_client::Agent;
use crate::support::{MINER, Sandbox, list, text};
use serde_json::{Value, json};

fn lines(values: impl IntoIterator<Item = Value>) -> String {
    values.into_iter().map(|value| format!("{value}\n")).collect()
}

#[test]
fn a_ledger_reads_back_a_large_record_with_a_list_of_items() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "c.json",
        json!([{"id": "a", "items": [1], "truth": "pear ".repeat(40_000)}]).to_string(),
    );
    sandbox.run(0, "epoch open --ledger L --corpus c.json");
    sandbox.run(0, "epoch seal --ledger L");
    assert_eq!(sandbox.json(0, "recall pear --ledger L")["results"][0]["id"], "a");
}

#[test]
fn revived_memories_are_counted_and_probes_of_absent_ones_can_be_pruned() {
    let sandbox = Sandbox::new();
    let versions = |n: usize| {
        [
            json!({"id": format!("old{n}"), "truth": format!("gate{n} code"), "epoch": 1}),
            json!({"id": format!("new{n}"), "truth": format!("gate{n} has a new code now"), "epoch": 2}),
        ]
    };
    let probe = |n| json!({"id": format!("q{n}"), "query": format!("gate{n} code"), "family": "temporal", "relevant": [format!("new{n}")], "forbidden": [format!("old{n}")]});
    sandbox.write("m.jsonl", lines((0..5).flat_map(versions)));
    sandbox.write("p.jsonl", lines((0..5).map(probe)));
    let slot = slotwise_state::MemorySlot {
        id: slotwise_state::MemoryId::of("old0"),
        checksum: slotwise_state::Checksum::of("gate0 code"),
        corpus_epoch: 1,
        stale: true,
        ..Default::default()
    };
    let mut words = slotwise_state::Words::genesis();
    words.set_entry(0, &slot);
    let member = |id| slotwise_reader::cells::member_cell(slotwise_state::MemoryId::of(id));
    words[34] =
        slotwise_state::Word::from_cells([0, member("old1"), member("old2"), 0, 0, 0, 0, 0]);
    sandbox.write("state", words.pack());
    // A ledger under v0 is read by recall-v1, as any state that names no rules is.
    let open = "epoch open --ledger L --corpus m.jsonl";
    assert_eq!(sandbox.warnings(&format!("{open} --state state")), "");
    assert_eq!(sandbox.warnings("recall gate1 --state state --corpus m.jsonl"), "");
    sandbox.run(0, "epoch seal --ledger L");

    sandbox.write("m.jsonl", lines((1..5).flat_map(versions).filter(|m| m["id"] != "old4")));
    sandbox.fails(
        "score state --corpus m.jsonl --probes p.jsonl",
        &["not in the corpus", "probes prune"],
    );
    let pruned = sandbox.json(0, "probes prune p.jsonl --corpus m.jsonl -o p.jsonl");
    assert_eq!(pruned, json!({"kept": 4, "trimmed": ["q4"], "dropped": ["q0"]}));
    let first = format!("{} --state state", open.replace(" L ", " other "));
    for command in [open, &first, "recall gate1 --state state --corpus m.jsonl"] {
        assert!(sandbox.warnings(command).contains("2 stale memories are current again"));
    }
}

#[test]
fn a_reason_never_gives_a_forgotten_text_back() {
    let sandbox = Sandbox::new();
    let [safe, key, lunch] = [
        ("safe", "The safe opens with 4417."),
        ("key", "The key is under the gnome."),
        ("lunch", "Lunch is at noon."),
    ]
    .map(|(id, truth)| json!({"id": id, "truth": truth}));
    sandbox.write("m.jsonl", lines([safe, key, lunch.clone()]));
    sandbox.run(0, "epoch open --ledger L --corpus m.jsonl");
    sandbox.run(0, "forget safe --ledger L --reason 'Asked: the SAFE opens with 4417; also the key is under the gnome'");
    sandbox.run(0, "forget key --ledger L --reason asked");
    sandbox.run(0, "epoch seal --ledger L");
    sandbox.write("m.jsonl", lines([lunch]));
    sandbox.run(0, "epoch open --ledger L --corpus m.jsonl");
    assert!(!sandbox.run(0, "epoch export --ledger L -o -").contains("with 4417"));
    let reason = &sandbox.json(0, "explain safe --ledger L")["forgotten"]["reason"];
    assert_eq!(reason, "Asked: [withheld]; also [withheld]");
    assert!(!sandbox.run(0, "report --ledger L -o -").contains("gnome"));
}

#[test]
fn a_scoped_case_file_is_the_same_whatever_other_scopes_hold() {
    let files = [1, 40].map(|others| {
        let sandbox = Sandbox::new();
        let theirs =
            (0..others).map(|n| json!({"id": format!("a{n}"), "text": "x", "scope": "them"}));
        sandbox.write(
            "m.jsonl",
            lines(theirs.chain([json!({"id": "mine", "text": "y", "scope": "me"})])),
        );
        let mut agent = Agent::new(&sandbox, "--state genesis --corpus m.jsonl --scope me");
        let mut file = agent.call("explain", json!({"id": "mine"}))["structuredContent"].take();
        file["content_root"].take();
        file
    });
    assert_eq!((&files[0], &files[0]["text"]), (&files[1], &json!("y")));
}

#[test]
fn a_running_server_follows_the_chain_as_it_grows() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "demo --out demo");
    sandbox.run(0, "epoch open --ledger L --corpus demo/records.jsonl");
    let mut agent = Agent::new(&sandbox, "--ledger L");
    let mut explain =
        || agent.call("explain", json!({"id": "fact-1-old"}))["structuredContent"].take();
    assert_eq!(explain()["patches"], json!([]));
    sandbox.run(0, &format!("epoch submit --ledger L --miner {MINER} demo/patches.hex"));
    assert_eq!(explain(), sandbox.json(0, "explain fact-1-old --ledger L"));
    sandbox.run(0, "forget fact-1-new --ledger L --reason asked");
    let database = rusqlite::Connection::open(sandbox.path("L/ledger.db")).unwrap();
    database.execute("UPDATE entries SET entry = replace(entry, 'asked', 'other')", []).unwrap();
    assert_eq!(explain()["chain_holds"], false);
}

#[test]
fn a_state_on_standard_output_stands_alone() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "demo --out .");
    sandbox.run(0, "epoch open --ledger L --corpus records.jsonl");
    sandbox.write("one.hex", sandbox.text("patches.hex").lines().next().unwrap());
    for command in [
        "state genesis -o -",
        "patch apply genesis patches.hex -o /dev/stdout",
        "validate genesis patches.hex --corpus records.jsonl --chain -o -",
        "validate genesis patches.hex --corpus records.jsonl --chain -o - --json",
        "epoch status --ledger L --state-out -",
        "epoch reduce genesis one.hex --corpus records.jsonl -o -",
    ] {
        let output = sandbox.command(command).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(0), 32_768), "{command}");
    }
}

#[test]
fn expired_and_replaced_imports_are_stale_through_any_state() {
    let sandbox = Sandbox::new();
    let export = json!([
        {"id": "a", "memory": "Gate code 11", "created_at": "2020-01-01T00:00:00Z", "expiration_date": "2020-02-01"},
        {"id": "b", "memory": "Gate code 22", "created_at": "2020-03-01T00:00:00Z", "replaced_by": "c"},
        {"id": "c", "memory": "The gate code is now 33", "created_at": "2020-04-01T00:00:00Z", "expires_at": "9000-01-01"},
        {"id": "d", "memory": "Gate code 44", "metadata": {"expirationDate": "2020-05-01 12:00"}},
    ]);
    sandbox.write("all.json", export.to_string());
    assert_eq!(
        sandbox.json(0, "import mem0 all.json --out data")["out_of_date"],
        json!(["a", "b", "d"])
    );
    sandbox.run(0, "corpus index data -o index");
    for state in ["starter", "genesis", "data/stale-marks.bin"] {
        for corpus in ["data", "index"] {
            let reading = format!("--corpus {corpus} --state {state}");
            let found = |flags: &str| {
                let found = sandbox.json(0, &format!("recall 'gate code' {reading} {flags}"));
                let each = list(&found["results"])
                    .iter()
                    .map(|r| (text(&r["id"]).to_owned(), r["status"].clone()));
                Value::Object(each.collect())
            };
            assert_eq!(found("-k 1"), json!({"c": "current"}), "{reading}");
            assert_eq!(
                found("--history"),
                json!({"a": "stale", "b": "stale", "c": "current", "d": "stale"})
            );
            assert_eq!(sandbox.json(0, &format!("explain a {reading}"))["status"], "stale");
        }
    }
    for (file, store) in [("all.json", "a.db"), ("data/memories.jsonl", "b.db"), ("index", "c.db")]
    {
        sandbox.run(0, &format!("memory import {file} --store {store} --model none"));
        let found = sandbox.json(0, &format!("memory recall 'gate code' --store {store}"));
        assert_eq!(Vec::from_iter(list(&found["results"]).iter().map(|r| text(&r["id"]))), ["c"]);
    }
    let marks = sandbox.json(0, "state show data/stale-marks.bin --corpus data");
    assert_eq!(marks["ranker"]["slots"][0]["ids"], json!(["a", "b", "d"]));
}

#[test]
fn a_file_of_countless_tiny_patches_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("many", "0\n".repeat(4_000_001));
    sandbox.fails("patch show many", &["limit of 4,000,000 patches"]);
}

#[test]
fn fields_that_are_only_passed_on_keep_every_digit_and_the_root() {
    const LONG: [&str; 3] =
        ["9007199254740993", "-123456789012345678901234567890", "18446744073709551617"];
    let sandbox = Sandbox::new();
    let fields =
        format!("\"a\": {}, \"b\": {{\"x y\": [\r\n  {},\n  {}]}}", LONG[0], LONG[1], LONG[2]);
    sandbox.write("m", r#"{"id": "m", "text": "x"}"#);
    sandbox.write(
        "p",
        format!(
            r#"{{"id": "p", "query": "x", "relevant": ["m", "gone"], "vector": "fw==", {fields}}}"#
        ),
    );
    sandbox.write("mem0", format!(r#"[{{"id": "m", "memory": "x", {fields}}}]"#));
    let root = |file: &str| sandbox.json(0, &format!("corpus root {file}"));
    for (command, output, keeps_root) in [
        ("embed p -o embedded", "embedded", true),
        (
            "probes split p --hidden-percent 100 --salt-file m --out split",
            "split/hidden.jsonl",
            true,
        ),
        ("probes prune p --corpus m -o pruned", "pruned", false),
        ("import mem0 mem0 --out data", "data/memories.jsonl", false),
    ] {
        sandbox.run(0, command);
        let written = sandbox.text(output);
        assert!(LONG.iter().all(|number| written.contains(number)), "{written}");
        assert_eq!(written.lines().count(), 1);
        assert_eq!(root(output) == root("p"), keeps_root, "{command}");
    }
}
