//! From a file, a folder or a zip file to the parts that it holds.

use crate::claude_code::Transcript;
use crate::format::{Format, START_BYTES};
use crate::{Note, Notes, Part, chatgpt, claude, graph, json, markdown};
use jiff::Timestamp;
use slotwise_corpus::{Authority, Error, Input, Source, Stream, all_files, peek};
use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::ops::ControlFlow;
use std::path::Path;

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
/// A file of notes is read whole.
const NOTES_BYTES: u64 = 64 << 20;

/// What a source turned out to be.
#[derive(Debug)]
pub enum Outcome {
    /// Its parts were handed over, as far as they were wanted.
    Read,
    /// A folder or a zip file with nothing of ours in it.
    Nothing,
    /// A file of another kind, with its bytes.
    Other(Vec<u8>),
}

type Fallible<T> = Result<T, Box<dyn std::error::Error>>;

/// A file, perhaps inside a zip file.
struct File<'a> {
    name: &'a str,
    path: Option<&'a Path>,
    /// Where it lies for good: its whole path, or that of its zip file and its name there.
    home: Option<String>,
}

struct Walk<'a> {
    input: &'a Input,
    each: &'a mut dyn FnMut(Part) -> ControlFlow<()>,
    is_stopped: bool,
    has_found_any: bool,
    /// How many zip files enclose what is being read.
    depth: usize,
}

/// Its last component, in lower case, without the `.gz` or `.txt` that packing or an editor adds.
fn base_name(name: &str) -> String {
    let base = name.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    base.trim_end_matches(".gz").trim_end_matches(".txt").to_owned()
}

fn has_ending(name: &str, endings: &[&str]) -> bool {
    base_name(name).rsplit_once('.').is_some_and(|(_, ending)| endings.contains(&ending))
}

fn is_markdown(name: &str) -> bool {
    has_ending(name, &["md", "markdown", "mdx", "mdc"])
}

fn is_export(name: &str) -> bool {
    base_name(name).starts_with("conversations") && has_ending(name, &["json"])
}

/// Of the names inside a folder or a zip file, whether one is worth opening. ChatGPT's export names
/// what was uploaded to its chats `file-…`.
fn is_wanted(name: &str, has_export: bool) -> bool {
    let is_hidden = |part: &str| {
        (part.starts_with('.') && part != ".") || ["__MACOSX", "node_modules"].contains(&part)
    };
    let is_upload =
        has_export && ["file-", "file_"].iter().any(|it| base_name(name).starts_with(it));
    !name.split(['/', '\\']).any(is_hidden)
        && !is_upload
        && (has_ending(name, &["json", "jsonl", "ndjson", "zip"]) || is_markdown(name))
}

impl<'a> File<'a> {
    fn new(name: &'a str, path: Option<&'a Path>) -> Self {
        let home = path.and_then(|path| path.canonicalize().ok()).filter(|path| path.is_file());
        Self { name, path, home: home.map(|path| path.display().to_string()) }
    }

    fn notes(&self, role: Authority, notes: Vec<Note>) -> Part {
        let modified = self.path.and_then(|path| path.metadata().ok()?.modified().ok());
        Part::Notes(Notes {
            is_file: self.home.is_some(),
            name: self.home.clone().unwrap_or(self.name.to_owned()),
            modified: modified.and_then(|time| Timestamp::try_from(time).ok()),
            role,
            notes,
        })
    }

    /// Its name without its folders and endings.
    fn title(&self) -> &str {
        let base = self.name.rsplit(['/', '\\']).next().unwrap_or_default();
        let endings = base.matches('.').count() - base_name(base).matches('.').count() + 1;
        base.rsplitn(endings + 1, '.').last().unwrap_or(base)
    }
}

