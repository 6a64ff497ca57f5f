//! Which of a file's notes a scope has had before.
//!
//! A note that is there is known by its text. A forgotten one has left only its length and its number,
//! so it is the note of that length which lies between its old neighbours.

use super::outline::{KnownNote, Outline, State};
use std::collections::{BTreeMap, HashMap};

/// Gives each note that is not `known` yet the forgotten note that it is, if any. `lengths` are the
/// notes' own, and `file` starts the runs that came from this very path.
pub(super) fn find_forgotten(
    outline: &Outline,
    file: &str,
    lengths: &[usize],
    known: &mut [Option<usize>],
) {
    // For each run: the old numbers of its notes that are still in the file, with their new ones.
    let mut anchors = HashMap::<&str, BTreeMap<usize, usize>>::new();
    for (now, at) in known.iter().enumerate() {
        if let Some(KnownNote { run, number, .. }) = at.map(|at| &outline.notes[at]) {
            anchors.entry(run).or_default().insert(*number, now);
        }
    }
    let none = BTreeMap::new();
    for (at, note) in outline.notes.iter().enumerate().filter(|(_, note)| note.thread.is_none()) {
        let own = anchors.get(note.run.as_str()).or(note.run.starts_with(file).then_some(&none));
        let Some(anchors) = own.filter(|_| outline.state(&note.id) == Some(State::Forgotten))
        else {
            continue;
        };
        let before = anchors.range(..note.number).next_back();
        let after = anchors.range(note.number..).next();
        let ends = [before.map_or(0, |it| *it.1), after.map_or(known.len(), |it| *it.1)];
        let expected = before.map_or(note.number, |(old, now)| now + (note.number - old));
        let fits = |&now: &usize| {
            known.get(now) == Some(&None)
                && (lengths[now] == note.bytes || (note.bytes == 0 && now == expected))
        };
        // If its neighbours changed places, it may be anywhere.
        let between = if ends[0] <= ends[1] { ends[0]..ends[1] } else { 0..known.len() };
        let nearest = || between.filter(fits).min_by_key(|now| now.abs_diff(expected));
        if let Some(now) = Some(expected).filter(fits).or_else(nearest) {
            known[now] = Some(at);
        }
    }
}
