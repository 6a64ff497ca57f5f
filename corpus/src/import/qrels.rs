//! Relevance judgements: a table with or without a header, TREC's four columns, or JSON.

use super::required;
use crate::error::{bail, quoted};
use crate::input::{Reading, same_letters};
use crate::{Error, Result, Source};

const QUERY: &[&str] = &["query-id", "query_id", "qid"];
const DOCUMENT: &[&str] = &["corpus-id", "corpus_id", "doc_id", "doc-id", "docid"];
const GRADE: &[&str] = &["score", "relevance", "rel"];

pub(super) struct Judgement {
    pub(super) query: String,
    pub(super) document: String,
    pub(super) grade: i64,
}

fn grade(text: &str) -> Result<i64> {
    match text.trim().parse::<f64>() {
        Ok(grade) if grade.fract() == 0.0 => Ok(grade as i64),
        _ => bail!("the grade must be a whole number, but is {}", quoted(text)),
    }
}

pub(super) fn read(reading: &Reading, source: &Source) -> Result<Vec<Judgement>> {
    let text = reading.text(source)?;
    if text.trim_start().starts_with(['{', '[']) {
        return reading.map_rows(&Source::bytes(&source.name(), text), |row| {
            let Some(score) = GRADE.iter().find_map(|name| row.other(name)) else {
                bail!("missing `score`")
            };
            let grade = grade(
                &score.as_text().map_or_else(|| score.to_value().to_string(), str::to_owned),
            )?;
            Ok(Judgement {
                query: required(row, QUERY)?,
                document: required(row, DOCUMENT)?,
                grade,
            })
        });
    }
    from_table(&text).map_err(|error| error.in_file(&source.name()))
}

/// Each row that is not empty, with its line.
fn rows(text: &str) -> Result<Vec<(u64, Vec<String>)>> {
    let last = text.lines().rfind(|line| !line.trim().is_empty()).unwrap_or_default();
    let delimiter =
        [b'\t', b';', b','].into_iter().find(|&d| last.bytes().filter(|&b| b == d).count() >= 2);
    let mut rows: Vec<(u64, Vec<String>)> = match delimiter {
        None => (1..)
            .zip(text.lines().map(|line| line.split_whitespace().map(Into::into).collect()))
            .collect(),
        Some(delimiter) => {
            let mut builder = csv::ReaderBuilder::new();
            let reader = builder
                .has_headers(false)
                .flexible(true)
                .trim(csv::Trim::All)
                .delimiter(delimiter)
                .from_reader(text.as_bytes());
            let row = |r: csv::StringRecord| {
                (r.position().map_or(0, csv::Position::line), r.iter().map(Into::into).collect())
            };
            reader
                .into_records()
                .map(|record| record.map(row).map_err(Error::new))
                .collect::<Result<_>>()?
        }
    };
    rows.retain(|(_, cells)| cells.iter().any(|cell| !cell.trim().is_empty()));
    Ok(rows)
}

fn from_table(text: &str) -> Result<Vec<Judgement>> {
    let rows = rows(&text.replace("\r\n", "\n").replace('\r', "\n"))?;
    let columns_of = |cells: &[String]| {
        let find =
            |names: &[&str]| cells.iter().position(|c| names.iter().any(|n| same_letters(n, c)));
        // PyTerrier's names may mean something else beside the usual ones.
        Some([
            find(QUERY)?,
            find(DOCUMENT).or(find(&["docno"]))?,
            find(GRADE).or(find(&["label"]))?,
        ])
    };
    // Only a title, which has no grade, may stand above the header.
    let is_data =
        |cells: &[String]| cells.len() >= 3 && cells.last().is_some_and(|cell| grade(cell).is_ok());
    let above_data = rows.iter().take_while(|row| !is_data(&row.1));
    let header = above_data.enumerate().find_map(|(at, row)| Some((at + 1, columns_of(&row.1)?)));
    let judgement = |cells: &[String]| {
        let columns = match (header, cells.len()) {
            (Some((at, columns)), count) if count == rows[at - 1].1.len() => columns,
            (None, 3) => [0, 1, 2],
            (None, 4) => [0, 2, 3],
            (_, count) => {
                bail!(
                    "expected the columns query-id, corpus-id and score, or TREC's four, but found {count}"
                )
            }
        };
        let [query, document, score] = columns.map(|column| cells[column].clone());
        Ok(Judgement { query, document, grade: grade(&score)? })
    };
    let data = rows[header.map_or(0, |header| header.0)..].iter();
    data.map(|(line, cells)| judgement(cells).map_err(|error| error.at_line(*line))).collect()
}
