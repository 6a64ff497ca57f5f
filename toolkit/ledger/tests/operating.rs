//! Reverting, credit, patches that do not apply, miners' signatures and a change of key.
#![allow(clippy::unwrap_used)]

use serde_json::{Value, json};
use slotwise_corpus::{Corpus, generate};
use slotwise_ledger::*;

use slotwise_shards::Address;
use slotwise_state::{Code, Patch, State, Word, Words};
use slotwise_validator::Validator;

const ANN: Address = Address::new([0xA1; 20]);
const BO: Address = Address::new([0xB0; 20]);
const KEY: [u8; 32] = [7; 32];

struct Run {
    _folder: tempfile::TempDir,
    ledger: Ledger,
    terms: Terms,
}

impl Run {
    fn with(terms: Terms) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("validator.key"), Word::new(KEY).to_string()).unwrap();
        let mut ledger = Ledger::create(folder.path()).unwrap();
        ledger.open_epoch(&terms).unwrap();
        Self { _folder: folder, ledger, terms }
    }

    fn v0() -> (Self, Vec<Patch>) {
        let terms = Terms::new(Corpus::parse(generate(30, 2).collect::<String>()).unwrap());
        let mined = slotwise_miner::mine(
            &Validator::v0(terms.corpus.clone()).unwrap(),
            State::genesis(),
            None,
        );
        (Self::with(terms), mined.patches)
    }

    fn words(&mut self) -> Words {
        self.ledger.snapshot().unwrap().state().words().clone()
    }

    fn accept(&mut self, miner: Address, writes: &[(usize, Word)]) -> Entry {
        let patch = Patch::new(Default::default(), writes).unwrap();
        let answer = self.ledger.submit(&[(miner, patch)], true).unwrap().remove(0).unwrap();
        assert_eq!(answer.code, None);
        answer.receipt
    }

    fn turn(&mut self) {
        self.ledger.seal().unwrap();
        self.ledger.open_epoch(&self.terms).unwrap();
    }

    fn gains(&mut self, epoch: Option<u64>) -> Vec<i64> {
        self.ledger.statement(epoch).unwrap().miners.iter().map(|line| line.gain_ppm).collect()
    }

    /// The fault in the history once one value is changed, and all is signed again.
    fn fault_of_lie(&self, at: usize, pointer: &str, lie: Value) -> Option<(usize, String)> {
        let mut entries =
            Vec::from_iter(self.ledger.export().unwrap().iter().map(|entry| json!(entry)));
        *entries[at].pointer_mut(pointer).unwrap() = lie;
        let key = SigningKey::new(KEY).unwrap();
        let mut previous = EntryHash::default();
        let lines = entries.into_iter().map(|value| {
            let old: Entry = serde_json::from_value(value).unwrap();
            let entry = Entry::signed(&key, old.index, previous, old.event, old.outcome);
            previous = entry.hash;
            format!("{}\n", json!(entry))
        });
        let found =
            audit_export(&String::from_iter(lines), &self.ledger, Demands::default()).unwrap();
        found.fault.map(|fault| (fault.entry, fault.reason))
    }
}

#[test]
fn an_audit_of_one_epoch_notices_an_outcome_cut_from_another() {
    let (mut run, _) = Run::v0();
    run.accept(ANN, &[(700, relation(1))]);
    run.turn();
    let mut entries = run.ledger.export().unwrap();
    entries[1].outcome = None;
    let export = String::from_iter(entries.iter().map(|entry| format!("{}\n", json!(entry))));
    let demands = Demands { head: None, signer: None, epoch: Some(2) };
    let found = audit_export(&export, &run.ledger, demands).unwrap();
    assert!(found.fault.unwrap().reason.contains("withheld"));
}

/// Under `v0` any weight of a relation scores.
fn relation(weight: u32) -> Word {
    Word::from_cells([0, weight, 0, 0, 0, 0, 0, 0])
}

