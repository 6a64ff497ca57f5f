//! Every `recall` gate on a patch that would gain but for it, and the incremental score against
//! a plain one.
#![allow(clippy::unwrap_used)]

use proptest::{collection::vec, prelude::*};
use serde_json::{Value, json};
use slotwise_corpus::{Corpus, Family, Probes};
use slotwise_reader::cells::{member_cell, term_cell};
use slotwise_reader::v1::{BRIDGES, Settings};
use slotwise_reader::{Library, Reader, Request};
use slotwise_shards::{Shard, ShardId};
use slotwise_state::*;
use slotwise_validator::{Rules, Validator};
use std::sync::Arc;

fn probes(list: Value) -> Arc<Probes> {
    Arc::new(Probes::parse(list.to_string()).unwrap())
}

/// For "Oslo", `old` outranks `new`; so whatever gets `old` out of the way gains on the hidden probe.
fn validator(visible: Value) -> Validator {
    let memories = json!([
        {"id": "old", "text": "Oslo: Ann", "authority": "user", "epoch": 1},
        {"id": "new", "text": "Oslo is now run by Bo", "authority": "assistant", "epoch": 5},
        {"id": "pet", "text": "The cat is Tom"}, {"id": "toy", "text": "The cat has a ball of wool"},
    ]);
    let hidden = probes(json!([{"id": "h", "query": "Oslo", "relevant": ["new"]}]));
    Validator::new(
        Rules::RecallV1,
        Corpus::parse(memories.to_string()).unwrap(),
        Some(hidden),
        Some(probes(visible)),
    )
    .unwrap()
}

fn evidence() -> Value {
    json!({"id": "v", "query": "Who has Oslo?", "family": "temporal", "relevant": ["new"], "forbidden": ["old"]})
}

fn about_the_cat(protected: bool) -> Value {
    json!({"id": "c", "query": "cat", "relevant": ["pet"], "protected": protected})
}

fn slot(corpus: &Corpus, id: &str) -> MemorySlot {
    let memory = &corpus.memories()[corpus.find(id).unwrap()];
    let checksum = Checksum::of(memory.text());
    let corpus_epoch = memory.epoch();
    MemorySlot { id: MemoryId::of(id), checksum, corpus_epoch, valid: true, ..Default::default() }
}

fn cell(validator: &Validator, word: &str, weight: i8) -> Word {
    let hash = Library::of(validator.corpus()).index().query(word, "").terms[0].hash;
    Word::from_cells([term_cell(hash, weight.cast_unsigned()), 0, 0, 0, 0, 0, 0, 0])
}

fn key(validator: &Validator, id: &str, word: &str, weight: i8) -> Key {
    let mut key = Key { id: KeyId::of(id), active: true, ..Default::default() };
    key.vector[0] = cell(validator, word, weight);
    key
}

fn edited(mut words: Words, edit: impl Fn(&mut Words)) -> Words {
    edit(&mut words);
    words
}

/// The code for a patch, which must gain on the hidden probe.
fn code(validator: &Validator, start: &Words, edit: impl Fn(&mut Words)) -> Option<Code> {
    let judge = validator.judge(State::new(start.clone()));
    let writes = Vec::from_iter(start.changes_to(&edited(start.clone(), edit)));
    let verdict = judge.verdict(&Patch::new(judge.state().root(), &writes).unwrap(), None);
    assert!(verdict.effect().unwrap().delta_ppm > 0);
    verdict.code()
}

#[test]
fn s07_wants_evidence_for_every_way_of_retiring_a_memory() {
    let wanted = json!({"id": "w", "query": "unrelated", "relevant": ["old"]});
    let mut near_miss = evidence();
    near_miss["family"] = json!("near_collision");
    let refused = Some(Code::Unsound);
    for (visible, expected) in [
        (json!([evidence()]), None),
        (json!([about_the_cat(false)]), refused),
        (json!([evidence(), wanted]), refused),
        (json!([near_miss]), refused),
    ] {
        let validator = validator(visible);
        let old = slot(validator.corpus(), "old");
        let genesis = Words::genesis();
        assert_eq!(
            code(&validator, &genesis, |w| w.set_entry(0, &MemorySlot { stale: true, ..old })),
            expected
        );
        assert_eq!(
            code(&validator, &genesis, |w| w.set_entry(0, &MemorySlot { expiry_epoch: 2, ..old })),
            expected
        );
        let with_slot = edited(genesis, |w| w.set_entry(0, &old));
        let ended = TemporalEntry { valid_until: 2, ..Default::default() };
        assert_eq!(code(&validator, &with_slot, |w| w.set_entry(0, &ended)), expected);
    }
}

