//! What the benchmarks share: the binary, the data, and ratios between Criterion's results.
#![allow(dead_code, reason = "each benchmark uses a part")]

pub(crate) mod locomo;
pub(crate) mod zipf;

use criterion::{Bencher, Criterion};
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

/// Criterion, and the ratios that the targets speak of.
pub(crate) struct Timings {
    criterion: Criterion,
    ratios: Vec<String>,
}

/// A name, and the work to time under it.
pub(crate) type Work<'a> = (&'a str, &'a mut dyn FnMut());

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

impl Timings {
    pub(crate) fn new() -> Self {
        let criterion = (Criterion::default().sample_size(10))
            .warm_up_time(Duration::from_millis(500))
            .measurement_time(Duration::from_secs(5))
            .configure_from_args();
        Self { criterion, ratios: Vec::new() }
    }

    /// Times `ours` under Criterion, with a run of the yardstick before each run of it. A shared
    /// machine's speed drifts by the second, so only neighbouring runs can be compared.
    /// `ratio` gets both times in seconds, ours first; its median is kept for [`Timings::print`].
    pub(crate) fn compare(
        &mut self,
        ours: Work,
        yardstick: Work,
        ratio: fn(f64, f64) -> f64,
        meaning: &str,
    ) {
        let (name, ours) = ours;
        let (yardstick_name, yardstick) = yardstick;
        let timed = |work: &mut dyn FnMut()| {
            let start = Instant::now();
            work();
            start.elapsed().as_secs_f64()
        };
        let mut pairs = Vec::new();
        self.criterion.bench_function(name, |bencher: &mut Bencher| {
            bencher.iter_custom(|runs| {
                let first = pairs.len();
                pairs.extend((0..runs).map(|_| (timed(yardstick), timed(ours))));
                Duration::from_secs_f64(pairs[first..].iter().map(|pair| pair.1).sum())
            });
        });
        let of = |pick: &dyn Fn(&(f64, f64)) -> f64| median(pairs.iter().map(pick).collect());
        if let (Some(theirs), Some(ours), Some(ratio)) =
            (of(&|p| p.0), of(&|p| p.1), of(&|p| ratio(p.1, p.0)))
        {
            let ours = Duration::from_secs_f64(ours);
            let theirs = Duration::from_secs_f64(theirs);
            self.ratios.push(format!(
                "{name}: {ours:.2?}; {yardstick_name}: {theirs:.2?}\n    {ratio:.2} {meaning}"
            ));
        }
    }

    pub(crate) fn print(&self) {
        println!("{}", self.ratios.join("\n"));
    }
}
