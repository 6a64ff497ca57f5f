//! The two pages of the manual that the command itself writes. After a change to a command, run
//! `SLOTWISE_WRITE_DOCS=1 cargo test --test cli reference`.

use crate::served::Served;
use crate::support::{MINER, Sandbox, json_lines, project};
use serde_json::Value;
use std::collections::BTreeSet;
use std::fmt::Write;

const NOTICE: &str = "<!-- Written by tests/cli/reference.rs. Do not edit. -->";

fn check_page(name: &str, written: &str) {
    let path = project("docs/reference").join(name);
    if std::env::var_os("SLOTWISE_WRITE_DOCS").is_some() {
        std::fs::write(&path, written).unwrap();
    }
    let kept = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    assert!(kept == written, "{name} is out of date; run this test with SLOTWISE_WRITE_DOCS=1");
}

/// The help of a command and of all below it. A page of help is parted by empty lines.
fn write_help(sandbox: &Sandbox, command: &str, page: &mut String) {
    let output =
        sandbox.command(&format!("{command} --help")).env("COLUMNS", "100").output().unwrap();
    let help = String::from_utf8(output.stdout).unwrap().replace("slotwise.exe", "slotwise");
    let parts = Vec::from_iter(
        help.trim_end().split("\n\n").filter(|part| !part.starts_with("Global options:")),
    );
    let depth = command.split_whitespace().count();
    let heading = if depth > 1 { "###" } else { "##" };
    _ = writeln!(page, "\n{heading} `slotwise{command}`\n\n```text\n{}\n```", parts.join("\n\n"));

    let is_a_list =
        |part: &&&str| part.starts_with("Commands:") || (depth == 0 && part.starts_with("For "));
    let rows = parts.iter().filter(is_a_list).flat_map(|part| part.lines().skip(1));
    for name in rows.filter_map(|row| row.strip_prefix("  ")?.split(' ').next()) {
        if !["", "help"].contains(&name) {
            write_help(sandbox, &format!("{command} {name}"), page);
        }
    }
}

#[test]
fn the_command_reference_is_what_help_says() {
    let mut page = format!(
        "{NOTICE}\n# Commands\n\nEach command's `--help`. [The command line](command-line.md) has what they share.\n"
    );
    write_help(&Sandbox::new(), "", &mut page);
    check_page("commands.md", &page);
}

/// Each row's name, and the runs whose keys it lists. Later runs use what earlier ones made.
const RUNS: &[(&str, &[&str])] = &[
    ("demo", &["demo --out ."]),
    ("corpus generate", &["corpus generate --records 9 -o other.jsonl"]),
    ("corpus root", &["corpus root records.jsonl", "corpus root records.jsonl --expect ZERO"]),
    ("corpus inspect", &["corpus inspect records.jsonl"]),
    ("corpus index", &["corpus index records.jsonl -o index"]),
    ("corpus diff", &["corpus diff records.jsonl other.jsonl"]),
    ("corpus prove", &["corpus prove records.jsonl --id fact-1-old"]),
    ("state prove", &["state prove genesis --word 0"]),
    ("verify", &["verify proof.json --root ZERO"]),
    (
        "state genesis, pack, upgrade, root",
        &["state genesis -o s", "state pack s -o s", "state upgrade s -o s", "state root s"],
    ),
    ("state show", &["state show state.bin --corpus records.jsonl", "state show recall/state.bin"]),
    ("state diff", &["state diff genesis state.bin"]),
    ("patch show", &["patch show patches.hex", "patch show junk"]),
    ("patch apply", &["patch apply genesis patches.hex", "patch apply starter patches.hex"]),
    ("shard commit", &["shard commit --secret-file secret"]),
    (
        "shard derive",
        &[
            "shard derive --secret-file secret --epoch 1 --solve-index 0 --parent-root ZERO --miner MINER",
        ],
    ),
    (
        "shard list",
        &["shard list --corpus records.jsonl --shard-id 0x00000000000000000000000000000001"],
    ),
    ("score: under v0", &["score state.bin --corpus records.jsonl"]),
    ("score: on probes", &["score starter DATA", "score starter DATA --per-probe"]),
    ("compare", &["compare starter recall/state.bin DATA"]),
    ("experiment", &["experiment DATA --splits 1 --effort 0 --no-parts --out study"]),
    (
        "validate",
        &[
            "validate genesis patches.hex --corpus records.jsonl",
            "validate genesis junk --corpus records.jsonl",
        ],
    ),
    ("mine: under v0", &["mine --corpus records.jsonl --out run"]),
    (
        "mine: on probes",
        &[
            "mine DATA --visible-probes recall/hidden.jsonl --out run",
            "mine --corpus recall/memories.jsonl --probes unpaid.jsonl --out run",
        ],
    ),
    ("import", &["import mem0 mem0.json --out imported"]),
    ("embed", &["embed recall-v2/hidden.jsonl -o embedded.jsonl"]),
    (
        "probes split",
        &["probes split recall/visible.jsonl --hidden-percent 30 --salt-file secret --out split"],
    ),
    (
        "probes prune",
        &["probes prune recall/visible.jsonl --corpus recall/memories.jsonl -o pruned.jsonl"],
    ),
    ("probes qrels", &["probes qrels recall/visible.jsonl"]),
    (
        "recall",
        &[
            "recall watch --state starter --corpus recall/memories.jsonl",
            "recall --queries recall/hidden.jsonl --state starter --corpus recall/memories.jsonl",
        ],
    ),
    ("key new, address", &["key new -o next.key", "key address next.key"]),
    ("epoch submit", &["epoch submit --ledger L --miner MINER patches.hex"]),
    ("mine --server", &["mine --server URL --miner MINER"]),
    ("forget", &["forget fact-1-new --ledger L --reason asked"]),
    ("explain", &["explain fact-1-old --ledger L"]),
    (
        "epoch open, status, seal, rekey",
        &[
            "epoch open --ledger M DATA --secret-file secret",
            "epoch seal --ledger M",
            "epoch status --ledger L",
            "epoch rekey --ledger L --key-file next.key",
        ],
    ),
    ("epoch statement", &["epoch statement --ledger L"]),
    ("epoch revert", &["epoch revert --ledger L --miner MINER --reason harm"]),
    (
        "epoch export, backup",
        &["epoch export --ledger L -o export", "epoch backup --ledger L -o backup"],
    ),
    ("epoch data", &["epoch data --ledger L --out data"]),
    ("epoch reduce", &["epoch reduce genesis patches.hex --corpus records.jsonl"]),
    ("audit", &["audit --ledger L", "audit --ledger L --head ZERO"]),
    ("report", &["report --ledger L -o page.html"]),
    (
        "memory remember",
        &[
            "memory remember Tea. --key k STORE --model none",
            "memory remember Other. --key k STORE",
        ],
    ),
    ("connect", &["connect cursor --dry-run STORE --settings servers.json"]),
    ("memory recall", &["memory recall tea STORE"]),
    ("memory list", &["memory list STORE"]),
    ("memory learn", &["memory learn STORE"]),
    ("memory import", &["memory import mem0.json STORE"]),
    ("memory snapshot", &["memory snapshot --out snapshot STORE"]),
    ("memory compile", &["memory compile request.json STORE"]),
    ("memory receipts", &["memory receipts STORE"]),
    ("memory verify", &["memory verify STORE"]),
    ("memory backup", &["memory backup -o backup.db STORE"]),
    ("memory keys new", &["memory keys new STORE"]),
    ("memory keys list", &["memory keys list STORE"]),
    ("memory forget", &["memory forget --all STORE"]),
    ("report --store", &["report STORE -o page.html"]),
];