#[test]
fn s07_refuses_a_new_unsound_entry_but_not_an_old_one() {
    let validator = validator(json!([evidence()]));
    let corpus = validator.corpus();
    let gain = |w: &mut Words| w.set_entry(0, &key(&validator, "new", "Oslo", 20));
    let start = edited(Words::genesis(), |w| {
        (0..).zip(["old", "new"]).for_each(|(n, id)| w.set_entry(n, &slot(corpus, id)))
    });
    let link = |source, target| Relation {
        source,
        target,
        relation_type: Relation::SUPERSEDES,
        weight: 1,
    };
    let pet = slot(corpus, "pet");
    let faults: [&dyn Fn(&mut Words); 9] = [
        &|w| w.set_entry(2, &MemorySlot { id: MemoryId::of("absent"), ..pet }),
        &|w| w.set_entry(2, &MemorySlot { checksum: Checksum::of("other"), ..pet }),
        &|w| w.set_entry(2, &MemorySlot { corpus_epoch: 9, ..pet }),
        &|w| w.set_entry(2, &slot(corpus, "old")),
        &|w| w[34] = Word::from_cells([0, member_cell(MemoryId::of("new")), 0, 0, 0, 0, 0, 0]),
        &|w| w[34] = Word::from_cells([0, 12345, 0, 0, 0, 0, 0, 0]),
        &|w| w.set_entry(0, &link(0, 7)),
        // The assistant's memory may not supersede the user's.
        &|w| w.set_entry(0, &link(1, 0)),
        &|w| {
            w.set_entry(
                0,
                &CodebookEntry { entry_type: 1, code: 99, active: true, ..Default::default() },
            )
        },
    ];
    for fault in faults {
        assert_eq!(code(&validator, &start, |w| (gain(w), fault(w)).0), Some(Code::Unsound));
        assert_eq!(code(&validator, &edited(start.clone(), fault), gain), None);
    }
    assert_eq!(code(&validator, &start, |w| (gain(w), w.set_entry(0, &link(0, 1))).0), None);
}

#[test]
fn s08_refuses_adding_removing_or_altering_a_revocation_and_s06_comes_first() {
    let validator = validator(json!([evidence()]));
    let corpus = validator.corpus();
    let genesis = Words::genesis();
    let refused = Some(Code::Revocation);
    let revoked = |id| MemorySlot { revoked: true, ..slot(corpus, id) };
    assert_eq!(code(&validator, &genesis, |w| w.set_entry(0, &revoked("old"))), refused);
    let tombstone = MemorySlot { object_type: MemorySlot::TOMBSTONE, ..slot(corpus, "old") };
    assert_eq!(code(&validator, &genesis, |w| w.set_entry(0, &tombstone)), refused);
    let with_slot = edited(genesis.clone(), |w| w.set_entry(0, &slot(corpus, "old")));
    assert_eq!(
        code(&validator, &with_slot, |w| w
            .set_entry(0, &TemporalEntry { revoked: true, ..Default::default() })),
        refused
    );
    let start = edited(genesis.clone(), |w| w.set_entry(0, &revoked("new")));
    assert_eq!(code(&validator, &start, |w| w.set_entry(0, &MemorySlot::default())), refused);
    let start = edited(genesis.clone(), |w| w.set_entry(0, &revoked("pet")));
    let member = Word::from_cells([0, member_cell(MemoryId::of("old")), 0, 0, 0, 0, 0, 0]);
    assert_eq!(code(&validator, &start, |w| w[34] = member), refused);
    assert_eq!(
        code(&validator, &start, |w| (w[34], w[2]) = (member, member)),
        Some(Code::HeaderWrite)
    );
}

#[test]
fn s04_and_s09_keep_damage_from_riding_on_a_gain() {
    for (protected, push, expected) in [
        (true, -99, Some(Code::ProtectedLoss)),
        (false, -99, Some(Code::VisibleLoss)),
        // Still in the top ten, but second.
        (true, -1, Some(Code::VisibleLoss)),
        (true, 1, None),
    ] {
        let validator = validator(json!([about_the_cat(protected)]));
        let edit = |w: &mut Words| {
            w.set_entry(0, &key(&validator, "new", "Oslo", 20));
            w.set_entry(1, &key(&validator, "pet", "cat", push));
        };
        assert_eq!(code(&validator, &Words::genesis(), edit), expected);
    }
}

