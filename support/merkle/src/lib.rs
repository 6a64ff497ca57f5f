//! What is the root of these leaves, and the proof of one?
//!
//! Keccak here is Ethereum's Keccak-256, not SHA3-256.

mod batch;
pub mod hex;
mod proof;
mod tree;

pub use batch::{Backend, keccak, keccak_joined};
pub use proof::{Proof, Shape};
pub use tree::Tree;

/// A leaf or an inner node. Roots get their own types in the crates that give them meaning.
pub type Node = [u8; 32];
