//! Probes that outlive some of their memories.
#![allow(clippy::unwrap_used)]

use slotwise_corpus::{Corpus, Probes};

#[test]
fn absent_memories_leave_the_probes_and_none_becomes_unanswerable() {
    let corpus = Corpus::parse(r#"{"id":"a","text":"x"} {"id":"b","text":"y"}"#).unwrap();
    let before = r#"
        {"id":"listed","query":"?","relevant":["gone","a"],"forbidden":["lost"],"protected":true,"note":[1e20]}
        {"id":"graded","query":"?","relevant":{"a":2,"gone":3,"lost":0},"task":"t"}
        {"id":"unanswerable","query":"?","relevant":[]}
        {"id":"still forbids","query":"?","forbidden":["b","gone"]}
        {"id":"no answer left","query":"?","relevant":["gone"],"forbidden":["b"]}
        {"id":"only a zero left","query":"?","relevant":{"gone":1,"a":0}}
        {"id":"nothing to forbid","query":"?","relevant":[],"forbidden":["gone"]}"#;
    let after = r#"
        {"id":"listed","query":"?","relevant":["a"],"forbidden":[],"protected":true,"note":[1e20]}
        {"id":"graded","query":"?","relevant":{"a":2},"task":"t"}
        {"id":"unanswerable","query":"?","relevant":[]}
        {"id":"still forbids","query":"?","forbidden":["b"]}"#;
    assert_eq!(
        Probes::parse(before).unwrap().within(&corpus).unwrap(),
        Probes::parse(after).unwrap()
    );
}
