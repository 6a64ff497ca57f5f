//! A corpus, together with its roots.

use crate::digest::{Digest, RowAt, Wanted, joined_names, no_records};
use crate::input::{Row, Trust};
use crate::near_names::lookalike_scopes;
use crate::record::Record;
use crate::records::Records;
use crate::{
    Brief, ContentRoot, CorpusRoot, Input, Labels, Memories, Memory, Result, Scheme, Source,
};
use rayon::prelude::*;
use slotwise_columns::{Checks, Column, Strings, is_index, saved};
use slotwise_merkle::Node;
use std::collections::BTreeSet;
use std::sync::Arc;

/// The leaves under each kept node of the content tree. A proof hashes only one such subtree.
pub(crate) const SUBTREE: usize = if cfg!(test) { 4 } else { 512 };

/// At least one record, in the byte order of their ids whatever the order of the files.
/// A record's place in that order is its *number*.
#[derive(Debug, Clone)]
pub struct Corpus {
    memories: Memories,
    canonical: Canonical,
    pub(crate) summary: Arc<Summary>,
}

#[derive(Debug, Clone)]
pub(crate) enum Canonical {
    Held(Arc<[Box<str>]>),
    Mapped(Arc<Records>),
}

/// What was found out in reading the records.
#[derive(Debug)]
pub(crate) struct Summary {
    labels: Column<u8>,
    v0_root: Option<Node>,
    content_root: Option<Node>,
    pub(crate) subtrees: Column<Node>,
    /// Warnings of fields and scopes that nearly match.
    pub(crate) near_names: Strings,
}

saved!(Summary { labels, v0_root, content_root, subtrees, near_names });

impl Summary {
    pub(crate) fn new<T: Send + Sync>(
        digest: &Digest<T>,
        order: &[RowAt],
        labels: Column<u8>,
    ) -> Result<Self> {
        let shape = Scheme::Content.shape();
        let subtree = |rows: &[RowAt]| {
            shape.root(rows.iter().map(|&at| digest.leaf(Scheme::Content, at)).collect())
        };
        let subtrees: Vec<Node> = order.par_chunks(SUBTREE).map(subtree).collect();
        Ok(Self {
            labels,
            v0_root: digest.root(Scheme::V0)?,
            content_root: Some(shape.root(subtrees.clone())),
            subtrees: subtrees.into(),
            near_names: digest.misspelt.warnings().into_iter().collect(),
        })
    }

    pub(crate) fn check_scopes<'a>(
        &mut self,
        scopes: impl Iterator<Item = &'a str> + Clone,
        sources: &[Source],
        input: &Input,
    ) {
        if let Some(warning) = lookalike_scopes(scopes) {
            input.warn(&format!("{}: {warning}", joined_names(sources)));
            self.near_names.push(&warning);
        }
    }
}

/// The content root commits to everything.
impl PartialEq for Corpus {
    fn eq(&self, other: &Self) -> bool {
        self.content_root() == other.content_root()
    }
}

impl Eq for Corpus {}

impl Corpus {
    pub(crate) fn of(memories: Memories, canonical: Canonical, summary: Summary) -> Self {
        Self { memories, canonical, summary: summary.into() }
    }

    /// Reads files and folders of V0 records or memories. An index file that is given alone is
    /// checked, and then read in place.
    pub fn load(sources: &[Source], input: &Input) -> Result<Self> {
        match (sources, input.trust) {
            ([Source::Path(path)], Trust::Checked) if is_index(path) => {
                Self::open_index(path, Checks::Whole)
            }
            ([Source::Path(path)], Trust::CheckedAsRead) if is_index(path) => {
                Self::open_index(path, Checks::Lazy)
            }
            _ => Self::read(sources, input),
        }
    }

    fn read(sources: &[Source], input: &Input) -> Result<Self> {
        let keep = |row: &Row, canonical: &str| {
            let record = Record::read(row)?;
            Ok((
                Labels::pack(record.labels),
                Some((record.into_memory(row), Box::<str>::from(canonical))),
            ))
        };
        let mut digest = Digest::read(&input.record_files(sources)?, input, Wanted::ALL, keep)?;
        let order =
            if digest.len() > 0 { digest.by_id()? } else { return Err(no_records(sources)) };
        let mut summary =
            Summary::new(&digest, &order, order.iter().map(|&at| digest.kept(at).0).collect())?;
        let (memories, canonical): (Vec<_>, Vec<_>) =
            order.iter().filter_map(|&at| digest.kept_mut(at).1.take()).unzip();
        drop(digest);
        summary.check_scopes(memories.iter().map(Memory::scope), sources, input);
        Ok(Self::of(
            Arc::<[Memory]>::from(memories).into(),
            Canonical::Held(canonical.into()),
            summary,
        ))
    }

