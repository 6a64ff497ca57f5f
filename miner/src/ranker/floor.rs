//! The floor for UNKNOWN that scores best, and of those the nearest to the one there is.

use super::edit::Edit;
use super::fit::Fit;
use slotwise_reader::v2::layout::{Floor, Part};

pub(super) fn edit(floor: Floor) -> Vec<Edit> {
    Part::Floor.words().map(|at| Edit::Word(at, floor.word())).collect()
}

pub(super) fn learn(fit: &Fit) -> Vec<Edit> {
    let mut floor = fit.bound.ranker.floor;
    let open = fit.with(&edit(Floor::default()));
    // What each lesson gains if it is UNKNOWN.
    let cases = fit.lessons.iter().filter_map(|&lesson| {
        let (question, found) = (fit.question(lesson), &fit.asked(lesson).found);
        let silence = if question.relevant.is_empty() { lesson.weight } else { 0.0 };
        (!found.is_taught && !question.has_no_known_answer())
            .then(|| (floor.strength(found), silence - open.worth(lesson)))
    });
    let mut cases = Vec::from_iter(cases);
    cases.sort_by_key(|case| case.0);
    let level =
        if fit.bound.index.dimensions().is_some() { &mut floor.together } else { &mut floor.cover };
    let gains = Vec::from_iter((0..=1024).map(|least: i16| {
        let silenced = cases.iter().take_while(|case| least > 0 && case.0 < least.into());
        (silenced.map(|case| case.1).sum::<f64>(), least)
    }));
    let nearer = |a: i16, b: i16| b.abs_diff(*level).cmp(&a.abs_diff(*level));
    let best = gains.into_iter().max_by(|a, b| a.0.total_cmp(&b.0).then(nearer(a.1, b.1)));
    *level = best.map_or(*level, |best| best.1);
    edit(floor)
}
