//! Hashes files into leaves as they stream past, keeping only ids and hashes.

use crate::error::{bail, quoted};
use crate::input::{Batch, Envelope, Kind, Row};
use crate::near_names::MisspeltFields;
use crate::record::Record;
use crate::scheme::{LEAF_TAG, no_v0_root, write_payload, write_v0_leaf};
use crate::{CorpusRoot, Error, ErrorKind, Input, Probe, Result, Scheme, Source, canonical};
use rayon::prelude::*;
use slotwise_merkle::{Backend, Node};
use std::sync::{Mutex, PoisonError};

/// Messages laid end to end, to be hashed together.
#[derive(Default)]
struct Preimages {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Preimages {
    fn push<T>(&mut self, room: usize, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        if self.ends.is_empty() {
            self.bytes.reserve(room);
        }
        let written = write(&mut self.bytes);
        self.ends.push(self.bytes.len());
        written
    }

    fn hash(self) -> Vec<Node> {
        let starts = std::iter::once(0).chain(self.ends.iter().copied());
        let messages: Vec<&[u8]> =
            starts.zip(&self.ends).map(|(a, &b)| &self.bytes[a..b]).collect();
        Backend::fastest().hash_all(&messages)
    }
}

/// Which leaves to compute. A row that is not a V0 record always gets its content leaf.
#[derive(Clone, Copy)]
pub(crate) struct Wanted {
    pub(crate) v0: bool,
    pub(crate) content: bool,
    /// Whether to look for misspelt fields past a file's first batch.
    pub(crate) every_name: bool,
}

impl Wanted {
    pub(crate) const ALL: Self = Self { v0: true, content: true, every_name: true };
}

/// A block, and a row in it.
pub(crate) type RowAt = (u32, u32);

/// See [`Scheme::sort_prefix`].
type Prefix = (u64, u64);

/// The leaves of one batch, and what the caller kept of each row.
struct Block<T> {
    file: usize,
    ids: String,
    id_ends: Vec<u32>,
    lines: Vec<u64>,
    v0: Vec<Node>,
    content: Vec<Node>,
    kept: Vec<T>,
}

impl<T> Block<T> {
    fn read(
        file: usize,
        name: &str,
        batch: &Batch,
        wanted: Wanted,
        keep: &impl Keep<T>,
        misspelt: &mut MisspeltFields,
    ) -> Result<Self> {
        let mut v0 = Preimages::default();
        let mut content = Preimages::default();
        let mut unwanted = Vec::new();
        let mut json = String::new();
        let mut ids = String::new();
        let mut id_ends = Vec::with_capacity(batch.len());
        let mut lines = Vec::with_capacity(batch.len());
        let mut kept = Vec::with_capacity(batch.len());
        let checks_names = wanted.every_name || batch.is_first();
        batch.for_each_row(|row| {
            if checks_names {
                misspelt.look_at(row);
            }
            let id = row.id()?;
            let is_v0 = Kind::of(row) == Kind::V0;
            json.clear();
            if wanted.content || !is_v0 {
                canonical::write_row(&mut json, row);
                content.push(batch.bytes(), |out| {
                    out.push(LEAF_TAG);
                    out.extend(json.as_bytes());
                });
            }
            kept.push(keep(row, &json)?);
            if is_v0 && (wanted.v0 || batch.in_envelope) {
                v0.push(batch.bytes(), |out| {
                    write_v0_leaf(out, id, &[]);
                    write_payload(out, row)
                })?;
            } else if is_v0 {
                // Built even when unwanted, so that every scheme refuses the same records.
                unwanted.clear();
                write_payload(&mut unwanted, row)?;
            }
            // A stream that repeats itself without end is stopped here, before it fills the memory.
            if id_ends.first().is_some_and(|&end| ids[..end as usize] == *id) {
                return Err(duplicate(id, name, lines[0]));
            }
            ids.push_str(id);
            id_ends.push(ids.len() as u32);
            lines.push(row.line);
            Ok(())
        })?;
        ids.shrink_to_fit();
        Ok(Self { file, ids, id_ends, lines, v0: v0.hash(), content: content.hash(), kept })
    }

    fn settled<U>(self, settle: impl Fn(Vec<T>) -> Result<Vec<U>>) -> Result<Block<U>> {
        let Self { file, ids, id_ends, lines, v0, content, kept } = self;
        Ok(Block { file, ids, id_ends, lines, v0, content, kept: settle(kept)? })
    }

    fn id(&self, row: usize) -> &str {
        let start = row.checked_sub(1).map_or(0, |before| self.id_ends[before]);
        &self.ids[start as usize..self.id_ends[row] as usize]
    }

    fn leaves(&self, scheme: Scheme) -> &[Node] {
        if scheme == Scheme::V0 { &self.v0 } else { &self.content }
    }