#[test]
fn s02_and_s03_weigh_the_gain() {
    let base = validator(json!([about_the_cat(false)]));
    let gain = |w: &mut Words| w.set_entry(0, &key(&base, "new", "Oslo", 20));
    assert_eq!(code(&base.clone().with_threshold(369_069), &Words::genesis(), gain), None);
    assert_eq!(
        code(&base.clone().with_threshold(369_070), &Words::genesis(), gain),
        Some(Code::NoGain)
    );

    // Two hidden probes want opposite things, and the shard holds one of them.
    let torn = json!([{"id": "x", "query": "Oslo", "relevant": ["new"]}, {"id": "y", "query": "Oslo", "relevant": ["old"]}]);
    let validator = Validator::new(
        Rules::RecallV1,
        base.corpus().clone(),
        Some(probes(torn)),
        Some(probes(json!([about_the_cat(false)]))),
    )
    .unwrap();
    let shards = (0..).map(|n| Shard::new(ShardId::new([n; 16]), 1.try_into().unwrap()));
    let draw = shards.map(|shard| validator.draw(&shard)).find(|draw| draw.contains(0));
    let writes = Vec::from_iter(Words::genesis().changes_to(&edited(Words::genesis(), gain)));
    let verdict = validator
        .judge(State::genesis())
        .verdict(&Patch::new(State::genesis().root(), &writes).unwrap(), draw.as_ref());
    assert_eq!(
        (verdict.code(), verdict.effect().unwrap().delta_ppm),
        (Some(Code::ShardOnlyGain), 369_070)
    );
}

/// The score from the reader's plain answers, in floating point.
fn plain_ppm(reader: &Reader, probes: &Probes) -> f64 {
    let value = |probe: &slotwise_corpus::Probe| {
        let mut request = Request::new(probe.query());
        request.scope = probe.scope();
        let hits = reader.search(&request);
        let right: Vec<bool> =
            hits.iter().map(|hit| probe.relevant().any(|r| r.0 == hit.memory.id())).collect();
        // These probes have one answer each.
        let ndcg = right
            .iter()
            .position(|&right| right)
            .map_or(0.0, |rank| 1.0 / (rank as f64 + 2.0).log2());
        let wrong =
            hits.iter().take(3).any(|hit| probe.forbidden().any(|id| id == hit.memory.id()));
        let clean = f64::from(right.first() == Some(&true) && !wrong);
        if probe.forbidden().next().is_some() { (ndcg + clean) / 2.0 } else { ndcg }
    };
    let mean = |family| {
        let values: Vec<f64> =
            probes.as_slice().iter().filter(|p| p.family() == family).map(value).collect();
        values.iter().sum::<f64>() / values.len() as f64
    };
    1e6 * Family::ALL.map(mean).iter().sum::<f64>() / 3.0
}

const WORDS: [&str; 7] = ["pear", "plum", "fig", "lime", "kiwi", "date", "sloe"];
/// The memories that patches and probes name. They lie in both scopes, in threads of five.
const NAMED: u8 = 20;

/// Memories in two scopes, the first of which takes the pruned search if there are many, and a
/// probe for each of the named ones.
fn orchard(count: usize, seed: u64) -> (Corpus, Arc<Probes>) {
    let word = |n: usize, at: usize| {
        WORDS[usize::from(slotwise_shards::percentile(&seed.to_le_bytes(), &format!("{n} {at}")))
            % 7]
    };
    let scope = |n: usize| if (10..25).contains(&n) { "small" } else { "large" };
    let memory = |n: usize| {
        // Past the named ones most memories match no query, or nothing named would ever rank.
        let words = (0..1 + n % 4).filter(|_| n < 30 || n.is_multiple_of(97)).map(|at| word(n, at));
        let text = format!("w{} {}", n % 300, Vec::from_iter(words).join(" "));
        json!({"id": format!("m{n}"), "text": text, "scope": scope(n), "thread": n / 5, "position": n, "epoch": n % 9})
    };
    let probe = |n: usize| {
        let query = format!("{} {}", word(n, 0), word(n, 9));
        let rival = format!("m{}", n ^ 1);
        json!({
            "id": format!("q{n}"), "query": query, "scope": scope(n), "family": Family::ALL[n % 3],
            "relevant": [format!("m{n}")], "forbidden": Vec::from_iter(n.is_multiple_of(2).then_some(rival)),
        })
    };
    let corpus = Corpus::parse(Value::from_iter((0..count).map(memory)).to_string()).unwrap();
    (corpus, probes((0..NAMED.into()).map(probe).collect()))
}

