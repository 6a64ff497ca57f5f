//! `slotwise audit`.

use crate::context::{Conclusion, Context, spinner};
use crate::read;
use crate::text::{known_facts, number};
use anyhow::{Context as _, Result};
use slotwise_corpus::{ContentRoot, Corpus, Input, Probes, Source};
use slotwise_ledger::{EntryHash, Error, Evidence, Ledger, audit};
use slotwise_shards::Address;
use std::path::PathBuf;
use std::sync::Arc;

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
    /// A receipt's entry hash, which the history must hold
    #[arg(long, value_name = "HASH")]
    head: Option<EntryHash>,
    /// The validator that must have signed it
    #[arg(long, value_name = "ADDRESS")]
    signer: Option<Address>,
}

struct Given {
    corpus: Vec<Source>,
    probes: Vec<Source>,
    input: Input,
}

/// The first candidate that has the root. Failing that, the first fault in reading one.
fn matching<T>(
    candidates: impl Iterator<Item = slotwise_corpus::Result<T>>,
    has_root: impl Fn(&T) -> bool,
    missing: String,
) -> slotwise_ledger::Result<Arc<T>> {
    let mut fault = None;
    for candidate in candidates {
        match candidate {
            Ok(found) if has_root(&found) => return Ok(found.into()),
            Ok(_) => {}
            Err(error) => _ = fault.get_or_insert(error),
        }
    }
    Err(Error::Invalid(fault.map_or(missing.clone(), |fault| format!("{missing} ({fault})"))))
}

impl Evidence for Given {
    /// One epoch's corpus may be several neighbouring paths together.
    fn corpus(&self, root: ContentRoot) -> slotwise_ledger::Result<Arc<Corpus>> {
        let runs = (1..=self.corpus.len()).flat_map(|length| self.corpus.windows(length));
        let missing = format!("no --corpus has the content root {root}, which an epoch records");
        matching(
            runs.map(|run| Corpus::load(run, &self.input)),
            |corpus| corpus.content_root() == root,
            missing,
        )
    }

    fn probes(&self, root: ContentRoot) -> slotwise_ledger::Result<Arc<Probes>> {
        let missing = format!("no --probes file has the root {root}, which an epoch records");
        matching(
            self.probes.iter().map(|file| Probes::load(file, &self.input)),
            |probes| probes.root() == root,
            missing,
        )
    }
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let working = spinner().with_message("auditing");
        working.enable_steady_tick(std::time::Duration::from_millis(200));
        let found = match (&self.export, &self.ledger) {
            (Some(path), _) => {
                let [corpus, probes] =
                    [&self.corpus, &self.probes].map(|paths| crate::context::sources(paths));
                let given = Given { corpus, probes, input: context.input() };
                audit(&read::text(path, &context.input())?, &given, self.head, self.signer)
                    .with_context(|| path.display().to_string())?
            }
            (None, folder) => Ledger::open(folder.as_ref().context("give an export or --ledger")?)?
                .audit(self.head, self.signer)?,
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
                ("root", found.root.map(|root| root.to_string())),
                ("head", found.head.map(|head| head.to_string())),
                ("signer", found.signer.map(|signer| signer.to_string())),
            ];
            known_facts(rows)
        })?;
        Ok(found.ok.into())
    }
}
