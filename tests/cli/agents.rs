//! MCP, case files, forgetting and the report.

use crate::mcp_client::Agent;
use crate::support::{MINER, Sandbox, json_lines, list, text};
use serde_json::{Value, json};
use slotwise_state::*;

const OFFICES: &str = r#"{"id":"old","text":"Ann runs the Oslo office.","epoch":1,"scope":"acme","authority":"user"}
{"id":"new","text":"Bo has taken over in Oslo.","epoch":5,"scope":"acme","authority":"assistant"}
{"id":"theirs","text":"Cy runs the Oslo office.","scope":"other"}"#;

#[test]
fn feedback_and_mining_turn_a_wrong_answer_right() {
    let question = "Who runs the Oslo office?";
    for said in [
        json!([{"helped": ["new"], "out_of_date": ["old"]}]),
        json!([{"helped": ["new"]}]),
        json!([{"helped": ["old"]}, {"out_of_date": ["old"]}]),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("m.jsonl", OFFICES);
        let mut agent = Agent::new(
            &sandbox,
            "--state starter --corpus m.jsonl --scope acme --feedback f.jsonl",
        );
        assert_eq!(agent.ids(json!({"query": question}))[0], "old");
        for mut report in list(&said).iter().cloned() {
            report["query"] = question.into();
            assert_eq!(agent.call("feedback", report)["isError"], false);
        }
        sandbox.run(0, "mine --corpus m.jsonl --probes f.jsonl --out run");
        assert_eq!(
            Agent::new(&sandbox, "--state run/state.bin --corpus m.jsonl --scope acme")
                .ids(json!({"query": question}))[0],
            "new"
        );
    }
}

#[test]
fn a_scoped_server_knows_no_other_scope_and_a_budget_cuts_no_text() {
    let sandbox = Sandbox::new();
    sandbox.write("m.jsonl", OFFICES);
    let mut agent =
        Agent::new(&sandbox, "--state genesis --corpus m.jsonl --scope acme --feedback f.jsonl");
    assert_eq!(agent.ids(json!({"query": "Cy runs Oslo"})), ["old", "new"]);
    assert_eq!(agent.ids(json!({"query": "Cy runs Oslo", "max_chars": 40})), ["old"]);
    assert_eq!(
        agent.call("recall", json!({"query": "Cy"}))["structuredContent"]["answer"],
        "UNKNOWN"
    );
    assert_eq!(agent.call("recall", json!({"query": "Cy", "scope": "other"}))["isError"], true);
    assert_eq!(
        agent.call("feedback", json!({"query": "Cy", "helped": ["theirs"]}))["isError"],
        true
    );
    let [foreign, absent] = ["theirs", "absent"]
        .map(|id| agent.call("explain", json!({"id": id})).to_string().replace(id, ""));
    assert_eq!(foreign, absent);
}

fn slot(id: &str, text: &str, corpus_epoch: u64) -> MemorySlot {
    MemorySlot {
        id: MemoryId::of(id),
        checksum: Checksum::of(text),
        corpus_epoch,
        valid: true,
        ..Default::default()
    }
}

#[test]
fn an_assistants_memory_cannot_supersede_a_users() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "p.jsonl",
        r#"{"id":"q","query":"Who runs the Oslo office?","scope":"acme","relevant":["new"]}"#,
    );
    let mut words = Words::genesis();
    words.set_entry(0, &slot("old", "Ann runs the Oslo office.", 1));
    words.set_entry(1, &slot("new", "Bo has taken over in Oslo.", 5));
    sandbox.write("state", words.pack());
    let mut link = [Word::ZERO];
    Relation { source: 1, target: 0, relation_type: Relation::SUPERSEDES, weight: 256 }
        .write(&mut link);
    sandbox
        .write("patch", Patch::new(State::new(words).root(), &[(672, link[0])]).unwrap().to_hex());
    for (memories, status, code) in [
        (OFFICES.to_owned(), 1, json!("S07")),
        (OFFICES.replace("assistant", "user"), 0, json!(null)),
    ] {
        sandbox.write("m.jsonl", memories);
        assert_eq!(
            sandbox.json(status, "validate state patch --corpus m.jsonl --probes p.jsonl")["code"],
            code
        );
    }
}

