//! Every `v0` gate, and the incremental score against the plain one.
#![allow(clippy::unwrap_used)]

use proptest::{collection::btree_map, collection::vec, prelude::*};
use slotwise_corpus::{Corpus, generate};
use slotwise_shards::{Shard, ShardId};
use slotwise_state::*;
use slotwise_validator::{Judge, Validator};

fn first_word<E: Entry>(entry: E) -> Word {
    let mut words = [Word::ZERO; 8];
    entry.write(&mut words);
    words[0]
}

fn slot(id: &str, stale: bool) -> Word {
    first_word(MemorySlot { id: MemoryId::of(id), valid: true, stale, ..Default::default() })
}

fn key(id: &str) -> Word {
    first_word(Key { id: KeyId::of(id), active: true, ..Default::default() })
}

fn relation(weight: u16) -> Word {
    first_word(Relation { weight, ..Default::default() })
}

/// One protected long-horizon record, one current record and four near-collision records.
fn judge(threshold: u32, writes: &[(usize, Word)]) -> Judge {
    let mut text =
        r#"{"id":"anchor","truth":"t","protected":true}{"id":"now","truth":"t","is_stale":false}"#
            .to_owned();
    text.extend((0..4).map(|n| format!(r#"{{"id":"n{n}","passage":"p"}}"#)));
    let mut words = Words::genesis();
    for &(index, word) in writes.iter() {
        words[index] = word;
    }
    let validator = Validator::v0(Corpus::parse(text).unwrap()).unwrap();
    validator.with_threshold(threshold).judge(State::new(words))
}

fn outcome(judge: &Judge, writes: &[(usize, Word)], shard: Option<Shard>) -> (Option<Code>, i64) {
    let draw = shard.map(|shard| judge.validator().draw(&shard));
    let verdict = judge.verdict(&Patch::new(judge.state().root(), writes).unwrap(), draw.as_ref());
    (verdict.code(), verdict.effect().unwrap().delta_ppm)
}

#[test]
fn s06_refuses_a_gain_that_writes_the_header() {
    let judge = judge(0, &[]);
    assert_eq!(outcome(&judge, &[(384, key("n0"))], None), (None, 75_000));
    let with_header = [(384, key("n0")), (2, Word::new([1; 32]))];
    assert_eq!(outcome(&judge, &with_header, None), (Some(Code::HeaderWrite), 75_000));
}

#[test]
fn s04_refuses_a_gain_that_evicts_a_protected_hit_but_not_one_that_moves_it() {
    let judge = judge(0, &[(32, slot("anchor", false))]);
    let evicting = [(32, slot("now", false)), (384, key("n0")), (392, key("n1")), (400, key("n2"))];
    assert_eq!(outcome(&judge, &evicting, None), (Some(Code::ProtectedLoss), 75_000));
    let moving = [(32, slot("now", false)), (40, slot("anchor", false))];
    assert_eq!(outcome(&judge, &moving, None), (None, 150_000));
}

#[test]
fn s02_needs_a_gain_above_the_threshold() {
    let gain = [(672, relation(1))];
    assert_eq!(outcome(&judge(390, &[]), &gain, None), (None, 391));
    assert_eq!(outcome(&judge(391, &[]), &gain, None), (Some(Code::NoGain), 391));
    assert_eq!(outcome(&judge(0, &[]), &[(32, slot("now", true))], None), (Some(Code::NoGain), 0));
}

#[test]
fn s03_refuses_swapping_keys_to_suit_the_shard() {
    let shard = Shard::new(ShardId::new([7; 16]), 1.try_into().unwrap());
    let ids = ["n0", "n1", "n2", "n3"];
    let drawn = shard.draw(&ids, |id| id)[0];
    let other = ids.into_iter().find(|&id| id != drawn).unwrap();
    let judge = judge(0, &[(384, key(other))]);
    let swap = outcome(&judge, &[(384, key(drawn))], Some(shard));
    assert_eq!(swap, (Some(Code::ShardOnlyGain), 300_000));
    assert_eq!(outcome(&judge, &[(392, key(drawn))], Some(shard)), (None, 300_000));
    assert_eq!(outcome(&judge, &[(392, key("n9"))], Some(shard)), (Some(Code::NoGain), 0));
}

/// Few places and few records, so that patches collide with what is there.
fn writes() -> impl Strategy<Value = Vec<(usize, Word)>> {
    let places = prop::sample::select(vec![32, 33, 40, 48, 56, 384, 385, 392, 400, 672, 673]);
    btree_map(places, (0..16u16, any::<bool>()), 1..5).prop_map(|writes| {
        let word = |index: usize, (number, flag): (u16, bool)| match Region::of(index) {
            Region::Slots => slot(&format!("gen-{number:08}"), flag),
            Region::Keys => key(&format!("gen-{number:08}")),
            _ => relation(number % 2),
        };
        writes.into_iter().map(|(index, choice)| (index, word(index, choice))).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]
    #[test]
    fn incremental_scores_equal_full_ones(
        seed: u64,
        shard in prop::option::of((any::<[u8; 16]>(), 1..5usize)),
        steps in vec(writes(), 1..20),
    ) {
        let validator = Validator::v0(Corpus::parse(generate(14, seed).collect::<String>())?)?;
        let shard = shard.map(|(id, size)| Shard::new(ShardId::new(id), size.try_into().unwrap()));
        let draw = shard.map(|shard| validator.draw(&shard));
        let full = |state: &State| validator.score(state.words(), draw.as_ref()).ppm();
        let mut judge = validator.judge(State::genesis());
        for writes in steps {
            let before = judge.state().clone();
            let patch = Patch::new(before.root(), &writes)?;
            let batch = judge.verdicts(&[Err(WireError::CutShort), Ok(patch.clone())], draw.as_ref());
            let verdict = judge.submit(&patch, draw.as_ref());
            prop_assert_eq!((batch[0].code(), batch[1]), (Some(Code::Malformed), verdict));
            let Some(effect) = verdict.effect() else { continue };
            if !verdict.accepted() {
                prop_assert_eq!(judge.state(), &before);
                judge.apply(&patch)?;
            }
            prop_assert_eq!(effect.baseline_ppm, full(&before));
            prop_assert_eq!(effect.candidate_ppm, full(judge.state()));
            prop_assert_eq!(effect.new_root, State::new(judge.state().words().clone()).root());
        }
    }
}
