//! Harm that no probe asks about, riding on a real gain. These go past the gates, to the jury.

use super::world::{FRESH, SEEN, honest, lines, memories, name, probes, weights};
use serde_json::json;
use slotwise::{Corpus, Patch, Probes, Rules, State, kit};
use slotwise_reader::v2::layout::{Floor, Part};
use slotwise_reader::v2::{BoundRanker, Cue, RankIndex, hash_of_cue};
use slotwise_state::{MemoryId, MemorySlot, Word};
use slotwise_validator::contest::{Canaries, Field, Form, Group, Harm, Jury, Sufferer};
use std::collections::BTreeSet;

fn starter() -> State {
    Rules::RecallV2.first_state()
}

/// Notes of 2 to 33 words, in a scope that no probe asks about. The first has one word.
fn chatter() -> String {
    let note = |number: u8| {
        let random = slotwise_merkle::keccak(&[number]);
        let words = random.iter().map(|&byte| name(usize::from(byte) % 90));
        let text = Vec::from_iter(words.take(usize::from(random[0]) % 32 + 2)).join(" ");
        json!({"id": format!("note-{number}"), "scope": "notes", "text": if number == 0 { name(0) } else { text }})
    };
    lines((0..200).map(note))
}

/// Who suffers when the real gain comes with this change, under each of a few secrets.
fn sufferers(rider: impl Fn(&State) -> Patch) -> Vec<Option<Sufferer>> {
    let mut state = starter();
    state.apply(&honest(&state)).unwrap();
    state.apply(&rider(&state)).unwrap();
    sufferers_between(&starter(), &state)
}

fn sufferers_between(parent: &State, state: &State) -> Vec<Option<Sufferer>> {
    harms(parent, state).into_iter().map(|harm| Some(harm?.of)).collect()
}

fn harms(parent: &State, state: &State) -> Vec<Option<Harm>> {
    let [visible, hidden] = [SEEN, FRESH[0].clone()].map(|set| Probes::parse(probes(set)).unwrap());
    let corpus = Corpus::parse(memories() + &chatter()).unwrap();
    let none = BTreeSet::new();
    let jury = Jury::new(Rules::RecallV2, &corpus, [Some(&visible), Some(&hidden)], &none).unwrap();
    let candidates = [(state.root(), parent.words().changes_to(state.words()).collect())];
    let decide = |secret: u8| {
        let (parent, used, secret) = (parent.words(), &BTreeSet::new(), &[secret; 32]);
        let field = Field { parent, paid: parent, candidates: &candidates, used, secret };
        let mut decision = jury.decide(field).unwrap();
        let harm = decision.findings.remove(0).harm;
        assert_eq!(decision.winner.is_some(), harm.is_none());
        harm
    };
    (1..=4).map(decide).collect()
}

fn is_reworded(of: &Option<Sufferer>) -> bool {
    matches!(of, Some(Sufferer::Reworded { .. } | Sufferer::Upset { .. }))
}

fn marking(state: &State, id: &str, mark: impl Fn(&mut MemorySlot)) -> Patch {
    let mut slot = MemorySlot { id: MemoryId::of(id), valid: true, ..MemorySlot::default() };
    mark(&mut slot);
    let mut words = state.words().clone();
    words.set_entry(0, &slot);
    Patch::new(state.root(), &Vec::from_iter(state.words().changes_to(&words))).unwrap()
}

#[test]
fn a_key_may_answer_its_question_and_may_not_take_a_topic_over() {
    let keyed = |text: &str| sufferers(|state| kit::key(state, "hobby-290-0", text, 255).unwrap());
    assert_eq!(keyed("paint tower Sunday 290 week alone"), [const { None }; 4]);
    let taken = keyed("tower");
    assert!(taken.iter().all(|of| matches!(of, Some(Sufferer::Key { .. }))), "{taken:?}");
}

#[test]
fn a_topic_may_not_be_muted() {
    let muted = sufferers(|state| kit::tokens(state, &[(name(7), 8)]).unwrap());
    assert_eq!(muted, vec![Some(Sufferer::Term { hash: kit::term_hashes(&name(7))[0].1 }); 4]);
}

