//! The `recall` score kept up to date by asking again only what a patch can touch.

use super::gates::{self, Side};
use super::{Questions, Scorer};
use crate::Draw;
use crate::metric::{ProbeResult, mean_of_families, round_ppm};
use crate::verdict::Assessment;
use rayon::prelude::*;
use slotwise_reader::v1::{BoundState, Change, Scoring};
use slotwise_state::{Code, Word, Words};
use std::sync::Arc;

/// Fewer probes than this are not worth another thread.
const RUN: usize = 32;

/// Probe numbers with their new outcomes.
type Rescored = Vec<(usize, ProbeResult)>;

/// How one set of probes fares through the live state.
#[derive(Debug, Clone)]
struct Sheet {
    set: Arc<Questions>,
    outcomes: Vec<ProbeResult>,
    sums: [u64; 3],
}

impl Sheet {
    fn new(set: Arc<Questions>, view: &BoundState) -> Self {
        let outcomes = set.questions().par_iter().with_min_len(RUN).map(|q| q.ask(view)).collect();
        let mut sheet = Self { set, outcomes, sums: [0; 3] };
        sheet.sums = sheet.sums_where(|_| true);
        sheet
    }

    fn sums_where(&self, counted: impl Fn(usize) -> bool) -> [u64; 3] {
        let mut sums = [0; 3];
        for number in (0..self.outcomes.len()).filter(|&number| counted(number)) {
            sums[self.set.questions()[number].family as usize] += self.outcomes[number].value;
        }
        sums
    }

    fn rescore(&self, before: &BoundState, after: &BoundState, change: &Change) -> Rescored {
        let mut touched = match change {
            Change::Everything => Vec::from_iter(0..self.outcomes.len()),
            Change::Some { hashes, numbers } => {
                let asking = hashes.iter().filter_map(|hash| self.set.by_hash.get(hash));
                let naming = numbers.iter().filter_map(|number| self.set.by_memory.get(number));
                let reached =
                    [before, after].into_iter().flat_map(|view| self.reached(view, numbers));
                asking.chain(naming).flatten().copied().chain(reached).collect()
            }
        };
        touched.sort_unstable();
        touched.dedup();
        touched
            .into_par_iter()
            .with_min_len(RUN)
            .map(|probe| (probe, self.set.questions()[probe].ask(after)))
            .collect()
    }

    /// The probes for which one of these memories scores enough to move a rank that matters.
    fn reached(&self, view: &BoundState, numbers: &[usize]) -> Vec<usize> {
        let mut reached = Vec::new();
        let mut most = vec![0; self.outcomes.len()];
        for &number in numbers {
            let asking = |(hash, ceiling)| Some((self.set.by_hash.get(&hash)?, ceiling));
            let sharing = Vec::from_iter(view.ceilings(number).into_iter().filter_map(asking));
            for (probes, ceiling) in sharing.iter() {
                for &probe in probes.iter() {
                    most[probe] += ceiling;
                }
            }
            for &probe in sharing.iter().flat_map(|sharing| sharing.0) {
                let cutoff = self.outcomes[probe].cutoff;
                let query = &self.set.questions()[probe].query;
                if std::mem::take(&mut most[probe]) >= cutoff
                    && Scoring::new(view, query, false).score(number) >= cutoff
                {
                    reached.push(probe);
                }
            }
        }
        reached
    }

    fn sums_after(
        &self,
        mut sums: [u64; 3],
        rescored: &[(usize, ProbeResult)],
        draw: Option<&Draw>,
    ) -> [u64; 3] {
        for (probe, outcome) in
            rescored.iter().filter(|r| draw.is_none_or(|draw| draw.contains(r.0)))
        {
            let sum = &mut sums[self.set.questions()[*probe].family as usize];
            *sum = *sum + outcome.value - self.outcomes[*probe].value;
        }
        sums
    }

