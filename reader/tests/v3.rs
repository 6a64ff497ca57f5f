//! What `recall-v3` adds to a reading.
#![allow(clippy::unwrap_used)]

use serde_json::{Value, json};
use slotwise_corpus::Corpus;
use slotwise_reader::v2::layout::{KeyWord, Part, from_halves, halves};
use slotwise_reader::v2::{Asking, BoundRanker, Feature, RECALL_V2, RECALL_V3, RankIndex};

fn bind(records: impl IntoIterator<Item = Value>) -> BoundRanker {
    let corpus = Corpus::parse(Value::from_iter(records).to_string()).unwrap();
    let index = RankIndex::new(corpus.memories()).unwrap();
    BoundRanker::new(&RECALL_V3, index.into(), &RECALL_V3.starter(), &[])
}

/// What follows the `m` in each result's id.
fn top(bound: &BoundRanker, asking: Asking, k: usize) -> Vec<usize> {
    let ranked = bound.reading().rank(&bound.index.query(bound.spec(), asking));
    let id = |row: usize| bound.index.id(ranked.found.numbers[row] as usize);
    ranked.top(k).into_iter().map(|row| id(row)[1..].parse().unwrap()).collect()
}

/// The texts in the order of the results. Each was said an epoch after the one before.
fn found<'a>(texts: &[&'a str], query: &str) -> Vec<&'a str> {
    let record = |(n, text)| json!({"id": format!("m{n}"), "text": text, "epoch": n});
    let bound = bind(texts.iter().enumerate().map(record));
    top(&bound, Asking::new(query, ""), 9).into_iter().map(|number| texts[number]).collect()
}

#[test]
fn a_question_about_the_past_gets_the_older_value() {
    let texts = ["Our router is a Fritz.", "Bins go out on Monday.", "Our router is now a Zyxel."];
    assert_eq!(found(&texts, "What is our router?")[0], texts[2]);
    assert_eq!(found(&texts, "What was our router before?")[0], texts[0]);
}

#[test]
fn rewordings_take_one_place() {
    let texts = [
        "Tove is allergic to latex, among other things.",
        "Tove is allergic to soy.",
        "Remember, Tove is allergic to soy!",
        "By the way, Tove is really allergic to soy.",
        "The boiler is new.",
    ];
    assert!(found(&texts, "What is Tove allergic to?")[..2].contains(&texts[0]));
}

#[test]
fn an_earlier_question_does_not_outrank_its_answer() {
    let texts = ["The boiler is new.", "I keep my passport in the tin.", "Where is my passport?"];
    assert_eq!(found(&texts, "Where is my passport?")[0], texts[1]);
}

#[test]
fn the_same_fact_about_someone_else_replaces_nothing() {
    let texts = ["I drive a grey Skoda.", "The boiler is new.", "Tove drives a red Volvo."];
    assert_eq!(found(&texts, "What do I drive?")[0], texts[0]);
}

#[test]
fn a_question_about_an_amount_prefers_a_number() {
    let texts = ["The ferry ticket was 14 euros.", "The ferry ticket was in my coat."];
    assert_eq!(found(&texts, "How much was the ferry ticket?")[0], texts[0]);
}

#[test]
fn the_start_of_a_hash_finds_it() {
    let texts = ["Shipped 9f3c2ab41d07e6558a", "Shipped 9f3d771b20c4e9aa03"];
    assert_eq!(found(&texts, "9f3c2ab"), [texts[0]]);
}

#[test]
fn the_first_pass_of_a_large_scope_keeps_the_nearest_vectors() {
    let mut seed = 7u64;
    let mut draw = || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        i8::try_from(seed >> 58).unwrap() - 32
    };
    let vectors = Vec::from_iter((0..17_000).map(|_| [(); 64].map(|()| draw())));
    let record = |(n, vector): (usize, &[i8; 64])| json!({"id": format!("m{n}"), "text": format!("w{n}"), "vector": vector[..]});
    let bound = bind(vectors.iter().enumerate().map(record));
    for wanted in [0, 8_191, 16_999] {
        let near = vectors[wanted].map(|value| value + draw() / 2);
        assert_eq!(
            top(&bound, Asking { vector: Some(&near), ..Asking::new("it", "") }, 1),
            [wanted]
        );
    }
}

#[test]
fn long_postings_are_searched_with_the_result_of_going_through_them() {
    // A thread elsewhere makes a reading go through every posting.
    let covers = |thread: Value| {
        let record = |n: usize| {
            let text = format!("{} {} w{n}", ["tea", "jam"][n % 7 / 6], ["hot", "cold"][n % 2]);
            json!({"id": format!("m{n}"), "text": text})
        };
        let other = json!({"id": "m99999", "text": "nothing", "thread": thread});
        let bound = bind((0..12_000).map(record).chain([other]));
        let query = bound.index.query(bound.spec(), Asking::new("hot tea w6 w7 w13 w11998", ""));
        let found = bound.reading().gather(&query);
        (found.column(Feature::Cover as usize).to_vec(), found.numbers)
    };
    assert_eq!(covers(Value::Null), covers("t".into()));
}

#[test]
fn a_state_of_recall_v2_keeps_what_it_was_taught() {
    let mut old = RECALL_V2.starter();
    let weights = RECALL_V2.words(Part::Weights).next().unwrap();
    let mut taught = halves(old[weights]);
    taught[Feature::Cover as usize] += 40;
    old[weights] = from_halves(&taught);
    let key = RECALL_V2.words(Part::Keys).next().unwrap();
    old[key] = KeyWord { cell: 77, weight: 9, terms: vec![5, 6] }.word();

    let mut expected = RECALL_V3.starter();
    let mut moved = halves(expected[weights]);
    moved[Feature::Cover as usize] += 40;
    (expected[weights], expected[key]) = (from_halves(&moved), old[key]);
    assert_eq!(RECALL_V3.convert(&old), expected);
    assert_eq!(RECALL_V3.convert(&RECALL_V2.starter()), RECALL_V3.starter());
}
