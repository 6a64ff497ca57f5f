//! An index file, wherever a corpus goes.

use crate::support::{MINER, Sandbox, project, text};
use std::path::PathBuf;

fn with_index() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.run(0, "corpus generate --records 80 -o c.jsonl");
    sandbox.run(0, "corpus index c.jsonl -o c.index");
    sandbox
}

#[test]
fn every_command_gives_what_it_does_on_the_records() {
    let sandbox = with_index();
    sandbox.copy(&project("fixtures/demo/memories.jsonl"), "m.jsonl");
    sandbox.copy(&project("fixtures/demo/visible.jsonl"), "probes.jsonl");
    sandbox.copy_fixture("format-1/run", "v1");
    sandbox.run(0, "corpus index m.jsonl -o m.index");
    for command in [
        "corpus root c.FORM",
        "corpus root c.FORM m.FORM",
        "corpus inspect c.FORM",
        "corpus diff c.jsonl c.FORM",
        "corpus prove c.FORM --id gen-00000007",
        "explain gen-00000007 --state starter --corpus c.FORM",
        "mine --corpus c.FORM --out v0-FORM",
        "validate genesis v0-FORM/patches.hex --chain --corpus c.FORM",
        "state show v0-FORM/state.bin --corpus c.FORM",
        "validate genesis v1/patches.hex --chain --corpus m.FORM --probes probes.jsonl",
        "recall --queries probes.jsonl --state v1/state.bin --corpus m.FORM --as-of 2",
        "mine --corpus m.FORM --probes probes.jsonl --out v2-FORM",
        "recall --queries probes.jsonl --state v2-FORM/state.bin --corpus m.FORM",
    ] {
        let [plain, indexed] =
            ["jsonl", "index"].map(|form| sandbox.each(0, &command.replace("FORM", form)));
        assert!(!plain.is_empty() && plain == indexed, "{command}: {plain:?} {indexed:?}");
    }
}

#[test]
fn a_damaged_misplaced_or_piped_index_is_named() {
    let sandbox = with_index();
    let whole = sandbox.read("c.index");
    for at in [0, 100, whole.len() / 2, whole.len() - 1] {
        let mut changed = whole.clone();
        changed[at] ^= 4;
        for bytes in [&changed, &whole[..at.max(16)]] {
            sandbox.write("bad", bytes);
            for command in [
                "corpus root bad",
                "score genesis --corpus bad",
                "recall key --state starter --corpus bad",
            ] {
                sandbox.fails(command, &["error: bad: the index is damaged or cut off"]);
            }
        }
    }
    sandbox.fails("corpus index c.jsonl -o c.jsonl", &["would be overwritten"]);
    sandbox.fails("corpus index c.jsonl -o -", &["must be written to a file"]);
    let piped = sandbox.shell("slotwise corpus root - < c.index");
    assert!(String::from_utf8_lossy(&piped.stderr).contains("give its path"), "{piped:?}");
}

fn indexes(sandbox: &Sandbox) -> Vec<PathBuf> {
    let files = sandbox.path("L").read_dir().unwrap().map(|file| file.unwrap().path());
    files.filter(|file| file.extension().is_some_and(|end| end == "index")).collect()
}

#[test]
fn a_ledger_keeps_one_index_and_needs_none() {
    let sandbox = with_index();
    sandbox.run(0, "epoch open --ledger L --corpus c.index");
    sandbox.run(0, "forget gen-00000003 --ledger L --reason asked");
    sandbox.run(0, "epoch seal --ledger L");
    sandbox.run(0, "corpus generate --records 90 -o more.jsonl");
    sandbox.run(0, "epoch open --ledger L --corpus more.jsonl");
    let explained =
        ["04", "85", "03"].map(|id| sandbox.json(0, &format!("explain gen-000000{id} --ledger L")));
    assert_eq!([0, 1].map(|at| &explained[at]["admitted_in_ledger_epoch"]), [1, 2]);
    assert_eq!(explained[2]["forgotten"]["reason"], "asked");

    // The live corpus is kept as its changes from the first, which the index must not stand in for.
    let first =
        format!("L/{}.jsonl", text(&sandbox.json(0, "corpus inspect c.jsonl")["content_root"]));
    let copy = sandbox.text(&first);
    sandbox.write(&first, copy.replace("Locker", "Rocker"));
    sandbox.fails("epoch seal --ledger L", &["has changed"]);
    sandbox.write(&first, copy);

    let [index] = &indexes(&sandbox)[..] else { panic!("{:?}", indexes(&sandbox)) };
    std::fs::write(index, &sandbox.read("c.index")[..999]).unwrap();
    assert!(sandbox.warnings("explain gen-00000085 --ledger L").contains("the index is damaged"));
    std::fs::write(index, sandbox.read("c.index")).unwrap();
    assert_eq!(sandbox.json(0, "explain gen-00000085 --ledger L"), explained[1]);
    sandbox.run(0, "epoch data --ledger L --out data");
    sandbox.run(0, "mine --corpus data/memories.jsonl --out run");
    sandbox.run(0, &format!("epoch submit --ledger L --miner {MINER} run/patches.hex"));
    sandbox.run(0, "epoch seal --ledger L");
    assert_eq!(sandbox.json(0, "audit --ledger L")["ok"], true);
}
