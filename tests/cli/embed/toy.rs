//! An encoder small enough to work out by hand: token number n has a 1 in place n, and 0 elsewhere.

use crate::support::Sandbox;
use serde_json::{Map, Value, json};

const TOKENS: [&str; 6] = ["[UNK]", "[CLS]", "[SEP]", "red", "green", "blue"];
const FLOAT: u8 = 1;
const INT64: u8 = 7;

/// A protobuf field that holds a small number.
fn number(field: u8, value: u8) -> Vec<u8> {
    vec![field << 3, value]
}

/// A protobuf field that holds text or a message.
fn bytes(field: u8, value: impl AsRef<[u8]>) -> Vec<u8> {
    let length = value.as_ref().len();
    [&[field << 3 | 2, length as u8 | 0x80, (length >> 7) as u8], value.as_ref()].concat()
}

fn node(operator: &str, inputs: &[&str], output: &str, attributes: &[(&str, u8)]) -> Vec<u8> {
    let inputs = inputs.iter().map(|input| bytes(1, input));
    let attributes = attributes.iter().map(|&(name, value)| {
        let is_an_integer = vec![0xA0, 1, 2];
        bytes(5, [bytes(1, name), number(3, value), is_an_integer].concat())
    });
    let rest = [bytes(2, output), bytes(4, operator)];
    bytes(1, Vec::from_iter(inputs.chain(rest).chain(attributes)).concat())
}

fn port(field: u8, name: &str, element: u8) -> Vec<u8> {
    bytes(field, [bytes(1, name), bytes(2, bytes(1, number(1, element)))].concat())
}

fn model(inputs: &[&str], nodes: &[Vec<u8>], outputs: &[&str]) -> Vec<u8> {
    let cells = (0..36).flat_map(|cell| f32::from(cell % 7 == 0).to_le_bytes());
    let shape = [number(1, 6), number(1, 6), number(2, FLOAT)].concat();
    let table = bytes(5, [shape, bytes(8, "table"), bytes(9, Vec::from_iter(cells))].concat());
    let inputs = Vec::from_iter(inputs.iter().flat_map(|name| port(11, name, INT64)));
    let outputs = Vec::from_iter(outputs.iter().flat_map(|name| port(12, name, FLOAT)));
    let graph = [nodes.concat(), table, inputs, outputs].concat();
    [number(1, 8), bytes(7, graph), bytes(8, number(2, 13))].concat()
}

/// A vector for each token, under this name.
pub(super) fn graph(input: &str, output: &str) -> Vec<u8> {
    model(&[input], &[node("Gather", &["table", input], output, &[])], &[output])
}

/// As the plain graph, if the mask is all ones and the types all zeros.
pub(super) fn graph_with_mask_and_types() -> Vec<u8> {
    let nodes = [
        node("Mul", &["input_ids", "attention_mask"], "seen", &[]),
        node("Add", &["seen", "token_type_ids"], "typed", &[]),
        node("Gather", &["table", "typed"], "last_hidden_state", &[]),
    ];
    model(&["token_type_ids", "input_ids", "attention_mask"], &nodes, &["last_hidden_state"])
}

/// Its second output has a 1 for each token that occurs.
pub(super) fn graph_that_pools() -> Vec<u8> {
    let axes = bytes(5, [bytes(1, "axes"), number(8, 1), vec![0xA0, 1, 7]].concat());
    let pool = node("ReduceMax", &["token_embeddings"], "sentence_embedding", &[("keepdims", 0)]);
    let nodes = [
        node("Gather", &["table", "input_ids"], "token_embeddings", &[]),
        bytes(1, [&pool[3..], &axes].concat()),
    ];
    model(&["input_ids"], &nodes, &["token_embeddings", "sentence_embedding"])
}

/// It truncates and pads, as exported tokenizers do.
pub(super) fn tokenizer() -> Vec<u8> {
    let vocab: Map<String, Value> = (0..).zip(TOKENS).map(|(n, t)| (t.into(), json!(n))).collect();
    let tokenizer = json!({
        "version": "1.0",
        "truncation": {"direction": "Right", "max_length": 4, "strategy": "LongestFirst", "stride": 0},
        "padding": {
            "strategy": {"Fixed": 16}, "direction": "Right", "pad_id": 0, "pad_type_id": 0,
            "pad_token": "[UNK]",
        },
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"type": "WordLevel", "vocab": vocab, "unk_token": "[UNK]"},
    });
    tokenizer.to_string().into_bytes()
}

/// With the model in the folder `toy`.
pub(super) fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("toy/tokenizer.json", tokenizer());
    sandbox.write("toy/model.onnx", graph("input_ids", "last_hidden_state"));
    sandbox
}
