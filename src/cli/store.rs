//! The flags that say which store to open.

use anyhow::Result;
use slotwise::memory::{DEFAULT_SCOPE, Scope, Store, StoreOptions};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Store")]
pub(crate) struct StoreArgs {
    /// The store's file, or a postgres:// URL
    #[arg(long, value_name = "FILE|URL")]
    pub(crate) store: PathBuf,
    /// The encoder of a new store, or `none` for words alone [default: Granite with MiniLM]
    #[arg(long, value_name = "NAME|FOLDER")]
    pub(crate) model: Option<String>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Store")]
pub(crate) struct ScopeArgs {
    #[command(flatten)]
    pub(crate) file: StoreArgs,
    /// Whose memories
    #[arg(long, default_value = DEFAULT_SCOPE)]
    pub(crate) scope: String,
    /// Act as this agent: its name goes on each write, and it reads only what it may
    #[arg(long, value_name = "NAME")]
    pub(crate) agent: Option<String>,
}

/// Makes `--store` optional, for the commands that `connect` points to. Those that erase or change
/// memories unasked always name their store.
pub(crate) fn own_by_default(flag: clap::Arg) -> clap::Arg {
    let flag =
        flag.help("The store's file, or a postgres:// URL [default: the one that `connect` makes]");
    match slotwise_connect::default_store() {
        Ok(path) => {
            flag.required(false).default_value(path.into_os_string()).hide_default_value(true)
        }
        Err(_) => flag,
    }
}

/// What to do if there is no store yet. A reading that made one would hide a mistyped name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum IfAbsent {
    Create,
    Fail,
}

impl StoreArgs {
    pub(crate) fn options(&self, absent: IfAbsent) -> StoreOptions {
        let mut options = StoreOptions::default();
        options.create = absent == IfAbsent::Create || self.model.is_some();
        options.model = self.model.clone();
        options
    }

    pub(crate) fn open(&self, absent: IfAbsent) -> Result<Store> {
        if self.options(absent).create
            && slotwise_connect::default_store().is_ok_and(|own| own == self.store)
            && let Some(folder) = self.store.parent()
        {
            std::fs::create_dir_all(folder)?;
        }
        Ok(Store::open(&self.store, &self.options(absent))?)
    }
}

impl ScopeArgs {
    pub(crate) fn open(&self, absent: IfAbsent) -> Result<Scope> {
        self.within(&self.file.open(absent)?)
    }

    pub(crate) fn open_with(&self, absent: IfAbsent, llm: Option<slotwise::Llm>) -> Result<Scope> {
        let mut options = self.file.options(absent);
        options.llm = llm;
        self.within(&Store::open(&self.file.store, &options)?)
    }

    pub(crate) fn within(&self, store: &Store) -> Result<Scope> {
        Ok(store.scope(&self.scope)?.as_agent_if_named(self.agent.as_deref())?)
    }
}
