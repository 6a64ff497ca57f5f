//! `slotwise epoch revert`.

use super::epoch::Folder;
use crate::context::{Conclusion, Context};
use crate::text::{known_facts, number};
use anyhow::{Context as _, Result};
use slotwise::{Address, EntryHash, RevertTarget};

/// Take accepted patches out of the live state, and their credit with them
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise epoch revert --ledger ledger \
--miner 0x00000000000000000000000000000000000000a1 --reason \"buried a true memory\"\n
Each word that they changed goes back to what it was before. A later patch that changed the
same word loses that word, and keeps its other words and its credit.")]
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
        let later = Vec::from_iter(done.overwritten.iter().map(u64::to_string)).join(", ");
        context.report(&done, || {
            known_facts([
                ("patches reverted", Some(number(done.patches.len()))),
                ("words put back", Some(number(done.words))),
                ("later entries that lost words", Some(later).filter(|later| !later.is_empty())),
                ("root", Some(done.root.to_string())),
                ("head", Some(done.head.to_string())),
            ])
        })
    }
}
