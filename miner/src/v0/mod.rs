//! The `v0` score is a sum of independent terms, so its best state is computed, not searched for.

mod bundle;
mod links;
mod plan;

use crate::Mined;
use bundle::{Gain, Move};
use links::Links;
use plan::Plan;
use slotwise_state::{Entry, Relation};
use slotwise_validator::v0::Part;
use slotwise_validator::{Draw, Judge};

/// Advances the judge as far as it can, and notes each patch in `mined`.
pub(crate) fn mine(judge: &mut Judge, draw: Option<&Draw>, mined: &mut Mined) {
    let validator = judge.validator().clone();
    let plan = Plan::new(&validator, judge.state().words(), draw);
    let gain = Gain { shard: plan.value(Part::Relations), whole: plan.value(Part::Relations) };
    let mut pending = plan.moves();
    let mut links = Links::default();
    loop {
        let words = judge.state().words();
        let free = (0..Relation::COUNT).filter(|&n| words.entry::<Relation>(n).weight == 0);
        let relations = free.zip(links.next(&plan, words, &pending));
        let relations: Vec<Move> = relations.map(|(n, link)| Move::new(n, &link, gain)).collect();
        let best = bundle::best_patch(judge, draw, &pending, &relations, &crate::repairs(words));
        let Some(patch) = best.filter(|patch| judge.apply(patch).is_ok()) else { break };
        pending.retain(|step| !step.is_in(&patch));
        links.written(relations.iter().filter(|step| step.is_in(&patch)).count());
        mined.patches.push(patch);
        mined.scores_ppm.push(judge.score_ppm(draw));
    }
    mined.upper_bound_ppm = Some(plan.upper_bound_ppm());
    mined.filler_relations = links.fillers();
}
