//! What is this state worth, and is this patch accepted?

mod judge;
#[doc(hidden)]
pub mod ranker;
pub mod recall;
mod rules;
pub mod v0;
mod validator;
mod verdict;

pub use judge::Judge;
pub use rules::Rules;
pub use validator::{Draw, Score, SetupError, Validator};
pub use verdict::{Effect, Verdict};
