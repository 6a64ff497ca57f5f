//! Proving that a corpus holds a record or a state a word, and checking either.

use crate::{Error, Result};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;
use slotwise_corpus::{Corpus, RecordProof, Scheme};
use slotwise_merkle::hex;
use slotwise_state::{State, StateRoot, WordProof};

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
enum Claim {
    Record(RecordProof),
    Word(WordProof),
}

/// The proof of a record or of a word.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct InclusionProof {
    #[serde(flatten)]
    claim: Claim,
    /// For people. It is never trusted, so it is not read back.
    #[serde(skip_serializing_if = "Option::is_none")]
    root: Option<String>,
}

impl<'de> Deserialize<'de> for InclusionProof {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        let value = Value::deserialize(from)?;
        let claim = match value.get("word") {
            Some(_) => WordProof::deserialize(&value).map(Claim::Word),
            None => RecordProof::deserialize(&value).map(Claim::Record),
        };
        Ok(Self { claim: claim.map_err(de::Error::custom)?, root: None })
    }
}

/// Proves a record. The scheme is by default `v0` for V0 records, and otherwise `content`.
pub fn prove_record(corpus: &Corpus, id: &str, scheme: Option<Scheme>) -> Result<InclusionProof> {
    let (default, root) = corpus.default_root();
    let scheme = scheme.unwrap_or(default);
    let root = if scheme == default { root } else { *corpus.content_root().as_bytes() };
    Ok(InclusionProof {
        claim: Claim::Record(corpus.prove(id, scheme)?),
        root: Some(hex::encode(&root)),
    })
}

/// Proves the word at an index.
pub fn prove_word(state: &State, index: usize) -> Result<InclusionProof> {
    let claim = Claim::Word(state.prove(index).ok_or(Error::NoWord(index))?);
    Ok(InclusionProof { claim, root: Some(state.root().to_string()) })
}

/// Whether a proof holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verified {
    pub ok: bool,
    /// What it sets out to show, for people.
    #[serde(skip)]
    pub claim: String,
}

/// Checks a proof against a root that you trust.
pub fn verify(proof: &InclusionProof, root: &[u8; 32]) -> Verified {
    match &proof.claim {
        Claim::Word(proof) => {
            let (index, word) = proof.claim();
            Verified {
                ok: proof.verify(StateRoot::new(*root)),
                claim: format!("word {index} is {word}"),
            }
        }
        Claim::Record(proof) => {
            Verified { ok: proof.verify(root), claim: format!("the corpus holds {}", proof.id()) }
        }
    }
}
