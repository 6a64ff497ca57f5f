//! An audit passes an honest history, and names the first entry of any other.
#![allow(clippy::unwrap_used)]

use serde_json::{Value, json};
use slotwise_corpus::{Corpus, Probes, generate};
use slotwise_ledger::*;
use slotwise_merkle::hex;
use slotwise_shards::Address;
use slotwise_state::{Code, Patch, State};
use slotwise_validator::{Rules, Validator};
use std::sync::Arc;

const MINER: Address = Address::new([0xA1; 20]);

struct History {
    folder: tempfile::TempDir,
    ledger: Ledger,
    patches: Vec<(Address, Patch)>,
}

impl History {
    /// An open epoch with three submissions.
    fn new(recall: bool) -> Self {
        let corpus = Arc::new(Corpus::parse(generate(90, 2).collect::<String>()).unwrap());
        let mut terms = Terms::new(corpus.clone());
        let mut validator = Validator::v0(corpus.clone()).unwrap();
        if recall {
            let all = Arc::new(Probes::from_records(&corpus).unwrap());
            terms.probes = Some(all.partition(|probe| !probe.id().ends_with('1')).0.into());
            terms.visible_probes = Some(all.clone());
            terms.threshold_ppm = Some(0);
            validator = Validator::new(Rules::NEWEST, corpus, Some(all), None).unwrap();
        }
        terms.secret = Some(slotwise_shards::Secret::new([1; 32]));
        terms.shard_size = Some(5.try_into().unwrap());
        let folder = tempfile::tempdir().unwrap();
        let mut ledger = Ledger::create(folder.path()).unwrap();
        ledger.open_epoch(&terms).unwrap();
        // A ranker gains little on these records, so the patches of `v0` make up the number.
        let v0 = Validator::v0(terms.corpus.clone()).unwrap();
        let mined =
            slotwise_miner::mine(&v0, State::genesis(), None).patches.into_iter().rev().step_by(2);
        let ranked =
            slotwise_miner::mine(&validator, validator.rules().first_state(), None).patches;
        let patches = Vec::from_iter(
            ranked.into_iter().filter(|_| recall).chain(mined).map(|patch| (MINER, patch)),
        );
        ledger.submit(&patches[..3], true).unwrap();
        Self { folder, ledger, patches }
    }

    /// Two sealed epochs, with a memory forgotten in the first.
    fn sealed(recall: bool) -> Self {
        let mut history = Self::new(recall);
        let ledger = &mut history.ledger;
        ledger.forget("gen-00000000", "asked to").unwrap();
        // Only a live epoch records a patch that does not apply.
        ledger.submit(&history.patches[3..4], recall).unwrap();
        ledger.seal().unwrap();
        let mut terms = Terms::new(Corpus::parse(generate(96, 2).collect::<String>()).unwrap());
        terms.probes = recall.then(|| Probes::from_records(&terms.corpus).unwrap().into());
        let warnings = ledger.open_epoch(&terms).unwrap().1;
        assert_eq!(warnings.iter().any(|warning| warning.contains("reused")), recall);
        ledger.submit(&history.patches[4..6], true).unwrap();
        ledger.seal().unwrap();
        history
    }

    fn values(&self) -> Vec<Value> {
        self.ledger.export().unwrap().iter().map(|entry| json!(entry)).collect()
    }

    fn audit(&self, entries: &[Value], head: Option<EntryHash>, signer: Option<Address>) -> Audit {
        audit_export(
            &String::from_iter(entries.iter().map(|entry| format!("{entry}\n"))),
            &self.ledger,
            Demands { head, signer, epoch: None },
        )
        .unwrap()
    }

    fn fault(&self, entries: &[Value]) -> Option<usize> {
        self.audit(entries, None, None).fault.map(|fault| fault.entry)
    }

    fn key(&self) -> SigningKey {
        SigningKey::new(
            hex::decode_array(
                &std::fs::read_to_string(self.folder.path().join("validator.key")).unwrap(),
            )
            .unwrap(),
        )
        .unwrap()
    }
}

/// Chains and signs entries afresh, as a dishonest validator could.
fn signed_again(entries: &[Value], key: &SigningKey) -> Vec<Value> {
    let mut previous = EntryHash::default();
    let again = (0..).zip(entries).map(|(index, value)| {
        let old: Entry = serde_json::from_value(value.clone()).unwrap();
        let entry = Entry::signed(key, index, previous, old.event, old.outcome);
        previous = entry.hash;
        json!(entry)
    });
    again.collect()
}

/// The JSON pointer of every value that holds no other.
fn leaves(value: &Value, at: String) -> Vec<String> {
    match value {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, value)| leaves(value, format!("{at}/{key}"))).collect()
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .flat_map(|(n, value)| leaves(value, format!("{at}/{n}")))
            .collect(),
        _ => vec![at],
    }
}

fn changed(value: &Value) -> Value {
    match value {
        Value::Bool(flag) => json!(!flag),
        Value::Number(number) => json!(number.as_i64().unwrap() + 1),
        Value::String(text) if !text.is_empty() => {
            json!(format!("{}{}", &text[..text.len() - 1], if text.ends_with('0') { 1 } else { 0 }))
        }
        _ => json!(1),
    }
}