#[test]
fn a_later_patch_loses_the_words_that_it_shares_with_a_reverted_one_and_keeps_its_credit() {
    let (mut run, _) = Run::v0();
    let bad = run.accept(ANN, &[(700, relation(1)), (701, relation(1))]);
    run.turn();
    let later = run.accept(BO, &[(700, relation(2)), (702, relation(1))]);
    let [anns, bos] = run.gains(None)[..] else { panic!() };
    assert!(anns > bos && bos > 0);

    let done = run.ledger.revert(Target::Entry(bad.hash), "harm").unwrap();
    let mut expected = Words::genesis();
    expected[702] = relation(1);
    assert_eq!(
        (run.words(), done.root, Vec::from_iter(done.overwritten.iter().map(|patch| patch.index))),
        (expected.clone(), State::new(expected).root(), vec![later.index])
    );
    assert_eq!([run.gains(None), run.gains(Some(1))], [vec![0, bos], vec![0]]);
    assert_eq!(run.ledger.status_of(1).unwrap().unwrap().miners[0].gain_ppm, Some(0));
    assert!(
        run.ledger
            .revert(Target::Miner(ANN), "again")
            .unwrap_err()
            .to_string()
            .contains("already reverted")
    );

    // What the later patch had found in word 700 does not come back with it.
    run.ledger.seal().unwrap();
    run.ledger.revert(Target::Miner(BO), "harm").unwrap();
    assert_eq!(run.words(), Words::genesis());
    let sealed = run.ledger.status_of(2).unwrap();
    run.turn();
    assert_eq!((run.ledger.status_of(2).unwrap(), run.gains(None)), (sealed, vec![0, 0]));
    assert!(run.ledger.audit(None, None).unwrap().ok);

    for (pointer, lie) in [
        ("/event/words/700", json!(relation(2))),
        ("/event/patches/0/miner", json!(BO)),
        ("/event/patches", json!([])),
        ("/event/overwritten", json!([])),
    ] {
        assert_eq!(run.fault_of_lie(5, pointer, lie).map(|fault| fault.0), Some(5), "{pointer}");
    }
}

#[test]
fn a_later_patch_with_no_word_left_is_reverted_too_and_so_is_paid_once() {
    let (mut run, _) = Run::v0();
    let weightless = Word::from_cells([1, 0, 0, 0, 0, 0, 0, 0]);
    run.accept(ANN, &[(700, relation(1)), (701, weightless)]);
    run.accept(BO, &[(701, relation(1))]);
    let gains = run.gains(None);
    run.turn();
    let done = run.ledger.revert(Target::Miner(ANN), "harm").unwrap();
    assert_eq!((done.patches.len(), done.overwritten.len()), (2, 0));
    run.accept(BO, &[(701, relation(1))]);
    assert_eq!(run.gains(None), [0, run.gains(Some(2))[1]]);

    let second = run.ledger.statement(Some(2)).unwrap();
    assert_eq!(Vec::from_iter(second.miners.iter().map(|line| line.taken_back_ppm)), gains);
    assert!(run.ledger.audit(None, None).unwrap().ok);
}

#[test]
fn what_is_payable_is_fixed_at_each_seal_and_adds_up_whenever_a_revert_comes() {
    for step_of_revert in 0..3 {
        let (mut run, _) = Run::v0();
        run.accept(ANN, &[(700, relation(1))]);
        let gain = run.gains(None)[0];
        for step in 0..3 {
            if step == step_of_revert {
                run.ledger.revert(Target::Miner(ANN), "harm").unwrap();
            }
            match step {
                1 => run.turn(),
                _ => drop(run.ledger.seal().unwrap()),
            }
        }
        let payable = [Some(1), Some(2), None].map(|epoch| {
            run.ledger
                .statement(epoch)
                .unwrap()
                .miners
                .iter()
                .map(|line| line.payable_ppm)
                .sum::<i64>()
        });
        let paid = if step_of_revert == 0 { 0 } else { gain };
        assert!(gain > 0 && payable == [paid, -paid, 0], "{step_of_revert}: {payable:?}");
    }
}

#[test]
fn reverted_bytes_are_not_taken_again() {
    let (mut run, patches) = Run::v0();
    let offer = || vec![Offer::new(ANN, patches[0].clone())];
    assert!(run.ledger.take(offer(), false, None).unwrap()[0].is_ok());
    run.ledger.revert(Target::Miner(ANN), "harm").unwrap();
    assert_eq!(run.ledger.take(offer(), false, None).unwrap(), [Err(Unrecorded::Reverted)]);
    assert_eq!(run.ledger.seal().unwrap().miners[0].gain_ppm, Some(0));
    assert!(run.ledger.audit(None, None).unwrap().ok);
}

