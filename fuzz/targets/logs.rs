//! No logs make a replay panic, and one that ends has the root of its words.
#![no_main]

use slotwise_chain::{Log, replay};
use slotwise_state::State;

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = Log::parse_all(text).map(|logs| slotwise_chain::v5::replay(logs, None));
    _ = slotwise_chain::v5::admission(text.as_bytes());
    let replayed = Log::parse_all(text).and_then(|logs| replay(logs, State::genesis(), None, None));
    if let Ok(found) = replayed {
        assert_eq!(found.state, State::new(found.state.words().clone()));
    }
});
