//! Comparisons, experiments and TREC collections.

use crate::support::{Sandbox, json_lines, list, project};
use serde_json::json;

const DATA: &str = "--corpus memories.jsonl --probes hidden.jsonl";

fn with_demo() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["memories.jsonl", "visible.jsonl", "hidden.jsonl"] {
        sandbox.copy(&project("fixtures/demo").join(name), name);
    }
    sandbox
}

#[test]
fn a_comparison_agrees_with_the_scores_and_with_mining() {
    let sandbox = with_demo();
    let run = sandbox.json(0, &format!("mine {DATA} --visible-probes visible.jsonl --out run"));
    let [a, b] = ["starter", "run/state.bin"]
        .map(|state| sandbox.json(0, &format!("score {state} {DATA} --per-probe")));
    assert_eq!(
        [&run["held_out_baseline_ppm"], &run["held_out_ppm"]],
        [&a["score_ppm"], &b["score_ppm"]]
    );

    let compared = sandbox.json(0, &format!("compare starter run/state.bin {DATA}"));
    let ppm = |value: &serde_json::Value| value.as_i64().unwrap();
    assert_eq!(compared["delta_ppm"], ppm(&b["score_ppm"]) - ppm(&a["score_ppm"]));
    assert!(
        ppm(&compared["low_ppm"]) < ppm(&compared["delta_ppm"])
            && ppm(&compared["delta_ppm"]) < ppm(&compared["high_ppm"])
    );
    let changes = list(&a["per_probe"])
        .iter()
        .zip(list(&b["per_probe"]))
        .map(|(a, b)| ppm(&b["score_ppm"]) - ppm(&a["score_ppm"]));
    assert_eq!(compared["wins"], changes.clone().filter(|&change| change > 0).count());
    assert_eq!(
        Some(ppm(&compared["most_changed"][0]["delta_ppm"]).abs()),
        changes.map(i64::abs).max()
    );

    let reversed = sandbox.json(0, &format!("compare run/state.bin starter {DATA}"));
    assert_eq!(
        (ppm(&reversed["low_ppm"]), &reversed["losses"]),
        (-ppm(&compared["high_ppm"]), &compared["wins"])
    );
    let across = sandbox.json(0, &format!("compare genesis starter {DATA}"));
    assert_eq!([&across["a"]["rules"], &across["b"]["rules"]], ["recall-v1", "recall-v3"]);
}

#[test]
fn two_probes_are_no_ground_for_a_verdict() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "m",
        json!([{"id": "a", "text": "maxRetry"}, {"id": "b", "text": "minDelay"}]).to_string(),
    );
    sandbox.write("p", json!([{"id": "p", "query": "retry", "relevant": ["a"]}, {"id": "q", "query": "delay", "relevant": ["b"]}]).to_string());
    let text = sandbox.run(0, "compare genesis starter --corpus m --probes p");
    assert!(text.contains("+1,000,000 ppm: too few"), "{text}");
}

#[test]
fn a_reruns_manifest_finds_its_files_wherever_it_is_written() {
    let sandbox = with_demo();
    for name in ["memories.jsonl", "visible.jsonl"] {
        sandbox.write(&format!("study/data/{name}"), sandbox.read(name));
    }
    let first = "experiment --corpus data/memories.jsonl --probes data/visible.jsonl --splits 1 --no-parts --effort 0 --out one";
    let output = sandbox.command(first).current_dir(sandbox.path("study")).output().unwrap();
    assert!(output.status.success());
    for (from, to) in [("study/one", "study/two"), ("study/two", "far"), ("far", "farther")] {
        sandbox.run(0, &format!("experiment --manifest {from}/manifest.json --out {to}"));
    }
    assert_eq!(sandbox.text("study/one/manifest.json"), sandbox.text("study/two/manifest.json"));
}

