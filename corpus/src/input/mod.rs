//! The one input layer: bytes of any accepted form in, rows out.

#[cfg(test)]
mod against_serde;
mod batch;
mod bytes;
mod encoding;
mod folder;
mod gzip;
mod json;
mod kind;
mod page;
mod row;
mod scan;
mod size;
mod table;
mod value;

pub(crate) use batch::Batch;
pub use bytes::{Bytes as Stream, peek};
pub use encoding::decode_text;
use encoding::without_utf16;
pub use folder::all_files;
pub(crate) use json::Envelope;
pub(crate) use kind::Kind;
pub(crate) use page::Page;
pub(crate) use row::{Field, Name, Row, join_fields, same_letters, sorted_object};
pub(crate) use table::TITLE_LINES;
pub use value::parse as strict_json;

use crate::error::bail;
use crate::{Error, Result};
use json::JsonBatches;
use rayon::prelude::*;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub(crate) const MAX_DEPTH: usize = 64;
/// How much [`Input::read_rest`] holds at a time.
const PART_BYTES: usize = 1 << 20;
const NOT_UTF_8: &str = "not UTF-8, so it is read as Windows-1252; check its accents";

/// Something to read.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Source {
    /// A file; where a corpus is wanted, also a folder.
    Path(PathBuf),
    /// Standard input.
    Stdin,
    /// Bytes in memory, and the name that messages give them.
    Bytes(String, Arc<[u8]>),
}

impl Source {
    /// Bytes in memory.
    pub fn bytes(name: &str, bytes: impl AsRef<[u8]>) -> Self {
        Self::Bytes(name.to_owned(), bytes.as_ref().into())
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        match self {
            Self::Path(path) => path.display().to_string(),
            Self::Stdin => "standard input".to_owned(),
            Self::Bytes(name, _) => name.clone(),
        }
    }

    /// Whether a second read gives the same bytes.
    pub fn rereadable(&self) -> bool {
        match self {
            Self::Path(path) => path.is_file() || path.is_dir(),
            Self::Stdin => false,
            Self::Bytes(..) => true,
        }
    }
}

/// `-` is standard input.
impl<P: AsRef<std::path::Path>> From<P> for Source {
    fn from(path: P) -> Self {
        let path = path.as_ref();
        if path.as_os_str() == "-" { Self::Stdin } else { Self::Path(path.to_owned()) }
    }
}

type Callback<T> = Arc<dyn Fn(T) + Send + Sync>;

/// How far an index file is trusted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    /// Only its records are read, as any file's are.
    None,
    /// Once all its checksums hold.
    Checked,
    /// Each part is checked when it is first read, so every use needs `catching_damage`.
    CheckedAsRead,
}

/// How to read: the size limit, and who hears of progress and warnings.
#[derive(Clone)]
pub struct Input {
    max_bytes: u64,
    pub(crate) trust: Trust,
    progress: Callback<u64>,
    warn: Callback<String>,
}

impl Default for Input {
    fn default() -> Self {
        Self {
            max_bytes: 8 << 30,
            trust: Trust::Checked,
            progress: Arc::new(|_| {}),
            warn: Arc::new(|_| {}),
        }
    }
}

