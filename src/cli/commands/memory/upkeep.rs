//! `slotwise memory learn` and `verify`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::store::{IfAbsent, ScopeArgs, StoreArgs};
use crate::cli::text::{facts, number};
use anyhow::Result;

/// Mine the feedback, and install the new ranking if it does better
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise memory learn --store memory.db")]
pub(crate) struct LearnArgs {
    #[command(flatten)]
    store: ScopeArgs,
}

impl LearnArgs {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let done = self.store.open(IfAbsent::Fail)?.learn()?;
        context.report(&done, || {
            facts([
                ("questions with feedback", number(done.probes)),
                (
                    "score on them",
                    format!("{} to {} ppm", number(done.baseline_ppm), number(done.score_ppm)),
                ),
                ("installed", if done.installed { "yes" } else { "no: it is no better" }.into()),
            ])
        })
    }
}

/// Check that the whole file is as it was written
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise memory verify --store memory.db")]
pub(crate) struct VerifyArgs {
    #[command(flatten)]
    store: StoreArgs,
}

impl VerifyArgs {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let found = self.store.open(IfAbsent::Fail)?.verify()?;
        context.report(&found, || match &found.reason {
            Some(reason) => facts([("damaged", reason.clone())]),
            None => facts([
                ("verified", "yes".into()),
                ("scopes", number(found.scopes)),
                ("changes", number(found.changes)),
            ]),
        })?;
        Ok(found.ok.into())
    }
}
