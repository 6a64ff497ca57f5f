//! `slotwise memory ui`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::interrupt;
use crate::cli::store::{IfAbsent, ScopeArgs, own_by_default};
use anyhow::Result;
use serde_json::json;
use slotwise::MemoryPage;
use std::io::{IsTerminal, Write};

/// Open a page on which to search, settle, correct and forget memories
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise memory ui --store memory.db\n
It listens on this machine alone. Its address holds a token, which is new at each start.")]
#[command(mut_arg("store", own_by_default))]
pub(crate) struct Args {
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long)]
    port: Option<u16>,
    /// Only print the address. Otherwise, in a terminal, it also opens the browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    store: ScopeArgs,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let store = self.store.file.open(IfAbsent::Fail)?;
        let scope = self.store.within(&store)?;
        let mut page = MemoryPage::bind(store, scope, self.port.unwrap_or(0))?;
        interrupt::ask_first();
        let url = page.url();
        context.report(&json!({"address": page.address(), "url": url}), || {
            format!(
                "Your memories are at {url}\nKeep that address to yourself. Ctrl-C stops the page."
            )
        })?;
        context.flush()?;
        if !self.no_open
            && std::io::stdout().is_terminal()
            && let Err(cause) = page.open_browser()
        {
            tracing::warn!("no browser could be started ({cause}); open the address yourself");
        }
        page.run(interrupt::requested)?;
        Ok(Conclusion::Yes)
    }
}
