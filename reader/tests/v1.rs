//! The effect of each region, and what must hold through any state.
#![allow(clippy::unwrap_used)]

use proptest::{collection::vec, prelude::*};
use serde_json::json;
use slotwise_corpus::Corpus;
use slotwise_reader::cells::{member_cell, term_cell};
use slotwise_reader::v1::{Scoring, Settings, Strategy as Search};
use slotwise_reader::*;
use slotwise_state::*;
use std::sync::Arc;

fn library(records: impl IntoIterator<Item = serde_json::Value>) -> Arc<Library> {
    let text: String = records.into_iter().map(|record| record.to_string()).collect();
    Library::new(Corpus::parse(text).unwrap().memories().clone())
}

fn slot(library: &Library, number: usize) -> MemorySlot {
    let memory = &library.memories()[number];
    let id = MemoryId::of(memory.id());
    let checksum = Checksum::of(memory.text());
    MemorySlot { id, checksum, corpus_epoch: memory.epoch(), valid: true, ..Default::default() }
}

fn cell(library: &Library, word: &str, weight: i8) -> u32 {
    term_cell(library.index().query(word, "").terms[0].hash, weight.cast_unsigned())
}

fn data(cells: &[u32]) -> Word {
    Word::from_cells(std::array::from_fn(|at| cells.get(at).copied().unwrap_or(0)))
}

fn key(library: &Library, number: usize, cells: &[u32]) -> Key {
    let mut key =
        Key { id: KeyId::of(library.memories()[number].id()), active: true, ..Default::default() };
    key.vector[0] = data(cells);
    key
}

fn codebook(entry_type: u16, code: u16, data: Word) -> CodebookEntry {
    CodebookEntry { code, entry_type, active: true, data }
}

fn office() -> Arc<Library> {
    library([
        json!({"id": "a", "text": "Ann runs the Oslo office", "epoch": 1}),
        json!({"id": "b", "text": "Bo took over in Norway", "epoch": 5, "thread": "t", "position": 0}),
        json!({"id": "c", "text": "Cy runs the Lima office", "epoch": 3}),
        json!({"id": "d", "text": "Congratulations", "epoch": 9, "thread": "t", "position": 1}),
    ])
}

/// The ids returned, with a star on each stale one.
fn ask(words: &Words, query: &str, history: bool, as_of: Option<u64>) -> String {
    let reader = Reader::new(office(), words, &[]);
    let mut request = Request::new(query);
    request.history = history;
    request.as_of = as_of;
    let shown =
        |hit: &Hit| hit.memory.id().to_owned() + if hit.status == Status::Stale { "*" } else { "" };
    reader.search(&request).iter().map(shown).collect()
}

fn with<E: Entry>(mut words: Words, number: usize, entry: E) -> Words {
    words.set_entry(number, &entry);
    words
}

#[test]
fn stale_marks_expiry_and_spans_decide_what_each_epoch_sees() {
    let library = office();
    let genesis = Words::genesis();
    let query = "Oslo office";
    assert_eq!(
        [ask(&genesis, query, false, None), ask(&genesis, query, false, Some(2))],
        ["ac", "a"]
    );
    let stale = with(genesis.clone(), 0, MemorySlot { stale: true, ..slot(&library, 0) });
    assert_eq!([ask(&stale, query, false, None), ask(&stale, query, true, None)], ["c", "a*c"]);
    assert_eq!(ask(&stale, query, false, Some(6)), "a*c");
    let dated =
        with(stale, 0, TemporalEntry { valid_from: 1, valid_until: 4, ..Default::default() });
    assert_eq!([4, 5].map(|epoch| ask(&dated, query, false, Some(epoch))), ["a*c", "c"]);
    let expiring =
        |expiry_epoch| with(genesis.clone(), 0, MemorySlot { expiry_epoch, ..slot(&library, 0) });
    assert_eq!([8, 9].map(|epoch| ask(&expiring(epoch), query, false, None)), ["c", "ac"]);
}

