//! The file, as people copy, restore and damage it.

use crate::{Scratch, attempt, call, each, refusal, say};
use rusqlite::Connection;
use serde_json::json;
use slotwise_store::{Error, Result, Store, StoreOptions};
use std::fs;

/// Another program does it, since closing a file here would drop this process's locks on it.
fn cp(from: &Scratch, name: &str, to: &Scratch, new_name: &str) {
    let mut cp = std::process::Command::new("cp");
    assert!(cp.arg(from.path(name)).arg(to.path(new_name)).status().unwrap().success());
}

fn count(scratch: &Scratch) -> Result<usize> {
    let store = Store::open(scratch.path("store"), &StoreOptions::default())?;
    assert!(store.verify()?.ok);
    Ok(each(&call(&store.scope("ann")?, "list", json!({})), "id").len())
}

/// Moves the log into the file, which the store's own thread may be doing.
fn settle(scratch: &Scratch) {
    let file = Connection::open(scratch.path("store")).unwrap();
    while file.query_row("PRAGMA wal_checkpoint(TRUNCATE)", (), |row| row.get(0)).unwrap() {}
}

#[test]
#[cfg(unix)]
fn a_file_with_two_names_is_not_written() {
    let scratch = Scratch::file();
    say(&scratch.scope(), "First.");
    fs::hard_link(scratch.path("store"), scratch.path("other")).unwrap();
    assert!(
        refusal(&scratch.scope(), "remember", json!({"text": "Second."})).contains("hard link")
    );
}

/// While it is held, later writes stay in the log.
fn long_reader(scratch: &Scratch) -> Connection {
    let reader = Connection::open(scratch.path("store")).unwrap();
    reader.execute_batch("BEGIN; SELECT count(*) FROM changes").unwrap();
    reader
}

#[test]
fn a_copy_has_every_write_or_is_refused() {
    let live = Scratch::file();
    drop(live.open());
    let scope = live.open().scope("ann").unwrap();
    say(&scope, "First.");
    let copy = Scratch::file();
    cp(&live, "store", &copy, "store");
    assert_eq!(count(&copy).unwrap(), 1);

    let _reader = long_reader(&live);
    (0..6).for_each(|n| _ = say(&scope, &format!("Note {n}.")));
    let [alone, halved, whole] = [(); 3].map(|()| Scratch::file());
    for copy in [&alone, &halved, &whole] {
        cp(&live, "store", copy, "store");
    }
    let log = fs::read(live.path("store-wal")).unwrap();
    fs::write(halved.path("store-wal"), &log[..log.len() / 2]).unwrap();
    fs::write(whole.path("store-wal"), log).unwrap();
    assert!(matches!(count(&alone), Err(Error::Incomplete(_, 6))));
    assert!(matches!(count(&halved), Err(Error::Incomplete(_, 1..6))));
    assert_eq!(count(&whole).unwrap(), 7);

    let mut options = StoreOptions::default();
    options.accept_loss = true;
    Store::open(alone.path("store"), &options).unwrap();
    assert_eq!(count(&alone).unwrap(), 1);
}

#[test]
fn a_backup_takes_the_place_of_a_crashed_store() {
    let live = Scratch::file();
    let scope = live.scope();
    say(&scope, "First.");
    live.open().backup(&live.path("backup")).unwrap();
    say(&scope, "Second.");
    settle(&live);
    let _reader = long_reader(&live);
    say(&scope, &"Third. ".repeat(2000));
    let crashed = Scratch::file();
    for (name, new_name) in
        [("backup", "store"), ("store-wal", "store-wal"), ("store-shm", "store-shm")]
    {
        cp(&live, name, &crashed, new_name);
    }
    assert_eq!(count(&crashed).unwrap(), 1);
}

#[test]
fn a_file_that_was_replaced_takes_no_write_and_is_left_whole() {
    let replacements: [fn(&Scratch); 3] = [
        |live| fs::rename(live.path("backup"), live.path("store")).unwrap(),
        |live| cp(live, "backup", live, "store"),
        |live| {
            // A plain copy that has as many writes, but another.
            let other = Store::open(live.path("copy"), &StoreOptions::default()).unwrap();
            call(&other.scope("bob").unwrap(), "remember", json!({"text": "Other."}));
            drop(other);
            cp(live, "copy", live, "store");
        },
    ];
    for replace in replacements {
        let live = Scratch::file();
        let store = live.open();
        let scope = store.scope("ann").unwrap();
        say(&scope, "First.");
        store.backup(&live.path("backup")).unwrap();
        settle(&live);
        cp(&live, "store", &live, "copy");
        say(&scope, "Second.");
        settle(&live);
        replace(&live);
        assert!(matches!(
            attempt(&scope, "remember", json!({"text": "Third."})),
            Err(Error::Replaced)
        ));
        assert!(store.check_health().is_err());
        drop((store, scope));
        assert_eq!(count(&live).unwrap(), 1);
    }
}

#[test]
fn a_damaged_text_is_not_served_and_can_be_forgotten() {
    for damage in ["replace(text, '10', '90')", "CAST(x'ff' || substr(text, 2) AS TEXT)"] {
        let scratch = Scratch::file();
        let warm = scratch.scope();
        let [id, other] = ["Pay Bo 10.", "Keep bees."].map(|text| say(&warm, text));
        let edit = format!("UPDATE changes SET text = {damage} WHERE text LIKE 'Pay%'");
        Connection::open(scratch.path("store")).unwrap().execute(&edit, ()).unwrap();
        assert!(refusal(&warm, "export", json!({})).contains("damaged"));
        assert!(
            scratch.open().backup(&scratch.path("backup")).is_err()
                && !scratch.path("backup").exists()
        );
        let cold = scratch.scope();
        for (verb, arguments) in [
            ("recall", json!({"query": "pay"})),
            ("list", json!({})),
            ("export", json!({"format": "markdown"})),
        ] {
            assert!(refusal(&cold, verb, arguments).contains(id.as_str().unwrap()));
        }
        assert_eq!(call(&cold, "forget", json!({"ids": id}))["verified"], true);
        assert_eq!(each(&call(&cold, "list", json!({})), "id"), [other]);
    }
}

#[test]
fn a_head_shows_a_rollback_and_outlasts_later_changes() {
    let [live, old] = [Scratch::file(), Scratch::file()];
    let store = live.open();
    let id = say(&live.scope(), "First.");
    store.backup(&old.path("store")).unwrap();
    say(&store.scope("bob").unwrap(), "Second.");
    let head = store.verify().unwrap().head;
    call(&live.scope(), "forget", json!({"ids": id}));
    assert!(store.verify_since(head.as_deref()).unwrap().ok);
    say(&old.scope(), "Another second.");
    assert!(
        old.open().verify_since(head.as_deref()).unwrap().reason.unwrap().contains("rolled back")
    );
    assert!(store.verify_since(Some("0x12")).is_err());
}
