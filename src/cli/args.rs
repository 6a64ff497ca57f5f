//! The list of commands. Each one's own flags stand beside its code.

use crate::cli::commands::*;
use crate::cli::context::{Conclusion, Context};
use clap::{CommandFactory, Parser, Subcommand};
use std::io::Write;

const GLOBAL: &str = "Global options";

/// A long-term memory for AI agents, and a toolkit to mine and validate the CoreTex memory index
#[derive(Parser)]
#[command(
    name = "slotwise",
    version,
    max_term_width = 100,
    after_help = "\
Example:
  slotwise demo

Exit status: 0 done, accepted or matching; 1 refused or not matching; 2 bad usage or input."
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
    /// Print JSON instead of text for people
    #[arg(long, global = true, help_heading = GLOBAL)]
    pub(crate) json: bool,
    /// Worker threads; results do not depend on it [default: one for each core]
    #[arg(long, global = true, help_heading = GLOBAL, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub(crate) threads: Option<u16>,
    /// The most bytes in a corpus, after decompression [default: 8 GiB]
    #[arg(long, global = true, help_heading = GLOBAL, value_name = "N")]
    pub(crate) max_bytes: Option<u64>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    Demo(demo::Args),
    #[cfg(feature = "memory")]
    /// Keep an agent's memories in one file: remember, recall, correct and forget
    #[command(
        subcommand,
        after_help = "Example:\n  slotwise memory remember \"I take oat milk.\" --store memory.db"
    )]
    Memory(Box<memory::Command>),
    /// Compute roots of, inspect, compare, generate and prove corpora
    #[command(subcommand, after_help = "Example:\n  slotwise corpus root corpus.jsonl")]
    Corpus(corpus::Command),
    /// Create, convert, show, compare and prove states
    #[command(subcommand, after_help = "Example:\n  slotwise state show genesis")]
    State(state::Command),
    /// Decode and apply patches
    #[command(subcommand, after_help = "Example:\n  slotwise patch show run/patches.hex")]
    Patch(patch::Command),
    /// Commit to a secret, derive shard ids and list a shard
    #[command(subcommand, after_help = "Example:\n  slotwise shard commit --secret-file secret")]
    Shard(shard::Command),
    Verify(verify::Args),
    Score(score::Args),
    Validate(validate::Args),
    Mine(mine::Args),
    Compare(compare::Args),
    Experiment(experiment::Args),
    /// Convert a data set or an export into memories and probes
    #[command(subcommand, after_help = "Example:\n  slotwise import beir scifact --out data")]
    Import(import::Command),
    #[cfg(feature = "embed")]
    Embed(embed::Args),
    /// Split probes into visible and hidden ones, prune them, or write their labels
    #[command(
        subcommand,
        after_help = "Example:\n  slotwise probes qrels data/probes.jsonl > qrels.txt"
    )]
    Probes(probes::Command),
    Recall(recall::Args),
    Explain(explain::Args),
    #[cfg(feature = "server")]
    Mcp(mcp::Args),
    #[cfg(feature = "memory")]
    Proxy(proxy::Args),
    #[cfg(feature = "memory")]
    Connect(connect::Args),
    #[cfg(feature = "memory")]
    Hook(hook::Args),
    Forget(forget::Args),
    Report(report::Args),
    /// Run an epoch on a ledger, or merge a batch
    #[command(subcommand, after_help = "Example:\n  slotwise epoch status --ledger ledger")]
    Epoch(epoch::Command),
    Audit(audit::Args),
    #[cfg(feature = "server")]
    Serve(serve::Args),
    /// Make a miner's or a validator's key, or give its address
    #[command(subcommand, after_help = "Example:\n  slotwise key new -o miner.key")]
    Key(key::Command),
    /// Check what happened on chain
    #[command(subcommand, after_help = "Example:\n  slotwise chain replay --logs logs.json")]
    Chain(chain::Command),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  slotwise completions bash > slotwise.bash")]
    Completions {
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub(crate) fn run(self, context: &mut Context) -> anyhow::Result<Conclusion> {
        match self {
            Self::Demo(args) => args.run(context),
            #[cfg(feature = "memory")]
            Self::Memory(command) => command.run(context),
            Self::Corpus(command) => command.run(context),
            Self::State(command) => command.run(context),
            Self::Patch(command) => command.run(context),
            Self::Shard(command) => command.run(context),
            Self::Verify(args) => args.run(context),
            Self::Score(args) => args.run(context),
            Self::Validate(args) => args.run(context),
            Self::Mine(args) => args.run(context),
            Self::Compare(args) => args.run(context),
            Self::Experiment(args) => args.run(context),
            Self::Import(command) => command.run(context),
            #[cfg(feature = "embed")]
            Self::Embed(args) => args.run(context),
            Self::Probes(command) => command.run(context),
            Self::Recall(args) => args.run(context),
            Self::Explain(args) => args.run(context),
            #[cfg(feature = "memory")]
            Self::Proxy(args) => args.run(context),
            #[cfg(feature = "server")]
            Self::Mcp(args) => args.run(context),
            #[cfg(feature = "memory")]
            Self::Connect(args) => args.run(context),
            #[cfg(feature = "memory")]
            Self::Hook(args) => args.run(context),
            Self::Forget(args) => args.run(context),
            Self::Report(args) => args.run(context),
            Self::Epoch(command) => command.run(context),
            Self::Audit(args) => args.run(context),
            #[cfg(feature = "server")]
            Self::Serve(args) => args.run(context),
            Self::Key(command) => command.run(context),
            Self::Chain(command) => command.run(context),
            Self::Completions { shell } => {
                // The generator panics if its writer fails, as a closed pipe would make it.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "slotwise", &mut script);
                context.write_all(&script)?;
                Ok(Conclusion::Yes)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_examples(command: &clap::Command) {
        let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
        let examples: Vec<_> =
            help.lines().filter(|line| line.starts_with("  slotwise ")).collect();
        assert!(!examples.is_empty(), "`{}` has no example", command.get_name());
        for example in examples {
            let command = example.split(" > ").next().unwrap();
            // Every second piece stood in quotes.
            let words = command.split('"').enumerate().flat_map(|(place, piece)| match place % 2 {
                0 => piece.split_whitespace().collect(),
                _ => vec![piece],
            });
            assert_eq!(Cli::try_parse_from(words).err().map(|e| e.to_string()), None, "{example}");
        }
        command.get_subcommands().for_each(check_examples);
    }

    #[test]
    fn every_command_stands_under_one_heading() {
        let grouped = Vec::from_iter(crate::cli::help::GROUPS.iter().flat_map(|group| group.1));
        for command in Cli::command().get_subcommands() {
            let name = command.get_name();
            assert_eq!(grouped.iter().filter(|other| ***other == name).count(), 1, "{name}");
        }
    }

    #[test]
    fn every_command_has_an_example_that_parses() {
        check_examples(&Cli::command());
    }
}
