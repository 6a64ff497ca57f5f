//! A folder in the BEIR layout: `corpus`, `queries` and relevance judgements.

use super::{Builder, Imported, label, qrels, required};
use crate::error::{bail, quoted};
use crate::input::{Reading, is_parquet};
use crate::{Error, Input, Result, Source};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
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
    let (beside, name) = (stem.parent()?, stem.file_name()?.to_str()?);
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
    let (reading, mut builder) = (input.start(), Builder::default());
    let (corpus, queries) = (find(folder, &["corpus"])?.0, find(folder, &["queries"])?.0);
    let qrels = qrels.map_or_else(|| default_qrels(folder, &reading), |path| Ok(path.into()))?;

    let documents = reading.map_rows(&corpus, |row| {
        let parts = [label(row, &["title"])?, label(row, &["text"])?];
        if parts == [None, None] {
            bail!("missing `text`");
        }
        let parts: Vec<String> =
            parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
        Ok((row.line, required(row, &["_id", "id"])?, parts.join("\n")))
    })?;
    for (line, id, text) in documents {
        builder
            .add_memory(id, json!({"text": text}))
            .map_err(|e| e.in_file(&corpus.name()).at_line(line))?;
    }

    let mut asked: BTreeMap<String, (String, BTreeMap<String, i64>)> = BTreeMap::new();
    let rows = reading.map_rows(&queries, |row| {
        Ok((row.line, required(row, &["_id", "id"])?, required(row, &["text", "query"])?))
    })?;
    for (line, id, text) in rows {
        match asked.insert(id.clone(), (text.clone(), BTreeMap::new())) {
            None => {}
            Some((first, _)) if first == text => builder.skip("repeated queries"),
            Some(_) => {
                let cause = format!("duplicate id {} with different text", quoted(&id));
                return Err(Error::new(cause).in_file(&queries.name()).at_line(line));
            }
        }
    }

    let judgements = qrels::read(&reading, &qrels)?;
    if judgements.is_empty() {
        return Err(Error::new("the file holds no judgements").in_file(&qrels.name()));
    }
    let (mut lost_answers, mut self_matches) = (BTreeSet::new(), Vec::new());
    for qrels::Judgement { query, document, grade } in judgements {
        let Some((_, grades)) = asked.get_mut(&query) else {
            builder.skip("judgements of absent queries");
            continue;
        };
        if !builder.memories.contains_key(&document) {
            builder.skip("judgements of absent documents");
            lost_answers.extend((grade > 0).then_some((document, query)));
        } else if let Some(first) = grades.get_mut(&document) {
            builder.skip(if *first == grade {
                "repeated judgements"
            } else {
                "lower grades of repeated judgements"
            });
            *first = grade.max(*first);
        } else {
            grades.insert(document, grade);
        }
    }
    for (id, (query, mut grades)) in asked {
        grades.retain(|_, grade| *grade > 0);
        // Unjudged is not the same as unanswerable.
        if grades.is_empty() {
            builder.skip("queries with no relevant document");
        } else {
            self_matches.extend(builder.memories.contains_key(&id).then(|| id.clone()));
            builder.probes.push(json!({"id": id, "query": query, "relevant": grades}));
        }
    }
    if builder.probes.is_empty() {
        let causes = builder.skipped.iter().map(|(cause, count)| format!("{cause}: {count}"));
        let cause = format!(
            "no judgement gives a known query a relevant document, so there would be no probe ({})",
            Vec::from_iter(causes).join("; ")
        );
        return Err(Error::new(cause).in_file(&qrels.name()));
    }
    if let Some((document, _)) = lost_answers.first() {
        let warning = format!(
            "relevant judgements of absent documents: {}, such as {}; they are left out, which raises nDCG and recall above those of ir_measures on this file",
            lost_answers.len(),
            quoted(document)
        );
        reading.warn(&qrels, &warning);
    }
    if let Some(id) = self_matches.first() {
        let warning = format!(
            "queries whose id is also a document's: {}, such as {}; BEIR's evaluation drops such a self-match from the results, but here it takes a rank, so scores may be lower",
            self_matches.len(),
            quoted(id)
        );
        reading.warn(&queries, &warning);
    }
    builder.finish(&folder.into(), input)
}
