//! A folder in the BEIR layout: `corpus`, `queries` and relevance judgements.

use super::{Builder, Imported, judged};
use crate::error::quoted;
use crate::input::{Reading, is_parquet};
use crate::probe::IGNORE;
use crate::{Error, Input, Result, Source};
use std::path::{Path, PathBuf};

const SPLITS: [&str; 4] = ["qrels/test", "qrels", "qrels/dev", "qrels/train"];

/// The first file that exists, by stem and then by extension, and its stem.
fn find<'s>(folder: &Path, stems: &[&'s str]) -> Result<(Source, &'s str)> {
    let endings = [".jsonl", ".json", ".tsv", ".csv", ".txt", ".trec", ".qrels", ""];
    for stem in stems {
        let names =
            endings.iter().flat_map(|end| [format!("{stem}{end}"), format!("{stem}{end}.gz")]);
        if let Some(path) = names.map(|name| folder.join(name)).find(|path| path.is_file()) {
            return Ok((Source::Path(path), stem));
        }
    }
    if let Some(path) = stems.iter().find_map(|stem| find_parquet(&folder.join(stem))) {
        return Err(is_parquet().in_file(&path.display().to_string()));
    }
    let cause = format!(
        "no `{}` file; a BEIR folder has corpus.jsonl, queries.jsonl and qrels/test.tsv",
        stems[0]
    );
    Err(Error::new(cause).in_file(&folder.display().to_string()))
}

/// Hugging Face keeps a part as `corpus.parquet`, or as numbered files beside or under that stem.
fn find_parquet(stem: &Path) -> Option<PathBuf> {
    let beside = stem.parent()?;
    let name = stem.file_name()?.to_str()?;
    let files = |folder: &Path| folder.read_dir().into_iter().flatten().flatten();
    let named = files(beside).filter(|file| file.file_name().to_string_lossy().starts_with(name));
    let paths = named.chain(files(stem)).map(|file| file.path());
    paths.filter(|path| path.extension().is_some_and(|ending| ending == "parquet")).min()
}

fn default_qrels(folder: &Path, reading: &Reading) -> Result<Source> {
    let (qrels, stem) = find(folder, &SPLITS)?;
    if let Some(split @ ("dev" | "train")) = stem.strip_prefix("qrels/") {
        let warning = format!(
            "no test split could be read, so the probes come from the {split} split; scores on it do not compare with published ones"
        );
        reading.warn(&qrels, &warning);
    }
    Ok(qrels)
}

/// Imports a BEIR folder. Unless `qrels` names a file, the judgements are those of the test split,
/// or else of the first other split that there is.
pub fn beir(folder: &Path, qrels: Option<&Path>, input: &Input) -> Result<Imported> {
    let reading = input.start();
    let mut builder = Builder::default();
    let corpus = find(folder, &["corpus"])?.0;
    let queries = find(folder, &["queries"])?.0;
    let qrels = qrels.map_or_else(|| default_qrels(folder, &reading), |path| Ok(path.into()))?;

    builder.add_documents(&corpus, judged::document_rows(&reading, &corpus)?)?;
    let topics = builder.topics(&queries, judged::topic_rows(&reading, &queries)?)?;
    builder.add_judged(topics, &reading, &qrels)?;

    // BEIR's evaluation drops a document with the query's own id from that query's results.
    let mut own_answers = Vec::new();
    for probe in &mut builder.probes {
        let id = probe["id"].as_str().unwrap_or_default().to_owned();
        if probe["relevant"].get(&id).is_some_and(|grade| *grade != 0) {
            own_answers.push(id);
        } else if builder.memories.contains_key(&id) {
            probe["relevant"][id] = IGNORE.into();
        }
    }
    if let Some(id) = own_answers.first() {
        let warning = format!(
            "queries that are answered by the document with their own id: {}, such as {}; that answer counts here, though BEIR's evaluation drops it",
            own_answers.len(),
            quoted(id)
        );
        reading.warn(&queries, &warning);
    }
    builder.finish(&folder.into(), input)
}
