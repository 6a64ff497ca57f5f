//! The flags that say which index to read.

use crate::cli::context::{Context, sources};
use anyhow::{Context as _, Result};
use slotwise::{Index, Ledger, read_state};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct IndexArgs {
    /// Read through a ledger's live state, leaving out what it has forgotten
    #[arg(long, value_name = "DIR", conflicts_with_all = ["state", "corpus"])]
    ledger: Option<PathBuf>,
    /// A state file (packed, hex or JSON), or the word `genesis` or `starter`
    #[arg(long, required_unless_present = "ledger")]
    state: Option<PathBuf>,
    /// A file or folder of records; repeat it for more
    #[arg(long, required_unless_present = "ledger", value_name = "PATH")]
    corpus: Vec<PathBuf>,
}

/// How a query gets its vector under `recall-v2`.
#[derive(clap::Args)]
pub(crate) struct ModelArgs {
    /// Embed queries with this copy of the memories' model [default: the one that they name]
    #[arg(long, value_name = "NAME|FOLDER")]
    pub(crate) model: Option<String>,
    /// Read on words alone, with no model
    #[arg(long, conflicts_with = "model")]
    words_only: bool,
}

impl ModelArgs {
    pub(crate) fn apply(&self, index: Index) -> Index {
        match &self.model {
            Some(model) => index.with_model(model),
            None if self.words_only => index.on_words_alone(),
            None => index,
        }
    }
}

impl IndexArgs {
    pub(crate) fn open(&self, context: &Context) -> Result<Index> {
        if let Some(folder) = &self.ledger {
            return Ok(Index::following(Ledger::open(folder)?)?);
        }
        let state =
            read_state(self.state.as_ref().context("give --ledger, or --state and --corpus")?)?;
        Ok(Index::open(&sources(&self.corpus), state, &context.input())?)
    }
}
