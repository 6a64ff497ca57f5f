//! Giving records their vectors, and checking the ones that they have.

use crate::error::{invalid, within};
use crate::{DEFAULT_MODEL, Encoder, Error, Result, write};
use flate2::{Compression, write::GzEncoder};
use rayon::prelude::*;
use serde::Serialize;
use slotwise_corpus::{Embeddable, Input, Source, Vector, is_same_model as is_same};
use slotwise_embed::Purpose;
use slotwise_merkle::keccak;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

const SAMPLE: usize = 256;
/// Short texts are embedded together, up to this many bytes.
const BATCH_BYTES: usize = 2048;

type Text<'a> = (&'a str, Purpose);

fn text_of(record: &Embeddable) -> Text<'_> {
    (&record.text, if record.is_query { Purpose::Query } else { Purpose::Memory })
}

/// Another processor or runtime rounds an int8 model differently, but by less than this.
const LEAST_COSINE: f64 = 0.98;

/// How far a step has come, and how far it has to go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum EmbedProgress {
    /// Bytes of one of the model's files. The total is 0 if it is unknown.
    Downloading(u64, u64),
    /// Distinct texts.
    Embedding(u64, u64),
}

/// Which model to embed with, and who hears of progress.
#[derive(Clone, Copy, Default)]
#[non_exhaustive]
pub struct EmbedOptions<'a> {
    /// A hub name or a folder. The default is the records' own, or else [`DEFAULT_MODEL`].
    pub model: Option<&'a str>,
    pub progress: Option<&'a (dyn Fn(EmbedProgress) + Sync)>,
    /// Once this is set, the work ends with [`Error::Stopped`].
    pub stop: Option<&'a AtomicBool>,
}

impl fmt::Debug for EmbedOptions<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EmbedOptions").field("model", &self.model).finish_non_exhaustive()
    }
}

/// What [`embed`] wrote.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Embedded {
    pub records: usize,
    /// Records that had no vector, or one of another text.
    pub embedded: usize,
    /// Records that brought a `vector` or an `embedding`.
    pub kept: usize,
    pub model: Option<String>,
    pub dimensions: Option<usize>,
}

/// What [`check_vectors`] found.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct VectorCheck {
    pub ok: bool,
    pub records: usize,
    pub without_vector: usize,
    pub checked: usize,
    pub model: String,
    pub lowest_cosine: f64,
    /// The ids whose vectors do not belong to their texts, in byte order.
    pub mismatched: Vec<String>,
}

/// Writes memories, V0 records or questions as JSON Lines, each with a `vector` and its `model`.
/// Vectors that are there are kept unless their texts were edited, and `output` may be the source itself.
pub fn embed(
    source: &Source,
    output: &Path,
    options: EmbedOptions,
    input: &Input,
) -> Result<Embedded> {
    let (mut records, model) = load(source, options, input)?;
    let mut filled = Ok(());
    let kept = records.iter().filter(|r| !r.needs_a_vector()).count();
    // The output is opened first, so that a bad path is found before the long part.
    let written = write::stream(output, |out| {
        filled = fill(&mut records, model.as_deref(), source, options);
        if filled.is_err() {
            return Err(io::ErrorKind::Other.into());
        }
        write_lines(out, output, &records)
    });
    filled.and(written)?;
    Ok(Embedded {
        records: records.len(),
        embedded: records.len() - kept,
        kept,
        model: records.first().and_then(|record| record.model.clone()),
        dimensions: sizes(&records).next().map(|(_, size)| size),
    })
}

/// As [`embed`], giving the JSON Lines and writing no file.
pub fn embed_to_text(source: &Source, options: EmbedOptions, input: &Input) -> Result<String> {
    let (mut records, model) = load(source, options, input)?;
    fill(&mut records, model.as_deref(), source, options)?;
    Ok(records.iter().map(|record| record.to_json() + "\n").collect())
}

