//! Arguments in, text out. No rule lives here.

mod args;
mod clashes;
mod commands;
mod context;
mod help;
mod index;
mod interrupt;
mod ledger;
#[cfg(feature = "server")]
mod listening;
mod llm;
mod passwords;
mod remedy;
mod scoring;
mod search;
#[cfg(feature = "memory")]
mod store;
mod text;
mod warnings;

use clap::{CommandFactory, FromArgMatches};
use context::{Conclusion, Context};
use std::ffi::OsString;
use std::io::{ErrorKind, Write};

/// What a shell reports for a process that a closed pipe ended.
const CLOSED_PIPE: u8 = 141;

/// A client takes a hook's status 2 as an order to drop the user's prompt, so a hook fails with 1.
fn is_hook(arguments: &[OsString]) -> bool {
    let cli = args::Cli::command();
    let is_command = |word: &&OsString| *word == "hook" || cli.find_subcommand(word).is_some();
    arguments.iter().skip(1).find(is_command).is_some_and(|word| word == "hook")
}

fn run(arguments: &[OsString]) -> anyhow::Result<Conclusion> {
    let matches = match help::grouped(args::Cli::command()).try_get_matches_from(arguments) {
        Ok(matches) => matches,
        Err(error) if error.use_stderr() && is_hook(arguments) => {
            _ = error.print();
            return Ok(Conclusion::No);
        }
        Err(error) if passwords::are_in(&error.to_string(), arguments) => {
            anyhow::bail!("a database's URL is out of place; give it after --store")
        }
        Err(error) => anyhow::bail!(help::left_out(&error).unwrap_or_else(|| error.exit())),
    };
    let cli = args::Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    clashes::check_stdin(arguments)?;
    clashes::check_outputs(&matches)?;
    if let Some(threads) = cli.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    interrupt::install();
    warnings::install();
    let mut context = Context::new(cli.json, cli.max_bytes);
    #[cfg(feature = "memory")]
    context.program.clone_from(&arguments[0]);
    let outcome = slotwise::internal::guarded(|| cli.command.run(&mut context));
    let flushed = context.flush();
    outcome.and_then(|outcome| Ok(flushed.map(|()| outcome)?))
}

/// Runs the command line, whose first argument is the program's name, and gives the exit status.
pub fn main(arguments: &[OsString]) -> u8 {
    match run(arguments) {
        Ok(Conclusion::Yes) => 0,
        Ok(Conclusion::No) => 1,
        Err(error) => {
            let io_error = match error.downcast_ref() {
                Some(slotwise::Error::CannotWrite(_, cause)) => Some(cause),
                _ => error.downcast_ref::<std::io::Error>(),
            };
            if io_error.is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
                return CLOSED_PIPE;
            }
            let remedy =
                remedy::remedy(&error).map(|remedy| format!("; {remedy}")).unwrap_or_default();
            let message = passwords::hidden(format!("{error:#}"), arguments);
            _ = writeln!(std::io::stderr(), "error: {}{remedy}", text::safe(&message));
            if is_hook(arguments) { 1 } else { 2 }
        }
    }
}
