//! The `v0` miner against brute force and against the validator.
#![allow(clippy::unwrap_used)]

use proptest::{collection::vec, prelude::*};
use serde_json::json;
use slotwise_corpus::{Corpus, generate};
use slotwise_miner::{Mined, mine};
use slotwise_shards::{Shard, ShardId};
use slotwise_state::*;
use slotwise_validator::{Draw, Validator};

const FREE_SLOTS: usize = 4;
const FREE_KEYS: usize = 2;

fn slot(id: &str, stale: bool) -> MemorySlot {
    MemorySlot { id: MemoryId::of(id), valid: true, stale, ..Default::default() }
}

fn key(id: &str) -> Key {
    Key { id: KeyId::of(id), active: true, ..Default::default() }
}

fn assert_accepted(validator: &Validator, start: State, draw: Option<&Draw>, mined: &Mined) {
    let mut judge = validator.judge(start);
    for patch in &mined.patches {
        let verdict = judge.submit(patch, draw);
        assert_eq!(verdict.code(), None);
        assert_eq!(verdict.effect().unwrap().delta_ppm, patch.claimed_delta_ppm());
    }
    assert_eq!(judge.state(), &mined.state);
    assert_eq!(validator.score(mined.state.words(), draw).ppm(), mined.score_ppm);
}

/// Kinds: 0 near-collision, 1 stale, 2 current, 3 long-horizon, 4 near miss.
fn record(id: &str, kind: usize, protected: bool) -> String {
    let family = ["near_collision", "temporal", "temporal", "long_horizon", "near_collision"][kind];
    json!({"id": id, "family": family, "query": "q", "truth": id, "is_stale": kind == 1,
        "relevant": kind != 4, "protected": protected})
    .to_string()
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    /// Protected ballast fills all but a few places, so that every subset of the rest can be tried.
    #[test]
    fn the_upper_bound_equals_brute_force(
        records in vec((0..5usize, prop::bool::weighted(0.25)), 1..8),
        ballast_kinds in vec(1..4usize, MemorySlot::COUNT - FREE_SLOTS),
        held in vec((0..9usize, any::<bool>()), FREE_SLOTS + FREE_KEYS),
        shard in prop::option::of((any::<[u8; 16]>(), 5..40usize)),
    ) {
        let name = |number: usize| format!("r{number}");
        let mut text: String = records.iter().enumerate().map(|(n, r)| record(&name(n), r.0, r.1)).collect();
        let mut ballast = Words::genesis();
        for (number, &kind) in (FREE_SLOTS..).zip(&ballast_kinds) {
            text += &record(&format!("s{number}"), kind, true);
            ballast.set_entry(number, &slot(&format!("s{number}"), kind == 1));
        }
        for number in FREE_KEYS..Key::COUNT {
            text += &record(&format!("k{number}"), 0, true);
            ballast.set_entry(number, &key(&format!("k{number}")));
        }
        let mut start = ballast.clone();
        let mut must_keep = 0;
        for (place, &(number, stale)) in held.iter().enumerate() {
            let is_slot = place < FREE_SLOTS;
            match is_slot {
                true => start.set_entry(place, &slot(&name(number), stale)),
                false => start.set_entry(place - FREE_SLOTS, &key(&name(number))),
            }
            let hit = |kind| if is_slot { (1..4).contains(&kind) && stale == (kind == 1) } else { kind == 0 };
            must_keep |= usize::from(records.get(number).is_some_and(|r| r.1 && hit(r.0))) << number;
        }
        let validator = Validator::v0(Corpus::parse(text)?)?;
        let draw = shard.map(|(id, size)| validator.draw(&Shard::new(ShardId::new(id), size.try_into().unwrap())));

        (0..Relation::COUNT).for_each(|n| ballast.set_entry(n, &Relation { weight: 1, ..Default::default() }));
        let subsets = (0..1 << records.len()).filter(|subset| subset & must_keep == must_keep);
        let best = subsets.filter_map(|subset| {
            let mut words = ballast.clone();
            let (mut slots, mut keys) = (0..FREE_SLOTS, 0..FREE_KEYS);
            for (n, &(kind, _)) in records.iter().enumerate().filter(|(n, _)| subset >> n & 1 == 1) {
                match kind {
                    1..4 => words.set_entry(slots.next()?, &slot(&name(n), kind == 1)),
                    _ => words.set_entry(keys.next()?, &key(&name(n))),
                }
            }
            Some(validator.score(&words, draw.as_ref()).ppm())
        }).max();

        let mined = mine(&validator, State::new(start.clone()), draw.as_ref());
        prop_assert_eq!(mined.upper_bound_ppm, best);
        assert_accepted(&validator, State::new(start), draw.as_ref(), &mined);
        prop_assert!(draw.is_some() || Some(mined.score_ppm) == best);
    }

    #[test]
    fn from_genesis_the_bound_is_reached(count in 1..200usize, seed: u64, size in prop::option::of(1..60usize)) {
        let validator = Validator::v0(Corpus::parse(generate(count, seed).collect::<String>())?)?;
        let draw = size.map(|size| validator.draw(&Shard::new(ShardId::default(), size.try_into().unwrap())));
        let mined = mine(&validator, State::genesis(), draw.as_ref());
        prop_assert_eq!(Some(mined.score_ppm), mined.upper_bound_ppm);
        assert_accepted(&validator, State::genesis(), draw.as_ref(), &mined);
    }
}

#[test]
fn slots_are_whole_and_true_links_come_before_fillers() {
    let text = record("new", 2, false) + &record("old", 1, false) + &record("lone", 3, false);
    let mined = mine(&Validator::v0(Corpus::parse(text).unwrap()).unwrap(), State::genesis(), None);
    let words = mined.state.words();
    let link: Relation = words.entry(0);
    let ends = [link.source, link.target].map(|end| words.entry::<MemorySlot>(end.into()));
    let whole = |id, stale| MemorySlot {
        domain: 2,
        object_type: 1,
        checksum: Checksum::of(id),
        ..slot(id, stale)
    };
    assert_eq!(ends, [whole("new", false), whole("old", true)]);
    assert_eq!((link.relation_type, mined.filler_relations), (Relation::SUPERSEDES, 127));
    let is_filler =
        |r: Relation| r.weight == 1 && r.source != r.target && r.source.max(r.target) < 3;
    assert!(words.entries().skip(1).all(is_filler));
}

#[test]
fn a_reserved_bit_is_cleared_and_a_threshold_is_met_by_bundling() {
    let corpus = Corpus::parse(generate(30, 1).collect::<String>()).unwrap();
    let validator = Validator::v0(corpus).unwrap().with_threshold(1200);
    let mut words = Words::genesis();
    words[800] = Word::new([0xFF; 32]);
    let mined = mine(&validator, State::new(words.clone()), None);
    assert_eq!(Some(mined.score_ppm), mined.upper_bound_ppm);
    assert_accepted(&validator, State::new(words), None, &mined);
}
