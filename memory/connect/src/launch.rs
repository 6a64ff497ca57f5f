//! The commands that a client is given to run.

use crate::client::absolute;
use crate::{Client, Error, Result};
use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// The whole path of a program, since a desktop client does not have the shell's `PATH`. Links are
/// not followed: a package manager moves what they point to.
pub fn find_program(name: &OsStr) -> Result<PathBuf> {
    absolute(&which::which(name).map_err(|_| Error::NoProgram(name.display().to_string()))?)
}

/// Words, quoted for a shell.
pub fn shell_line<'a>(words: impl IntoIterator<Item = &'a str>) -> Result<String> {
    let words = Vec::from_iter(words);
    shlex::try_join(words.iter().copied())
        .map_err(|_| Error::Unwritable(words.join(" "), "it has a null byte"))
}

/// How a client starts the server.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    pub command: String,
    pub args: Vec<String>,
}

fn word(text: &OsStr) -> Result<String> {
    let refused = |why| Err(Error::Unwritable(text.display().to_string(), why));
    match text.to_str() {
        None => refused("it is not UTF-8"),
        Some(word) if word.contains("${") => refused("a client takes `${` for a variable"),
        Some(word) => Ok(word.to_owned()),
    }
}

impl Launch {
    pub(crate) fn new(program: &Path, store: &Path, scope: &str, client: Client) -> Result<Self> {
        let (store, scope) = (word(store.as_os_str())?, word(scope.as_ref())?);
        if scope.starts_with('-') {
            return Err(Error::Unwritable(scope, "it would be read as an option"));
        }
        let args = ["mcp", "--store", &store, "--scope", &scope, "--agent", client.name()];
        Ok(Self { command: word(program.as_os_str())?, args: args.map(String::from).into() })
    }

    /// As one would type it.
    pub fn line(&self) -> Result<String> {
        shell_line([&self.command].into_iter().chain(&self.args).map(String::as_str))
    }

    /// The hook on the same store. Its ending keeps the status from being 2, which would block the
    /// prompt, even if the program is replaced by one that has no hook.
    pub(crate) fn hook(&self) -> Result<String> {
        let options = self.args.iter().skip(1).map(String::as_str);
        Ok(shell_line([self.command.as_str(), "hook"].into_iter().chain(options))? + " || exit 1")
    }
}

/// Whether a shell command runs our hook, from whatever path and on whatever store.
pub(crate) fn is_hook(command: &str) -> bool {
    let words = shlex::split(command).unwrap_or_default();
    let has = |pair: [&str; 2]| words.windows(2).any(|there| there == pair);
    let is_ours = |program: &str| Path::new(program).file_stem() == Some("slotwise".as_ref());
    let names_us = words.windows(2).any(|pair| is_ours(&pair[0]) && pair[1] == "hook");
    // The program may have been installed under another name.
    names_us || (has(["hook", "--store"]) && has(["--agent", Client::ClaudeCode.name()]))
}
