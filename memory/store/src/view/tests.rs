//! A view that comes from an index, against one that is read from the chain.
#![allow(clippy::unwrap_used)]

use crate::{Scope, Store, StoreOptions, Verb};
use proptest::prelude::*;
use serde_json::{Value, json};
use std::path::Path;

const WORDS: [&str; 8] = ["ferry", "boiler", "Tove", "the", "4471", "garden", "now", "yesterday"];
const NO_INDEX: u32 = u32::MAX;

fn open(path: &Path, index_from: u32) -> Scope {
    let options = StoreOptions { model: Some("none".into()), index_from, ..Default::default() };
    Store::open(path, &options).unwrap().scope("ann").unwrap()
}

fn call(scope: &Scope, verb: &str, arguments: Value) -> Value {
    let done = scope.call(Verb::named(verb).unwrap(), arguments);
    let mut reply = done.unwrap_or_else(|error| json!({"error": error.to_string()}));
    reply["trace"].take();
    reply
}

/// Whether it reads through an index, and has met no trouble with one.
fn is_indexed(scope: &Scope) -> bool {
    scope.read(|view| Ok(view.entries.index.is_some() && !view.has_shunned())).unwrap()
}

fn readings(scope: &Scope) -> Vec<Value> {
    let now = "2031-04-05T12:00:00Z";
    let questions = [
        json!({"query": "Tove ferry 4471", "now": now}),
        json!({"query": "the garden boiler yesterday", "now": now, "history": true}),
        json!({"query": "gardne now", "now": now, "thread": "t1"}),
        json!({"query": "the ferry", "now": now, "tags": ["g1"], "since": "2031-04-02"}),
    ];
    let mut all = Vec::from_iter(questions.map(|question| call(scope, "recall", question)));
    all.push(call(scope, "list", json!({"history": true, "limit": 100})));
    all.push(call(scope, "list", json!({"conflicts": true})));
    all.push(call(scope, "profile", json!({})));
    all.push(json!(scope.brief_on_prompt("t1", "Where is my ferry?").unwrap().block));
    all
}

fn turn(words: &[usize], pick: usize) -> Value {
    let text = Vec::from_iter(words.iter().map(|&word| WORDS[word])).join(" ") + ".";
    let fact = json!({"text": text, "quote": text, "kind": (["fact", "constraint"][pick % 2])});
    json!({
        "text": text,
        "role": (["user", "assistant", "tool"][pick % 3]),
        "thread": (!pick.is_multiple_of(4)).then(|| format!("t{}", pick % 4)),
        "tags": [format!("g{}", pick % 2)],
        "time": format!("2031-04-0{}T08:00:00.25+02:00", 1 + pick % 5),
        "pin": pick.is_multiple_of(11).then_some(true),
        "facts": Vec::from_iter((pick % 7 < 2).then_some(fact)),
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn an_index_changes_no_reply(
        steps in prop::collection::vec((0..16, prop::collection::vec(0..WORDS.len(), 1..5), 0..500usize), 30..40),
        index_from in 1..8u32,
    ) {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store");
        let warm = open(&path, index_from);
        let mut ids = Vec::from_iter((0..8).map(|n| call(&warm, "remember", turn(&[n, 3], n))["id"].take()));
        for (step, words, pick) in steps {
            let scope = if pick.is_multiple_of(2) { warm.clone() } else { open(&path, index_from) };
            let id = ids[pick / 2 % ids.len()].clone();
            let mut reply = match step {
                0..6 => call(&scope, "remember", turn(&words, pick / 2)),
                6 => call(&scope, "correct", json!({"id": id, "text": turn(&words, pick)["text"], "reason": "the ferry"})),
                7 => call(&scope, "confirm", json!({"ids": [id]})),
                8 => {
                    let text = turn(&words, pick)["text"].to_string();
                    json!({"kept": scope.keep_briefing(&scope.brief_on_prompt("t1", &text).unwrap()).unwrap()})
                }
                9 => call(&scope, "forget", json!({"thread": format!("t{}", pick % 4)})),
                _ => call(&scope, "forget", json!({"ids": [id], "with_echoes": step == 10})),
            };
            ids.extend(Some(reply["id"].take()).filter(Value::is_string));
            let plain = readings(&open(&path, NO_INDEX));
            let cold = open(&path, index_from);
            prop_assert_eq!(&readings(&cold), &plain);
            prop_assert_eq!(&readings(&warm), &plain);
            prop_assert!([scope, cold, warm.clone()].iter().all(is_indexed));
        }
    }
}

/// One that no other memory has, or starts with.
fn word(number: usize) -> String {
    let letters =
        format!("{number:03}").bytes().map(|digit| char::from(digit + 50)).collect::<String>();
    format!("zq{letters}{}x", "k".repeat(number % 9))
}

fn filled(path: &Path) -> (Scope, Vec<Value>) {
    let scope = open(path, 4);
    let ids = Vec::from_iter((0..300).map(|n| {
        let turn = json!({"text": format!("The ferry {} leaves", word(n)), "thread": format!("t{}", n % 3)});
        call(&scope, "remember", turn)["id"].take()
    }));
    (scope, ids)
}

#[test]
fn a_call_reads_few_rows() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    let ids = filled(&path).1;
    let scope = open(&path, 4);
    call(&scope, "recall", json!({"query": word(7)}));
    call(&scope, "remember", json!({"text": "The boiler is new."}));
    assert_eq!(call(&scope, "forget", json!({"ids": [ids[7]]}))["verified"], true);
    assert!(is_indexed(&scope));
    assert!(scope.read(|view| Ok(view.entries.loaded_count())).unwrap() < 150);
}

#[test]
fn forgetting_leaves_no_term_in_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    let (scope, ids) = filled(&path);
    for id in ids.iter().step_by(5) {
        assert_eq!(call(&scope, "forget", json!({"ids": [id]}))["verified"], true);
    }
    let files =
        folder.path().read_dir().unwrap().map(|it| std::fs::read(it.unwrap().path()).unwrap());
    let bytes = Vec::from_iter(files).concat();
    for n in 0..ids.len() {
        assert_eq!(memchr::memmem::find(&bytes, word(n).as_bytes()).is_some(), n % 5 > 0);
    }
    assert!(is_indexed(&scope));
}

