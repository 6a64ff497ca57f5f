//! The ledger's copies of corpora. One that differs little from the last is kept as its changes.
//!
//! A file of changes starts with a line of JSON, and goes on with the records that were added.

use crate::files::{Files, at};
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use slotwise_corpus::{ContentRoot, Corpus, Source};
use slotwise_merkle::keccak;
use slotwise_state::Word;
use std::cmp::Ordering::{Equal, Greater, Less};
use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};

#[derive(Serialize, Deserialize)]
struct Header {
    base: ContentRoot,
    /// The Keccak of each of the base's lines that is gone.
    removed: Vec<Word>,
}

fn name(line: &str) -> Word {
    Word::new(keccak(line.as_bytes()))
}

fn lines(corpus: &Corpus) -> impl Iterator<Item = &str> {
    (0..corpus.count()).map(|number| corpus.canonical(number))
}

fn changes(base: &Corpus, next: &Corpus) -> String {
    let [old, new] = [base, next].map(|corpus| HashSet::<&str>::from_iter(lines(corpus)));
    let removed = lines(base).filter(|line| !new.contains(line)).map(name).collect();
    let header = serde_json::json!(Header { base: base.content_root(), removed }).to_string();
    let added = lines(next).filter(|line| !old.contains(line));
    [&*header].into_iter().chain(added).flat_map(|line| [line, "\n"]).collect()
}

/// Finds a record among the lines from here on, which are in the order of their ids.
fn search(file: &mut BufReader<File>, id: &str) -> io::Result<Option<String>> {
    #[derive(Deserialize)]
    struct Record {
        id: String,
    }
    // Its line, if it has one, starts in this range.
    let mut start = file.stream_position()?;
    let mut end = file.get_ref().metadata()?.len();
    while start < end {
        let middle = start.midpoint(end);
        let mut line = String::new();
        file.seek(SeekFrom::Start(middle - u64::from(middle > start)))?;
        if middle > start {
            file.skip_until(b'\n')?;
        }
        let is_past = file.stream_position()? >= end || file.read_line(&mut line)? == 0;
        match if is_past {
            Greater
        } else {
            serde_json::from_str::<Record>(&line)?.id.as_str().cmp(id)
        } {
            Less => start = file.stream_position()?,
            Equal => return Ok(Some(line.trim_end().to_owned())),
            Greater => end = middle,
        }
    }
    Ok(None)
}

impl Files {
    /// The copy of a corpus, to be read.
    pub(crate) fn source(&self, root: ContentRoot) -> Result<Source> {
        Ok(match self.data(root) {
            whole if whole.exists() => whole.into(),
            _ => Source::Bytes(
                self.changes(root).display().to_string(),
                self.assemble(root)?.0.into_bytes().into(),
            ),
        })
    }

    /// One record of a corpus, without reading the rest.
    pub(crate) fn line_of(&self, mut root: ContentRoot, id: &str) -> Result<Option<String>> {
        let mut gone = Vec::new();
        let mut passed = HashSet::new();
        loop {
            let (mut file, path, header) = self.open(root, &mut passed)?;
            match (search(&mut file, id).map_err(at(&path))?, header) {
                (None, Some(Header { base, removed })) => {
                    gone.extend(removed);
                    root = base;
                }
                (line, _) => return Ok(line.filter(|line| !gone.contains(&name(line)))),
            }
        }
    }

    /// A corpus's own file, at its first record. `passed` stops a circle of changes.
    fn open(
        &self,
        root: ContentRoot,
        passed: &mut HashSet<ContentRoot>,
    ) -> Result<(BufReader<File>, std::path::PathBuf, Option<Header>)> {
        let is_whole = self.data(root).exists() || !self.changes(root).exists();
        let path = if is_whole { self.data(root) } else { self.changes(root) };
        let mut file = BufReader::new(File::open(&path).map_err(at(&path))?);
        let header = (!is_whole).then(|| {
            let header =
                (&mut file).lines().next().and_then(|line| serde_json::from_str(&line.ok()?).ok());
            header
                .filter(|_| passed.insert(root))
                .ok_or_else(|| Error::Damaged(format!("{} has changed", path.display())))
        });
        let header = header.transpose()?;
        Ok((file, path, header))
    }

    /// A corpus as JSON Lines in any order, and the bytes that were read for it.
    pub(crate) fn assemble(&self, mut root: ContentRoot) -> Result<(String, usize)> {
        let mut kept = String::new();
        let mut read = 0;
        let mut gone = HashSet::new();
        let mut passed = HashSet::new();
        loop {
            let (mut file, path, header) = self.open(root, &mut passed)?;
            read += file.stream_position().map_err(at(&path))? as usize;
            let text = io::read_to_string(file).map_err(at(&path))?;
            let lines = text.lines();
            let lasting = lines.filter(|line| gone.is_empty() || !gone.contains(&name(line)));
            kept.extend(lasting.flat_map(|line| [line, "\n"]));
            read += text.len();
            let Some(Header { base, removed }) = header else {
                return Ok((kept, read));
            };
            gone.extend(removed);
            root = base;
        }
    }

    /// Keeps a corpus as its changes from `base`, unless reading it would then cost over twice as
    /// much. A copy that is already there is taken to be damaged.
    pub(crate) fn keep(&self, corpus: &Corpus, base: Option<&Corpus>) -> Result<()> {
        let root = corpus.content_root();
        let whole = corpus.to_json_lines();
        if let Some(base) =
            base.filter(|_| !self.data(root).exists() && !self.changes(root).exists())
        {
            let changes = changes(base, corpus);
            if changes.len() < whole.len()
                && self.assemble(base.content_root())?.1 + changes.len() <= 2 * whole.len()
            {
                return self.write(&self.changes(root), &changes);
            }
        }
        self.write(&self.data(root), &whole)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*};

    proptest! {
        #![proptest_config(ProptestConfig { cases: 16, failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_corpus_of_a_series_reads_back(edits in vec(vec((0..30usize, 0..3u8), 1..4), 1..12)) {
            let folder = tempfile::tempdir().unwrap();
            let (files, mut versions, mut series) = (Files(folder.path().into()), [1; 30], Vec::<Corpus>::new());
            for edits in edits {
                edits.into_iter().for_each(|(id, version)| versions[id] = version);
                let present = versions.iter().enumerate().filter(|record| *record.1 > 0);
                let records = present.map(|(id, version)| format!("{{\"id\":\"m{id}\",\"text\":\"line\\r\\n{version}\"}}\n"));
                let corpus = Corpus::parse(String::from_iter(records)).unwrap();
                files.keep(&corpus, series.last()).unwrap();
                series.push(corpus);
            }
            for corpus in series {
                let (lines, read) = files.assemble(corpus.content_root()).unwrap();
                prop_assert!(read <= 2 * lines.len());
                for id in (0..31).map(|id| format!("m{id}")) {
                    let line = files.line_of(corpus.content_root(), &id).unwrap();
                    prop_assert_eq!(line.as_deref(), corpus.find(&id).map(|number| corpus.canonical(number)));
                }
                prop_assert_eq!(Corpus::parse(lines).unwrap(), corpus);
            }
        }
    }
}
