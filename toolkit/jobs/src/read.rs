//! The small inputs: states, patches, secrets and proofs.

use crate::error::{invalid, within};
use crate::{InclusionProof, Patches, Result};
use rayon::prelude::*;
use serde::Deserialize;
use slotwise_corpus::{Input, Source, decode_text, strict_json};
use slotwise_ledger::SigningKey;
use slotwise_merkle::hex;
use slotwise_shards::{Address, Secret};
use slotwise_state::{Patch, PatchJson, State, StateError, Words};
use slotwise_text::{excerpt, number};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::io::Read;

/// Far more than a state, secret or proof can be.
const SMALL_FILE_BYTES: u64 = 64 << 20;

/// Each takes far more memory than the shortest line does.
const MAX_PATCHES: usize = 4_000_000;

/// The usual way to read: the default limit, with warnings sent to [`tracing`].
pub fn input() -> Input {
    Input::default().on_warning(|text| tracing::warn!("{text}"))
}

/// A file that may be raw bytes, and so is never taken for gzip.
fn small<T>(source: &Source, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let read = || {
        let file: Box<dyn Read> = match source {
            Source::Path(path) => Box::new(std::fs::File::open(path).map_err(invalid)?),
            Source::Bytes(_, bytes) => Box::new(&**bytes),
            _ => Box::new(std::io::stdin()),
        };
        let mut bytes = Vec::new();
        file.take(SMALL_FILE_BYTES + 1).read_to_end(&mut bytes).map_err(invalid)?;
        if bytes.len() as u64 > SMALL_FILE_BYTES {
            return Err(invalid(format!(
                "larger than the limit of {} MiB",
                SMALL_FILE_BYTES >> 20
            )));
        }
        parse(&bytes)
    };
    read().map_err(within(source.name()))
}

/// Reads a text, as it is.
pub fn read_text(source: impl Into<Source>) -> Result<String> {
    small(&source.into(), |bytes| {
        decode_text(bytes).map(Into::into).ok_or_else(|| invalid("not UTF-8 or UTF-16 text"))
    })
}

/// Reads a state: packed, hex or JSON. The paths `genesis`, `starter` and `unfitted` name
/// the built-in ones.
pub fn read_state(source: impl Into<Source>) -> Result<State> {
    let source = source.into();
    match &source {
        Source::Path(path) if path.as_os_str() == "genesis" => return Ok(State::genesis()),
        Source::Path(path) if path.as_os_str() == "starter" => return Ok(crate::starter()),
        Source::Path(path) if path.as_os_str() == "unfitted" => return Ok(crate::unfitted()),
        _ => {}
    }
    small(&source, |bytes| match decode_text(bytes).map(|text| State::from_text(&text)) {
        Some(Err(StateError::Hex(error))) => {
            Err(invalid(format!("{error}; a state is 32768 packed bytes, their hex, or its JSON")))
        }
        Some(state) => state.map_err(invalid),
        None => Words::unpack(bytes).map(State::new).map_err(invalid),
    })
}

/// Reads 32 raw bytes, or their hex.
pub fn read_secret(source: impl Into<Source>) -> Result<Secret> {
    small(&source.into(), |bytes| {
        let from_hex = decode_text(bytes).and_then(|text| hex::decode_array(&text).ok());
        // The cause is left vague: a hex error would quote part of the secret.
        let is_cut_off =
            bytes.strip_prefix(b"0x").is_some_and(|rest| rest.iter().all(u8::is_ascii_hexdigit));
        let secret = from_hex.or_else(|| bytes.try_into().ok().filter(|_| !is_cut_off));
        secret.map(Secret::new).ok_or_else(|| invalid("a secret is 32 raw bytes or 64 hex digits"))
    })
}

/// Reads a private key: 32 raw bytes, or their hex.
pub fn read_key(source: impl Into<Source>) -> Result<SigningKey> {
    let source = source.into();
    SigningKey::new(*read_secret(source.clone())?.reveal()).map_err(within(source.name()))
}

/// Reads addresses, apart by lines, spaces, commas or semicolons. A `#` starts a comment.
pub fn read_addresses(source: impl Into<Source>) -> Result<BTreeSet<Address>> {
    small(&source.into(), |bytes| {
        let text = decode_text(bytes).ok_or_else(|| invalid("not UTF-8 or UTF-16 text"))?;
        let lines = (1..)
            .zip(text.lines())
            .flat_map(|(number, line)| line.split('\r').map(move |line| (number, line)));
        let words = lines.flat_map(|(number, line)| {
            let words = line
                .split('#')
                .next()
                .unwrap_or_default()
                .split(|c: char| c.is_whitespace() || ",;\"".contains(c));
            words.filter(|word| !word.is_empty()).map(move |word| (number, word))
        });
        words
            .map(|(number, word)| {
                word.parse().map_err(|error| {
                    invalid(format!(
                        "line {number}: {:?} is not an address: {error}",
                        excerpt(word, 48)
                    ))
                })
            })
            .collect()
    })
}

/// Reads any bytes. Text counts without the white space around it, and a secret as its 32 bytes.
pub fn read_salt(source: impl Into<Source>) -> Result<Vec<u8>> {
    small(&source.into(), |bytes| {
        let text = decode_text(bytes);
        let text = text.as_deref().map(str::trim);
        let secret = text.and_then(|text| hex::decode_array::<32>(text).ok());
        let salt = secret.map_or_else(|| text.map_or(bytes, str::as_bytes).to_vec(), Vec::from);
        if salt.is_empty() {
            return Err(invalid("the salt is empty; put some random text in it"));
        }
        Ok(salt)
    })
}

