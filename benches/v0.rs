//! Roots, validation and mining under `v0`, each beside its yardstick.
#![allow(clippy::unwrap_used)]

mod support;

use sha3::{Digest, Keccak256, Sha3_256};
use slotwise_corpus::{Corpus, Input};
use slotwise_merkle::{Backend, Node, Tree, keccak};
use slotwise_state::*;
use std::hint::black_box;
use std::io::Read;
use std::path::Path;
use support::{Timings, slotwise};

const PATCHES: usize = 100_000;

#[derive(Clone)]
struct RsKeccak;

impl rs_merkle::Hasher for RsKeccak {
    type Hash = Node;

    fn hash(data: &[u8]) -> Node {
        Keccak256::digest(data).into()
    }
}

fn sha3_loop(values: &[Node]) -> Node {
    let mut level: Vec<Node> = values.iter().map(|value| Keccak256::digest(value).into()).collect();
    while level.len() > 1 {
        level = level.chunks(2).map(|pair| Keccak256::digest(pair.as_flattened()).into()).collect();
    }
    level[0]
}

fn state_root(timings: &mut Timings) {
    let values: [Node; WORD_COUNT] = std::array::from_fn(|index| keccak(&index.to_be_bytes()));
    assert_eq!(sha3_loop(&values), Tree::new(&values).root());
    let mut ours = || _ = black_box(Tree::new(black_box(&values)));
    let mut plain = || _ = black_box(sha3_loop(black_box(&values)));
    let mut library = || {
        let leaves = black_box(&values).map(|value| keccak(&value));
        black_box(rs_merkle::MerkleTree::<RsKeccak>::from_leaves(&leaves).root());
    };
    let target = "times faster (target: 8 on AVX-512, 4 on AVX2)";
    timings.compare(("state root", &mut ours), ("sha3 loop", &mut plain), |a, b| b / a, target);
    for backend in Backend::available().into_iter().filter(|backend| backend.name() == "avx2") {
        let mut narrow = || _ = black_box(Tree::with_backend(black_box(&values), backend));
        timings.compare(
            ("state root on AVX2", &mut narrow),
            ("sha3 loop", &mut plain),
            |a, b| b / a,
            "times faster",
        );
    }
    timings.compare(
        ("state root, again", &mut ours),
        ("rs_merkle", &mut library),
        |a, b| b / a,
        "times faster",
    );
}

/// Patches that all apply: two slots, a key and a relation, at scattered places.
fn write_patches(folder: &Path) {
    let corpus = Corpus::load(&[folder.join("season1").into()], &Input::default()).unwrap();
    let root = State::genesis().root();
    let patch = |number: usize| {
        let random = Word::new(keccak(&number.to_be_bytes())).cells().map(|cell| cell as usize);
        let id = |cell: usize| corpus.memories()[random[cell] % corpus.count()].id();
        let slot =
            |cell| MemorySlot { id: MemoryId::of(id(cell)), valid: true, ..Default::default() };
        let mut words = Words::genesis();
        words.set_entry(random[0] % 22, &slot(4));
        words.set_entry(22 + random[1] % 22, &slot(5));
        words.set_entry(
            random[2] % 36,
            &Key { id: KeyId::of(id(6)), active: true, ..Default::default() },
        );
        words.set_entry(random[3] % 128, &Relation { weight: 1, ..Default::default() });
        Patch::new(root, &Vec::from_iter(Words::genesis().changes_to(&words))).unwrap().to_hex()
            + "\n"
    };
    std::fs::write(folder.join("patches.hex"), String::from_iter((0..PATCHES).map(patch))).unwrap();
}

fn sha3_of_file(path: &Path) -> Node {
    let mut file = std::fs::File::open(path).unwrap();
    let mut hasher = Sha3_256::new();
    let mut buffer = vec![0; 1 << 16];
    while let count @ 1.. = file.read(&mut buffer).unwrap() {
        hasher.update(&buffer[..count]);
    }
    hasher.finalize().into()
}

fn main() {
    let mut timings = Timings::new();
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    state_root(&mut timings);

    let season1 = folder.join("season1");
    std::fs::create_dir(&season1).unwrap();
    if let Some(corpus) = support::shared().map(|shared| shared.join("conformance/corpus")) {
        let season0 = corpus.join("season0").read_dir().unwrap().map(|entry| entry.unwrap().path());
        for file in season0.chain([corpus.join("season1.json.gz")]) {
            std::fs::copy(&file, season1.join(file.file_name().unwrap())).unwrap();
        }
    } else {
        println!("Season 1 was not found; a generated corpus of its size stands in.");
        slotwise(folder, "corpus generate --records 10214 -o season1/generated.json.gz");
    }
    write_patches(folder);
    slotwise(folder, "corpus generate --records 200000 -o large.json");
    let run = |arguments| move || slotwise(folder, arguments);

    let mut file = || _ = black_box(sha3_of_file(&folder.join("large.json")));
    for (name, arguments, meaning) in [
        ("corpus root", "corpus root large.json", "times as long (target: at most 0.6)"),
        ("corpus root, one thread", "corpus root large.json --threads 1", "times as long"),
    ] {
        timings.compare(
            (name, &mut run(arguments)),
            ("SHA3-256 of the file", &mut file),
            |a, b| a / b,
            meaning,
        );
    }
    let mut million =
        || (0..1_000_000).for_each(|_| _ = black_box(Keccak256::digest(black_box([7; 64]))));
    timings.compare(
        ("validate", &mut run("validate genesis patches.hex --corpus season1 --json --threads 1")),
        ("a million Y", &mut million),
        |ours, million| ours / PATCHES as f64 / (million / 1e6),
        "Y a patch (target: at most 14)",
    );
    timings.compare(
        ("mine", &mut run("mine --corpus season1 --out run")),
        ("corpus inspect", &mut run("corpus inspect season1")),
        |a, b| a / b,
        "times as long (target: at most 3)",
    );
    println!("Keccak backend: {}", Backend::fastest().name());
    timings.print();
}
