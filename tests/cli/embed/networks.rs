//! Tiny networks of random weights, beside what sentence-transformers makes of them.
//! `fixtures/networks/make.py` wrote both.

use super::vectors;
use crate::support::{Sandbox, json_lines};
use std::path::{Path, PathBuf};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/networks").join(name)
}

#[test]
fn each_kind_of_network_gives_the_vectors_of_sentence_transformers() {
    for name in ["bert", "roberta", "modernbert"] {
        let sandbox = Sandbox::new();
        let expected = std::fs::read_to_string(fixture(name).join("expected.jsonl")).unwrap();
        sandbox.write("in", expected.replace("\"vector\"", "\"theirs\""));
        let output = sandbox.command("embed in -o - --model").arg(fixture(name)).output().unwrap();
        let ours = vectors(&String::from_utf8(output.stdout).unwrap());
        assert_eq!(ours.len(), json_lines(&expected).len(), "{name}");
        for (ours, theirs) in ours.iter().zip(vectors(&expected)) {
            let dot = |a: &[i8], b: &[i8]| {
                a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>()
            };
            let cosine = dot(ours, &theirs) / (dot(ours, ours) * dot(&theirs, &theirs)).sqrt();
            assert!(cosine > 0.995, "{name}: {cosine}");
        }
    }
}

#[test]
fn a_damaged_network_is_an_error_that_names_the_cause() {
    let read = |file: &str| std::fs::read(fixture("modernbert").join(file)).unwrap();
    let edited =
        |old, new| String::from_utf8(read("config.json")).unwrap().replace(old, new).into_bytes();
    let tensors = read("model.safetensors");
    for (file, contents, cause) in [
        ("model.safetensors", tensors[..tensors.len() - 9].to_vec(), "is cut off"),
        ("model.safetensors", tensors[..20].to_vec(), "model.safetensors"),
        ("config.json", edited("\"hidden_size\": 16", "\"hidden_size\": 32"), "not of the size"),
        ("config.json", edited("\"hidden_size\": 16", "\"hidden_size\": 0"), "no network has"),
        ("config.json", edited("\"modernbert\"", "\"mpnet\""), "only from an ONNX export"),
    ] {
        let sandbox = Sandbox::new();
        for sound in ["config.json", "tokenizer.json", "model.safetensors"] {
            sandbox.write(&format!("model/{sound}"), read(sound));
        }
        sandbox.write(&format!("model/{file}"), contents);
        sandbox.write("in", super::records(&["red"]));
        sandbox.fails("embed in -o out --model model", &[cause]);
    }
}
