//! Documents, topics and judgements, apart by zero bytes, import or are refused.
#![no_main]

use slotwise_corpus::{Input, import::trec};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (folder, mut parts) = (tempfile::tempdir().unwrap(), bytes.splitn(3, |&byte| byte == 0));
    let [documents, topics, qrels] = ["documents", "topics", "qrels"].map(|name| {
        std::fs::write(folder.path().join(name), parts.next().unwrap_or_default()).unwrap();
        folder.path().join(name)
    });
    _ = trec(&documents, &topics, &qrels, None, &Input::default().max_bytes(1 << 20));
});
