//! The `recall-v2` miner, stopped part of the way.
#![allow(clippy::unwrap_used)]

use slotwise_corpus::{Corpus, Probes};
use slotwise_miner::{Options, mine_with};
use slotwise_validator::{Rules, Validator};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

#[test]
fn a_search_may_be_stopped_inside_any_step_and_still_marks_what_is_stale() {
    let corpus = Corpus::parse(include_str!("../../fixtures/demo/memories.jsonl")).unwrap();
    let probes = Probes::parse(include_str!("../../fixtures/demo/visible.jsonl")).unwrap();
    let validator = Validator::new(Rules::RecallV2, corpus, Some(probes.into()), None).unwrap();
    let start = Rules::RecallV2.first_state();
    let polls_when_stopped_at = |last: usize| {
        let polls = AtomicUsize::new(0);
        let control = |_| {
            if polls.fetch_add(1, Relaxed) >= last {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        };
        let mut options = Options::default();
        options.control = &control;
        let mined = mine_with(&validator, start.clone(), None, options);
        let mut judge = validator.judge(start.clone());
        assert!(mined.patches.iter().all(|patch| judge.submit(patch, None).accepted()), "{last}");
        assert!(*judge.state() == mined.state && mined.score_ppm > mined.baseline_ppm, "{last}");
        polls.into_inner()
    };
    let whole = polls_when_stopped_at(usize::MAX);
    for last in (0..5).map(|fifths| whole * fifths / 6) {
        assert!(polls_when_stopped_at(last) < whole, "{last} of {whole}");
    }
}
