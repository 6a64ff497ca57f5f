//! A store ranks as its snapshot does, and as its export does once imported.

use crate::{Scratch, attempt, call, each, refusal, say};
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};
use slotwise_corpus::Corpus;
use slotwise_reader::v2::{BoundRanker, RankIndex};
use slotwise_state::Words;

const WORDS: [&str; 14] = [
    "the", "my", "is", "where", "boat", "key", "shed", "blue", "Ann", "Bob", "rows", "paints",
    "June", "42",
];

fn sentence() -> impl Strategy<Value = String> {
    proptest::collection::vec(proptest::sample::select(&WORDS[..]), 1..7)
        .prop_map(|words| words.join(" "))
}

fn through_snapshot(scratch: &Scratch, query: &str) -> Vec<Value> {
    let read = |name: &str| std::fs::read(scratch.path("snapshot").join(name)).unwrap();
    let corpus = Corpus::parse(read("memories.jsonl")).unwrap();
    let words = Words::unpack(&read("state.bin")).unwrap();
    let bound = BoundRanker::new(
        slotwise_reader::RankerSpec::newest(),
        RankIndex::new(corpus.memories()).unwrap().into(),
        &words,
        &[],
    );
    let ranked = bound
        .reading()
        .rank(&bound.index.query(bound.spec(), slotwise_reader::v2::Asking::new(query, "ann")));
    ranked
        .top(5)
        .into_iter()
        .map(|row| corpus.memories()[ranked.found.numbers[row] as usize].id().into())
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(crate::database::cases(24)))]

    #[test]
    fn a_snapshot_and_an_import_rank_as_the_store_does(
        turns in proptest::collection::vec((sentence(), 0..12u8, any::<Index>()), 2..40),
        queries in proptest::collection::vec(sentence(), 8),
    ) {
        let (scratch, other) = (Scratch::new(), Scratch::new());
        let (scope, mut ids) = (scratch.scope(), Vec::new());
        for (text, kind, earlier) in &turns {
            let role = ["user", "tool", "assistant"][usize::from(kind % 3)];
            let turn = json!({"text": text, "role": role, "thread": kind % 2, "speaker": (*kind > 8).then_some("Ann")});
            ids.push(call(&scope, "remember", turn)["id"].take());
            let id = earlier.get(&ids);
            // Some of these are refused, which changes nothing.
            _ = match kind {
                0 => attempt(&scope, "correct", json!({"id": id, "text": queries[0]})),
                1 => attempt(&scope, "correct", json!({"id": id})),
                2 if ids.len() > 9 => attempt(&scope, "forget", json!({"ids": id})),
                3 => {
                    let found = call(&scope, "recall", json!({"query": earlier.get(&queries)}));
                    attempt(&scope, "feedback", json!({"trace": found["trace"], "helped": each(&found, "id").last()}))
                        .and_then(|_| attempt(&scope, "learn", json!({})))
                }
                _ => continue,
            };
        }
        scope.snapshot(&scratch.path("snapshot")).unwrap();
        call(&other.scope(), "import", call(&scope, "export", json!({})));
        for query in &queries {
            let ask = |scope, history| call(scope, "recall", json!({"query": query, "history": history}));
            let (imported, expected) = (other.scope(), through_snapshot(&scratch, query));
            // What the results bring with them follows the first five.
            let ours = each(&ask(&scope, false), "id");
            prop_assert_eq!(&ours[..ours.len().min(expected.len().max(1))], &expected[..]);
            for history in [false, true] {
                prop_assert_eq!(&ask(&scope, history)["results"], &ask(&imported, history)["results"]);
            }
        }
    }
}

