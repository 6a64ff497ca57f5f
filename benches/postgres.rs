//! A warm recall on PostgreSQL, against the file. The stores read on words alone, so no time is
//! embedding's. `tests/judges/postgres/cluster.py` runs it beside a scratch server.
#![allow(clippy::unwrap_used)]

mod support;

use slotwise::Source;
use slotwise::memory::{Recall, Remember, Scope, Store, StoreOptions};
use std::path::Path;
use support::Timings;
use support::zipf::Zipf;

const MEMORIES: usize = 100_000;

fn open(store: &Path) -> Store {
    let mut options = StoreOptions::default();
    options.model = Some("none".into());
    Store::open(store, &options).unwrap()
}

/// Each store gets the same memories, and then the same questions.
fn filled(store: &Store, name: &str) -> (Scope, Zipf) {
    let (scope, mut words) = (store.scope(name).unwrap(), Zipf::new(1));
    let record = |id| format!("{{\"id\":\"{id}\",\"text\":\"{}\"}}\n", words.sentence());
    let records = String::from_iter((0..MEMORIES).map(record));
    scope.import(&Source::bytes("records", &records), &slotwise::input()).unwrap();
    (scope, words)
}

fn recall((scope, words): &mut (Scope, Zipf)) {
    scope.recall(&Recall::new(words.question())).unwrap().trace.unwrap();
}

fn write((scope, words): &mut (Scope, Zipf)) {
    scope.remember(&Remember::new(words.sentence())).unwrap();
}

fn main() {
    let Some(url) = std::env::var_os("SLOTWISE_TEST_POSTGRES") else {
        return println!("skipped: SLOTWISE_TEST_POSTGRES is not set");
    };
    let mut timings = Timings::new();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let name = format!("benchmark {}", std::process::id());
    let stores = [open(url.as_ref()), open(&folder.path().join("memory.db"))];
    let [mut ours, mut theirs] = stores.each_ref().map(|store| filled(store, &name));
    for (what, work) in [("warm recall", recall as fn(&mut _)), ("write", write)] {
        timings.compare(
            (&format!("{what} on PostgreSQL"), &mut || work(&mut ours)),
            ("on the file", &mut || work(&mut theirs)),
            |ours, theirs| ours / theirs,
            "× as long",
        );
    }
    stores[0].erase_scope(&name).unwrap();
    timings.print();
}