impl Input {
    /// The most bytes in a corpus, after decompression. The default is 8 GiB.
    #[must_use]
    pub fn max_bytes(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn trusting(self, trust: Trust) -> Self {
        Self { trust, ..self }
    }

    /// Called with the bytes read so far, after decompression.
    #[must_use]
    pub fn on_progress(self, progress: impl Fn(u64) + Send + Sync + 'static) -> Self {
        Self { progress: Arc::new(progress), ..self }
    }

    /// Called for input that is accepted but doubtful.
    #[must_use]
    pub fn on_warning(self, warn: impl Fn(String) + Send + Sync + 'static) -> Self {
        Self { warn: Arc::new(warn), ..self }
    }

    /// Passes a warning to the listener of [`Input::on_warning`].
    pub fn warn(&self, text: &str) {
        (self.warn)(text.to_owned());
    }

    /// A whole file, gunzipped and within the size limit.
    pub fn read_bytes(&self, source: &Source) -> Result<Vec<u8>> {
        let reading = self.start();
        let mut all = Vec::new();
        let read =
            bytes::open(source, &reading).and_then(|mut bytes| Ok(bytes.read_to_end(&mut all)?));
        read.map(|_| all).map_err(|error| error.in_file(&source.name()))
    }

    /// As [`Input::read_bytes`], less what `take` has used on the way. While there is more to
    /// read, it is shown what is held, and says how many bytes it has used from the start. Once
    /// it uses none, it is not asked again.
    #[doc(hidden)]
    pub fn read_rest(
        &self,
        source: &Source,
        mut take: impl FnMut(&[u8]) -> usize,
    ) -> Result<Vec<u8>> {
        let reading = self.start();
        let read = bytes::open(source, &reading).and_then(|mut bytes| {
            let mut buffer = vec![0; PART_BYTES];
            let mut held = 0;
            loop {
                held += bytes::read_into(&mut bytes, &mut buffer[held..])?;
                if held < buffer.len() {
                    buffer.truncate(held);
                    return Ok(buffer);
                }
                let used = take(&buffer);
                if used == 0 {
                    bytes.read_to_end(&mut buffer)?;
                    return Ok(buffer);
                }
                buffer.copy_within(used.., 0);
                held -= used;
            }
        });
        read.map_err(|error| error.in_file(&source.name()))
    }

    /// Hands over a file's bytes as they come, gunzipped and within the size limit.
    pub fn stream<T>(&self, source: &Source, work: impl FnOnce(Stream) -> T) -> Result<T> {
        let reading = self.start();
        let bytes = bytes::open(source, &reading).map_err(|error| error.in_file(&source.name()))?;
        Ok(work(bytes))
    }

    /// The same, for bytes that another reader unpacks.
    pub fn stream_unpacked<T>(&self, bytes: Stream, work: impl FnOnce(Stream) -> T) -> T {
        work(bytes::limited(bytes, &self.start()))
    }

    /// The text of a stream in UTF-8, with no byte-order mark. A warning calls it by `name`.
    pub fn decode<'a>(&'a self, name: &str, bytes: Stream<'a>) -> Result<Stream<'a>> {
        let warning = format!("{name}: {NOT_UTF_8}");
        let mut text =
            encoding::or_windows_1252(without_utf16(bytes)?, move || self.warn(&warning));
        let mark = "\u{FEFF}".as_bytes();
        if bytes::peek(&mut text, mark.len())? == mark {
            text.read_exact(&mut [0; 3])?;
        }
        Ok(text)
    }

    /// Starts reading files that share the size limit.
    pub(crate) fn start(&self) -> Reading<'_> {
        Reading { input: self, bytes_read: AtomicU64::new(0), list_key: "items" }
    }
}

pub(crate) fn is_parquet() -> Error {
    Error::new("this is a Parquet file, which cannot be read; convert it to JSON Lines")
}

/// One pass over some files.
pub(crate) struct Reading<'a> {
    input: &'a Input,
    bytes_read: AtomicU64,
    /// The key under which an object may hold the rows.
    list_key: &'static str,
}