#[test]
fn words_that_others_hold_too_are_not_left_in_a_forgotten_memorys_order() {
    let words = ["zofik", "quit", "acmek", "loud", "tuesk", "night", "drunk", "angrk"];
    for is_before_the_index in [true, false] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store");
        let scope = open(&path, if is_before_the_index { 12 } else { 1 });
        let say = |text: &str| call(&scope, "remember", json!({"text": text}))["id"].take();
        say("The ferry leaves.");
        let id = say(&words.join(" "));
        words.iter().rev().chain(&WORDS).for_each(|word| _ = say(word));
        call(&scope, "forget", json!({"ids": [id]}));
        assert!(is_indexed(&scope));
        let bytes = std::fs::read(&path).unwrap();
        assert_eq!(memchr::memmem::find(&bytes, words.concat().as_bytes()), None);
    }
}

#[test]
fn a_damaged_index_is_built_again() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    drop(filled(&path));
    let file = rusqlite::Connection::open(&path).unwrap();
    for damage in [
        "UPDATE blocks SET bytes = randomblob(length(bytes))",
        "DELETE FROM blocks WHERE key % 2 = 0 AND (key >> 32) % 3 = 0",
        "UPDATE indexes SET header = x'00'",
        "UPDATE indexes SET version = 'text'",
    ] {
        for is_write in [false, true] {
            file.execute_batch(damage).unwrap();
            let scope = open(&path, 4);
            if is_write {
                let written = call(&scope, "remember", json!({"text": damage}));
                assert_eq!(written["repeated"], false);
            }
            assert_eq!(readings(&scope), readings(&open(&path, NO_INDEX)));
            let next = open(&path, 4);
            readings(&next);
            assert!(is_indexed(&next), "{damage}");
        }
    }
}

#[test]
fn forgetting_reaches_the_blocks_of_an_index_whose_row_is_damaged() {
    for damage in [
        "UPDATE indexes SET id = id + 7",
        "UPDATE indexes SET chain = x'00'",
        "UPDATE blocks SET key = key + (5 << 40); DELETE FROM indexes",
    ] {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("store");
        let scope = open(&path, 2);
        let ids =
            [0, 1, 2, 3].map(|n| call(&scope, "remember", json!({"text": word(n)}))["id"].take());
        drop(scope);
        rusqlite::Connection::open(&path).unwrap().execute_batch(damage).unwrap();
        assert_eq!(call(&open(&path, 2), "forget", json!({"ids": [ids[1]]}))["verified"], true);
        assert_eq!(memchr::memmem::find(&std::fs::read(&path).unwrap(), word(1).as_bytes()), None);
    }
}

#[test]
fn a_row_that_was_altered_is_not_served() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("store");
    let ids = filled(&path).1;
    let file = rusqlite::Connection::open(&path).unwrap();
    file.execute(
        "UPDATE changes SET text = replace(text, 'ferry', 'train') WHERE instr(text, ?)",
        [word(9)],
    )
    .unwrap();
    for query in [word(9), word(18)] {
        let refusal = call(&open(&path, 4), "recall", json!({"query": query}));
        assert!(refusal["error"].as_str().unwrap().contains("does not have the text"));
    }
    call(&open(&path, 4), "forget", json!({"ids": [ids[9]]}));
    assert_eq!(
        call(&open(&path, 4), "recall", json!({"query": word(18)}))["results"][0]["id"],
        ids[18]
    );
}