/// The keys of some objects, each with those of the objects in its list.
fn keys_of(replies: &[Value]) -> String {
    fn names<'a>(objects: impl Iterator<Item = &'a Value>) -> BTreeSet<&'a String> {
        objects.filter_map(Value::as_object).flat_map(|fields| fields.keys()).collect()
    }
    let describe = |name: &String| {
        let items = replies.iter().filter_map(|reply| reply[name].as_array()).flatten();
        let inner = Vec::from_iter(names(items).into_iter().map(|inner| format!("`{inner}`")));
        if inner.is_empty() {
            format!("`{name}`")
        } else {
            format!("`{name}` ({})", inner.join(", "))
        }
    };
    Vec::from_iter(names(replies.iter()).into_iter().map(describe)).join(", ")
}

#[test]
fn the_table_of_json_keys_is_what_the_commands_print() {
    let sandbox = Sandbox::new();
    sandbox.copy(&project("fixtures/demo/records.jsonl"), "records.jsonl");
    sandbox.copy(&project("fixtures/format-1/proof.json"), "proof.json");
    sandbox.write("secret", [7; 32]);
    sandbox.write("junk", "no patch");
    sandbox.write("mem0.json", r#"[{"id": "a", "memory": "Tea at four."}]"#);
    sandbox.write("request.json", r#"{"model": "any", "input": "When is tea?"}"#);
    sandbox.write("unpaid.jsonl", r#"{"id": "a", "query": "watch", "family": "temporal", "forbidden": ["fact-01-old"]}
        {"id": "b", "query": "lamp", "relevant": ["note-01a"]} {"id": "c", "query": "lamp", "relevant": ["note-02a"]}"#);
    sandbox.run(0, "epoch open --ledger L --corpus records.jsonl");
    let served = Served::start(&sandbox, "");
    let zero = slotwise::StateRoot::default().to_string();
    let stand_ins = [
        ("DATA", "--corpus recall/memories.jsonl --probes recall/visible.jsonl"),
        ("STORE", "--store memory.db"),
        ("MINER", MINER),
        ("ZERO", &zero),
        ("URL", &served.url),
    ];

    let mut page = format!(
        "{NOTICE}\n# JSON keys\n\nWhat each command prints with `--json`. The keys in brackets are those of the objects in a list. \
        A key that does not apply may be absent. [The command line](command-line.md#json) says what some of them mean.\n\n\
        | Command | Keys |\n|---|---|\n"
    );
    for (name, runs) in RUNS {
        let mut replies = Vec::new();
        for run in *runs {
            let run =
                stand_ins.iter().fold((*run).to_owned(), |run, (from, to)| run.replace(from, to));
            let output = sandbox.command(&format!("{run} --json")).output().unwrap();
            assert!(matches!(output.status.code(), Some(0 | 1)), "{run}: {output:?}");
            replies.extend(json_lines(&String::from_utf8(output.stdout).unwrap()));
        }
        let (command, case) = name.split_once(':').unwrap_or((name, ""));
        _ = writeln!(page, "| `{command}`{case} | {} |", keys_of(&replies));
    }
    check_page("json-keys.md", &page);
}
