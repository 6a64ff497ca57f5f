//! A query on a million made-up memories with vectors, under `recall-v3` and `recall-v2`, on one
//! thread. It leaves the vectors in a folder for `benches/million.py`, which gives FAISS's figures.
#![allow(clippy::unwrap_used)]

mod support;

use serde_json::json;
use slotwise_corpus::{Corpus, Vector};
use slotwise_reader::v2::{Asking, Backend, BoundRanker, RECALL_V2, RECALL_V3, RankIndex, Widened};
use std::hint::black_box;
use std::path::Path;
use std::sync::Arc;
use support::{Timings, zipf::Zipf};

const MEMORIES: usize = 1_000_000;
const DIMENSIONS: usize = 768;
const TOPICS: usize = 4096;
const QUERIES: usize = 50;

/// Each vector is the sum of a few topics, and noise of the size of one.
struct Topics {
    chance: Zipf,
    values: Vec<i8>,
}

impl Topics {
    fn new() -> Self {
        let mut chance = Zipf::new(1);
        let values = (0..(TOPICS + 1) * DIMENSIONS).map(|_| (chance.chance() * 61.0) as i8 - 30);
        Self { values: values.collect(), chance }
    }

    fn draw<const N: usize>(&mut self) -> [usize; N] {
        [(); N].map(|()| (self.chance.chance() * TOPICS as f64) as usize)
    }

    fn vector(&mut self, topics: &[usize]) -> Vec<i8> {
        let mut sum =
            Vec::from_iter((0..DIMENSIONS).map(|_| (self.chance.chance() * 61.0) as i8 - 30));
        for topic in topics {
            sum.iter_mut()
                .zip(&self.values[topic * DIMENSIONS..])
                .for_each(|(sum, value)| *sum += value);
        }
        sum
    }
}

fn bytes(values: &[i8]) -> Vec<u8> {
    values.iter().map(|value| value.cast_unsigned()).collect()
}

/// The numbers of the ten memories with the greatest cosine.
fn exact_ten(rows: &[i8], lengths: &[f64], query: &[i8]) -> Vec<usize> {
    let mut cosines = Vec::with_capacity(lengths.len());
    Backend::fastest().dots(&Widened::new(query), rows.chunks_exact(DIMENSIONS), |dot| {
        cosines.push((f64::from(dot) / lengths[cosines.len()], cosines.len()));
    });
    cosines.select_nth_unstable_by(10, |a, b| b.0.total_cmp(&a.0));
    cosines[..10].iter().map(|each| each.1).collect()
}

fn main() {
    let (mut topics, mut words) = (Topics::new(), Zipf::new(2));
    let (mut rows, mut lines, mut queries) = (Vec::new(), String::new(), Vec::new());
    for number in 0..MEMORIES {
        let own = topics.draw::<3>();
        let vector = topics.vector(&own);
        rows.extend(&vector);
        // Memories are numbered in the order of their ids.
        let record = json!({"id": format!("m{number:07}"), "text": words.sentence(), "epoch": number / 1000, "vector": Vector::from_bytes(bytes(&vector)).unwrap().to_base64()});
        lines.extend([record.to_string(), "\n".into()]);
        if number % (MEMORIES / QUERIES) == 0 {
            queries.push((words.question(), topics.vector(&own[..2])));
        }
    }
    let index = Arc::new(RankIndex::new(Corpus::parse(lines).unwrap().memories()).unwrap());
    let [old, new] = [&RECALL_V2, &RECALL_V3]
        .map(|spec| BoundRanker::new(spec, index.clone(), &spec.starter(), &[]));
    let rank = |bound: &BoundRanker, (text, vector): &(String, Vec<i8>)| {
        let asking = Asking { vector: Some(vector), ..Asking::new(text, "") };
        bound.reading().rank(&index.query(bound.spec(), asking))
    };

    let length =
        |row: &[i8]| f64::from(row.iter().map(|&x| i32::from(x).pow(2)).sum::<i32>()).sqrt();
    let lengths = Vec::from_iter(rows.chunks_exact(DIMENSIONS).map(length));
    let kept = queries.iter().map(|query| {
        let found = rank(&new, query).found;
        exact_ten(&rows, &lengths, &query.1).iter().filter(|&&n| found.row_of(n).is_some()).count()
    });
    let kept = kept.sum::<usize>() as f64 / (10 * QUERIES) as f64;

    let ask = |bound| queries[..5].iter().for_each(|query| _ = black_box(rank(bound, query)));
    let mut timings = Timings::new();
    timings.compare(
        ("five queries", &mut || ask(&new)),
        ("recall-v2", &mut || ask(&old)),
        |ours, theirs| theirs / ours,
        "times faster (target: 4)",
    );
    timings.print();
    println!("{:.1}% of the exact top ten are candidates (target: 95%)", 100.0 * kept);

    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let asked = Vec::from_iter(queries.iter().flat_map(|query| query.1.iter().copied()));
    for (name, values) in [("memories.i8", rows), ("queries.i8", asked)] {
        std::fs::write(folder.join(name), bytes(&values)).unwrap();
    }
    println!("for FAISS: python benches/million.py {}", folder.display());
}