impl Reading<'_> {
    pub(crate) fn with_list_key(self, list_key: &'static str) -> Self {
        Self { list_key, ..self }
    }

    pub(crate) fn warn(&self, source: &Source, warning: &str) {
        self.input.warn(&format!("{}: {warning}", source.name()));
    }

    fn batches(&self, source: &Source) -> Result<JsonBatches<'_>> {
        let mut bytes = self.open(source)?;
        let start = bytes::peek(&mut bytes, 4096)?;
        let name = source.name().to_ascii_lowercase();
        let is_named = |endings: &[&str]| {
            endings.iter().any(|end| name.trim_end_matches(".gz").ends_with(end))
        };
        let first = start.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&start).trim_ascii_start();
        // Exporters misname files, so the contents decide where they can.
        let is_json = match first {
            [b'{', rest @ ..] => {
                !is_named(&[".csv", ".tsv"]) || rest.trim_ascii_start().starts_with(b"\"")
            }
            [b'[', rest @ ..] => {
                !is_named(&[".csv", ".tsv"]) || rest.trim_ascii_start().starts_with(b"{")
            }
            [] => !is_named(&[".csv", ".tsv"]),
            _ => is_named(&[".json", ".jsonl", ".ndjson"]),
        };
        if !is_json {
            let text = self.or_windows_1252(bytes, source);
            let source = source.clone();
            bytes = table::as_json_lines(text, move |doubt| self.warn(&source, doubt))?;
        }
        Ok(JsonBatches::new(bytes, self.list_key))
    }

    /// A file's text, with UTF-16 turned into UTF-8.
    fn open(&self, source: &Source) -> Result<bytes::Bytes<'_>> {
        let mut bytes = bytes::open(source, self)?;
        match &bytes::peek(&mut bytes, 5)?[..] {
            start if *start == slotwise_columns::MAGIC[..5] => {
                bail!("an index is read in place; give its path, and do not pipe or compress it")
            }
            b"PAR1\x15" => Err(is_parquet()),
            [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => {
                bail!("this is a workbook or a zip file; save it as CSV UTF-8")
            }
            _ => without_utf16(bytes),
        }
    }

    fn or_windows_1252<'a>(&'a self, bytes: bytes::Bytes<'a>, source: &Source) -> bytes::Bytes<'a> {
        let source = source.clone();
        encoding::or_windows_1252(bytes, move || self.warn(&source, NOT_UTF_8))
    }

    /// Maps each row of a file, in order.
    pub(crate) fn map_rows<T: Send>(
        &self,
        source: &Source,
        map: impl Fn(&Row) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (rows, pages) = self.map_pages(source, map)?;
        if pages.last().is_some_and(|page| page.has_next) {
            self.warn(source, "its `next` names another page, which is not in the file");
        }
        Ok(rows)
    }

    /// As [`Reading::map_rows`], with the pages that held the rows.
    pub(crate) fn map_pages<T: Send>(
        &self,
        source: &Source,
        map: impl Fn(&Row) -> Result<T> + Sync,
    ) -> Result<(Vec<T>, Vec<Page>)> {
        let (batches, envelopes) = self.map_batches(source, |batch| {
            let mut mapped = Vec::with_capacity(batch.len());
            batch.for_each_row(|row| map(row).map(|item| mapped.push(item)))?;
            Ok(mapped)
        })?;
        let page = |envelope: Envelope| Page {
            rows: batches[envelope.batches].iter().map(Vec::len).sum(),
            ..envelope.page
        };
        let pages = envelopes.into_iter().map(page).collect();
        Ok((batches.into_iter().flatten().collect(), pages))
    }

    /// A whole file as text.
    pub(crate) fn text(&self, source: &Source) -> Result<String> {
        let text = self
            .open(source)
            .and_then(|bytes| Ok(std::io::read_to_string(self.or_windows_1252(bytes, source))?));
        Ok(text
            .map_err(|error| error.in_file(&source.name()))?
            .trim_start_matches('\u{FEFF}')
            .into())
    }

    /// Maps a file's batches in parallel. Results, and the choice of error, follow file order.
    pub(crate) fn map_batches<T: Send>(
        &self,
        source: &Source,
        map: impl Fn(&Batch) -> Result<T> + Sync,
    ) -> Result<(Vec<T>, Vec<Envelope>)> {
        let located = |error: Error| error.in_file(&source.name());
        let mut batches = self.batches(source).map_err(located)?;
        let failed = AtomicBool::new(false);
        let spent = batches.spent.clone();
        let mut results: Vec<(usize, Result<T>)> = (batches.by_ref().enumerate())
            .take_while(|_| !failed.load(Relaxed))
            .par_bridge()
            .map(|(number, batch)| {
                let result = batch.and_then(|batch| {
                    let mapped = map(&batch);
                    spent.give(batch);
                    mapped
                });
                failed.fetch_or(result.is_err(), Relaxed);
                (number, result)
            })
            .collect();
        results.sort_unstable_by_key(|&(number, _)| number);
        let mapped: Result<Vec<T>> = results.into_iter().map(|(_, result)| result).collect();
        Ok((mapped.map_err(located)?, batches.into_envelopes()))
    }
}
