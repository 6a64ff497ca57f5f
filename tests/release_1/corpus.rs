use crate::checks::*;
use slotwise_corpus::{
    Authority, Change, ContentRoot, Corpus, CorpusRoot, Diff, Error, Family, Input, Labels, Memory,
    Probe, Probes, Queries, RecordProof, Result, RootSummary, Scheme, Slip, Source, generate,
    import, stream_root,
};
use std::{collections::BTreeMap, path::Path, path::PathBuf, sync::Arc};

functions! {
    import::beir: fn(&Path, Option<&Path>, &Input) -> Result<import::Imported>;
    import::locomo: fn(&Source, &Input) -> Result<import::Imported>;
    import::mem0: fn(&Source, &Input) -> Result<import::Imported>;
    stream_root: fn(&[Source], Option<Scheme>, &Input) -> Result<RootSummary>;
}

implements! { import::Imported: Auto + Debug + Clone + PartialEq }
fields! { import::Imported {
    memories: Corpus, probes: Probes, skipped: BTreeMap<&'static str, usize>, ..
} }

implements! { Corpus: Auto + Debug + Clone + Eq }
methods! { Corpus {
    load: fn(&[Source], &Input) -> Result<Corpus>;
    memories: fn(&Corpus) -> &Arc<[Memory]>;
    labels: fn(&Corpus, usize) -> Option<Labels>;
    find: fn(&Corpus, &str) -> Option<usize>;
    canonical: fn(&Corpus, usize) -> &str;
    to_json_lines: fn(&Corpus) -> String;
    v0_root: fn(&Corpus) -> Option<CorpusRoot>;
    content_root: fn(&Corpus) -> ContentRoot;
    default_root: fn(&Corpus) -> (Scheme, [u8; 32]);
    diff: fn(&Corpus, &Corpus) -> Result<Diff>;
    families: fn(&Corpus) -> BTreeMap<Family, usize>;
    warnings: fn(&Corpus) -> Vec<String>;
    prove: fn(&Corpus, &str, Scheme) -> Result<RecordProof>;
    slips_giving: fn(&Corpus, Scheme, &[u8; 32]) -> Option<Vec<Slip>>;
} }

implements! { Change: Auto + Debug + Clone + Eq + Serialize }
fields! { Change { id: String, fields: Vec<String>, alters_v0_root: bool, .. } }

implements! { Diff: Auto + Debug + Clone + Eq + Default + Serialize }
fields! { Diff { added: Vec<String>, removed: Vec<String>, changed: Vec<Change>, .. } }

implements! { RootSummary: Auto + Debug + Clone + Eq }
fields! { RootSummary { records: usize, scheme: Scheme, root: [u8; 32], .. } }

implements! { Error: Auto + Clone + Eq + StdError }
methods! { Error {
    file: fn(&Error) -> Option<&str>;
    line: fn(&Error) -> Option<u64>;
} }

alias! { Result<u8> = std::result::Result<u8, Error> }

implements! { Input: Send + Sync + Unpin + Clone + Default }
methods! { Input { max_bytes: fn(Input, u64) -> Input; } }

implements! { Source: Auto + Debug + Clone }
variants! { Source { Path(PathBuf), Stdin, Bytes(String, Arc<[u8]>) } }
methods! { Source {
    name: fn(&Source) -> String;
    rereadable: fn(&Source) -> bool;
} }

implements! { Probe: Auto + Debug + Clone + Eq }
methods! { Probe {
    id: fn(&Probe) -> &str;
    query: fn(&Probe) -> &str;
    scope: fn(&Probe) -> &str;
    family: fn(&Probe) -> Family;
    task: fn(&Probe) -> Option<&str>;
    protected: fn(&Probe) -> bool;
} }

implements! { Probes: Auto + Debug + Clone + Eq + Default }
methods! { Probes {
    load: fn(&Source, &Input) -> Result<Probes>;
    from_records: fn(&Corpus) -> Result<Probes>;
    check: fn(&Probes, &Corpus) -> Result<()>;
    as_slice: fn(&Probes) -> &[Probe];
    root: fn(&Probes) -> ContentRoot;
    to_json_lines: fn(&Probes) -> String;
} }

