//! What is this state worth, and is this patch accepted?

mod choice;
pub mod contest;
mod judge;
pub mod metric;
pub mod questions;
mod revocation;
mod rules;
pub mod scorer;
pub mod v0;
pub mod v1;
pub mod v2;
mod validator;
mod verdict;

pub use choice::RulesWanted;
pub use judge::Judge;
pub use rules::Rules;
pub use validator::{Draw, Score, SetupError, Validator};
pub use verdict::{Effect, Objection, Verdict};
