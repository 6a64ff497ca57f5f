//! `slotwise mcp`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::index::{IndexArgs, ModelArgs};
#[cfg(feature = "memory")]
use crate::cli::store::{IfAbsent, StoreArgs};
use anyhow::Result;
use slotwise::Tools;
#[cfg(feature = "memory")]
use slotwise::{memory::DEFAULT_SCOPE, memory::Role, memory::Store, serve_memory_stdio_with};
use std::path::PathBuf;

/// Give an agent a store or an index, as an MCP server on standard input and output
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise mcp --store memory.db --scope alex
  slotwise mcp --ledger ledger --scope alex --feedback feedback.jsonl")]
#[cfg_attr(feature = "memory", command(mut_arg("state", |arg| arg.required_unless_present("store"))))]
#[cfg_attr(feature = "memory", command(mut_arg("corpus", |arg| arg.required_unless_present("store"))))]
#[cfg_attr(feature = "memory", command(mut_arg("model", |arg| arg.help("With --store, the encoder of a new store, or `none` for words alone. Otherwise a copy of the memories' model"))))]
pub(crate) struct Args {
    #[cfg(feature = "memory")]
    /// A store's file or postgres:// URL. The store is made if it is absent, and the agent can write to it
    #[arg(long, value_name = "FILE|URL", conflicts_with_all = ["ledger", "state", "corpus", "feedback", "words_only"])]
    store: Option<PathBuf>,
    #[cfg(feature = "memory")]
    /// The most that the agent may claim to be: user, tool or assistant [default: user]
    #[arg(long, value_name = "ROLE", conflicts_with_all = ["ledger", "state", "corpus"])]
    max_role: Option<Role>,
    #[cfg(feature = "memory")]
    /// The agent's name, which goes on each write and decides what it may read
    #[arg(long, value_name = "NAME", conflicts_with_all = ["ledger", "state", "corpus"])]
    agent: Option<String>,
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
        #[cfg(feature = "memory")]
        if let Some(store) = self.store {
            let file = StoreArgs { store, model: self.model.model };
            let options = file.options(IfAbsent::Create);
            serve_memory_stdio_with(move || {
                let store = Store::open(&file.store, &options)?;
                let scope = store.scope(self.scope.as_deref().unwrap_or(DEFAULT_SCOPE))?;
                let scope = scope.as_agent_if_named(self.agent.as_deref())?;
                store.prepare().map(|()| scope.capped_at(self.max_role.unwrap_or(Role::User)))
            })?;
            return Ok(Conclusion::Yes);
        }
        let index = self.model.apply(self.index.open(context)?);
        index.prepare()?;
        if self.scope.is_some() {
            index.check_scope(self.scope.as_deref())?;
        }
        Tools::new(index, self.scope, self.feedback.as_deref())?.serve_stdio()?;
        Ok(Conclusion::Yes)
    }
}
