//! Round trips, incremental against full roots, and arbitrary bytes into each decoder.
#![allow(clippy::unwrap_used)]

use proptest::{collection::btree_map, collection::vec, prelude::*, test_runner::TestRunner};
use serde_json::json;
use slotwise_merkle::hex;
use slotwise_state::*;
use std::{cell::RefCell, collections::BTreeMap};

/// A word with only bits that are allowed at `index`, unless `dirty`.
fn word_at(index: usize, bytes: [u8; 32], dirty: bool) -> Word {
    let mask = reserved_mask(index);
    Word::new(std::array::from_fn(
        |i| if dirty { bytes[i] } else { bytes[i] & !mask.as_bytes()[i] },
    ))
}

fn writes(count: std::ops::Range<usize>, dirt: f64) -> impl Strategy<Value = Vec<(usize, Word)>> {
    btree_map(0..WORD_COUNT, (any::<[u8; 32]>(), prop::bool::weighted(dirt)), count)
        .prop_map(|map| map.into_iter().map(|(i, (b, d))| (i, word_at(i, b, d))).collect())
}

fn with(mut words: Words, writes: &[(usize, Word)]) -> Words {
    for &(index, word) in writes.iter() {
        words[index] = word;
    }
    words
}

/// Bytes laid out like a wire, with each part now and then wrong. Uniform bytes are almost never
/// a patch, and the encoder is not used, so that it cannot hide a fault it shares with the decoder.
fn near_wires() -> impl Strategy<Value = Vec<u8>> {
    let type_byte = prop_oneof![12 => 1..=6u8, 3 => Just(0xFF), 1 => 0..=7u8, 1 => any::<u8>()];
    let index = prop_oneof![
        8 => vec(0..0x80u8, 1),
        8 => (0x80..=0xFFu8, 1..0x80u8).prop_map(|(low, high)| vec![low, high]),
        // Few enough to repeat, and on each side of every limit.
        5 => prop::sample::select(vec![vec![0], vec![0x7F], vec![0x80, 1], vec![0xFF, 0x7F]]),
        1 => (0x80..=0xFFu8).prop_map(|low| vec![low, 0]),
        1 => (0x80..=0xFFu8, 0x80..=0x81u8).prop_map(|(low, high)| vec![low, high]),
        1 => vec(any::<u8>(), 0..4),
    ];
    let write = (index, any::<[u8; 32]>()).prop_map(|(index, word)| [&index[..], &word].concat());
    let writes = prop_oneof![9 => vec(write.clone(), 1..=4), 1 => vec(write, 0..=5)];
    let wrong_count = prop::option::weighted(0.05, prop_oneof![0..=5u8, any::<u8>()]);
    let wrong_length = prop::option::weighted(0.15, prop_oneof![40..44usize, 0..200usize]);
    (type_byte, wrong_count, vec(any::<u8>(), 40), writes, wrong_length).prop_map(
        |(type_byte, wrong_count, gain_and_parent, writes, wrong_length)| {
            let count = wrong_count.unwrap_or(writes.len() as u8);
            let mut wire = [vec![type_byte, count], gain_and_parent, writes.concat()].concat();
            wire.resize(wrong_length.unwrap_or(wire.len()), 0);
            wire
        },
    )
}

#[derive(Debug, PartialEq)]
struct WireFields {
    type_byte: u8,
    claimed_gain: i64,
    parent: StateRoot,
    writes: Vec<(usize, Word)>,
}

/// The section "Patch" of `docs/reference/formats.md`, with its checks in their order.
fn read_as_documented(wire: &[u8]) -> Result<WireFields, Code> {
    let require = |holds: bool, code: Code| if holds { Ok(()) } else { Err(code) };
    require(wire.len() >= 42, Code::Malformed)?;
    require(matches!(wire[1], 1..=4), Code::WordCount)?;
    require(matches!(wire[0], 1..=6 | 0xFF), Code::Malformed)?;
    let mut writes = Vec::new();
    let mut at = 42;
    for _ in 0..wire[1] {
        let last = wire[at..].iter().position(|&byte| byte < 0x80).ok_or(Code::Malformed)?;
        let digits = &wire[at..=at + last];
        let padded = digits.len() > 1 && digits[last] == 0;
        require(!padded && digits.len() <= 2, Code::Malformed)?;
        let index = digits.iter().rev().fold(0, |sum, &digit| sum * 128 + usize::from(digit % 128));
        require(writes.iter().all(|&(earlier, _)| earlier != index), Code::Malformed)?;
        at += digits.len();
        let word = wire.get(at..at + 32).ok_or(Code::Malformed)?;
        writes.push((index, Word::new(word.try_into().unwrap())));
        at += 32;
    }
    require(at == wire.len(), Code::Malformed)?;
    Ok(WireFields {
        type_byte: wire[0],
        claimed_gain: i64::from_be_bytes(wire[2..10].try_into().unwrap()),
        parent: StateRoot::new(wire[10..42].try_into().unwrap()),
        writes,
    })
}

