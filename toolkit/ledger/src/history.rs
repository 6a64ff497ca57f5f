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
    /// reversals. Of a contest, only the winner's submissions are here, from its seal on.
    pub changes: Vec<Entry>,
    /// The accepted submissions of an open contest.
    entered: Vec<Entry>,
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
            if let Ok(entry) = entry {
                self.note(entry);
            }
        }
        self.read += lines.len() as u64;
    }

    fn note(&mut self, mut entry: Entry) {
        match &mut entry.event {
            Event::Open(opening) => {
                opening.visible_probes = None;
                self.changes.push(entry);
            }
            Event::Submit(sent) if sent.accepted && sent.withheld.is_some() => {
                self.entered.push(entry)
            }
            Event::Submit(sent) if sent.accepted => self.changes.push(entry),
            Event::Revert(_) => self.changes.push(entry),
            Event::Seal(seal) => {
                let adopted = seal.contest.as_ref().map_or(&[][..], |results| &results.adopted);
                self.changes
                    .extend(self.entered.drain(..).filter(|sent| adopted.contains(&sent.index)));
            }
            Event::Submit(_) | Event::Forget(_) | Event::Rekey(_) => {}
        }
    }
}
