//! `slotwise memory import`.

use crate::cli::context::{Conclusion, Context, spinner};
use crate::cli::store::{IfAbsent, ScopeArgs, own_by_default};
use crate::cli::text::{known_facts, number};
use anyhow::Result;
use slotwise::memory::Imported;
use std::cell::Cell;
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// With no terminal, progress is a line this often.
const LINE_EVERY: Duration = Duration::from_secs(2);

/// Add chats from ChatGPT, Claude or Claude Code, Markdown notes, or another memory's export
#[derive(clap::Args)]
#[command(after_help = "Examples:
  slotwise memory import chatgpt-export.zip
  slotwise memory import notes/ --store memory.db
  slotwise memory import mem0.json --store memory.db --scope ann")]
#[command(mut_arg("store", own_by_default))]
pub(crate) struct Args {
    /// A file, a zip file, a folder, or `-`
    file: PathBuf,
    #[command(flatten)]
    store: ScopeArgs,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let scope = self.store.open(IfAbsent::Create)?;
        let bar = spinner();
        let last_line = Cell::new(Instant::now());
        let show = |so_far: &Imported| {
            let line = format!(
                "imported {}, already there {}",
                number(so_far.imported),
                number(so_far.already_there)
            );
            if !bar.is_hidden() {
                bar.set_message(line);
            } else if last_line.get().elapsed() >= LINE_EVERY {
                last_line.set(Instant::now());
                _ = writeln!(std::io::stderr(), "{line}");
            }
        };
        let input = context.input().on_progress(|_| {});
        let done = scope.import_reporting(&(&self.file).into(), &input, &show)?;
        drop(bar);
        let some = |count| (count > 0).then(|| number(count));
        context.report(&done, || {
            known_facts([
                ("imported", Some(number(done.imported))),
                ("already there", some(done.already_there)),
                ("forgotten here", some(done.forgotten)),
                ("of other scopes", some(done.other_scopes)),
                ("left out", some(done.left_out)),
                ("retired", some(done.retired)),
            ])
        })
    }
}
