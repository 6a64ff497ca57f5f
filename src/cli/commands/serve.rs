//! `slotwise serve`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::ledger::Folder;
use crate::cli::{interrupt, listening};
use anyhow::{Context as _, Result};
use slotwise::{Schedule, Server, ServerSettings as Settings};
use std::net::SocketAddr;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

/// Serve a ledger to miners over HTTP
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise serve --ledger ledger --listen 127.0.0.1:8420
  slotwise serve --ledger ledger --epoch-length 24h --corpus memories.jsonl --pool pool.jsonl")]
pub(crate) struct Args {
    #[command(flatten)]
    folder: Folder,
    /// Host and port; port 0 takes a free one. Off loopback, submissions must be signed
    #[arg(long, value_name = "ADDR", value_parser = listening::address, default_value_t = Settings::default().listen)]
    listen: SocketAddr,
    /// Submissions a second for each miner; 0 for no limit
    #[arg(long, value_name = "N", default_value_t = Settings::default().rate)]
    rate: u32,
    /// Require signatures on loopback too, as behind a proxy
    #[arg(long)]
    require_signatures: bool,
    /// Take only signed submissions from the addresses in this file, one a line; in a contest,
    /// reads too. It may be edited while the server runs
    #[arg(long, value_name = "FILE")]
    allow: Option<PathBuf>,
    /// Let any address enter a contest. The best candidate then takes the whole pot
    #[arg(long, conflicts_with = "allow")]
    open: bool,
    /// The most submissions from one miner in an epoch [default: a contest's own cap, or none]
    #[arg(long, value_name = "N")]
    max_per_miner: Option<NonZeroU32>,
    #[command(flatten)]
    schedule: ScheduleArgs,
}

fn length(text: &str) -> Result<Duration> {
    let length = humantime::parse_duration(text).ok().filter(|length| !length.is_zero());
    length.context("give a time with its unit, such as 90s, 30m, 12h or 7d")
}

#[derive(clap::Args)]
#[command(next_help_heading = "Schedule (the files are read again for each epoch)")]
struct ScheduleArgs {
    /// Seal each epoch and open the next after this long, such as 30m, 12h or 7d
    #[arg(long, value_name = "TIME", value_parser = length)]
    epoch_length: Option<Duration>,
    /// A file or folder of records; repeat it for more [default: the last epoch's]
    #[arg(long, value_name = "PATH", requires = "epoch_length")]
    corpus: Vec<PathBuf>,
    /// Probes to draw fresh hidden ones from [default: the last epoch's, which pay nothing]
    #[arg(long, value_name = "FILE", requires = "epoch_length")]
    pool: Option<PathBuf>,
    /// How many to draw [default: as many as the live epoch has]
    #[arg(long, value_name = "N", requires = "pool")]
    hidden: Option<NonZeroUsize>,
    /// The probes that miners may see [default: the last epoch's]
    #[arg(long, value_name = "FILE", requires = "epoch_length")]
    visible_probes: Option<PathBuf>,
}

impl ScheduleArgs {
    fn schedule(self, context: &Context) -> Option<Schedule> {
        let mut schedule = Schedule::every(self.epoch_length?);
        schedule.corpus = self.corpus;
        schedule.pool = self.pool;
        schedule.hidden = self.hidden;
        schedule.visible_probes = self.visible_probes;
        schedule.max_bytes = context.max_bytes;
        Some(schedule)
    }
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let mut settings = Settings::default();
        settings.listen = self.listen;
        settings.rate = self.rate;
        settings.require_signatures = self.require_signatures;
        settings.open = self.open;
        settings.max_per_miner = self.max_per_miner;
        let mut server = Server::bind(self.folder.open()?, settings)?;
        if let Some(file) = self.allow {
            server = server.allowing(file)?;
        }
        if let Some(schedule) = self.schedule.schedule(context) {
            server = server.with_schedule(schedule)?;
        }
        server.check()?;
        listening::announce(context, server.address())?;
        server.run(interrupt::requested, listening::log)?;
        Ok(Conclusion::Yes)
    }
}