/// Embeds a sample of 256 records again, and compares. Their ids alone choose the sample.
pub fn check_vectors(source: &Source, options: EmbedOptions, input: &Input) -> Result<VectorCheck> {
    let (records, model) = load(source, options, input)?;
    let mut sample = Vec::from_iter(records.iter().filter_map(|r| Some((r, r.vector.as_ref()?))));
    let without_vector = records.len() - sample.len();
    let Some(&(first, _)) = sample.first() else {
        return Err(within(source.name())(invalid("no record has a vector to check")));
    };
    let model = model.ok_or_else(|| within(source.name())(unnamed(first)))?;
    sample.par_sort_by_cached_key(|(record, _)| keccak(record.id.as_bytes()));
    sample.truncate(SAMPLE);
    sample.sort_unstable_by_key(|(record, _)| &record.id);

    let texts = sample.iter().map(|(record, _)| text_of(record)).collect();
    let (_, fresh) = vectors_of(texts, &model, &records, source, options)?;
    let cosines = sample.iter().map(|(r, vector)| (&r.id, cosine(vector, &fresh[&text_of(r)])));
    let far = cosines.clone().filter(|&(_, cosine)| cosine < LEAST_COSINE).map(|(id, _)| id);
    let edited = records.iter().filter(|r| r.vector.is_some() && r.needs_a_vector());
    let mismatched = BTreeSet::from_iter(far.chain(edited.map(|record| &record.id)));
    let mismatched = Vec::from_iter(mismatched.into_iter().cloned());
    Ok(VectorCheck {
        ok: mismatched.is_empty(),
        records: records.len(),
        without_vector,
        checked: sample.len(),
        lowest_cosine: cosines.map(|(_, cosine)| cosine).fold(1.0, f64::min),
        model,
        mismatched,
    })
}

/// The records, and the one model that they or the options name.
fn load(
    source: &Source,
    options: EmbedOptions,
    input: &Input,
) -> Result<(Vec<Embeddable>, Option<String>)> {
    let records = Embeddable::load(source, input)?;
    let model = one_size(&records).and_then(|()| one_model(&records, options.model));
    Ok((records, model.map_err(within(source.name()))?))
}

fn sizes(records: &[Embeddable]) -> impl Iterator<Item = (&str, usize)> {
    records.iter().filter_map(|r| Some((&*r.id, r.vector.as_ref()?.as_slice().len())))
}

fn one_size(records: &[Embeddable]) -> Result<()> {
    let Some((first, size)) = sizes(records).next() else { return Ok(()) };
    match sizes(records).find(|&(_, other)| other != size) {
        Some((id, other)) => Err(invalid(format!(
            "mixed sizes: the vector of {first:?} has {size} numbers, and that of {id:?} has {other}"
        ))),
        None => Ok(()),
    }
}

fn one_model(records: &[Embeddable], asked: Option<&str>) -> Result<Option<String>> {
    let mut named = records.iter().filter_map(|r| Some((&r.id, r.model.as_deref()?)));
    // Of a name with its commit and one without, the first says more.
    let own = named.clone().min_by_key(|(_, model)| Reverse(model.len()));
    if let Some((first, model)) = own {
        if let Some((id, other)) = named.find(|(_, other)| !is_same(model, other)) {
            let cause = format!("mixed models: {first:?} has {model:?}, and {id:?} has {other:?}");
            return Err(invalid(cause));
        }
        if let Some(asked) = asked.filter(|asked| !is_same(model, asked)) {
            return Err(invalid(format!(
                "its model is {model:?}, not {asked:?}; to change it, remove each `vector` and `model`"
            )));
        }
    }
    // Vectors of unknown origin are never joined with others on a guess.
    let is_unnamed = |record: &&Embeddable| record.vector.is_some() && record.model.is_none();
    if let Some(record) = records.iter().find(is_unnamed)
        && asked.is_none()
        && !records.iter().all(|record| is_unnamed(&record))
    {
        return Err(unnamed(record));
    }
    let asked = asked.map(|name| name.strip_suffix('/').filter(|n| !n.is_empty()).unwrap_or(name));
    Ok(own.map(|(_, model)| model).or(asked).map(Into::into))
}

