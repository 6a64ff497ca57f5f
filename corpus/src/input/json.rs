//! Cuts a stream of JSON into batches of rows: an array, an object that holds one,
//! or objects following one another.

use super::batch::{Batch, Spent};
use super::bytes::{Bytes, read_into};
use super::page::Page;
use super::row::{Field, Name, Row, trim_name};
use super::scan::{RawField, Scanner, Stop, Token};
use super::size::{is_too_large, too_large};
use super::{Kind, MAX_DEPTH};
use crate::error::{bail, quoted};
use crate::{Error, Result};
use slotwise_merkle::{Node, hex};
use std::ops::Range;

/// Small enough that a batch is still in the cache when it is hashed.
pub(super) const CHUNK_BYTES: usize = 256 << 10;
/// How far to look for the end of an object that opens as an envelope does, with `items` before `id`.
const LOOKAHEAD_BYTES: usize = 128 << 10;

/// What an object that holds a list of records says about them.
#[derive(Debug, Default)]
pub(crate) struct Envelope {
    pub(crate) batches: Range<usize>,
    pub(crate) count: Option<u64>,
    pub(crate) root: Option<Node>,
    pub(crate) page: Page,
}

impl Envelope {
    fn note(&mut self, text: &str, fields: &[RawField], list_key: &str) -> Result<()> {
        let mut row = Row::default();
        row.fill(text, fields)?;
        if row.other(list_key).is_some() {
            bail!("duplicate key {list_key:?}; join the two lists");
        }
        if [Name::Truth, Name::Passage, Name::Text].into_iter().any(|name| row.has(name)) {
            bail!("this object has both a text and a list of `{list_key}`; rename one");
        }
        self.page.note(&row);
        if let Some(field) = row.other("record_count") {
            let Some(count) = field.as_whole() else { bail!("`record_count` must be a number") };
            set_once(&mut self.count, count, "record_count")?;
        }
        if let Some(field) = row.other("experience_corpus_root") {
            let root = hex::decode_array(Field::as_text(field).unwrap_or_default());
            let root = root.map_err(|e| Error::new(format!("`experience_corpus_root`: {e}")))?;
            set_once(&mut self.root, root, "experience_corpus_root")?;
        }
        Ok(())
    }
}

