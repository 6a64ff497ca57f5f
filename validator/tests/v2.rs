//! Harm that rides on a gain under the ranker's rules, and the incremental score against a plain one.
#![allow(clippy::unwrap_used)]

use proptest::{collection::vec, prelude::*};
use serde_json::{Value, json};
use slotwise_corpus::{Corpus, Probes};
use slotwise_reader::cells::{member_cell, term_cell};
use slotwise_reader::v2::layout::{Bridge, KeyWord, Part, Tree, from_halves, halves};
use slotwise_reader::v2::{Cue, Feature, hash_of_word};
use slotwise_reader::v2::{LinkWeights, RECALL_V2, RECALL_V3, RankerSpec};
use slotwise_state::*;
use slotwise_validator::{Judge, Rules, Validator};

fn validator(memories: &Value, hidden: &Value, visible: &Value) -> Validator {
    under(Rules::RecallV2, memories, hidden, visible)
}

fn under(rules: Rules, memories: &Value, hidden: &Value, visible: &Value) -> Validator {
    let probes = |list: &Value| Some(Probes::parse(list.to_string()).unwrap().into());
    let corpus = Corpus::parse(memories.to_string()).unwrap();
    Validator::new(rules, corpus, probes(hidden), probes(visible)).unwrap()
}

fn cell(id: &str) -> u32 {
    member_cell(MemoryId::of(id))
}

fn cells(given: &[u32]) -> Word {
    Word::from_cells(std::array::from_fn(|at| given.get(at).copied().unwrap_or(0)))
}

fn key(id: &str, weight: u8, words: &[&str]) -> Word {
    let mut terms = Vec::from_iter(words.iter().map(|word| hash_of_word(word)));
    terms.sort_unstable();
    KeyWord { cell: cell(id), weight, terms }.word()
}

fn bridge(from: &str, to: &str, weight: u8) -> Word {
    Bridge { from: hash_of_word(from), to: hash_of_word(to), weight }.word()
}

fn last(part: Part) -> usize {
    RECALL_V2.words(part).last().unwrap()
}

fn weight(feature: Feature, value: i16) -> (usize, Word) {
    let at = RECALL_V2.words(Part::Weights).nth(feature as usize / 16).unwrap();
    let mut weights = halves(RECALL_V2.starter()[at]);
    weights[feature as usize % 16] = value;
    (at, from_halves(&weights))
}

/// It gives this leaf to the memories of a period that the query names.
fn tree(leaf: i8) -> Word {
    Tree {
        splits: [(Feature::Period as u16, 1); 4],
        leaves: std::array::from_fn(|at| leaf * i8::from(at > 0)),
    }
    .word()
}

/// Word 2 holds the stale members.
const MEMBERS: usize = 34;

/// The code for a patch that marks `old`, which gains, and carries these words too.
fn code(riding: &[(usize, Word)]) -> Option<Code> {
    code_under(Rules::RecallV2, riding)
}

fn code_under(rules: Rules, riding: &[(usize, Word)]) -> Option<Code> {
    let memories = json!([
        {"id": "old", "text": "Ann runs Oslo", "epoch": 1}, {"id": "new", "text": "Oslo has had Bo in charge since May", "epoch": 5},
        {"id": "drug", "text": "Priya reacts badly to penicillin"}, {"id": "sled", "text": "The snowmobile needs fuel"},
        {"id": "gone", "text": "The snowmobile is red"},
    ]);
    let stale = |query| json!({"id": "o", "query": query, "family": "temporal", "relevant": ["new"], "forbidden": ["old"]});
    let visible = json!([stale("Who runs Oslo?"), {"id": "s", "query": "What fuel does the snowmobile need?", "relevant": ["sled"]}]);
    let mut words = rules.ranker().unwrap().starter();
    words.set_entry(0, &MemorySlot { stale: true, ..Default::default() });
    words[MEMBERS + 1] = cells(&[cell("gone")]);
    let judge = under(rules, &memories, &json!([stale("Oslo")]), &visible).judge(State::new(words));
    let writes = [&[(MEMBERS, cells(&[cell("old")]))], riding].concat();
    judge.verdict(&Patch::new(judge.state().root(), &writes).unwrap(), None).code()
}

