//! How one set of probes fares through a state. Each probe's candidates are kept, so most patches
//! cost a little arithmetic and no search.

use super::change::Change;
use super::{Question, Questions};
use crate::Draw;
use crate::metric::{DEPTH, ProbeResult, mean_of_families};
use rayon::prelude::*;
use slotwise_reader::v2::{BoundRanker, Candidates, Edition, Ranker};
use std::collections::BTreeSet;
use std::sync::Arc;

/// Fewer probes than this are not worth another thread.
const RUN: usize = 16;

/// One question through one state.
#[derive(Debug, Clone)]
pub struct Asked {
    pub found: Arc<Candidates>,
    /// Without what slots, keys and bridges add.
    base: Arc<[i32]>,
    pub outcome: ProbeResult,
}

impl Asked {
    pub fn new(question: &Question, bound: &BoundRanker) -> Self {
        let found = bound.reading().gather(&question.query);
        let base = bound.ranker.scores(&bound.index, &found);
        Self::judged(question, bound, found.into(), base.into())
    }

    /// Only the ranks of the labelled memories matter, and counting them is quicker than sorting.
    fn judged(
        question: &Question,
        bound: &BoundRanker,
        found: Arc<Candidates>,
        base: Arc<[i32]>,
    ) -> Self {
        let mut top = [usize::MAX; DEPTH];
        let mut scores = base.to_vec();
        bound.add_lifts(&found, &mut scores);
        for row in question.ignored.iter().filter_map(|&number| found.row_of(number)) {
            scores[row] = i32::MIN;
        }
        for (number, row) in question.watched.iter().filter_map(|&n| Some((n, found.row_of(n)?))) {
            let rank = scores[..row].iter().filter(|&&other| other >= scores[row]).count()
                + scores[row..].iter().filter(|&&other| other > scores[row]).count();
            if let Some(place) = top.get_mut(rank) {
                *place = number;
            }
        }
        let shown = if bound.ranker.floor.is_unknown(&found) { 0 } else { found.len() };
        let outcome = ProbeResult::of(question, top.into_iter().take(shown));
        Self { found, base, outcome }
    }

    /// Each candidate's whole score.
    pub fn scores(&self, bound: &BoundRanker) -> Vec<i32> {
        let mut scores = self.base.to_vec();
        bound.add_lifts(&self.found, &mut scores);
        scores
    }
}

/// Probe numbers, ascending, with how they now fare.
pub type Rescored = Vec<(usize, Asked)>;

/// What a change of state asks of one probe.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Work {
    Nothing,
    Rerank,
    /// Keys or bridges pull otherwise. Keys may or may not bring other candidates.
    Redraw,
    Search,
}

#[derive(Debug, Clone)]
pub struct Sheet {
    pub set: Arc<Questions>,
    pub asked: Vec<Asked>,
    /// The built-in ranker of its version, from which the gates measure how far a value has gone.
    pub(super) starter: Arc<Ranker>,
}

impl Sheet {
    pub fn new(set: Arc<Questions>, bound: &BoundRanker) -> Self {
        let asked = set.questions().par_iter().with_min_len(RUN).map(|q| Asked::new(q, bound));
        let starter = Ranker::new(bound.spec(), &bound.spec().starter()).into();
        Self { asked: asked.collect(), set, starter }
    }

    /// The probes that have this term.
    pub fn asking(&self, hash: u32) -> &[usize] {
        self.set.by_hash.get(&hash).map_or(&[], Vec::as_slice)
    }

    fn note_terms(&self, change: &Change, work: &mut [Work]) {
        for key in &change.rekeyed {
            for &probe in key.terms.iter().flat_map(|&hash| self.asking(hash)) {
                if key.draws(&self.set.questions()[probe].query) {
                    work[probe] = Work::Redraw;
                }
            }
        }
        for &hash in &change.rebridged {
            for &probe in self.asking(hash).iter() {
                work[probe] = Work::Redraw;
            }
        }
        for &hash in &change.reweighed {
            for &probe in self.asking(hash).iter() {
                work[probe] = Work::Search;
            }
        }
    }

