//! Bad input gets a message that names the cause, and no output file is damaged.

use crate::support::{Sandbox, project, random_patches, signal, wait_until};
use std::io::Write;
use std::process::Stdio;

#[test]
fn each_fault_is_named_and_old_output_survives() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "corpus generate --records 50 -o good.json");
    sandbox.run(0, "mine --corpus good.json --out run");
    let outputs = || {
        ["state.bin", "patches.hex", "run.json"].map(|name| sandbox.read(&format!("run/{name}")))
    };
    let before = outputs();
    let good = sandbox.text("good.json");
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

#[test]
fn small_files_saved_on_windows_read_the_same() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "demo --out .");
    sandbox.run(0, "epoch open --ledger L --corpus records.jsonl");
    sandbox.run(0, "epoch export --ledger L -o export");
    sandbox.write("state.json", sandbox.run(0, "state show state.bin --json"));
    sandbox.write(
        "state.hex",
        slotwise_merkle::hex::encode(&sandbox.read("state.bin")).to_uppercase(),
    );
    sandbox.write("secret", "ab".repeat(32) + "\n");
    sandbox.write("proof", sandbox.run(0, "state prove genesis --word 0"));
    sandbox.copy(&project("fuzz/seeds/logs.json"), "logs");
    for (file, command) in [
        ("state.json", "state root {}"),
        ("state.hex", "state root {}"),
        ("patches.hex", "patch apply genesis {}"),
        ("secret", "shard commit --secret-file {}"),
        ("export", "audit {} --corpus records.jsonl"),
        ("logs", "chain replay --logs {}"),
        ("proof", &format!("verify {{}} --root {}", slotwise_state::State::genesis().root())),
    ] {
        let text = format!("\u{FEFF}{}\r\n", sandbox.text(file).replace('\n', "\r\n"));
        for bytes in
            [text.encode_utf16().flat_map(u16::to_le_bytes).collect(), text.clone().into_bytes()]
        {
            sandbox.write("saved", bytes);
            assert_eq!(
                sandbox.run(0, &command.replace("{}", "saved")),
                sandbox.run(0, &command.replace("{}", file))
            );
        }
    }
}

#[cfg(target_os = "linux")]
#[test]
fn oversized_input_is_refused_within_a_gigabyte() {
    let sandbox = Sandbox::new();
    let gzip = |text: String| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).unwrap()
    };
    // Gzip members may follow one another, so repeating one makes gigabytes from little.
    let mebibyte = gzip("x".repeat(1 << 20));
    let record = r#"{"id":"a","text":"t"}"#;
    let large = |n: usize| {
        [gzip(format!(r#"{{"id":"{n}","text":""#)), mebibyte.repeat(8), gzip("\"}".into())].concat()
    };
    for (contents, cause) in [
        ([gzip(r#"{"id":"a","text":""#.into()), mebibyte.repeat(4000)].concat(), "limit of 16 MiB"),
        ([gzip("id,text\na,".into()), mebibyte.repeat(4000)].concat(), "limit of 16 MiB"),
        (
            format!(r#"{{"id":"a","text":"t","x":{}"#, "[".repeat(100_000)).into_bytes(),
            "limit of 64 levels",
        ),
        ("[".repeat(100_000).into_bytes(), "limit of 64 levels"),
        (gzip(record.repeat(50_000)).repeat(4000), "duplicate id"),
        (gzip(" ".repeat(1 << 20)).repeat(4000), "--max-bytes"),
        ((0..500).flat_map(large).collect(), "--max-bytes"),
    ] {
        sandbox.write("large", contents);
        for command in ["root", "inspect"] {
            let output = sandbox.shell(&format!("ulimit -v 1000000; slotwise corpus {command} large --max-bytes 1200000000 --threads 2"));
            assert!(
                output.status.code() == Some(2)
                    && String::from_utf8_lossy(&output.stderr).contains(cause),
                "{cause}: {output:?}"
            );
        }
    }
}

#[cfg(unix)]
#[test]
fn a_closed_pipe_and_ctrl_c_end_quietly_and_leave_no_partial_file() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "corpus generate --records 30 -o c.jsonl");
    sandbox.write("patches", random_patches(1, 5000));
    for command in [
        "corpus generate --records 100000 -o -",
        "validate genesis patches --corpus c.jsonl",
        "patch show patches",
    ] {
        let output = sandbox.shell(&format!("slotwise {command} | head -n 1"));
        assert!(!output.stdout.is_empty() && output.stderr.is_empty(), "{output:?}");
    }
    let before = sandbox.read("c.jsonl");
    let files = || sandbox.path("").read_dir().unwrap().count();
    let child = sandbox
        .command("corpus generate --records 50000000 -o c.jsonl")
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    wait_until(|| files() == 3);
    signal(&child, "INT");
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), output.stderr, files(), sandbox.read("c.jsonl")),
        (Some(130), Vec::new(), 2, before)
    );
}

#[test]
fn an_output_never_replaces_a_ledgers_files_or_its_own_input() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "demo --out .");
    sandbox.run(0, "epoch open --ledger L --corpus records.jsonl");
    sandbox.fails("epoch export --ledger L -o L/ledger.db", &["belongs to a ledger"]);
    sandbox.fails("state genesis -o L/validator.key", &["belongs to a ledger"]);
    sandbox.run(0, "epoch export --ledger L -o L/export.jsonl");
    sandbox.fails(
        "probes split recall/visible.jsonl --hidden-percent 50 --salt-file state.bin --out recall",
        &["overwritten"],
    );
    sandbox.fails("validate - - --corpus records.jsonl", &["only once"]);
    sandbox.fails("validate genesis state.bin --corpus records.jsonl", &["a state, not patches"]);
    sandbox.fails("audit records.jsonl --corpus records.jsonl", &["not the output of"]);
}

#[test]
fn an_output_never_replaces_an_input_of_another_kind() {
    let sandbox = Sandbox::new();
    sandbox.run(0, "corpus generate --records 9 -o c");
    sandbox.run(0, "mine --corpus c --out run");
    let before = ["c", "run/patches.hex"].map(|name| sandbox.read(name));
    for command in [
        "probes prune c --corpus c -o ./c",
        "validate genesis run/patches.hex --chain --corpus c -o c",
        "patch apply genesis run/patches.hex -o run/patches.hex",
    ] {
        sandbox.fails(command, &["would be overwritten"]);
    }
    assert_eq!(["c", "run/patches.hex"].map(|name| sandbox.read(name)), before);

    sandbox.write("folder/c.jsonl", &before[0]);
    for command in ["corpus index folder", "probes prune c --corpus folder"] {
        sandbox.fails(&format!("{command} -o folder/c.jsonl"), &["would be overwritten"]);
    }
    assert_eq!(sandbox.read("folder/c.jsonl"), before[0]);
    // Its other files are not inputs.
    for _ in 0..2 {
        sandbox.run(0, "corpus index folder -o folder/c.index");
    }
}
