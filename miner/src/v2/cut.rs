//! Cuts a plan into patches that each gain, in the order in which they were fitted.

use super::edit::{Batch, Edit};
use super::search::search;
use crate::Options;
use slotwise_reader::v2::BoundRanker;
use slotwise_state::{Code, MAX_PATCH_WORDS, Patch, StateRoot, Word, Words};
use slotwise_validator::{Draw, Judge};
use std::collections::VecDeque;

/// How often a group that gains nothing is halved.
const MOST_HALVINGS: u8 = 2;
/// How often one is tried whole when the fault may lie with the memories that were drawn.
const MOST_WAITS: u8 = 2;

/// How many sets of unpaid marks a patch tries in its spare words.
const FILLINGS: usize = 3;

/// Edits that are offered together, as far as they fit in a patch.
#[derive(Debug, Clone, Default)]
struct EditGroup {
    edits: Vec<Edit>,
    halvings: u8,
    waits: u8,
    /// It is not tried again while this is the root.
    waits_at: Option<StateRoot>,
}

/// What a search found, offered one patch at a time against whatever the live state is. So it
/// carries on after a refusal, or after another miner's patch.
#[derive(Debug)]
pub struct Proposer {
    groups: VecDeque<EditGroup>,
    /// Stale marks that gain nothing alone. They go in the spare words of patches that gain.
    unpaid_marks: VecDeque<Edit>,
    is_last_round: bool,
    is_hurried: bool,
    offered: Option<(usize, StateRoot)>,
}

#[derive(Clone)]
struct Draft<'a> {
    base: &'a BoundRanker,
    words: Words,
}

impl Draft<'_> {
    fn writes(&self) -> Vec<(usize, Word)> {
        self.base.words.changes_to(&self.words).collect()
    }

    /// Writes edits while they fit in `limit` words, and says how many it has dealt with.
    fn fill<'e>(&mut self, edits: impl Iterator<Item = &'e Edit>, limit: usize) -> usize {
        let mut fits = |edit: &&Edit| {
            let mut words = self.words.clone();
            _ = edit.write(self.base, &mut words);
            let fits = self.base.words.changes_to(&words).count() <= limit;
            if fits {
                self.words = words;
            }
            fits
        };
        edits.take_while(|edit| fits(edit)).count()
    }
}

impl Proposer {
    /// Searches from the judge's state, on its visible probes.
    pub fn search(judge: &Judge, options: Options) -> Self {
        let visible = judge.validator().visible_only().judge(judge.state().clone());
        Self::from_plan(search(&visible, options).plan)
    }

    pub(super) fn from_plan(plan: Vec<Batch>) -> Self {
        let unpaid_marks =
            plan.iter().flat_map(|batch| batch.unpaid_marks.iter().cloned()).collect();
        let groups =
            plan.into_iter().map(|batch| EditGroup { edits: batch.edits, ..EditGroup::default() });
        Self {
            groups: groups.collect(),
            unpaid_marks,
            is_last_round: false,
            is_hurried: false,
            offered: None,
        }
    }

    /// From now on a group gets one try.
    pub(super) fn hurry(&mut self) {
        self.is_hurried = true;
    }

