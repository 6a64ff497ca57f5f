//! Whatever a store imports or is asked, it still verifies.
#![no_main]

use serde_json::json;
use slotwise_store::{Store, StoreOptions, Verb};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (folder, mut options) = (tempfile::tempdir().unwrap(), StoreOptions::default());
    options.model = Some("none".into());
    let store = Store::open(folder.path().join("fuzz.db"), &options).unwrap();
    let scope = store.scope("ann").unwrap();
    _ = scope.call(Verb::Import, json!({"text": text}));
    _ = scope.call(Verb::Remember, serde_json::from_str(text).unwrap_or_default());
    _ = scope.call(Verb::Recall, json!({"query": text}));
    assert!(store.verify().unwrap().ok);
});
