//! One epoch of the `r5` registry. Its roots are replayed; it is not scored.

use crate::events::{Body, Event, R5Advance, root};
use crate::fault::{Fault, WRONG_HASH, WRONG_PARENT, require};
use slotwise_merkle::keccak_joined;
use slotwise_state::{Patch, Region, State, Word, reserved_mask};

const HASH_DOMAIN: &[u8] = b"coretex-patch-hash-v1";
const POLICY: u8 = 7;
const MIXED: u8 = 0xFF;

/// Plays an epoch's events, and says whether it was finalized. The first may start part of the way in.
pub(crate) fn play(events: &[Event], state: &mut State, is_first: bool) -> Result<bool, Fault> {
    let first_advance = events.iter().find_map(|event| match &event.body {
        Body::R5Advanced(advanced) => Some(advanced),
        _ => None,
    });
    let first_transition = first_advance.and_then(|advanced| advanced.transition);
    let parent = (!is_first || first_transition == Some(0)).then(|| state.root());
    let mut transition = first_transition.filter(|_| is_first).unwrap_or(0);
    let mut finalized = false;
    for event in events {
        let played = require(!finalized, "the epoch is already finalized").and_then(|()| {
            match &event.body {
                Body::R5Finalized(end) => {
                    finalized = true;
                    require(
                        parent.is_none_or(|parent| parent == root(end.parent_root)),
                        WRONG_PARENT,
                    )?;
                    require(
                        root(end.final_root) == state.root(),
                        "the final root is not the replayed one",
                    )
                }
                Body::R5Advanced(advanced) => {
                    require(
                        advanced.transition == Some(transition),
                        &format!("transition {transition} is missing"),
                    )?;
                    transition = transition.wrapping_add(1);
                    advance(advanced, state)
                }
                // A replay holds events of one layout only.
                _ => Ok(()),
            }
        });
        played.map_err(|reason| event.fault(reason))?;
    }
    Ok(finalized)
}

fn advance(advanced: &R5Advance, state: &mut State) -> Result<(), String> {
    let event = &advanced.fields;
    require(event.patch_hash == keccak_joined(&[HASH_DOMAIN, &event.wire]), WRONG_HASH)?;
    // The wire is V0's but for one more type.
    let mut wire = event.wire.to_vec();
    let type_byte = event.wire.first().copied().unwrap_or(0);
    if let Some(byte) = wire.first_mut().filter(|byte| **byte == POLICY) {
        *byte = MIXED;
    }
    let patch = Patch::decode(&wire).map_err(|error| format!("the wire is malformed: {error}"))?;
    require(
        root(event.parent_root) == state.root() && patch.parent() == state.root(),
        WRONG_PARENT,
    )?;
    require(
        advanced.word_count == Some(patch.writes().len() as u64),
        "the word count is not the patch's",
    )?;
    require(patch.claimed_delta_ppm() >= 0, "the claimed delta is negative")?;

    let mut words = state.words().clone();
    let regions = || patch.writes().iter().map(|write| Region::of(write.0));
    require(regions().all(|region| region != Region::Header), "it writes a frozen header word")?;
    require(regions().all(|region| region != Region::Reserved), "it writes a reserved word")?;
    require(
        regions().all(|region| covers(type_byte, region)),
        "its type does not cover every index",
    )?;
    let changed = Vec::from_iter(
        patch.writes().iter().filter(|(i, word)| words[*i] != *word).map(|w| Region::of(w.0)),
    );
    require(!changed.is_empty(), "no word changes")?;
    let anchored = changed
        .iter()
        .any(|region| matches!(region, Region::Slots | Region::Relations | Region::Temporal));
    let may_write_policy = type_byte == POLICY || (type_byte == MIXED && anchored);
    require(
        may_write_policy || regions().all(|region| region != Region::Keys),
        "words 384 to 671 need type 7, or a mixed patch that changes more",
    )?;

    for &(index, word) in patch.writes().iter() {
        words[index] = word;
    }
    if let Some(index) =
        (0..words.as_slice().len()).find(|&index| !is_allowed(index, &words[index]))
    {
        return Err(format!("word {index} breaks the r5 layout"));
    }
    let next = State::new(words);
    require(
        root(event.new_root) == next.root(),
        "the new root is not the one that the patch gives",
    )?;
    *state = next;
    Ok(())
}

fn covers(type_byte: u8, region: Region) -> bool {
    matches!(
        (type_byte, region),
        (MIXED, _)
            | (1 | POLICY, Region::Keys)
            | (2, Region::Slots)
            | (3, Region::Temporal)
            | (4, Region::Relations)
            | (5, Region::Codebook)
    )
}

fn is_allowed(index: usize, word: &Word) -> bool {
    match Region::of(index) {
        Region::Header => word
            .cells()
            .iter()
            .zip(reserved_mask(index).cells())
            .all(|(bits, mask)| bits & mask == 0),
        Region::Slots | Region::Relations => true,
        Region::Keys => *word == Word::ZERO || is_policy_atom(index, word),
        Region::Temporal => word.bits(151, 128) == 0 && word.bits(127, 0) == 0,
        Region::Codebook | Region::Reserved => *word == Word::ZERO,
    }
}

fn is_policy_atom(index: usize, word: &Word) -> bool {
    let actions = match index {
        ..512 => 1..=4,
        512..640 => 2..=3,
        _ => 5..=5,
    };
    let action = word.bits(239, 236);
    let target = word.bits(231, 216);
    let from = word.bits(191, 152);
    let expiry = word.bits(151, 112);
    (1..=4).contains(&word.bits(255, 248))
        && (1..=7).contains(&word.bits(247, 240))
        && actions.contains(&action)
        && (1..=6).contains(&word.bits(235, 232))
        && (target < 256 || (target == 0xFFFF && action == 5))
        && (expiry == 0 || from <= expiry)
        && word.bits(111, 0) == 0
}
