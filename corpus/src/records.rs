//! Records as an index file holds them: a [`Header`], the canonical JSON, and any field that does
//! not stand in that JSON word for word.

use crate::input::Row;
use crate::record::Record;
use crate::{Authority, Brief, Memory};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use slotwise_columns::{Column, DirectoryReader, Strings, saved};
use std::sync::{Arc, OnceLock};

/// Memories in one page of the cache.
const PAGE: usize = 1024;
/// So that a text of nothing but quotes takes no longer than another.
const QUOTES_TRIED: usize = 128;
const ABSENT: [u32; 2] = [u32::MAX; 2];

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Header {
    epoch: u64,
    position: u64,
    canonical_bytes: u32,
    body_bytes: u32,
    /// The start and the end in the body of its id, text, query, scope and thread.
    spans: [[u32; 2]; 5],
    authority: u8,
    has_position: u8,
    has_extras: u8,
}

/// Where a string of this JSON starts with the text.
fn value_in(json: &str, text: &str) -> Option<usize> {
    let mut starts =
        memchr::memchr_iter(b'"', json.as_bytes()).map(|quote| quote + 1).take(QUOTES_TRIED);
    starts.find(|&start| json[start..].starts_with(text))
}

pub(crate) fn encode(memory: Brief, canonical: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size_of::<Header>() + canonical.len());
    bytes.resize(size_of::<Header>(), 0);
    bytes.extend(canonical.as_bytes());
    let span = |field: &str| {
        let start = value_in(canonical, field).unwrap_or_else(|| {
            bytes.extend(field.as_bytes());
            bytes.len() - size_of::<Header>() - field.len()
        });
        [start as u32, (start + field.len()) as u32]
    };
    let fields =
        [Some(memory.id), Some(memory.text), memory.query, Some(memory.scope), memory.thread];
    let mut span = span;
    let header = Header {
        spans: fields.map(|field| field.map_or(ABSENT, &mut span)),
        epoch: memory.epoch,
        position: memory.position.unwrap_or(0),
        canonical_bytes: canonical.len() as u32,
        body_bytes: (bytes.len() - size_of::<Header>()) as u32,
        authority: memory.authority as u8,
        has_position: memory.position.is_some().into(),
        has_extras: memory.has_extras.into(),
    };
    bytes[..size_of::<Header>()].copy_from_slice(bytemuck::bytes_of(&header));
    bytes
}

type Page = Box<[OnceLock<Box<Memory>>]>;

#[derive(Debug, Default)]
pub struct Records {
    /// The file, and where each record starts in it.
    pub(crate) bytes: Column<u8>,
    pub(crate) starts: Column<u64>,
    /// These are apart from the records, so that finding one reads little.
    pub(crate) ids: Strings,
    pub(crate) scopes: Strings,
    pub(crate) scope_of: Column<u32>,
    pub(crate) newest_epoch: u64,
    pub(crate) derived: Option<DirectoryReader>,
    pages: OnceLock<Box<[OnceLock<Page>]>>,
    all: OnceLock<Arc<[Memory]>>,
}

saved!(Records { bytes, starts, ids, scopes, scope_of, newest_epoch; derived, pages, all });

impl Records {
    #[inline]
    fn record(&self, number: usize) -> (Header, &str) {
        let body = self.starts[number] as usize + size_of::<Header>();
        let header: Header =
            bytemuck::pod_read_unaligned(&self.bytes[body - size_of::<Header>()..body]);
        (
            header,
            str::from_utf8(&self.bytes[body..body + header.body_bytes as usize])
                .unwrap_or_default(),
        )
    }

    pub(crate) fn canonical(&self, number: usize) -> &str {
        let (header, body) = self.record(number);
        &body[..header.canonical_bytes as usize]
    }

    #[inline]
    pub(crate) fn brief(&self, number: usize) -> Brief<'_> {
        let (header, body) = self.record(number);
        let [id, text, query, scope, thread] =
            header.spans.map(|[start, end]| body.get(start as usize..end as usize));
        Brief {
            id: id.unwrap_or_default(),
            text: text.unwrap_or_default(),
            query,
            scope: scope.unwrap_or_default(),
            thread,
            epoch: header.epoch,
            position: (header.has_position != 0).then_some(header.position),
            authority: Authority::ALL[usize::from(header.authority)],
            has_extras: header.has_extras != 0,
        }
    }

    pub(crate) fn parse(&self, number: usize) -> Memory {
        let memory = Row::parse(self.canonical(number))
            .and_then(|row| Ok(Record::read(&row)?.into_memory(&row)));
        memory.expect("a record that was read once, and passed its checksum, reads again")
    }

    pub(crate) fn cached(&self, number: usize) -> &Memory {
        let pages = self
            .pages
            .get_or_init(|| (0..self.ids.len().div_ceil(PAGE)).map(|_| OnceLock::new()).collect());
        let page =
            pages[number / PAGE].get_or_init(|| (0..PAGE).map(|_| OnceLock::new()).collect());
        page[number % PAGE].get_or_init(|| self.parse(number).into())
    }

    /// Not in parallel under the lock: a waiting thread of the pool could come back for it.
    pub(crate) fn all(&self) -> &Arc<[Memory]> {
        self.all.get().unwrap_or_else(|| {
            let all: Vec<_> =
                (0..self.ids.len()).into_par_iter().map(|number| self.parse(number)).collect();
            self.all.get_or_init(|| all.into())
        })
    }
}
