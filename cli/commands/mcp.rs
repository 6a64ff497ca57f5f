//! `slotwise mcp`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::index::{IndexArgs, ModelArgs};
use anyhow::Result;
use slotwise::Tools;
use std::path::PathBuf;

/// Give an agent the index, as an MCP server on standard input and output
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  slotwise mcp --ledger ledger --scope alex --feedback feedback.jsonl"
)]
pub(crate) struct Args {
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
        let index = self.model.apply(self.index.open(context)?);
        index.prepare()?;
        self.scope.as_deref().map_or(Ok(()), |scope| index.check_scope(Some(scope)))?;
        Tools::new(index, self.scope, self.feedback.as_deref())?.serve_stdio()?;
        Ok(Conclusion::Yes)
    }
}
