//! The small inputs: states, patches, secrets and proofs.

use crate::context::warn;
use anyhow::{Context, Result, bail, ensure};
use rayon::prelude::*;
use slotwise_corpus::{Input, Source, decode_text, strict_json};
use slotwise_merkle::hex;
use slotwise_shards::Secret;
use slotwise_state::{Patch, PatchJson, State, StateError, WireError, Words};
use std::io::Read;
use std::path::Path;

/// Far more than a state, secret or proof can be.
const SMALL_FILE_BYTES: u64 = 64 << 20;

fn name(path: &Path) -> String {
    Source::from(path).name()
}

/// A file that may be raw bytes, and so is never taken for gzip.
fn small<T>(path: &Path, parse: impl FnOnce(&[u8]) -> Result<T>) -> Result<T> {
    let read = || {
        let file: Box<dyn Read> = match Source::from(path) {
            Source::Stdin => Box::new(std::io::stdin()),
            _ => Box::new(std::fs::File::open(path)?),
        };
        let mut bytes = Vec::new();
        file.take(SMALL_FILE_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() as u64 <= SMALL_FILE_BYTES,
            "larger than the limit of {} MiB",
            SMALL_FILE_BYTES >> 20
        );
        parse(&bytes)
    };
    read().with_context(|| name(path))
}

/// A file (packed, hex or JSON), or the word `genesis`.
pub(crate) fn state(path: &Path) -> Result<State> {
    if path.as_os_str() == "genesis" {
        return Ok(State::genesis());
    }
    small(path, |bytes| match decode_text(bytes) {
        Some(text) => match State::from_text(&text) {
            Err(StateError::Hex(error)) => {
                bail!(
                    "{error}; a state is 32768 packed bytes, their hex, or JSON from `state show`"
                )
            }
            state => Ok(state?),
        },
        None => Ok(State::new(Words::unpack(bytes)?)),
    })
}

/// 32 raw bytes, or their hex.
pub(crate) fn secret(path: &Path) -> Result<Secret> {
    small(path, |bytes| {
        let from_hex = decode_text(bytes).and_then(|text| hex::decode_array(&text).ok());
        // The cause is left vague: a hex error would quote part of the secret.
        let secret = from_hex.or_else(|| bytes.try_into().ok());
        secret.map(Secret::new).context("a secret is 32 raw bytes or 64 hex digits")
    })
}

/// Any bytes. Text counts without the white space around it, and a secret as its 32 bytes.
pub(crate) fn salt(path: &Path) -> Result<Vec<u8>> {
    small(path, |bytes| {
        let text = decode_text(bytes);
        let text = text.as_deref().map(str::trim);
        let secret = text.and_then(|text| hex::decode_array::<32>(text).ok());
        let salt = secret.map_or_else(|| text.map_or(bytes, str::as_bytes).to_vec(), Vec::from);
        ensure!(!salt.is_empty(), "the salt is empty; put some random text in it");
        Ok(salt)
    })
}

/// A text file that may be long: an export, or logs.
pub(crate) fn text(path: &Path, input: &Input) -> Result<String> {
    let bytes = input.read_bytes(&path.into())?;
    Ok(decode_text(&bytes)
        .with_context(|| format!("{}: not UTF-8 or UTF-16 text", name(path)))?
        .into_owned())
}

pub(crate) fn json(path: &Path) -> Result<serde_json::Value> {
    small(path, |bytes| Ok(strict_json(&decode_text(bytes).context("not text")?)?))
}

/// Hex wires, one a line; or one binary wire; or JSON patches.
pub(crate) fn patches(path: &Path, input: &Input) -> Result<Vec<Result<Patch, WireError>>> {
    let patches = parse_patches(&input.read_bytes(&path.into())?).with_context(|| name(path))?;
    if patches.is_empty() {
        warn(&format!("{} holds no patches", name(path)));
    }
    Ok(patches)
}

fn parse_patches(bytes: &[u8]) -> Result<Vec<Result<Patch, WireError>>> {
    ensure!(
        !(bytes.starts_with(&[0xC0, 0x7E]) && Words::unpack(bytes).is_ok()),
        "this is a state, not patches"
    );
    // A wire starts with its type and its word count; UTF-8 starts with neither.
    let is_binary = matches!(bytes, [0..9 | 0xFF, ..] | [_, 0..9, ..]);
    let text = match decode_text(bytes) {
        Some(text) => text,
        None if is_binary => return Ok(vec![Patch::decode(bytes)]),
        None => String::from_utf8_lossy(bytes),
    };
    let text = text.trim_start_matches('\u{FEFF}');
    let spelled: serde_json::Result<Vec<PatchJson>> = match text.trim_start().bytes().next() {
        Some(b'{') => serde_json::Deserializer::from_str(text).into_iter().collect(),
        Some(b'[') => serde_json::from_str(text),
        _ => {
            let lines: Vec<&str> = text
                .lines()
                .flat_map(|line| line.split('\r'))
                .filter(|line| !line.trim().is_empty())
                .collect();
            return Ok(lines.into_par_iter().map(Patch::from_hex).collect());
        }
    };
    Ok(spelled.context("bad or cut-off JSON")?.iter().map(PatchJson::to_patch).collect())
}
