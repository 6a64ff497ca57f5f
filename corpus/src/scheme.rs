//! The two corpus roots: what a leaf holds, and how leaves are ordered and reduced.

use crate::canonical::{self, utf16_order, utf16_rank};
use crate::input::{Field, Name, Row};
use crate::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};
use slotwise_merkle::{Shape, hex, hex_type};
use std::cmp::Ordering;

pub(crate) const LEAF_TAG: u8 = 0x00;

hex_type!(
    /// The reference's root of V0 records.
    pub CorpusRoot, 32
);
hex_type!(
    /// The root that commits to every field of records, memories or probes.
    pub ContentRoot, 32
);

/// Which root of a corpus is meant.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scheme {
    V0,
    Content,
}

impl Scheme {
    /// Its name on the command line.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::V0 => "v0",
            Self::Content => "content",
        }
    }

    pub(crate) fn shape(self) -> Shape {
        match self {
            Self::V0 => Shape::ZeroPadded,
            Self::Content => Shape::Tagged,
        }
    }

    pub(crate) fn order(self, a: &str, b: &str) -> Ordering {
        match self {
            Self::V0 => utf16_order(a, b),
            Self::Content => a.cmp(b),
        }
    }

    /// The id's start as numbers that sort as [`Scheme::order`] does, ties apart.
    pub(crate) fn sort_prefix(self, id: &str) -> (u64, u64) {
        let mut bytes = [0; 16];
        let length = id.len().min(16);
        bytes[..length].copy_from_slice(&id.as_bytes()[..length]);
        let is_reordered = self == Self::V0 && !id.is_ascii();
        let prefix = u128::from_be_bytes(if is_reordered { bytes.map(utf16_rank) } else { bytes });
        ((prefix >> 64) as u64, prefix as u64)
    }
}

pub(crate) fn no_v0_root() -> Error {
    Error::of_kind(ErrorKind::NoV0Root, "only V0 records have a v0 root")
}

/// Appends what a V0 leaf hashes.
pub(crate) fn write_v0_leaf(out: &mut Vec<u8>, id: &str, payload: &[u8]) {
    out.extend((id.len() as u32).to_be_bytes());
    out.extend(id.as_bytes());
    out.extend(payload);
}

/// Builds V0 payloads, reusing its buffers.
#[derive(Default)]
pub(crate) struct Payloads {
    json: String,
    decoded: Vec<u8>,
}

impl Payloads {
    pub(crate) fn of(&mut self, row: &Row) -> Result<&[u8]> {
        if let Some(text) = row.text(Name::PayloadHex)? {
            self.decoded =
                hex::decode(text).map_err(|e| Error::new(format!("`payload_hex`: {e}")))?;
            return Ok(&self.decoded);
        }
        let task = [Name::Task, Name::Config, Name::Source].into_iter().find(|&name| row.has(name));
        let task = scalar(row, task.unwrap_or(Name::Family))?;
        let source_ref = scalar(row, Name::SourceRef)?;
        self.json.clear();
        write_payload(&mut self.json, row, task, source_ref);
        Ok(self.json.as_bytes())
    }
}

/// Kept apart from the checks: after many early returns the compiler takes it for cold code.
#[inline(never)]
fn write_payload(json: &mut String, row: &Row, task: Option<&Field>, source_ref: Option<&Field>) {
    json.push('{');
    write_member(json, "\"family\":", row.get(Name::Family));
    write_member(json, "\"task\":", task);
    write_member(json, "\"query\":", row.get(Name::Query));
    write_member(json, "\"truth\":", row.get(Name::Truth));
    write_member(json, "\"is_stale\":", row.get(Name::IsStale).or(Some(&Field::Flag(false))));
    write_member(json, "\"epoch_committed\":", row.get(Name::EpochCommitted));
    write_member(json, "\"source_ref\":", source_ref);
    // The last comma: `is_stale` is always written.
    json.pop();
    json.push('}');
}

/// Inlined, so that the key is copied without a call.
#[inline(always)]
fn write_member(json: &mut String, key: &str, field: Option<&Field>) {
    if let Some(field) = field {
        json.push_str(key);
        canonical::write_field(json, field);
        json.push(',');
    }
}

/// JavaScript writes an object's keys in file order, which a root must not depend on.
#[inline]
fn scalar<'r, 'a>(row: &'r Row<'a>, name: Name) -> Result<Option<&'r Field<'a>>> {
    row.typed(name, "a string", |field| match field {
        Field::Json(value) if value.is_object() || value.is_array() => None,
        _ => Some(field),
    })
}
