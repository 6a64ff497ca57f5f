//! The flags that say which index to read.

use crate::context::Context;
use crate::read;
use anyhow::Result;
use slotwise_reader::{Library, Reader};
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Index {
    /// A state file (packed, hex or JSON), or the word `genesis`
    #[arg(long)]
    state: PathBuf,
    /// A file or folder of records; repeat it for more
    #[arg(long, required = true, value_name = "PATH")]
    corpus: Vec<PathBuf>,
}

impl Index {
    pub(crate) fn reader(&self, context: &Context) -> Result<Reader> {
        let state = read::state(&self.state)?;
        let library = Library::new(context.corpus(&self.corpus)?.memories().clone());
        Ok(Reader::new(library, state.words(), &[]))
    }
}
