//! Feedback that no patch is paid for, applied by the index's owner after mining.

use super::notes::Notes;
use crate::{Index, Result};
use serde::{Deserialize, Serialize};
use slotwise_corpus::{Family, Probe, Probes, Vector};
use slotwise_miner::owner;
use slotwise_reader::{Request, Status};
use slotwise_state::{State, StateRoot};
use slotwise_validator::Validator;
use std::collections::BTreeSet;
use std::sync::Arc;

/// What a mined state holds beyond its patches. A validator would not pay for any of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct OwnerEdits {
    /// The root after the patches alone.
    pub patched_root: StateRoot,
    /// The memories that were marked stale.
    pub marked: Vec<String>,
    /// The memories whose marks were lifted.
    pub lifted: Vec<String>,
    /// The probes that were drawn to their answers.
    pub taught: Vec<String>,
    /// The memories and probes for which the state has no room, or whose labels disagree.
    pub left_out: Vec<String>,
}

/// The visible probes, with feedback among them settled.
pub(crate) struct Teaching {
    pub(crate) validator: Validator,
    /// Whether settling changed no probe.
    pub(crate) is_as_given: bool,
    probes: Arc<Probes>,
    notes: Notes,
}

impl Teaching {
    pub(crate) fn new(validator: &Validator) -> Result<Self> {
        let mut validator = validator.visible_only();
        let mut probes = validator.probes().cloned().unwrap_or_default();
        let given = Notes::read(&probes);
        let mut notes = given.clone();
        notes.settle(validator.corpus());
        let is_as_given = notes.labels() == given.labels();
        if !is_as_given {
            tracing::warn!(
                "some feedback has a guessed answer, or retires a memory for a weaker one; that part is left out"
            );
            probes = Probes::parse(notes.to_json_lines())?.into();
            validator = validator.on_probes(probes.clone())?;
        }
        Ok(Self { validator, is_as_given, probes, notes })
    }

    fn is_feedback(&self, probe: &Probe) -> bool {
        self.notes.notes.iter().any(|note| note.id == probe.id())
    }

    /// The memories that are said to be stale with no gain to show for it, and those that are
    /// said not to be.
    fn orders(&self) -> [Vec<String>; 2] {
        let all = self.probes.as_slice();
        let wanted =
            BTreeSet::from_iter(all.iter().flat_map(Probe::relevant).map(|answer| answer.0));
        let unpaid = all.iter().filter(|probe| {
            probe.family() == Family::Temporal
                && (probe.relevant().next().is_none() || self.is_feedback(probe))
        });
        let stale = &BTreeSet::from_iter(unpaid.flat_map(Probe::forbidden)) - &wanted;
        let spared = self.notes.notes.iter().flat_map(|note| note.lifted.union(&note.disputed));
        let current = &BTreeSet::from_iter(spared.map(String::as_str)) - &stale;
        [stale, current].map(|ids| ids.into_iter().map(Into::into).collect())
    }

    /// The feedback questions whose first result is not an answer.
    fn unanswered(&self, index: &Index) -> Vec<usize> {
        let is_wrong = |probe: &Probe| {
            let mut request = Request::new(probe.query());
            request.scope = probe.scope();
            request.k = 1;
            request.today = index.day_of(probe).ok().flatten();
            request.vector = probe.vector().map(Vector::as_slice);
            let first = index.reader().search(&request).first().map(|hit| hit.memory.id());
            probe.relevant().next().is_some() && probe.relevant().all(|(id, _)| Some(id) != first)
        };
        let numbered = self.probes.as_slice().iter().enumerate();
        numbered.filter(|(_, p)| self.is_feedback(p) && is_wrong(p)).map(|found| found.0).collect()
    }

    pub(crate) fn apply(&self, patched: &State) -> (State, Option<OwnerEdits>) {
        let [mut marked, mut lifted] = self.orders();
        if marked.is_empty() && self.notes.notes.is_empty() {
            return (patched.clone(), None);
        }
        let index = Index::new(self.validator.corpus().clone(), patched.clone());
        marked.retain(|id| index.status(id) == Some(Status::Current));
        lifted.retain(|id| index.status(id) == Some(Status::Stale));
        let (state, mut left_out) = index.with_marks(&marked, &lifted);
        marked.retain(|id| !left_out.contains(id));
        lifted.retain(|id| !left_out.contains(id));

        let probes = self.probes.as_slice();
        let lessons = Vec::from_iter((0..probes.len()).filter(|&n| self.is_feedback(&probes[n])));
        let before = self.unanswered(&index.through(state.clone()));
        let state = State::new(owner::teach(&self.validator, state.words(), &lessons));
        let after = self.unanswered(&index.through(state.clone()));
        let id = |number: &usize| probes[*number].id().to_owned();
        let taught = before.iter().filter(|number| !after.contains(number)).map(id).collect();
        left_out.extend(after.iter().map(id));
        if let Some(example) = left_out.first() {
            tracing::warn!(
                "{} pieces of feedback are left out, such as {example:?}: the state is full, or labels disagree",
                left_out.len()
            );
        }
        let any = state != *patched || !left_out.is_empty();
        let edits = OwnerEdits { patched_root: patched.root(), marked, lifted, taught, left_out };
        (state, any.then_some(edits))
    }
}