fn unnamed(record: &Embeddable) -> Error {
    invalid(format!("the vector of {:?} has no `model`; name the model that made it", record.id))
}

/// Gives every record a vector, and the model's name.
fn fill(
    records: &mut [Embeddable],
    model: Option<&str>,
    source: &Source,
    options: EmbedOptions,
) -> Result<()> {
    let lacking = || records.iter().filter(|r| r.needs_a_vector()).map(text_of);
    let mut model = model.map(String::from);
    let mut made = Vec::new();
    if lacking().next().is_some() {
        let wanted = model.as_deref().unwrap_or(DEFAULT_MODEL);
        let (pinned, vectors) = vectors_of(lacking().collect(), wanted, records, source, options)?;
        made.extend(lacking().map(|text| vectors[&text].clone()));
        model = Some(pinned);
    }
    for (record, vector) in records.iter_mut().filter(|r| r.needs_a_vector()).zip(made) {
        record.set_vector(vector);
    }
    for record in records {
        record.model.clone_from(&model);
    }
    Ok(())
}

/// The model's name with its commit, and each text's vector, of the size that the records' have.
fn vectors_of<'a>(
    texts: BTreeSet<Text<'a>>,
    model: &str,
    records: &[Embeddable],
    source: &Source,
    options: EmbedOptions,
) -> Result<(String, BTreeMap<Text<'a>, Vector>)> {
    let progress = options.progress.unwrap_or(&|_| {});
    let encoder = Encoder::load(model, &|n, total| progress(EmbedProgress::Downloading(n, total)))?;
    let done = AtomicU64::new(0);
    let total = texts.len() as u64;
    let size = sizes(records).next();
    let vector_of = |numbers: Vec<f32>| {
        let numbers = Vec::from_iter(numbers.into_iter().map(f64::from));
        let gives = || format!("the model {model:?} gives {} numbers", numbers.len());
        if let Some((id, size)) = size.filter(|&(_, size)| size != numbers.len()) {
            let cause = format!("mixed sizes: {}, and the vector of {id:?} has {size}", gives());
            return Err(within(source.name())(invalid(cause)));
        }
        progress(EmbedProgress::Embedding(done.fetch_add(1, Relaxed) + 1, total));
        Vector::from_floats(&numbers)
            .ok_or_else(|| invalid(format!("{}, which is too many for a vector", gives())))
    };
    let embed = |batch: &[Text<'a>]| {
        if options.stop.is_some_and(|stop| stop.load(Relaxed)) {
            return Err(Error::Stopped);
        }
        let each = batch.iter().zip(encoder.embed_each(batch)?);
        each.map(|(&text, numbers)| Ok((text, vector_of(numbers)?))).collect::<Result<Vec<_>>>()
    };
    progress(EmbedProgress::Embedding(0, total));
    let texts = Vec::from_iter(texts);
    let mut bytes = 0;
    let batches = texts.split_inclusive(|text| {
        bytes = if bytes < BATCH_BYTES { bytes } else { 0 } + text.0.len() + 1;
        bytes >= BATCH_BYTES
    });
    // A bridge hands out one batch at a time; `par_iter` would nest them on a thread that waits.
    let vectors = batches.par_bridge().map(embed).collect::<Result<Vec<_>>>()?;
    Ok((encoder.name().to_owned(), vectors.into_iter().flatten().collect()))
}

fn cosine(a: &Vector, b: &Vector) -> f64 {
    let dot = |a: &Vector, b: &Vector| -> f64 {
        a.as_slice().iter().zip(b.as_slice()).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
    };
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt().max(1.0)
}

fn write_lines(out: &mut dyn Write, path: &Path, records: &[Embeddable]) -> io::Result<()> {
    if path.extension().is_some_and(|extension| extension == "gz") {
        let mut zipped = GzEncoder::new(out, Compression::fast());
        write_lines(&mut zipped, &path.with_extension(""), records)?;
        return zipped.finish().map(drop);
    }
    records.iter().try_for_each(|record| out.write_all((record.to_json() + "\n").as_bytes()))
}
