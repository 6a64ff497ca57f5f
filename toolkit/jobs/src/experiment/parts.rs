//! The parts of a state that can be switched off alone.

use slotwise_reader::RankerSpec;
use slotwise_state::{Region, State};

fn parts(start: &State) -> Vec<(String, Vec<usize>)> {
    let spec = RankerSpec::named_by(start.words()).unwrap_or_else(RankerSpec::newest);
    let mut parts = Vec::from_iter(
        spec.parts().map(|part| (format!("{part:?}").to_lowercase(), spec.words(part).collect())),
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
    parts(start).into_iter().map(|(name, indices)| {
        let mut words = mined.words().clone();
        for index in indices {
            words[index] = start.words()[index];
        }
        (name, State::new(words))
    })
}
