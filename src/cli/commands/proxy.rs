//! `slotwise proxy`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::store::ScopeArgs;
use crate::cli::{interrupt, listening};
use anyhow::Result;
use slotwise::memory::DEFAULT_BUDGET;
use slotwise::{Proxy, ProxySettings};
use std::net::SocketAddr;

/// Give a chat client a memory: run this, and make it the client's base URL
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  slotwise proxy --store memory.db --upstream https://api.openai.com/v1"
)]
pub(crate) struct Args {
    /// The base URL that the client had
    #[arg(long, value_name = "URL")]
    upstream: String,
    /// A loopback address and port; port 0 takes a free one
    #[arg(long, value_name = "ADDR", value_parser = listening::address, default_value = "127.0.0.1:8422")]
    listen: SocketAddr,
    /// The size to bring a request down to
    #[arg(long, value_name = "TOKENS", default_value_t = DEFAULT_BUDGET)]
    budget: usize,
    /// Remember and write receipts, but change no request
    #[arg(long)]
    shadow: bool,
    #[command(flatten)]
    store: ScopeArgs,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let mut settings = ProxySettings::new(self.store.file.store, self.upstream);
        settings.model = self.store.file.model;
        settings.scope = self.store.scope;
        settings.listen = self.listen;
        settings.budget = self.budget;
        settings.shadow = self.shadow;
        let proxy = Proxy::bind(settings)?;
        listening::announce(context, proxy.address())?;
        proxy.run(interrupt::requested, listening::log)?;
        Ok(Conclusion::Yes)
    }
}
