//! The pages of an unfinished fetch, kept on disk a line each, so that the next can go on from them.

use super::filter::Filter;
use super::pages::Page;
use crate::Log;
use serde_json::{Value, json};
use slotwise_merkle::keccak;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// Newer blocks than this may yet be replaced, so they are not kept.
const SETTLED_AFTER: u64 = 16;

pub(super) struct Journal {
    path: PathBuf,
    file: File,
    settled_before: u64,
}

impl Journal {
    /// Also gives the pages that it has of these blocks. Its name is a hash, since a URL may hold a key.
    pub(super) fn open(
        folder: &Path,
        url: &str,
        filter: &Filter,
        blocks: &Range<u64>,
        newest: u64,
    ) -> io::Result<(Self, Vec<Page>)> {
        let name = keccak(json!([url, filter.to_json(), blocks.start]).to_string().as_bytes());
        let path = folder.join(alloy_primitives::hex::encode(&name[..16]) + ".jsonl");
        fs::create_dir_all(folder)?;
        // Windows cannot cut a file that is open only to append.
        let mut file =
            File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
        let mut bytes = Vec::new();
        file.try_lock()?;
        file.read_to_end(&mut bytes)?;
        let mut pages = Vec::new();
        let mut next = blocks.start;
        let mut sound = 0;
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            let page = read_page(line, filter)
                .filter(|page| page.blocks.start == next && page.blocks.end <= blocks.end);
            let Some(page) = page else { break };
            next = page.blocks.end;
            sound += line.len();
            pages.push(page);
        }
        file.set_len(sound as u64)?;
        file.seek(SeekFrom::End(0))?;
        Ok((Self { path, file, settled_before: newest.saturating_sub(SETTLED_AFTER) }, pages))
    }

    pub(super) fn record(&mut self, Page { blocks, logs }: &Page) -> io::Result<()> {
        if blocks.end > self.settled_before {
            return Ok(());
        }
        let line = json!({"from": blocks.start, "until": blocks.end, "logs": Vec::from_iter(logs.iter().map(Log::to_json))});
        self.file.write_all(format!("{line}\n").as_bytes())
    }

    pub(super) fn discard(self) -> io::Result<()> {
        fs::remove_file(self.path)
    }
}

fn read_page(line: &[u8], filter: &Filter) -> Option<Page> {
    let page: Value = serde_json::from_slice(line.strip_suffix(b"\n")?).ok()?;
    let blocks = Some(page["from"].as_u64()?..page["until"].as_u64()?)
        .filter(|blocks| !blocks.is_empty())?;
    Some(Page { logs: filter.select(page["logs"].clone(), &blocks).ok()?, blocks })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_page_that_was_cut_off_gives_way_to_the_next() {
        let folder = tempfile::tempdir().unwrap();
        let filter = Filter { addresses: Vec::new(), topics: Vec::new() };
        let open = || Journal::open(folder.path(), "node", &filter, &(0..100), 1000).unwrap();
        for blocks in [0..10, 10..20] {
            let (mut journal, _) = open();
            journal.record(&Page { blocks, logs: Vec::new() }).unwrap();
            journal.file.write_all(b"{\"from\": 2").unwrap();
        }
        assert_eq!(Vec::from_iter(open().1.into_iter().map(|page| page.blocks)), [0..10, 10..20]);
    }
}