#[test]
fn an_experiment_reruns_from_its_manifest_and_notices_a_difference() {
    let sandbox = with_demo();
    let first = sandbox.json(0, "experiment --corpus memories.jsonl --probes visible.jsonl --splits 2 --shares 50 --effort 1 --out one");
    assert_eq!(
        (list(&first["means"]).len(), sandbox.text("one/results.csv").lines().count()),
        (13, 27)
    );
    assert_eq!(
        sandbox.json(0, "experiment --manifest one/manifest.json --out two --threads 1")["reproduced"],
        true
    );
    for file in ["results.csv", "report.html", "manifest.json"] {
        assert_eq!(sandbox.text(&format!("one/{file}")), sandbox.text(&format!("two/{file}")));
    }

    let mut manifest: serde_json::Value =
        serde_json::from_str(&sandbox.text("one/manifest.json")).unwrap();
    sandbox.write("salt", manifest["splits"][0]["salt"].as_str().unwrap());
    sandbox.run(0, "probes split visible.jsonl --salt-file salt --hidden-percent 30 --out split");
    let by_hand = sandbox.json(0, "mine --corpus memories.jsonl --probes split/hidden.jsonl --visible-probes split/visible.jsonl --effort 1 --out run");
    assert_eq!(
        [&manifest["trials"][2]["root"], &manifest["trials"][2]["score_ppm"]],
        [&by_hand["root"], &by_hand["held_out_ppm"]]
    );

    sandbox.fails("experiment --manifest one/manifest.json --out one", &["would be overwritten"]);
    let mut resalted = manifest.clone();
    resalted["splits"][0]["salt"] = json!("other");
    sandbox.write("one/resalted.json", resalted.to_string());
    sandbox.run(1, "experiment --manifest one/resalted.json --out two");

    manifest["trials"][0]["score_ppm"] = json!(1);
    sandbox.write("one/manifest.json", manifest.to_string());
    assert_eq!(
        sandbox.json(1, "experiment --manifest one/manifest.json --out two")["reproduced"],
        false
    );
    sandbox.fails(
        "experiment --manifest one/manifest.json --probes hidden.jsonl --out two",
        &["probes", "root"],
    );
}

#[test]
fn a_split_by_answer_keeps_linked_probes_together() {
    let sandbox = Sandbox::new();
    // Three probes are linked by two answers, of which only the middle one has both.
    let probe = |number: usize| {
        let answers = [&["a"][..], &["a", "b"], &["b"]][number % 3];
        let relevant = Vec::from_iter(answers.iter().map(|id| format!("{id}{}", number / 3)));
        format!(
            "{}\n",
            json!({"id": number.to_string(), "query": format!("q{number}"), "relevant": relevant})
        )
    };
    sandbox.write("probes", String::from_iter((0..90).map(probe)));
    sandbox.write("salt", "salt");
    let split = "probes split probes --hidden-percent 40 --salt-file salt --out split";
    assert!(sandbox.json(0, split)["sharing_an_answer"].as_u64() > Some(10));
    let apart = sandbox.json(0, &format!("{split} --by-answer"));
    let hidden = apart["hidden"].as_u64().unwrap();
    assert!(
        apart["sharing_an_answer"] == 0 && hidden.is_multiple_of(3) && (15..60).contains(&hidden)
    );
}

#[test]
fn an_experiment_can_start_from_nothing_and_stands_beside_bm25() {
    let sandbox = with_demo();
    let flags = "--splits 1 --no-parts --effort 1 --by-answer --state unfitted --out study";
    let done = sandbox.json(0, &format!("experiment {DATA} {flags}"));
    let [start, bm25] = [&done["means"][0], list(&done["means"]).last().unwrap()];
    assert_eq!([&bm25["state"], &bm25["score_ppm"]], [&json!("bm25"), &start["score_ppm"]]);
    let manifest: serde_json::Value =
        serde_json::from_str(&sandbox.text("study/manifest.json")).unwrap();
    sandbox.write("salt", manifest["splits"][0]["salt"].as_str().unwrap());
    sandbox.run(
        0,
        "probes split hidden.jsonl --hidden-percent 30 --salt-file salt --by-answer --out split",
    );
    let scored =
        sandbox.json(0, "score unfitted --corpus memories.jsonl --probes split/hidden.jsonl");
    for measure in ["ndcg_at_10", "recall_at_10"] {
        assert!((scored[measure].as_f64().unwrap() - bm25[measure].as_f64().unwrap()).abs() < 1e-6);
    }
    sandbox.run(0, "experiment --manifest study/manifest.json --out again");
}

