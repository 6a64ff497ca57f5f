//! The cases of chain replay that no conformance vector covers.
#![allow(clippy::unwrap_used)]

use proptest::{collection::vec, prelude::*};
use serde_json::{Value, json};
use slotwise_chain::{Error, Log, Replay, replay, topics};
use slotwise_merkle::{hex, keccak, keccak_joined};
use slotwise_shards::Address;
use slotwise_state::{Patch, PatchSetRoot, State, Word};

type Field = [u8; 32];

fn number(value: u64) -> Field {
    *Word::from_cells([0, 0, 0, 0, 0, 0, (value >> 32) as u32, value as u32]).as_bytes()
}

/// `kind` is the event's place in [`topics`].
fn log(kind: usize, indexed: &[u64], fields: &[Field], bytes: Option<&[u8]>) -> Value {
    let mut data = fields.concat();
    if let Some(bytes) = bytes {
        data.extend(
            [&number(32 * fields.len() as u64 + 32)[..], &number(bytes.len() as u64), bytes]
                .concat(),
        );
    }
    let topics =
        [topics()[kind]].into_iter().chain(indexed.iter().map(|&value| Word::new(number(value))));
    json!({"address": "11".repeat(20), "topics": Vec::from_iter(topics), "data": hex::encode(&data)})
}

fn try_play(logs: &[Value]) -> slotwise_chain::Result<Replay> {
    let mut logs = logs.to_vec();
    for (at, log) in (0..).zip(&mut logs) {
        log["blockNumber"] = json!(at);
        log["logIndex"] = json!("0x0");
    }
    replay(Log::parse_all(&json!(logs).to_string())?, State::genesis(), None, None)
}

/// The epoch and block of the fault.
fn fault(logs: &[Value]) -> Option<(u64, u64)> {
    try_play(logs).unwrap().fault.map(|fault| (fault.epoch, fault.log.block))
}

fn root(state: &State) -> Field {
    *state.root().as_bytes()
}

fn after(state: &State, writes: &[(usize, Word)]) -> State {
    let mut words = state.words().clone();
    for &(index, word) in writes.iter() {
        words[index] = word;
    }
    State::new(words)
}

fn ones(index: usize) -> (usize, Word) {
    (index, Word::new([1; 32]))
}

fn advanced(epoch: u64, state: &State, write: (usize, Word)) -> Value {
    let patch = Patch::new(state.root(), &[write]).unwrap();
    let fields =
        [root(state), *patch.hash().as_bytes(), [0; 32], root(&after(state, &[write])), number(1)];
    log(3, &[epoch, 7], &fields, Some(&patch.encode()))
}

#[test]
fn a_batch_epoch_is_reduced_on_its_claims_when_it_is_finalized() {
    let genesis = State::genesis();
    let patch = |write, claim| Patch::new(genesis.root(), &[write]).unwrap().claiming(claim);
    let batch = [
        patch((33, Word::new([2; 32])), 5),
        patch(ones(33), 9),
        patch(ones(34), 0),
        patch(ones(35), -1),
    ];
    let mut logs = Vec::from_iter(batch.iter().map(|p| {
        log(2, &[1, 7], &[root(&genesis), *p.hash().as_bytes(), [0; 32]], Some(&p.encode()))
    }));
    let open = try_play(&logs).unwrap();
    assert_eq!((open.state, open.finalized), (genesis.clone(), false));
    let set = PatchSetRoot::of(&[batch[1].hash(), batch[2].hash()]);
    let end = after(&genesis, &[ones(33), ones(34)]);
    logs.push(log(4, &[1], &[root(&genesis), *set.as_bytes(), root(&end), [0; 32], [0; 32]], None));
    let done = try_play(&logs).unwrap();
    assert_eq!((done.state, done.finalized, done.fault), (end, true, None));
    logs.remove(1);
    assert_eq!(fault(&logs), Some((1, 3)));
}

