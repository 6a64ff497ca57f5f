//! Whatever loads can be written as JSON Lines and loaded again, as a ledger does.
#![allow(clippy::unwrap_used)]

use proptest::{collection::btree_map, prelude::*, sample::select};
use slotwise_corpus::{Corpus, Probes};

const LIMIT: usize = 16 << 20;

/// Compares with `==`, since printing a large corpus helps nobody.
fn assert_corpus_reads_back(text: &str) {
    let corpus = Corpus::parse(text).unwrap();
    assert!(Corpus::parse(corpus.to_json_lines()).unwrap() == corpus);
}

fn assert_probes_read_back(text: &str) {
    let probes = Probes::parse(text).unwrap();
    assert!(Probes::parse(probes.to_json_lines()).unwrap() == probes);
}

/// Fields, as JSON text, that the reader treats specially or that change in canonical form.
fn awkward_fields() -> impl Strategy<Value = String> {
    let names = [
        "items",
        "Items",
        " ITEMS",
        r"it\u0065ms",
        "results",
        "next",
        "record_count",
        "experience_corpus_root",
        "a",
        "",
        r"\ufeff",
    ];
    let values = [
        "[]",
        r#"[{"id":"inner","text":"t","query":"?","relevant":[]}]"#,
        "[1e20,-0.0,1E-7,18446744073709551615]",
        "null",
        "7.0",
        r#""\u0000\/\ud83e\udde0""#,
        r#"{"items":[null]}"#,
    ];
    btree_map(select(names.to_vec()), select(values.to_vec()), 0..5).prop_map(|mut fields| {
        if fields.contains_key("items") {
            fields.remove(r"it\u0065ms");
        }
        fields.iter().map(|(name, value)| format!(r#""{name}":{value},"#)).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]
    #[test]
    fn records_and_probes_of_any_size_and_fields_read_back(
        fields in awkward_fields(),
        (padded, size) in (select(&["A", "j", "z"][..]), select(&[0, 140_000, 300_000][..])),
    ) {
        let list = |own: &str| {
            let rest = format!(r#"{fields}"{padded}":"{}",{own}"#, "x".repeat(size));
            format!(r#"[{{{rest},"ID":"1"}},{{"id":"2",{rest}}}]"#)
        };
        assert_corpus_reads_back(&list(r#""text":"t""#));
        assert_corpus_reads_back(&list(r#""truth":"t","task":1e20"#));
        assert_probes_read_back(&list(r#""query":"?","relevant":{"1":2.0}"#));
    }
}

#[test]
fn a_record_at_the_limit_reads_back_though_its_numbers_grow() {
    let record = |size: usize| {
        let head = format!(r#"{{"id":"a","items":[{}1],"text":""#, "1e9,".repeat(1000));
        format!(r#"[{head}{}"}}]"#, "x".repeat(size - head.len() - 2))
    };
    assert_corpus_reads_back(&record(LIMIT));
    let error = Corpus::parse(record(LIMIT + 1)).unwrap_err().to_string();
    assert!(error.contains("limit of 16 MiB"), "{error}");
}

#[test]
fn a_table_that_grows_as_json_reads_back_or_is_refused_at_once() {
    let table = |tabs: usize| format!("id,text,items\na,x{},[]", "\t".repeat(tabs));
    assert_corpus_reads_back(&table(200_000));
    let error = Corpus::parse(table(LIMIT / 2)).unwrap_err().to_string();
    assert!(error.contains("limit of 16 MiB"), "{error}");
}

#[test]
fn an_envelope_with_an_id_may_be_larger_than_a_record() {
    let record = |id: usize| format!(r#"{{"id":"{id}","text":"{}"}}"#, "x".repeat(1 << 20));
    let items = Vec::from_iter((0..33).map(record)).join(",");
    let corpus = Corpus::parse(format!(r#"{{"id":"export","items":[{items}]}}"#)).unwrap();
    assert_eq!(corpus.memories().len(), 33);
}
