//! Paths that reach the true root, yet must not prove their record.
#![allow(clippy::unwrap_used)]

use serde_json::{Value, json};
use slotwise_corpus::{Corpus, ErrorKind, RecordProof, Scheme};
use slotwise_merkle::{Node, Proof, Shape, hex, keccak};

fn preimage(id: &str, payload: &[u8]) -> Vec<u8> {
    [&(id.len() as u32).to_be_bytes(), id.as_bytes(), payload].concat()
}

fn record(id: &str, payload: &[u8]) -> Value {
    json!({"id": id, "truth": "t", "payload_hex": hex::encode(payload)})
}

fn corpus(records: &[Value]) -> (Corpus, Node) {
    let corpus = Corpus::parse(json!(records).to_string()).unwrap();
    let (_, root) = corpus.default_root();
    (corpus, root)
}

/// Checks that the forgery's hashes are right, so that only its meaning can refuse it.
fn assert_refused(id: &str, payload: &[u8], path: Option<Proof>, root: Node) {
    assert_eq!(path.as_ref().unwrap().root(keccak(&preimage(id, payload))), Some(root));
    let proof =
        json!({"id": id, "scheme": "v0", "payload_hex": hex::encode(payload), "path": path});
    assert!(!serde_json::from_value::<RecordProof>(proof).unwrap().verify(&root), "{id}");
}

#[test]
fn a_node_over_padding_is_no_record() {
    let ids = ["a", "b", "c", "d", "e"];
    let (_, root) = corpus(&ids.map(|id| record(id, b"x")));
    let mut leaves = ids.map(|id| keccak(&preimage(id, b"x"))).to_vec();
    leaves.resize(8, [0; 32]);
    let nodes = leaves.chunks(2).map(|pair| keccak(pair.as_flattened())).collect();
    assert_refused("", &[0; 60], Shape::ZeroPadded.prove(nodes, 3), root);
}

/// The left child stands for a hash that a search has made start with a length and an id.
#[test]
fn a_node_whose_left_child_starts_like_a_leaf_is_no_record() {
    for length in 1..=27 {
        let id = "k".repeat(length);
        let pair = [preimage(&id, &[0x9C; 28][length..]), keccak(b"right").into()].concat();
        let leaves = pair.as_chunks().0.to_vec();
        let path = Shape::ZeroPadded.prove(vec![keccak(&pair)], 0);
        assert_refused(&id, &pair[4 + length..], path, Shape::ZeroPadded.root(leaves));
    }
}

#[test]
fn a_hash_planted_in_a_payload_proves_nothing() {
    let planted = keccak(&preimage("forged", b"never committed"));
    for length in [1, 12, 28] {
        let id = "k".repeat(length);
        let payload = [&[7; 28][length..], &planted].concat();
        let (_, root) = corpus(&[record(&id, &payload)]);
        let halves = preimage(&id, &payload).as_chunks().0.to_vec();
        assert_refused("forged", b"never committed", Shape::ZeroPadded.prove(halves, 1), root);
    }
}

#[test]
fn a_content_leaf_is_no_v0_leaf() {
    let (corpus, root) = corpus(&[json!({"id": "a", "text": "x".repeat(0x7C_0000)})]);
    let leaf = format!("\0{}", corpus.canonical(0));
    let (id, payload) = leaf[4..].split_at(0x7B_2269);
    assert_refused(id, payload.as_bytes(), Shape::ZeroPadded.prove(vec![root], 0), root);
}

#[test]
fn honest_records_prove_at_every_size_around_64_bytes() {
    let json = (1..60).flat_map(|n| [false, true].map(|stale| json!({"id": format!("é{}{}", u8::from(stale), "j".repeat(n)), "truth": "", "is_stale": stale})));
    let hashed = (1..60).map(|n| record(&"h".repeat(n), &keccak(b"payload")));
    let (corpus, root) = corpus(&Vec::from_iter(json.chain(hashed)));
    for memory in corpus.memories().iter() {
        assert!(corpus.prove(memory.id(), Scheme::V0).unwrap().verify(&root), "{}", memory.id());
    }
}

#[test]
fn a_record_that_looks_like_a_node_proves_under_the_content_root_only() {
    let (corpus, root) = corpus(&[record("a", &[0x9C; 59]), record("b", b"x")]);
    assert_eq!(corpus.prove("a", Scheme::V0).unwrap_err().kind(), ErrorKind::NoV0Root);
    assert!(corpus.prove("a", Scheme::Content).unwrap().verify(corpus.content_root().as_bytes()));
    assert!(corpus.prove("b", Scheme::V0).unwrap().verify(&root));
}