#[test]
fn what_holds_survives_a_trip_through_mem0s_format() {
    let scratch = Scratch::new();
    let other = Scratch::new();
    let old = crate::say(&scratch.scope(), "Tea at four.");
    call(
        &scratch.scope(),
        "correct",
        json!({"id": old, "text": "Tea at ``` five.", "role": "user"}),
    );
    call(&scratch.scope(), "remember", json!({"text": "Rain due.", "role": "tool"}));
    let later = call(
        &scratch.scope(),
        "remember",
        json!({"text": "I retire.", "valid_from": "2999-01-01"}),
    );
    call(&other.scope(), "import", call(&scratch.scope(), "export", json!({"format": "mem0"})));
    assert!(
        crate::refusal(&other.scope(), "explain", json!({"id": later["id"]})).contains("no memory")
    );
    call(&scratch.scope(), "forget", json!({"ids": later["id"]}));
    for field in ["id", "text", "authority"] {
        assert_eq!(
            each(&call(&other.scope(), "list", json!({})), field),
            each(&call(&scratch.scope(), "list", json!({})), field)
        );
    }
    let page = call(&scratch.scope(), "export", json!({"format": "markdown"}));
    assert!(page["text"].as_str().unwrap().contains("````text\nTea at ``` five.\n````"));
}

#[test]
fn a_file_may_say_whose_a_memory_is_and_how_long_it_holds() {
    let scratch = Scratch::new();
    let lines = [
        json!({"id": "a", "text": "a", "role": "User", "expires": "2020-01-01"}),
        json!({"id": "b", "text": "b", "is_stale": true}),
    ];
    call(&scratch.scope(), "import", json!({"text": format!("{}\n{}", lines[0], lines[1])}));
    let listed = call(&scratch.scope(), "list", json!({"history": true}));
    assert_eq!(
        [each(&listed, "status"), each(&listed, "authority")],
        [["retired", "expired"], ["tool", "user"]]
    );
}

#[test]
fn a_role_in_a_file_is_read_or_refused() {
    let scratch = Scratch::new();
    let file = |role| json!({"text": json!({"id": "a", "text": "Tea.", "role": role}).to_string()});
    assert!(crate::refusal(&scratch.scope(), "import", file("usr")).contains("a role is"));
    call(&scratch.scope(), "import", file(" User"));
    assert_eq!(each(&call(&scratch.scope(), "list", json!({})), "authority"), ["user"]);
}

#[test]
fn a_mem0_list_that_says_text_keeps_its_owners_and_lifetimes() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let list = json!([
        {"id": "a", "text": "Gate code 11", "user_id": "ann", "expiration_date": "2020-01-01"},
        {"id": "b", "text": "Gate code 22", "user_id": "ann", "replaced_by": "c"},
        {"id": "c", "text": "Gate code 33", "user_id": "ann"},
        {"id": "d", "text": "Gate code 44", "userId": "bo"},
    ]);
    assert_eq!(call(&scope, "import", json!({"text": list.to_string()}))["other_scopes"], 1);
    assert_eq!(each(&call(&scope, "recall", json!({"query": "gate code"})), "id"), ["c"]);
    let vague = json!({"id": "e", "text": "Gate code 55", "expires_at": "soon"}).to_string();
    assert!(refusal(&scope, "import", json!({"text": vague})).contains("the expiry must be"));
}

/// Release 2 kept these fields of `import mem0`'s records, and did not act on them.
#[test]
fn a_lifetime_that_a_store_only_kept_ends_its_memory() {
    let scratch = Scratch::new();
    let scope = scratch.scope();
    let ids = ["11", "22", "33"].map(|code| say(&scope, &format!("Gate code {code}")));
    let kept = [json!({"expiration_date": "2020-01-01"}), json!({"replaced_by": "x"}), json!({})];
    let export = scope.export(slotwise_store::ExportFormat::Jsonl).unwrap();
    let mut lines = Vec::from_iter(export.lines().map(|line| line.parse::<Value>().unwrap()));
    for (line, kept) in lines[1..].iter_mut().zip(kept) {
        line["metadata"] = json!({"source": "mem0", "mem0": kept});
    }
    let text = String::from_iter(lines.iter().map(|line| format!("{line}\n")));
    let other = scratch.open().scope("bo").unwrap();
    call(&other, "import", json!({"text": text}));
    assert_eq!(each(&call(&other, "recall", json!({"query": "gate code"})), "id"), ids[2..]);
}
