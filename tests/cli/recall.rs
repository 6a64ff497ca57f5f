//! Importing, mining and searching under `recall`.

use crate::support::{Sandbox, json_lines, list, shared, text};
use serde_json::{Value, json};

fn texts(answer: &Value) -> Vec<&str> {
    list(&answer["results"]).iter().map(|result| text(&result["text"])).collect()
}

#[test]
fn season_0_answers_with_the_current_and_the_right_fact() {
    let Some(sandbox) = Sandbox::with_seasons() else { return };
    sandbox.run(0, "mine --rules recall --corpus season0 --out run");
    sandbox.run(0, "validate starter run/patches.hex --corpus season0 --chain");
    let ask =
        |query| sandbox.json(0, &format!("recall {query} --state run/state.bin --corpus season0"));
    let now = ask("'What city hosted the annual tech summit in Q3?'");
    assert!(texts(&now)[0] == "San Francisco" && !texts(&now).contains(&"Seattle"));
    let past = ask("'What city hosted the annual tech summit in Q3?' --history");
    assert!(
        list(&past["results"]).iter().any(|r| r["text"] == "Seattle" && r["status"] == "stale")
    );
    assert!(texts(&ask("'What is the capital of France?'"))[0].starts_with("Paris"));
    assert_eq!(ask("zzzz"), json!({"unknown": true, "results": []}));
}

#[test]
fn the_demo_improves_hidden_questions_of_several_families() {
    let recall = &Sandbox::new().json(0, "demo")["recall"];
    assert!(list(&recall["examples"]).len() >= 2);
    assert!(recall["hidden_score_ppm"].as_i64() > recall["hidden_baseline_ppm"].as_i64());
}

#[test]
fn the_public_sets_import_whole() {
    let (Some(sets), sandbox) = (shared("datasets"), Sandbox::new()) else { return };
    for (command, counts) in [
        ("locomo '{}/locomo/locomo10.json.gz'", [5882, 1535]),
        ("beir '{}/limit-small'", [46, 1000]),
    ] {
        let command = command.replace("{}", &sets.to_string_lossy());
        let imported = sandbox.json(0, &format!("import {command} --out data"));
        assert_eq!([&imported["memories"], &imported["probes"]], counts);
        let score = sandbox.json(0, "score genesis --corpus data --probes data/probes.jsonl");
        let peer = if counts[0] == 46 { 0.99 } else { 0.45 };
        assert!((score["ndcg_at_10"].as_f64().unwrap() - peer).abs() < 0.01, "{score}");
    }
}