    fn note_marks(&self, change: &Change, work: &mut [Work]) {
        let Change { before, after, .. } = *change;
        // By memory: what it asks of the probes that have it as a candidate.
        let mut by_candidate = Vec::new();
        let mut whole_scopes = BTreeSet::new();
        for &number in &change.remarked {
            let [old, new] = [before, after].map(|bound| bound.status(number));
            let is_only_retired = before.returns(number) && new.is_some();
            let bears_on_others = after.index.has_copies(number)
                || (after.spec().edition >= Edition::V3
                    && after.index.may_enter_a_first_pass(number));
            if old == new {
                by_candidate.push((number as u32, Work::Rerank));
            } else if is_only_retired && !bears_on_others {
                by_candidate.push((number as u32, Work::Search));
            } else {
                whole_scopes.insert(after.index.scope_of(number));
            }
        }
        if by_candidate.is_empty() && whole_scopes.is_empty() {
            return;
        }
        let scopes =
            BTreeSet::from_iter(by_candidate.iter().map(|c| after.index.scope_of(c.0 as usize)));
        for ((question, asked), work) in self.set.questions().iter().zip(&self.asked).zip(work) {
            let Some(scope) = question.query.scope() else { continue };
            if whole_scopes.contains(&scope) {
                *work = Work::Search;
            } else if scopes.contains(&scope) {
                let present = by_candidate.iter().filter(|c| asked.found.numbers.contains(&c.0));
                *work = present.fold(*work, |most, candidate| most.max(candidate.1));
            }
        }
    }

    /// The probes that may fare otherwise through `after`. The sheet must be that of `before`.
    pub fn rescore(&self, before: &BoundRanker, after: &BoundRanker) -> Rescored {
        self.follow(&Change::new(before, after))
    }

    pub(super) fn follow(&self, change: &Change) -> Rescored {
        let Change { before, after, .. } = *change;
        let rescorer = after.ranker.rescorer(&before.ranker, &after.index);
        let reaches_all = rescorer.is_some() || before.ranker.floor != after.ranker.floor;
        let mut work =
            vec![if reaches_all { Work::Rerank } else { Work::Nothing }; self.asked.len()];
        self.note_terms(change, &mut work);
        if change.relinked {
            work.fill(Work::Search);
        }
        self.note_marks(change, &mut work);
        let touched = Vec::from_iter((0..work.len()).filter(|&probe| work[probe] != Work::Nothing));
        let ask = |probe: usize| {
            let question = &self.set.questions()[probe];
            let Asked { found, base, .. } = &self.asked[probe];
            let found = match work[probe] {
                Work::Nothing | Work::Rerank => Some(found.clone()),
                Work::Redraw => after.redrawn(before, &question.query, found).map(Arc::new),
                Work::Search => None,
            };
            let Some(found) = found else { return (probe, Asked::new(question, after)) };
            let mut base = base.clone();
            for rescore in rescorer.iter() {
                rescore(&found, Arc::make_mut(&mut base));
            }
            (probe, Asked::judged(question, after, found, base))
        };
        touched.into_par_iter().with_min_len(RUN).map(ask).collect()
    }

    /// The value, in units of 10^-12, once these probes fare as given.
    pub(super) fn value(&self, rescored: &[(usize, Asked)], draw: Option<&Draw>) -> i64 {
        let mut sums = [0; 3];
        let mut rescored = rescored.iter().peekable();
        for (probe, (question, asked)) in self.set.questions().iter().zip(&self.asked).enumerate() {
            let asked = rescored.next_if(|new| new.0 == probe).map_or(asked, |new| &new.1);
            if draw.is_none_or(|draw| draw.contains(probe)) {
                sums[question.family as usize] += asked.outcome.value;
            }
        }
        mean_of_families(sums, draw.map_or(self.set.totals, |draw| draw.totals))
    }

    pub(super) fn loses_a_protected_answer(&self, rescored: &Rescored) -> bool {
        rescored.iter().any(|(probe, new)| {
            self.set.questions()[*probe].protected
                && self.asked[*probe].outcome.found > 0
                && new.outcome.found == 0
        })
    }

    pub fn apply(&mut self, rescored: Rescored) {
        for (probe, asked) in rescored {
            self.asked[probe] = asked;
        }
    }
}
