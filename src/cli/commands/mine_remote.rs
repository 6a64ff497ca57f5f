//! `slotwise mine --server`.

use crate::cli::context::{Conclusion, Context, spinner};
use crate::cli::interrupt;
use crate::cli::search::Search;
use crate::cli::text::{facts, number, safe};
use anyhow::{Context as _, Result};
use slotwise::{Address, Notice, Remote, RemoteRun, SigningKey, read_key};
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

#[derive(clap::Args)]
#[command(next_help_heading = "Mining against a server")]
#[command(group(clap::ArgGroup::new("identity").args(["miner", "key_file"]).multiple(true)))]
pub(super) struct RemoteArgs {
    /// Fetch everything from this server, and submit to it. Exits with 1 if nothing got in
    #[arg(long, value_name = "URL", requires = "identity", conflicts_with_all = ["out", "state", "Scoring"])]
    server: Option<String>,
    /// Who gets the credit [default: the key's address]
    #[arg(long, value_name = "ADDRESS", requires = "server")]
    miner: Option<Address>,
    /// The miner's private key, as 32 bytes or hex, to sign with
    #[arg(long, value_name = "FILE", requires = "server")]
    key_file: Option<PathBuf>,
    /// Seconds to wait for a server that has gone away [default: 60; with --follow, for good]
    #[arg(long, value_name = "S", requires = "server")]
    patience: Option<u32>,
    /// Keep mining through epochs and restarts, until Ctrl-C, and say how each candidate fared.
    /// --time-limit is then for each search
    #[arg(long, requires = "server")]
    follow: bool,
}

impl RemoteArgs {
    pub(super) fn run(&self, context: &mut Context, search: &Search) -> Result<Conclusion> {
        let key = self.key_file.as_ref().map(read_key).transpose()?;
        let miner = self.miner.or(key.as_ref().map(SigningKey::address));
        let (url, miner) =
            self.server.as_ref().zip(miner).context("give --out, or --server and --miner")?;
        let mut remote = Remote::new(url, miner, key)?;
        if self.follow {
            remote = remote.following();
        }
        if let Some(seconds) = self.patience {
            remote = remote.with_patience(Duration::from_secs(seconds.into()));
        }
        let bar = spinner();
        let started = Mutex::new(Instant::now());
        let started = || started.lock().unwrap_or_else(PoisonError::into_inner);
        let tell = |notice| match notice {
            Notice::Waiting(why) => tracing::warn!("{why}; waiting"),
            Notice::Judged(run) => {
                bar.set_message(format!("{} accepted, {} refused", run.accepted, run.refused))
            }
            Notice::Searching(_) if self.follow => *started() = Instant::now(),
            Notice::Resting(run) => bar.suspend(|| {
                let RemoteRun { epoch, ended, accepted, refused, .. } = run;
                _ = writeln!(
                    std::io::stderr(),
                    "epoch {epoch}: {ended}; {accepted} accepted and {refused} refused so far"
                );
            }),
            Notice::Fared(fared) => bar.suspend(|| {
                let share = number(fared.share_ppm);
                _ = writeln!(
                    std::io::stderr(),
                    "epoch {} is sealed; its share is {share} ppm. {}",
                    fared.epoch,
                    safe(&fared.story)
                );
            }),
            _ => {}
        };
        interrupt::ask_first();
        let run = search
            .run(|| *started(), |options| remote.mine(options, &interrupt::requested, &tell))?;
        drop(bar);
        context.report(&run, || {
            facts([
                ("epoch", run.epoch.to_string()),
                ("accepted", number(run.accepted)),
                ("refused", number(run.refused)),
                ("root", run.root.to_string()),
                ("ended", run.ended.to_owned()),
            ])
        })?;
        Ok((run.accepted > 0).into())
    }
}
