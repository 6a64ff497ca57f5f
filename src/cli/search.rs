//! The flags of a search, and its progress bar.

use crate::cli::context::progress;
use crate::cli::interrupt;
use anyhow::{Context as _, Result};
use slotwise::{Progress, SearchOptions};
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

pub(crate) fn seconds(text: &str) -> Result<Duration> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .context("give a number of seconds")
}

#[derive(clap::Args)]
#[command(next_help_heading = "Search, under the recall rules")]
pub(crate) struct Search {
    /// The same seed and effort give the same state
    #[arg(long, value_name = "N", default_value_t = SearchOptions::default().seed)]
    seed: u64,
    /// From 0, which only records known facts, to 10; more counts as 10
    #[arg(long, value_name = "N", default_value_t = SearchOptions::default().effort.into())]
    effort: u32,
    /// Stop searching after this many seconds, and keep the best so far. So does Ctrl-C
    #[arg(long, value_name = "S", value_parser = seconds)]
    time_limit: Option<Duration>,
}

impl Search {
    /// Runs a search with a progress bar. The time limit counts from what `started` gives.
    pub(crate) fn run<T>(
        &self,
        started: impl Fn() -> Instant + Sync,
        search: impl FnOnce(SearchOptions) -> T,
    ) -> T {
        let bar = progress(1, "searching");
        let control = |progress: Progress| {
            bar.update(|state| {
                state.set_len(progress.total as u64);
                state.set_pos(progress.done as u64);
            });
            bar.set_message(progress.trying);
            let stop = interrupt::requested()
                || self.time_limit.is_some_and(|limit| started().elapsed() >= limit);
            if stop { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let mut options = SearchOptions::default();
        options.seed = self.seed;
        options.effort = self.effort.min(10) as u8;
        options.control = &control;
        search(options)
    }
}