#[test]
fn a_wrong_reveal_is_a_fault_unless_its_epoch_is_reverted() {
    let commit = log(0, &[1], &[keccak(&[5; 32])], None);
    let revert = log(6, &[1, 7], &[], None);
    assert_eq!(fault(&[commit.clone(), log(1, &[1], &[[5; 32]], None)]), None);
    let wrong = [commit, log(1, &[1], &[[6; 32]], None), revert];
    assert_eq!(fault(&wrong[..2]), Some((1, 1)));
    let undone = try_play(&wrong).unwrap();
    assert_eq!((undone.fault, undone.warnings.len(), undone.reverted), (None, 1, vec![1]));
}

#[test]
fn an_epoch_built_on_a_reverted_one_is_a_fault() {
    let genesis = State::genesis();
    let revert = log(6, &[1, 7], &[], None);
    let logs = [
        advanced(1, &genesis, ones(33)),
        advanced(2, &after(&genesis, &[ones(33)]), ones(34)),
        revert,
    ];
    assert_eq!([fault(&logs[..2]), fault(&logs)], [None, Some((2, 1))]);
}

fn r5(
    epoch: u64,
    transition: u64,
    state: &State,
    type_byte: u8,
    writes: &[(usize, Word)],
) -> Value {
    let mut wire = Patch::new(state.root(), writes).unwrap().encode();
    wire[0] = type_byte;
    let mut fields = vec![
        root(state),
        root(&after(state, writes)),
        keccak_joined(&[b"coretex-patch-hash-v1", &wire]),
    ];
    fields.extend([0, 0, 0, 0, 1, writes.len() as u64].map(number));
    log(7, &[epoch, transition, 7], &fields, Some(&wire))
}

#[test]
fn r5_transitions_are_consecutive_and_only_the_first_epoch_starts_late() {
    let (genesis, next) = (State::genesis(), after(&State::genesis(), &[ones(32)]));
    let then = |epoch, transition| {
        fault(&[r5(1, 4, &genesis, 2, &[ones(32)]), r5(epoch, transition, &next, 2, &[ones(33)])])
    };
    assert_eq!(
        [then(1, 5), then(1, 6), then(2, 0), then(2, 5)],
        [None, Some((1, 1)), None, Some((2, 1))]
    );
}

#[test]
fn r5_starts_from_the_state_that_its_first_log_names() {
    for start in [State::new(slotwise_state::Words::zero()), State::genesis()] {
        let mut first = r5(1, 0, &start, 2, &[ones(32)]);
        first["blockNumber"] = json!(1);
        first["logIndex"] = json!(0);
        let logs = Log::parse_all(&json!([first]).to_string()).unwrap();
        assert_eq!(slotwise_chain::first_state(&logs, None, None).unwrap(), start);
    }
}

#[test]
fn r5_policy_words_need_their_type_or_a_changed_anchor() {
    let atom = |index, action: u32| {
        (index, Word::from_cells([0x0101_0100 | action << 12, 0, 0, 0, 0, 0, 0, 0]))
    };
    let passes = |type_byte, writes: &[_]| {
        fault(&[r5(1, 0, &State::genesis(), type_byte, writes)]).is_none()
    };
    assert!(
        passes(7, &[atom(384, 1)])
            && passes(0xFF, &[atom(384, 1), ones(32)])
            && passes(7, &[atom(640, 5)])
    );
    assert!(
        !passes(1, &[atom(384, 1)])
            && !passes(0xFF, &[atom(384, 1)])
            && !passes(0xFF, &[atom(384, 1), (32, Word::ZERO)])
    );
    assert!(
        !passes(7, &[atom(512, 1)])
            && !passes(7, &[atom(384, 1), ones(32)])
            && !passes(3, &[ones(800)])
            && !passes(5, &[ones(897)])
    );
}

#[test]
fn unknown_events_and_several_contracts_are_bad_input() {
    let known = log(0, &[1], &[[0; 32]], None);
    let mut other = log(0, &[2], &[[0; 32]], None);
    other["address"] = json!("22".repeat(20));
    let both = vec![Address::new([0x11; 20]), Address::new([0x22; 20])];
    assert_eq!(try_play(&[known, other.clone()]), Err(Error::SeveralContracts(both)));
    other["topics"][0] = json!(Word::ZERO);
    assert_eq!(try_play(&[other]), Err(Error::NoKnownEvent));
}

