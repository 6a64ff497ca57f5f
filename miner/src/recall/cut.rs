//! Cuts a plan into patches that each gain, best first.

use super::edit::{Batch, Draft, Edit};
use super::search::search;
use crate::Options;
use slotwise_reader::v1::BoundState;
use slotwise_state::{MAX_PATCH_WORDS, Patch, Word};
use slotwise_validator::{Draw, Judge};
use std::collections::{BTreeSet, VecDeque};

/// About how many members one patch can add.
const MEMBERS_IN_A_PATCH: usize = 24;
/// How far down the riders to look for one that fits.
const RIDERS_TRIED: usize = 48;

#[derive(Debug)]
struct Queue {
    edits: VecDeque<Edit>,
    /// What its next patch gained when last judged.
    promise: i64,
}

/// A patch's words, and where they came from.
#[derive(Debug)]
struct Packed {
    writes: Vec<(usize, Word)>,
    queue: usize,
    /// How many edits it takes from the queue's front.
    taken: usize,
    /// Ascending places among the riders.
    riders: Vec<usize>,
}

#[derive(Debug)]
pub(crate) struct Proposer {
    queues: Vec<Queue>,
    riders: VecDeque<Edit>,
    /// Whether the riders have been tried by themselves.
    last_round: bool,
    offered: Option<Packed>,
}

impl Proposer {
    pub(crate) fn search(judge: &Judge, options: Options) -> Self {
        Self::from_plan(search(judge, options).plan)
    }

    /// Seeds mostly agree on what to write, so each but 0 starts elsewhere in it. Miners that race
    /// then send other patches, and hidden probes get more cuts to choose from.
    pub(crate) fn dealt(mut self, seed: u64) -> Self {
        for (number, queue) in self.queues.iter_mut().enumerate().filter(|_| seed != 0) {
            let start = crate::lot(seed, number).checked_rem(queue.edits.len() as u64);
            queue.edits.rotate_left(start.unwrap_or(0) as usize);
        }
        self
    }

    pub(super) fn from_plan(mut plan: Vec<Batch>) -> Self {
        // A relation needs a slot at each end, and no patch has room to move a member into one.
        let edits = plan.iter().flat_map(|batch| batch.edits.iter().chain(&batch.riders));
        let ends = edits.filter_map(|edit| match edit {
            Edit::Link(link) => Some([link.source, link.target]),
            _ => None,
        });
        let linked: BTreeSet<usize> = ends.flatten().collect();
        let mut proposer =
            Self { queues: Vec::new(), riders: VecDeque::new(), last_round: false, offered: None };
        for batch in &mut plan {
            for edit in batch.edits.iter_mut().chain(&mut batch.riders) {
                if let Edit::Mark { number, own, .. } = edit {
                    *own |= linked.contains(number);
                }
            }
            proposer.riders.extend(batch.riders.drain(..));
            proposer
                .queues
                .push(Queue { edits: std::mem::take(&mut batch.edits).into(), promise: i64::MAX });
        }
        proposer
    }

    pub(crate) fn propose(&mut self, judge: &Judge, draw: Option<&Draw>) -> Option<Patch> {
        let view = judge.view()?;
        let mut judged: Vec<Option<(Patch, Packed)>> = self.queues.iter().map(|_| None).collect();
        loop {
            let waiting =
                (0..self.queues.len()).filter(|&queue| !self.queues[queue].edits.is_empty());
            let Some(queue) = waiting.rev().max_by_key(|&queue| self.queues[queue].promise) else {
                if std::mem::replace(&mut self.last_round, true) {
                    return None;
                }
                self.queues
                    .push(Queue { edits: std::mem::take(&mut self.riders), promise: i64::MAX });
                judged.push(None);
                continue;
            };
            // Gains seldom grow, so a queue that still leads once judged afresh is the best.
            if let Some((patch, packed)) = judged[queue].take() {
                self.offered = Some(packed);
                return Some(patch);
            }
            judged[queue] = self.next_of(queue, judge, view, draw);
            if let Some((patch, _)) = &judged[queue] {
                self.queues[queue].promise = patch.claimed_delta_ppm();
            }
        }
    }

    /// Drops the content of the last proposal, whether it was accepted or refused.
    pub(crate) fn move_on(&mut self) {
        let Some(Packed { queue, taken, riders, .. }) = self.offered.take() else { return };
        self.queues[queue].edits.drain(..taken);
        riders.into_iter().rev().for_each(|place| _ = self.riders.remove(place));
    }

    /// The queue's next patch if it is accepted. If not, the queue gets shorter.
    fn next_of(
        &mut self,
        queue: usize,
        judge: &Judge,
        view: &BoundState,
        draw: Option<&Draw>,
    ) -> Option<(Patch, Packed)> {
        let full = self.pack(queue, judge, view, usize::MAX, false);
        let (mut tried, half) = (Vec::new(), full.taken.div_ceil(2));
        let attempts = [
            self.pack(queue, judge, view, usize::MAX, true),
            full,
            self.pack(queue, judge, view, half, false),
        ];
        for packed in attempts {
            if tried.contains(&packed.writes) {
                continue;
            }
            if let Ok(patch) = Patch::new(judge.state().root(), &packed.writes) {
                let verdict = judge.verdict(&patch, draw);
                if let Some(effect) = verdict.effect().filter(|_| verdict.accepted()) {
                    return Some((patch.claiming(effect.delta_ppm), packed));
                }
            }
            tried.push(packed.writes);
        }
        // A stale mark is true even where it gains nothing.
        let dropped = self.queues[queue].edits.drain(..half.max(1));
        let kept = dropped.filter(|edit| !self.last_round && edit.is_stale_mark());
        self.riders.extend(kept.collect::<Vec<_>>());
        None
    }

    /// Fills a patch from the front of a queue, with at most `limit` of its edits.
    fn pack(
        &self,
        queue: usize,
        judge: &Judge,
        view: &BoundState,
        limit: usize,
        with_riders: bool,
    ) -> Packed {
        let (edits, words) = (&self.queues[queue].edits, judge.state().words());
        let mut draft = Draft::new(words, view);
        crate::repairs(words).into_iter().for_each(|(index, word)| draft.words[index] = word);
        let mut packed = Packed { writes: Vec::new(), queue, taken: 0, riders: Vec::new() };
        let take = |draft: &mut Draft, taken: &mut usize, limit: usize| {
            let fitting = edits.iter().take(limit).skip(*taken);
            *taken += fitting.take_while(|edit| draft.try_write(edit, MAX_PATCH_WORDS)).count();
        };
        if with_riders && !self.riders.is_empty() {
            // Edits that gain are spread thin enough to carry all the riders.
            let left: usize = self.queues.iter().map(|queue| queue.edits.len()).sum();
            let share = match edits.front() {
                Some(Edit::Mark { own: false, .. }) => {
                    MEMBERS_IN_A_PATCH * left / (left + self.riders.len())
                }
                Some(Edit::Settings(_) | Edit::Token(..) | Edit::Bridge(_)) => limit,
                _ => 1,
            };
            take(&mut draft, &mut packed.taken, share.max(1));
            let fitting = self.riders.iter().enumerate().take(RIDERS_TRIED * packed.taken.min(1));
            packed.riders.extend(
                fitting.filter(|(_, edit)| draft.try_write(edit, MAX_PATCH_WORDS)).map(|r| r.0),
            );
        }
        take(&mut draft, &mut packed.taken, limit);
        Packed { writes: draft.writes(), ..packed }
    }
}
