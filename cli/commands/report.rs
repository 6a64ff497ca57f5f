//! `slotwise report`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::text::facts;
use anyhow::{Context as _, Result};
use slotwise::{Ledger, Run, report_ledger, report_run, write_file};
use std::path::PathBuf;

/// Write a mining run or a ledger as one HTML page
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise report --run run -o report.html")]
pub(crate) struct Args {
    /// The folder that `mine` wrote
    #[arg(long, value_name = "DIR", required_unless_present = "ledger", conflicts_with = "ledger")]
    run: Option<PathBuf>,
    /// A ledger's folder
    #[arg(long, value_name = "DIR")]
    ledger: Option<PathBuf>,
    /// Where to write the page
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let report = match (&self.run, &self.ledger) {
            (Some(folder), _) => report_run(&Run::load(folder)?),
            (None, folder) => {
                report_ledger(Ledger::open(folder.as_ref().context("give --run or --ledger")?)?)?
            }
        };
        write_file(&self.output, report.html.as_bytes())?;
        context.report_written(&self.output, &report, || {
            facts([("written to", self.output.display().to_string())])
        })
    }
}
