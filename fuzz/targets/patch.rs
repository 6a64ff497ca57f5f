//! Whatever decodes as a patch encodes to the same bytes, and applies as a full rehash says.
#![no_main]

use slotwise_state::{Patch, PatchJson, State};
use std::sync::LazyLock;

static GENESIS: LazyLock<State> = LazyLock::new(State::genesis);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(patch) = Patch::decode(bytes) {
        assert_eq!(patch.encode(), bytes);
        let mut state = GENESIS.clone();
        if state.apply(&patch.rebased(state.root())).is_ok() {
            assert_eq!(state, State::new(state.words().clone()));
        }
    }
    let spelled = serde_json::from_slice::<PatchJson>(bytes).ok().map(|json| json.to_patch());
    for patch in spelled.into_iter().chain(str::from_utf8(bytes).map(Patch::from_hex)).flatten() {
        assert_eq!(Patch::decode(&patch.encode()), Ok(patch));
    }
});
