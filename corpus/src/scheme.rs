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

/// Appends a V0 record's payload.
pub(crate) fn write_payload(out: &mut Vec<u8>, row: &Row) -> Result<()> {
    if let Some(text) = row.text(Name::PayloadHex)? {
        out.extend(hex::decode(text).map_err(|e| Error::new(format!("`payload_hex`: {e}")))?);
        return Ok(());
    }
    let task = [Name::Task, Name::Config, Name::Source].into_iter().find(|&name| row.has(name));
    let task = scalar(row, task.unwrap_or(Name::Family))?;
    write_members(out, row, task, scalar(row, Name::SourceRef)?);
    Ok(())
}

/// Kept apart from the checks: after many early returns the compiler takes it for cold code.
#[inline(never)]
fn write_members(out: &mut Vec<u8>, row: &Row, task: Option<&Field>, source_ref: Option<&Field>) {
    out.push(b'{');
    write_member(out, b"\"family\":", row.get(Name::Family));
    write_member(out, b"\"task\":", task);
    write_member(out, b"\"query\":", row.get(Name::Query));
    write_member(out, b"\"truth\":", row.get(Name::Truth));
    write_member(out, b"\"is_stale\":", row.get(Name::IsStale).or(Some(&Field::Flag(false))));
    write_member(out, b"\"epoch_committed\":", row.get(Name::EpochCommitted));
    write_member(out, b"\"source_ref\":", source_ref);
    // The last comma: `is_stale` is always written.
    out.pop();
    out.push(b'}');
}

/// Inlined, so that the key is copied without a call.
#[inline(always)]
fn write_member(out: &mut Vec<u8>, key: &[u8], field: Option<&Field>) {
    if let Some(field) = field {
        out.extend_from_slice(key);
        canonical::write_field_bytes(out, field);
        out.push(b',');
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
