//! Arguments that cannot stand together, whichever command has them.

use anyhow::{Result, ensure};
use clap::ArgMatches;
use slotwise::{Input, Source};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const OUTPUTS: [&str; 2] = ["output", "state_out"];
/// No command writes a new version of one of these.
const INPUTS: [&str; 7] =
    ["corpus", "probes", "visible_probes", "patches", "logs", "key_file", "secret_file"];

pub(crate) fn check_stdin(arguments: &[OsString]) -> Result<()> {
    let is_output =
        |flag: &OsString| ["-o", "--output", "--state-out"].iter().any(|name| flag == name);
    let takes_stdin = |pair: &[OsString; 2]| pair[1] == "-" && !is_output(&pair[0]);
    let stdin_uses = arguments.array_windows().filter(|pair| takes_stdin(pair)).count();
    ensure!(stdin_uses <= 1, "standard input (-) can be given only once");
    Ok(())
}

fn paths(matches: &ArgMatches, names: &[&str]) -> Vec<PathBuf> {
    let given = names.iter().filter_map(|name| matches.try_get_raw(name).ok().flatten()).flatten();
    given.filter_map(|path| Path::new(path).canonicalize().ok()).collect()
}

/// Whether a corpus that was given as a folder takes records from this file.
fn is_in_corpus(file: &Path, matches: &ArgMatches) -> bool {
    let sources = Vec::from_iter(paths(matches, &["corpus"]).into_iter().map(Source::Path));
    let found = Input::default().record_files(&sources).unwrap_or_default();
    found.iter().any(|source| {
        matches!(source, Source::Path(path) if path.canonicalize().is_ok_and(|path| path == file))
    })
}

/// Refuses an output that would take the place of an input of another kind.
pub(crate) fn check_outputs(matches: &ArgMatches) -> Result<()> {
    if let Some((_, inner)) = matches.subcommand() {
        return check_outputs(inner);
    }
    let inputs = paths(matches, &INPUTS);
    for output in paths(matches, &OUTPUTS).into_iter().filter(|path| path.is_file()) {
        ensure!(
            !inputs.contains(&output) && !is_in_corpus(&output, matches),
            "{} would be overwritten, and is an input; choose another output",
            output.display()
        );
    }
    Ok(())
}
