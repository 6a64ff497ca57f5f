//! The flag that says which ledger to open.

use anyhow::Result;
use slotwise::Ledger;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(crate) struct Folder {
    /// The ledger's folder
    #[arg(long, value_name = "DIR")]
    pub(crate) ledger: PathBuf,
}

impl Folder {
    pub(crate) fn open(&self) -> Result<Ledger> {
        Ok(Ledger::open(&self.ledger)?)
    }
}
