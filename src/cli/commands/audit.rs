//! `slotwise audit`.

use crate::cli::context::{Conclusion, Context, sources, spinner};
use crate::cli::text::{known_facts, number};
use anyhow::{Context as _, Result};
use slotwise::{Address, AuditOptions, EntryHash, Ledger, audit_export};
use std::path::PathBuf;

/// Check a history, scoring every submission again
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  slotwise audit export.jsonl --corpus memories.jsonl --probes hidden.jsonl
  slotwise audit --ledger ledger"
)]
pub(crate) struct Args {
    /// The output of `epoch export`
    #[arg(required_unless_present = "ledger", requires = "corpus")]
    export: Option<PathBuf>,
    /// Audit this ledger from its own copies of the data instead
    #[arg(long, value_name = "DIR", conflicts_with_all = ["export", "corpus", "probes"])]
    ledger: Option<PathBuf>,
    /// A file or folder of records; repeat it for every epoch's. They are matched by root
    #[arg(long, value_name = "PATH")]
    corpus: Vec<PathBuf>,
    /// An epoch's hidden probes; repeat it for every epoch's. The visible ones are in the export
    #[arg(long, value_name = "FILE", alias = "visible-probes")]
    probes: Vec<PathBuf>,
    /// Score this epoch alone, with only its data. The whole chain is still checked
    #[arg(long, value_name = "N")]
    epoch: Option<u64>,
    /// A receipt's entry hash, which the history must hold
    #[arg(long, value_name = "HASH")]
    head: Option<EntryHash>,
    /// The validator that must have signed it
    #[arg(long, value_name = "ADDRESS")]
    signer: Option<Address>,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let working = spinner().with_message("auditing");
        working.enable_steady_tick(std::time::Duration::from_millis(200));
        let found = match (&self.export, &self.ledger) {
            (Some(path), _) => {
                let mut options = AuditOptions::default();
                options.corpora = sources(&self.corpus);
                options.probes = sources(&self.probes);
                options.head = self.head;
                options.signer = self.signer;
                options.epoch = self.epoch;
                audit_export(path, &options, &context.input())?
            }
            (None, folder) => {
                let ledger = Ledger::open(folder.as_ref().context("give an export or --ledger")?)?;
                match self.epoch {
                    Some(epoch) => ledger.audit_epoch(epoch, self.head, self.signer)?,
                    None => ledger.audit(self.head, self.signer)?,
                }
            }
        };
        drop(working);
        context.report(&found, || {
            let verdict = found
                .fault
                .as_ref()
                .map_or("ok".to_owned(), |f| format!("FAILED at entry {}: {}", f.entry, f.reason));
            let rows = [
                ("audit", Some(verdict)),
                (
                    "entries",
                    Some(format!(
                        "{} sound, with {} submissions scored again",
                        number(found.entries),
                        number(found.scored)
                    )),
                ),
                (
                    "not scored",
                    (found.unscored > 0).then(|| {
                        format!(
                            "{} submissions, whose secret is not revealed",
                            number(found.unscored)
                        )
                    }),
                ),
                ("signed by miners", (found.signed > 0).then(|| number(found.signed))),
                ("root", found.root.map(|root| root.to_string())),
                ("head", found.head.map(|head| head.to_string())),
                ("signer", found.signer.map(|signer| signer.to_string())),
            ];
            known_facts(rows)
        })?;
        Ok(found.ok.into())
    }
}
