//! A folder in the BEIR layout: `corpus`, `queries` and relevance judgements.

use super::{Builder, Imported, label, qrels, required};
use crate::error::{bail, quoted};
use crate::{Error, Input, Result, Source};
use serde_json::json;
use std::collections::BTreeMap;
use std::path::Path;

/// The first file that exists, by stem and then by extension.
fn find(folder: &Path, stems: &[&str]) -> Result<Source> {
    let endings = [".jsonl", ".json", ".tsv", ".csv", ".txt", ".trec", ".qrels", ""];
    let names = stems.iter().flat_map(|stem| endings.map(|ending| format!("{stem}{ending}")));
    let paths = names.flat_map(|name| [folder.join(&name), folder.join(name + ".gz")]);
    let found = paths.into_iter().find(|path| path.is_file()).map(Source::Path);
    found.ok_or_else(|| {
        let cause = format!(
            "no `{}` file; a BEIR folder has corpus.jsonl, queries.jsonl and qrels/test.tsv",
            stems[0]
        );
        Error::new(cause).in_file(&folder.display().to_string())
    })
}

/// Imports a BEIR folder. Unless `qrels` names a file, the judgements are those of the test split,
/// or else of the first other split that there is.
pub fn beir(folder: &Path, qrels: Option<&Path>, input: &Input) -> Result<Imported> {
    let (corpus, queries) = (find(folder, &["corpus"])?, find(folder, &["queries"])?);
    let splits = ["qrels/test", "qrels", "qrels/dev", "qrels/train"];
    let qrels = qrels.map_or_else(|| find(folder, &splits), |path| Ok(path.into()))?;
    let (reading, mut builder) = (input.start(), Builder::default());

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

    for qrels::Judgement { query, document, grade } in qrels::read(&reading, &qrels)? {
        let Some((_, grades)) = asked.get_mut(&query) else {
            builder.skip("judgements of absent queries");
            continue;
        };
        if !builder.memories.contains_key(&document) {
            builder.skip("judgements of absent documents");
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
            builder.probes.push(json!({"id": id, "query": query, "relevant": grades}));
        }
    }
    builder.finish(&folder.into(), input)
}
