//! Gunzips, and measures a suspected bomb before more of it is kept.

use flate2::read::MultiGzDecoder;
use std::io::{self, BufReader, Read};

/// Past this size, and this many times its own, gzip data is measured.
const SUSPECT_BYTES: u64 = 48 << 20;
const SUSPECT_RATIO: u64 = 20;
/// The most of a stream that is held for measuring, however high the limit.
const MAX_HELD_BYTES: u64 = 512 << 20;

/// Compressed bytes that can be gone through twice.
pub(super) trait Measurable: Read {
    /// How many there are, as far as is known.
    fn size(&self) -> u64;

    /// Whether they gunzip to more than `room`, as far as can be told. Reading goes on as before.
    fn expands_past(&mut self, room: u64) -> io::Result<bool>;
}

fn expands_past(compressed: impl Read, room: u64) -> io::Result<bool> {
    let plain = MultiGzDecoder::new(compressed).take(room.saturating_add(1));
    Ok(io::copy(&mut BufReader::with_capacity(256 << 10, plain), &mut io::sink())? > room)
}

/// A file, which is opened again to be measured.
pub(super) struct Reopened<R, F> {
    pub(super) bytes: R,
    pub(super) size: u64,
    pub(super) reopen: F,
}

impl<R: Read, F> Read for Reopened<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer)
    }
}

impl<R: Read, F: Fn() -> io::Result<R>> Measurable for Reopened<R, F> {
    fn size(&self) -> u64 {
        self.size
    }

    fn expands_past(&mut self, room: u64) -> io::Result<bool> {
        expands_past((self.reopen)()?, room)
    }
}

/// A pipe, whose bytes are held until there are too many for a bomb.
pub(super) struct Held<R> {
    rest: R,
    held: Option<Vec<u8>>,
    capacity: u64,
    position: u64,
}

impl<R> Held<R> {
    pub(super) fn new(rest: R, room: u64) -> Self {
        let capacity = MAX_HELD_BYTES.min(room / SUSPECT_RATIO);
        Self { rest, held: Some(Vec::new()), capacity, position: 0 }
    }
}

impl<R: Read> Read for Held<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.held.take_if(|_| self.position >= self.capacity);
        let count = match &mut self.held {
            Some(held) if self.position < held.len() as u64 => {
                (&held[self.position as usize..]).read(buffer)?
            }
            Some(held) => {
                let count = self.rest.by_ref().take(self.capacity - self.position).read(buffer)?;
                held.extend_from_slice(&buffer[..count]);
                count
            }
            None => self.rest.read(buffer)?,
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl<R: Read> Measurable for Held<R> {
    fn size(&self) -> u64 {
        self.position
    }

    fn expands_past(&mut self, room: u64) -> io::Result<bool> {
        if self.held.is_none() {
            return Ok(false);
        }
        let resume_at = std::mem::take(&mut self.position);
        let capacity = self.capacity;
        let outcome = expands_past(self.by_ref().take(capacity), room);
        let cut_by_us = std::mem::replace(&mut self.position, resume_at) == capacity;
        match outcome {
            Err(error) if cut_by_us && error.kind() == io::ErrorKind::UnexpectedEof => Ok(false),
            outcome => outcome,
        }
    }
}

pub(super) struct Gunzipped<R> {
    decoder: MultiGzDecoder<R>,
    count: u64,
    room: u64,
    /// What a bomb is refused with. It is taken when the data is measured.
    refusal: Option<crate::Error>,
}

impl<R: Measurable> Gunzipped<R> {
    pub(super) fn new(compressed: R, room: u64, refusal: crate::Error) -> Self {
        Self { decoder: MultiGzDecoder::new(compressed), count: 0, room, refusal: Some(refusal) }
    }
}

impl<R: Measurable> Read for Gunzipped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer)?;
        self.count += count as u64;
        let compressed = self.decoder.get_mut();
        let is_suspect =
            self.count > SUSPECT_BYTES.max(compressed.size().saturating_mul(SUSPECT_RATIO));
        if let Some(refusal) = self.refusal.take_if(|_| is_suspect)
            && compressed.expands_past(self.room)?
        {
            return Err(io::Error::other(refusal));
        }
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use flate2::{Compression, write::GzEncoder};
    use std::io::Write;

    fn gzip(bytes: &[u8], level: Compression) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), level);
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    }

    #[test]
    fn a_measured_stream_goes_on_where_it_was_whatever_was_held() {
        let plain = Vec::from_iter((0..200_000u32).map(|n| (n % 251) as u8));
        let compressed = gzip(&plain, Compression::none());
        for capacity in [0, 10, 1000, 100_000, compressed.len() as u64, 1 << 20] {
            let mut stream = Held::new(&compressed[..], capacity * SUSPECT_RATIO);
            let mut read = vec![0; 10];
            stream.read_exact(&mut read).unwrap();
            assert_eq!(stream.expands_past(50_000).unwrap(), capacity >= 100_000);
            assert!(!stream.expands_past(200_000).unwrap());
            stream.read_to_end(&mut read).unwrap();
            assert!(read == compressed, "{capacity}");
        }
    }
}
