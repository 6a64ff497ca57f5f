//! Which of an epoch's candidates is adopted, and what is each worth?
//!
//! Miners learn from the visible probes. Some hidden ones choose a candidate, and others pay it.
//! `docs/reference/contest.md` is the specification. Audits recompute all of it, so under one
//! format of the ledger none of it may change.

mod asking;
mod baseline;
mod canaries;
mod finding;
mod jury;
mod paired;
mod panels;
mod rewording;
mod screening;
mod shares;
mod upsets;
mod wording;

pub use canaries::{Canaries, Fall, Group};
pub use finding::{Finding, Harm, Reason, Sufferer};
pub use jury::{Decision, Field, Jury, Payment};
pub use panels::{LEAST_FRESH, Panels, detectable_gain_ppm, question_of};
pub use rewording::Reworded;
pub use shares::shares;
pub use wording::Form;

use slotwise_merkle::keccak_joined;

/// A number that nobody can know before the secret is revealed.
pub fn lot(secret: &[u8; 32], purpose: &str, subject: &[u8]) -> u64 {
    let hash = keccak_joined(&[purpose.as_bytes(), secret, subject]);
    u64::from_be_bytes(std::array::from_fn(|at| hash[at]))
}