implements! { Queries: Auto + Debug + Clone + Eq }
methods! { Queries {
    load: fn(&Source, &Input) -> Result<Queries>;
    as_slice: fn(&Queries) -> &[Probe];
} }

implements! { RecordProof: Auto + Debug + Clone + PartialEq + Serialize + DeserializeOwned }
methods! { RecordProof {
    id: fn(&RecordProof) -> &str;
    verify: fn(&RecordProof, &[u8; 32]) -> bool;
} }

implements! { Authority: Auto + Debug + Copy + Default + Ord + Serialize + DeserializeOwned }
all_variants! { Authority { Assistant = 0, Tool = 1, User = 2 } }
methods! { Authority { as_str: fn(Authority) -> &'static str; } }

implements! { Family: Auto + Debug + Copy + Ord + Hash + Serialize + DeserializeOwned }
all_variants! { Family { NearCollision = 0, Temporal = 1, LongHorizon = 2 } }
constants! {
    Family::ALL: [Family; 3] = [Family::NearCollision, Family::Temporal, Family::LongHorizon],
}
methods! { Family {
    as_str: fn(Family) -> &'static str;
    domain: fn(Family) -> u32;
} }

implements! { Labels: Auto + Debug + Copy + Eq }
fields! { Labels { family: Family, relevant: bool, stale: bool, protected: bool, .. } }

implements! { Memory: Auto + Debug + Clone + Eq }
methods! { Memory {
    id: fn(&Memory) -> &str;
    text: fn(&Memory) -> &str;
    query: fn(&Memory) -> Option<&str>;
    epoch: fn(&Memory) -> u64;
    scope: fn(&Memory) -> &str;
    thread: fn(&Memory) -> Option<&str>;
    position: fn(&Memory) -> Option<u64>;
    authority: fn(&Memory) -> Authority;
} }

hex_bytes!(ContentRoot, 32);

hex_bytes!(CorpusRoot, 32);

implements! { Scheme: Auto + Debug + Copy + Eq + Serialize + DeserializeOwned }
variants! { Scheme { V0, Content } }
methods! { Scheme { as_str: fn(Scheme) -> &'static str; } }

implements! { Slip: Auto + Debug + Copy + Eq + Serialize }
variants! { Slip {
    Sha3, ByteOrder, Utf16Order, CaseBlindOrder, RepeatedLastLeaf, RepeatedLastNode,
    PromotedOddNode, HexPayload, HexNodes, PrefixedHexNodes,
} }
methods! { Slip { describe: fn(Slip) -> &'static str; } }

fn corpus_parse(bytes: impl AsRef<[u8]>) -> Result<Corpus> {
    Corpus::parse(bytes)
}

fn corpus_labelled(
    corpus: &Corpus,
) -> impl Iterator<Item = (usize, &Memory, Labels)> + Send + Sync {
    Corpus::labelled(corpus)
}

fn generated_lines(count: usize, seed: u64) -> impl Iterator<Item = String> + Send + Sync {
    generate(count, seed)
}

fn input_on_progress(input: Input, progress: impl Fn(u64) + Send + Sync + 'static) -> Input {
    Input::on_progress(input, progress)
}

fn input_on_warning(input: Input, warn: impl Fn(String) + Send + Sync + 'static) -> Input {
    Input::on_warning(input, warn)
}

fn source_bytes(name: &str, bytes: impl AsRef<[u8]>) -> Source {
    Source::bytes(name, bytes)
}

fn probe_relevant(probe: &Probe) -> impl Iterator<Item = (&str, u32)> + Send + Sync {
    Probe::relevant(probe)
}

fn probe_forbidden(probe: &Probe) -> impl Iterator<Item = &str> + Send + Sync {
    Probe::forbidden(probe)
}

fn probes_parse(bytes: impl AsRef<[u8]>) -> Result<Probes> {
    Probes::parse(bytes)
}

fn probes_partition(probes: &Probes, test: impl Fn(&Probe) -> bool) -> (Probes, Probes) {
    Probes::partition(probes, test)
}

fn source_from(path: impl AsRef<Path>) -> Source {
    Source::from(path)
}
