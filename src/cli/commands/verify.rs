//! `slotwise verify`, and the form in which proofs are printed.

use crate::cli::context::{Conclusion, Context};
use crate::cli::text::{safe, safe_json};
use anyhow::Result;
use serde_json::json;
use slotwise::layers::merkle::hex;
use slotwise::{InclusionProof, read_proof, verify};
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
pub(super) fn print_proof(context: &mut Context, proof: &InclusionProof) -> Result<Conclusion> {
    context.report(proof, || safe_json(format!("{:#}", json!(proof))))
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let found = verify(&read_proof(&self.proof)?, &self.root);
        let claim = safe(&found.claim);
        context.report(&found, || {
            if found.ok {
                format!("ok: {claim}")
            } else {
                format!("failed: this proof does not show that {claim} under that root")
            }
        })?;
        Ok(found.ok.into())
    }
}