impl Walk<'_> {
    fn give(&mut self, part: Part) -> ControlFlow<()> {
        self.has_found_any = true;
        self.is_stopped = self.is_stopped || (self.each)(part).is_break();
        if self.is_stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn report<T>(&mut self, name: &str, done: Fallible<T>) {
        if let Err(cause) = done {
            _ = self.give(Part::Fault(format!("{name}: {cause}")));
        }
    }

    fn chats(&mut self, file: &File, format: Format, text: impl BufRead) -> Fallible<()> {
        let read = if format == Format::ChatGpt { chatgpt::read } else { claude::read };
        let mut number = 0;
        Ok(json::for_each_row(text, |row| {
            number += 1;
            let fault =
                |cause| Part::Fault(format!("{}: conversation {number}: {cause}", file.name));
            self.give(read(row).map_or_else(fault, Part::Chat))
        })?)
    }

    fn transcript(&mut self, file: &File, mut text: impl BufRead) -> Fallible<()> {
        let mut transcript = Transcript::default();
        let mut bytes = Vec::new();
        for number in 1.. {
            bytes.clear();
            if text.read_until(b'\n', &mut bytes)? == 0 {
                break;
            }
            let line = String::from_utf8_lossy(&bytes);
            // A crash leaves zeros where a line was being written.
            let rows = line.split('\r').map(|row| row.trim_matches(['\0', ' ', '\t', '\n']));
            for row in rows.filter(|row| !row.is_empty()) {
                let is_text = matches!(line, Cow::Borrowed(_));
                let pushed =
                    if is_text { transcript.push(row) } else { Err("it is not UTF-8".into()) };
                let Err(cause) = pushed else { continue };
                if line.ends_with('\n') || number == 1 {
                    self.report::<()>(file.name, Err(format!("line {number}: {cause}").into()));
                } else {
                    self.input.warn(&format!(
                        "{}: its last line is not finished, and is left out",
                        file.name
                    ));
                }
            }
        }
        _ = self.give(Part::Chat(transcript.finish()));
        Ok(())
    }

    /// All or nothing, since a note that is missing from its file is retired.
    fn listed_notes(&mut self, file: &File, format: Format, text: impl BufRead) -> Fallible<()> {
        let mut rows = Vec::new();
        json::for_each_row(text, |row| {
            let number = rows.len() + 1;
            let notes = if format == Format::Graph {
                graph::read(row, number)
            } else {
                claude::read_memory(row)
            };
            rows.push(notes.map_err(|cause| format!("row {number}: {cause}")));
            ControlFlow::Continue(())
        })?;
        let notes =
            rows.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
        let role = if format == Format::Graph { Authority::Tool } else { Authority::Assistant };
        _ = self.give(file.notes(role, notes));
        Ok(())
    }

    fn markdown(&mut self, file: &File, text: impl Read) -> Fallible<()> {
        let text = io::read_to_string(text.take(NOTES_BYTES + 1))?;
        if text.len() as u64 > NOTES_BYTES {
            return Err(format!("it is over the limit of {NOTES_BYTES} bytes for notes").into());
        } else if text.contains('\0') {
            return Err("it is not text".into());
        }
        _ = self.give(file.notes(Authority::Tool, markdown::read(&text, file.title())));
        Ok(())
    }

    fn archive(&mut self, outer: &File, bytes: impl Read + Seek + Send) -> Fallible<()> {
        let mut archive = zip::ZipArchive::new(BufReader::new(bytes))
            .map_err(|error| format!("the zip file is damaged or cut off: {error}"))?;
        let mut names = Vec::new();
        for at in 0..archive.len() {
            names.push((archive.by_index_raw(at)?.name()?.into_owned(), at));
        }
        names.sort();
        let has_export = names.iter().any(|(name, _)| is_export(name));
        self.depth += 1;
        for (inner, at) in names.iter().filter(|(inner, _)| is_wanted(inner, has_export)) {
            if self.is_stopped {
                break;
            }
            let home = outer.home.as_ref().map(|home| format!("{home}/{inner}"));
            let file = File { name: &format!("{}/{inner}", outer.name), path: None, home };
            let done = archive.by_index(*at).map_err(Into::into).and_then(|bytes| {
                self.input.stream_unpacked(Box::new(bytes), |bytes| self.inner_file(&file, bytes))
            });
            self.report(file.name, done);
        }
        self.depth -= 1;
        Ok(())
    }

    fn zip(&mut self, file: &File, mut bytes: Stream) -> Fallible<()> {
        match file.path.filter(|path| path.is_file()) {
            Some(path) => self.archive(file, std::fs::File::open(path)?),
            None if self.depth > 1 => Err("it is a zip file inside two others; unpack it".into()),
            // A zip file is read from its end.
            None => {
                let mut copy = tempfile::tempfile()?;
                io::copy(&mut bytes, &mut copy)?;
                self.archive(file, copy)
            }
        }
    }

    /// Gives the bytes back if they are of no kind that is read here.
    fn file<'s>(&mut self, file: &File, mut bytes: Stream<'s>) -> Fallible<Option<Stream<'s>>> {
        let start = peek(&mut bytes, START_BYTES)?;
        if start.starts_with(ZIP_MAGIC) {
            return self.zip(file, bytes).map(|()| None);
        }
        let mut text = Vec::new();
        // The start may end inside a character.
        if let Ok(mut start) = Input::default().decode("", Box::new(Cursor::new(start))) {
            _ = start.read_to_end(&mut text);
        }
        let format = Format::of(&text).filter(|_| !is_markdown(file.name));
        if format.is_none() && !is_markdown(file.name) {
            let words = text.iter().filter(|byte| !byte.is_ascii_whitespace());
            let is_empty_export = is_export(file.name) && words.eq(b"[]");
            self.has_found_any |= is_empty_export;
            return Ok((!is_empty_export).then_some(bytes));
        }
        let text = BufReader::with_capacity(1 << 16, self.input.decode(file.name, bytes)?);
        match format {
            Some(format @ (Format::ChatGpt | Format::Claude)) => self.chats(file, format, text)?,
            Some(format @ (Format::Graph | Format::ClaudeMemory)) => {
                self.listed_notes(file, format, text)?
            }
            Some(Format::ClaudeCode) => self.transcript(file, text)?,
            None => self.markdown(file, text)?,
        }
        Ok(None)
    }

    /// An export has other JSON files beside its chats, which are passed over.
    fn inner_file(&mut self, file: &File, bytes: Stream) -> Fallible<()> {
        match self.file(file, bytes)? {
            Some(_) if is_export(file.name) => {
                Err("it is not ChatGPT's or Claude's export, or is damaged".into())
            }
            _ => Ok(()),
        }
    }

    fn folder(&mut self, folder: &Path) -> Result<(), Error> {
        let paths = all_files(folder)?;
        let inner = |path: &Path| path.strip_prefix(folder).unwrap_or(path).display().to_string();
        let names = Vec::from_iter(paths.iter().map(|path| inner(path)));
        let has_export = names.iter().any(|name| is_export(name));
        for (path, _) in
            paths.iter().zip(&names).filter(|it| it.0.is_file() && is_wanted(it.1, has_export))
        {
            if self.is_stopped {
                break;
            }
            let name = path.display().to_string();
            let file = File::new(&name, Some(path));
            match self.input.stream(&path.into(), |bytes| self.inner_file(&file, bytes)) {
                Ok(done) => self.report(file.name, done),
                Err(error) => _ = self.give(Part::Fault(error.to_string())),
            }
        }
        Ok(())
    }
}

/// Hands each chat and each file of notes to `each`, until that breaks.
pub fn read(
    source: &Source,
    input: &Input,
    each: &mut dyn FnMut(Part) -> ControlFlow<()>,
) -> Result<Outcome, Error> {
    let mut walk = Walk { input, each, is_stopped: false, has_found_any: false, depth: 0 };
    let path = if let Source::Path(path) = source { Some(path.as_path()) } else { None };
    if let Some(folder) = path.filter(|path| path.is_dir()) {
        walk.folder(folder)?;
    } else {
        let name = source.name();
        let file = File::new(&name, path);
        let other = input.stream(source, |bytes| -> Fallible<_> {
            let Some(mut bytes) = walk.file(&file, bytes)? else { return Ok(None) };
            let mut all = Vec::new();
            bytes.read_to_end(&mut all).map_err(Error::from)?;
            Ok(Some(all))
        })?;
        match other {
            Ok(Some(all)) => return Ok(Outcome::Other(all)),
            done => walk.report(file.name, done),
        }
    }
    Ok(if walk.has_found_any { Outcome::Read } else { Outcome::Nothing })
}