#[test]
fn a_forgotten_memory_shows_nowhere_in_any_epoch_though_every_slot_is_full() {
    let sandbox = Sandbox::new();
    let mut words = Words::genesis();
    let text_of = |n: usize| {
        if n == 0 {
            "The locker code is zebrafish.".to_owned()
        } else {
            format!("Locker {n} is empty.")
        }
    };
    let memories = |count| {
        String::from_iter((0..count).map(|n| {
            json!({"id": format!("m{n}"), "truth": text_of(n), "thread": 1, "position": n})
                .to_string()
        }))
    };
    for n in 0..MemorySlot::COUNT {
        words.set_entry(n, &slot(&format!("m{n}"), &text_of(n), 0));
    }
    for (place, (source, target, relation_type)) in
        [(1, 0, Relation::SUPERSEDES), (2, 0, Relation::RELATES_TO)].into_iter().enumerate()
    {
        words.set_entry(place, &Relation { source, target, relation_type, weight: 64 });
    }
    sandbox.write("state", words.pack());
    sandbox.write("m.jsonl", memories(44));

    sandbox.run(0, "epoch open --ledger L --corpus m.jsonl --state state");
    let mut agent = Agent::new(&sandbox, "--ledger L");
    assert_eq!(agent.ids(json!({"query": "zebrafish"})), ["m0", "m1", "m2"]);
    assert_eq!(
        agent.call("recall", json!({"query": "zebrafish"}))["structuredContent"]["results"][2]["treat_as"],
        "related"
    );
    let neighbour = || sandbox.json(0, "recall 'locker 7' --ledger L -k 1");
    let before = neighbour();

    sandbox.fails("forget absent --ledger L --reason why", &["no memory"]);
    sandbox.run(0, "forget m0 --ledger L --reason 'It said: The locker code is zebrafish.'");
    assert_eq!(neighbour(), before);
    for next_size in [45, 46] {
        let mut shown = String::new();
        for command in [
            "recall 'locker code' -k 99",
            "recall code --history",
            "recall code --as-of 0",
            "explain m0",
            "explain m1",
            "report -o -",
        ] {
            for style in ["", "--json"] {
                shown += &sandbox.run(0, &format!("{command} --ledger L {style}"));
            }
        }
        shown += &agent
            .call("recall", json!({"query": "locker code", "history": true, "k": 99}))
            .to_string();
        shown += &agent.call("explain", json!({"id": "m0"})).to_string();
        assert!(
            !shown.contains("zebrafish")
                && !shown.contains("7a6562726166697368")
                && shown.contains("Locker 1 is empty")
        );
        assert_eq!(agent.ids(json!({"query": "zebrafish"})), [""; 0]);
        sandbox.run(0, "epoch seal --ledger L");
        sandbox.write("m.jsonl", memories(next_size));
        sandbox.run(0, "epoch open --ledger L --corpus m.jsonl");
    }
    assert_eq!(agent.ids(json!({"query": "45"})), ["m45"]);
    sandbox.run(0, "audit --ledger L");
}

#[test]
fn a_case_file_names_the_miner_and_notices_a_broken_chain() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "demo --out demo");
    sandbox.run(0, "epoch open --ledger L --corpus demo/records.jsonl");
    sandbox.run(0, &format!("epoch submit --ledger L --miner {MINER} demo/patches.hex"));
    let file = sandbox.json(0, "explain fact-1-old --ledger L");
    let found =
        ["status", "checksum_holds", "superseded_by", "chain_holds", "admitted_in_ledger_epoch"]
            .map(|key| &file[key]);
    assert_eq!(json!(found), json!(["stale", true, ["fact-1-new"], true, 1]));
    assert_eq!(
        (&file["patches"][0]["miner"], &file["patches"][0]["learned"][1]),
        (&json!(MINER), &json!("is marked stale"))
    );
    sandbox.write("proof", file["proof"].to_string());
    sandbox.run(0, &format!("verify proof --root {}", text(&file["content_root"])));

    sandbox.write("edited.jsonl", sandbox.text("demo/records.jsonl").replace("Tomas", "Thomas"));
    assert_eq!(
        sandbox.json(0, "explain fact-1-old --state demo/state.bin --corpus edited.jsonl")["checksum_holds"],
        false
    );
    let database = rusqlite::Connection::open(sandbox.path("L/ledger.db")).unwrap();
    database.execute(r#"UPDATE entries SET entry = replace(entry, '"gain_ppm":', '"gain_ppm":1') WHERE place = 2"#, []).unwrap();
    assert_eq!(sandbox.json(1, "explain fact-1-old --ledger L")["chain_holds"], false);
}

#[test]
fn markup_is_text_in_a_report_and_control_characters_reach_no_terminal() {
    let sandbox = Sandbox::new();
    let nasty = "<script>x</script>\u{1b}[2J";
    let records = [(nasty, true), ("<b>", false), ("gone", false)].map(
        |(id, is_stale)| json!({"id": id, "query": "q", "truth": nasty, "is_stale": is_stale}),
    );
    sandbox.write("c.json", json!(records).to_string());
    sandbox.run(0, "mine --corpus c.json --out run");
    sandbox.run(0, "epoch open --ledger L --corpus c.json");
    sandbox.run(0, &format!("epoch submit --ledger L --miner {MINER} run/patches.hex"));
    sandbox.run(0, &format!("forget gone --ledger L --reason 'a {nasty}!'"));
    for source in ["--run run", "--ledger L"] {
        let page = sandbox.run(0, &format!("report {source} -o -"));
        assert!(
            page.contains("&lt;script&gt;x")
                && !["<script", "\u{1b}", "http", "url("]
                    .iter()
                    .any(|bad| page.replace("http-equiv", "").contains(bad))
        );
    }
    for command in
        ["recall x --history".to_owned(), format!("explain '{nasty}'"), "explain gone".to_owned()]
    {
        assert!(!sandbox.run(0, &format!("{command} --ledger L")).contains('\u{1b}'));
    }
}

#[test]
fn mem0_memories_are_ordered_by_the_instant_of_creation() {
    let sandbox = Sandbox::new();
    let rows = json!([
        {"id": "b", "memory": "Later", "user_id": "ada", "created_at": "2024-01-01T10:00:00-08:00", "metadata": {"k": 1}},
        {"id": "a", "memory": "Earlier", "user_id": 7, "created_at": "2024-01-01T12:00:00.5Z"},
    ]);
    for export in [json!({"count": 2, "results": rows}), rows] {
        sandbox.write("all.json", export.to_string());
        assert_eq!(sandbox.json(0, "import mem0 all.json --out data")["memories"], 2);
        let found = json_lines(&sandbox.text("data/memories.jsonl"))
            .into_iter()
            .map(|m| json!([m["text"], m["scope"], m["epoch"], m["mem0"]["metadata"]]));
        assert_eq!(
            Value::from_iter(found),
            json!([["Earlier", "7", 1, null], ["Later", "ada", 2, {"k": 1}]])
        );
        assert_eq!(
            sandbox.json(0, "recall later --scope ada --state genesis --corpus data")["results"][0]
                ["id"],
            "b"
        );
    }
}
