//! A test collection: documents, topics, and judgements that join the two.

use super::{Builder, label, qrels, required};
use crate::error::{bail, quoted};
use crate::input::Reading;
use crate::{Error, Result, Source};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Where a body may stand, in a document with no `text`.
const OTHER_BODIES: [&str; 5] = ["contents", "content", "body", "abstract", "passage"];

/// A document or a topic.
pub(super) struct Item {
    pub(super) line: u64,
    pub(super) id: String,
    pub(super) text: String,
}

pub(super) fn document_rows(reading: &Reading, source: &Source) -> Result<Vec<Item>> {
    let has_a_body = AtomicBool::new(false);
    let documents = reading.map_rows(source, |row| {
        let other = || {
            OTHER_BODIES
                .iter()
                .find_map(|name| row.other(name)?.as_text().filter(|text| !text.is_empty()))
        };
        let body = match label(row, &["text", "contents"])? {
            Some(text) if !text.is_empty() => Some(text),
            empty => other().map(str::to_owned).or(empty),
        };
        let parts = [label(row, &["title"])?, body];
        if parts == [None, None] {
            bail!("missing `text`");
        }
        has_a_body.fetch_or(parts[1].is_some(), Relaxed);
        let parts = Vec::from_iter(parts.into_iter().flatten().filter(|part| !part.is_empty()));
        Ok(Item {
            line: row.line,
            id: required(row, &["_id", "id", "docno", "doc_id", "docid"])?,
            text: parts.join("\n"),
        })
    })?;
    if !documents.is_empty() && !has_a_body.into_inner() {
        reading.warn(
            source,
            "no document has a `text`, so only titles were read; rename the field that holds it",
        );
    }
    Ok(documents)
}

pub(super) fn topic_rows(reading: &Reading, source: &Source) -> Result<Vec<Item>> {
    topic_rows_by(&["text", "query"], reading, source)
}

/// The query is the first of these fields that a row has.
pub(super) fn topic_rows_by(
    fields: &[&str],
    reading: &Reading,
    source: &Source,
) -> Result<Vec<Item>> {
    reading.map_rows(source, |row| {
        Ok(Item {
            line: row.line,
            id: required(row, &["_id", "id", "qid", "query_id"])?,
            text: required(row, fields)?,
        })
    })
}

/// Topic files write 051 where judgements write 51.
fn unpadded(id: &str) -> &str {
    Some(id.trim_start_matches('0')).filter(|rest| rest.parse::<u64>().is_ok()).unwrap_or(id)
}

impl Builder {
    pub(super) fn add_documents(&mut self, source: &Source, documents: Vec<Item>) -> Result<()> {
        documents.into_iter().try_for_each(|Item { line, id, text }| {
            self.add_memory(id, json!({"text": text}))
                .map_err(|error| error.in_file(&source.name()).at_line(line))
        })
    }

    /// Each topic's query, by its id.
    pub(super) fn topics(
        &mut self,
        source: &Source,
        topics: Vec<Item>,
    ) -> Result<BTreeMap<String, String>> {
        let mut queries = BTreeMap::new();
        for Item { line, id, text } in topics {
            match queries.insert(id.clone(), text.clone()) {
                None => {}
                Some(first) if first == text => self.skip("repeated queries"),
                Some(_) => {
                    let cause = format!("duplicate id {} with different text", quoted(&id));
                    return Err(Error::new(cause).in_file(&source.name()).at_line(line));
                }
            }
        }
        Ok(queries)
    }

    /// Makes a probe of each topic that has a relevant document.
    pub(super) fn add_judged(
        &mut self,
        topics: BTreeMap<String, String>,
        reading: &Reading,
        qrels: &Source,
    ) -> Result<()> {
        let judgements = qrels::read(reading, qrels)?;
        if judgements.is_empty() {
            return Err(Error::new("the file holds no judgements").in_file(&qrels.name()));
        }
        let judged =
            BTreeSet::from_iter(judgements.iter().map(|judgement| judgement.query.clone()));
        let is_padded = |id: &str| {
            !judged.contains(id)
                && judged.contains(unpadded(id))
                && !topics.contains_key(unpadded(id))
        };
        let mut asked = BTreeMap::from_iter(topics.iter().map(|(id, query)| {
            (if is_padded(id) { unpadded(id) } else { id }, (query, BTreeMap::new()))
        }));
        let absent = Vec::from_iter(judged.iter().filter(|id| !asked.contains_key(id.as_str())));

        let mut lost_answers = BTreeSet::new();
        for qrels::Judgement { query, document, grade } in judgements {
            let Some((_, grades)) = asked.get_mut(query.as_str()) else {
                self.skip("judgements of absent queries");
                continue;
            };
            if !self.memories.contains_key(&document) {
                self.skip("judgements of absent documents");
                lost_answers.extend((grade > 0).then_some((document, query)));
            } else if let Some(first) = grades.get_mut(&document) {
                self.skip(if *first == grade {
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
                self.skip("queries with no relevant document");
            } else {
                self.probes.push(json!({"id": id, "query": query, "relevant": grades}));
            }
        }
        if self.probes.is_empty() {
            let causes = self.skipped.iter().map(|(cause, count)| format!("{cause}: {count}"));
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
            reading.warn(qrels, &warning);
        }

        if let Some(warning) = super::absent_topics(&absent, judged.len()) {
            reading.warn(qrels, &format!("{warning}; if the two files number their topics differently, the other probes have wrong answers too"));
        }
        Ok(())
    }
}
