//! `slotwise chain`.

use super::STATE_HELP;
use crate::context::{Conclusion, Context, progress};
use crate::text::facts;
use anyhow::Result;
use slotwise::{Address, Layout, LogSource, ReplayFault, ReplayOptions, read_state, replay_chain};
use std::path::PathBuf;

fn layout(name: &str) -> Result<Layout, &'static str> {
    [("v0", Layout::V0), ("r5", Layout::R5)]
        .into_iter()
        .find(|known| known.0 == name)
        .map(|known| known.1)
        .ok_or("use v0 or r5")
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Replay a registry contract's logs, checking every hash and root
    #[command(after_help = "Example:\n  slotwise chain replay --logs logs.json -o state.bin")]
    Replay(Replay),
}

#[derive(clap::Args)]
pub(crate) struct Replay {
    /// The output of eth_getLogs
    #[arg(long, value_name = "FILE", required_unless_present = "rpc", conflicts_with_all = ["rpc", "from_block", "to_block"])]
    logs: Option<PathBuf>,
    /// A JSON-RPC node to fetch the logs from
    #[arg(long, value_name = "URL")]
    rpc: Option<String>,
    /// The first block to fetch [default: 0]
    #[arg(long, value_name = "N")]
    from_block: Option<u64>,
    /// The last block to fetch [default: the newest]
    #[arg(long, value_name = "N")]
    to_block: Option<u64>,
    /// The contract, if the logs are of several
    #[arg(long)]
    address: Option<Address>,
    /// v0 or r5 [default: that of the events]
    #[arg(long, value_parser = layout)]
    layout: Option<Layout>,
    #[arg(long, default_value = "genesis", help = STATE_HELP)]
    state: PathBuf,
    /// Write the final state here, if the replay succeeds
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn describe(fault: &ReplayFault) -> String {
    format!("epoch {}, {}: {}", fault.epoch, fault.log, fault.reason)
}

impl Command {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let Self::Replay(args) = self;
        let mut options = ReplayOptions::default();
        (options.state, options.address, options.layout) =
            (Some(read_state(&args.state)?), args.address, args.layout);
        let blocks = args.from_block.unwrap_or(0)..=args.to_block.unwrap_or(u64::MAX);
        let logs = match args.logs {
            Some(path) => LogSource::File(path.into()),
            None => LogSource::Node(args.rpc.unwrap_or_default(), blocks),
        };
        let bar = progress(0, "blocks");
        let show = |done, total| (bar.set_length(total), bar.set_position(done)).0;
        let found = replay_chain(&logs, options, &context.input(), show)?;
        drop(bar);
        found.warnings.iter().for_each(|fault| tracing::warn!("{}", describe(fault)));
        context.make_way_for(args.output.as_deref());
        context.write_state(args.output.as_deref().filter(|_| found.ok), &found.state)?;
        context.report(&found, || {
            let verdict = found
                .fault
                .as_ref()
                .map_or("ok".to_owned(), |fault| format!("FAILED in {}", describe(fault)));
            let last = format!(
                "{} ({})",
                found.last_epoch,
                if found.finalized { "finalized" } else { "not finalized" }
            );
            let mut rows = vec![
                ("replay", verdict),
                ("root", found.state.root().to_string()),
                ("last epoch", last),
            ];
            rows.extend(found.reverted.iter().map(|epoch| ("reverted", format!("epoch {epoch}"))));
            facts(rows)
        })?;
        Ok(found.ok.into())
    }
}
