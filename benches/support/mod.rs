//! What the benchmarks share: the binary, the data, and ratios between Criterion's results.
#![allow(dead_code, reason = "each benchmark uses a part")]

use criterion::{Bencher, Criterion};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// The folder with `conformance/` and `datasets/`, if there is one.
pub(crate) fn shared() -> Option<PathBuf> {
    let default = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared");
    Some(std::env::var_os("SLOTWISE_SHARED").map_or(default, PathBuf::from)).filter(|p| p.is_dir())
}

/// Runs the release binary in `folder`. A verdict of no is fine; an error is not.
pub(crate) fn slotwise(folder: &Path, arguments: &str) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_slotwise"));
    let status =
        command.args(arguments.split(' ')).current_dir(folder).stdout(Stdio::null()).status();
    assert!(matches!(status.expect("the binary starts").code(), Some(0 | 1)), "{arguments}");
}

/// Criterion, keeping the median of its samples so that one run can print ratios.
pub(crate) struct Timings {
    criterion: Criterion,
    seconds: BTreeMap<String, f64>,
}

impl Timings {
    pub(crate) fn new() -> Self {
        let criterion = (Criterion::default().sample_size(10))
            .warm_up_time(Duration::from_millis(500))
            .measurement_time(Duration::from_secs(3))
            .configure_from_args();
        Self { criterion, seconds: BTreeMap::new() }
    }

    pub(crate) fn time<T>(&mut self, name: &str, mut work: impl FnMut() -> T) {
        let samples = RefCell::new(Vec::new());
        self.criterion.bench_function(name, |bencher: &mut Bencher| {
            bencher.iter_custom(|runs| {
                let start = Instant::now();
                (0..runs).for_each(|_| drop(std::hint::black_box(work())));
                let elapsed = start.elapsed();
                samples.borrow_mut().push(elapsed.as_secs_f64() / runs as f64);
                elapsed
            });
        });
        // The last ten are Criterion's samples; earlier ones were its warm-up.
        let mut samples: Vec<f64> = samples.into_inner().into_iter().rev().take(10).collect();
        samples.sort_by(f64::total_cmp);
        self.seconds
            .extend(samples.get(samples.len() / 2).map(|median| (name.to_owned(), *median)));
    }

    /// Prints `scale` times one time over another, if both were measured.
    pub(crate) fn ratio(&self, what: &str, over: &str, under: &str, scale: f64, target: &str) {
        if let (Some(over), Some(under)) = (self.seconds.get(over), self.seconds.get(under)) {
            println!("{what:<58} {:>8.2}  {target}", scale * over / under);
        }
    }
}
