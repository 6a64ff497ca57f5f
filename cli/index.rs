//! The flags that say which index to read.

use crate::context::Context;
use anyhow::{Context as _, Result};
use slotwise::{Index, Ledger, read_state};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct IndexArgs {
    /// Read through a ledger's live state, leaving out what it has forgotten
    #[arg(long, value_name = "DIR", conflicts_with_all = ["state", "corpus"])]
    ledger: Option<PathBuf>,
    /// A state file (packed, hex or JSON), or the word `genesis`
    #[arg(long, required_unless_present = "ledger")]
    state: Option<PathBuf>,
    /// A file or folder of records; repeat it for more
    #[arg(long, required_unless_present = "ledger", value_name = "PATH")]
    corpus: Vec<PathBuf>,
}

impl IndexArgs {
    pub(crate) fn open(&self, context: &Context) -> Result<Index> {
        if let Some(folder) = &self.ledger {
            return Ok(Index::following(Ledger::open(folder)?)?);
        }
        let state =
            read_state(self.state.as_ref().context("give --ledger, or --state and --corpus")?)?;
        Ok(Index::new(context.corpus(&self.corpus)?, state))
    }
}
