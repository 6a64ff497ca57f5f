//! `slotwise embed`.

pub(crate) mod default_model;
mod hub;
mod networks;
mod reembed;
mod toy;

use crate::support::{Sandbox, json_lines, list, text};
use serde_json::{Value, json};
use slotwise::{EmbedOptions, EmbedProgress, Source};
use slotwise_corpus::Vector;
use std::sync::Mutex;

fn records(texts: &[&str]) -> String {
    let line = |(id, text): (usize, _)| json!({"id": id.to_string(), "text": text}).to_string();
    texts.iter().enumerate().map(|record| line(record) + "\n").collect()
}

fn vectors(lines: &str) -> Vec<Vec<i8>> {
    let vector = |record: &Value| Vector::from_base64(text(&record["vector"])).unwrap();
    json_lines(lines).iter().map(|record| vector(record).as_slice().to_vec()).collect()
}

fn toy_vector(sandbox: &Sandbox, text: &str) -> Vec<i8> {
    sandbox.write("in", records(&[text]));
    vectors(&sandbox.run(0, "embed in -o - --model toy")).remove(0)
}

#[test]
fn each_kind_of_record_gets_its_vector_and_keeps_its_fields_and_place() {
    let sandbox = toy::sandbox();
    let before = r#"{"id":"z","text":"red","time":"noon","mine":{"n":[18446744073709551615,"\n"]}}
        {"id":"v0","query":"red","truth":"green","is_stale":true}
        {"id":"probe","query":"blue","relevant":{"z":2}}
        {"id":"query","query":"red red"}
        {"id":"empty","text":""}"#;
    sandbox.write("in", before);
    assert_eq!(
        sandbox.json(0, "embed in -o out --model toy/"),
        json!({"records": 5, "embedded": 5, "kept": 0, "model": "toy", "dimensions": 6})
    );
    let expected = [
        [0, 127, 127, 127, 0, 0],
        [0, 127, 127, 0, 127, 0],
        [0, 127, 127, 0, 0, 127],
        [0, 64, 64, 127, 0, 0],
        [0, 127, 127, 0, 0, 0],
    ];
    assert_eq!(vectors(&sandbox.text("out")), expected);
    let mut after = json_lines(&sandbox.text("out"));
    for record in after.iter_mut().map(|record| record.as_object_mut().unwrap()) {
        record.remove("vector");
        record.remove("vector_of");
        assert_eq!(record.remove("model"), Some(json!("toy")));
    }
    assert_eq!(after, json_lines(before));
}

#[test]
fn a_table_and_a_gzipped_file_serve_as_any_other() {
    let sandbox = toy::sandbox();
    sandbox.write("in.csv", "ID,Text,Embedding\na,red,\nb,green,\"[0,0,0,0,-2,1]\"\n");
    sandbox.run(0, "embed in.csv -o out.jsonl.gz --model toy");
    assert!(sandbox.read("out.jsonl.gz").starts_with(&[0x1F, 0x8B]));
    let lines = sandbox.run(0, "embed out.jsonl.gz -o -");
    assert_eq!(vectors(&lines), [[0, 127, 127, 127, 0, 0], [0, 0, 0, 0, -127, 64]]);
}

