//! The flags that say which index to read.

use crate::cli::context::{Context, sources};
use anyhow::{Context as _, Result};
use slotwise::{Index, Ledger, State, read_state};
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

/// How a query gets its vector under a ranker's rules.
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
    fn state(&self) -> Result<State> {
        Ok(read_state(self.state.as_ref().context("give --ledger, or --state and --corpus")?)?)
    }

    #[cfg(feature = "server")]
    pub(crate) fn open(&self, context: &Context) -> Result<Index> {
        if let Some(folder) = &self.ledger {
            return Ok(Index::following(Ledger::open(folder)?)?);
        }
        let state = self.state()?;
        Ok(Index::new(context.corpus(&self.corpus)?, state))
    }

    /// For a command that ends after its answer, and so need not check all of an index file.
    pub(crate) fn open_at_once(&self, context: &Context) -> Result<Index> {
        Ok(match &self.ledger {
            Some(folder) => Index::following_at_once(Ledger::open(folder)?)?,
            None => Index::at_once(&sources(&self.corpus), self.state()?, &context.input())?,
        })
    }
}
