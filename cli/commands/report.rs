//! `slotwise report`.

use crate::context::{Conclusion, Context};
use crate::report::{self, History};
use crate::text::facts;
use crate::{run, write};
use anyhow::{Context as _, Result};
use serde_json::json;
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
        let (page, root) = match (&self.run, &self.ledger) {
            (Some(folder), _) => {
                let (record, state) = run::load(folder)?;
                (report::of_run(&record, &state), state.root())
            }
            (None, folder) => {
                let history = History::read(folder.as_ref().context("give --run or --ledger")?)?;
                (report::of_ledger(&history), history.state.root())
            }
        };
        write::file(&self.output, page.as_bytes())?;
        if self.output.as_os_str() == "-" {
            return Ok(Conclusion::Yes);
        }
        context.report(&json!({"root": root}), || {
            facts([("written to", self.output.display().to_string())])
        })
    }
}
