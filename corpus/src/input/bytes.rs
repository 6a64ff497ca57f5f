//! From a source to its bytes: gunzipped, counted and limited.

use super::gzip::{Gunzipped, Held, Reopened};
use super::{Reading, Source};
use crate::{Corpus, Error, ErrorKind, Result};
use slotwise_columns::{Checks, is_index};
use std::io::{self, Cursor, Read};
use std::sync::atomic::Ordering::Relaxed;

/// Bytes that are read as they come.
pub type Bytes<'a> = Box<dyn Read + Send + 'a>;

pub(super) const CHUNK_BYTES: usize = 64 << 10;
const GZIP_MAGIC: &[u8] = &[0x1F, 0x8B];

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::new("the gzip data is cut off; copy it again"),
            io::ErrorKind::InvalidInput => Self::new(format!("the gzip data is damaged: {error}")),
            io::ErrorKind::NotFound => Self::new("no such file or folder"),
            _ => Self::new(error),
        })
    }
}

/// A reader made of a function that fills a chunk and says whether more will follow.
pub(super) struct Chunks<F> {
    fill: Option<F>,
    chunk: Cursor<Vec<u8>>,
}

impl<'a, F: FnMut(&mut Vec<u8>) -> Result<bool> + Send + 'a> Chunks<F> {
    pub(super) fn boxed(fill: F) -> Bytes<'a> {
        Box::new(Self { fill: Some(fill), chunk: Cursor::default() })
    }
}

impl<F: FnMut(&mut Vec<u8>) -> Result<bool>> Read for Chunks<F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let count = self.chunk.read(buffer)?;
            let Some(fill) = self.fill.as_mut().filter(|_| count == 0 && !buffer.is_empty()) else {
                return Ok(count);
            };
            self.chunk.set_position(0);
            self.chunk.get_mut().clear();
            if !fill(self.chunk.get_mut()).map_err(io::Error::other)? {
                self.fill = None;
            }
        }
    }
}

/// The first `count` bytes, which stay to be read.
pub fn peek(bytes: &mut Bytes<'_>, count: usize) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    bytes.take(count as u64).read_to_end(&mut start)?;
    let rest = std::mem::replace(bytes, Box::new(io::empty()));
    *bytes = Box::new(Cursor::new(start.clone()).chain(rest));
    Ok(start)
}

/// Fills the buffer unless the bytes end first, and says how many it got.
pub(super) fn read_into(bytes: &mut Bytes<'_>, buffer: &mut [u8]) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        match bytes.read(&mut buffer[filled..]) {
            Ok(0) => break,
            Ok(count) => filled += count,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

/// The bytes, and their number if it is known.
fn raw(source: &Source) -> io::Result<(Bytes<'static>, Option<u64>)> {
    Ok(match source {
        Source::Path(path) => {
            let file = std::fs::File::open(path)?;
            let size =
                file.metadata().ok().filter(|found| found.is_file()).map(|found| found.len());
            (Box::new(file), size)
        }
        Source::Stdin => (Box::new(io::stdin()), None),
        Source::Bytes(_, bytes) => (Box::new(Cursor::new(bytes.clone())), Some(bytes.len() as u64)),
    })
}

/// As JSON Lines.
fn records_of(corpus: Corpus) -> Bytes<'static> {
    let mut numbers = 0..corpus.count();
    Chunks::boxed(move |chunk| {
        while let Some(number) = (chunk.len() < CHUNK_BYTES).then(|| numbers.next()).flatten() {
            chunk.extend(corpus.canonical(number).as_bytes());
            chunk.push(b'\n');
        }
        Ok(!numbers.is_empty())
    })
}

fn too_large(limit: u64) -> Error {
    let cause = format!("more than the limit of {limit} bytes after decompression");
    Error::of_kind(ErrorKind::TooLarge, cause)
}

pub(super) fn open<'a>(source: &Source, reading: &'a Reading) -> Result<Bytes<'a>> {
    let (mut bytes, size) = match source {
        Source::Path(path) if is_index(path) => {
            (records_of(Corpus::open_index(path, Checks::Whole)?), None)
        }
        _ => raw(source)?,
    };
    let room = reading.input.max_bytes.saturating_sub(reading.bytes_read.load(Relaxed));
    if peek(&mut bytes, GZIP_MAGIC.len())? == GZIP_MAGIC {
        let refusal = too_large(reading.input.max_bytes);
        let source = source.clone();
        let reopen = move || Ok(raw(&source)?.0);
        bytes = match size {
            Some(size) => Box::new(Gunzipped::new(Reopened { bytes, size, reopen }, room, refusal)),
            None => Box::new(Gunzipped::new(Held::new(bytes, room), room, refusal)),
        };
    } else if size.is_some_and(|size| size > room) {
        return Err(too_large(reading.input.max_bytes));
    }
    Ok(limited(bytes, reading))
}

pub(super) fn limited<'a>(bytes: Bytes<'a>, reading: &'a Reading) -> Bytes<'a> {
    let room = reading.input.max_bytes.saturating_sub(reading.bytes_read.load(Relaxed));
    Box::new(Limited { bytes, reading, count: 0, room })
}

struct Limited<'a> {
    bytes: Bytes<'a>,
    reading: &'a Reading<'a>,
    count: u64,
    room: u64,
}

impl Read for Limited<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        self.count += count as u64;
        if self.count > self.room {
            return Err(io::Error::other(too_large(self.reading.input.max_bytes)));
        }
        (self.reading.input.progress)(
            self.reading.bytes_read.fetch_add(count as u64, Relaxed) + count as u64,
        );
        Ok(count)
    }
}