#[test]
fn each_region_changes_the_answer() {
    let library = office();
    let genesis = Words::genesis();
    let now = |words: &Words, query| ask(words, query, false, None);
    // Equal scores: the newer comes first, until a weight says otherwise.
    assert_eq!(now(&genesis, "runs"), "ca");
    let mut heavy = slot(&library, 3);
    heavy.payload[0] = data(&[10, member_cell(MemoryId::of("a"))]);
    assert_eq!(now(&with(genesis.clone(), 0, heavy), "runs"), "ac");
    assert_eq!(
        now(&with(genesis.clone(), 0, key(&library, 1, &[cell(&library, "boss", 8)])), "boss"),
        "b"
    );
    assert_eq!(
        now(
            &with(genesis.clone(), 0, key(&library, 2, &[cell(&library, "Oslo", -99)])),
            "Oslo office"
        ),
        "a"
    );
    let muted = codebook(CodebookEntry::TOKEN, 0, data(&[cell(&library, "office", 0)]));
    assert_eq!(now(&with(genesis.clone(), 0, muted), "Oslo office"), "a");
    let bridge = data(&[cell(&library, "Peru", 0), cell(&library, "Lima", 64)]);
    assert_eq!(
        now(&with(genesis.clone(), 0, codebook(CodebookEntry::OPERATOR, 2, bridge)), "Peru"),
        "c"
    );

    let set = |settings: Settings| {
        with(genesis.clone(), 0, codebook(CodebookEntry::OPERATOR, 1, settings.word()))
    };
    assert_eq!(now(&set(Settings { carry: [0, 64, 0, 0], ..Default::default() }), "Norway"), "bd");
    assert_eq!(now(&set(Settings { recency: -64, ..Default::default() }), "runs"), "ac");
    assert_eq!(now(&genesis, "Norway congratulations"), "db");
    assert_eq!(
        now(&set(Settings { length: 300, ..Default::default() }), "Norway congratulations"),
        "bd"
    );
    let floored = set(Settings { floor: 128, ..Default::default() });
    assert_eq!([now(&floored, "Lima"), now(&floored, "Lima bean recipes")], ["c", ""]);

    let slots = with(with(genesis, 0, slot(&library, 0)), 1, slot(&library, 1));
    let linked = |relation_type| {
        with(slots.clone(), 0, Relation { source: 1, target: 0, relation_type, weight: 128 })
    };
    let both_ways = |kind| [now(&linked(kind), "Oslo"), now(&linked(kind), "Norway")];
    assert_eq!(both_ways(Relation::RELATES_TO), ["ab", "ba"]);
    assert_eq!(both_ways(Relation::SUPERSEDES), ["ab", "b"]);
    assert_eq!(both_ways(Relation::ROUTES_TO), ["a", "ba"]);
}

#[test]
fn an_unsound_slot_is_skipped_unless_it_revokes() {
    let wrong = MemorySlot { checksum: Checksum::of("other"), stale: true, ..slot(&office(), 0) };
    assert_eq!(ask(&with(Words::genesis(), 0, wrong), "Oslo", false, None), "a");
    assert_eq!(
        ask(&with(Words::genesis(), 0, MemorySlot { revoked: true, ..wrong }), "Oslo", true, None),
        ""
    );
}

const VOCABULARY: [&str; 8] = ["ash", "birch", "cedar", "elm", "fir", "oak", "pine", "yew"];
const MEMORIES: usize = 40;

/// Skewed, so that some words are rare and pruning has something to skip.
fn text() -> impl Strategy<Value = String> {
    vec((0..8usize, 0..8usize), 1..6)
        .prop_map(|words| words.iter().map(|w| format!("{} ", VOCABULARY[w.0.min(w.1)])).collect())
}

fn memories() -> impl Strategy<Value = Vec<serde_json::Value>> {
    vec((text(), 0..2u8, prop::option::of(0..2u8), 0..4u8), MEMORIES).prop_map(|all| {
        let record = |(n, (text, scope, thread, epoch))| json!({"id": format!("m{n:02}"), "text": text, "scope": scope, "thread": thread, "epoch": epoch});
        all.into_iter().enumerate().map(record).collect()
    })
}

/// Entries of every kind from raw choices, and the memories that they revoke.
fn state(library: &Library, choices: &[[u8; 6]]) -> (Words, Vec<usize>) {
    let mut words = Words::genesis();
    let mut revoked = Vec::new();
    for (place, &[kind, a, b, c, d, e]) in choices.iter().enumerate() {
        let number = usize::from(a) % MEMORIES;
        let other = usize::from(b) % MEMORIES;
        let term = |choice: u8, weight: u8| {
            cell(library, VOCABULARY[usize::from(choice % 8)], weight.cast_signed())
        };
        match if place < 6 { 0 } else { kind % 6 } {
            0 => {
                let mut entry =
                    MemorySlot { stale: c % 4 == 0, revoked: d % 4 == 0, ..slot(library, number) };
                let member = member_cell(MemoryId::of(library.memories()[other].id()));
                entry.payload[0] = data(&[(i32::from(e) - 100).cast_unsigned(), member]);
                revoked.extend([number, other].into_iter().filter(|_| entry.revoked));
                words.set_entry(place, &entry);
            }
            1 => words.set_entry(place, &key(library, number, &[term(b, c), term(d, e)])),
            2 => words.set_entry(place, &codebook(CodebookEntry::TOKEN, 0, data(&[term(b, c)]))),
            3 => words.set_entry(
                place,
                &codebook(CodebookEntry::OPERATOR, 2, data(&[term(b, 0), term(c, d)])),
            ),
            4 => {
                let carry = [a, b, c, d].map(|share| i32::from(share.saturating_sub(80)));
                let settings = Settings {
                    carry,
                    length: 4 * i32::from(e) - 500,
                    recency: i32::from(a) - 128,
                    floor: i32::from(b / 4),
                };
                words.set_entry(place, &codebook(CodebookEntry::OPERATOR, 1, settings.word()));
            }
            _ => {
                let [source, target, relation_type] = [a % 6, b % 6, 1 + c % 3].map(u16::from);
                words.set_entry(
                    place,
                    &Relation { source, target, relation_type, weight: d.into() },
                );
            }
        }
    }
    (words, revoked)
}