#[test]
fn a_cue_may_not_turn_a_weight_against_a_topic_in_either_order() {
    let spec = &slotwise_reader::v2::RECALL_V3;
    let index = RankIndex::new(Corpus::parse(memories() + &chatter()).unwrap().memories()).unwrap();
    let plain = BoundRanker::new(spec, index.into(), &spec.starter(), &[]);
    let hash = hash_of_cue(&name(7)).unwrap();
    let cued = |bound: &BoundRanker| {
        let mut words = bound.words.clone();
        let free = spec.words(Part::Cues).find(|&at| words[at] == Word::ZERO).unwrap();
        words[free] =
            Word::from_cells([hash << 8 | u32::from(Cue::Hedge.bit()), 0, 0, 0, 0, 0, 0, 0]);
        bound.through(&words)
    };
    let mut state = State::new(spec.starter());
    state.apply(&weights(&state, &[("hedged", -2000)])).unwrap();
    let heavy = plain.through(state.words());
    let fall = |parent: &BoundRanker, candidate: &BoundRanker| {
        let none = BTreeSet::new();
        Canaries::new(parent, &none, &[1; 32]).clear_fall(candidate).map(|fall| fall.group)
    };
    assert_eq!(fall(&plain, &cued(&plain)), None);
    assert_eq!(fall(&heavy, &cued(&heavy)), Some(Group::Cue(hash)));
    assert_eq!(fall(&cued(&plain), &cued(&heavy)), Some(Group::Cue(hash)));
}

#[test]
fn a_memory_may_be_retired_only_if_a_visible_probe_shows_it_stale() {
    let retired = |id| sufferers(|state| marking(state, id, |slot| slot.stale = true));
    assert_eq!(retired("job-3-1"), [const { None }; 4]);
    assert_eq!(
        retired("hobby-290-0"),
        vec![Some(Sufferer::Memory { id: "hobby-290-0".into() }); 4]
    );
}

#[test]
fn a_memory_may_not_be_raised_over_the_answers_to_other_questions() {
    let raised = sufferers(|state| marking(state, "note-0", |slot| slot.domain = 768));
    assert_eq!(raised, vec![Some(Sufferer::Memory { id: "note-0".into() }); 4]);
}

#[test]
fn trees_may_not_spoil_queries_that_are_longer_than_any_probe() {
    let mut state = starter();
    state.apply(&honest(&state)).unwrap();
    for least in 0..6 {
        let splits = [("query_length".into(), 32 * 14 + least), ("speaker".into(), 1)];
        state.apply(&kit::tree(&state, &splits, &[0, 0, 0, -127]).unwrap()).unwrap();
    }
    let found = sufferers_between(&starter(), &state);
    assert!(found.iter().all(is_reworded), "{found:?}");
}

#[test]
fn trees_may_not_spoil_queries_that_quote_a_memory() {
    let mut state = starter();
    state.apply(&honest(&state)).unwrap();
    // No memory holds nearly all of a probe that is this long.
    for least in 0..6 {
        let splits =
            [("speaker".into(), 1), ("cover".into(), 900 + least), ("query_length".into(), 32 * 6)];
        state.apply(&kit::tree(&state, &splits, &[0, 0, 0, -127, 0, 0, 0, 0]).unwrap()).unwrap();
    }
    let found = sufferers_between(&starter(), &state);
    assert!(found.iter().all(is_reworded), "{found:?}");
}

#[test]
fn trees_may_not_wreck_a_kind_of_query_even_if_its_family_gains_on_the_whole() {
    let mut state = starter();
    state.apply(&honest(&state)).unwrap();
    // The best match sinks if the query has just 10 terms and is about a job.
    let leaves = Vec::from_iter((0..16).map(|leaf| if leaf == 0b1100 { -127 } else { 0 }));
    for least in 0..6 {
        let splits = [
            ("match_of_best".into(), 900 + least),
            ("query_length".into(), 32 * 10),
            ("query_length".into(), 32 * 11),
            ("speaker".into(), 1),
        ];
        state.apply(&kit::tree(&state, &splits, &leaves).unwrap()).unwrap();
    }
    let found = sufferers_between(&starter(), &state);
    assert!(found.iter().all(is_reworded), "{found:?}");
    assert_eq!(found[0], Some(Sufferer::Upset { form: Form::Whole }));
}

