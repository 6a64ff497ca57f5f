//! Mining on one's own.

use crate::feedback::Teaching;
use crate::series::Series;
use crate::slots::{ranker_slots, v0_slots};
use crate::{Error, Result, Run, RunSummary, Scorer};
use slotwise_miner::{Options, Progress, mine_with};
use slotwise_state::State;
use slotwise_validator::Rules;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Refuses a state that mining under these rules cannot start from.
fn check_start(rules: Rules, start: &State) -> Result<()> {
    if rules.is_retired() {
        return Err(Error::RetiredRules(rules));
    }
    crate::scoring::check_rules(rules, start)
}

/// Finds patches that the scorer's validator accepts, from its visible probes alone. Feedback that
/// no patch is paid for is then applied as [the owner's edits](crate::OwnerEdits).
///
/// If the scorer's rules were left open, a start of genesis stands for the newest ranker's `starter`.
pub fn mine(scorer: &Scorer, start: &State, options: Options) -> Result<Run> {
    let fresh = scorer.fresh_start(start);
    let start = fresh.as_ref().unwrap_or(start);
    let validator = scorer.validator_for(start);
    let draw = scorer.draw.as_ref();
    check_start(validator.rules(), start)?;
    let teaching = Teaching::new(validator)?;
    let seen_draw = draw.filter(|_| !validator.has_hidden_probes() && teaching.is_as_given);

    let stopped = AtomicBool::new(false);
    let control = |progress: Progress| {
        let flow = (options.control)(progress);
        stopped.fetch_or(flow.is_break(), Relaxed);
        flow
    };
    let mut watched: Options = options;
    watched.control = &control;
    let mined = mine_with(&teaching.validator, start.clone(), seen_draw, watched);
    if let Some(index) = mined.state.words().reserved_violations().next() {
        tracing::warn!("no patch applies: word {index} of the start has a reserved bit set");
    }
    let stopped_early = stopped.load(Relaxed);
    if stopped_early {
        tracing::warn!("the search was stopped early; the best result so far is kept");
    }

    let (state, owner_edits) = teaching.apply(&mined.state);
    let name = if validator.rules().uses_probes() { "visible" } else { "on the records" };
    let scores = [&[mined.baseline_ppm], &mined.scores_ppm[..]].concat();
    let ends = [start.words(), mined.state.words()];
    let mut series = vec![Series::new(name, &teaching.validator, seen_draw, ends, scores)];
    if validator.has_hidden_probes() {
        let steps = Vec::from_iter(mined.patches.iter().map(slotwise_state::Patch::writes));
        series.push(Series::replayed("held out", validator, draw, start.words(), &steps)?);
    }
    let mut left_out = mined.left_out;
    left_out.retain(|id| owner_edits.as_ref().is_none_or(|edits| !edits.taught.contains(id)));
    let summary = RunSummary {
        rules: validator.rules(),
        start_root: start.root(),
        root: state.root(),
        patches: mined.patches.len(),
        baseline_ppm: mined.baseline_ppm,
        score_ppm: if state == mined.state {
            mined.score_ppm
        } else {
            teaching.validator.score(state.words(), seen_draw).ppm()
        },
        upper_bound_ppm: mined.upper_bound_ppm,
        filler_relations: mined.filler_relations,
        cross_validated_ppm: mined.cross_validated_ppm,
        expected_gain_ppm: mined.expected_gain_ppm,
        left_out,
        held_out_ppm: validator.has_hidden_probes().then(|| scorer.score(&state).score.ppm()),
        held_out_baseline_ppm: series.get(1).map(|held_out| held_out.scores_ppm[0]),
        findings: mined.findings,
        stopped_early,
        owner_edits,
    };
    let slots = match validator.v2_scorer() {
        Some(scorer) => ranker_slots(&scorer.library, &scorer.bind(state.words())),
        None => v0_slots(validator.corpus(), state.words()),
    };
    Ok(Run { summary, patches: mined.patches, state, series, slots })
}