fn set_once<T>(place: &mut Option<T>, value: T, key: &str) -> Result<()> {
    match place.replace(value) {
        Some(_) => bail!("duplicate key {key:?}; keep one"),
        None => Ok(()),
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Place {
    Top,
    ListStart,
    AfterComma,
    AfterItem,
    AfterList,
    Finished,
}

enum Halt {
    Scan(Stop),
    Fault(Error),
}

impl From<Stop> for Halt {
    fn from(stop: Stop) -> Self {
        Self::Scan(stop)
    }
}

pub(super) struct JsonBatches<'a> {
    bytes: Bytes<'a>,
    list_key: &'static str,
    /// Read but not yet in a batch.
    pending: Vec<u8>,
    /// Whether `pending` ran out in the last batch.
    hungry: bool,
    ended: bool,
    line: u64,
    rows: usize,
    batches: usize,
    place: Place,
    open: Option<Envelope>,
    envelopes: Vec<Envelope>,
    pub(super) spent: Spent,
}

impl<'a> JsonBatches<'a> {
    pub(super) fn new(bytes: Bytes<'a>, list_key: &'static str) -> Self {
        Self {
            bytes,
            list_key,
            pending: Vec::new(),
            hungry: true,
            ended: false,
            line: 1,
            rows: 0,
            batches: 0,
            place: Place::Top,
            open: None,
            envelopes: Vec::new(),
            spent: Spent::default(),
        }
    }

    pub(super) fn into_envelopes(self) -> Vec<Envelope> {
        self.envelopes
    }

    /// What is pending and some more, up to the last whole character, written over `bytes`.
    fn read_text(&mut self, mut bytes: Vec<u8>) -> Result<String> {
        let pending = std::mem::take(&mut self.pending);
        // Doubling keeps the rescanning of a long record linear.
        let wanted = if self.hungry { CHUNK_BYTES.max(pending.len()) } else { 0 };
        bytes.resize(pending.len() + wanted, 0);
        let (start, rest) = bytes.split_at_mut(pending.len());
        start.copy_from_slice(&pending);
        if self.hungry {
            let count = read_into(&mut self.bytes, rest)?;
            self.ended = count < wanted;
            bytes.truncate(pending.len() + count);
        }
        if !self.ended {
            let tail = bytes.iter().rev().take(4).position(|byte| !(0x80..0xC0).contains(byte));
            self.pending = bytes.split_off(bytes.len() - tail.map_or(0, |back| back + 1));
        }
        String::from_utf8(bytes).map_err(|error| {
            let fault = error.utf8_error();
            let cause = match fault.error_len() {
                None if self.ended => "the file is cut off inside a character",
                _ => "the text is not UTF-8; save the file as UTF-8",
            };
            let lines = error.as_bytes()[..fault.valid_up_to()].iter().filter(|&&b| b == b'\n');
            Error::new(cause).at_line(self.line + lines.count() as u64)
        })
    }

    fn next_batch(&mut self) -> Result<Batch> {
        let Batch { text, mut fields, .. } = self.spent.take();
        let text = self.read_text(text.into_bytes())?;
        fields.clear();
        let mut batch =
            Batch { first_line: self.line, rows_before: self.rows, fields, ..Batch::default() };
        batch.fields.reserve(text.len().min(CHUNK_BYTES) / 24);
        let first_line = self.line;
        let line_at = |place: Scanner| first_line + place.lines;
        let mut scanner = Scanner::new(&text);
        let used = loop {
            let at_end = scanner.peek().is_err();
            let start = scanner;
            let in_envelope = self.open.is_some();
            // A batch lies wholly inside or outside an envelope, whose root is checked by batch.
            self.hungry = batch.rows.is_empty() || in_envelope == batch.in_envelope;
            if !self.hungry {
                break start;
            }
            batch.in_envelope = in_envelope;
            let outcome = self.step(&text, &mut scanner, &mut batch);
            if is_too_large(&text.as_bytes()[start.at..scanner.at.min(text.len())]) {
                return Err(too_large().at_line(line_at(start)));
            }
            let error = match outcome {
                Ok(()) => continue,
                Err(Halt::Scan(Stop::Incomplete)) if is_too_large(&text.as_bytes()[start.at..]) => {
                    too_large().at_line(line_at(start))
                }
                Err(Halt::Scan(Stop::Incomplete)) if !self.ended => break start,
                Err(Halt::Scan(Stop::Incomplete)) if at_end && self.place == Place::Top => {
                    self.place = Place::Finished;
                    break start;
                }
                Err(Halt::Scan(stop)) => {
                    describe(stop, &text, scanner.at).at_line(line_at(scanner))
                }
                Err(Halt::Fault(error)) => error.at_line(line_at(start)),
            };
            return Err(error);
        };
        self.line = line_at(used);
        self.rows += batch.len();
        self.pending = [&text.as_bytes()[used.at..], &self.pending].concat();
        batch.text = text;
        Ok(batch)
    }

    /// Consumes one piece of structure. If the text ends first, nothing has changed.
    fn step(&mut self, text: &str, scanner: &mut Scanner, batch: &mut Batch) -> Step {
        let after_list = if self.open.is_some() { Place::AfterList } else { Place::Top };
        self.place = match self.place {
            Place::Top | Place::Finished => return self.top_level(text, scanner, batch),
            Place::ListStart | Place::AfterItem if scanner.eat(b']')? => after_list,
            Place::AfterItem => {
                scanner.expect(b',', "`,` or `]` after a record")?;
                Place::AfterComma
            }
            // It is no record either way, but the depth is the more useful thing to say.
            Place::ListStart | Place::AfterComma if scanner.peek()? == b'[' => {
                let mut ahead = *scanner;
                return Err(ahead
                    .value()
                    .err()
                    .filter(|&stop| stop == Stop::TooDeep)
                    .unwrap_or(Stop::Expected("a record, not a list"))
                    .into());
            }
            Place::ListStart | Place::AfterComma => {
                let lines = scanner.lines;
                scanner.object(&mut batch.fields, |_| false)?;
                batch.rows.push((lines, batch.fields.len()));
                Place::AfterItem
            }
            Place::AfterList if scanner.eat(b'}')? => {
                let end = self.batches + usize::from(!batch.rows.is_empty());
                let closed =
                    self.open.take().map(|e| Envelope { batches: e.batches.start..end, ..e });
                self.envelopes.extend(closed);
                Place::Top
            }
            Place::AfterList => {
                scanner.expect(b',', "`,` or `}` after the list of records")?;
                let field = (scanner.key()?, scanner.value()?);
                let envelope = self.open.get_or_insert_default();
                envelope.note(text, &[field], self.list_key).map_err(Halt::Fault)?;
                Place::AfterList
            }
        };
        Ok(())
    }

    fn top_level(&mut self, text: &str, scanner: &mut Scanner, batch: &mut Batch) -> Step {
        if scanner.eat(b'[')? {
            self.place = Place::ListStart;
            return Ok(());
        }
        let start = *scanner;
        let first_field = batch.fields.len();
        // Files joined end to end keep their byte-order marks.
        if text[start.at..].starts_with('\u{FEFF}') {
            scanner.at += '\u{FEFF}'.len_utf8();
            return Ok(());
        }
        let is_list = |key: Token| self.is_list_key(key.inner(text));
        if let Some(list_key) = scanner.object(&mut batch.fields, is_list)? {
            let head = batch.fields.split_off(first_field);
            // Canonical JSON must read back at any size. It puts `id` before `items`, though not
            // before `Items`.
            let may_be_canonical = list_key.inner(text) != self.list_key
                || head.iter().any(|(key, _)| key.inner(text) == Name::Id.as_str());
            let lookahead = if may_be_canonical { usize::MAX } else { LOOKAHEAD_BYTES };
            if !self.is_record(&text[start.at..], lookahead)? {
                let first = self.batches + usize::from(!batch.rows.is_empty());
                let mut envelope = Envelope { batches: first..first, ..Envelope::default() };
                envelope.note(text, &head, self.list_key).map_err(Halt::Fault)?;
                self.open = Some(envelope);
                self.place = Place::ListStart;
                return Ok(());
            }
            *scanner = start;
            scanner.object(&mut batch.fields, |_| false)?;
        }
        batch.rows.push((start.lines, batch.fields.len()));
        Ok(())
    }

    /// Whether the object that starts `text` is a record with a list, not an envelope of records.
    fn is_record(&self, text: &str, lookahead: usize) -> std::result::Result<bool, Stop> {
        let ahead = &text[..text.floor_char_boundary(lookahead)];
        let mut fields = Vec::new();
        let may_end_later =
            || ahead.len() == text.len() && !self.ended && !is_too_large(text.as_bytes());
        match Scanner::new(ahead).object(&mut fields, |_| false) {
            Err(Stop::Incomplete) if may_end_later() => Err(Stop::Incomplete),
            Err(_) => Ok(false),
            Ok(_) => {
                // The list cannot decide it, and may be long.
                fields.retain(|&(key, _)| !self.is_list_key(key.inner(ahead)));
                let mut row = Row::default();
                let read = row.fill(ahead, &fields).is_ok();
                Ok(read && row.has(Name::Id) && Kind::of(&row) != Kind::Textless)
            }
        }
    }

    fn is_list_key(&self, key: &str) -> bool {
        trim_name(key).eq_ignore_ascii_case(self.list_key)
    }
}

type Step = std::result::Result<(), Halt>;

fn describe(stop: Stop, text: &str, at: usize) -> Error {
    Error::new(match stop {
        Stop::Incomplete => "the file is cut off: it ends inside a record or list".to_owned(),
        Stop::TooDeep => format!("nested deeper than the limit of {MAX_DEPTH} levels"),
        Stop::Expected(what) => {
            let found: String = text.get(at..).unwrap_or_default().chars().take(20).collect();
            format!("bad JSON: expected {what}, found {}", quoted(&found))
        }
    })
}

impl Iterator for JsonBatches<'_> {
    type Item = Result<Batch>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.place != Place::Finished {
            match self.next_batch() {
                Ok(batch) if batch.rows.is_empty() => {}
                Ok(batch) => {
                    self.batches += 1;
                    return Some(Ok(batch));
                }
                Err(error) => {
                    self.place = Place::Finished;
                    return Some(Err(error));
                }
            }
        }
        None
    }
}
