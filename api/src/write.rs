//! Output files that appear whole or not at all.

use crate::interrupt;
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// A finished file that has not yet taken its name.
struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn fill(file: &File, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(1 << 16, file);
    contents(&mut writer)?;
    writer.flush()
}

fn draft(path: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Draft> {
    ensure!(!path.is_dir(), "it is a folder");
    // Through a link, replace the file and not the link.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    ensure!(!slotwise_ledger::Ledger::owns(&target), "it belongs to a ledger");
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    ensure!(folder.is_dir(), "the folder {} does not exist", folder.display());
    let file = {
        let mut drafts = interrupt::drafts();
        let create = |path: &Path| File::create_new(path);
        let file = tempfile::Builder::new().prefix(".slotwise-").make_in(folder, create)?;
        drafts.push(file.path().to_owned());
        file
    };
    if let Ok(old) = fs::metadata(&target) {
        file.as_file().set_permissions(old.permissions())?;
    }
    fill(file.as_file(), contents)?;
    file.as_file().sync_data()?;
    Ok(Draft { file, target })
}

fn publish(drafts: Vec<Draft>) -> Result<()> {
    let _no_signal_between_renames = interrupt::drafts();
    drafts.into_iter().try_for_each(|Draft { file, target }| {
        file.persist(&target).map(drop).with_context(|| cannot_write(&target))
    })
}

/// Writes one file as its contents are made. `-` is standard output.
pub(crate) fn stream(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    if path.as_os_str() == "-" {
        let mut out = BufWriter::new(io::stdout());
        return Ok(contents(&mut out).and_then(|()| out.flush())?);
    }
    // Renaming over a device or a pipe would replace it.
    if fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir()) {
        let written = File::create(path).and_then(|file| fill(&file, contents));
        return written.with_context(|| cannot_write(path));
    }
    publish(vec![draft(path, contents).with_context(|| cannot_write(path))?])
}

pub(crate) fn file(path: &Path, bytes: &[u8]) -> Result<()> {
    stream(path, |out| out.write_all(bytes))
}

/// Refuses to put one of these files in place of the input that it is made from.
pub(crate) fn spare(input: &Path, folder: &Path, names: &[&str]) -> Result<()> {
    let is_input = |name: &&str| {
        input
            .canonicalize()
            .is_ok_and(|input| folder.join(name).canonicalize().is_ok_and(|out| out == input))
    };
    ensure!(
        !names.iter().any(is_input),
        "{} would be overwritten; choose another --out",
        input.display()
    );
    Ok(())
}

/// Writes files that belong together. None is replaced until all are complete.
pub(crate) fn folder(folder: &Path, files: &[(&str, &[u8])]) -> Result<()> {
    ensure!(!folder.is_file(), "{}: it is a file, not a folder", cannot_write(folder));
    fs::create_dir_all(folder).with_context(|| cannot_write(folder))?;
    let drafts = files.iter().map(|(name, bytes)| {
        let path = folder.join(name);
        draft(&path, |out| out.write_all(bytes)).with_context(|| cannot_write(&path))
    });
    publish(drafts.collect::<Result<_>>()?)
}
