//! What a result is called when nobody said what replaces what, and what comes of a long text.

use crate::{Scratch, call, each};
use serde_json::{Value, json};
use slotwise_store::Scope;

const OLD: &str = "The team standup is at nine.";
const NEW: &str = "The team standup is now at ten.";

/// A scope with a few unrelated memories, and then these, a month apart.
fn told(scratch: &Scratch, memories: &[Value]) -> (Scope, Vec<Value>) {
    let scope = scratch.scope();
    for text in ["Bins go out on Mondays.", "The cat eats twice a day.", "Ines plays the oboe."] {
        call(&scope, "remember", json!({"text": text, "time": "2024-01-01T09:00:00Z"}));
    }
    let write = |(month, memory): (u8, &Value)| {
        let mut memory = memory.clone();
        memory["time"] = format!("2024-{month:02}-05T09:00:00Z").into();
        call(&scope, "remember", memory)["id"].take()
    };
    let ids = (2..).zip(memories).map(write).collect();
    (scope, ids)
}

#[test]
fn news_comes_first_and_casts_doubt_on_the_old_fact() {
    let scratch = Scratch::new();
    let (scope, ids) = told(&scratch, &[json!({"text": OLD}), json!({"text": NEW})]);
    let reply = call(&scope, "recall", json!({"query": "When is the team standup?"}));
    assert_eq!(each(&reply, "text")[..2], [NEW, OLD]);
    assert_eq!(each(&reply, "treat_as")[..2], ["current", "doubtful"]);
    assert_eq!(each(&reply, "actionable")[..2], [true, false]);
    let doubt = &reply["results"][1]["relations"][0];
    assert_eq!((&doubt["kind"], &doubt["id"]), (&json!("doubted_by"), &ids[1]));
}

#[test]
fn no_guess_doubts_a_constraint_or_a_stronger_source() {
    for [old, new] in [
        [
            json!({"text": OLD, "facts": [{"text": OLD, "quote": OLD, "kind": "constraint"}]}),
            json!({"text": NEW}),
        ],
        [json!({"text": OLD}), json!({"text": NEW, "role": "tool"})],
    ] {
        let scratch = Scratch::new();
        let (scope, _) = told(&scratch, &[old, new]);
        let reply = call(&scope, "recall", json!({"query": "When is the team standup?"}));
        let at = each(&reply, "text").iter().position(|text| text == OLD).unwrap();
        assert_ne!(reply["results"][at]["treat_as"], "doubtful");
        assert_eq!(reply["results"][at]["actionable"], true);
    }
}

#[test]
fn tomorrow_is_the_day_after_it_was_said() {
    let scratch = Scratch::new();
    let texts = ["The dentist is tomorrow.", "The vet is tomorrow.", "The plumber is tomorrow."];
    let (scope, _) = told(&scratch, &texts.map(|text| json!({"text": text})));
    for (now, wanted) in [("2024-03-06", texts[1]), ("2024-02-06", texts[0])] {
        let question = json!({"query": "What is on today?", "now": format!("{now}T08:00:00Z")});
        assert_eq!(each(&call(&scope, "recall", question), "text")[0], wanted);
    }
}

#[test]
fn a_long_memory_gives_its_passage_and_the_reply_stays_small() {
    let scratch = Scratch::new();
    let filler =
        |n: usize| format!("Día {n} brought rain, and we stayed in to mend the nets. ").repeat(300);
    let document = |n| format!("{}The cellar key hangs behind clock {n}. {}", filler(n), filler(n));
    let (scope, _) = told(&scratch, &Vec::from_iter((0..8).map(|n| json!({"text": document(n)}))));
    let reply = call(&scope, "recall", json!({"query": "Where does the cellar key hang?"}));
    assert!(reply.to_string().len() <= 20_000);
    let first = &reply["results"][0];
    let shown = first["text"].as_str().unwrap();
    assert!(shown.contains("The cellar key hangs behind clock"));

    let case = call(&scope, "explain", json!({"id": first["id"]}));
    let whole = Vec::from_iter(case["text"].as_str().unwrap().chars());
    let [start, end, of] =
        ["start", "end", "of"].map(|name| first["passage"][name].as_u64().unwrap() as usize);
    assert_eq!((String::from_iter(&whole[start..end]).as_str(), of), (shown, whole.len()));
}