proptest! {
    #[test]
    fn the_fast_searches_equal_the_plain_one(
        records in memories(), choices in vec(any::<[u8; 6]>(), 0..30), query in text(),
        history: bool, k in 1..6usize, watched in vec(0..MEMORIES, 0..4),
    ) {
        let library = library(records);
        let reader = Reader::new(library.clone(), &state(&library, &choices).0, &[7]);
        let query = library.index().query(&query, "0");
        let slotwise_reader::Bound::V1(view) = reader.bound() else { unreachable!() };
        let scoring = Scoring::new(view, &query, history);
        let plain = scoring.top(k, Search::Plain);
        for (number, score) in scoring.top(MEMORIES, Search::Plain) {
            let ceilings = view.ceilings(number).into_iter().filter(|ceiling| query.has(ceiling.0));
            prop_assert!(score <= ceilings.map(|ceiling| ceiling.1).sum::<u64>());
        }
        let ranks = |hits: &[(usize, u64)]| Vec::from_iter(watched.iter().map(|&n| hits.iter().position(|hit| hit.0 == n)));
        for search in [Search::Sweep, Search::Pruned] {
            prop_assert_eq!(&scoring.top(k, search), &plain);
            let hits = scoring.rank(k, &watched, search).hits;
            prop_assert_eq!(ranks(&hits), ranks(&plain));
            prop_assert!(!watched.is_empty() || hits.is_empty() == plain.is_empty());
        }
    }

    #[test]
    fn nothing_revoked_forgotten_later_or_foreign_is_returned(
        records in memories(), choices in vec(any::<[u8; 6]>(), 0..30), query in text(),
        history: bool, as_of in prop::option::of(0..4u64), forgotten in 0..MEMORIES,
    ) {
        let library = library(records);
        let (words, mut barred) = state(&library, &choices);
        barred.push(forgotten);
        let reader = Reader::new(library.clone(), &words, &[forgotten]);
        let mut request = Request::new(&query);
        (request.scope, request.k, request.history, request.as_of) = ("1", MEMORIES, history, as_of);
        for hit in reader.recall(&request) {
            prop_assert!(hit.memory.epoch() <= as_of.unwrap_or(u64::MAX));
            prop_assert_eq!(hit.reasons.iter().map(|reason| reason.effect).sum::<i64>(), hit.score as i64);
            for id in hit.reasons.iter().filter_map(|reason| reason.from.as_deref()).chain([hit.memory.id()]) {
                let number = id[1..].parse()?;
                prop_assert!(!barred.contains(&number) && library.memories()[number].scope() == "1");
            }
        }
    }

    #[test]
    fn an_earlier_epoch_reads_as_if_later_memories_were_of_another_scope(
        records in memories(), choices in vec(any::<[u8; 6]>(), 0..30), query in text(), epoch in 0..4u64,
    ) {
        let mut apart = records.clone();
        apart.iter_mut().filter(|record| record["epoch"].as_u64() > Some(epoch)).for_each(|record| record["scope"] = "later".into());
        let words = state(&library(records.clone()), &choices).0;
        let [ours, plain] = [(records, Some(epoch)), (apart, None)].map(|(records, as_of)| {
            let (reader, mut request) = (Reader::new(library(records), &words, &[7]), Request::new(&query));
            (request.scope, request.as_of, request.history, request.k) = ("0", as_of, true, MEMORIES);
            Vec::from_iter(reader.recall(&request).into_iter().map(|hit| (hit.memory.id().to_owned(), hit.score, hit.reasons)))
        });
        prop_assert_eq!(ours, plain);
    }

    #[test]
    fn other_scopes_and_later_epochs_do_not_move_a_score(records in memories(), query in text()) {
        let scores = |records: Vec<_>, as_of| {
            let (reader, mut request) = (Reader::new(library(records), &Words::genesis(), &[]), Request::new(&query));
            (request.scope, request.as_of) = ("0", as_of);
            Vec::from_iter(reader.search(&request).iter().map(|hit| (hit.memory.id().to_owned(), hit.score)))
        };
        let own: Vec<_> = records.iter().filter(|r| r["scope"] == 0 && r["epoch"] != 3).cloned().collect();
        prop_assert_eq!(scores(records, Some(2)), scores(own, None));
    }
}

/// A thread that waits in the shared pool takes up other queries, so it must hold no lock.
#[test]
fn parallel_readings_as_of_an_epoch_end() {
    use rayon::prelude::*;
    let memory =
        |n: u64| json!({"id": n.to_string(), "text": format!("note w{n}"), "epoch": n % 50});
    let library = library((0..6000).map(memory));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(8).build().unwrap();
    for _ in 0..20 {
        let reader = Reader::new(library.clone(), &Words::genesis(), &[]);
        let found = |n: u64| {
            let query = format!("w{n}");
            let mut request = Request::new(&query);
            request.as_of = Some(20);
            reader.search(&request).len()
        };
        assert_eq!(pool.install(|| (0..50).into_par_iter().map(found).sum::<usize>()), 21);
    }
}
