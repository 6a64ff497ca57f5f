//! mem0 exports keep their owners, order and lifetimes, or say what is missing.
#![allow(clippy::unwrap_used)]

mod support;

use serde_json::{Value, json};
use slotwise_corpus::{Input, Source, import};
use std::time::{Duration, SystemTime};

fn import(export: impl ToString) -> (import::Imported, Vec<String>) {
    let source = Source::bytes("export", export.to_string());
    support::with_warnings(|input| import::mem0(&source, input).unwrap())
}

/// Memories with these extra fields, and the ids 0, 1 and so on.
fn memories(extras: &[Value]) -> Value {
    let memory = |(id, extra): (u32, &Value)| {
        let mut memory = extra.clone();
        memory["id"] = json!(id);
        memory["memory"] = json!("Keeps bees");
        memory
    };
    (0..).zip(extras).map(memory).collect()
}

#[test]
fn every_kind_and_spelling_of_owner_gives_a_scope() {
    for (fields, scope) in [
        (json!({"user_id": "ro", "agent_id": "a", "app_id": "p", "run_id": "r"}), "ro"),
        (json!({"userId": "ro"}), "ro"),
        (json!({"User ID": 7}), "7"),
        (json!({"agentId": "a", "appId": "p", "user_id": null}), "agent:a"),
        (json!({"app_id": "p", "run_id": "r", "user_id": ""}), "app:p"),
        (json!({"runId": "r"}), "run:r"),
        (json!({"session_id": "r"}), "run:r"),
        (json!({"metadata": {"userId": "ro"}}), "ro"),
        (json!({"agent_id": "a", "metadata": {"userId": "ro"}}), "agent:a"),
        (json!({"metadata": "note"}), ""),
    ] {
        let (imported, warnings) = import(memories(&[fields]));
        assert_eq!((imported.memories.memories()[0].scope(), warnings), (scope, vec![]));
    }
}

#[test]
fn other_fields_are_kept_and_creation_orders_the_epochs() {
    let (imported, _) = import(json!({"memories": [
        {"id": "a", "data": {"memory": "Newer"}, "userId": "ro", "createdAt": "2031-03-02T00:00:00Z"},
        {"id": "b", "memory": "Older", "user_id": "ro", "run_id": "r", "role": "user", "created_at": "2031-03-01"},
    ]}));
    assert_eq!(
        imported.memories.to_json_lines(),
        concat!(
            r#"{"epoch":2,"id":"a","mem0":{"createdAt":"2031-03-02T00:00:00Z","data":{"memory":"Newer"}},"scope":"ro","source":"mem0","text":"Newer","time":"2031-03-02T00:00:00Z"}"#,
            "\n",
            r#"{"authority":"user","epoch":1,"id":"b","mem0":{"created_at":"2031-03-01","role":"user","run_id":"r"},"scope":"ro","source":"mem0","text":"Older","time":"2031-03-01T00:00:00Z"}"#,
            "\n",
        )
    );
}

#[test]
fn a_memory_is_out_of_date_once_replaced_or_past_its_last_day() {
    let (imported, warnings) = import(memories(&[
        json!({"expiration_date": "1970-01-02"}),
        json!({"expirationDate": "1970-01-02T01:00:00+01:00"}),
        json!({"expires_at": "2999-01-01", "metadata": {"expiration_date": "1970-01-02"}}),
        json!({"replacedBy": "4", "expiration_date": "2999-01-01"}),
        json!({"replaced_by": "", "expiration_date": null}),
        json!({"expiration_date": "9999-12-31"}),
    ]));
    let at = |seconds| imported.out_of_date(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds));
    assert_eq!(at(86_399), ["3"]);
    assert_eq!(at(86_400), ["1", "3"]);
    assert_eq!(at(172_799), ["1", "3"]);
    assert_eq!(at(172_800), ["0", "1", "2", "3"]);
    assert!(warnings.is_empty(), "{warnings:?}");
}