#[test]
fn every_form_of_qrels_gives_the_same_probes() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "beir/corpus.jsonl",
        r#"{"_id":1,"title":"T","text":"one"} {"_id":"d2","text":"two"}"#,
    );
    sandbox.write("beir/queries.jsonl", r#"{"_id":7,"text":"one?"} {"_id":"8","text":"unjudged"}"#);
    let rows = [["7", "1", "2"], ["7", "d2", "0"], ["7", "1", "2"], ["7", "absent", "1"]];
    let table = |row: fn([&str; 3]) -> String| rows.map(row).join("\r\n");
    for qrels in [
        format!("query-id\tcorpus-id\tscore\n{}", table(|row| row.join("\t"))),
        format!(
            "\u{FEFF}My labels\nScore;Query-ID;Corpus-ID\n{}",
            table(|[q, d, g]| [g, q, d].join(";"))
        ),
        table(|row| row.join("\t")),
        table(|[q, d, g]| format!("{q} Q0  {d} {g}")),
        table(|[q, d, g]| format!(r#"{{"query-id":{q},"corpus-id":"{d}","score":{g}.0}}"#)),
    ] {
        sandbox.write("beir/qrels/test.tsv", &qrels);
        let imported = sandbox.json(0, "import beir beir --out data");
        let causes = json!({"judgements of absent documents": 1, "repeated judgements": 1, "queries with no relevant document": 1});
        assert_eq!(imported["skipped_by_cause"], causes, "{qrels}");
        assert_eq!(
            json_lines(&sandbox.text("data/probes.jsonl")),
            [json!({"id": "7", "query": "one?", "relevant": {"1": 2}})]
        );
    }
    sandbox.write("beir/qrels/test.tsv", "7\t1\t2\n7\td2\thigh\n");
    sandbox.fails("import beir beir --out data", &["test.tsv, line 2", "\"high\""]);
}

#[test]
fn locomo_faults_are_survived_and_counted() {
    let sandbox = Sandbox::new();
    let turn = |id: &str| json!({"speaker": "Ann", "dia_id": id, "text": "Look", "blip_caption": "a kite"});
    let question = |category: u8, evidence: &[&str]| json!({"question": "What?", "answer": 2022, "category": category, "evidence": evidence});
    let sample = json!([{"sample_id": "s", "conversation": {"session_2_date_time": "1 May", "session_2": [turn("D9:1"), turn("D9:2")]},
        "qa": [question(1, &["D9:1; D9:2", "D"]), question(2, &[]), question(5, &["D9:1"])]}]);
    sandbox.write("locomo.json", sample.to_string());
    assert_eq!(sandbox.json(0, "import locomo locomo.json --out data")["skipped"], 3);
    let second = json!({"id": "s/D9:2", "text": "(1 May) Ann: Look [a kite]", "scope": "s", "thread": "session_2", "position": 1, "epoch": 2, "speaker": "Ann"});
    assert_eq!(json_lines(&sandbox.text("data/memories.jsonl"))[1], second);
    assert_eq!(
        json_lines(&sandbox.text("data/probes.jsonl"))[0]["relevant"],
        json!(["s/D9:1", "s/D9:2"])
    );
}

#[test]
fn a_split_loses_nothing_and_keeps_equal_queries_together() {
    let sandbox = Sandbox::new();
    let probes = (0..200).map(|n| json!({"id": format!("p{n}"), "query": format!("q{}", n / 2), "relevant": [], "note": n}).to_string());
    sandbox.write("all.jsonl", String::from_iter(probes));
    sandbox.write("salt", "pepper\n");
    sandbox.run(0, "probes split all.jsonl --hidden-percent 30 --salt-file salt --out split");
    assert_eq!(
        sandbox.json(0, "corpus root split/visible.jsonl split/hidden.jsonl"),
        sandbox.json(0, "corpus root all.jsonl")
    );
    let hidden = json_lines(&sandbox.text("split/hidden.jsonl"));
    assert!((40..80).contains(&hidden.len()));
    assert!(
        hidden.iter().all(|probe| hidden
            .iter()
            .filter(|other| other["query"] == probe["query"])
            .count()
            == 2)
    );
}

#[test]
fn trec_output_has_six_columns_and_falling_scores_even_on_ties() {
    let sandbox = Sandbox::new();
    sandbox.write("m.jsonl", r#"{"id":"a b","text":"kite"} {"id":"c","text":"kite"}"#);
    sandbox.write("q.jsonl", r#"{"id":"q 1","query":"kite"}"#);
    let run =
        sandbox.run(0, "recall --queries q.jsonl --state genesis --corpus m.jsonl --format trec");
    assert_eq!(run, "q%201 Q0 a%20b 1 2 slotwise\nq%201 Q0 c 2 1 slotwise\n");
}

#[test]
fn mismatched_data_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "m.jsonl",
        r#"{"id":"a","text":"x","scope":"one"} {"id":"b","text":"x","scope":"two"}"#,
    );
    sandbox.fails("recall x --state genesis --corpus m.jsonl", &["--scope"]);
    sandbox.fails("score genesis --corpus m.jsonl", &["--probes"]);
    sandbox.fails("score genesis --corpus m.jsonl --rules v0", &["V0 records"]);
    for (answer, cause) in [("z", "not in the corpus"), ("b", "`scope`")] {
        sandbox.write(
            "p.jsonl",
            json!({"id": "q", "query": "x", "scope": "one", "relevant": [answer]}).to_string(),
        );
        sandbox.fails(
            "score genesis --corpus m.jsonl --probes p.jsonl",
            &["p.jsonl", "probe \"q\"", cause],
        );
    }
}

#[cfg(unix)]
#[test]
fn a_time_limit_or_ctrl_c_keeps_a_valid_result() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "corpus generate --records 1500 -o c.jsonl");
    let mine = "mine --rules recall --corpus c.jsonl --effort 10";
    let limited = sandbox.json(0, &format!("{mine} --out limited --time-limit 0"));
    let child = sandbox
        .command(&format!("{mine} --out halted --json"))
        .stdout(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    // The folder is made once signals are handled and before the search starts.
    crate::support::wait_until(|| sandbox.path("halted").exists());
    crate::support::signal(&child, "INT");
    let halted: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    for (folder, summary) in [("limited", limited), ("halted", halted)] {
        assert!(
            summary["stopped_early"] == true
                && summary["score_ppm"].as_i64() > summary["baseline_ppm"].as_i64()
        );
        sandbox.run(
            0,
            &format!(
                "validate starter {folder}/patches.hex --rules recall --corpus c.jsonl --chain"
            ),
        );
    }
}

#[test]
fn a_beir_query_does_not_find_its_own_document_though_another_query_may() {
    let sandbox = Sandbox::new();
    let texts = [
        ("for", "Trams should replace buses in town"),
        ("against", "Buses reach where trams cannot"),
        ("other", "Owls hunt at night"),
    ];
    sandbox.write(
        "beir/corpus.json",
        json!(texts.map(|(id, text)| json!({"_id": id, "text": text}))).to_string(),
    );
    sandbox.write(
        "beir/queries.json",
        json!(
            texts[..2]
                .iter()
                .map(|(id, text)| json!({"_id": id, "text": text}))
                .collect::<Vec<_>>()
        )
        .to_string(),
    );
    sandbox.write("beir/qrels/test.tsv", "for against 1\nagainst for 1\nagainst against 0\n");
    assert_eq!(sandbox.warnings("import beir beir --out data"), "");
    let data = "--corpus data --probes data/probes.jsonl";
    for state in ["starter", "genesis"] {
        assert_eq!(sandbox.json(0, &format!("score {state} {data}"))["ndcg_at_10"], 1.0);
        let run = format!(
            "recall --queries data/probes.jsonl --corpus data --state {state} -k 1 --format trec"
        );
        assert_eq!(
            sandbox.run(0, &run),
            "against Q0 for 1 1 slotwise\nfor Q0 against 1 1 slotwise\n"
        );
    }
    let mined = sandbox.json(0, &format!("mine {data} --out run"));
    assert_eq!((&mined["baseline_ppm"], mined.get("left_out")), (&json!(1_000_000), None));
    assert_eq!(
        sandbox.run(0, "probes qrels data/probes.jsonl"),
        "against 0 for 1\nfor 0 against 1\n"
    );
}
