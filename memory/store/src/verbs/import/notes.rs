//! Which of a file's notes a scope has had before.
//!
//! A note that is there is known by its text. A forgotten one has left only its length and its number,
//! so it is the note of that length which lies nearest to where it was.

use super::outline::{Digest, OWN_CHANGE, digest};
use crate::Moment;
use crate::change::{Event, hex};
use crate::database::Link;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// One note in one file. Its id is `note-RUN-NUMBER-CONTEXT`, and holds nothing of its text.
pub(super) struct Sighting {
    id: String,
    /// Its own id, or if another file had the note first, that one's.
    pub(super) memory: String,
    /// The import that brought it. It starts with the file's [`marks`].
    run: String,
    number: usize,
    /// Of its text without the headings, since a forgotten row still shows its length. Zero if that is not known.
    bytes: usize,
    /// `None` if it is forgotten.
    pub(super) file: Option<String>,
}

#[derive(Default)]
pub(super) struct KnownNotes {
    pub(super) all: Vec<Sighting>,
    by_text: HashMap<Digest, usize>,
    by_memory: HashMap<String, Vec<usize>>,
    forgotten: Vec<usize>,
    /// The forgotten notes that an import has found gone from their files.
    deleted: HashSet<String>,
}

/// What is known of a file's notes.
pub(super) struct Recognised {
    /// For each, its memory, and whether that has been seen in this very file.
    pub(super) memories: Vec<Option<(String, bool)>>,
    /// The paths that it had before it was moved.
    pub(super) earlier_paths: BTreeSet<String>,
    /// The ids of changes that record a forgotten note's deletion from it.
    pub(super) deletions: Vec<String>,
}

fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Four hex digits for the path, and four for its last part. So few confirm no guess at either.
pub(super) fn marks(path: &str) -> String {
    [path, base_name(path)].map(|name| hex(&digest(&[name.as_bytes()])[..2])).concat()
}

fn key(text: &str, time: Option<Moment>) -> Digest {
    let day = time.filter(|time| time.is_a_day()).map(Moment::date).unwrap_or_default();
    digest(&[text.as_bytes(), day.as_bytes()])
}

/// A note as its file has it now.
pub(super) struct Seen<'a> {
    pub(super) text: &'a str,
    pub(super) context_bytes: usize,
    pub(super) time: Option<Moment>,
    pub(super) line: usize,
}

impl KnownNotes {
    /// `bytes` is the length of the change's text.
    pub(super) fn take(&mut self, Link { change, content }: &Link, bytes: usize) {
        if let Some(id) = change.id.strip_prefix(OWN_CHANGE).filter(|id| id.starts_with("note-")) {
            self.deleted.insert(id.to_owned());
        }
        let parts = Vec::from_iter(
            change.id.strip_prefix("note-").into_iter().flat_map(|it| it.split('-')),
        );
        let [run, number, context] = parts[..] else { return };
        let (Ok(number), Ok(context), true) =
            (number.parse(), context.parse(), run.is_ascii() && run.len() > 8)
        else {
            return;
        };
        let at = self.all.len();
        let (memory, bytes) = match &change.event {
            Event::Remembered(saying) => {
                self.by_text.extend(content.as_ref().map(|it| (key(&it.text, saying.time), at)));
                (change.id.clone(), bytes.saturating_sub(context))
            }
            Event::Repeated { memory, .. } => {
                (memory.clone(), self.sightings(memory).next().map_or(0, |first| first.bytes))
            }
            _ => return,
        };
        let file = content.as_ref().and_then(|content| content.details.thread.clone());
        self.forgotten.extend(content.is_none().then_some(at));
        self.by_memory.entry(memory.clone()).or_default().push(at);
        self.all.push(Sighting {
            id: change.id.clone(),
            memory,
            run: run.to_owned(),
            number,
            bytes,
            file,
        });
    }

    /// The memory with this text, and of this day if it names one.
    pub(super) fn with_text(&self, text: &str, time: Option<Moment>) -> Option<&str> {
        self.by_text.get(&key(text, time)).map(|&at| self.all[at].memory.as_str())
    }

    pub(super) fn sightings(&self, memory: &str) -> impl Iterator<Item = &Sighting> + use<'_> {
        self.by_memory.get(memory).into_iter().flatten().map(|&at| &self.all[at])
    }

    pub(super) fn recognise(&self, path: &str, notes: &[Seen]) -> Recognised {
        let mut memories = Vec::new();
        let mut earlier_paths = BTreeSet::new();
        // For each run: the old numbers of its notes that this file has, with their new ones.
        let mut anchors = HashMap::<&str, BTreeMap<usize, usize>>::new();
        for (now, note) in notes.iter().enumerate() {
            let memory = self.with_text(note.text, note.time);
            let mut is_here = false;
            for seen in memory.into_iter().flat_map(|memory| self.sightings(memory)) {
                anchors.entry(&seen.run).or_default().insert(seen.number, now);
                is_here |= seen.file.as_deref() == Some(path);
                earlier_paths.extend(
                    seen.file.as_ref().filter(|it| *it != path && base_name(it) == base_name(path)),
                );
            }
            memories.push(memory.map(|memory| (memory.to_owned(), is_here)));
        }
        earlier_paths.retain(|earlier| !std::path::Path::new(earlier).exists());
        let own = marks(path);
        let paths = HashSet::<String>::from_iter(
            earlier_paths.iter().map(|it| marks(it)).chain([own.clone()]),
        );
        let mut deletions = Vec::new();
        let none = BTreeMap::new();
        for gone in self.forgotten.iter().map(|&at| &self.all[at]) {
            let is_own = paths.contains(&gone.run[..8]);
            let neighbours = anchors.get(gone.run.as_str());
            let near = neighbours.unwrap_or(&none);
            let before = near.range(..gone.number).next_back();
            let expected =
                before.map_or(gone.number, |(old, now)| now.saturating_add(gone.number - old));
            let between = before.map_or(0, |it| *it.1)
                ..near.range(gone.number..).next().map_or(notes.len(), |it| *it.1);
            let is_deleted = self.deleted.contains(&gone.id);
            let places = match (is_own, neighbours) {
                (true, _) if !is_deleted => 0..notes.len(),
                (_, Some(_)) => between,
                // Another file of the same name may be this one, moved.
                _ if gone.run[4..8] == own[4..] => expected..expected.saturating_add(1),
                _ => continue,
            };
            let fits = |&now: &usize| {
                let bytes = |note: &Seen| note.text.len() - note.context_bytes;
                memories.get(now) == Some(&None)
                    && (bytes(&notes[now]) == gone.bytes || (gone.bytes == 0 && now == expected))
            };
            let nearest = || places.filter(fits).min_by_key(|now| now.abs_diff(expected));
            match Some(expected).filter(fits).or_else(nearest) {
                Some(now) => memories[now] = Some((gone.memory.clone(), true)),
                None => deletions
                    .extend((is_own && !is_deleted).then(|| format!("{OWN_CHANGE}{}", gone.id))),
            }
        }
        Recognised {
            memories,
            earlier_paths: earlier_paths.into_iter().cloned().collect(),
            deletions,
        }
    }
}
