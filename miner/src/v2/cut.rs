//! Cuts a plan into patches that each gain, in the order in which they were fitted.

use super::edit::{Batch, Edit};
use super::search::search;
use crate::Options;
use slotwise_reader::v2::RankIndex;
use slotwise_state::{Code, MAX_PATCH_WORDS, Patch, StateRoot, Word, Words};
use slotwise_validator::{Draw, Judge};
use std::collections::VecDeque;

/// How often a parcel that gains nothing is halved.
const MOST_HALVINGS: u8 = 2;
/// How often one is tried whole when the fault may lie with the memories that were drawn.
const MOST_WAITS: u8 = 2;

/// How many loads of riders a patch tries.
const LOADS: usize = 3;

/// Edits that are offered together, as far as they fit in a patch.
#[derive(Debug, Clone, Default)]
struct Parcel {
    edits: Vec<Edit>,
    halvings: u8,
    waits: u8,
    /// It is not tried again while this is the root.
    waits_at: Option<StateRoot>,
}

/// What a search found, offered one patch at a time against whatever the live state is.
#[derive(Debug)]
pub(crate) struct Proposer {
    parcels: VecDeque<Parcel>,
    riders: VecDeque<Edit>,
    is_last_round: bool,
    is_hurried: bool,
    offered: Option<(usize, StateRoot)>,
}

#[derive(Clone)]
struct Draft<'a> {
    index: &'a RankIndex,
    base: &'a Words,
    words: Words,
}

impl Draft<'_> {
    fn writes(&self) -> Vec<(usize, Word)> {
        self.base.changes_to(&self.words).collect()
    }

    /// Writes edits while they fit in `limit` words, and says how many it has dealt with.
    fn fill<'e>(&mut self, edits: impl Iterator<Item = &'e Edit>, limit: usize) -> usize {
        let mut fits = |edit: &&Edit| {
            let mut words = self.words.clone();
            _ = edit.write(self.index, &mut words);
            let fits = self.base.changes_to(&words).count() <= limit;
            if fits {
                self.words = words;
            }
            fits
        };
        edits.take_while(|edit| fits(edit)).count()
    }
}

impl Proposer {
    pub(crate) fn search(judge: &Judge, options: Options) -> Self {
        Self::from_plan(search(judge, options).plan)
    }

    pub(super) fn from_plan(plan: Vec<Batch>) -> Self {
        let riders = plan.iter().flat_map(|batch| batch.riders.iter().cloned()).collect();
        let parcels =
            plan.into_iter().map(|batch| Parcel { edits: batch.edits, ..Parcel::default() });
        Self {
            parcels: parcels.collect(),
            riders,
            is_last_round: false,
            is_hurried: false,
            offered: None,
        }
    }

    /// From now on a parcel gets one try.
    pub(super) fn hurry(&mut self) {
        self.is_hurried = true;
    }

    /// The next patch that this judge accepts.
    pub(crate) fn propose(&mut self, judge: &Judge, draw: Option<&Draw>) -> Option<Patch> {
        let (reach, root) = (judge.reach()?, judge.state().root());
        let bound = reach.bound;
        let mut repaired = bound.words.clone();
        crate::repairs(&bound.words).into_iter().for_each(|(index, word)| repaired[index] = word);
        let blank = || Draft { index: &bound.index, base: &bound.words, words: repaired.clone() };
        let is_written =
            |rider: &Edit| matches!(rider, Edit::Stale(number) if !bound.returns(*number));
        self.riders.retain(|rider| !is_written(rider));
        let judged = |writes: &[(usize, Word)]| {
            let patch = Patch::new(root, writes).map_err(|error| error.code())?;
            let verdict = judge.verdict(&patch, draw);
            verdict
                .code()
                .map_or(Ok(patch.claiming(verdict.effect().map_or(0, |e| e.delta_ppm))), Err)
        };
        loop {
            let Some(place) = self.parcels.iter().position(|parcel| parcel.waits_at != Some(root))
            else {
                // Together, the riders that are left may gain after all.
                if std::mem::replace(&mut self.is_last_round, true) {
                    return None;
                }
                self.parcels.push_back(Parcel {
                    edits: self.riders.drain(..).collect(),
                    ..Parcel::default()
                });
                continue;
            };
            let mut draft = blank();
            self.parcels[place].edits.iter_mut().for_each(|edit| edit.temper(reach));
            self.take_a_patchful(place, &mut draft);
            let writes = draft.writes();
            if writes.is_empty() {
                self.parcels.remove(place);
                continue;
            }
            match judged(&writes) {
                Ok(alone) => {
                    self.offered = Some((place, root));
                    for _ in 0..LOADS {
                        let mut loaded = draft.clone();
                        let taken = loaded.fill(self.riders.iter(), MAX_PATCH_WORDS);
                        match (taken > 0).then(|| judged(&loaded.writes())) {
                            Some(Ok(patch)) => return Some(patch),
                            Some(Err(_)) => self.riders.rotate_left(taken),
                            None => break,
                        }
                    }
                    return Some(alone);
                }
                Err(code) => self.set_back(place, root, code == Code::Unfindable),
            }
        }
    }

