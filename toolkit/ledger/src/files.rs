//! The files beside the database. Only their owner can read them.

use crate::{Error, Result, SigningKey};
use slotwise_corpus::ContentRoot;
use slotwise_io::{DRAFT_PREFIX, Readers};
use slotwise_merkle::hex;
use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

pub(crate) struct Files(pub(crate) PathBuf);

pub(crate) fn at(path: &Path) -> impl FnOnce(io::Error) -> Error {
    |cause| Error::File { path: path.to_owned(), cause }
}

/// Makes the file if need be, for its owner alone.
pub(crate) fn private() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true);
    options
}

pub fn random() -> Result<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|error| Error::Invalid(format!("no source of randomness: {error}")))?;
    Ok(bytes)
}

impl Files {
    pub(crate) fn database(&self) -> PathBuf {
        self.0.join("ledger.db")
    }

    pub(crate) fn key(&self) -> PathBuf {
        self.0.join("validator.key")
    }

    /// The new key, until the entry that hands over to it is durable.
    pub(crate) fn next_key(&self) -> PathBuf {
        self.0.join("validator.next.key")
    }

    pub(crate) fn secret(&self, epoch: u64) -> PathBuf {
        self.0.join(format!("epoch-{epoch}.secret"))
    }

    pub(crate) fn data(&self, root: ContentRoot) -> PathBuf {
        self.0.join(format!("{root}.jsonl"))
    }

    pub(crate) fn changes(&self, root: ContentRoot) -> PathBuf {
        self.0.join(format!("{root}.changes.jsonl"))
    }

    pub(crate) fn index(&self, root: ContentRoot) -> PathBuf {
        self.0.join(format!("{root}.index"))
    }

    pub(crate) fn is_an_index(path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.strip_suffix(".index").is_some_and(|root| root.parse::<ContentRoot>().is_ok())
    }

    /// Whether it holds a corpus, probes or a secret. Those are written before their entry.
    pub(crate) fn is_of_an_epoch(path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let root = name.strip_suffix(".jsonl").map(|stem| stem.trim_end_matches(".changes"));
        root.is_some_and(|root| root.parse::<ContentRoot>().is_ok()) || name.ends_with(".secret")
    }

    pub(crate) fn owns(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.database().exists()
            && (Self::is_of_an_epoch(path)
                || Self::is_an_index(path)
                || name.starts_with("ledger.db")
                || [self.key(), self.next_key()].iter().any(|key| key == path))
    }

    /// Makes the folder and an empty database, whose permissions SQLite passes on to its journal.
    pub(crate) fn create(&self) -> Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.0).map_err(at(&self.0))?;
        if !self.database().exists() {
            self.touch(&self.database())?;
        }
        Ok(())
    }

    /// Opens a file, making it if need be and never emptying it. Windows can lock and sync it.
    pub(crate) fn touch(&self, path: &Path) -> Result<File> {
        private().write(true).truncate(false).open(path).map_err(at(path))
    }

    /// The file is whole and durable when this returns.
    pub(crate) fn write(&self, path: &Path, text: &str) -> Result<()> {
        // Writers hold the ledger's lock, so a draft that is there was left by a killed one.
        for file in self.0.read_dir().map_err(at(&self.0))?.flatten() {
            if file.file_name().to_string_lossy().starts_with(DRAFT_PREFIX) {
                _ = std::fs::remove_file(file.path());
            }
        }
        slotwise_io::replace(path, Readers::Owner, text.as_bytes()).map_err(at(path))
    }

    pub(crate) fn read_key(&self, path: &Path) -> Result<SigningKey> {
        SigningKey::new(self.read_secret(path)?)
    }

    pub(crate) fn read_secret(&self, path: &Path) -> Result<[u8; 32]> {
        let text = std::fs::read_to_string(path).map_err(at(path))?;
        hex::decode_array(&text)
            .map_err(|_| Error::Damaged(format!("{} is not 64 hex digits", path.display())))
    }
}
