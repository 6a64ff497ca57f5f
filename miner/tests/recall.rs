//! The `recall` miner: it learns what generalises, records facts, and always yields valid patches.
#![allow(clippy::unwrap_used)]

use serde_json::{Value, json};
use slotwise_corpus::{Corpus, Probes, generate};
use slotwise_miner::{Mined, Options, Proposer, mine, mine_with};
use slotwise_reader::{Library, Reader, Request};
use slotwise_state::{State, Words};
use slotwise_validator::{Rules, Validator};
use std::ops::ControlFlow;
use std::sync::Arc;

fn probes(list: &[Value]) -> Arc<Probes> {
    Arc::new(Probes::parse(json!(list).to_string()).unwrap())
}

fn corpus(list: &[Value]) -> Corpus {
    Corpus::parse(json!(list).to_string()).unwrap()
}

/// Conversations in which each answer follows the turn that names its topic, and says "because".
fn conversations(hidden_answer: &str) -> Validator {
    let turns = (0..90).flat_map(|n| {
        let texts = [format!("about topic{n} today"), format!("that happened because of cause{n}"), "why not".to_owned()];
        (0..).zip(texts).map(move |(at, text)| json!({"id": format!("{n}-{at}"), "text": text, "thread": n, "position": at}))
    });
    let asking = |n: usize, at: &str| json!({"id": format!("q{n}"), "query": format!("why topic{n}"), "relevant": [format!("{n}-{at}")]});
    let (visible, hidden) = (
        Vec::from_iter((0..60).map(|n| asking(n, "1"))),
        Vec::from_iter((60..90).map(|n| asking(n, hidden_answer))),
    );
    Validator::new(
        Rules::RecallV1,
        corpus(&Vec::from_iter(turns)),
        Some(probes(&hidden)),
        Some(probes(&visible)),
    )
    .unwrap()
}

fn from_records(count: usize) -> Validator {
    let corpus = Corpus::parse(generate(count, 4).collect::<String>()).unwrap();
    let probes = Arc::new(Probes::from_records(&corpus).unwrap());
    Validator::new(Rules::RecallV1, corpus, Some(probes), None).unwrap()
}

fn assert_accepted(validator: &Validator, start: State, mined: &Mined) {
    let mut judge = validator.visible_only().judge(start);
    mined.patches.iter().for_each(|patch| assert_eq!(judge.submit(patch, None).code(), None));
    assert_eq!((judge.state(), judge.score_ppm(None)), (&mined.state, mined.score_ppm));
}

#[test]
fn what_is_learned_holds_on_hidden_probes_which_do_not_shape_it() {
    let validator = conversations("1");
    let mined = mine(&validator, State::genesis(), None);
    assert_accepted(&validator, State::genesis(), &mined);
    assert_eq!(validator.score(&Words::genesis(), None).ppm(), 0);
    assert!(validator.score(mined.state.words(), None).ppm() > 950_000);
    assert!(mined.cross_validated_ppm.unwrap() > 950_000);
    assert_eq!(mine(&conversations("2"), State::genesis(), None), mined);
}

#[test]
fn the_result_is_the_same_at_any_thread_count() {
    for validator in [conversations("1"), from_records(200)] {
        let at = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| mine(&validator, State::genesis(), None))
        };
        let alone = at(1);
        assert!(alone.score_ppm > alone.baseline_ppm);
        assert_eq!([at(2), at(8)], [alone.clone(), alone]);
    }
}

#[test]
fn with_few_probes_it_still_marks_stale_facts_and_separates_near_misses() {
    let validator = from_records(30);
    let mined = mine(&validator, State::genesis(), None);
    assert_accepted(&validator, State::genesis(), &mined);
    assert_eq!((mined.cross_validated_ppm, mined.score_ppm), (None, 1_000_000));
}

#[test]
fn a_stopped_search_keeps_what_it_has_and_can_be_resumed() {
    let (validator, mut options) = (from_records(60), Options::default());
    options.control = &|_| ControlFlow::Break(());
    let stopped = mine_with(&validator, State::genesis(), None, options);
    assert_accepted(&validator, State::genesis(), &stopped);
    let resumed = mine(&validator, stopped.state.clone(), None);
    assert_accepted(&validator, stopped.state, &resumed);
    assert!(stopped.baseline_ppm < stopped.score_ppm && stopped.score_ppm < resumed.score_ppm);
}

#[test]
fn it_takes_over_a_state_that_v0_mining_filled() {
    let validator = from_records(90);
    let full =
        mine(&Validator::v0(validator.corpus().clone()).unwrap(), State::genesis(), None).state;
    let mined = mine(&validator, full.clone(), None);
    assert_accepted(&validator, full, &mined);
    assert_eq!(mined.score_ppm, 1_000_000);
}

#[test]
fn it_carries_on_after_refusals() {
    let mut judge = from_records(60).judge(State::genesis());
    let (mut proposer, mut offered) = (Proposer::search(&judge, Options::default()), 0);
    while let Some(patch) = proposer.propose(&judge, None) {
        offered += 1;
        assert!(offered % 2 == 1 || judge.submit(&patch, None).accepted());
        proposer.move_on();
    }
    assert!(offered > 4);
}

#[test]
fn a_new_fact_in_other_words_gets_the_old_ones_match() {
    let memories = [
        json!({"id": "old", "text": "Ann runs the Oslo office", "epoch": 1}),
        json!({"id": "new", "text": "Bo took over", "epoch": 5}),
    ];
    let probe = json!({"id": "q", "query": "Who runs it?", "family": "temporal", "relevant": ["new"], "forbidden": ["old"]});
    let other = json!({"id": "r", "query": "Ann", "family": "temporal", "relevant": [], "forbidden": ["old"]});
    for asked in [vec![probe.clone()], vec![probe, other]] {
        let validator =
            Validator::new(Rules::RecallV1, corpus(&memories), Some(probes(&asked)), None).unwrap();
        let mined = mine(&validator, State::genesis(), None);
        let reader = Reader::new(
            Library::new(validator.corpus().memories().clone()),
            mined.state.words(),
            &[],
        );
        let found = reader.search(&Request::new("Who runs it?"));
        assert_eq!(Vec::from_iter(found.iter().map(|hit| hit.memory.id())), ["new"]);
    }
}

#[test]
fn the_floor_learns_when_to_say_unknown() {
    let memories = Vec::from_iter(
        (0..40).map(|n| json!({"id": n.to_string(), "text": format!("the item{n} is here")})),
    );
    let asking = |n: usize| {
        let answers = Vec::from_iter((n < 40).then(|| n.to_string()));
        json!({"id": format!("q{n}"), "query": format!("where is item{n}"), "relevant": answers})
    };
    let (visible, hidden): (Vec<_>, Vec<_>) = (0..80).partition(|n| n % 4 != 0);
    let [visible, hidden] =
        [visible, hidden].map(|set| probes(&Vec::from_iter(set.into_iter().map(asking))));
    let validator =
        Validator::new(Rules::RecallV1, corpus(&memories), Some(hidden), Some(visible)).unwrap();
    assert_eq!(validator.score(&Words::genesis(), None).ppm(), 500_000);
    assert_eq!(
        validator.score(mine(&validator, State::genesis(), None).state.words(), None).ppm(),
        1_000_000
    );
}
