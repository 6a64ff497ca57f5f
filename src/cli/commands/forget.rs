//! `slotwise forget`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::ledger::Folder;
use crate::cli::text::facts;
use anyhow::Result;
use serde_json::json;

/// Withhold a memory from every reader of a ledger, for good
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  slotwise forget note-08a --ledger ledger --reason \"Priya asked\"\n
Miners no longer get the text, and later epochs leave it out. It stays in the ledger's folder,
for audits of the epochs that had it."
)]
pub(crate) struct Args {
    /// The memory's id
    id: String,
    #[command(flatten)]
    folder: Folder,
    /// Why. It is published in exports, with any quotation of the memory taken out
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let status = self.folder.open()?.forget(&self.id, &self.reason)?;
        context.report(&json!({"id": self.id, "root": status.root, "head": status.head}), || {
            let note = "it is withheld from readers, but not erased from the committed corpus";
            facts([
                ("forgotten", self.id.clone()),
                ("root", status.root.to_string()),
                ("note", note.to_owned()),
            ])
        })
    }
}
