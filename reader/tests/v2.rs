//! Reading through `starter`, and the ranker's index.
#![allow(clippy::unwrap_used)]

use proptest::{collection::vec, prelude::*};
use serde_json::{Value, json};
use slotwise_corpus::Corpus;
use slotwise_reader::v2::{BoundRanker, Feature, RankIndex};
use slotwise_reader::{
    Library, Reader, Request,
    v2::{Asking, RECALL_V2, RECALL_V3},
};

fn reader(records: impl IntoIterator<Item = Value>) -> Reader {
    let corpus = Corpus::parse(Value::from_iter(records).to_string()).unwrap();
    Reader::try_new(Library::new(corpus.memories().clone()), &RECALL_V2.starter(), &[]).unwrap()
}

fn found(texts: &[&str], query: &str) -> Vec<String> {
    let records =
        (0..).zip(texts).map(|(n, text)| json!({"id": format!("m{n}"), "text": text, "epoch": n}));
    reader(records)
        .search(&Request::new(query))
        .iter()
        .map(|hit| hit.memory.text().to_owned())
        .collect()
}

#[test]
fn the_starter_finds_what_people_type() {
    for (query, wanted, rival) in [
        ("京都", "来月は京都へ出張する予定です", "都の北京"),
        ("retry limit", "We raised uploadRetryLimit last spring", "The speed limit"),
        ("wifi", "The guest Wi-Fi is off at night", "Hi-fi"),
        ("2.4.1", "The fix is in version 2.4.1 of the app", "1.4.2"),
        ("C#", "The billing tool was written in C#", "Vitamin C"),
        ("48000", "The roof will cost 48,000 crowns", "48 crowns"),
        ("passprot", "The passport is in the blue drawer", "The port"),
        ("🐢", "Nilo named his 🐢 Pebble", "Nilo has a 🐈"),
        ("children", "Her child starts school in May", "A chill"),
    ] {
        assert_eq!(found(&[wanted, rival, "Bins go out on Monday"], query)[0], wanted);
    }
}

#[test]
fn copies_take_one_place_and_facts_of_one_shape_all_come_back() {
    let facts =
        ["Tove is allergic to soy", "Tove is allergic to latex", "Tove is allergic to bees"];
    let mut texts = vec![facts[0]; 4];
    texts.extend([facts[1], facts[2], "Tove plays the tuba", "The boiler is new"]);
    let mut first = found(&texts, "What is Tove allergic to?")[..3].to_vec();
    first.sort();
    assert_eq!(first, [facts[2], facts[1], facts[0]]);
}