/// The log with one word of its data replaced.
fn with_word(log: &Value, at: usize, word: Field) -> Value {
    let (mut log, mut data) = (log.clone(), hex::decode(log["data"].as_str().unwrap()).unwrap());
    data[32 * at..][..32].copy_from_slice(&word);
    log["data"] = json!(hex::encode(&data));
    log
}

fn with_topic(log: &Value, at: usize, word: Field) -> Value {
    let mut log = log.clone();
    log["topics"][at] = json!(Word::new(word));
    log
}

/// A word that is this number only if its top bit is dropped.
fn overflowing(value: u64) -> Field {
    let mut word = number(value);
    word[0] = 0x80;
    word
}

#[test]
fn a_log_that_does_not_fit_its_event_is_an_error() {
    let good = advanced(1, &State::genesis(), ones(33));
    assert_eq!(fault(std::slice::from_ref(&good)), None);
    let offset = 5;
    let length = 6;
    let mut malformed = vec![
        with_topic(&good, 1, overflowing(1)),
        with_word(&good, offset, overflowing(6 * 32)),
        log(0, &[], &[[0; 32]], None),
        log(0, &[1, 1], &[[0; 32]], None),
        log(0, &[1], &[], None),
    ];
    for word in [number(1000), number(1 << 40), number(u64::MAX), overflowing(0)] {
        malformed.extend([offset, length].map(|at| with_word(&good, at, word)));
    }
    for log in malformed {
        assert!(
            matches!(try_play(std::slice::from_ref(&log)), Err(Error::MalformedEvent(_))),
            "{log}"
        );
    }
}

#[test]
fn an_overflowing_number_is_a_fault_only_where_it_is_checked() {
    let good = r5(1, 0, &State::genesis(), 2, &[ones(32)]);
    let reason = |log| try_play(&[log]).unwrap().fault.map(|fault| fault.reason);
    let transition = 2;
    let miner = 3;
    let word_count = 8;
    assert_eq!(reason(with_topic(&good, miner, overflowing(7))), None);
    assert_eq!(
        reason(with_topic(&good, transition, overflowing(0))).unwrap(),
        "transition 0 is missing"
    );
    for word in [number(0x1_0001), overflowing(1)] {
        assert_eq!(
            reason(with_word(&good, word_count, word)).unwrap(),
            "the word count is not the patch's"
        );
    }
}

#[test]
fn a_snapshot_must_be_the_replayed_state() {
    let snapshot = |state: &State| log(5, &[1], &[root(state)], Some(&state.words().pack()));
    let (genesis, next) = (State::genesis(), after(&State::genesis(), &[ones(33)]));
    let then = |snapshot| fault(&[advanced(1, &genesis, ones(33)), snapshot]);
    assert_eq!([then(snapshot(&next)), then(snapshot(&genesis))], [None, Some((1, 1))]);
}

#[test]
fn logs_may_stand_in_a_reply_or_under_their_name() {
    let mut logs = [advanced(1, &State::genesis(), ones(700))];
    logs[0]["blockNumber"] = json!(1);
    logs[0]["logIndex"] = json!(0);
    let [plain, reply, named] = [json!(logs), json!({"result": logs}), json!({"logs": logs})]
        .map(|file| Log::parse_all(&file.to_string()).unwrap());
    assert!(plain.len() == 1 && plain == reply && plain == named);
}

#[test]
fn a_logs_address_needs_no_checksum() {
    let mut committed = log(0, &[1], &[[0; 32]], None);
    let address = "aB".repeat(20);
    assert_eq!(address.parse::<Address>(), Err(hex::HexError::BadChecksum));
    committed["address"] = json!(address);
    assert_eq!(fault(&[committed]), None);
}

proptest! {
    #[test]
    fn an_advance_of_arbitrary_bytes_never_passes(r5: bool, fields in vec(0..400u64, 0..12), bytes in vec(any::<u8>(), 0..90)) {
        let fields = Vec::from_iter(fields.into_iter().map(number));
        let event = if r5 { log(7, &[1, 0, 7], &fields, Some(&bytes)) } else { log(3, &[1, 7], &fields, Some(&bytes)) };
        prop_assert!(!try_play(&[event]).is_ok_and(|replay| replay.fault.is_none()));
    }
}
