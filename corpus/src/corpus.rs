//! A corpus in memory, together with its roots.

use crate::digest::{Digest, Wanted, joined_names, no_records};
use crate::input::Row;
use crate::near_names::lookalike_scopes;
use crate::record::Record;
use crate::{ContentRoot, CorpusRoot, Input, Labels, Memory, Result, Scheme, Source};
use rayon::prelude::*;
use std::sync::Arc;

/// At least one record, in the byte order of their ids whatever the order of the files.
/// A record's place in that order is its *number*.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Corpus {
    memories: Arc<[Memory]>,
    labels: Vec<Option<Labels>>,
    canonical: Vec<Box<str>>,
    v0_root: Option<CorpusRoot>,
    content_root: ContentRoot,
    /// Warnings of fields and scopes that nearly match.
    pub(crate) near_names: Vec<String>,
}

impl Corpus {
    /// Reads files and folders of V0 records or memories.
    pub fn load(sources: &[Source], input: &Input) -> Result<Self> {
        let files = input.record_files(sources)?;
        let keep = |row: &Row, canonical: &str| {
            let record = Record::read(row)?;
            Ok((record.labels, record.into_memory(row), Box::<str>::from(canonical)))
        };
        let digest = Digest::read(
            &files,
            input,
            Wanted { v0: true, content: true, every_name: true },
            keep,
        )?;
        if digest.len() == 0 {
            return Err(no_records(sources));
        }
        let content_root = ContentRoot::new(digest.root(Scheme::Content)?.unwrap_or_default());
        let v0_root = digest.root(Scheme::V0)?.map(CorpusRoot::new);
        let mut near_names = digest.misspelt.warnings();
        let mut records = digest.into_kept();
        records.par_sort_unstable_by(|a, b| a.1.id().cmp(b.1.id()));
        let (labels, memories, canonical): (_, Vec<_>, _) = records.into_iter().collect();
        if let Some(warning) = lookalike_scopes(memories.iter().map(Memory::scope)) {
            input.warn(&format!("{}: {warning}", joined_names(sources)));
            near_names.push(warning);
        }
        Ok(Self { memories: memories.into(), labels, canonical, v0_root, content_root, near_names })
    }

    /// Reads a corpus from text or bytes in any accepted form.
    pub fn parse(bytes: impl AsRef<[u8]>) -> Result<Self> {
        Self::load(&[Source::bytes("corpus", bytes)], &Input::default())
    }

    /// Every record's memory, by number.
    pub fn memories(&self) -> &Arc<[Memory]> {
        &self.memories
    }

    /// The labels of the record with this number, if it is a V0 record.
    pub fn labels(&self, number: usize) -> Option<Labels> {
        *self.labels.get(number)?
    }

    /// The V0 records: each one's number, memory and labels.
    pub fn labelled(&self) -> impl Iterator<Item = (usize, &Memory, Labels)> {
        let records = self.memories.iter().zip(&self.labels).enumerate();
        records.filter_map(|(number, (memory, labels))| Some((number, memory, (*labels)?)))
    }

    /// The number of the record with this id.
    pub fn find(&self, id: &str) -> Option<usize> {
        self.memories.binary_search_by(|memory| memory.id().cmp(id)).ok()
    }

    /// Every field of the record with this number, as canonical JSON.
    ///
    /// # Panics
    /// If there is no such record.
    pub fn canonical(&self, number: usize) -> &str {
        &self.canonical[number]
    }

    /// The corpus as JSON Lines that read back to the same roots.
    pub fn to_json_lines(&self) -> String {
        self.canonical.iter().flat_map(|line| [line, "\n"]).collect()
    }

    /// The reference's root, if every record is a V0 record.
    pub fn v0_root(&self) -> Option<CorpusRoot> {
        self.v0_root
    }

    /// The root that commits to every field.
    pub fn content_root(&self) -> ContentRoot {
        self.content_root
    }

    /// The scheme that is meant when none is named, and its root.
    pub fn default_root(&self) -> (Scheme, [u8; 32]) {
        let content = (Scheme::Content, *self.content_root.as_bytes());
        self.v0_root.map_or(content, |root| (Scheme::V0, *root.as_bytes()))
    }

    pub(crate) fn row(&self, number: usize) -> Result<Row<'_>> {
        Row::parse(&self.canonical[number])
    }
}