#[test]
fn an_expiry_that_is_no_date_is_refused_and_not_taken_for_never() {
    for expiry in [json!("09/01/2024"), json!("soon"), json!(1_704_758_400)] {
        let export = json!([{"id": "a", "memory": "Gate code 11", "expiration_date": expiry}]);
        let source = Source::bytes("export", export.to_string());
        let refused = import::mem0(&source, &Input::default()).err().unwrap();
        let message = refused.to_string();
        assert!(message.contains("the expiry must be"), "{message}");
        assert!(message.contains(expiry.to_string().trim_matches('"')), "{message}");
    }
}

#[test]
fn a_record_with_an_unreadable_expiry_keeps_its_readable_one() {
    let kept = json!({"expiration_date": "soon", "metadata": {"expires_at": "1970-01-02"}});
    let record = json!({"id": "a", "text": "Gate code 11", "source": "mem0", "mem0": kept});
    let corpus = slotwise_corpus::Corpus::parse(record.to_string()).unwrap();
    assert_eq!(corpus.memory(0).end().unwrap().as_second(), 172_800);
}

#[test]
fn missing_pages_get_a_warning_and_a_whole_export_none() {
    let page = |id: u32, mut fields: Value| {
        fields["results"] = json!([{"id": id, "memory": "Keeps bees"}]);
        fields
    };
    let first = page(1, json!({"count": 2, "next": "?page=2", "previous": null}));
    let second = page(2, json!({"count": 2, "next": null, "previous": "?page=1"}));
    for (pages, expected) in [
        (vec![first.clone(), second.clone()], None),
        (vec![second.clone(), first.clone()], None),
        (vec![page(1, json!({"count": 1, "next": "", "relations": []}))], None),
        (vec![first.clone()], Some("1 of 2")),
        (vec![second], Some("1 of 2")),
        (vec![first.clone(), first.clone()], Some("1 of 2")),
        (vec![first, page(3, json!({"count": 1}))], Some("1 of 2")),
        (vec![page(1, json!({"total": 9}))], Some("1 of 9")),
        (vec![page(1, json!({"count": 1, "next": "?page=2"}))], Some("names another page")),
        (vec![page(1, json!({"page": 3}))], Some("a later page")),
        (vec![page(1, json!({"relations": [{"source": "ro"}]}))], Some("`relations` is left out")),
    ] {
        for export in
            [String::from_iter(pages.iter().map(Value::to_string)), json!(pages).to_string()]
        {
            let (_, warnings) = import(&export);
            assert_eq!(warnings.len(), expected.iter().len(), "{export}: {warnings:?}");
            assert!(
                expected.is_none_or(|text| warnings[0].contains(text)),
                "{export}: {warnings:?}"
            );
        }
    }
}

#[test]
fn a_scope_that_joins_what_mem0_kept_apart_gets_a_warning() {
    let warnings = |a, b| import(memories(&[a, b])).1.concat();
    let in_app = |app| json!({"user_id": "ro", "app_id": app});
    assert!(warnings(in_app("shop"), in_app("clinic")).contains("\"ro\" joins"));
    assert!(
        warnings(json!({"user_id": "run:1"}), json!({"run_id": 1})).contains("\"run:1\" joins")
    );
    assert_eq!(warnings(in_app("shop"), json!({"user_id": "ro", "run_id": "r"})), "");
}

#[test]
fn near_misses_of_a_field_get_a_warning_and_metadata_may_hold_the_creation() {
    for (typed, meant) in
        [("usr_id", "user_id"), ("createAt", "created_at"), ("replace_by", "replaced_by")]
    {
        let (_, warnings) = import(memories(&[json!({typed: "x"})]));
        assert!(warnings[0].contains(&format!("did you mean `{meant}`")), "{warnings:?}");
    }
    let dated = |day| json!({"metadata": {"createdAt": format!("2030-01-0{day}T00:00:00Z")}, "role": "User"});
    let (imported, warnings) =
        import(json!({"count": "9", "results": memories(&[dated(2), dated(1)])}));
    let read = imported.memories.memories().iter().map(|m| (m.epoch(), m.authority().as_str()));
    assert_eq!(Vec::from_iter(read), [(2, "user"), (1, "user")]);
    assert!(warnings[0].contains("2 of 9"));
}
