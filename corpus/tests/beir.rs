//! What the BEIR importer says when its scores would differ from BEIR's own.
#![allow(clippy::unwrap_used)]

mod support;

use slotwise_corpus::{Result, import};

const CORPUS: (&str, &str) =
    ("corpus.jsonl", r#"{"_id":"d1","text":"oak"} {"_id":"d2","text":"elm"}"#);
const QUERIES: (&str, &str) =
    ("queries.jsonl", r#"{"_id":"q1","text":"oak?"} {"_id":"d2","text":"elm?"}"#);

fn import(files: &[(&str, &str)]) -> (Result<import::Imported>, Vec<String>) {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    support::with_warnings(|input| import::beir(folder.path(), None, input))
}

#[test]
fn each_departure_from_beir_gets_one_warning() {
    for (name, qrels, expected) in [
        ("qrels/test.tsv", "q1 d1 1\nq1 gone 0", None),
        ("qrels.tsv", "q1 d1 1", None),
        ("qrels/test.tsv", "q1 d1 1\nd2 d1 1", None),
        ("qrels/test.tsv", "q1 d1 1\nd2 d2 1", Some("their own id: 1, such as \"d2\"")),
        ("qrels/test.tsv", "q1 d1 1\nq1 gone 2", Some("absent documents: 1, such as \"gone\"")),
        ("qrels/dev.tsv", "q1 d1 1", Some("the dev split")),
        ("qrels/train.tsv", "q1 d1 1", Some("the train split")),
    ] {
        let (imported, warnings) = import(&[CORPUS, QUERIES, (name, qrels)]);
        assert!(
            imported.is_ok() && warnings.len() == expected.iter().len(),
            "{qrels}: {warnings:?}"
        );
        assert!(expected.is_none_or(|text| warnings[0].contains(text)), "{warnings:?}");
    }
}

#[test]
fn judgements_that_give_no_probe_are_an_error() {
    for (qrels, cause) in [
        ("", "holds no judgements"),
        ("query-id\tcorpus-id\tscore\n", "holds no judgements"),
        ("q1 d1 0", "no probe (queries with no relevant document: 2)"),
        ("d1 q1 1", "no probe (judgements of absent queries: 1;"),
    ] {
        let error = import(&[CORPUS, QUERIES, ("qrels/test.tsv", qrels)]).0.unwrap_err();
        assert!(
            error.to_string().contains(cause) && error.file().unwrap().ends_with("test.tsv"),
            "{error}"
        );
    }
}

#[test]
fn parquet_is_named_as_the_cause() {
    for (other, name) in [
        (QUERIES, "corpus.parquet"),
        (QUERIES, "corpus/0000.parquet"),
        (CORPUS, "queries-00000-of-00001.parquet"),
        (QUERIES, "corpus.jsonl"),
    ] {
        let error =
            import(&[other, (name, "PAR1\x15\x04"), ("qrels.tsv", "q1 d1 1")]).0.unwrap_err();
        assert!(
            error.to_string().contains("is a Parquet file")
                && error.file().unwrap().ends_with(name),
            "{error}"
        );
    }
}
