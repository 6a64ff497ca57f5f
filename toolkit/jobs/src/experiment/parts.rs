//! The parts of a state that can be switched off alone.

use slotwise_reader::v2::layout::Part;
use slotwise_state::{Region, State};
use slotwise_validator::Rules;

fn parts(rules: Rules) -> Vec<(String, Vec<usize>)> {
    // A mark lies in both regions.
    let slots =
        ("slots".to_owned(), Region::Slots.words().chain(Region::Temporal.words()).collect());
    let mut parts = match rules.ranker() {
        Some(_) => Vec::from(
            Part::ALL.map(|part| (format!("{part:?}").to_lowercase(), part.words().collect())),
        ),
        None => Vec::from(
            [Region::Keys, Region::Relations, Region::Codebook]
                .map(|region| (region.name().to_owned(), region.words().collect())),
        ),
    };
    parts.push(slots);
    parts
}

/// The mined state with each part in turn put back to the start's.
pub(super) fn switched_off(
    rules: Rules,
    mined: &State,
    start: &State,
) -> impl Iterator<Item = (String, State)> {
    parts(rules).into_iter().map(|(name, indices)| {
        let mut words = mined.words().clone();
        indices.into_iter().for_each(|index| words[index] = start.words()[index]);
        (name, State::new(words))
    })
}
