//! The parts of a state that can be switched off alone.

use slotwise_reader::v2::layout::Part;
use slotwise_state::{Region, State};

fn parts() -> Vec<(String, Vec<usize>)> {
    let mut parts = Vec::from(
        Part::ALL.map(|part| (format!("{part:?}").to_lowercase(), part.words().collect())),
    );
    // A mark lies in both regions.
    parts.push((
        "slots".to_owned(),
        Region::Slots.words().chain(Region::Temporal.words()).collect(),
    ));
    parts
}

/// The mined state with each part in turn put back to the start's.
pub(super) fn switched_off(mined: &State, start: &State) -> impl Iterator<Item = (String, State)> {
    parts().into_iter().map(|(name, indices)| {
        let mut words = mined.words().clone();
        for index in indices {
            words[index] = start.words()[index];
        }
        (name, State::new(words))
    })
}
