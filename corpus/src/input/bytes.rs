//! From a source to its bytes: gunzipped, counted and limited.

use super::{Reading, Source};
use crate::{Error, Result};
use flate2::read::MultiGzDecoder;
use std::io::{self, Cursor, Read};
use std::sync::atomic::Ordering::Relaxed;

pub(super) type Bytes<'a> = Box<dyn Read + Send + 'a>;

const GZIP_MAGIC: &[u8] = &[0x1F, 0x8B];

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::new("the gzip data is cut off; copy it again"),
            io::ErrorKind::InvalidInput => Self::new(format!("the gzip data is damaged: {error}")),
            io::ErrorKind::NotFound => Self::new("no such file or folder"),
            _ => Self::new(error),
        }
    }
}

/// The first `count` bytes, which stay to be read.
fn peek(bytes: &mut Bytes<'_>, count: u64) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    bytes.take(count).read_to_end(&mut start)?;
    let rest = std::mem::replace(bytes, Box::new(io::empty()));
    *bytes = Box::new(Cursor::new(start.clone()).chain(rest));
    Ok(start)
}

pub(super) fn open<'a>(source: &Source, reading: &'a Reading) -> Result<Bytes<'a>> {
    let mut bytes: Bytes = match source {
        Source::Path(path) => Box::new(std::fs::File::open(path)?),
        Source::Stdin => Box::new(io::stdin()),
        Source::Bytes(_, bytes) => Box::new(Cursor::new(bytes.clone())),
    };
    if peek(&mut bytes, 2)? == GZIP_MAGIC {
        bytes = Box::new(MultiGzDecoder::new(bytes));
    }
    Ok(Box::new(Limited { bytes, reading }))
}

struct Limited<'a> {
    bytes: Bytes<'a>,
    reading: &'a Reading<'a>,
}

impl Read for Limited<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        let total = self.reading.bytes_read.fetch_add(count as u64, Relaxed) + count as u64;
        let limit = self.reading.input.max_bytes;
        if total > limit {
            return Err(io::Error::other(format!(
                "more than the limit of {limit} bytes after decompression; --max-bytes raises it"
            )));
        }
        (self.reading.input.progress)(total);
        Ok(count)
    }
}
