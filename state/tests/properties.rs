//! Round trips, incremental against full roots, and arbitrary bytes into each decoder.
#![allow(clippy::unwrap_used)]

use proptest::{collection::btree_map, collection::vec, prelude::*};
use serde_json::json;
use slotwise_merkle::hex;
use slotwise_state::*;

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
    writes.iter().for_each(|&(index, word)| words[index] = word);
    words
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
            wire.get_mut(at).into_iter().for_each(|old| *old = byte);
        }
        if let Ok(patch) = Patch::decode(&wire) {
            prop_assert_eq!(patch.encode(), wire);
        }
    }

    #[test]
    fn arbitrary_bytes_are_refused(bytes in vec(any::<u8>(), 0..75)) {
        prop_assert!(Patch::decode(&bytes).is_err());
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
