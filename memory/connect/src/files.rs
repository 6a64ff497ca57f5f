//! Reading settings, and changing several files together or not at all.

use crate::{Error, Result};
use slotwise_io::{Readers, folder_of};
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

const BOM: &str = "\u{feff}";

/// A file as it was read.
#[derive(Debug, Clone)]
pub(crate) struct Source {
    /// With no link in it, so that a link stays one.
    path: PathBuf,
    /// `None` if there is no file.
    contents: Option<String>,
}

fn left_alone(path: &Path, why: &str) -> Error {
    Error::LeftAlone(path.to_owned(), why.to_owned())
}

impl Source {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let failed = |error| Error::File(path.to_owned(), error);
        match fs::canonicalize(path) {
            Ok(real) if real.is_file() => {
                let text = String::from_utf8(fs::read(&real).map_err(failed)?);
                let text = text.map_err(|_| left_alone(path, "it is not UTF-8"))?;
                Ok(Self { path: real, contents: Some(text) })
            }
            Ok(_) => Err(left_alone(path, "it is not a file")),
            Err(error) if error.kind() != ErrorKind::NotFound => Err(failed(error)),
            Err(_) if path.is_symlink() => Err(left_alone(path, "it is a link to no file")),
            Err(_) => Ok(Self { path: path.to_owned(), contents: None }),
        }
    }

    pub(crate) fn exists(&self) -> bool {
        self.contents.is_some()
    }

    /// Without any byte order mark.
    pub(crate) fn text(&self) -> &str {
        let contents = self.contents.as_deref().unwrap_or_default();
        contents.strip_prefix(BOM).unwrap_or(contents)
    }

    /// The change that gives it this text, or with `None` removes it. There is none if it is so already.
    pub(crate) fn change_to(&self, text: Option<&str>) -> Result<Option<Change>> {
        let mark = self.contents.as_ref().filter(|it| it.starts_with(BOM)).map_or("", |_| BOM);
        let after = text.map(|text| [mark, text].concat());
        if after == self.contents {
            return Ok(None);
        } else if fs::metadata(&self.path).is_ok_and(|file| file.permissions().readonly()) {
            return Err(left_alone(&self.path, "it is read-only"));
        }
        Ok(Some(Change {
            folders: missing_folders(&self.path),
            path: self.path.clone(),
            before: self.contents.clone(),
            after,
        }))
    }
}

/// The folders that must be made before this file can be.
pub(crate) fn missing_folders(file: &Path) -> Vec<PathBuf> {
    file.ancestors().skip(1).take_while(|folder| !folder.exists()).map(Into::into).collect()
}

/// Removes those that hold nothing, or only each other.
pub(crate) fn remove_empty(mut folders: Vec<PathBuf>) {
    folders.sort();
    for folder in folders.iter().rev() {
        _ = fs::remove_dir(folder);
    }
}

#[derive(Debug)]
pub(crate) struct Change {
    path: PathBuf,
    before: Option<String>,
    after: Option<String>,
    folders: Vec<PathBuf>,
}

fn put(path: &Path, contents: Option<&str>) -> io::Result<()> {
    let Some(contents) = contents else { return fs::remove_file(path) };
    fs::create_dir_all(folder_of(path))?;
    slotwise_io::replace(path, Readers::Owner, contents.as_bytes())
}

/// A running client may have written the file since it was read.
fn swap(path: &Path, from: &Option<String>, to: &Option<String>) -> Result<()> {
    if Source::read(path)?.contents != *from {
        return Err(left_alone(path, "another program changed it just now; try again"));
    }
    put(path, to.as_deref()).map_err(|error| Error::File(path.to_owned(), error))
}

/// Makes every change, or if one fails, none.
pub(crate) fn commit(changes: &[Change]) -> Result<()> {
    for (done, change) in changes.iter().enumerate() {
        if let Err(error) = swap(&change.path, &change.before, &change.after) {
            remove_empty(change.folders.clone());
            revert(&changes[..done]);
            return Err(error);
        }
    }
    Ok(())
}

/// Takes back changes that were made. It stops at one that it cannot, so that the record, which is
/// written first, still tells of that one.
pub(crate) fn revert(changes: &[Change]) {
    for change in changes.iter().rev() {
        if let Err(error) = swap(&change.path, &change.after, &change.before) {
            return tracing::warn!("a change was not taken back: {error}");
        }
        remove_empty(change.folders.clone());
    }
}
