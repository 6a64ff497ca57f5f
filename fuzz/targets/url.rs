//! No store's URL makes its reader panic, or shows its password.
#![no_main]

use slotwise_store::without_password;
use std::path::Path;

const PASSWORD: &str = "hunter2hunter2";

libfuzzer_sys::fuzz_target!(|text: &str| {
    without_password(Path::new(text));
    if text.contains("hunter") {
        return;
    }
    for url in [
        format!("postgres://ann:{PASSWORD}{text}@db/app"),
        format!("postgres://ann:{PASSWORD}@{text}"),
        format!("postgres://db/app?{text}&password={PASSWORD}"),
    ] {
        assert!(!without_password(Path::new(&url)).to_string_lossy().contains(PASSWORD), "{url:?}");
    }
});