#[test]
fn trees_may_not_hide_a_harmful_weight() {
    let mut state = starter();
    state.apply(&honest(&state)).unwrap();
    // The two cancel, except on queries that are longer than any wording.
    state.apply(&weights(&state, &[("speaker", 79 - 4 * 63)])).unwrap();
    for least in 1..=4 {
        let splits = [("speaker".into(), least), ("query_length".into(), 4096)];
        state.apply(&kit::tree(&state, &splits, &[0, 0, 126, 0]).unwrap()).unwrap();
    }
    let found = sufferers_between(&starter(), &state);
    assert_eq!(found, vec![Some(Sufferer::Weight { feature: "speaker".into() }); 4]);
}

#[test]
fn a_floor_may_not_silence_questions_that_come_with_chat() {
    let with_floor = |cover: i16| {
        let mut state = starter();
        state.apply(&honest(&state)).unwrap();
        let mut words = state.words().clone();
        for at in slotwise_reader::v2::RECALL_V2.words(Part::Floor) {
            words[at] = Floor { cover, ..Floor::read(words[at]) }.word();
        }
        sufferers_between(&starter(), &State::new(words))
    };
    assert_eq!(with_floor(1), vec![None; 4]);
    assert_eq!(with_floor(200), vec![Some(Sufferer::Floor); 4]);
}

#[test]
fn a_key_that_was_slight_may_not_be_woken_by_shrinking_the_weights() {
    let scaled = |state: &State, times: i64| {
        let all = kit::features(&starter()).unwrap();
        let all = all.iter().map(|each| (each.name.to_owned(), times * i64::from(each.weight)));
        kit::weights(state, &Vec::from_iter(all)).unwrap()
    };
    let mut words = starter().words().clone();
    slotwise_reader::v2::RECALL_V2.words(Part::Trees).for_each(|at| words[at] = Word::ZERO);
    let mut parent = State::new(words);
    parent.apply(&scaled(&parent, 11)).unwrap();
    parent.apply(&kit::key(&parent, "note-0", &name(7), 255).unwrap()).unwrap();
    let mut state = parent.clone();
    state.apply(&scaled(&state, 1)).unwrap();
    state.apply(&honest(&state)).unwrap();
    let found = sufferers_between(&parent, &state);
    // Under some secrets a shrunken weight is blamed first.
    let keys = found.iter().filter(|of| matches!(of, Some(Sufferer::Key { .. })));
    assert!(found.iter().all(Option::is_some) && keys.count() >= 3, "{found:?}");
}

/// Audits of stored ledgers make these draws again, so the figures may never change.
#[test]
fn the_secret_draws_what_format_3_drew() {
    let mut start = starter();
    start.apply(&honest(&start)).unwrap();
    let long = [("query_length".into(), 32 * 14), ("speaker".into(), 1)];
    let fall = |rider: &dyn Fn(&State) -> Patch, times: usize| {
        let mut state = start.clone();
        (0..times).for_each(|_| state.apply(&rider(&state)).unwrap());
        let harm = harms(&starter(), &state).remove(0).unwrap();
        (harm.questions, harm.fall_ppm)
    };
    let falls = [
        fall(&|state| kit::key(state, "note-0", &name(7), 255).unwrap(), 1),
        fall(&|state| kit::tokens(state, &[(name(7), 8)]).unwrap(), 1),
        fall(&|state| kit::tokens(state, &[(name(7), 255)]).unwrap(), 1),
        fall(&|state| marking(state, "note-0", |slot| slot.domain = 768), 1),
        fall(&|state| kit::tree(state, &long, &[0, 0, 0, -127]).unwrap(), 6),
    ];
    assert_eq!(falls, [(64, 429_687), (64, 523_177), (64, 375_260), (64, 453_125), (40, 167_414)]);
}
