//! `slotwise chain`.

use super::STATE_HELP;
use crate::context::{Conclusion, Context, progress, warn};
use crate::text::facts;
use crate::{read, write};
use anyhow::{Context as _, Result};
use serde_json::json;
use slotwise_ledger::chain::{Fault, Layout, Log, replay};
use slotwise_service::fetch_logs;
use slotwise_shards::Address;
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

fn describe(fault: &Fault) -> String {
    format!("epoch {}, {}: {}", fault.epoch, fault.log, fault.reason)
}

impl Command {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let Self::Replay(args) = self;
        let start = read::state(&args.state)?;
        let (logs, origin) = match (&args.logs, &args.rpc) {
            (Some(path), _) => (
                Log::parse_all(&read::text(path, &context.input())?).map_err(anyhow::Error::from),
                path.display().to_string(),
            ),
            (None, url) => {
                let (bar, blocks) = (
                    progress(0, "blocks"),
                    args.from_block.unwrap_or(0)..=args.to_block.unwrap_or(u64::MAX),
                );
                let show = |done, total| (bar.set_length(total), bar.set_position(done)).0;
                (
                    fetch_logs(url.as_deref().unwrap_or_default(), args.address, blocks, show)
                        .map_err(Into::into),
                    "--rpc".to_owned(),
                )
            }
        };
        let found = logs
            .and_then(|logs| Ok(replay(logs, start, args.address, args.layout)?))
            .context(origin)?;
        found.warnings.iter().for_each(|fault| warn(&describe(fault)));
        let mut value = json!({
            "ok": found.fault.is_none(), "root": found.state.root(), "layout": found.layout, "last_epoch": found.last_epoch,
            "finalized": found.finalized, "reverted": found.reverted, "warnings": found.warnings,
        });
        match (&found.fault, &args.output) {
            (Some(fault), _) => {
                (value["epoch"], value["log"], value["reason"]) =
                    (json!(fault.epoch), json!(fault.log), json!(fault.reason))
            }
            (None, Some(path)) => write::file(path, &found.state.words().pack())?,
            (None, None) => {}
        }
        context.report(&value, || {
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
        Ok(found.fault.is_none().into())
    }
}