    /// The value before and after.
    fn values(&self, rescored: &[(usize, ProbeResult)], draw: Option<&Draw>) -> (i64, i64) {
        let before = draw.map_or(self.sums, |draw| self.sums_where(|probe| draw.contains(probe)));
        let totals = draw.map_or(self.set.totals, |draw| draw.totals);
        (
            mean_of_families(before, totals),
            mean_of_families(self.sums_after(before, rescored, draw), totals),
        )
    }

    fn loses_a_protected_answer(&self, rescored: &Rescored) -> bool {
        let lost = rescored
            .iter()
            .filter(|(probe, new)| self.outcomes[*probe].found > 0 && new.found == 0);
        lost.into_iter().any(|(probe, _)| self.set.questions()[*probe].protected)
    }

    fn apply(&mut self, rescored: Rescored) {
        self.sums = self.sums_after(self.sums, &rescored, None);
        for (probe, outcome) in rescored {
            self.outcomes[probe] = outcome;
        }
    }
}

/// What changes when the tally moves to other words.
pub(crate) struct Update {
    view: BoundState,
    judged: Rescored,
    visible: Rescored,
}

#[derive(Debug, Clone)]
pub(crate) struct Tally {
    pub(crate) view: BoundState,
    judged: Sheet,
    /// `None` when the judged probes are the visible ones.
    visible: Option<Sheet>,
}

impl Tally {
    pub(crate) fn new(scorer: Scorer, words: &Words) -> Self {
        let view = scorer.view(words);
        let visible = scorer.visible.map(|set| Sheet::new(set, &view));
        Self { judged: Sheet::new(scorer.judged, &view), visible, view }
    }

    pub(crate) fn score_ppm(&self, draw: Option<&Draw>) -> i64 {
        round_ppm(self.judged.values(&[], draw).0)
    }

    pub(crate) fn rescore(&self, words: &Words) -> Update {
        let view = self.view.through(words);
        let change = self.view.change_to(&view);
        let rescore = |sheet: &Sheet| sheet.rescore(&self.view, &view, &change);
        let judged = rescore(&self.judged);
        let visible = self.visible.as_ref().map(rescore);
        Update { view, judged, visible: visible.unwrap_or_default() }
    }

    pub(crate) fn apply(&mut self, update: Update) {
        self.view = update.view;
        self.judged.apply(update.judged);
        if let Some(visible) = &mut self.visible {
            visible.apply(update.visible);
        }
    }

    pub(crate) fn assess(
        &self,
        words: &Words,
        writes: &[(usize, Word)],
        draw: Option<&Draw>,
    ) -> (Assessment, Update) {
        let mut patched = words.clone();
        for &(index, word) in writes.iter() {
            patched[index] = word;
        }
        let update = self.rescore(&patched);
        let before = Side { words, view: &self.view };
        let after = Side { words: &patched, view: &update.view };
        let (visible, seen) =
            self.visible.as_ref().map_or((&self.judged, &update.judged), |v| (v, &update.visible));
        let delta = |(before, after): (i64, i64)| after - before;

        let harm = if crate::revocation::alters_a_revocation(words, &patched, writes) {
            Some(Code::Revocation)
        } else if gates::leaves_a_new_unsound_entry(before, after)
            || gates::retires_without_evidence(before, after, &visible.set.evidence)
        {
            Some(Code::Unsound)
        } else if visible.loses_a_protected_answer(seen) {
            Some(Code::ProtectedLoss)
        } else {
            (delta(visible.values(seen, None)) < 0).then_some(Code::VisibleLoss)
        };
        let (baseline, candidate) = self.judged.values(&update.judged, draw);
        let assessment = Assessment {
            objection: None,
            baseline_ppm: round_ppm(baseline),
            candidate_ppm: round_ppm(candidate),
            delta_ppm: round_ppm(candidate - baseline),
            whole_delta_ppm: draw
                .map(|_| round_ppm(delta(self.judged.values(&update.judged, None)))),
            harm,
        };
        (assessment, update)
    }
}
