//! A ledger followed from its start, reading and checking each entry once.

use crate::links::{Links, check_lines, check_miners};
use crate::{Entry, Event, Fault};

/// What [`Ledger::follow`](crate::Ledger::follow) has seen so far.
#[derive(Debug, Default)]
pub struct History {
    pub(crate) read: u64,
    links: Links,
    /// The first entry whose hashes, signature or place do not hold.
    pub fault: Option<Fault>,
    /// The entries that set the state: openings without their probes, accepted submissions and
    /// reversals.
    pub changes: Vec<Entry>,
}

impl History {
    pub(crate) fn extend(&mut self, lines: &[String]) {
        let mut entries = check_lines(lines);
        check_miners(&mut entries, self.links.id);
        for (line, checked) in lines.iter().zip(entries) {
            if self.fault.is_none() {
                let added = checked.as_ref().map_err(String::clone);
                let added = added.and_then(|checked| self.links.add(checked, |_| Ok(())));
                self.fault = added.err().map(|reason| Fault { entry: self.links.entries, reason });
            }
            // What a damaged entry claims is still worth showing, beside the fault.
            let entry = checked.map(|checked| checked.0).or_else(|_| serde_json::from_str(line));
            let entry = entry.ok().map(|mut entry| {
                if let Event::Open(opening) = &mut entry.event {
                    opening.visible_probes = None;
                }
                entry
            });
            self.changes.extend(entry.filter(|entry| match &entry.event {
                Event::Open(_) | Event::Revert(_) => true,
                Event::Submit(submission) => submission.accepted,
                Event::Forget(_) | Event::Seal(_) | Event::Rekey(_) => false,
            }));
        }
        self.read += lines.len() as u64;
    }
}
