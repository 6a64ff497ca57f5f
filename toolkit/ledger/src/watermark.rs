//! The number of acknowledged entries, in a file of its own. It shows up a copy of a ledger that
//! lacks the newest ones, which are in the database's log.

use crate::files::{at, private};
use crate::{Error, Result};
use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::PathBuf;

pub(crate) struct Watermark(pub(crate) PathBuf);

fn count_in(mut file: &File) -> io::Result<u64> {
    let mut text = String::new();
    file.read_to_string(&mut text)?;
    // It is empty for a moment when it is made.
    format!("0{}", text.trim()).parse().map_err(|_| io::Error::other("it does not hold a number"))
}

impl Watermark {
    pub(crate) fn read(&self) -> Result<Option<u64>> {
        match File::open(&self.0).and_then(|file| file.lock_shared().and_then(|()| count_in(&file)))
        {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            count => count.map(Some).map_err(at(&self.0)),
        }
    }

    /// Not synced: after a power cut it may be behind the entries, which does no harm.
    pub(crate) fn raise(&self, count: u64) -> Result<File> {
        let raise = || {
            let mut file = private().read(true).write(true).truncate(false).open(&self.0)?;
            file.lock()?;
            let count = count.max(count_in(&file)?);
            file.rewind()?;
            file.write_all(format!("{count:<20}\n").as_bytes())?;
            Ok(file)
        };
        raise().map_err(|error: io::Error| Error::Storage(error.to_string()))
    }

    /// Makes sure that the file outlasts a power cut.
    pub(crate) fn establish(&self, count: u64) -> Result<()> {
        self.raise(count)?.sync_all().map_err(at(&self.0))?;
        slotwise_io::sync_folder(slotwise_io::folder_of(&self.0)).map_err(at(&self.0))
    }
}
