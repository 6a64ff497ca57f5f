//! `slotwise hook`.

use crate::cli::context::{Conclusion, Context};
use anyhow::Result;
use slotwise::memory::DEFAULT_SCOPE;
use slotwise_connect::{Client, answer_hook, default_store};
use std::path::PathBuf;

/// Answer one of Claude Code's hooks, from standard input; `connect` sets this up
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise hook --store memory.db

It fails with status 1 and never 2, which would block the user's prompt.")]
pub(crate) struct Args {
    /// The store's file, or a postgres:// URL [default: slotwise/memory.db in your data folder]
    #[arg(long, value_name = "FILE|URL")]
    store: Option<PathBuf>,
    /// Whose memories
    #[arg(long, default_value = DEFAULT_SCOPE)]
    scope: String,
    /// The agent's name, which goes on each write and decides what it may read
    #[arg(long, value_name = "NAME", default_value = Client::ClaudeCode.name())]
    agent: String,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let store = self.store.map_or_else(default_store, Ok)?;
        let reply = answer_hook(std::io::stdin(), store, self.scope, self.agent);
        // A fetch that ran past the deadline leaves no unfinished file.
        drop(slotwise_io::abandon_drafts());
        context.json_line(&reply?)?;
        Ok(Conclusion::Yes)
    }
}
