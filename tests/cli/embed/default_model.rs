//! The real encoder.

use super::{records, vectors};
use crate::support::{Sandbox, skip};
use slotwise::layers::embed::Error;
use slotwise::{DEFAULT_MODEL, Encoder};

pub(crate) fn encoder() -> Option<Encoder> {
    match Encoder::load(DEFAULT_MODEL, &|_, _| {}) {
        Err(error @ (Error::Unusable(..) | Error::MissingFile { .. })) => panic!("{error}"),
        loaded => loaded.inspect_err(|error| skip(&error.to_string())).ok(),
    }
}

fn cosine(encoder: &Encoder, a: &str, b: &str) -> f32 {
    let [a, b] = [a, b].map(|text| encoder.embed(text).unwrap());
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

#[test]
fn a_paraphrase_is_nearer_than_shared_words_and_a_long_text_keeps_its_end() {
    let Some(encoder) = encoder() else { return };
    let question = "Which food must I avoid?";
    let answer = cosine(&encoder, question, "Eating peanuts gives me a dangerous allergy.");
    assert!(answer > 0.1 + cosine(&encoder, question, "Which tram must I take?"));

    let start = "The committee approved the budget for the new bridge. ".repeat(60);
    let long = start.clone() + &"Penguins huddle on the Antarctic ice. ".repeat(40);
    assert!(cosine(&encoder, &long, "penguins") > 0.1 + cosine(&encoder, &start, "penguins"));

    for text in ["", " \n", "\0", "Grüße 東京 مرحبا 🐧", &"x".repeat(5000)] {
        assert!((cosine(&encoder, text, text) - 1.0).abs() < 1e-5, "{text}");
    }
}

#[test]
fn a_vector_depends_on_neither_its_file_nor_the_threads() {
    let Some(encoder) = encoder() else { return };
    let sandbox = Sandbox::new();
    let long = "A much longer neighbour in the file. ".repeat(50);
    let texts = ["The bins go out on Tuesday.", &long, "Hi", "The bins go out on Friday."];
    sandbox.write("all", records(&texts));
    sandbox.write("one", records(&texts[..1]));
    let all = sandbox.run(0, "embed all -o - --threads 1");
    assert_eq!(all, sandbox.run(0, "embed all -o - --threads 5"));
    assert_eq!(vectors(&all)[0], vectors(&sandbox.run(0, "embed one -o -"))[0]);

    sandbox.write("edited", all.replace("Tuesday", "Monday"));
    let check = sandbox.json(1, "embed edited --check");
    assert_eq!(check["model"], encoder.name());
    assert_eq!(encoder.name().matches('@').count(), 2);
    assert_eq!(check["mismatched"], serde_json::json!(["0"]));
}

#[test]
fn a_question_finds_its_answer_in_another_language() {
    let Some(encoder) = encoder() else { return };
    for question in ["Wo ist mein Fahrrad?", "我的自行车在哪里？", "¿Dónde está mi bicicleta?"]
    {
        let answer = cosine(&encoder, question, "The bike is in the shed.");
        assert!(
            answer > 0.1 + cosine(&encoder, question, "The milk is in the fridge."),
            "{question}"
        );
    }
}