const KINDS: [&str; 7] = ["slot", "key", "relation", "span", "token", "bridge", "settings"];

fn write(validator: &Validator, words: &mut Words, kind: &str, [a, b, c]: [u8; 3]) {
    let id = format!("m{}", a % NAMED);
    let place = usize::from(b % 4);
    let word = WORDS[usize::from(b % 7)];
    let codebook = |entry_type, code, data| CodebookEntry { code, entry_type, active: true, data };
    match kind {
        "slot" => {
            let stale = c % 3 == 0;
            let revoked = c % 11 == 0;
            let mut entry = MemorySlot { stale, revoked, ..slot(validator.corpus(), &id) };
            let member = member_cell(MemoryId::of(&format!("m{}", c % NAMED))) * u32::from(a % 2);
            entry.payload[0] =
                Word::from_cells([(i32::from(c) - 128).cast_unsigned(), member, 0, 0, 0, 0, 0, 0]);
            words.set_entry(place, &entry);
        }
        "key" => words.set_entry(place, &key(validator, &id, word, c.cast_signed())),
        "relation" => {
            let [source, target, relation_type] = [a % 4, c % 4, 1 + b % 3].map(u16::from);
            words.set_entry(place, &Relation { source, target, relation_type, weight: 256 });
        }
        "span" => {
            let slot = u16::from(a % 4);
            let valid_until = u64::from(c % 10);
            words.set_entry(
                place,
                &TemporalEntry { slot, valid_from: 1, valid_until, ..Default::default() },
            );
        }
        "token" => words.set_entry(place, &codebook(2, 0, cell(validator, word, c.cast_signed()))),
        "bridge" => {
            let [from, to] = [word, WORDS[usize::from(a % 7)]]
                .map(|w| cell(validator, w, c.cast_signed()).cells()[0]);
            words.set_entry(
                4 + place,
                &codebook(1, BRIDGES, Word::from_cells([from, to, 0, 0, 0, 0, 0, 0])),
            );
        }
        _ => {
            let [length, recency, floor] = [a.into(), i32::from(b) - 128, (c / 2).into()];
            let settings =
                Settings { carry: [a / 2, b, c, 0].map(i32::from), length, recency, floor };
            words.set_entry(9, &codebook(1, 1, settings.word()));
        }
    }
}

#[test]
fn incremental_scores_equal_plain_ones() {
    let moved = std::cell::RefCell::new(std::collections::BTreeSet::new());
    let steps = vec((0..KINDS.len(), any::<[u8; 3]>()), 1..30);
    proptest!(ProptestConfig::with_cases(32), |(seed: u64, large: bool, steps in steps)| {
        let (corpus, probes) = orchard(if large { 2200 } else { 60 }, seed);
        let validator = Validator::new(Rules::RecallV1, corpus,Some(probes.clone()), None)?;
        let draw = validator.draw(&Shard::new(ShardId::default(), 2.try_into()?));
        let library = Library::new(validator.corpus().memories().clone());
        // Relations and spans need slots to point at.
        let start = edited(Words::genesis(), |w| (0..4).for_each(|n| w.set_entry(n, &slot(validator.corpus(), &format!("m{}", 2 * n)))));
        let mut judge = validator.judge(State::new(start));
        for (kind, values) in steps {
            let next = edited(judge.state().words().clone(), |w| write(&validator, w, KINDS[kind], values));
            let Ok(patch) = Patch::new(judge.state().root(), &Vec::from_iter(judge.state().words().changes_to(&next))) else { continue };
            let [whole, drawn] = [None, Some(&draw)].map(|draw| judge.verdict(&patch, draw).effect().unwrap().candidate_ppm);
            prop_assert_eq!([whole, drawn], [None, Some(&draw)].map(|draw| validator.score(&next, draw).ppm()));
            prop_assert!((whole as f64 - plain_ppm(&Reader::new(library.clone(), &next, &[]), &probes)).abs() < 0.51);
            moved.borrow_mut().extend((whole != judge.score_ppm(None)).then_some(KINDS[kind]));
            judge.apply(&patch)?;
        }
    });
    assert_eq!(moved.into_inner(), KINDS.into(), "a kind that moves no score is not tested");
}
