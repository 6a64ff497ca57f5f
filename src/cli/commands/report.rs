//! `slotwise report`.

use crate::cli::context::{Conclusion, Context};
#[cfg(feature = "memory")]
use crate::cli::store::{IfAbsent, StoreArgs};
use crate::cli::text::facts;
use anyhow::{Context as _, Result};
use slotwise::{Ledger, Run, report_ledger, report_run, write_file};
#[cfg(feature = "memory")]
use slotwise::{internal::write_private_file, memory::DEFAULT_SCOPE, report_store};
use std::path::PathBuf;

/// Write a mining run, a ledger or a store's scope as one HTML page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise report --run run -o report.html
  slotwise report --store memory.db --scope ann -o ann.html")]
#[command(group(clap::ArgGroup::new("subject").required(true)))]
pub(crate) struct Args {
    /// The folder that `mine` wrote
    #[arg(long, value_name = "DIR", group = "subject")]
    run: Option<PathBuf>,
    /// A ledger's folder
    #[arg(long, value_name = "DIR", group = "subject")]
    ledger: Option<PathBuf>,
    #[cfg(feature = "memory")]
    /// A store's file, or a postgres:// URL
    #[arg(long, value_name = "FILE|URL", group = "subject")]
    store: Option<PathBuf>,
    #[cfg(feature = "memory")]
    /// Whose memories in the store
    #[arg(long, default_value = DEFAULT_SCOPE, conflicts_with_all = ["run", "ledger"])]
    scope: String,
    /// Where to write the page
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let written = || facts([("written to", self.output.display().to_string())]);
        #[cfg(feature = "memory")]
        if let Some(store) = self.store {
            let store = StoreArgs { store, model: None }.open(IfAbsent::Fail)?;
            store.spare(&self.output)?;
            let report = report_store(&store.scope(&self.scope)?)?;
            write_private_file(&self.output, report.html.as_bytes())?;
            return context.report_written(&self.output, &report, written);
        }
        let report = match (&self.run, &self.ledger) {
            (Some(folder), _) => report_run(&Run::load(folder)?),
            (None, folder) => {
                report_ledger(Ledger::open(folder.as_ref().context("give --run or --ledger")?)?)?
            }
        };
        write_file(&self.output, report.html.as_bytes())?;
        context.report_written(&self.output, &report, written)
    }
}
