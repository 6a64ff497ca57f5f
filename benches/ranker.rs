//! `recall-v3` on LoCoMo beside `recall-v2`, `bm25s` and numpy, each on one thread. `$PYTHON` must have
//! `benches/requirements.txt` installed.
#![allow(clippy::unwrap_used)]

mod support;

use slotwise_corpus::Vector;
use slotwise_reader::v2::{Backend, RECALL_V2, RECALL_V3, Widened};
use slotwise_reader::{Library, Reader, Request};
use slotwise_validator::{Rules, Validator};
use std::hint::black_box;
use std::time::Instant;
use support::{Timings, locomo::Locomo, slotwise};

fn main() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let Some(data) = Locomo::new(true) else { return println!("skipped: LoCoMo was not found") };
    let mut timings = Timings::new();
    let start = Instant::now();
    slotwise(
        data.folder(),
        "mine --rules recall-v3 --corpus memories.jsonl --probes visible.jsonl --out run",
    );
    let mining = start.elapsed();

    let [mined, new, old] = [data.mined(), RECALL_V3.starter(), RECALL_V2.starter()]
        .map(|words| Reader::new(Library::of(&data.corpus), &words, &[]));
    let ask = |reader: &Reader| {
        for probe in data.hidden.as_slice() {
            let mut request = Request::new(probe.query());
            request.scope = probe.scope();
            request.vector = probe.vector().map(Vector::as_slice);
            black_box(reader.search(&request));
        }
    };
    timings.compare(
        ("hidden queries, starter", &mut || ask(&new)),
        ("recall-v2", &mut || ask(&old)),
        |a, b| a / b,
        "of its time (target: 1.25)",
    );
    let faster = |ours, theirs| theirs / ours;
    timings.compare(
        ("hidden queries", &mut || ask(&mined)),
        ("fusion", &mut data.yardstick("fusion")),
        faster,
        "times faster (target: 1)",
    );

    let validator = Validator::new(
        Rules::RecallV3,
        data.corpus.clone(),
        Some(data.hidden.clone()),
        Some(data.visible.clone()),
    );
    let steps = data.steps(validator.unwrap().judge(Rules::RecallV3.first_state()));
    let mut turns = steps.iter().cycle();
    let mut bm25s = data.yardstick("bm25s");
    let mut each = || {
        let (judge, patch) = turns.next().unwrap();
        black_box(judge.verdict(patch, None));
    };
    let share = "of bm25s's time (target: under 0.25)";
    timings.compare(
        ("verdict, each mined patch", &mut each),
        ("bm25s", &mut bm25s),
        |a, b| a / b,
        share,
    );
    let mut first = || _ = black_box(steps[0].0.verdict(&steps[0].1, None));
    timings.compare(
        ("verdict, new weights", &mut first),
        ("bm25s", &mut bm25s),
        |a, b| a / b,
        "of bm25s's time",
    );

    let rows =
        Vec::from_iter((0..384_000_000u32).map(|n| (n.wrapping_mul(2_654_435_761) >> 24) as i8));
    let probe = Widened::new(&rows[..384]);
    let mut products = Vec::new();
    let mut scan = || {
        products.clear();
        Backend::fastest()
            .dots(&probe, black_box(&rows).chunks_exact(384), |dot| products.push(dot));
    };
    timings.compare(
        ("a million vectors", &mut scan),
        ("numpy", &mut data.yardstick("scan")),
        faster,
        "times faster (target: 3)",
    );
    timings.print();
    println!(
        "mine: {mining:.1?} on all threads (target: under a minute)\n{:?}",
        Backend::fastest()
    );
}
