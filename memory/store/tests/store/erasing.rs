//! `forget` and `verify`, seen in the bytes of the files.

use crate::{Scratch, call, each, files_hold, refusal, say};
use serde_json::json;

#[test]
fn nothing_of_a_forgotten_memory_is_left_among_many_others() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let filler = |range: std::ops::Range<u32>| {
        range.for_each(|n| {
            _ = say(&scope, &format!("Filler {n} {}", "pad ".repeat(n as usize * 37 % 1500)))
        })
    };
    filler(0..60);
    let text = format!(
        "My therapist is Dr Zyxwort. {} She works in Quillamby.",
        "And so on. ".repeat(900)
    );
    let turn = json!({"text": text, "key": "turn-1", "thread": "vexmoor", "facts": [{"text": "Sees Zyxwort.", "quote": "Dr Zyxwort"}]});
    let secret = call(&scope, "remember", turn.clone());
    let found = call(&scope, "recall", json!({"query": "Who is Zyxwort?"}));
    call(
        &scope,
        "feedback",
        json!({"trace": found["trace"], "helped": [found["results"][0]["id"]]}),
    );
    call(&scope, "learn", json!({}));
    call(
        &scope,
        "correct",
        json!({"id": say(&scope, "Free on Fridays."), "reason": "Going to Quillamby then"}),
    );
    filler(60..120);
    let words = ["zyxwort", "quillamby", "therapist", "vexmoor"];
    assert!(words.iter().all(|word| files_hold(&scratch, word)));

    let done = call(&scratch.scope(), "forget", json!({"ids": secret["id"]}));
    assert_eq!(
        done,
        json!({"erased": [secret["id"], secret["facts"][0]], "echoes": [], "verified": true})
    );
    assert_eq!(call(&scope, "recall", json!({"query": "therapist Zyxwort"}))["unknown"], true);
    assert_eq!(call(&scope, "remember", turn)["repeated"], true);
    assert!(
        refusal(&scope, "feedback", json!({"trace": found["trace"], "unanswerable": true}))
            .contains("no trace")
    );
    assert_eq!(words.map(|word| files_hold(&scratch, word)), [false; 4]);
    assert!(scratch.open().verify().unwrap().ok);
}

#[test]
fn echoes_are_listed_and_an_old_export_brings_nothing_back() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let secret = say(&scope, "My locker code is 58213.");
    let other = say(&scope, "My locker is blue.");
    let echo = call(
        &scope,
        "remember",
        json!({"text": "Noted: 58213 opens it.", "role": "assistant"}),
    )["id"]
        .take();
    let export = call(&scope, "export", json!({}));
    assert_eq!(call(&scope, "forget", json!({"ids": secret}))["echoes"], json!([echo]));
    call(
        &scope,
        "forget",
        json!({"ids": say(&scope, "My locker code is 58213."), "with_echoes": true}),
    );
    assert_eq!(call(&scope, "import", export)["forgotten"], 2);
    assert_eq!(each(&call(&scope, "list", json!({"history": true})), "id"), [other]);
    assert!(!files_hold(&scratch, "58213."));
}

#[test]
fn an_edit_to_any_cell_of_any_row_is_found() {
    let scratch = Scratch::file();
    let store = scratch.open();
    let scope = scratch.scope();
    call(
        &scope,
        "correct",
        json!({"id": say(&scope, "One."), "text": "Two.", "reason": "Why not"}),
    );
    call(&scope, "forget", json!({"ids": say(&scope, "Three.")}));
    call(&scope, "recall", json!({"query": "two"}));
    store.add_key("ann", slotwise_store::Role::Tool).unwrap();

    let file = rusqlite::Connection::open(scratch.path("store")).unwrap();
    let column = |query: &str| {
        Vec::<String>::from_iter(
            file.prepare(query)
                .unwrap()
                .query_map((), |row| row.get(0))
                .unwrap()
                .map(Result::unwrap),
        )
    };
    let mut edits = Vec::new();
    for (table, row) in [("changes", "scope || place"), ("heads", "scope"), ("notes", "kind")] {
        for which in column(&format!("SELECT ' WHERE {row} = ' || quote({row}) FROM {table}")) {
            let cells = column(&format!(
                "SELECT name || ' = ' || iif(type = 'INTEGER', name || ' + 99', 'CAST(' || name || ' || 1 AS ' || type || ')') FROM pragma_table_info('{table}')"
            ));
            edits.extend(cells.iter().map(|cell| format!("UPDATE {table} SET {cell}{which}")));
            edits.extend((table != "notes").then(|| format!("DELETE FROM {table}{which}")));
        }
    }
    assert!(edits.len() > 80);
    for (number, edit) in edits.iter().enumerate() {
        let copy = Scratch::file();
        store.backup(&copy.path("store")).unwrap();
        let opened = slotwise_store::Store::open(copy.path("store"), &Default::default()).unwrap();
        assert!(number > 0 || opened.verify().unwrap().ok);
        assert_eq!(
            rusqlite::Connection::open(copy.path("store")).unwrap().execute(edit, ()),
            Ok(1),
            "{edit}"
        );
        assert!(!opened.verify().unwrap().ok, "{edit}");
    }
}