#[test]
fn harm_cannot_ride_on_a_gain() {
    assert_eq!(code(&[]), None);
    for (harm, word) in [
        ("burying", (MEMBERS + 2, cells(&[cell("drug")]))),
        ("muting", (last(Part::Tokens), cells(&[term_cell(hash_of_word("penicillin"), 8)]))),
        ("muting wholly", (last(Part::Tokens), cells(&[term_cell(hash_of_word("fuel"), 0)]))),
        ("hijacking", (last(Part::Keys), key("sled", 255, &["penicillin"]))),
        ("hijacking by a slight word", (last(Part::Keys), key("sled", 255, &["what"]))),
        ("a bridge to one answer", (last(Part::Bridges), bridge("fuel", "snowmobile", 1))),
        ("shouting a word", (last(Part::Tokens), cells(&[term_cell(hash_of_word("fuel"), 255)]))),
        ("an unexercised weight", weight(Feature::Period, -2048)),
        ("a weight for what every candidate has", weight(Feature::BestCover, 1)),
        (
            "a tree that lifts every candidate",
            (
                last(Part::Trees),
                Tree {
                    splits: [(Feature::Match as u16, 0); 4],
                    leaves: std::array::from_fn(|at| i8::from(at == 15)),
                }
                .word(),
            ),
        ),
        ("an unexercised floor", (last(Part::Floor), from_halves(&[1024]))),
        ("an unexercised leaf", (last(Part::Trees), tree(-1))),
        ("clearing a mark", (MEMBERS + 1, Word::ZERO)),
        ("using up room", (MEMBERS + 2, cells(&[cell("gone")]))),
    ] {
        assert_eq!(code(&[word]), Some(Code::Unsound), "{harm}");
    }
    let mut raised = Words::zero();
    raised.set_entry(1, &MemorySlot { valid: true, domain: 257, ..Default::default() });
    assert_eq!(code(&[(40, raised[40]), (42, cells(&[cell("sled")]))]), Some(Code::Unsound));
    assert_eq!(code(&[(last(Part::Trees), tree(0))]), Some(Code::IdleWord));
    assert_eq!(
        code(&[(last(Part::Keys), key("sled", 255, &["fuel", "snowmobile", "need"]))]),
        Some(Code::IdleWord)
    );
}

#[test]
fn nor_can_what_recall_v3_forbids() {
    let code = |riding: &[(usize, Word)]| code_under(Rules::RecallV3, riding);
    assert_eq!(code(&[]), None);
    let link = RECALL_V3.words(Part::Link).last().unwrap();
    let starters = LinkWeights::read(RECALL_V3.starter()[link]);
    let cues = RECALL_V3.words(Part::Cues).last().unwrap();
    for (harm, word) in [
        ("doubting nothing", (link, LinkWeights { doubt: 0, ..starters }.word())),
        ("an unexercised link", (link, LinkWeights { weights: [2048; 15], ..starters }.word())),
        ("an unexercised cue", (cues, cells(&[term_cell(hash_of_word("penicillin"), 1)]))),
        ("a cue for queries", (cues, cells(&[term_cell(hash_of_word("the"), Cue::Past.bit())]))),
        ("a key of half a question", (last(Part::Keys), key("sled", 255, &["fuel"]))),
    ] {
        assert_eq!(code(&[word]), Some(Code::Unsound), "{harm}");
    }
    let mut raising = Words::zero();
    raising.set_entry(1, &MemorySlot { valid: true, domain: 1, ..Default::default() });
    assert_eq!(code(&[(40, raising[40])]), Some(Code::IdleWord));
}

#[test]
fn a_gain_that_makes_memories_unfindable_is_refused() {
    let long = |n| json!({"id": format!("long{n}"), "text": format!("The crate of spare parts for the pump is on shelf {n}")});
    let memories =
        Value::from_iter((0..5).map(long).chain([json!({"id": "short", "text": "pump"})]));
    let probes = Value::from_iter(
        (0..70).map(|n| json!({"id": format!("p{n}"), "query": "pump", "relevant": ["long0"]})),
    );
    let judge = validator(&memories, &probes, &probes).judge(State::new(RECALL_V2.starter()));
    let patch = Patch::new(judge.state().root(), &[weight(Feature::Length, 2048)]).unwrap();
    let verdict = judge.verdict(&patch, None);
    assert!(verdict.effect().unwrap().delta_ppm > 0);
    assert_eq!(verdict.code(), Some(Code::Unfindable));
}

