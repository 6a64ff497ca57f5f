//! `slotwise memory learn`, `verify` and `reembed`.

use crate::cli::context::{Conclusion, Context, progress};
use crate::cli::store::{IfAbsent, ScopeArgs, StoreArgs};
use crate::cli::text::{facts, number};
use anyhow::Result;
use slotwise::memory::Store;
use std::path::PathBuf;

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
    /// The head from an earlier check. The store must still hold all that it had then
    #[arg(long, value_name = "HASH")]
    head: Option<String>,
    /// Take a copy that lacks its last writes as it is, so that it opens from now on
    #[arg(long)]
    accept_loss: bool,
    #[command(flatten)]
    store: StoreArgs,
}

impl VerifyArgs {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let mut options = self.store.options(IfAbsent::Fail);
        options.create = false;
        options.accept_loss = self.accept_loss;
        let found = Store::open(&self.store.store, &options)?.verify_since(self.head.as_deref())?;
        context.report(&found, || match &found.reason {
            Some(reason) => facts([("damaged", reason.clone())]),
            None => facts([
                ("verified", "yes".into()),
                ("scopes", number(found.scopes)),
                ("changes", number(found.changes)),
                ("head", found.head.clone().unwrap_or_default()),
            ]),
        })?;
        Ok(found.ok.into())
    }
}

/// Give the store another encoder. It stays in use meanwhile, and an interrupted run can go on later
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise memory reembed --store memory.db")]
pub(crate) struct ReembedArgs {
    /// The store's file, or a postgres:// URL
    #[arg(long, value_name = "FILE|URL")]
    store: PathBuf,
    /// The new encoder, or `none` for words alone [default: Granite with MiniLM]
    #[arg(long, value_name = "NAME|FOLDER")]
    model: Option<String>,
}

impl ReembedArgs {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let store = StoreArgs { store: self.store, model: None }.open(IfAbsent::Fail)?;
        let bar = progress(0, "texts");
        let done = store.reembed(self.model.as_deref(), &|done| bar.set_position(done as u64))?;
        bar.finish_and_clear();
        context.report(&done, || {
            facts([("model", done.model.clone()), ("embedded", number(done.embedded))])
        })
    }
}
