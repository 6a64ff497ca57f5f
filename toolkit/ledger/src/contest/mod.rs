//! Epochs under a ranker's rules. Each miner builds a candidate, and the seal chooses among them.

mod candidates;
mod referee;
mod results;

pub(crate) use candidates::Contest;
pub(crate) use referee::Referee;
pub use results::{Carried, Entrant, Results, Sharing};