    /// The next patch that this judge accepts.
    pub fn propose(&mut self, judge: &Judge, draw: Option<&Draw>) -> Option<Patch> {
        let reach = judge.reach()?;
        let root = judge.state().root();
        let bound = reach.bound;
        let mut repaired = bound.words.clone();
        for (index, word) in crate::repairs(&bound.words) {
            repaired[index] = word;
        }
        let blank = || Draft { base: bound, words: repaired.clone() };
        let is_written =
            |mark: &Edit| matches!(mark, Edit::Stale(number) if !bound.returns(*number));
        self.unpaid_marks.retain(|mark| !is_written(mark));
        let judged = |writes: &[(usize, Word)]| {
            let patch = Patch::new(root, writes).map_err(|error| error.code())?;
            let verdict = judge.verdict(&patch, draw);
            verdict
                .code()
                .map_or(Ok(patch.claiming(verdict.effect().map_or(0, |e| e.delta_ppm))), Err)
        };
        loop {
            let Some(place) = self.groups.iter().position(|group| group.waits_at != Some(root))
            else {
                // Together, the unpaid marks that are left may gain after all.
                if std::mem::replace(&mut self.is_last_round, true) {
                    return None;
                }
                self.groups.push_back(EditGroup {
                    edits: self.unpaid_marks.drain(..).collect(),
                    ..EditGroup::default()
                });
                continue;
            };
            let mut draft = blank();
            for edit in self.groups[place].edits.iter_mut() {
                edit.temper(reach);
            }
            self.draft_one_patch(place, &mut draft);
            let writes = draft.writes();
            if writes.is_empty() {
                self.groups.remove(place);
                continue;
            }
            match judged(&writes) {
                Ok(alone) => {
                    self.offered = Some((place, root));
                    for _ in 0..FILLINGS {
                        let mut filled = draft.clone();
                        let taken = filled.fill(self.unpaid_marks.iter(), MAX_PATCH_WORDS);
                        match (taken > 0).then(|| judged(&filled.writes())) {
                            Some(Ok(patch)) => return Some(patch),
                            Some(Err(_)) => self.unpaid_marks.rotate_left(taken),
                            None => break,
                        }
                    }
                    return Some(alone);
                }
                Err(code) => self.set_back(place, root, code == Code::Unfindable),
            }
        }
    }

    /// Drafts the front of a group, and leaves what does not fit as the next group.
    fn draft_one_patch(&mut self, place: usize, draft: &mut Draft) {
        let group = &mut self.groups[place];
        // While unpaid marks wait, what gains is spread over more patches. Fixed words belong together.
        let limit = match group.edits.first() {
            Some(Edit::Word(..)) => MAX_PATCH_WORDS,
            _ if self.unpaid_marks.is_empty() => MAX_PATCH_WORDS,
            _ => 1,
        };
        let taken = match draft.fill(group.edits.iter(), limit) {
            taken if draft.writes().is_empty() => {
                taken + draft.fill(group.edits.iter().skip(taken).take(1), MAX_PATCH_WORDS)
            }
            taken => taken,
        };
        let rest = group.edits.split_off(taken.max(1).min(group.edits.len()));
        if !rest.is_empty() {
            let rest = EditGroup { edits: rest, ..group.clone() };
            self.groups.insert(place + 1, rest);
        }
    }

    /// A refused group waits for another root, or is halved, or gets one more try at the end.
    fn set_back(&mut self, place: usize, root: StateRoot, may_be_chance: bool) {
        let has_others =
            self.groups.iter().filter(|group| group.waits_at != Some(root)).count() > 1;
        let Some(mut group) = self.groups.remove(place) else { return };
        if self.is_hurried {
            self.unpaid_marks
                .extend(group.edits.into_iter().filter(|edit| matches!(edit, Edit::Stale(_))));
        } else if may_be_chance && has_others && group.waits < MOST_WAITS {
            self.groups
                .insert(place, EditGroup { waits: group.waits + 1, waits_at: Some(root), ..group });
        } else if group.edits.len() > 1 && group.halvings < MOST_HALVINGS {
            let second = group.edits.split_off(group.edits.len().div_ceil(2));
            for edits in [second, group.edits] {
                self.groups.insert(
                    place,
                    EditGroup { edits, halvings: group.halvings + 1, waits_at: None, ..group },
                );
            }
        } else if group.edits.iter().all(|edit| matches!(edit, Edit::Stale(_))) {
            // A stale mark is true even where it gains nothing.
            self.unpaid_marks.extend(group.edits);
        } else if group.halvings <= MOST_HALVINGS {
            self.groups.push_back(EditGroup {
                halvings: MOST_HALVINGS + 1,
                waits_at: Some(root),
                ..group
            });
        }
    }

    /// Call it once the last proposal has been judged. If it was accepted, its edits will be found
    /// written; if not, they are tried again in other ways.
    pub fn move_on(&mut self) {
        if let Some((place, root)) = self.offered.take() {
            let is_first_try = self.groups[place].waits == 0;
            self.set_back(place, root, is_first_try);
        }
    }
}
