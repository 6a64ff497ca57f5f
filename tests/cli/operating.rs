//! What an operator does to a ledger: undoing, paying, copying and changing keys.

use crate::served::Served;
use crate::support::{MINER, Sandbox, list, project, random_patches, shared, signal, text};
use serde_json::json;
use slotwise_reader::cells::term_cell;
use slotwise_state::{CodebookEntry, Entry, Patch, Word};

fn with_demo(scoring: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["memories.jsonl", "visible.jsonl", "hidden.jsonl"] {
        sandbox.copy(&project("fixtures/demo").join(name), name);
    }
    sandbox.run(0, &format!("epoch open --ledger L --corpus memories.jsonl {scoring}"));
    sandbox
}

fn finds_the_allergy(sandbox: &Sandbox) -> bool {
    let found = sandbox.command("recall penicillin --ledger L --json").output().unwrap();
    String::from_utf8_lossy(&found.stdout).contains("penicillin.")
}

/// An open epoch under `recall-v1`, back at genesis.
fn with_v1_epoch() -> Sandbox {
    let sandbox = Sandbox::with_v1_ledger();
    sandbox.run(0, &format!("epoch revert --ledger L --miner {MINER} --reason afresh"));
    sandbox
}

/// Submits `harm`, which must be paid and hide the allergy, and reverts it after the seal.
fn check_revert(sandbox: &Sandbox) -> String {
    const HARMFUL: &str = "0x00000000000000000000000000000000000000b2";
    assert!(finds_the_allergy(sandbox));
    sandbox.run(0, &format!("epoch submit --ledger L --miner {HARMFUL} harm --rebase"));
    assert!(!finds_the_allergy(sandbox));
    assert_eq!(sandbox.json(0, "epoch statement --ledger L")["gain_ppm"], 0);
    sandbox.run(0, "epoch seal --ledger L");
    let paid = &sandbox.json(0, "epoch statement --ledger L")["gain_ppm"];
    assert!(paid.as_i64() > Some(0));

    let done =
        sandbox.json(0, &format!("epoch revert --ledger L --miner {HARMFUL} --reason <harm>"));
    assert_eq!(done["root"], sandbox.json(0, "state root genesis")["root"]);
    assert!(finds_the_allergy(sandbox));
    let rows = sandbox.run(0, "epoch statement --ledger L --epoch 2 --format csv");
    assert!(
        rows.starts_with("miner,gain_ppm,patches,pending,reverted,taken_back_ppm,payable_ppm\n")
    );
    let reverted = list(&done["patches"]).len();
    assert!(rows.ends_with(&format!("{HARMFUL},0,0,0,{reverted},0,{paid}\n")), "{rows}");
    sandbox.run(0, "epoch export --ledger L -o export");
    sandbox.run(0, "audit export --corpus memories.jsonl --probes hidden.jsonl");
    sandbox.run(0, "report --ledger L -o -")
}

#[test]
fn a_muted_word_is_heard_again_after_a_revert_and_the_report_tells_of_both() {
    let sandbox = with_v1_epoch();
    sandbox.copy_fixture("format-1/run", "run");
    let honest = Patch::from_hex(sandbox.text("run/patches.hex").lines().next().unwrap()).unwrap();
    let muted = term_cell(slotwise_reader::hash_of_term("penicillin"), 0);
    let data = Word::from_cells([muted, 0, 0, 0, 0, 0, 0, 0]);
    let mut words = [Word::ZERO; 2];
    CodebookEntry { code: 0, entry_type: CodebookEntry::TOKEN, active: true, data }
        .write(&mut words);
    let riding = (CodebookEntry::first_word(47)..).zip(words);
    let writes = Vec::from_iter(honest.writes()[..2].iter().copied().chain(riding));
    sandbox.write("harm", Patch::new(honest.parent(), &writes).unwrap().to_hex());
    let page = check_revert(&sandbox);
    for words in [
        "weighs “penicillin” at 0.00",
        "no longer weighs “penicillin”",
        "reverted by entry 13",
        "&lt;harm&gt;",
    ] {
        assert!(page.contains(words), "{words}");
    }
    sandbox.fails(
        &format!("epoch revert --ledger L --entry {} --reason x", Word::ZERO),
        &["not the entry of an accepted patch"],
    );
}

#[test]
fn a_buried_memory_is_found_again_after_a_revert() {
    let Some(bury) = shared("faults/harm/bury.hex") else { return };
    let sandbox = with_v1_epoch();
    sandbox.copy(&bury, "harm");
    let page = check_revert(&sandbox);
    assert!(page.contains("The index turns away questions") && page.contains("penicillin."));
}

fn copy_of(sandbox: &Sandbox, name: &str, without: &[&str]) -> String {
    for file in sandbox.path("L").read_dir().unwrap().map(Result::unwrap) {
        let own = file.file_name().into_string().unwrap();
        if !without.iter().any(|end| own.ends_with(end)) {
            sandbox.copy(&file.path(), &format!("{name}/{own}"));
        }
    }
    format!("audit --ledger {name}")
}