#[test]
fn a_key_may_be_no_stronger_than_its_question_needs() {
    let memories = json!([{"id": "a", "text": "The hut code is 12"}, {"id": "b", "text": "The code of the hut on the hill is 34"}]);
    let probes = json!([{"id": "p", "query": "hut code", "relevant": ["b"]}]);
    let judge = validator(&memories, &probes, &probes).judge(State::new(RECALL_V2.starter()));
    let accepts = |weight: &u8| {
        let writes = [(last(Part::Keys), key("b", *weight, &["hut", "code"]))];
        judge.verdict(&Patch::new(judge.state().root(), &writes).unwrap(), None).accepted()
    };
    let accepted = Vec::from_iter((1..=255).filter(accepts));
    assert_eq!(accepted, Vec::from_iter(accepted[0]..2 * accepted[0]));
}

#[test]
fn a_bridge_that_several_answers_bear_out_answers_a_question_that_none_asked() {
    let towns = Vec::from_iter((0..30).map(|n| format!("town{n}")));
    let memories = Value::from_iter(towns.iter().flat_map(|town| {
        ["baker", "mayor"].map(
            |job| json!({"id": format!("{job}-{town}"), "text": format!("The {job} of {town}")}),
        )
    }));
    let ask = |town: &String| json!({"id": town, "query": format!("boss {town}"), "relevant": [format!("mayor-{town}")]});
    let [hidden, visible] =
        [&towns[20..], &towns[..20]].map(|towns| Value::from_iter(towns.iter().map(ask)));
    let judge = validator(&memories, &hidden, &visible).judge(State::new(RECALL_V2.starter()));
    let verdict = |weight| {
        let writes = [(last(Part::Bridges), bridge("boss", "mayor", weight))];
        judge.verdict(&Patch::new(judge.state().root(), &writes).unwrap(), None)
    };
    let accepted = Vec::from_iter((1..=96).filter(|&weight| verdict(weight).accepted()));
    assert_eq!(accepted, Vec::from_iter(accepted[0]..2 * accepted[0]));
    assert_eq!(verdict(accepted[0]).effect().unwrap().candidate_ppm, 1_000_000);
    assert_eq!(
        [96, 97].map(|weight| verdict(weight).code()),
        [Some(Code::IdleWord), Some(Code::Unsound)]
    );
}

/// Some probes want the short memory of a yard, which their vectors tell; the rest want the long one.
fn yards(wanting_the_short: usize) -> Judge {
    let vector = |n: usize| Vec::from_iter((0..81).map(|at| i8::from(at == n)));
    let memories = Value::from_iter((0..40).flat_map(|n| {
        [("gate", "", n), ("shed", " by the old stone wall", 40 + n)].map(|(kind, more, lean)| {
            json!({"id": format!("{kind}{n}"), "text": format!("{kind} yard{n}{more}"), "vector": vector(lean)})
        })
    }));
    let probe = |n: usize| {
        let (kind, lean) = if n < wanting_the_short { ("gate", n) } else { ("shed", 80) };
        json!({"id": format!("p{n}"), "query": format!("yard{n}"), "vector": vector(lean), "relevant": [format!("{kind}{n}")]})
    };
    let probes = Value::from_iter((0..40).map(probe));
    validator(&memories, &probes, &probes).judge(State::new(RECALL_V2.starter()))
}

#[test]
fn a_gain_that_spoils_questions_without_a_vector_is_refused() {
    let code = |judge: Judge| {
        let patch = Patch::new(judge.state().root(), &[weight(Feature::Length, 400)]).unwrap();
        let verdict = judge.verdict(&patch, None);
        (verdict.effect().unwrap().delta_ppm > 0, verdict.code())
    };
    assert_eq!([10, 35].map(yards).map(code), [(true, None), (true, Some(Code::VariantLoss))]);
}

