//! `slotwise epoch revert`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::ledger::Folder;
use crate::cli::text::{facts, number};
use anyhow::{Context as _, Result};
use slotwise::{Address, EntryHash, RevertTarget};

/// Take accepted patches out of the live state, and their credit with them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise epoch revert --ledger ledger \
--miner 0x00000000000000000000000000000000000000a1 --reason \"buried a true memory\"\n
Each word that they changed goes back to what it was before. A later patch that changed the
same word loses that word, and keeps its other words and its credit. With no word left, it is
reverted too. In a contest a miner's patches go together, and the winner's take the whole pot.
First take the sender off the server's --allow list, or it will send more.")]
#[command(group(clap::ArgGroup::new("target").required(true)))]
pub(crate) struct Args {
    #[command(flatten)]
    folder: Folder,
    /// The patch whose entry has this hash, from any epoch
    #[arg(long, value_name = "HASH", group = "target")]
    entry: Option<EntryHash>,
    /// Every patch of this miner, from every epoch
    #[arg(long, value_name = "ADDRESS", group = "target")]
    miner: Option<Address>,
    /// Why. It is published in exports
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let target = self.entry.map(RevertTarget::Entry).or(self.miner.map(RevertTarget::Miner));
        let done =
            self.folder.open()?.revert(target.context("give --entry or --miner")?, &self.reason)?;
        let later = done.overwritten.iter();
        let later = later.map(|patch| ("lost some words", patch.entry.to_string()));
        context.report(&done, || {
            let own = [
                ("patches reverted", number(done.patches.len())),
                ("words put back", number(done.words)),
                ("root", done.root.to_string()),
                ("head", done.head.to_string()),
            ];
            facts(own.into_iter().chain(later))
        })
    }
}
