//! A LoCoMo file is one long line, so a fault must be named by its path.
#![allow(clippy::unwrap_used)]

mod support;

use serde_json::json;
use slotwise_corpus::{Result, Source, import};

fn with_a_number_at(pointer: &str) -> (Result<import::Imported>, Vec<String>) {
    let turn = |id: &str| json!({"speaker": "Ida", "dia_id": id, "text": "Hello"});
    let mut sample = json!({"sample_id": "s7",
        "conversation": {"session_1": [turn("D1:1"), turn("D1:2")], "session_1_date_time": "May"},
        "qa": [{"question": "Who?", "category": 1, "evidence": ["D1:1", "D1:2"]}]});
    *sample.pointer_mut(pointer).unwrap() = json!(5);
    support::with_warnings(|input| import::locomo(&Source::bytes("l", sample.to_string()), input))
}

#[test]
fn a_field_of_the_wrong_type_names_its_place() {
    for (pointer, place) in [
        (
            "/conversation/session_1/1/text",
            "sample \"s7\": `conversation.session_1[1].text`: invalid type",
        ),
        ("/conversation/session_1", "`conversation.session_1`: invalid type"),
        ("/qa/0/evidence/1", "record 1: `qa[0].evidence[1]`: invalid type"),
    ] {
        let error = with_a_number_at(pointer).0.unwrap_err().to_string();
        assert!(error.contains(place), "{error}");
    }
    let (imported, warnings) = with_a_number_at("/conversation/session_1_date_time");
    assert!(imported.is_ok() && warnings[0].contains("`conversation.session_1_date_time`"));
}