    /// Drafts the front of a parcel, and leaves what does not fit as the next parcel.
    fn take_a_patchful(&mut self, place: usize, draft: &mut Draft) {
        let parcel = &mut self.parcels[place];
        // While riders wait, what gains is spread over more patches. Fixed words belong together.
        let limit = match parcel.edits.first() {
            Some(Edit::Word(..)) => MAX_PATCH_WORDS,
            _ if self.riders.is_empty() => MAX_PATCH_WORDS,
            _ => 1,
        };
        let taken = match draft.fill(parcel.edits.iter(), limit) {
            taken if draft.writes().is_empty() => {
                taken + draft.fill(parcel.edits.iter().skip(taken).take(1), MAX_PATCH_WORDS)
            }
            taken => taken,
        };
        let rest = parcel.edits.split_off(taken.max(1).min(parcel.edits.len()));
        if !rest.is_empty() {
            let rest = Parcel { edits: rest, ..parcel.clone() };
            self.parcels.insert(place + 1, rest);
        }
    }

    /// A refused parcel waits for another root, or is halved, or gets one more try at the end.
    fn set_back(&mut self, place: usize, root: StateRoot, may_be_chance: bool) {
        let has_others =
            self.parcels.iter().filter(|parcel| parcel.waits_at != Some(root)).count() > 1;
        let Some(mut parcel) = self.parcels.remove(place) else { return };
        if self.is_hurried {
            self.riders
                .extend(parcel.edits.into_iter().filter(|edit| matches!(edit, Edit::Stale(_))));
        } else if may_be_chance && has_others && parcel.waits < MOST_WAITS {
            self.parcels
                .insert(place, Parcel { waits: parcel.waits + 1, waits_at: Some(root), ..parcel });
        } else if parcel.edits.len() > 1 && parcel.halvings < MOST_HALVINGS {
            let second = parcel.edits.split_off(parcel.edits.len().div_ceil(2));
            for edits in [second, parcel.edits] {
                self.parcels.insert(
                    place,
                    Parcel { edits, halvings: parcel.halvings + 1, waits_at: None, ..parcel },
                );
            }
        } else if parcel.edits.iter().all(|edit| matches!(edit, Edit::Stale(_))) {
            // A stale mark is true even where it gains nothing.
            self.riders.extend(parcel.edits);
        } else if parcel.halvings <= MOST_HALVINGS {
            self.parcels.push_back(Parcel {
                halvings: MOST_HALVINGS + 1,
                waits_at: Some(root),
                ..parcel
            });
        }
    }

    /// Call it once the last proposal has been judged. If it was accepted, its edits will be found
    /// written; if not, they are tried again in other ways.
    pub(crate) fn move_on(&mut self) {
        if let Some((place, root)) = self.offered.take() {
            let is_first_try = self.parcels[place].waits == 0;
            self.set_back(place, root, is_first_try);
        }
    }
}
