//! From bytes to UTF-8, strictly: nothing is replaced or guessed in silence.
//!
//! `encoding_rs_io` decodes, but it replaces damage with U+FFFD, which a sound file may hold too.
//! So the bytes are checked on their way to it.

use super::bytes::{Bytes, CHUNK_BYTES, Chunks, peek};
use crate::error::bail;
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::borrow::Cow;
use std::io::{self, BufReader, Cursor, Read};
use std::mem;

/// UTF-16, told by its byte-order mark or by the zeros beside its first two characters.
pub(super) fn utf16(start: &[u8]) -> Option<&'static Encoding> {
    match start {
        [0xFF, 0xFE, ..] | [9..0x7F, 0, 9..0x7F, 0, ..] => Some(UTF_16LE),
        [0xFE, 0xFF, ..] | [0, 9..0x7F, 0, 9..0x7F, ..] => Some(UTF_16BE),
        _ => None,
    }
}

/// A small file as text with no byte-order mark, unless it is binary.
pub fn decode_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let text = match utf16(bytes) {
        Some(encoding) => encoding.decode_without_bom_handling_and_without_replacement(bytes)?,
        None => str::from_utf8(bytes).ok()?.into(),
    };
    let text = match text {
        Cow::Borrowed(text) => text.trim_start_matches('\u{FEFF}').into(),
        Cow::Owned(text) => Cow::Owned(text.trim_start_matches('\u{FEFF}').to_owned()),
    };
    memchr::memchr(0, text.as_bytes()).is_none().then_some(text)
}

/// Appends `count` bytes, and says whether the input ended first.
fn read_chunk(bytes: &mut Bytes, chunk: &mut Vec<u8>, count: usize) -> io::Result<bool> {
    Ok(bytes.take(count as u64).read_to_end(chunk)? < count)
}

fn decoded<'a>(bytes: Bytes<'a>, encoding: &'static Encoding) -> Bytes<'a> {
    let text = DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(bytes);
    Box::new(BufReader::new(text))
}

/// Turns UTF-16 into UTF-8, and passes anything else through.
pub(super) fn without_utf16(mut bytes: Bytes<'_>) -> crate::Result<Bytes<'_>> {
    match &peek(&mut bytes, 4)?[..] {
        [0xFF, 0xFE, 0, 0] | [0, 0, 0xFE, 0xFF] => bail!("the text is UTF-32; save it as UTF-8"),
        start => Ok(match utf16(start) {
            Some(order) => from_utf16(bytes, order),
            None => bytes,
        }),
    }
}

pub(super) fn from_utf16<'a>(mut bytes: Bytes<'a>, encoding: &'static Encoding) -> Bytes<'a> {
    let high_byte = usize::from(encoding == UTF_16LE);
    let mut inside_pair = false;
    let checked = Chunks::boxed(move |out| {
        let last = read_chunk(&mut bytes, out, CHUNK_BYTES)?;
        let (units, odd_byte) = out.as_chunks::<2>();
        let paired = units.iter().map(|unit| unit[high_byte]).all(|byte| {
            let opens = matches!(byte, 0xD8..=0xDB);
            let closes = matches!(byte, 0xDC..=0xDF);
            mem::replace(&mut inside_pair, opens) == closes
        });
        if !paired || !odd_byte.is_empty() || (last && inside_pair) {
            bail!("the UTF-16 text is damaged or cut off");
        }
        Ok(!last)
    });
    decoded(checked, encoding)
}

fn from_windows_1252(mut bytes: Bytes<'_>) -> Bytes<'_> {
    let checked = Chunks::boxed(move |out| {
        let last = read_chunk(&mut bytes, out, CHUNK_BYTES)?;
        if out.iter().any(|byte| matches!(byte, 0x81 | 0x8D | 0x8F | 0x90 | 0x9D)) {
            bail!("the text is neither UTF-8 nor Windows-1252; save it as CSV UTF-8");
        }
        Ok(!last)
    });
    decoded(checked, WINDOWS_1252)
}

/// Passes UTF-8 through. If the first character past ASCII is not UTF-8, the whole is taken as
/// Windows-1252, as spreadsheets save it, and `warn` is told.
pub(super) fn or_windows_1252<'a>(mut bytes: Bytes<'a>, warn: impl Fn() + Send + 'a) -> Bytes<'a> {
    let mut decided = false;
    Chunks::boxed(move |out| {
        let last = read_chunk(&mut bytes, out, CHUNK_BYTES)?;
        if decided || out.is_ascii() {
            return Ok(!last);
        }
        decided = true;
        // The chunk may end inside that character.
        read_chunk(&mut bytes, out, 3)?;
        let past_ascii = &out[Encoding::ascii_valid_up_to(out)..];
        if past_ascii.utf8_chunks().next().is_some_and(|chunk| chunk.valid().is_empty()) {
            warn();
            let rest = mem::replace(&mut bytes, Box::new(io::empty()));
            bytes = from_windows_1252(Box::new(Cursor::new(mem::take(out)).chain(rest)));
        }
        Ok(true)
    })
}
