//! `slotwise mine --server`.

use crate::context::{Conclusion, Context, spinner};
use crate::interrupt;
use crate::search::Search;
use crate::text::{facts, number};
use anyhow::{Context as _, Result};
use slotwise::{Address, Notice, Remote, read_key};
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
#[command(next_help_heading = "Mining against a server")]
pub(super) struct RemoteArgs {
    /// Fetch everything from this server, and submit to it
    #[arg(long, value_name = "URL", requires = "miner", conflicts_with_all = ["out", "state", "Scoring"])]
    server: Option<String>,
    /// Who gets the credit
    #[arg(long, value_name = "ADDRESS", requires = "server")]
    miner: Option<Address>,
    /// The miner's private key, as 32 bytes or hex, to sign with
    #[arg(long, value_name = "FILE", requires = "server")]
    key_file: Option<PathBuf>,
    /// Seconds to wait for a server that has gone away [default: 60]
    #[arg(long, value_name = "S", requires = "server")]
    patience: Option<u32>,
}

impl RemoteArgs {
    pub(super) fn run(&self, context: &mut Context, search: &Search) -> Result<Conclusion> {
        let (url, miner) =
            self.server.as_ref().zip(self.miner).context("give --out, or --server and --miner")?;
        let remote = Remote::new(url, miner, self.key_file.as_ref().map(read_key).transpose()?)?;
        let remote = self
            .patience
            .map(|seconds| Duration::from_secs(seconds.into()))
            .into_iter()
            .fold(remote, Remote::with_patience);
        let bar = spinner();
        let tell = |notice| match notice {
            Notice::Waiting(why) => tracing::warn!("{why}; waiting"),
            Notice::Judged(run) => {
                bar.set_message(format!("{} accepted, {} refused", run.accepted, run.refused))
            }
            _ => {}
        };
        interrupt::ask_first();
        let run = search
            .run(Instant::now(), |options| remote.mine(options, &interrupt::requested, &tell))?;
        drop(bar);
        context.report(&run, || {
            facts([
                ("epoch", run.epoch.to_string()),
                ("accepted", number(run.accepted)),
                ("refused", number(run.refused)),
                ("root", run.root.to_string()),
                ("ended", run.ended.to_owned()),
            ])
        })
    }
}
