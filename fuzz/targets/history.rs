//! No export, transcript, zip file or Markdown makes its reader panic.
#![no_main]

use slotwise_corpus::{Input, Source};
use std::ops::ControlFlow;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = Input::default().max_bytes(1 << 20);
    for name in ["export", "notes.md"] {
        _ = slotwise_history::read(&Source::bytes(name, bytes), &input, &mut |_| {
            ControlFlow::Continue(())
        });
    }
});
