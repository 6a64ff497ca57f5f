//! Showing that a corpus holds a record.

use crate::ambiguity::is_ambiguous;
use crate::corpus::SUBTREE;
use crate::error::{bail, quoted};
use crate::scheme::{LEAF_TAG, no_v0_root, write_payload, write_v0_leaf};
use crate::{Corpus, Error, ErrorKind, Result, Scheme, canonical};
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

fn v0_preimage(id: &str, payload: &[u8]) -> Vec<u8> {
    let mut preimage = Vec::new();
    write_v0_leaf(&mut preimage, id, payload);
    preimage
}

pub(crate) fn content_leaf(canonical: &str) -> Node {
    keccak_joined(&[&[LEAF_TAG], canonical.as_bytes()])
}

impl RecordProof {
    /// The id of the record.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Whether the corpus with this root holds the record. A V0 proof that could be read in two
    /// ways, with a node as a leaf or a leaf as a node, shows nothing.
    pub fn verify(&self, root: &[u8; 32]) -> bool {
        let (scheme, leaf) = match &self.leaf {
            Leaf::V0 { payload_hex } => {
                let preimage = hex::decode(payload_hex).map(|bytes| v0_preimage(&self.id, &bytes));
                let certain = preimage.ok().filter(|preimage| !is_ambiguous(preimage, &self.path));
                (Scheme::V0, certain.map(|preimage| keccak(&preimage)))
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
        let mut payload = Vec::new();
        write_payload(&mut payload, &self.row(number)?)?;
        Ok(payload)
    }

    fn v0_path(&self, id: &str) -> Result<Option<Proof>> {
        let scheme = Scheme::V0;
        let id_of = |number: usize| self.in_place().id(number);
        let mut order: Vec<usize> = (0..self.count()).collect();
        order.sort_by(|&a, &b| scheme.order(id_of(a), id_of(b)));
        let leaves = order
            .par_iter()
            .map(|&number| Ok(keccak(&v0_preimage(id_of(number), &self.v0_payload(number)?))));
        let place = order.partition_point(|&other| scheme.order(id_of(other), id).is_lt());
        Ok(scheme.shape().prove(leaves.collect::<Result<_>>()?, place))
    }

    fn content_path(&self, number: usize) -> Option<Proof> {
        let shape = Scheme::Content.shape();
        let first = number - number % SUBTREE;
        let leaves = (first..self.count().min(first + SUBTREE))
            .map(|number| content_leaf(self.canonical(number)));
        let upper = shape.prove(self.summary.subtrees.all().to_vec(), number / SUBTREE)?;
        Some(shape.prove(leaves.collect(), number - first)?.under(upper, SUBTREE, self.count()))
    }

    /// The proof of the record with this id.
    pub fn prove(&self, id: &str, scheme: Scheme) -> Result<RecordProof> {
        let Some(number) = self.find(id) else { bail!("no record has the id {}", quoted(id)) };
        if scheme == Scheme::V0 && self.v0_root().is_none() {
            return Err(no_v0_root());
        }
        let path = match scheme {
            Scheme::V0 => self.v0_path(id)?,
            Scheme::Content => self.content_path(number),
        };
        let path = path.ok_or_else(|| Error::new("the record has no leaf"))?;
        let leaf = match scheme {
            Scheme::V0 => {
                let payload = self.v0_payload(number)?;
                if is_ambiguous(&v0_preimage(id, &payload), &path) {
                    let cause = format!(
                        "the v0 root cannot prove {}: 64 bytes on its path could be a leaf or a node",
                        quoted(id)
                    );
                    return Err(Error::of_kind(ErrorKind::NoV0Root, cause));
                }
                Leaf::V0 { payload_hex: hex::encode(&payload) }
            }
            Scheme::Content => Leaf::Content {
                record: serde_json::from_str(self.canonical(number)).map_err(Error::new)?,
            },
        };
        Ok(RecordProof { id: id.to_owned(), leaf, path })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_through_subtrees_is_the_path_through_all_the_leaves() {
        for count in 1..5 * SUBTREE {
            let corpus = Corpus::parse(String::from_iter(
                (0..count).map(|id| format!("{{\"id\":\"{id}\",\"text\":\"t\"}}\n")),
            ))
            .unwrap();
            let shape = Scheme::Content.shape();
            let leaves =
                Vec::from_iter((0..count).map(|number| content_leaf(corpus.canonical(number))));
            assert_eq!(corpus.content_root().as_bytes(), &shape.root(leaves.clone()));
            assert!(
                (0..count).all(
                    |number| corpus.content_path(number) == shape.prove(leaves.clone(), number)
                )
            );
        }
    }
}
