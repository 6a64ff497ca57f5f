//! From bytes to UTF-8, strictly: nothing is replaced or guessed in silence.

use super::bytes::{Bytes, CHUNK_BYTES, Chunks};
use crate::error::bail;
use crate::{Error, Result};
use encoding_rs::{Decoder, DecoderResult, Encoding, UTF_16BE, UTF_16LE, WINDOWS_1252};
use std::borrow::Cow;
use std::io::Read;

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
    (!text.contains('\0')).then_some(text)
}

fn read_chunk(bytes: &mut Bytes, chunk: &mut Vec<u8>, count: usize) -> Result<bool> {
    Ok(bytes.take(count as u64).read_to_end(chunk)? < count)
}

fn decode(decoder: &mut Decoder, chunk: &[u8], last: bool) -> Option<String> {
    let mut text =
        String::with_capacity(decoder.max_utf8_buffer_length_without_replacement(chunk.len())?);
    let (result, _) = decoder.decode_to_string_without_replacement(chunk, &mut text, last);
    (result == DecoderResult::InputEmpty).then_some(text)
}

pub(super) fn from_utf16<'a>(mut bytes: Bytes<'a>, encoding: &'static Encoding) -> Bytes<'a> {
    let mut decoder = encoding.new_decoder_with_bom_removal();
    Chunks::boxed(move |out| {
        let mut chunk = Vec::new();
        let last = read_chunk(&mut bytes, &mut chunk, CHUNK_BYTES)?;
        let text = decode(&mut decoder, &chunk, last);
        *out =
            text.ok_or_else(|| Error::new("the UTF-16 text is damaged or cut off"))?.into_bytes();
        Ok(!last)
    })
}

/// Passes UTF-8 through. If the first character past ASCII is not UTF-8, the whole is taken as
/// Windows-1252, as spreadsheets save it, and `warn` is told.
pub(super) fn or_windows_1252<'a>(mut bytes: Bytes<'a>, warn: impl Fn() + Send + 'a) -> Bytes<'a> {
    let mut is_legacy = None;
    Chunks::boxed(move |out| {
        let last = read_chunk(&mut bytes, out, CHUNK_BYTES)?;
        if is_legacy.is_none() && !out.is_ascii() {
            read_chunk(&mut bytes, out, 3)?;
            let rest = &out[Encoding::ascii_valid_up_to(out)..];
            let invalid = rest.utf8_chunks().next().is_some_and(|chunk| chunk.valid().is_empty());
            is_legacy = Some(invalid);
            invalid.then(&warn);
        }
        if is_legacy == Some(true) {
            if out.iter().any(|byte| matches!(byte, 0x81 | 0x8D | 0x8F | 0x90 | 0x9D)) {
                bail!("the text is neither UTF-8 nor Windows-1252; save it as CSV UTF-8");
            }
            *out = WINDOWS_1252.decode_without_bom_handling(out).0.into_owned().into_bytes();
        }
        Ok(!last)
    })
}
