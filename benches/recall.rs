//! Queries, verdicts and mining on LoCoMo, beside `bm25s`. `$PYTHON` must have
//! `benches/requirements.txt` installed.
#![allow(clippy::unwrap_used)]

mod support;

use slotwise_corpus::{Corpus, Input, Probes};
use slotwise_reader::{Library, Reader, Request};
use slotwise_state::{Patch, State, Words};
use slotwise_validator::Validator;
use std::hint::black_box;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Instant;
use support::{Timings, slotwise};

fn main() {
    let Some(shared) = support::shared() else { return println!("skipped: LoCoMo was not found") };
    let (mut timings, scratch) = (Timings::new(), tempfile::tempdir().unwrap());
    let folder = scratch.path();
    std::fs::copy(shared.join("datasets/locomo/locomo10.json.gz"), folder.join("locomo.gz"))
        .unwrap();
    std::fs::write(folder.join("salt"), "salt-1").unwrap();
    slotwise(folder, "import locomo locomo.gz --out .");
    slotwise(folder, "probes split probes.jsonl --hidden-percent 30 --salt-file salt --out .");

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

    let mut python = Command::new(std::env::var_os("PYTHON").unwrap_or("python3".into()))
        .args([
            concat!(env!("CARGO_MANIFEST_DIR"), "/benches/bm25s_yardstick.py"),
            "memories.jsonl",
        ])
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut asks, mut replies) =
        (python.stdin.take().unwrap(), BufReader::new(python.stdout.take().unwrap()).lines());
    let mut bm25s = move || {
        writeln!(asks, "hidden.jsonl").unwrap();
        replies.next().expect("bm25s answers").unwrap();
    };
    bm25s();

    let corpus =
        Arc::new(Corpus::load(&[folder.join("memories.jsonl").into()], &Input::default()).unwrap());
    let [hidden, visible] = ["hidden.jsonl", "visible.jsonl"]
        .map(|name| Arc::new(Probes::parse(std::fs::read(folder.join(name)).unwrap()).unwrap()));
    let mined = Words::unpack(&std::fs::read(folder.join("run/state.bin")).unwrap()).unwrap();
    for (name, words) in
        [("hidden queries, genesis", &Words::genesis()), ("hidden queries, mined", &mined)]
    {
        let reader = Reader::new(Library::new(corpus.memories().clone()), words, &[]);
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

    let patches = std::fs::read_to_string(folder.join("run/patches.hex")).unwrap();
    let mut judge =
        Validator::recall(corpus, hidden.clone(), Some(visible)).unwrap().judge(State::genesis());
    let mut steps = Vec::new();
    for patch in patches.lines().map(|line| Patch::from_hex(line).unwrap()) {
        steps.push((judge.clone(), patch.clone()));
        judge.apply(&patch).unwrap();
    }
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
    drop(bm25s);
    python.wait().unwrap();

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
