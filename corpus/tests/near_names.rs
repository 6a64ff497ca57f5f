//! Names that nearly match get a warning, and ordinary ones do not.
#![allow(clippy::unwrap_used)]

mod support;

use serde_json::json;
use slotwise_corpus::{Corpus, Probes, Source};
use support::with_warnings;

/// The warnings on loading, which must also be the corpus's own.
fn warnings(text: &str) -> Vec<String> {
    let (corpus, heard) = with_warnings(|input| Corpus::load(&[Source::bytes("m", text)], input));
    let own = corpus.unwrap().warnings();
    assert_eq!(heard, Vec::from_iter(own.iter().map(|warning| format!("m: {warning}"))));
    own
}

fn with_scopes(scopes: &[&str]) -> Vec<String> {
    let memories = (0..)
        .zip(scopes)
        .map(|(id, scope)| json!({"id": format!("{id}"), "text": "t", "scope": scope}).to_string());
    warnings(&String::from_iter(memories))
}

#[test]
fn scopes_that_look_alike_are_named() {
    for pair in [
        ["kim", "kim "],
        ["Kim", "kim"],
        ["kim", "k\u{200B}im"],
        ["Kim Lo", "Kim\u{A0}Lo"],
        ["", " "],
        ["zoë", "ZOË"],
        ["ΗΛΙΑΣ", "ηλιας"],
    ] {
        let found = with_scopes(&[pair[0], "other", pair[1], pair[0], pair[1]]);
        assert!(found.len() == 1 && found[0].contains(": 1, such as"), "{found:?}");
        assert!(pair.iter().all(|scope| found[0].contains(&format!("{scope:?}"))), "{found:?}");
    }
    assert_eq!(with_scopes(&["Kim", "Kim", "kim2", "k-im", "zoë", "zoe", ""]), [""; 0]);
}

#[test]
fn a_field_one_slip_from_a_known_one_is_named() {
    for (typed, meant) in [
        ("scpoe", "scope"),
        ("Scop", "scope"),
        ("threead", "thread"),
        ("authoritu", "authority"),
        ("tsak", "task"),
        ("scope\u{200B}", "scope"),
        ("isStael", "is_stale"),
    ] {
        assert_eq!(
            warnings(&json!({"id": "a", "text": "t", typed: "x"}).to_string()),
            [format!("the field {typed:?} has no meaning; did you mean `{meant}`?")]
        );
    }
    assert!(warnings("id,text,scpoe\na,t,kim")[0].contains("`scope`"));
}

#[test]
fn a_slip_far_down_a_file_is_found() {
    let sound = String::from_iter(
        (0..9).map(|id| json!({"id": format!("{id}"), "text": "x".repeat(100_000)}).to_string()),
    );
    assert!(warnings(&(sound + r#"{"id":"z","text":"t","epcoh":3}"#))[0].contains("`epoch`"));
}

#[test]
fn ordinary_extra_fields_raise_no_alarm() {
    let names = "time,speaker,vector,model,embedding,tags,title,assumed,historical,lifted,disputed,Thread ID,\
        score,next,test,mask,sources,_source,_id,uid,author,message,relevance,trust,type,mem0";
    let mut memory = json!({"id": "a", "text": "t", "thread": "1", "threads": ["1", "2"]});
    for name in names.split(',') {
        memory[name] = json!(1);
    }
    assert_eq!(warnings(&memory.to_string()), [""; 0]);
}

#[test]
fn probes_are_checked_too_even_when_the_slip_makes_them_fail() {
    let load = |text: &str| with_warnings(|input| Probes::load(&Source::bytes("p", text), input));
    let (probes, heard) = load(
        r#"{"id":"1","query":"?","relevant":[],"forbiden":["a"],"scope":"kim"} {"id":"2","query":"?","relevant":[],"scope":"Kim"}"#,
    );
    assert!(
        probes.is_ok() && heard[0].contains("`forbidden`") && heard[1].contains("\"Kim\""),
        "{heard:?}"
    );
    let (probes, heard) = load(r#"{"id":"1","query":"?","relevent":["a"]}"#);
    assert!(probes.is_err() && heard[0].contains("did you mean `relevant`"), "{heard:?}");
}
