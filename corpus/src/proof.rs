//! Showing that a corpus holds a record.

use crate::error::{bail, quoted};
use crate::scheme::{LEAF_TAG, Payloads, no_v0_root, write_v0_leaf};
use crate::{Corpus, Error, Result, Scheme, canonical};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use slotwise_merkle::{Node, Proof, hex, keccak, keccak_joined};

/// A record and its path to a root. It shows only what that root commits to.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RecordProof {
    id: String,
    #[serde(flatten)]
    leaf: Leaf,
    path: Proof,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "scheme", rename_all = "snake_case")]
enum Leaf {
    V0 { payload_hex: String },
    Content { record: Value },
}

fn v0_leaf(id: &str, payload: &[u8]) -> Node {
    let mut preimage = Vec::new();
    write_v0_leaf(&mut preimage, id, payload);
    keccak(&preimage)
}

pub(crate) fn content_leaf(canonical: &str) -> Node {
    keccak_joined(&[&[LEAF_TAG], canonical.as_bytes()])
}

impl RecordProof {
    /// The id of the record.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Whether the corpus with this root holds the record.
    pub fn verify(&self, root: &[u8; 32]) -> bool {
        let (scheme, leaf) = match &self.leaf {
            Leaf::V0 { payload_hex } => {
                (Scheme::V0, hex::decode(payload_hex).ok().map(|bytes| v0_leaf(&self.id, &bytes)))
            }
            Leaf::Content { record } => {
                let json = canonical::canonical_json(record);
                (Scheme::Content, (record["id"] == *self.id).then(|| content_leaf(&json)))
            }
        };
        self.path.shape() == scheme.shape()
            && leaf.and_then(|leaf| self.path.root(leaf)).as_ref() == Some(root)
    }
}

impl Corpus {
    pub(crate) fn v0_payload(&self, number: usize) -> Result<Vec<u8>> {
        Ok(Payloads::default().of(&self.row(number)?)?.to_vec())
    }

    /// The proof of the record with this id.
    pub fn prove(&self, id: &str, scheme: Scheme) -> Result<RecordProof> {
        let Some(number) = self.find(id) else { bail!("no record has the id {}", quoted(id)) };
        if scheme == Scheme::V0 && self.v0_root().is_none() {
            return Err(no_v0_root());
        }
        let id_of = |number: usize| self.memories()[number].id();
        let mut order: Vec<usize> = (0..self.memories().len()).collect();
        order.sort_by(|&a, &b| scheme.order(id_of(a), id_of(b)));
        let leaves = order.par_iter().map(|&number| match scheme {
            Scheme::V0 => Ok(v0_leaf(id_of(number), &self.v0_payload(number)?)),
            Scheme::Content => Ok(content_leaf(self.canonical(number))),
        });
        let place = order.partition_point(|&other| scheme.order(id_of(other), id).is_lt());
        let path = scheme.shape().prove(leaves.collect::<Result<_>>()?, place);
        let leaf = match scheme {
            Scheme::V0 => Leaf::V0 { payload_hex: hex::encode(&self.v0_payload(number)?) },
            Scheme::Content => Leaf::Content {
                record: serde_json::from_str(self.canonical(number)).map_err(Error::new)?,
            },
        };
        let path = path.ok_or_else(|| Error::new("the record has no leaf"))?;
        Ok(RecordProof { id: id.to_owned(), leaf, path })
    }
}
