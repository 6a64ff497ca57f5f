//! Auditing an export against data that the auditor brings.

use crate::error::within;
use crate::{Error, Result, read};
use slotwise_corpus::{ContentRoot, Corpus, Input, Probes, Source, Trust};
use slotwise_ledger::{Audit, Demands, EntryHash, Evidence};
use slotwise_shards::Address;
use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

/// What an auditor has, and what it insists on.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct AuditOptions {
    /// Files or folders with every epoch's corpus. They are matched by root, and one corpus may be
    /// several neighbours together.
    pub corpora: Vec<Source>,
    /// Every epoch's hidden probes. The visible ones are in the export.
    pub probes: Vec<Source>,
    /// An entry hash that the history must hold.
    pub head: Option<EntryHash>,
    /// The validator that must have signed it.
    pub signer: Option<Address>,
    /// Score this epoch alone, which needs no other's data. The whole chain is still checked.
    pub epoch: Option<u64>,
}

struct Given<'a> {
    options: &'a AuditOptions,
    input: &'a Input,
    /// Kept apart, since the ledger's error has no room for it.
    missing: Cell<Option<Error>>,
}

impl Given<'_> {
    /// The first candidate that has the root. The error mentions the first that could not be read.
    fn matching<T>(
        &self,
        candidates: impl Iterator<Item = slotwise_corpus::Result<T>>,
        has_root: impl Fn(&T) -> bool,
        missing: impl FnOnce(String) -> Error,
    ) -> slotwise_ledger::Result<Arc<T>> {
        let mut fault = None;
        for candidate in candidates {
            match candidate {
                Ok(found) if has_root(&found) => return Ok(found.into()),
                Ok(_) => {}
                Err(error) => _ = fault.get_or_insert(format!(" ({error})")),
            }
        }
        let missing = missing(fault.unwrap_or_default());
        let stop = slotwise_ledger::Error::Invalid(missing.to_string());
        self.missing.set(Some(missing));
        Err(stop)
    }
}

impl Evidence for Given<'_> {
    fn corpus(
        &self,
        root: ContentRoot,
        forgotten: &BTreeSet<&str>,
    ) -> slotwise_ledger::Result<Arc<Corpus>> {
        let all = &self.options.corpora;
        let runs = (1..=all.len()).flat_map(|length| all.windows(length));
        let as_opened = |run| {
            let corpus = Corpus::load(run, &self.input.clone().trusting(Trust::None))?;
            if corpus.content_root() == root {
                return Ok(corpus);
            }
            Ok(corpus.without(forgotten.iter().copied())?.unwrap_or(corpus))
        };
        self.matching(
            runs.map(as_opened),
            |corpus| corpus.content_root() == root,
            |fault| Error::CorpusNeeded(root, fault),
        )
    }

    fn probes(
        &self,
        root: ContentRoot,
        forgotten: &BTreeSet<&str>,
    ) -> slotwise_ledger::Result<Arc<Probes>> {
        let as_opened = |file| match Probes::load(file, self.input)? {
            probes if probes.root() == root => Ok(probes),
            probes => probes.without(&|id| forgotten.contains(id)),
        };
        self.matching(
            self.options.probes.iter().map(as_opened),
            |probes| probes.root() == root,
            |fault| Error::ProbesNeeded(root, fault),
        )
    }
}

/// Checks an exported history, scoring every submission again. A ledger audits itself with
/// [`Ledger::audit`](crate::Ledger::audit).
pub fn audit_export(
    export: impl Into<Source>,
    options: &AuditOptions,
    input: &Input,
) -> Result<Audit> {
    let export = export.into();
    let given = Given { options, input, missing: Cell::new(None) };
    let demands = Demands { head: options.head, signer: options.signer, epoch: options.epoch };
    slotwise_ledger::audit_export(&read::text(&export, input)?, &given, demands)
        .map_err(|error| given.missing.take().unwrap_or(error.into()))
        .map_err(within(export.name()))
}
