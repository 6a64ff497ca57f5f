//! Queries and a verdict under `recall-v1` on LoCoMo, beside `bm25s`. `$PYTHON` must have
//! `benches/requirements.txt` installed.
#![allow(clippy::unwrap_used)]

mod support;

use slotwise_reader::v1::{SETTINGS, Settings};
use slotwise_reader::{Library, Reader, Request};
use slotwise_state::{CodebookEntry, Patch, State, Words};
use slotwise_validator::{Rules, Validator};
use std::hint::black_box;

use support::{Timings, locomo::Locomo};

fn main() {
    let Some(data) = Locomo::new(false) else { return println!("skipped: LoCoMo was not found") };
    let mut timings = Timings::new();
    let Locomo { corpus, hidden, visible, .. } = &data;
    let mut bm25s = data.yardstick("bm25s");

    let reader = Reader::new(Library::of(corpus), &Words::genesis(), &[]);
    let mut queries = || {
        for probe in hidden.as_slice() {
            let mut request = Request::new(probe.query());
            request.scope = probe.scope();
            black_box(reader.search(&request));
        }
    };
    timings.compare(
        ("hidden queries, genesis", &mut queries),
        ("bm25s", &mut bm25s),
        |a, b| b / a,
        "times faster (target: 5)",
    );

    // Settings bear on every question.
    let data = Settings { carry: [32; 4], ..Settings::default() }.word();
    let mut words = Words::genesis();
    words.set_entry(
        0,
        &CodebookEntry { code: SETTINGS, entry_type: CodebookEntry::OPERATOR, active: true, data },
    );
    let writes = Vec::from_iter(Words::genesis().changes_to(&words));
    let patch = Patch::new(State::genesis().root(), &writes).unwrap();
    let validator = Validator::new(
        Rules::RecallV1,
        corpus.clone(),
        Some(hidden.clone()),
        Some(visible.clone()),
    );
    let judge = validator.unwrap().judge(State::genesis());
    let mut verdict = || _ = black_box(judge.verdict(&patch, None));
    timings.compare(
        ("verdict, a patch that touches every probe", &mut verdict),
        ("bm25s", &mut bm25s),
        |a, b| a / b,
        "of bm25s's time (target: under 0.1)",
    );

    println!("{} hidden probes", hidden.as_slice().len());
    timings.print();
}
