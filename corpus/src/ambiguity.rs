//! Which V0 paths could be read in two ways.
//!
//! The V0 tree does not tag its hashes, and its root does not commit to its depth. So 64 bytes may
//! be a leaf (a length, an id and a payload) or a node (two hashes). Taking a node for a leaf
//! proves a record made of hashes; taking a leaf for a node proves any record whose hash was
//! planted in a payload.

use crate::scheme::LEAF_TAG;
use slotwise_merkle::{Node, Proof, hex, keccak};

const LENGTH_BYTES: usize = 4;

/// Whether the path from the leaf with this preimage might belong to a tree without that leaf.
pub(crate) fn is_ambiguous(preimage: &[u8], path: &Proof) -> bool {
    let Some(siblings) = siblings(path) else { return true };
    if !could_be_leaf(preimage) || could_be_node(preimage) || could_be_content_leaf(preimage) {
        return true;
    }
    let mut node = keccak(preimage);
    let mut position = path.index();
    siblings.into_iter().any(|sibling| {
        let pair = if position.is_multiple_of(2) { [node, sibling] } else { [sibling, node] };
        let pair = pair.as_flattened();
        node = keccak(pair);
        position /= 2;
        could_be_leaf(pair) || could_be_content_leaf(pair)
    })
}

/// A path shows its siblings only in its written form.
fn siblings(path: &Proof) -> Option<Vec<Node>> {
    let written = serde_json::to_value(path).ok()?;
    let siblings = written["siblings"].as_array()?.iter();
    siblings.map(|sibling| hex::decode_array(sibling.as_str()?).ok()).collect()
}

/// No id is empty, so padding is no leaf. Two hashes pass by chance about once in 2³¹.
fn could_be_leaf(bytes: &[u8]) -> bool {
    let id = bytes
        .split_first_chunk()
        .and_then(|(length, rest)| rest.get(..u32::from_be_bytes(*length) as usize));
    id.is_some_and(|id| !id.is_empty() && str::from_utf8(id).is_ok())
}

/// Whether a search could find two hashes that spell this leaf. It cannot in under about 2⁷² tries
/// if the first hash would be all text, or if they would hold the field of every JSON payload.
fn could_be_node(leaf: &[u8]) -> bool {
    let holds = |field: &[u8]| leaf.windows(field.len()).any(|bytes| bytes == field);
    leaf.len() == 2 * size_of::<Node>()
        && !leaf[LENGTH_BYTES..size_of::<Node>()].iter().all(|byte| matches!(byte, b' '..=b'~'))
        && !holds(br#""is_stale":false"#)
        && !holds(br#""is_stale":true"#)
}

/// The content root of one record is its leaf, and a verifier is not told whose root it has.
fn could_be_content_leaf(bytes: &[u8]) -> bool {
    matches!(bytes, [LEAF_TAG, b'{', b'"', .., b'}']) && str::from_utf8(bytes).is_ok()
}
