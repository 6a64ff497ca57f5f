//! `slotwise chain`.

use crate::cli::context::{Conclusion, Context, progress};
use crate::cli::search::seconds;
use crate::cli::text::{heading, known_facts, number, table};
use anyhow::Result;
use slotwise::layers::chain::Error::NoWords;
use slotwise::{
    Address, LastBlock, Layout, LogSource, NodeOptions, ReplayFault, ReplayOptions, Replayed,
    read_state, replay_chain,
};
use std::path::PathBuf;
use std::time::Duration;

fn layout(name: &str) -> Result<Layout, &'static str> {
    let known = [("v0", Layout::V0), ("r5", Layout::R5), ("v5", Layout::V5)];
    known.into_iter().find(|known| known.0 == name).map(|known| known.1).ok_or("use v5, r5 or v0")
}

fn last_block(text: &str) -> Result<LastBlock, &'static str> {
    match text {
        "finalized" => Ok(LastBlock::Finalized),
        "latest" => Ok(LastBlock::Newest),
        _ => text
            .parse()
            .map(LastBlock::Number)
            .or(Err("give a block's number, finalized or latest")),
    }
}

fn default_cache() -> Option<PathBuf> {
    let chosen =
        std::env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    Some(chosen.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("slotwise/logs"))
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Replay a registry contract's logs, checking every hash and root
    #[command(after_help = "Example:\n  slotwise chain replay --logs logs.json -o state.bin
  slotwise chain replay --layout v5 --rpc https://node.example --objects objects")]
    Replay(Replay),
}

#[derive(clap::Args)]
pub(crate) struct Replay {
    /// The output of eth_getLogs
    #[arg(long, value_name = "FILE", required_unless_present = "rpc", conflicts_with_all = ["rpc", "from_block", "to_block", "timeout", "cache"])]
    logs: Option<PathBuf>,
    /// A JSON-RPC node to fetch the logs from
    #[arg(long, value_name = "URL")]
    rpc: Option<String>,
    /// The first block to fetch [default: that of a known contract, or else 0]
    #[arg(long, value_name = "N")]
    from_block: Option<u64>,
    /// The last block to fetch: a number, finalized or latest [default: finalized under v5, or else latest]
    #[arg(long, value_name = "BLOCK", value_parser = last_block)]
    to_block: Option<LastBlock>,
    /// Ask for fewer blocks if the node is silent for this many seconds [default: 30]
    #[arg(long, value_name = "S", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Where an unfinished fetch keeps its pages [default: ~/.cache/slotwise/logs]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
    /// The contract, if the logs are of several
    #[arg(long)]
    address: Option<Address>,
    /// v5, or the retired r5 or v0 [default: that of the events; from a node, v5 must be named]
    #[arg(long, value_parser = layout)]
    layout: Option<Layout>,
    /// Under v5, a folder of objects named by their roots, from which each root is rebuilt
    #[arg(long, value_name = "DIR")]
    objects: Option<PathBuf>,
    /// The state to start from [default: genesis, or all zeros if the first log names that]
    #[arg(long)]
    state: Option<PathBuf>,
    /// Write the final state here, if the replay succeeds
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn describe(fault: &ReplayFault) -> String {
    format!("epoch {}, {}: {}", fault.epoch, fault.log, fault.reason)
}

fn to_text(found: &Replayed) -> String {
    let verdict = match &found.fault {
        Some(fault) => format!("FAILED in {}", describe(fault)),
        None if found.root_rebuilt => "ok".to_owned(),
        None => "the logs follow one another, but the root is NOT CHECKED".to_owned(),
    };
    let last = format!(
        "{} ({})",
        found.last_epoch,
        if found.finalized { "finalized" } else { "not finalized" }
    );
    let rows = [
        ("replay", Some(verdict)),
        (if found.root_rebuilt { "root" } else { "logged root" }, Some(found.root.to_string())),
        ("last epoch", Some(last)),
        ("last block", found.last_block.map(number)),
        ("advances", found.advances.map(number)),
        (
            "admissions",
            found
                .experimental_admissions
                .map(|count| format!("{} checked (experimental)", number(count))),
        ),
    ];
    let reverted = found.reverted.iter().map(|epoch| ("reverted", Some(format!("epoch {epoch}"))));
    let unchecked =
        heading("Not checked") + &table([""], found.unchecked.iter().map(|what| [what.clone()]));
    known_facts(rows.into_iter().chain(reverted))
        + if found.unchecked.is_empty() { "" } else { &unchecked }
}

impl Command {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let Self::Replay(args) = self;
        let mut options = ReplayOptions::default();
        options.state = args.state.map(read_state).transpose()?;
        options.address = args.address;
        options.layout = args.layout;
        options.objects = args.objects;
        let mut node = NodeOptions::new(args.rpc.unwrap_or_default());
        node.from_block = args.from_block;
        node.to_block = args.to_block;
        node.timeout = args.timeout.unwrap_or(node.timeout);
        node.cache = args.cache.or_else(default_cache);
        let logs = args.logs.map_or(LogSource::Node(node), |path| LogSource::File(path.into()));
        let bar = progress(0, "blocks");
        let show = |done, total| (bar.set_length(total), bar.set_position(done)).0;
        let found = replay_chain(&logs, options, &context.input(), show)?;
        drop(bar);
        for fault in found.warnings.iter() {
            tracing::warn!("{}", describe(fault));
        }
        context.make_way_for(args.output.as_deref());
        if let Some(path) = args.output.as_deref().filter(|_| found.ok) {
            context.write_state(
                Some(path),
                found.state.as_ref().ok_or(slotwise::Error::Chain(NoWords))?,
            )?;
        }
        context.report(&found, || to_text(&found))?;
        Ok(found.ok.into())
    }
}