#[test]
fn the_floor_cannot_silence_a_memory_that_holds_the_whole_question() {
    let judge = yards(0);
    let at = last(Part::Floor);
    let code = |together| {
        let floor = from_halves(&[together, 300, halves(RECALL_V2.starter()[at])[2]]);
        judge.verdict(&Patch::new(judge.state().root(), &[(at, floor)]).unwrap(), None).code()
    };
    assert_eq!([300, 301].map(code), [Some(Code::IdleWord), Some(Code::Unsound)]);
}

const WORDS: [&str; 6] = ["ant", "bee", "cow", "dog", "elk", "the"];
const MEMORIES: usize = 120;

/// A write of any kind, whether or not the gates would pass it.
fn write(spec: &RankerSpec, (kind, a, b, bytes): (u8, usize, usize, [u8; 32])) -> (usize, Word) {
    let id = format!("m{a}");
    let word = WORDS[b % WORDS.len()];
    let within = |part: Part| spec.words(part).nth(b % spec.words(part).len()).unwrap();
    let slot = MemorySlot {
        valid: true,
        stale: a % 3 == 0,
        revoked: a % 7 == 0,
        domain: 9 * a as u32,
        ..Default::default()
    };
    let mut words = Words::zero();
    words.set_entry(0, &slot);
    match kind {
        0 => (within(Part::Weights), Word::new(bytes)),
        1 => (within(Part::Floor), from_halves(&[9 * a as i16, 300])),
        2 if spec.words(Part::Link).len() == 0 => {
            (spec.words(Part::Direction).next().unwrap(), Word::new(bytes))
        }
        2 if a % 2 == 0 => (within(Part::Link), Word::new(bytes)),
        2 => (within(Part::Cues), cells(&[term_cell(hash_of_word(word), bytes[0])])),
        3 => (
            within(Part::Trees),
            Tree {
                splits: [((a % 64) as u16, 200); 4],
                leaves: std::array::from_fn(|at| bytes[at].cast_signed()),
            }
            .word(),
        ),
        4 => (last(Part::Keys) - b % 2, key(&id, bytes[0], &[word])),
        5 => (last(Part::Tokens), cells(&[term_cell(hash_of_word(word), bytes[0])])),
        7 => (last(Part::Bridges) - a % 2, bridge(word, WORDS[a % WORDS.len()], bytes[0])),
        6 => (32 + 8 * (b % 2), words[32]),
        _ => (MEMBERS + 8 * (b % 2), cells(&[cell(&id), cell(&format!("m{b}"))])),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: prop::test_runner::RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_incremental_score_is_the_plain_one(
        texts in vec((vec(0..6usize, 1..6), vec(-9..9i8, 4)), MEMORIES),
        writes in vec((0..11u8, 0..MEMORIES, 0..MEMORIES, any::<[u8; 32]>()), 24),
        rules in prop::sample::select(&[Rules::RecallV2, Rules::RecallV3][..]),
    ) {
        let spec = rules.ranker().unwrap();
        let text = |n: usize| Vec::from_iter(texts[n].0.iter().map(|&word| WORDS[word])).join(" ");
        // Some are long enough to be matched by passage.
        let padded = |n: usize| text(n) + &" pad".repeat(if n % 8 == 5 { 300 } else { 0 });
        let memory = |n| json!({"id": format!("m{n}"), "text": padded(n), "vector": texts[n].1, "thread": n / 7, "epoch": n % 3});
        let labels = |n: usize| {
            let answers = (n..MEMORIES).step_by(4).map(|n| (format!("m{n}"), json!(1)));
            let ignored = n.is_multiple_of(2).then(|| (format!("m{}", n + 2), json!("ignore")));
            Value::from_iter(answers.chain(ignored))
        };
        let probe = |n| json!({"id": format!("p{n}"), "query": text(n), "vector": texts[n + 1].1,
            "relevant": labels(n), "forbidden": [format!("m{}", n + 1)]});
        let probes = Value::from_iter((0..20).map(probe));
        let validator = under(rules, &Value::from_iter((0..MEMORIES).map(memory)), &probes, &probes);
        let mut judge = validator.judge(State::new(spec.starter()));
        for write in writes.into_iter().map(|drawn| write(spec, drawn)) {
            _ = judge.apply(&Patch::new(judge.state().root(), &[write]).unwrap());
            prop_assert_eq!(judge.score_ppm(None), validator.score(judge.state().words(), None).ppm());
        }
    }
}
