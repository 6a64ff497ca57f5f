//! Calls beside a writer, and in scopes with very many changes of one kind.

use crate::{Scratch, call, each, say};
use serde_json::json;
use slotwise_store::{Store, StoreOptions};

#[test]
fn a_recall_passes_a_writer_that_waits_and_its_trace_is_kept_later() {
    let scratch = Scratch::file();
    let scope = scratch.scope();
    let id = say(&scope, "Tea at five.");
    let other = rusqlite::Connection::open(scratch.path("store")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let found = std::thread::scope(|threads| {
        for _ in 0..4 {
            threads.spawn(|| say(&scope, "Waiting."));
        }
        let found =
            Vec::from_iter((0..50).map(|_| call(&scope, "recall", json!({"query": "tea"}))));
        other.execute_batch("COMMIT").unwrap();
        found
    });
    assert_eq!(
        call(&scope, "feedback", json!({"trace": found[49]["trace"], "helped": id}))["recorded"],
        true
    );
}

#[test]
fn a_case_file_grows_with_its_disputes_and_not_with_their_square() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let id = say(&scope, "Tea at five.");
    let sizes = [20, 60].map(|more| {
        for n in 0..more {
            call(
                &scope,
                "correct",
                json!({"id": id, "text": format!("c{more}x{n}"), "role": "tool"}),
            );
        }
        call(&scope, "explain", json!({"id": id})).to_string().len()
    });
    assert!(sizes[1] < 5 * sizes[0], "{sizes:?}");
}

#[test]
fn scopes_that_leave_memory_come_back_the_same() {
    let scratch = Scratch::new();
    drop(scratch.open());
    let mut options = StoreOptions::default();
    options.cache_bytes = 1;
    let store = Store::open(scratch.store(), &options).unwrap();
    let scopes = ["ann", "bob"].map(|name| store.scope(name).unwrap());
    for round in 1..4 {
        for scope in &scopes {
            say(scope, &format!("Note{round}."));
            assert_eq!(each(&call(scope, "list", json!({})), "id").len(), round);
        }
    }
}
