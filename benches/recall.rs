//! Queries, verdicts and mining under `recall-v1` on LoCoMo, beside `bm25s`. `$PYTHON` must have
//! `benches/requirements.txt` installed.
#![allow(clippy::unwrap_used)]

mod support;

use slotwise_reader::{Library, Reader, Request};
use slotwise_state::{State, Words};
use slotwise_validator::{Rules, Validator};
use std::hint::black_box;
use std::time::Instant;
use support::{Timings, locomo::Locomo, slotwise};

fn main() {
    let Some(data) = Locomo::new(false) else { return println!("skipped: LoCoMo was not found") };
    let (mut timings, folder) = (Timings::new(), data.folder());

    // Two processes at once show what a second thread can give on this machine.
    let mine = |threads: &[usize]| {
        let start = Instant::now();
        let run = |n| {
            slotwise(
                folder,
                &format!(
                    "mine --corpus memories.jsonl --probes visible.jsonl --out run --threads {n}"
                ),
            )
        };
        std::thread::scope(|scope| threads.iter().for_each(|&n| _ = scope.spawn(move || run(n))));
        start.elapsed().as_secs_f64()
    };
    let (one, two, both) = (mine(&[1]), mine(&[2]), mine(&[1, 1]));

    let Locomo { corpus, hidden, visible, .. } = &data;
    let (mut bm25s, mined) = (data.yardstick("bm25s"), data.mined());
    for (name, words) in
        [("hidden queries, genesis", &Words::genesis()), ("hidden queries, mined", &mined)]
    {
        let reader = Reader::new(Library::of(corpus), words, &[]);
        let mut ours = || {
            for probe in hidden.as_slice() {
                let mut request = Request::new(probe.query());
                request.scope = probe.scope();
                black_box(reader.search(&request));
            }
        };
        timings.compare(
            (name, &mut ours),
            ("bm25s", &mut bm25s),
            |a, b| b / a,
            "times faster (target: 5)",
        );
    }

    let validator = Validator::new(
        Rules::RecallV1,
        corpus.clone(),
        Some(hidden.clone()),
        Some(visible.clone()),
    );
    let steps = data.steps(validator.unwrap().judge(State::genesis()));
    let mut turns = steps.iter().cycle();
    let mut each = || {
        turns
            .next()
            .into_iter()
            .for_each(|(judge, patch)| _ = black_box(judge.verdict(patch, None)))
    };
    let share = "of bm25s's time (target: under 0.1)";
    timings.compare(
        ("verdict, each mined patch", &mut each),
        ("bm25s", &mut bm25s),
        |a, b| a / b,
        share,
    );
    let mut settings = || _ = black_box(steps[0].0.verdict(&steps[0].1, None));
    timings.compare(
        ("verdict, a patch that touches every probe", &mut settings),
        ("bm25s", &mut bm25s),
        |a, b| a / b,
        share,
    );

    println!("{} hidden probes", hidden.as_slice().len());
    timings.print();
    println!(
        "mine: {one:.1} s on one thread, {two:.1} s on two\n    {:.2} times faster (target: 1.7)",
        one / two
    );
    println!(
        "    two single-threaded runs at once: {:.2} times the throughput of one",
        2.0 * one / both
    );
}
