//! `slotwise explain`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::index::IndexArgs;
use crate::cli::text::{heading, known_facts, short, table};
use anyhow::Result;
use slotwise::CaseFile;

/// Show a memory's case file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise explain fact-01-old --ledger ledger")]
pub(crate) struct Args {
    /// The memory's id
    id: String,
    #[command(flatten)]
    index: IndexArgs,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let file = self.index.open_at_once(context)?.explain(&self.id, None)?;
        context.report(&file, || describe(&file))?;
        Ok((file.chain_holds != Some(false)).into())
    }
}

fn describe(file: &CaseFile) -> String {
    let holds = |holds: bool| if holds { "holds" } else { "DOES NOT HOLD" }.to_owned();
    let listed = |items: &[String], between| (!items.is_empty()).then(|| items.join(between));
    let in_ledger = file
        .admitted_in_ledger_epoch
        .map(|epoch| format!("; in the ledger since its epoch {epoch}"))
        .unwrap_or_default();
    let proof = file.proof.as_ref().map(|proof| holds(proof.verify(file.content_root.as_bytes())));
    let facts = known_facts([
        ("id", Some(file.id.clone())),
        ("text", Some(file.text.clone().unwrap_or("(withheld)".to_owned()))),
        ("status", Some(file.status.to_owned())),
        (
            "forgotten",
            file.forgotten
                .as_ref()
                .map(|order| format!("in epoch {}: {}", order.epoch, order.reason)),
        ),
        (
            "checksum",
            Some(file.checksum_holds.map_or("none: it has no slot of its own".to_owned(), holds)),
        ),
        ("authority", file.authority.map(|authority| authority.as_str().to_owned())),
        ("source", file.source.clone()),
        ("scope", file.scope.clone()),
        ("admitted", file.epoch.map(|epoch| format!("at epoch {epoch}{in_ledger}"))),
        (
            "the index",
            Some(listed(&file.index, "; ").map_or("says nothing about it".to_owned(), |facts| {
                format!("says that it {facts}")
            })),
        ),
        ("supersedes", listed(&file.supersedes, ", ")),
        ("superseded by", listed(&file.superseded_by, ", ")),
        (
            "inclusion proof",
            proof.map(|verdict| format!("{verdict} under the content root {}", file.content_root)),
        ),
        ("state root", Some(file.state_root.to_string())),
        ("ledger's chain", file.chain_holds.map(holds)),
    ]);
    let touches = file.patches.iter().map(|touch| {
        let changes = touch
            .learned
            .iter()
            .cloned()
            .chain(touch.unlearned.iter().map(|fact| format!("no longer: {fact}")))
            .chain(touch.reverted_by.map(|entry| format!("(reverted by entry {entry})")));
        [
            touch.epoch.to_string(),
            touch.entry.to_string(),
            touch.miner.to_string(),
            short(touch.patch_hash),
            Vec::from_iter(changes).join("; "),
        ]
    });
    if file.patches.is_empty() {
        facts
    } else {
        facts
            + &heading("Patches")
            + &table([">epoch", ">entry", "miner", "patch", "the index learned that it"], touches)
    }
}