    fn has(&self, scheme: Scheme) -> bool {
        self.leaves(scheme).len() == self.lines.len()
    }
}

/// Checks a row and makes what the caller keeps of it, given its canonical JSON if that was wanted.
pub(crate) trait Keep<T>: Fn(&Row, &str) -> Result<T> + Sync {}
impl<T, F: Fn(&Row, &str) -> Result<T> + Sync> Keep<T> for F {}

/// The leaves of some files.
pub(crate) struct Digest<T> {
    names: Vec<String>,
    blocks: Vec<Block<T>>,
    /// A root that was computed to check a file, with the number of blocks under it.
    checked: Option<(Scheme, usize, Node)>,
    pub(crate) misspelt: MisspeltFields,
}

impl<T: Send + Sync> Digest<T> {
    /// Reads the files and checks the counts and roots stored in them.
    pub(crate) fn read(
        files: &[Source],
        input: &Input,
        wanted: Wanted,
        keep: impl Keep<T>,
    ) -> Result<Self> {
        Self::read_settling(files, input, wanted, keep, Ok)
    }

    /// The same, where `settle` takes what is kept a batch at a time.
    pub(crate) fn read_settling<K>(
        files: &[Source],
        input: &Input,
        wanted: Wanted,
        keep: impl Keep<K>,
        settle: impl Fn(Vec<K>) -> Result<Vec<T>> + Sync,
    ) -> Result<Self> {
        let names = files.iter().map(Source::name).collect();
        let mut digest =
            Self { names, blocks: Vec::new(), checked: None, misspelt: MisspeltFields::default() };
        let reading = input.start();
        for (file, source) in files.iter().enumerate() {
            let in_file = Mutex::new(MisspeltFields::default());
            let read = reading.map_batches(source, |batch| {
                let mut in_batch = MisspeltFields::default();
                let block = Block::read(file, &source.name(), batch, wanted, &keep, &mut in_batch);
                in_file.lock().unwrap_or_else(PoisonError::into_inner).absorb(in_batch);
                block?.settled(&settle)
            });
            // Before any error, which a misspelt name may explain.
            let in_file = in_file.into_inner().unwrap_or_else(PoisonError::into_inner);
            for warning in in_file.warnings().iter() {
                reading.warn(source, warning);
            }
            digest.misspelt.absorb(in_file);
            let (blocks, envelopes) = read?;
            if blocks.is_empty() && files.len() > 1 {
                reading.warn(source, "the file holds no records");
            }
            let offset = digest.blocks.len();
            digest.blocks.extend(blocks);
            for envelope in envelopes {
                digest.check(&envelope, offset).map_err(|error| error.in_file(&source.name()))?;
            }
        }
        Ok(digest)
    }

    fn check(&mut self, envelope: &Envelope, offset: usize) -> Result<()> {
        let blocks = &self.blocks[offset..][envelope.batches.clone()];
        let count: usize = blocks.iter().map(|block| block.lines.len()).sum();
        if let Some(stored) = envelope.count.filter(|&stored| stored != count as u64) {
            bail!("`record_count` is {stored}, but the file holds {count} records");
        }
        // A mix with no common scheme is read again as content, and checked then.
        let (Some(stored), Some(scheme)) = (envelope.root, common_scheme(blocks)) else {
            return Ok(());
        };
        let root = self.root_of(blocks, scheme)?;
        if stored != root {
            bail!(
                "the stored `experience_corpus_root` is {}, but the records give {}; \
                 they changed after it was written",
                CorpusRoot::new(stored),
                CorpusRoot::new(root)
            );
        }
        self.checked = Some((scheme, blocks.len(), root));
        Ok(())
    }

    /// The rows in the order of their leaves. Refuses duplicate ids.
    fn order_of(&self, blocks: &[Block<T>], scheme: Scheme) -> Result<Vec<(Prefix, RowAt)>> {
        let mut order = vec![((0, 0), (0, 0)); blocks.iter().map(|block| block.lines.len()).sum()];
        let mut rest = &mut order[..];
        let parts = blocks.iter().filter_map(|block| rest.split_off_mut(..block.lines.len()));
        Vec::from_iter(parts).into_par_iter().enumerate().for_each(|(number, part)| {
            for (row, entry) in part.iter_mut().enumerate() {
                *entry = (scheme.sort_prefix(blocks[number].id(row)), (number as u32, row as u32));
            }
        });
        let id = |(block, row): (u32, u32)| blocks[block as usize].id(row as usize);
        order.par_sort_unstable_by(|a, b| {
            a.0.cmp(&b.0).then_with(|| scheme.order(id(a.1), id(b.1))).then(a.1.cmp(&b.1))
        });
        if let Some([first, second]) =
            order.array_windows().find(|[a, b]| a.0 == b.0 && id(a.1) == id(b.1))
        {
            let [(first_file, first_line), (file, line)] =
                [first.1, second.1].map(|(block, row)| {
                    let block = &blocks[block as usize];
                    (&self.names[block.file], block.lines[row as usize])
                });
            return Err(duplicate(id(first.1), first_file, first_line).in_file(file).at_line(line));
        }
        Ok(order)
    }

