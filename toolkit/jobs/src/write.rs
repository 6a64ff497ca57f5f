//! Output files that appear whole or not at all.

use crate::{Error, Result};
use slotwise_io::{Draft, Readers, buffered, folder_of};
use slotwise_ledger::Ledger;
use slotwise_state::State;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

pub(crate) fn cannot_write(path: &Path) -> impl FnOnce(io::Error) -> Error {
    |cause| Error::CannotWrite(path.to_owned(), cause)
}

/// Whether a path is one of the names of standard output.
pub fn is_stdout(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"]
        .iter()
        .any(|name| path.as_os_str() == *name)
}

fn draft(
    path: &Path,
    readers: Readers,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<Draft> {
    Draft::new(&target(path)?, readers, contents).map_err(cannot_write(path))
}

/// The file that a draft for this path replaces, if it may.
pub(crate) fn target(path: &Path) -> Result<std::path::PathBuf> {
    // Through a link, replace the file and not the link.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let allowed = if path.is_dir() {
        Err(io::Error::other("it is a folder"))
    } else if Ledger::owns(&target) {
        Err(io::Error::other("it belongs to a ledger"))
    } else if !folder_of(&target).is_dir() {
        Err(io::Error::other(format!("the folder {} does not exist", folder_of(&target).display())))
    } else {
        Ok(target)
    };
    allowed.map_err(cannot_write(path))
}

/// Writes one file as its contents are made.
pub(crate) fn stream(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    stream_for(Readers::Usual, path, contents)
}

fn stream_for(
    readers: Readers,
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let written = if is_stdout(path) {
        buffered(io::stdout(), contents)
    } else if fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        // Renaming over a device or a pipe would replace it.
        File::create(path).and_then(|file| buffered(file, contents))
    } else {
        Draft::publish(vec![draft(path, readers, contents)?])
    };
    written.map_err(cannot_write(path))
}

/// Writes a file whole or not at all, and never over a ledger's. `-` is standard output.
pub fn write_file(path: impl AsRef<Path>, bytes: &[u8]) -> Result<()> {
    stream(path.as_ref(), |out| out.write_all(bytes))
}

/// As [`write_file`], for its owner's eyes alone.
pub fn write_private_file(path: &Path, bytes: &[u8]) -> Result<()> {
    stream_for(Readers::Owner, path, |out| out.write_all(bytes))
}

/// Writes a state as its 32,768 packed bytes, as [`write_file`] does.
pub fn write_state(path: impl AsRef<Path>, state: &State) -> Result<()> {
    write_file(path, &state.words().pack())
}

/// Refuses to put one of these files in place of the input that it is made from.
pub(crate) fn spare(input: &Path, folder: &Path, names: &[&str]) -> Result<()> {
    let Ok(real) = input.canonicalize() else { return Ok(()) };
    if names.iter().any(|name| folder.join(name).canonicalize().is_ok_and(|out| out == real)) {
        Err(Error::WouldOverwrite(input.to_owned()))
    } else {
        Ok(())
    }
}

/// Writes files that belong together. None is replaced until all are complete.
pub fn write_folder(folder: &Path, files: &[(&str, &[u8])]) -> Result<()> {
    if folder.is_file() {
        return Err(cannot_write(folder)(io::Error::other("it is a file, not a folder")));
    }
    fs::create_dir_all(folder).map_err(cannot_write(folder))?;
    let drafts = files
        .iter()
        .map(|(name, bytes)| draft(&folder.join(name), Readers::Usual, |out| out.write_all(bytes)));
    Draft::publish(drafts.collect::<Result<_>>()?).map_err(cannot_write(folder))
}