#[test]
fn trec_files_import_in_each_of_their_forms() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/a", "<DOC>\r\n<DOCNO> d1 </DOCNO><DOCID>7</DOCID>\r\n<HEADLINE>Tides</HEADLINE><!-- x --><TEXT>Salt &amp; sand, where a<b and c>d<!-- open</TEXT></DOC>");
    sandbox.write("docs/sub/b.tsv", "d2\tGulls \"cry\n");
    sandbox.write("qrels", "51 0 d1 2\n51 0 d2 0\n52 0 d2 1\n");
    let forms = [
        "<top>\n<num> Number: 051\n<title> Topic: spring tides\n<desc> Description:\nMore.\n</top>\n<top><num>52</num><title>gulls</title></top>",
        "<?xml version=\"1.0\"?><topics><topic number=\"51\"><query>spring tides</query></topic><topic number='52'><query>gulls</query></topic></topics>",
        "51\tspring tides\n52\tgulls\n",
        "{\"query_id\":51,\"title\":\"spring tides\"}\n{\"query_id\":52,\"title\":\"gulls\"}\n",
        "\"51\"\t\"spring tides\"\n\"52\"\t\"gulls\"\n",
        "qid,query\n51,spring tides\n52,gulls\n",
    ];
    let import = "import trec docs --topics topics --qrels qrels --out data";
    for topics in forms {
        sandbox.write("topics", topics);
        assert_eq!(sandbox.warnings(import), "");
        assert_eq!(
            json_lines(&sandbox.text("data/probes.jsonl")),
            [
                json!({"id": "51", "query": "spring tides", "relevant": {"d1": 2}}),
                json!({"id": "52", "query": "gulls", "relevant": {"d2": 1}})
            ]
        );
    }
    assert_eq!(
        json_lines(&sandbox.text("data/memories.jsonl")),
        [
            json!({"id": "d1", "text": "Tides Salt & sand, where a<b and c>d"}),
            json!({"id": "d2", "text": "Gulls \"cry"})
        ]
    );

    sandbox.write("topics", "51\tspring tides\n");
    assert!(sandbox.warnings(import).contains("1 of the 2 judged topics are absent"));
    sandbox.fails(&format!("{import} --field narr"), &["no description or narrative"]);
    sandbox.write("topics", "51\ttides\n52\t\n");
    sandbox.fails(import, &["line 2", "empty"]);
    sandbox.write("topics", forms[0]);
    sandbox.fails(&format!("{import} --field desc"), &["topics", "line 7", "no <desc>"]);
    sandbox.write("docs/a", "\n<DOC><DOCNO>d1</DOCNO><TEXT>Cut of");
    sandbox.fails(import, &["line 2", "never closed"]);
}

#[test]
fn a_documents_body_is_read_under_its_usual_names_or_missed_aloud() {
    let sandbox = Sandbox::new();
    sandbox.write("topics", "q1\ttides\n");
    sandbox.write("qrels", "qid, docno, label\nq1, d1, 1\n");
    for (column, text) in
        [("abstract", "Tides\nSalt."), ("body", "Tides\nSalt."), ("prose", "Tides")]
    {
        sandbox.write("docs", format!("docno,title,{column}\nd1,Tides,Salt.\n"));
        let warnings =
            sandbox.warnings("import trec docs --topics topics --qrels qrels --out data");
        assert_eq!(warnings.contains("only titles"), text == "Tides", "{warnings}");
        assert_eq!(json_lines(&sandbox.text("data/memories.jsonl"))[0]["text"], text);
    }
}

#[test]
fn the_usual_names_of_columns_come_first_unless_they_are_empty() {
    let sandbox = Sandbox::new();
    sandbox.write("topics", "q1\ttides\n");
    sandbox.write("qrels", "qid,doc_id,label,relevance\nq1,d1,0,2\n");
    for name in ["abstract", "contents"] {
        sandbox
            .write("docs", json!({"id": "d1", "text": "", "body": [1], name: "Salt."}).to_string());
        sandbox.run(0, "import trec docs --topics topics --qrels qrels --out data");
        assert_eq!(json_lines(&sandbox.text("data/memories.jsonl"))[0]["text"], "Salt.");
    }
    assert_eq!(json_lines(&sandbox.text("data/probes.jsonl"))[0]["relevant"], json!({"d1": 2}));
}