#[test]
fn a_grown_or_edited_file_is_embedded_in_place_with_its_own_model() {
    let sandbox = toy::sandbox();
    sandbox.write("in", records(&["red"]));
    sandbox.run(0, "embed in -o in --model toy");
    sandbox.write("in", sandbox.text("in") + r#"{"id":"n","text":"blue"}"#);
    let done = sandbox.json(0, "embed in -o in");
    assert_eq!([&done["embedded"], &done["kept"]], [1, 1]);
    assert_eq!(vectors(&sandbox.text("in")), [[0, 127, 127, 127, 0, 0], [0, 127, 127, 0, 0, 127]]);

    sandbox.write("in", sandbox.text("in").replace("red", "green"));
    let done = sandbox.json(0, "embed in -o in");
    assert_eq!([&done["embedded"], &done["kept"]], [1, 1]);
    assert_eq!(vectors(&sandbox.text("in"))[0], [0, 127, 127, 0, 127, 0]);

    let complete = sandbox.text("in");
    sandbox.fails("embed in -o in --model other", &[r#"its model is "toy", not "other""#]);
    std::fs::remove_dir_all(sandbox.path("toy")).unwrap();
    sandbox.run(0, "embed in -o in");
    assert_eq!(sandbox.text("in"), complete);
}

#[test]
fn equal_texts_are_embedded_once() {
    let sandbox = toy::sandbox();
    let heard = Mutex::new(Vec::new());
    let model = sandbox.path("toy");
    let listen = |step| heard.lock().unwrap().push(step);
    let mut options = EmbedOptions::default();
    options.model = model.to_str();
    options.progress = Some(&listen);
    let source = Source::bytes("in", records(&["red", "red", "red"]));
    let done = slotwise::embed(&source, &sandbox.path("out"), options, &slotwise::input());
    assert_eq!(done.unwrap().embedded, 3);
    assert_eq!(*heard.lock().unwrap(), [0, 1].map(|done| EmbedProgress::Embedding(done, 1)));
}

#[test]
fn a_list_of_numbers_is_converted_with_no_model() {
    let sandbox = Sandbox::new();
    sandbox.write("in", r#"{"id":"a","text":"x","embedding":[0.5,-0.25,0]}"#);
    let converted = r#"{"id":"a","text":"x","vector":"f8AA""#;
    assert_eq!(sandbox.run(0, "embed in -o -"), format!("{converted}}}\n"));
    let named = sandbox.run(0, "embed in -o - --model theirs");
    assert_eq!(named, format!("{converted},\"model\":\"theirs\"}}\n"));
}

#[test]
fn bad_records_are_refused_and_the_output_stays() {
    let sandbox = toy::sandbox();
    sandbox.write("out", "as it was");
    for (first, second, cause) in [
        (r#""vector":"f8AA","model":"m""#, r#""vector":"f8AA","model":"n""#, "mixed models"),
        (r#""vector":"f8AA""#, r#""embedding":[1,2]"#, "mixed sizes"),
        (r#""vector":"f8AA","model":"toy""#, r#""epoch":1"#, r#""toy" gives 6 numbers"#),
        (r#""vector":"f8AA""#, r#""epoch":1"#, r#"the vector of "a" has no `model`"#),
        (r#""vector":"f8AA","model":"m""#, r#""vector":"f8AA""#, r#""b" has no `model`"#),
        (r#""vector":"?""#, r#""epoch":1"#, "`vector` must be"),
        (r#""embedding":[]"#, r#""epoch":1"#, "`embedding` must be"),
        (r#""model":[]"#, r#""epoch":1"#, "`model` must be"),
    ] {
        let line = |id, fields| format!("{{\"id\":\"{id}\",\"text\":\"red\",{fields}}}\n");
        sandbox.write("in", line("a", first) + &line("b", second));
        sandbox.fails("embed in -o out", &["error: in", cause]);
    }
    sandbox.write("in", r#"{"id":"a","content":"red"}"#);
    sandbox.fails("embed in -o out", &["line 1", "missing text"]);
    sandbox.write("in", records(&["red"]).repeat(2));
    sandbox.fails("embed in -o out", &["duplicate id"]);
    assert_eq!(sandbox.text("out"), "as it was");

    sandbox.write("in", records(&["red"]));
    sandbox.fails("embed in -o absent/out --model absent", &["cannot write absent/out"]);
    sandbox.fails("embed in", &["--output"]);
    sandbox.fails("embed in -o out --check", &["cannot be used with"]);
}

#[test]
fn a_check_names_the_vectors_that_do_not_belong() {
    let sandbox = toy::sandbox();
    sandbox.write("in", records(&["red", "green", "red green"]));
    sandbox.fails("embed in --check", &["no record has a vector"]);
    let lines = sandbox.run(0, "embed in -o - --model toy");
    sandbox.write("in", &lines);
    assert_eq!(sandbox.json(0, "embed in --check")["lowest_cosine"], 1.0);

    sandbox.write("in", lines.replace("\"green", "\"blue") + r#"{"id":"new","text":"red"}"#);
    let expected = json!({
        "ok": false, "records": 4, "without_vector": 1, "checked": 3, "model": "toy",
        "lowest_cosine": 2.0 / 3.0, "mismatched": ["1"],
    });
    assert_eq!(sandbox.json(1, "embed in --check"), expected);
    assert!(sandbox.run(1, "embed in --check").ends_with("their texts\n1\n"));
}

#[test]
fn the_sample_of_a_check_does_not_depend_on_the_order_of_the_file() {
    let sandbox = toy::sandbox();
    sandbox.write("in", records(&["red"; 600]));
    let made = sandbox.run(0, "embed in -o - --model toy");
    let wrong = made.replace("red", "blue").replace("vector_of", "other");
    sandbox.write("forwards", &wrong);
    sandbox.write("backwards", Vec::from_iter(wrong.lines().rev()).join("\n"));
    let check = sandbox.json(1, "embed forwards --check");
    assert_eq!(list(&check["mismatched"]).len(), 256);
    assert_eq!(check, sandbox.json(1, "embed backwards --check"));
}

#[test]
fn windows_have_the_trained_length_and_count_by_their_own() {
    let sandbox = toy::sandbox();
    sandbox.write("toy/1_Pooling/config.json", r#"{"pooling_mode_max_tokens":true}"#);
    // One window holds both words, or the second word has a window to itself.
    let reds_then_blue = |reds| toy_vector(&sandbox, &("red ".repeat(reds) + "blue"));
    assert_eq!(reds_then_blue(253), [0, 127, 127, 127, 0, 127]);
    assert_eq!(reds_then_blue(254)[5], 0);
    sandbox.write("toy/tokenizer_config.json", r#"{"model_max_length":6}"#);
    assert_eq!(reds_then_blue(4), [0, 127, 127, 102, 0, 25]);
    sandbox.write("toy/sentence_bert_config.json", r#"{"max_seq_length":5}"#);
    assert_eq!(reds_then_blue(3), [0, 127, 127, 95, 0, 32]);
}

#[test]
fn each_form_of_encoder_is_read_as_it_means() {
    let sandbox = toy::sandbox();
    let vector = || toy_vector(&sandbox, "red red");
    let mean = [0, 64, 64, 127, 0, 0];
    sandbox.write("toy/onnx/model.onnx", toy::graph_that_pools());
    assert_eq!(vector(), [0, 127, 127, 127, 0, 0]);
    sandbox.write("toy/onnx/model_quantized.onnx", toy::graph_with_mask_and_types());
    assert_eq!(vector(), mean);
    for (pooling, expected) in [
        (r#"{"pooling_mode_cls_token":false,"pooling_mode_mean_tokens":true}"#, mean),
        (r#"{"pooling_mode_cls_token":true,"include_prompt":true}"#, [0, 127, 0, 0, 0, 0]),
        (r#"{"pooling_mode":"lasttoken"}"#, [0, 0, 127, 0, 0, 0]),
    ] {
        sandbox.write("toy/1_Pooling/config.json", pooling);
        assert_eq!(vector(), expected, "{pooling}");
    }
}

#[test]
fn a_query_and_a_memory_each_get_the_prompt_that_the_model_asks_for() {
    let sandbox = toy::sandbox();
    let prompts = r#"{"prompts":{"query":"green ","other":"blue "},"default_prompt_name":"other"}"#;
    sandbox.write("toy/config_sentence_transformers.json", prompts);
    sandbox.write("in", records(&["red"]) + r#"{"id":"q","query":"red"}"#);
    let expected = [[0, 127, 127, 127, 0, 127], [0, 127, 127, 127, 127, 0]];
    assert_eq!(vectors(&sandbox.run(0, "embed in -o - --model toy")), expected);
    sandbox.write("toy/1_Pooling/config.json", r#"{"include_prompt":false}"#);
    sandbox.fails("embed in -o - --model toy", &["leaves out the prompt"]);
}

#[test]
fn a_damaged_or_foreign_model_is_an_error_that_names_the_file() {
    let sound = toy::graph("input_ids", "last_hidden_state");
    let larger = String::from_utf8(toy::tokenizer()).unwrap().replace("\"red\":3", "\"red\":9");
    for (file, contents, cause) in [
        ("model.onnx", &sound[..40], "model.onnx"),
        ("model.onnx", b"", "model.onnx"),
        ("model.onnx", &toy::graph("pixel_values", "last_hidden_state"), "pixel_values"),
        ("model.onnx", &toy::graph("input_ids", "logits"), "no sentence encoder"),
        ("tokenizer.json", b"{", "tokenizer.json"),
        ("tokenizer.json", larger.as_bytes(), "model.onnx"),
        ("sentence_bert_config.json", br#"{"max_seq_length":2}"#, "holds no text"),
        ("1_Pooling/config.json", b"[", "config.json"),
        ("1_Pooling/config.json", br#"{"pooling_mode":"median"}"#, "pooling by median"),
        ("1_Pooling/config.json", br#"{"pooling_mode":["cls","max"]}"#, "pooling by cls and max"),
        ("modules.json", br#"[{"path":"2_LSTM","type":"models.LSTM"}]"#, "the module LSTM"),
        ("modules.json", br#"[{"path":"2_Dense","type":"models.Dense"}]"#, "model.safetensors"),
    ] {
        let sandbox = toy::sandbox();
        sandbox.write("in", records(&["red"]));
        sandbox.write(&format!("toy/{file}"), contents);
        sandbox.fails("embed in -o out --model toy", &["cannot use toy", cause]);
        assert!(!sandbox.path("out").exists());
    }
    let sandbox = Sandbox::new();
    sandbox.write("in", records(&["red"]));
    sandbox.fails("embed in -o out --model .", &["has no onnx/model.onnx"]);
    sandbox.write("model.onnx", sound);
    sandbox.fails("embed in -o out --model .", &["has no tokenizer.json"]);
}
