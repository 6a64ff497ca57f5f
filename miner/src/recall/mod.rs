//! Mining under `recall`: a search for what to write, then a cut into patches.
//!
//! The search tries each kind of move in turn and keeps those that hold up on probes which they
//! were not made from. Its result is a list of [`edit::Edit`]s, which say what to write but not
//! where, so that they can be cut against any state.

mod cut;
mod edit;
mod facts;
mod fold;
mod guesses;
mod keys;
mod learn;
pub(crate) mod owner;
mod search;
mod slots;

pub(crate) use cut::Proposer;
pub use search::{Finding, Progress};

use crate::{Mined, Options};
use slotwise_validator::{Draw, Judge};

/// Advances the judge as far as it can, and notes each patch in `mined`.
pub(crate) fn mine(judge: &mut Judge, draw: Option<&Draw>, options: Options, mined: &mut Mined) {
    let mut found = search::search(judge, options);
    mined.cross_validated_ppm = found.cross_validated_ppm;
    mined.expected_gain_ppm = found.expected_gain_ppm;
    mined.findings = std::mem::take(&mut found.findings);
    let mut proposer = Proposer::from_plan(found.plan);
    while let Some(patch) = proposer.propose(judge, draw).filter(|patch| judge.apply(patch).is_ok())
    {
        proposer.move_on();
        mined.patches.push(patch);
        mined.scores_ppm.push(judge.score_ppm(draw));
    }
}
