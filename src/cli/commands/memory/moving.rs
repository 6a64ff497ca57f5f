//! `slotwise memory export`, `snapshot` and `backup`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::store::{IfAbsent, ScopeArgs, StoreArgs};
use crate::cli::text::{facts, number};
use anyhow::Result;
use serde_json::json;
use slotwise::internal::{is_stdout, write_private_file};
use slotwise::memory::ExportFormat;
use std::io::Write;
use std::path::PathBuf;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Everything, for `import`
    Jsonl,
    /// For people
    Markdown,
    /// What holds now
    Mem0,
    /// A language model's decisions and answers, with their feedback
    Trajectories,
}

/// Write a scope out
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise memory export --store memory.db -o memories.jsonl")]
pub(crate) struct ExportArgs {
    /// Its form
    #[arg(long, value_enum, default_value = "jsonl")]
    format: Format,
    /// Where to write it
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    store: ScopeArgs,
}

impl ExportArgs {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let store = self.store.file.open(IfAbsent::Fail)?;
        let format = [
            ExportFormat::Jsonl,
            ExportFormat::Markdown,
            ExportFormat::Mem0,
            ExportFormat::Trajectories,
        ][self.format as usize];
        let text = self.store.within(&store)?.export(format)?;
        if is_stdout(&self.output) {
            context.write_all(crate::cli::text::safe_json(text).as_bytes())?;
            return Ok(Conclusion::Yes);
        }
        store.spare(&self.output)?;
        write_private_file(&self.output, text.as_bytes())?;
        context.report(&json!({"bytes": text.len()}), || {
            facts([("written to", self.output.display().to_string())])
        })
    }
}

/// Write a scope as a corpus, probes and a state, on which the other commands work
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise memory snapshot --store memory.db --out snapshot")]
pub(crate) struct SnapshotArgs {
    /// The folder for memories.jsonl, probes.jsonl and state.bin
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    store: ScopeArgs,
}

impl SnapshotArgs {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let done = self.store.open(IfAbsent::Fail)?.snapshot(&self.out)?;
        context.report(&done, || {
            facts([
                ("memories", number(done.memories)),
                ("probes", number(done.probes)),
                ("root", done.root.clone()),
            ])
        })
    }
}

/// Copy the whole store while it is in use
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise memory backup monday.db --store memory.db")]
#[command(group(clap::ArgGroup::new("target").required(true)))]
pub(crate) struct BackupArgs {
    /// The new file
    #[arg(group = "target")]
    file: Option<PathBuf>,
    /// The same, as a flag
    #[arg(short, long, value_name = "FILE", group = "target")]
    output: Option<PathBuf>,
    #[command(flatten)]
    store: StoreArgs,
}

impl BackupArgs {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let done = self
            .store
            .open(IfAbsent::Fail)?
            .backup(&self.file.or(self.output).unwrap_or_default())?;
        context.report(&done, || {
            facts([("scopes", number(done.scopes)), ("changes", number(done.changes))])
        })
    }
}