#[test]
fn the_patch_decoder_reads_any_bytes_as_documented() {
    const CASES: u32 = 4096;
    let wires = prop_oneof![9 => near_wires(), 1 => vec(any::<u8>(), 0..200)];
    let outcomes = RefCell::new(BTreeMap::<Result<usize, Code>, u32>::new());
    let agrees = |wire: Vec<u8>| {
        let decoded = Patch::decode(&wire).map_err(|error| error.code()).map(|patch| WireFields {
            type_byte: patch.type_byte(),
            claimed_gain: patch.claimed_delta_ppm(),
            parent: patch.parent(),
            writes: patch.writes().to_vec(),
        });
        prop_assert_eq!(&decoded, &read_as_documented(&wire));
        *outcomes.borrow_mut().entry(decoded.map(|fields| fields.writes.len())).or_default() += 1;
        Ok(())
    };
    TestRunner::new(ProptestConfig::with_cases(CASES)).run(&wires, agrees).unwrap();

    // Agreement means little unless valid wires of each size, and both refusals, are common.
    let outcomes = outcomes.into_inner();
    for outcome in [Ok(1), Ok(2), Ok(3), Ok(4), Err(Code::Malformed), Err(Code::WordCount)] {
        let share = f64::from(outcomes.get(&outcome).copied().unwrap_or(0)) / f64::from(CASES);
        assert!(share >= 0.05, "{outcome:?} is rare among {outcomes:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn states_round_trip_in_every_form(writes in writes(0..200, 0.5)) {
        let state = State::new(with(Words::zero(), &writes));
        let packed = state.words().pack();
        prop_assert_eq!(&Words::unpack(&packed)?, state.words());
        prop_assert_eq!(&State::from_text(&hex::encode(&packed))?, &state);
        prop_assert_eq!(&State::from_text(&state.to_json().to_string())?, &state);
    }

    #[test]
    fn patches_round_trip(writes in writes(1..5, 0.5), parent: [u8; 32], delta: i64) {
        let patch = Patch::new(StateRoot::new(parent), &writes)?.claiming(delta);
        prop_assert_eq!(&Patch::from_hex(&patch.to_hex())?, &patch);
        let (indices, words): (Vec<_>, Vec<_>) = writes.into_iter().unzip();
        let spelled: PatchJson = serde_json::from_value(json!({"patch": {
            "parentStateRoot": patch.parent(), "targetIndices": indices, "newWords": words,
            "patchType": patch.type_name(), "scoreDelta": delta.to_string(),
        }}))?;
        prop_assert_eq!(spelled.to_patch()?, patch);
    }

    #[test]
    fn applying_equals_hashing_afresh(start in writes(0..20, 0.02), change in writes(1..5, 0.05)) {
        let before = State::new(with(Words::genesis(), &start));
        let expected = State::new(with(before.words().clone(), &change));
        let patch = Patch::new(before.root(), &change)?;
        let mut after = before.clone();
        let outcome = after.apply(&patch);
        let allowed = change.iter().all(|&(index, _)| index < 992)
            && expected.words().reserved_violations().count() == 0
            && expected != before;
        prop_assert_eq!(outcome.is_ok(), allowed);
        prop_assert_eq!(before.roots_after(&[&patch]), [outcome.map(|()| expected.root())]);
        prop_assert_eq!(after, if allowed { expected } else { before });
    }

    #[test]
    fn a_damaged_wire_is_refused_or_canonical(
        writes in writes(1..5, 0.5),
        damage in vec((0..180usize, any::<u8>()), 0..3),
        length in prop::option::of(0..180usize),
    ) {
        let mut wire = Patch::new(StateRoot::default(), &writes)?.encode();
        wire.resize(length.unwrap_or(wire.len()), 0);
        for (at, byte) in damage {
            if let Some(old) = wire.get_mut(at) {
                *old = byte;
            }
        }
        if let Ok(patch) = Patch::decode(&wire) {
            prop_assert_eq!(patch.encode(), wire);
        }
    }

    #[test]
    fn arbitrary_bytes_are_not_a_state(bytes in vec(any::<u8>(), 0..75)) {
        prop_assert_eq!(Words::unpack(&bytes), Err(StateError::WrongLength(bytes.len())));
        prop_assert!(State::from_text(&String::from_utf8_lossy(&bytes)).is_err());
    }

    #[test]
    fn a_proof_binds_index_and_value(writes in writes(1..9, 0.5)) {
        let state = State::new(with(Words::genesis(), &writes));
        let proof = state.prove(writes[0].0).unwrap();
        prop_assert!(proof.verify(state.root()));
        for (key, value) in [("word", json!(writes[0].0 ^ 1)), ("value", json!(Word::new([7; 32])))] {
            let mut forged = json!(proof);
            forged[key] = value;
            prop_assert!(!serde_json::from_value::<WordProof>(forged)?.verify(state.root()));
        }
    }
}

#[test]
fn a_slot_lies_where_the_format_says() {
    let slot = MemorySlot {
        id: MemoryId::new([0xAA; 16]),
        domain: 2,
        object_type: MemorySlot::MEMORY_EVENT,
        valid: true,
        revoked: true,
        checksum: Checksum::new([0xBB; 16]),
        corpus_epoch: 7,
        expiry_epoch: 9,
        ..MemorySlot::default()
    };
    let mut words = Words::zero();
    words.set_entry(1, &slot);
    let expected = |top: &str, rest: &str| format!("0x{}{rest}", top.repeat(16));
    assert_eq!(words[40].to_string(), expected("aa", "00000002000100050000000000000000"));
    assert_eq!(words[41].to_string(), expected("bb", "00000000000000070000000000000009"));
    assert_eq!(words.entry::<MemorySlot>(1), slot);
}

#[test]
fn edited_json_is_refused_until_its_root_is_dropped() {
    let mut view = State::genesis().to_json();
    view["relations"] = json!([{"index": 3, "weight": 256}]);
    assert!(matches!(State::from_text(&view.to_string()), Err(StateError::WrongRoot { .. })));
    view.as_object_mut().unwrap().remove("root");
    let state = State::from_text(&view.to_string()).unwrap();
    assert_eq!(state.words().entry::<Relation>(3).weight, 256);
    view["relations"] = json!([{"index": 3, "wieght": 256}]);
    assert!(State::from_text(&view.to_string()).unwrap_err().to_string().contains("wieght"));
}