    pub(crate) fn by_id(&self) -> Result<Vec<RowAt>> {
        Ok(self.order_of(&self.blocks, Scheme::Content)?.into_iter().map(|row| row.1).collect())
    }

    pub(crate) fn id(&self, (block, row): RowAt) -> &str {
        self.blocks[block as usize].id(row as usize)
    }

    pub(crate) fn leaf(&self, scheme: Scheme, (block, row): RowAt) -> Node {
        self.blocks[block as usize].leaves(scheme)[row as usize]
    }

    pub(crate) fn kept(&self, (block, row): RowAt) -> &T {
        &self.blocks[block as usize].kept[row as usize]
    }

    pub(crate) fn kept_mut(&mut self, (block, row): RowAt) -> &mut T {
        &mut self.blocks[block as usize].kept[row as usize]
    }

    fn root_of(&self, blocks: &[Block<T>], scheme: Scheme) -> Result<Node> {
        let order = self.order_of(blocks, scheme)?;
        Ok(scheme.shape().root_of(order.len(), |place| {
            let (block, row) = order[place].1;
            blocks[block as usize].leaves(scheme)[row as usize]
        }))
    }

    pub(crate) fn len(&self) -> usize {
        self.blocks.iter().map(|block| block.lines.len()).sum()
    }

    /// The root, if every row has a leaf of this scheme. Refuses duplicate ids.
    pub(crate) fn root(&self, scheme: Scheme) -> Result<Option<Node>> {
        match self.checked {
            Some((of, blocks, root)) if (of, blocks) == (scheme, self.blocks.len()) => {
                Ok(Some(root))
            }
            _ if !self.blocks.iter().all(|block| block.has(scheme)) => Ok(None),
            _ => self.root_of(&self.blocks, scheme).map(Some),
        }
    }

    /// What was kept of each row, in file order.
    pub(crate) fn into_kept(self) -> Vec<T> {
        let mut kept = Vec::with_capacity(self.len());
        kept.extend(self.blocks.into_iter().flat_map(|block| block.kept));
        kept
    }
}

fn duplicate(id: &str, first_file: &str, first_line: u64) -> Error {
    Error::new(format!(
        "duplicate id {}, first used in {first_file}, line {first_line}; ids must be unique",
        quoted(id)
    ))
}

fn common_scheme<T>(blocks: &[Block<T>]) -> Option<Scheme> {
    [Scheme::V0, Scheme::Content].into_iter().find(|&scheme| blocks.iter().all(|b| b.has(scheme)))
}

pub(crate) fn no_records(sources: &[Source]) -> Error {
    Error::new("no records found; a corpus needs at least one").in_file(&joined_names(sources))
}

pub(crate) fn joined_names(sources: &[Source]) -> String {
    Vec::from_iter(sources.iter().map(Source::name)).join(", ")
}

/// The root of some files, and what it covers.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct RootSummary {
    pub records: usize,
    pub scheme: Scheme,
    pub root: [u8; 32],
}

/// Computes a root without holding the records. With no scheme, it is `v0` for V0 records and
/// `content` for anything else.
pub fn stream_root(
    sources: &[Source],
    scheme: Option<Scheme>,
    input: &Input,
) -> Result<RootSummary> {
    let files = input.record_files(sources)?;
    let content = scheme == Some(Scheme::Content);
    let digest = Digest::read(
        &files,
        input,
        Wanted { v0: !content, content, every_name: false },
        |row, _| match Kind::of(row) {
            Kind::Memory | Kind::Probe if scheme == Some(Scheme::V0) => Err(no_v0_root()),
            Kind::Probe => Probe::read(row).map(drop),
            _ => Record::read(row).map(drop),
        },
    )?;
    if digest.len() == 0 {
        return Err(no_records(sources));
    }
    if let Some(scheme) = scheme.or_else(|| common_scheme(&digest.blocks))
        && let Some(root) = digest.root(scheme)?
    {
        return Ok(RootSummary { records: digest.len(), scheme, root });
    }
    if !files.iter().all(Source::rereadable) {
        return Err(Error::of_kind(ErrorKind::NoV0Root, "the input mixes V0 records with others"));
    }
    drop(digest);
    stream_root(sources, Some(Scheme::Content), input)
}