#[test]
fn a_patch_in_pieces_earns_what_it_does_whole() {
    let writes = Vec::from_iter((700..716).map(|at| (at, relation(1))));
    let [whole, pieces] = [4, 1].map(|size| {
        let (mut run, _) = Run::v0();
        for piece in writes.chunks(size) {
            _ = run.accept(ANN, piece);
        }
        run.gains(None)
    });
    assert!(whole[0] > 0 && whole == pieces);
}

#[test]
fn patches_that_do_not_apply_use_no_cap_are_bounded_and_are_withheld() {
    let (mut run, patches) = Run::v0();
    run.terms.max_submissions = Some(2);
    run.turn();
    let junk = (0..600).map(|claim| Offer::new(BO, patches[1].clone().claiming(claim)));
    let rulings = run.ledger.take(junk.collect(), false, Some(1)).unwrap();
    assert!(
        rulings[..256]
            .iter()
            .all(|ruling| ruling.as_ref().unwrap().code == Some(Code::WrongParent))
    );
    assert!(
        rulings[256..]
            .iter()
            .all(|ruling| *ruling == Err(Unrecorded::Inapplicable(Code::WrongParent)))
    );
    let wire = patches[1].clone().claiming(0).to_hex();
    let is_published = |run: &Run| json!(run.ledger.export().unwrap()).to_string().contains(&wire);
    assert!(!is_published(&run));

    let offers =
        [BO, BO, ANN, ANN].into_iter().zip(patches).map(|(miner, patch)| Offer::new(miner, patch));
    let rulings = run.ledger.take(offers.collect(), true, Some(1)).unwrap();
    let outcomes = rulings.into_iter().map(|ruling| ruling.map(|answer| answer.code));
    assert_eq!(
        Vec::from_iter(outcomes),
        [Ok(None), Err(Unrecorded::MinerFull), Ok(None), Err(Unrecorded::EpochFull)]
    );
    run.ledger.seal().unwrap();
    assert!(is_published(&run) && run.ledger.audit(None, None).unwrap().scored == 258);
    assert_eq!(run.fault_of_lie(3, "/event/withheld", json!(Word::ZERO)).unwrap().0, 3);
}

#[test]
fn a_miners_signature_is_kept_and_binds_the_credit() {
    let (mut run, patches) = Run::v0();
    let key = SigningKey::new([3; 32]).unwrap();
    let id = run.ledger.id().unwrap();
    let signature = |patch: &Patch| key.sign(submission_message(id, 1, patch.hash()).as_bytes());
    let signed = |patch: &Patch| {
        Offer::new(key.address(), patch.clone()).signed(id, 1, signature(patch)).unwrap()
    };
    run.ledger.take(vec![signed(&patches[0]), signed(&patches[2])], false, None).unwrap();
    run.ledger.seal().unwrap();
    for at in [1, 2] {
        let forged = run.fault_of_lie(at, "/event/miner", json!(BO));
        assert_eq!(forged, Some((at, "its miner did not sign it".to_owned())));
    }
    run.turn();
    assert_eq!(
        run.ledger.take(vec![signed(&patches[1])], false, None).unwrap(),
        [Err(Unrecorded::Late)]
    );
    assert_eq!(run.ledger.audit(None, None).unwrap().signed, 2);
}

#[test]
fn an_audit_follows_a_change_of_key_to_which_the_new_one_consents() {
    let (mut run, patches) = Run::v0();
    let [old, new] = [KEY, [8; 32]].map(|bytes| SigningKey::new(bytes).unwrap());
    let mut serving = run.ledger.reopen().unwrap();
    serving.submit(&[(ANN, patches[0].clone())], false).unwrap();
    run.ledger.change_key(&new).unwrap();
    let receipt =
        serving.submit(&[(ANN, patches[1].clone())], false).unwrap().remove(0).unwrap().receipt;
    assert_eq!(receipt.verify(), Ok(new.address()));
    let sealed = run.ledger.seal().unwrap();
    assert_eq!(
        run.fault_of_lie(2, "/event/signer", json!(BO)).unwrap().1,
        "the new key did not consent"
    );
    // The old key can add nothing more.
    assert_eq!(
        run.fault_of_lie(3, "/index", json!(3)),
        Some((3, "another key signed it".to_owned()))
    );

    run.turn();
    assert_eq!(run.ledger.status_of(1).unwrap(), Some(sealed));
    let holds = |signer| run.ledger.audit(None, Some(signer)).unwrap().ok;
    assert_eq!([old.address(), new.address(), BO].map(holds), [true, true, false]);
}
