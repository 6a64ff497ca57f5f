//! `slotwise mcp`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::index::{IndexArgs, ModelArgs};
use crate::cli::store::{IfAbsent, StoreArgs};
use anyhow::Result;
use slotwise::memory::{DEFAULT_SCOPE, Role};
use slotwise::{Tools, serve_memory_stdio};
use std::path::PathBuf;

/// Give an agent a store or an index, as an MCP server on standard input and output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise mcp --store memory.db --scope alex
  slotwise mcp --ledger ledger --scope alex --feedback feedback.jsonl")]
#[command(mut_arg("state", |arg| arg.required_unless_present("store")))]
#[command(mut_arg("corpus", |arg| arg.required_unless_present("store")))]
#[command(mut_arg("model", |arg| arg.help("With --store, the encoder of a new store, or `none` for words alone. Otherwise a copy of the memories' model")))]
pub(crate) struct Args {
    /// A store's file, which is made if it is absent. The agent can write to it
    #[arg(long, value_name = "FILE", conflicts_with_all = ["ledger", "state", "corpus", "feedback", "words_only"])]
    store: Option<PathBuf>,
    /// The most that the agent may claim to be: user, tool or assistant [default: user]
    #[arg(long, value_name = "ROLE", conflicts_with_all = ["ledger", "state", "corpus"])]
    max_role: Option<Role>,
    #[command(flatten)]
    index: IndexArgs,
    #[command(flatten)]
    model: ModelArgs,
    /// Answer for this scope and no other
    #[arg(long)]
    scope: Option<String>,
    /// Offer a `feedback` tool, which keeps probes in this file for the next `mine`
    #[arg(long, value_name = "FILE")]
    feedback: Option<PathBuf>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        if let Some(store) = self.store {
            let store = StoreArgs { store, model: self.model.model }.open(IfAbsent::Create)?;
            let scope = store.scope(self.scope.as_deref().unwrap_or(DEFAULT_SCOPE))?;
            store.prepare()?;
            serve_memory_stdio(scope.capped_at(self.max_role.unwrap_or(Role::User)))?;
            return Ok(Conclusion::Yes);
        }
        let index = self.model.apply(self.index.open(context)?);
        index.prepare()?;
        self.scope.as_deref().map_or(Ok(()), |scope| index.check_scope(Some(scope)))?;
        Tools::new(index, self.scope, self.feedback.as_deref())?.serve_stdio()?;
        Ok(Conclusion::Yes)
    }
}