#[test]
fn any_changed_value_and_any_dropped_or_swapped_entry_is_found_at_that_entry() {
    for history in [History::sealed(false), History::sealed(true)] {
        let honest = history.values();
        let found = history.audit(&honest, None, None);
        assert_eq!(
            (found.ok, found.scored, &found),
            (true, 6, &history.ledger.audit(None, None).unwrap())
        );
        for at in 0..honest.len() {
            for pointer in leaves(&honest[at], String::new()) {
                let mut entries = honest.clone();
                let value = entries[at].pointer_mut(&pointer).unwrap();
                *value = changed(value);
                assert_eq!(history.fault(&entries), Some(at), "{pointer}");
            }
            let mut dropped = honest.clone();
            let mut swapped = honest.clone();
            let mut padded = honest.clone();
            dropped.remove(at);
            swapped.swap(at, (at + 1) % honest.len());
            padded[at]["event"]["note"] = json!("extra");
            assert_eq!([history.fault(&dropped), history.fault(&padded)], [Some(at); 2]);
            assert_eq!(history.fault(&swapped), Some(at.min((at + 1) % honest.len())));
        }
    }
}

#[test]
fn a_lie_that_is_chained_and_signed_correctly_is_found() {
    for history in [History::sealed(false), History::sealed(true)] {
        let honest = history.values();
        assert_eq!(signed_again(&honest, &history.key()), honest);
        for (at, pointer) in [
            (2, "/outcome/delta_ppm"),
            (2, "/outcome/gain_ppm"),
            (3, "/outcome/shard_id"),
            (3, "/event/accepted"),
            (6, "/event/secret"),
            (6, "/event/miners/0/gain_ppm"),
            (6, "/event/patch_set_root"),
            (7, "/event/parent_root"),
        ] {
            let mut entries = honest.clone();
            let value = entries[at].pointer_mut(pointer).unwrap();
            *value = changed(value);
            assert_eq!(
                history.fault(&signed_again(&entries, &history.key())),
                Some(at),
                "{pointer}"
            );
        }
    }
}

#[test]
fn a_cut_tail_needs_the_head_and_a_new_history_needs_the_signer() {
    let history = History::sealed(false);
    let mut entries = history.values();
    let receipt = history.ledger.export().unwrap()[8].hash;
    assert!(
        history.audit(&entries, Some(receipt), None).ok
            && history.audit(&entries[..7], None, None).ok
    );
    assert_eq!(history.audit(&entries[..7], Some(receipt), None).fault.unwrap().entry, 7);
    let other = SigningKey::new([9; 32]).unwrap();
    for at in [0, 7] {
        entries[at]["event"]["signer"] = json!(other.address());
    }
    let forged = signed_again(&entries, &other);
    assert!(history.audit(&forged, None, None).ok);
    assert_eq!(history.audit(&forged, None, Some(history.key().address())).fault.unwrap().entry, 0);
}

#[test]
fn a_repeat_gets_its_first_verdict_and_the_cap_and_the_seal_end_submissions() {
    let History { mut ledger, patches, folder } = History::new(false);
    let first = ledger.submit(&patches[5..6], false).unwrap().remove(0).unwrap();
    let other_miner = (Address::new([2; 20]), patches[5].1.clone());
    let again = Ledger::open(folder.path())
        .unwrap()
        .submit(&[other_miner], false)
        .unwrap()
        .remove(0)
        .unwrap();
    assert_eq!(
        (again.repeated, again.code, &again.receipt),
        (true, Some(Code::WrongParent), &first.receipt)
    );
    assert_eq!(ledger.seal().unwrap().submissions, 4);
    assert!(matches!(ledger.submit(&patches[6..7], true), Err(Error::Sealed(1))));

    let opening = ledger.snapshot().unwrap().opening().clone();
    let mut terms = Terms::new(ledger.corpus(&opening).unwrap());
    terms.max_submissions = Some(2);
    ledger.open_epoch(&terms).unwrap();
    let answers = ledger.submit(&patches[6..9], true).unwrap();
    assert_eq!(Vec::from_iter(answers.iter().map(Option::is_some)), [true, true, false]);
    assert!(ledger.open_epoch(&terms).unwrap_err().to_string().contains("still open"));
    assert!(ledger.audit(None, None).unwrap().ok);
}

#[test]
fn the_reducer_refuses_reserved_words_bits_and_the_header() {
    use slotwise_state::Word;
    let validator = Validator::v0(Corpus::parse(generate(9, 1).collect::<String>()).unwrap())
        .unwrap()
        .with_threshold(391);
    let relation = Word::from_cells([0, 1, 0, 0, 0, 0, 0, 0]);
    let ones = Word::new([1; 32]);
    let batch = [(992, ones), (700, ones), (2, ones), (33, ones)].into_iter().zip(672..);
    let patches =
        Vec::from_iter(batch.map(|(extra, at)| {
            Patch::new(State::genesis().root(), &[(at, relation), extra]).unwrap()
        }));
    let reduced = slotwise_chain::reduce(validator.judge(State::genesis()), &patches, None);
    let code =
        |patch: &Patch| reduced.rejected.iter().find(|r| r.0 == patch.hash()).map(|r| r.1.as_str());
    assert_eq!(
        Vec::from_iter(patches.iter().map(code)),
        [Some("R04"), Some("R05"), Some("S06"), None]
    );
}