    /// Reads a corpus from text or bytes in any accepted form.
    pub fn parse(bytes: impl AsRef<[u8]>) -> Result<Self> {
        Self::load(&[Source::bytes("corpus", bytes)], &Input::default())
    }

    /// Every record's memory, by number. From an index file, this reads them all onto the heap.
    pub fn memories(&self) -> &Arc<[Memory]> {
        self.memories.all()
    }

    /// The memory of the record with this number.
    ///
    /// # Panics
    /// If there is no such record.
    pub fn memory(&self, number: usize) -> &Memory {
        self.memories.get(number)
    }

    /// How many records it has.
    pub fn count(&self) -> usize {
        self.memories.len()
    }

    /// The memories, wherever they lie.
    pub fn in_place(&self) -> &Memories {
        &self.memories
    }

    /// The labels of the record with this number, if it is a V0 record.
    pub fn labels(&self, number: usize) -> Option<Labels> {
        Labels::unpack(*self.summary.labels.get(number)?)
    }

    /// The number and labels of each V0 record.
    pub fn all_labels(&self) -> impl Iterator<Item = (usize, Labels)> {
        self.summary
            .labels
            .all()
            .iter()
            .enumerate()
            .filter_map(|(number, &labels)| Some((number, Labels::unpack(labels)?)))
    }

    pub(crate) fn labelled_briefs(&self) -> impl Iterator<Item = (Brief<'_>, Labels)> {
        self.all_labels().map(|(number, labels)| (self.memories.brief(number), labels))
    }

    /// The number of the record with this id.
    pub fn find(&self, id: &str) -> Option<usize> {
        self.memories.find(id)
    }

    /// Every field of the record with this number, as canonical JSON.
    ///
    /// # Panics
    /// If there is no such record.
    pub fn canonical(&self, number: usize) -> &str {
        match &self.canonical {
            Canonical::Held(lines) => &lines[number],
            Canonical::Mapped(records) => records.canonical(number),
        }
    }

    /// The corpus as JSON Lines that read back to the same roots.
    pub fn to_json_lines(&self) -> String {
        (0..self.count()).flat_map(|number| [self.canonical(number), "\n"]).collect()
    }

    /// The same corpus, less the records with these ids. `None` if no record is left.
    pub fn without<'a>(&self, ids: impl IntoIterator<Item = &'a str>) -> Result<Option<Self>> {
        let gone = BTreeSet::from_iter(ids.into_iter().filter_map(|id| self.find(id)));
        if gone.is_empty() {
            return Ok(Some(self.clone()));
        } else if gone.len() == self.count() {
            return Ok(None);
        }
        let kept = (0..self.count()).filter(|number| !gone.contains(number));
        let lines = String::from_iter(kept.flat_map(|number| [self.canonical(number), "\n"]));
        let input = Input::default().max_bytes(u64::MAX);
        Self::load(&[Source::Bytes("corpus".into(), lines.into_bytes().into())], &input).map(Some)
    }

    /// The reference's root, if every record is a V0 record.
    pub fn v0_root(&self) -> Option<CorpusRoot> {
        self.summary.v0_root.map(CorpusRoot::new)
    }

    /// The root that commits to every field.
    pub fn content_root(&self) -> ContentRoot {
        ContentRoot::new(self.summary.content_root.unwrap_or_default())
    }

    /// The scheme that is meant when none is named, and its root.
    pub fn default_root(&self) -> (Scheme, [u8; 32]) {
        let content = (Scheme::Content, *self.content_root().as_bytes());
        self.v0_root().map_or(content, |root| (Scheme::V0, *root.as_bytes()))
    }

    pub(crate) fn row(&self, number: usize) -> Result<Row<'_>> {
        Row::parse(self.canonical(number))
    }
}
