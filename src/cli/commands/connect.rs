//! `slotwise connect`.

use crate::cli::context::{Conclusion, Context, spinner};
use crate::cli::text::{facts, table};
use anyhow::{Result, anyhow};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use slotwise::memory::DEFAULT_SCOPE;
use slotwise_connect::{
    Client, Connection, Error, Folders, Outcome, Report, default_store, find_program, shell_line,
};
use std::path::{Path, PathBuf};
use std::time::Duration;

fn client() -> impl TypedValueParser<Value = Client> {
    PossibleValuesParser::new(Client::ALL.map(Client::name)).try_map(|name| {
        Client::ALL.into_iter().find(|it| it.name() == name).ok_or("no such client")
    })
}

/// Give a client a memory: add the MCP server to its own settings, and try it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise connect claude-code
  slotwise connect cursor --undo")]
pub(crate) struct Args {
    /// The client, which is also the agent's name
    #[arg(value_parser = client())]
    client: Client,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Take out what was added. The store stays
    #[arg(long)]
    undo: bool,
    /// The store's file [default: slotwise/memory.db in your data folder]
    #[arg(long, value_name = "FILE")]
    store: Option<PathBuf>,
    /// Whose memories
    #[arg(long, default_value = DEFAULT_SCOPE)]
    scope: String,
    /// The encoder of a new store, or `none` for words alone [default: Granite with MiniLM]
    #[arg(long, value_name = "NAME|FOLDER")]
    model: Option<String>,
    /// The file that lists the client's servers, if it is not the usual one
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
}

fn files(report: &Report) -> String {
    let rows = report.files.iter().map(|file| {
        let outcome = match (file.outcome, report.dry_run) {
            (Outcome::Added, false) => "added",
            (Outcome::Added, true) => "would be added",
            (Outcome::Updated, false) => "updated",
            (Outcome::Updated, true) => "would be updated",
            (Outcome::Removed, false) => "removed",
            (Outcome::Removed, true) => "would be removed",
            (Outcome::Unchanged, _) => "unchanged",
            (Outcome::Absent, _) => "not there",
            (Outcome::Kept, _) => "kept, since someone else wrote or edited it",
        };
        [file.part.to_owned(), outcome.to_owned(), file.path.display().to_string()]
    });
    table(["", "", ""], rows)
}

/// The commands to go on with. They name the store and the scope only if they must.
fn next_steps(store: &Path, scope: &str) -> Result<String> {
    let path = store.display().to_string();
    let options = [
        (store != default_store()?).then_some(["--store", &path]),
        (scope != DEFAULT_SCOPE).then_some(["--scope", scope]),
    ];
    let line = |verb: &[&str]| {
        let command = ["slotwise", "memory"].iter().chain(verb);
        shell_line(command.chain(options.iter().flatten().flatten()).copied())
    };
    Ok(facts([("Import your history", line(&["import", "FILE"])?), ("Look at it", line(&["ui"])?)]))
}

fn describe(report: &Report) -> Result<String> {
    let Report { store: Some(store), scope: Some(scope), server: Some(server), .. } = report else {
        return Ok(files(report) + "\nThe store and its memories stay.");
    };
    let setup = facts([("store", store.display().to_string()), ("command", server.line()?)]);
    let end = if report.checked {
        let done = "The server wrote, recalled and forgot a test memory.";
        format!("{done} Restart {} to use it.\n\n{}", report.client, next_steps(store, scope)?)
    } else {
        "Nothing was changed.".to_owned()
    };
    Ok(format!("{}\n{setup}\n{end}", files(report)))
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let connection = Connection {
            client: self.client,
            folders: Folders::of_user()?,
            program: find_program(&context.program)?,
            store: self.store.map_or_else(default_store, Ok)?,
            scope: self.scope,
            model: self.model,
            settings: self.settings,
            dry_run: self.dry_run,
        };
        let report = if self.undo {
            connection.undo()
        } else {
            let waiting = spinner().with_message("connecting; the first time fetches the encoder");
            waiting.enable_steady_tick(Duration::from_millis(200));
            connection.connect()
        };
        // A store's own error has a remedy.
        let report = report.map_err(|error| match error {
            Error::Store(error) => anyhow!(error),
            other => anyhow!(other),
        })?;
        let text = describe(&report)?;
        context.report(&report, || text)
    }
}
