//! Bad input gets a message that names the cause, and no output file is damaged.

use crate::support::Sandbox;

#[test]
fn each_fault_is_named_and_old_output_survives() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "corpus generate --records 50 -o good.json");
    sandbox.run(0, "mine --corpus good.json --out run");
    let outputs = || {
        ["state.bin", "patches.hex", "run.json"].map(|name| sandbox.read(&format!("run/{name}")))
    };
    let (before, good) = (outputs(), sandbox.text("good.json"));
    let stored = format!("\"experience_corpus_root\":\"0x{}\",\"items\"", "ab".repeat(32));
    for (contents, cause) in [
        (good[..good.len() / 2].to_owned(), "cut off"),
        (good.replace("gen-00000003", "gen-00000002"), "duplicate id \"gen-00000002\""),
        (good.replace("\"items\"", &stored), "stored `experience_corpus_root`"),
        (good.replace("\"record_count\":50", "\"record_count\":51"), "`record_count` is 51"),
    ] {
        sandbox.write("bad.json", contents);
        sandbox.fails("corpus root bad.json", &["bad.json", cause]);
        sandbox.fails("mine --corpus bad.json --out run", &["bad.json", cause]);
    }
    for (contents, cause) in [
        (before[0][..1000].to_vec(), "1000 bytes"),
        ("00".repeat(32767).into_bytes(), "32767 bytes"),
        (format!("zz{}", "00".repeat(32767)).into_bytes(), "bad hex: 'z'"),
    ] {
        sandbox.write("bad.state", contents);
        sandbox.fails("state pack bad.state -o run/state.bin", &["bad.state", cause]);
    }
    sandbox.fails("score genesis --corpus good.json --shard-id 0xzz", &["--shard-id", "bad hex"]);
    sandbox.fails("score genesis --corpus absent.json", &["absent.json", "no such file"]);
    sandbox.run(1, "patch apply run/state.bin run/patches.hex -o run/state.bin");
    assert_eq!(outputs(), before);
    assert_eq!(sandbox.path("run").read_dir().unwrap().count(), 3);
}

#[test]
fn control_characters_in_records_do_not_reach_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write("c.jsonl", r#"{"id":"a\u001b[2J","truth":"b\u0007\u009b31m\r"}"#);
    sandbox.run(0, "mine --corpus c.jsonl --out run");
    for style in ["", "--json"] {
        let shown = sandbox.run(0, &format!("state show run/state.bin --corpus c.jsonl {style}"));
        assert!(shown.contains("31m") && !shown.chars().any(|c| c.is_control() && c != '\n'));
    }
}
