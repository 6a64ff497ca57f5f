//! Roots of corpora, a look inside one, and generated ones.

use crate::error::invalid;
use crate::{Result, write};
use flate2::{Compression, write::GzEncoder};
use serde::Serialize;
use slotwise_corpus::{
    ContentRoot, Corpus, Family, Input, RootSummary, Scheme, Slip, Source, generate, stream_root,
};
use slotwise_merkle::hex;
use slotwise_text::number;
use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Trying slips holds the corpus in memory.
const MAX_DIAGNOSED: usize = 500_000;

/// The root of some files.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RootReport {
    pub records: usize,
    /// In hex.
    pub root: String,
    pub scheme: Scheme,
    #[serde(flatten)]
    pub expectation: Option<Expectation>,
}

/// How a root compares with the one that was expected.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Expectation {
    pub expected: String,
    pub matches: bool,
    /// On a mismatch, the usual slips that give the expected root.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slips: Option<Vec<Slip>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

/// Computes a root without holding the records, and says why it differs from an expected one.
pub fn corpus_root(
    sources: &[Source],
    scheme: Option<Scheme>,
    expected: Option<[u8; 32]>,
    input: &Input,
) -> Result<RootReport> {
    let found = stream_root(sources, scheme, input)?;
    let expectation = expected.map(|expected| {
        let matches = expected == found.root;
        let (slips, hint) = (!matches).then(|| diagnose(sources, &found, &expected, input)).unzip();
        Expectation { expected: hex::encode(&expected), matches, slips, hint }
    });
    let RootSummary { records, scheme, root, .. } = found;
    Ok(RootReport { records, root: hex::encode(&root), scheme, expectation })
}

fn diagnose(
    sources: &[Source],
    found: &RootSummary,
    expected: &[u8; 32],
    input: &Input,
) -> (Vec<Slip>, String) {
    if found.records > MAX_DIAGNOSED || !sources.iter().all(Source::rereadable) {
        let limit = number(MAX_DIAGNOSED);
        return (Vec::new(), format!("slips are tried only on files, of up to {limit} records"));
    }
    let corpus = Corpus::load(sources, input).ok();
    let other = if found.scheme == Scheme::V0 { Scheme::Content } else { Scheme::V0 };
    let explained = [found.scheme, other]
        .into_iter()
        .find_map(|scheme| Some((scheme, corpus.as_ref()?.slips_giving(scheme, expected)?)));
    let Some((scheme, slips)) = explained else {
        let hint =
            "no usual slip gives that root, so the records probably differ; diff the two corpora";
        return (Vec::new(), hint.to_owned());
    };
    let under = (scheme != found.scheme).then(|| format!("the scheme {}", scheme.as_str()));
    let causes = under.as_deref().into_iter().chain(slips.iter().map(|slip| slip.describe()));
    let hint = format!("the expected root comes from {}", Vec::from_iter(causes).join(", and "));
    (slips, hint)
}

/// What a corpus holds.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Inspection {
    pub records: usize,
    pub families: BTreeMap<Family, usize>,
    /// Under `scheme`, in hex.
    pub root: String,
    pub scheme: Scheme,
    pub content_root: ContentRoot,
    /// What is allowed but probably unintended.
    pub warnings: Vec<String>,
}

/// Counts a corpus's records, and lists the doubtful ones.
pub fn inspect(corpus: &Corpus) -> Inspection {
    let (scheme, root) = corpus.default_root();
    Inspection {
        records: corpus.count(),
        families: corpus.families(),
        root: hex::encode(&root),
        scheme,
        content_root: corpus.content_root(),
        warnings: corpus.warnings(),
    }
}

/// Writes a seeded corpus of V0 records: JSON Lines, or an object with `items` if the name ends in
/// `.json`. `.gz` compresses it. `progress` is called for each record.
pub fn generate_corpus(path: &Path, count: usize, seed: u64, progress: &dyn Fn()) -> Result<()> {
    let name = path.to_string_lossy().to_lowercase();
    if name.ends_with(".csv") || name.ends_with(".tsv") {
        return Err(invalid("it writes JSON; name the file .jsonl or .json"));
    }
    let mut records = generate(count, seed).inspect(|_| progress());
    write::stream(path, |out| write_records(out, path, count, &mut records))
}

fn write_records(
    out: &mut dyn Write,
    path: &Path,
    count: usize,
    records: &mut dyn Iterator<Item = String>,
) -> io::Result<()> {
    if path.extension().is_some_and(|extension| extension == "gz") {
        let mut zipped = BufWriter::new(GzEncoder::new(out, Compression::fast()));
        write_records(&mut zipped, &path.with_extension(""), count, records)?;
        return zipped.into_inner()?.finish().map(drop);
    }
    let wrapped = path.extension().is_some_and(|extension| extension == "json");
    if wrapped {
        writeln!(out, "{{\"record_count\":{count},\"items\":[")?;
    }
    for (place, record) in records.enumerate() {
        writeln!(out, "{record}{}", if wrapped && place + 1 < count { "," } else { "" })?;
    }
    out.write_all(if wrapped { b"]}\n" } else { b"" })
}