#[test]
fn echoes_can_be_erased_after_their_memory() {
    let scratch = Scratch::new();
    let secret = say(&scratch.scope(), "The PIN is 884213.");
    let echo = say(&scratch.scope(), "So, 884213.");
    assert_eq!(call(&scratch.scope(), "forget", json!({"ids": secret}))["echoes"], json!([echo]));
    assert_eq!(
        call(&scratch.scope(), "forget", json!({"ids": secret, "with_echoes": true}))["erased"],
        json!([echo])
    );
}

#[test]
fn a_thread_takes_its_corrections_and_names_what_it_only_repeated() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let elsewhere = say(&scope, "I snore.");
    let [_, own] = ["I snore.", "Born in 1971."]
        .map(|text| call(&scope, "remember", json!({"text": text, "thread": "t"}))["id"].take());
    let corrected = call(&scope, "correct", json!({"id": own, "text": "Born in 1972."}));
    let done = call(&scope, "forget", json!({"thread": "t"}));
    assert_eq!(
        (&done["erased"], &done["spared"]),
        (&json!([own, corrected["id"]]), &json!([elsewhere]))
    );
}

#[test]
fn a_weaker_caller_cannot_erase_a_reason_by_echoing_it() {
    let scratch = Scratch::new();
    let tool = scratch.scope().capped_at(slotwise_store::Role::Tool);
    call(
        &scratch.scope(),
        "correct",
        json!({"id": say(&scratch.scope(), "The car is red."), "reason": "resprayed at the garage"}),
    );
    call(&tool, "forget", json!({"ids": say(&tool, "garage")}));
    assert!(files_hold(&scratch, "resprayed"));
}

#[test]
fn in_a_thread_a_reply_lasts_until_the_user_goes_on() {
    for (secret, before) in [
        ("user", &[("assistant", "Let me look."), ("tool", "Open at nine.")][..]),
        ("user", &[("user", "Please hurry.")]),
        ("tool", &[]),
    ] {
        let scratch = Scratch::new();
        let scope = scratch.scope();
        let turn = |thread: &str, role: &str, text: &str| {
            call(&scope, "remember", json!({"text": text, "role": role, "thread": thread}))["id"]
                .take()
        };
        let words = "My son has asthma and is treated in town.";
        let id = turn("a", secret, words);
        for (role, text) in before {
            turn("a", role, text);
        }
        let echo = turn("a", "assistant", "Sorry to hear of the asthma.");
        turn("a", "user", "Where can I park?");
        turn("a", "assistant", "There is a garage in town.");
        assert_eq!(turn("b", secret, words), id);
        let again = turn("b", "assistant", "Asthma can be eased.");
        assert_eq!(call(&scope, "forget", json!({"ids": id}))["echoes"], json!([echo, again]));
    }
}

#[test]
fn a_reply_that_takes_up_a_rare_word_is_an_echo() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let reply =
        |text| call(&scope, "remember", json!({"text": text, "role": "assistant"}))["id"].take();
    let secret = say(&scope, "My son has asthma and is treated in town.");
    let echo = reply("Sorry to hear of the asthma.");
    let _ = reply("Asthma clinics open at nine.");
    say(&scope, "Where can I park?");
    reply("There is a garage in town.");
    assert_eq!(call(&scope, "forget", json!({"ids": secret}))["echoes"], json!([echo]));

    let old = call(
        &scope,
        "remember",
        json!({"text": "The staging password is long.", "time": "2021-03-01"}),
    );
    reply("Deploys to staging run on Fridays.");
    assert_eq!(call(&scope, "forget", json!({"ids": old["id"]}))["echoes"], json!([]));
}

#[test]
fn feedback_writes_back_no_question_from_before_a_forgetting() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let ask = |query| call(&scope, "recall", json!({"query": query}))["trace"].take();
    let before = ask("Is the safe's word zebrafish?");
    call(&scope, "forget", json!({"ids": say(&scope, "The safe's word is zebrafish.")}));
    let recorded = [before, ask("Any pets?")].map(|trace| {
        call(&scope, "feedback", json!({"trace": trace, "unanswerable": true}))["recorded"].take()
    });
    assert_eq!(recorded, [false, true]);
    assert!(!files_hold(&scratch, "zebrafish"));
}