#[test]
fn a_copy_of_a_served_ledger_is_whole_or_is_refused() {
    let sandbox = with_demo("--visible-probes visible.jsonl");
    let mut served = Served::start(&sandbox, "");
    sandbox.write("patches", random_patches(1, 20));
    sandbox.run(1, &format!("epoch submit --ledger L --miner {MINER} patches --rebase"));
    sandbox.run(0, "forget note-08a --ledger L --reason asked");

    assert_eq!(sandbox.json(0, "epoch backup --ledger L -o new/backup")["entries"], 22);
    sandbox.fails("epoch backup --ledger L -o new/backup", &["new or empty folder"]);
    for audit in ["audit --ledger new/backup".to_owned(), copy_of(&sandbox, "folder", &[])] {
        assert_eq!(sandbox.json(0, &audit)["entries"], 22);
    }
    for (name, without) in [("a", &["-wal", "-shm"][..]), ("b", &["-wal", "-shm", "-count"])] {
        let audit = copy_of(&sandbox, name, without);
        // Looking at it must not make it pass the next time.
        for command in [&audit, &format!("recall walnuts --ledger {name}"), &audit] {
            sandbox.fails(command, &["not a whole copy", "epoch backup"]);
        }
    }
    signal(&served.child, "TERM");
    served.child.wait().unwrap();
    assert_eq!(sandbox.json(0, &copy_of(&sandbox, "at-rest", &["-wal", "-count"]))["entries"], 22);
    sandbox.run(0, "epoch seal --ledger new/backup");
}

#[cfg(unix)]
#[test]
fn a_read_only_ledger_is_audited_however_it_was_left() {
    use std::os::unix::{fs::MetadataExt, process::CommandExt};
    let sandbox = with_demo("--visible-probes visible.jsonl");
    copy_of(&sandbox, "at-rest", &[]);
    let served = Served::start(&sandbox, "");
    sandbox.run(0, "forget note-08a --ledger L --reason asked");
    drop(served);
    copy_of(&sandbox, "killed", &[]);
    copy_of(&sandbox, "no-shm", &["-shm"]);
    let old = project("fixtures/format-1/ledger");
    // Root may write anywhere, and another user may not reach the build folder.
    let script = format!(
        "cp -r '{}' 'format 1?'; cp \"$(which slotwise)\" .; chmod -R a+rX,a-w .",
        old.display()
    );
    assert!(sandbox.shell(&script).status.success());
    let run = |arguments: &[&str]| {
        let mut command = std::process::Command::new(sandbox.path("slotwise"));
        if sandbox.path("").metadata().unwrap().uid() == 0 {
            command.uid(65534);
        }
        command.args(arguments).current_dir(sandbox.path("")).output().unwrap()
    };
    let audits = ["at-rest", "killed", "no-shm", "format 1?"]
        .map(|name| run(&["audit", "--json", "--ledger", name]));
    let seal = run(&["epoch", "seal", "--ledger", "at-rest"]);
    sandbox.shell("chmod -R u+w .");
    for (output, entries) in audits.iter().zip([1, 2, 2, 10]) {
        assert!(output.status.success(), "{output:?}");
        assert!(
            String::from_utf8_lossy(&output.stdout).contains(&format!("\"entries\":{entries},")),
            "{output:?}"
        );
    }
    assert!(String::from_utf8_lossy(&seal.stderr).contains("read-only"), "{seal:?}");
}

#[test]
fn a_changed_corpus_takes_little_room_and_each_epoch_is_audited_with_its_own_data() {
    let sandbox = with_demo("--probes hidden.jsonl --visible-probes visible.jsonl");
    assert_eq!(
        sandbox.json(0, "epoch data --ledger L --out open")["files"],
        json!(["memories.jsonl", "visible.jsonl"])
    );
    sandbox.run(0, "epoch seal --ledger L");
    sandbox.write(
        "next.jsonl",
        sandbox.text("memories.jsonl") + "{\"id\":\"new\",\"text\":\"The lift is mended\"}\n",
    );
    let warnings =
        sandbox.warnings("epoch open --ledger L --corpus next.jsonl --probes visible.jsonl");
    assert!(warnings.contains("32 hidden probes were published"), "{warnings}");
    let root = sandbox.json(0, "corpus root next.jsonl")["root"].clone();
    assert!(sandbox.read(&format!("L/{}.changes.jsonl", text(&root))).len() < 200);
    sandbox.write("patches", random_patches(1, 3));
    sandbox.run(1, &format!("epoch submit --ledger L --miner {MINER} patches --rebase"));
    sandbox.run(0, "epoch seal --ledger L");
    sandbox.run(0, "epoch export --ledger L -o export");
    sandbox.run(0, "epoch data --ledger L --epoch 2 --out two");

    let audit = "audit export --corpus two/memories.jsonl --probes two/hidden.jsonl";
    assert_eq!(sandbox.json(0, &format!("{audit} --epoch 2"))["scored"], 3);
    sandbox.fails(audit, &["none of the given corpora"]);
    assert_eq!(sandbox.json(0, "epoch status --ledger L --epoch 1")["submissions"], 0);
    for command in
        [audit, "audit --ledger L", "epoch status --ledger L", "epoch statement --ledger L"]
    {
        sandbox.fails(&format!("{command} --epoch 3"), &["no epoch 3"]);
    }
}

#[test]
fn a_new_key_is_never_written_over_and_can_take_a_ledger_over() {
    let sandbox = with_demo("--visible-probes visible.jsonl");
    let address = sandbox.json(0, "key new -o new.key")["address"].clone();
    sandbox.fails("key new -o new.key", &["exists"]);
    assert_eq!(sandbox.json(0, "epoch rekey --ledger L --key-file new.key")["signer"], address);
    sandbox.run(0, "epoch backup --ledger L -o B");
    for file in ["new.key", "L/validator.key", "B/validator.key"] {
        assert_eq!(sandbox.json(0, &format!("key address {file}"))["address"], address);
    }
}
