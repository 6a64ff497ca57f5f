//! `slotwise verify`, and the form in which proofs are printed.

use crate::context::{Conclusion, Context};
use crate::read;
use crate::text::{safe, safe_json};
use anyhow::{Context as _, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use slotwise_corpus::RecordProof;
use slotwise_merkle::hex;
use slotwise_state::{StateRoot, WordProof};
use std::path::PathBuf;

/// Check an inclusion proof against a root
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise verify proof.json \
--root 0x7e704f76d6156405800141206cec1e6d7804daa8bf4e7da1542a1e431958504e")]
pub(crate) struct Args {
    /// The output of `corpus prove` or `state prove`
    proof: PathBuf,
    /// The root that you trust; the one inside the proof is not used
    #[arg(long, value_parser = hex::decode_array::<32>)]
    root: [u8; 32],
}

/// A proof is JSON in either style, so that it can always be saved and verified.
pub(super) fn print_proof(
    context: &mut Context,
    mut proof: Value,
    root: &[u8],
) -> Result<Conclusion> {
    proof["root"] = hex::encode(root).into();
    context.report(&proof, || safe_json(format!("{proof:#}")))
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let value = read::json(&self.proof)?;
        let checked = if value.get("word").is_some() {
            WordProof::deserialize(&value).map(|proof| {
                let (index, word) = proof.claim();
                (proof.verify(StateRoot::new(self.root)), format!("word {index} is {word}"))
            })
        } else {
            RecordProof::deserialize(&value).map(|proof| {
                (proof.verify(&self.root), format!("the corpus holds {}", safe(proof.id())))
            })
        };
        let (ok, claim) =
            checked.with_context(|| format!("{}: not a proof", self.proof.display()))?;
        context.report(&json!({"ok": ok}), || match ok {
            true => format!("ok: {claim}"),
            false => format!("failed: this proof does not show that {claim} under that root"),
        })?;
        Ok(ok.into())
    }
}
