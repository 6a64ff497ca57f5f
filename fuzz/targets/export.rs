//! No export makes an audit panic, not even one whose entries have been signed again.
#![no_main]

use slotwise_corpus::{ContentRoot, Corpus, Probes};
use slotwise_ledger::{Demands, Entry, EntryHash, Evidence, Result, SigningKey, audit_export};
use std::collections::BTreeSet;
use std::sync::Arc;

struct Demo;

impl Evidence for Demo {
    fn corpus(&self, _: ContentRoot, _: &BTreeSet<&str>) -> Result<Arc<Corpus>> {
        Ok(Corpus::parse(include_str!("../../fixtures/demo/memories.jsonl"))?.into())
    }

    fn probes(&self, _: ContentRoot, _: &BTreeSet<&str>) -> Result<Arc<Probes>> {
        Ok(Probes::parse(include_str!("../../fixtures/demo/hidden.jsonl"))?.into())
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    _ = audit_export(text, &Demo, Demands::default());
    // A fuzzer cannot forge hashes, so signing for it is what gets past them.
    let key = include_str!("../../fixtures/format-1/ledger/validator.key");
    let key = SigningKey::new(*key.parse::<EntryHash>().unwrap().as_bytes()).unwrap();
    let mut previous = EntryHash::default();
    let entries = text.lines().filter_map(|line| serde_json::from_str::<Entry>(line).ok());
    let signed = (0..).zip(entries).map(|(index, entry)| {
        let entry = Entry::signed(&key, index, previous, entry.event, entry.outcome);
        previous = entry.hash;
        serde_json::to_string(&entry).unwrap() + "\n"
    });
    _ = audit_export(&String::from_iter(signed), &Demo, Demands::default());
});
