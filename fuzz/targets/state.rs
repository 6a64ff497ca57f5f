//! Whatever reads as a state survives being shown and packed again.
#![no_main]

use slotwise_state::{State, Words};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let from_text = str::from_utf8(bytes).ok().and_then(|text| State::from_text(text).ok());
    for state in from_text.into_iter().chain(Words::unpack(bytes).map(State::new)) {
        assert_eq!(State::from_text(&state.to_json().to_string()), Ok(state));
    }
});
