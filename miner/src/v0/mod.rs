//! The `v0` score is a sum of independent terms, so its best state is computed, not searched for.

mod bundle;
mod links;
mod plan;

use crate::Mined;
use bundle::{Gain, Move};
use links::Links;
use plan::Plan;
use slotwise_state::{Entry, Relation, State, Word, Words, reserved_mask};
use slotwise_validator::v0::Part;
use slotwise_validator::{Draw, Validator};

/// While any reserved bit is set, no patch applies but one that clears them all.
fn repairs(words: &Words) -> Vec<(usize, Word)> {
    let clean = |index: usize| {
        let (cells, mask) = (words[index].cells(), reserved_mask(index).cells());
        (index, Word::from_cells(std::array::from_fn(|cell| cells[cell] & !mask[cell])))
    };
    words.reserved_violations().map(clean).collect()
}

pub(crate) fn mine(validator: &Validator, start: State, draw: Option<&Draw>) -> Mined {
    let plan = Plan::new(validator, start.words(), draw);
    let mut judge = validator.judge(start);
    let baseline_ppm = judge.score_ppm(draw);
    let mut pending = plan.moves();
    let mut links = Links::default();
    let mut patches = Vec::new();
    loop {
        let words = judge.state().words();
        let gain = Gain { shard: plan.value(Part::Relations), whole: plan.value(Part::Relations) };
        let free = (0..Relation::COUNT).filter(|&n| words.entry::<Relation>(n).weight == 0);
        let relations = free.zip(links.next(&plan, words, &pending));
        let relations: Vec<Move> = relations.map(|(n, link)| Move::new(n, &link, gain)).collect();
        let Some(patch) = bundle::best_patch(&judge, draw, &pending, &relations, &repairs(words))
        else {
            break;
        };
        if judge.apply(&patch).is_err() {
            break;
        }
        pending.retain(|step| !step.is_in(&patch));
        links.written(relations.iter().filter(|step| step.is_in(&patch)).count());
        patches.push(patch);
    }
    Mined {
        patches,
        baseline_ppm,
        score_ppm: judge.score_ppm(draw),
        upper_bound_ppm: Some(plan.upper_bound_ppm()),
        filler_relations: links.fillers(),
        state: judge.state().clone(),
    }
}
