//! The floor for UNKNOWN that scores best, and of those the nearest to the one there is.

use super::edit::Edit;
use super::fit::Fit;
use slotwise_reader::RankerSpec;
use slotwise_reader::v2::layout::{Floor, Part};

const SHARES: [i16; 3] = [384, 512, 1024];

pub(super) fn edit(spec: &RankerSpec, floor: Floor) -> Vec<Edit> {
    spec.words(Part::Floor).map(|at| Edit::Word(at, floor.word())).collect()
}

pub(super) fn learn(fit: &Fit) -> Vec<Edit> {
    let old = fit.bound.ranker.floor;
    let open = fit.with(&edit(fit.bound.spec(), Floor::default()));
    // The gates keep `together` within the share, so a higher floor needs a greater share.
    let greater = SHARES
        .into_iter()
        .filter(|&share| share > old.cover_share && fit.bound.index.dimensions().is_some());
    let floors = [old.cover_share]
        .into_iter()
        .chain(greater)
        .map(|cover_share| level(fit, &open, Floor { cover_share, ..old }));
    edit(fit.bound.spec(), floors.min_by(|a, b| b.0.total_cmp(&a.0)).map_or(old, |best| best.1))
}

/// The floor at its best level, and what that gains over none.
fn level(fit: &Fit, open: &Fit, mut floor: Floor) -> (f64, Floor) {
    // What each lesson gains if it is UNKNOWN.
    let cases = fit.lessons.iter().filter_map(|&lesson| {
        let question = fit.question(lesson);
        let found = &fit.asked(lesson).found;
        let silence = if question.relevant.is_empty() { lesson.weight } else { 0.0 };
        (!found.is_taught && !found.is_dated && !question.has_no_known_answer())
            .then(|| (floor.strength(found), silence - open.worth(lesson)))
    });
    let mut cases = Vec::from_iter(cases);
    cases.sort_by_key(|case| case.0);
    let (level, most) = match fit.bound.index.dimensions() {
        Some(_) => (&mut floor.together, floor.cover_share),
        None => (&mut floor.cover, 1024),
    };
    let gains = Vec::from_iter((0..=most).map(|least: i16| {
        let silenced = cases.iter().take_while(|case| least > 0 && case.0 < least.into());
        (silenced.map(|case| case.1).sum::<f64>(), least)
    }));
    let nearer = |a: i16, b: i16| b.abs_diff(*level).cmp(&a.abs_diff(*level));
    let best = gains.into_iter().max_by(|a, b| a.0.total_cmp(&b.0).then(nearer(a.1, b.1)));
    *level = best.map_or(*level, |best| best.1);
    (best.map_or(0.0, |best| best.0), floor)
}