fn records() -> impl Strategy<Value = Vec<Value>> {
    let words = vec(prop::sample::select(&["ant", "bee", "cow", "dog", "the", "elk?"][..]), 1..5);
    vec((words, 0..3u8, 0..4u8, 0..3u8, vec(-9..9i8, 3)), 1..60).prop_map(|all| {
        let record = |(n, (words, epoch, thread, position, vector)): (usize, (Vec<&str>, u8, u8, u8, _))| {
            let thread = (thread > 0).then_some(thread);
            json!({"id": format!("m{n}"), "text": words.join(" "), "epoch": epoch, "thread": thread, "position": position, "vector": vector})
        };
        all.into_iter().enumerate().map(record).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: prop::test_runner::RngSeed::Fixed(2), failure_persistence: None, ..Default::default() })]

    #[test]
    fn memories_added_one_at_a_time_in_any_order_rank_as_all_at_once(records in records(), turn in 0..60usize, is_v3: bool) {
        let spec = if is_v3 { &RECALL_V3 } else { &RECALL_V2 };
        let corpus = Corpus::parse(json!(records).to_string()).unwrap();
        let (memories, mut grown) = (corpus.memories(), RankIndex::default());
        for memory in memories.iter().rev().cycle().skip(turn).take(memories.len()) {
            grown.push(memory).unwrap();
        }
        let [whole, grown] = [RankIndex::new(memories).unwrap(), grown].map(|index| {
            let bound = BoundRanker::new(spec, index.into(), &spec.starter(), &[]);
            let ranked = bound.reading().rank(&bound.index.query(bound.spec(), Asking { vector: Some(&[3, -1, 2]), ..Asking::new("the cow dog", "") }));
            let result = |row: usize| (bound.index.id(ranked.found.numbers[row] as usize).to_owned(), ranked.scores[row]);
            Vec::from_iter((0..ranked.scores.len()).map(result))
        });
        prop_assert!(!whole.is_empty());
        prop_assert_eq!(whole, grown);
    }

    #[test]
    fn an_index_that_lost_memories_ranks_as_one_that_never_had_them(mut records in records(), going in vec(0..3u8, 60), is_v3: bool) {
        let spec = if is_v3 { &RECALL_V3 } else { &RECALL_V2 };
        for (n, record) in records.iter_mut().enumerate().filter(|(n, _)| n % 3 == 0) {
            record["text"] = format!("{} zebra{}", record["text"].as_str().unwrap(), char::from(b'a' + n as u8 % 5)).into();
            record["time"] = format!("2031-04-{:02}", 1 + n % 7).into();
        }
        let corpus = Corpus::parse(json!(records).to_string()).unwrap();
        let (mut shrunk, mut plain) = (RankIndex::default(), RankIndex::default());
        for (number, memory) in corpus.memories().iter().enumerate() {
            shrunk.push(memory).unwrap();
            // Each of those that go does so once the next has come, so adding follows removing.
            if number > 1 && going[number - 1] == 0 {
                prop_assert!(shrunk.remove(&[number - 1]));
            }
            if number == 0 || going[number] != 0 || number + 1 == records.len() {
                plain.push(memory).unwrap();
            }
        }
        let [shrunk, plain] = [shrunk, plain].map(|index| {
            let bound = BoundRanker::new(spec, index.into(), &spec.starter(), &[]);
            ["the cow dog", "zebraa elk on 2 April 2031"].map(|text| {
                let ranked = bound.reading().rank(&bound.index.query(spec, Asking { vector: Some(&[3, -1, 2]), ..Asking::new(text, "") }));
                let result = |row: usize| (bound.index.id(ranked.found.numbers[row] as usize).to_owned(), ranked.scores[row]);
                Vec::from_iter((0..ranked.scores.len()).map(result))
            })
        });
        prop_assert_eq!(shrunk, plain);
    }

    #[test]
    fn restatement_is_what_comparing_every_pair_gives(records in records()) {
        let corpus = Corpus::parse(json!(records).to_string()).unwrap();
        let bound = BoundRanker::new(&RECALL_V2, RankIndex::new(corpus.memories()).unwrap().into(), &RECALL_V2.starter(), &[]);
        let found = bound.reading().gather(&bound.index.query(bound.spec(), Asking::new("the cow ant", "")));
        let candidates = Vec::from_iter(found.numbers.iter().map(|&number| &corpus.memories()[number as usize]));
        for (row, old) in candidates.iter().enumerate() {
            let telling = Vec::from_iter(["cow", "ant"].into_iter().filter(|term| old.text().contains(term)));
            let newer = candidates.iter().filter(|new| new.epoch() > old.epoch() && !telling.is_empty());
            let openings = newer.filter(|new| telling.iter().all(|term| new.text().contains(term))).map(|new| {
                let pairs = || old.text().split(' ').zip(new.text().split(' '));
                1024 * pairs().take_while(|(a, b)| a == b).count() / pairs().count()
            });
            let plain = openings.filter(|&opening| opening >= 512).max().unwrap_or(0);
            prop_assert_eq!(found.get(Feature::Restated, row) as usize, plain);
        }
    }

    #[test]
    fn reasons_add_up_and_the_newest_epoch_reads_as_today(records in records()) {
        let (reader, mut request) = (reader(records), Request::new("ant elk"));
        request.vector = Some(&[1, 2, -3]);
        let today = reader.recall(&request);
        for hit in &today {
            prop_assert_eq!(hit.reasons.iter().map(|reason| reason.effect).sum::<i64>(), hit.score as i64);
        }
        request.as_of = Some(reader.library().newest_epoch());
        prop_assert_eq!(reader.recall(&request), today);
    }
}

#[test]
fn another_version_of_the_ranker_is_one_spec() {
    use slotwise_reader::v2::layout::{Part, Tree, from_halves};
    use slotwise_reader::v2::{Bounds, Edition, Feature, FeatureSet, Places, RankerSpec};

    static NARROW: RankerSpec = RankerSpec {
        name: "narrow",
        features: FeatureSet::up_to(Feature::Match).with(Feature::Cover),
        tree_features: FeatureSet::up_to(Feature::Match),
        edition: Edition::V2,
        places: Places {
            weights: 0..3,
            floor: 3..4,
            direction: 0..0,
            link: 0..0,
            cues: 0..0,
            trees: 16..112,
        },
        starter: "",
        bounds: Bounds { max_weight: 64, min_token: 8, max_raise: 0, max_raising_slots: 0 },
    };
    let mut words = NARROW.starter();
    assert_eq!(RankerSpec::named_by(&words), None);
    words[NARROW.words(Part::Weights).next().unwrap()] = from_halves(&[500, 500, 32]);
    let tree = Tree { splits: [(Feature::Cover as u16, 1); 4], leaves: [1; 16] };
    words[NARROW.words(Part::Trees).next().unwrap()] = tree.word();

    let corpus = Corpus::parse(r#"{"id":"a","text":"kite"}"#).unwrap();
    let index = std::sync::Arc::new(RankIndex::new(corpus.memories()).unwrap());
    let [wide, narrow] =
        [&RECALL_V2, &NARROW].map(|spec| BoundRanker::new(spec, index.clone(), &words, &[]));
    assert_eq!(
        (&wide.ranker.weights[..3], wide.ranker.trees[0]),
        (&[500, 500, 32][..], Some(tree))
    );
    assert_eq!((&narrow.ranker.weights[..3], narrow.ranker.trees[0]), (&[64, 0, 32][..], None));
    let ranked = narrow.reading().rank(&index.query(&NARROW, Asking::new("kite", "")));
    let value = |feature| ranked.found.get(feature, 0);
    assert_eq!(ranked.scores, [64 * value(Feature::Match) + 32 * value(Feature::Cover)]);
}
