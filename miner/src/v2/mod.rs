//! Mining under a ranker's rules: fit the ranker, then cut it into patches that each gain.

mod cut;
mod edit;
mod fit;
mod floor;
mod harmless;
mod keys;
mod learn;
mod marks;
pub mod owner;
mod search;
pub mod starter;

pub use cut::Proposer;

use crate::{Mined, Options, Progress};
use slotwise_validator::{Draw, Judge};

/// Says whether the search has been ended. A long step asks often, and may then return anything.
type IsStopped<'a> = &'a (dyn Fn() -> bool + Sync);

/// How often a plan is cut again without what its result showed to be harmful.
const MOST_RECUTS: u8 = 3;

/// Advances the judge as far as it can, and notes each patch in `mined`.
pub(crate) fn mine(judge: &mut Judge, draw: Option<&Draw>, options: Options, mined: &mut Mined) {
    let mut found = search::search(judge, options);
    (mined.cross_validated_ppm, mined.expected_gain_ppm) = found.expected.unzip();
    mined.findings = found.findings;
    let start = (judge.clone(), mined.clone());
    for attempt in 0..=MOST_RECUTS {
        cut(judge, draw, options, Proposer::from_plan(found.plan.clone()), mined);
        let Some(watch) = found.watch.as_ref().filter(|_| attempt < MOST_RECUTS) else { break };
        let result = judge.state().words();
        let mut harmful = watch.in_result(&found.plan, result, attempt);
        let has_held = harmless::hold_back(&start.0, &mut found.plan, result, options.seed);
        if !has_held {
            harmful.extend(harmless::brittle_trees(&start.0, &found.plan, result, options.seed));
        }
        if harmful.is_empty() && !has_held {
            break;
        }
        harmless::leave_out(&mut found.plan, &harmful);
        (*judge, *mined) = start.clone();
    }
    mined.left_out = keys::left_out(judge);
}

fn cut(
    judge: &mut Judge,
    draw: Option<&Draw>,
    options: Options,
    mut proposer: Proposer,
    mined: &mut Mined,
) {
    loop {
        if (options.control)(Progress { trying: "cutting patches", done: 1, total: 1 }).is_break() {
            proposer.hurry();
        }
        let Some(patch) = proposer.propose(judge, draw).filter(|patch| judge.apply(patch).is_ok())
        else {
            break;
        };
        proposer.move_on();
        mined.patches.push(patch);
        mined.scores_ppm.push(judge.score_ppm(draw));
    }
}