/// A text file that may be long: an export, or logs.
pub(crate) fn text(source: &Source, input: &Input) -> Result<String> {
    let text = decode_text(&input.read_bytes(source)?).map(std::borrow::Cow::into_owned);
    text.ok_or_else(|| invalid("not UTF-8 or UTF-16 text")).map_err(within(source.name()))
}

pub(crate) fn json<T>(
    source: &Source,
    parse: impl FnOnce(serde_json::Value) -> Result<T>,
) -> Result<T> {
    small(source, |bytes| {
        parse(strict_json(&decode_text(bytes).ok_or_else(|| invalid("not text"))?)?)
    })
}

/// Reads the proof of a record or of a word.
pub fn read_proof(source: impl Into<Source>) -> Result<InclusionProof> {
    json(&source.into(), |value| {
        InclusionProof::deserialize(value).map_err(|error| invalid(format!("not a proof: {error}")))
    })
}

/// Reads hex wires, one a line; or one binary wire; or JSON patches.
pub fn read_patches(source: impl Into<Source>, input: &Input) -> Result<Patches> {
    let source = source.into();
    // Hex is decoded as it comes, since holding it all costs more than decoding it.
    let mut wires: Option<Result<Patches>> = None;
    let rest = input.read_rest(&source, |held| {
        let is_hex = wires.is_some() || held[..2].iter().all(u8::is_ascii_alphanumeric);
        let Some(end) = memchr::memrchr2(b'\n', b'\r', held).filter(|_| is_hex) else { return 0 };
        let before = wires.take().unwrap_or(Ok(Vec::new()));
        wires = Some(before.and_then(|before| with_wires(before, &lossy(&held[..end]))));
        end + 1
    })?;
    let patches = match wires {
        Some(before) => before.and_then(|before| with_wires(before, &lossy(&rest))),
        None => parse_patches(&rest),
    };
    let patches = patches.map_err(within(source.name()))?;
    if patches.is_empty() {
        tracing::warn!("{} holds no patches", source.name());
    }
    Ok(patches)
}

/// As `String::from_utf8_lossy`, which is slow on sound text.
fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from)
}

/// These patches, and then one for each line of the text that is not blank.
fn with_wires(mut patches: Patches, text: &str) -> Result<Patches> {
    let room = MAX_PATCHES - patches.len();
    let lines: Vec<&str> = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes())
        .chain([text.len()])
        .scan(0, |start, end| Some(&text[std::mem::replace(start, end + 1)..end]))
        .filter(|line| !line.trim().is_empty())
        .take(room + 1)
        .collect();
    if lines.len() > room {
        return Err(invalid(format!("more than the limit of {} patches", number(MAX_PATCHES))));
    }
    patches.par_extend(lines.into_par_iter().map(Patch::from_hex));
    Ok(patches)
}

fn parse_patches(bytes: &[u8]) -> Result<Patches> {
    if bytes.starts_with(&[0xC0, 0x7E]) && Words::unpack(bytes).is_ok() {
        return Err(invalid("this is a state, not patches"));
    }
    // A wire starts with its type and its word count; UTF-8 starts with neither.
    let is_binary = matches!(bytes, [0..9 | 0xFF, ..] | [_, 0..9, ..]);
    let text = match decode_text(bytes) {
        Some(text) => text,
        None if is_binary => return Ok(vec![Patch::decode(bytes)]),
        None => String::from_utf8_lossy(bytes),
    };
    let text = text.trim_start_matches('\u{FEFF}');
    let spelled: serde_json::Result<Vec<PatchJson>> = match text.trim_start().bytes().next() {
        // Each of these starts a value, which takes far more memory than its text.
        Some(b'{' | b'[')
            if text.bytes().filter(|b| b"{[,".contains(b)).nth(4 * MAX_PATCHES).is_some() =>
        {
            return Err(invalid("too many JSON patches; give them as hex wires, one a line"));
        }
        Some(b'{') => serde_json::Deserializer::from_str(text).into_iter().collect(),
        Some(b'[') => serde_json::from_str(text),
        _ => return with_wires(Vec::new(), text),
    };
    let spelled = spelled.map_err(|error| invalid(format!("bad or cut-off JSON: {error}")))?;
    Ok(spelled.iter().map(PatchJson::to_patch).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*, sample::select};
    use slotwise_state::Word;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(24))]
        #[test]
        fn patches_that_are_read_in_parts_are_those_of_the_whole_file(
            start in select(&["", "", "", "\u{FEFF}", "\n"][..]),
            pieces in vec(0..9usize, 1..30),
            ends_in_a_long_line: bool,
        ) {
            let patch = Patch::new(State::genesis().root(), &[(40, Word::ZERO)])?.to_hex();
            let blanks = " ".repeat(900);
            let kinds: [&[u8]; 9] = [
                patch.as_bytes(), b"\n", b"\r\n", b"\r", b"\xC3", "é".as_bytes(), b"\0", b"{", blanks.as_bytes(),
            ];
            let mut lines = [&patch, &blanks, "\n"].concat().into_bytes();
            lines.extend(pieces.iter().flat_map(|&piece| kinds[piece]));
            let mut bytes = [start.as_bytes(), &lines.repeat((5 << 19) / lines.len())].concat();
            if ends_in_a_long_line {
                bytes.extend([&" ".repeat(2 << 20), &patch, "\n", &patch].concat().as_bytes());
            }
            let read = read_patches(Source::bytes("patches", &bytes), &Input::default())?;
            prop_assert!(read == parse_patches(&bytes)?);
        }
    }
}
