//! The streaming reader against plain `serde_json`, and the faults that it must name.
#![allow(clippy::unwrap_used)]

use flate2::{Compression, write::GzEncoder};
use proptest::{collection::btree_map, collection::vec, prelude::*};
use serde_json::{Value, json};
use slotwise_corpus::*;
use slotwise_merkle::{Shape, hex, keccak};
use std::io::Write;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn root(bytes: impl AsRef<[u8]>, scheme: Option<Scheme>) -> Result<RootSummary> {
    stream_root(&[Source::bytes("sample", bytes)], scheme, &Input::default())
}

/// The V0 root as the format states it, with no streaming, scanning or batching.
fn plain_v0_root(records: &[Value]) -> [u8; 32] {
    let mut records = records.to_vec();
    records.sort_by_key(|r| r["id"].as_str().unwrap().encode_utf16().collect::<Vec<_>>());
    let leaf = |r: &Value| {
        let task = ["task", "config", "source", "family"].into_iter().find_map(|key| r.get(key));
        let fields = [
            ("family", r.get("family")),
            ("task", task),
            ("query", r.get("query")),
            ("truth", r.get("truth")),
            ("is_stale", r.get("is_stale").or(Some(&Value::Bool(false)))),
            ("epoch_committed", r.get("epoch_committed")),
            ("source_ref", r.get("source_ref")),
        ];
        let fields =
            fields.iter().filter_map(|(key, value)| Some(format!("\"{key}\":{}", (*value)?)));
        let id = r["id"].as_str().unwrap();
        let body = format!("{id}{{{}}}", fields.collect::<Vec<_>>().join(","));
        keccak(&[&(id.len() as u32).to_be_bytes(), body.as_bytes()].concat())
    };
    Shape::ZeroPadded.root(records.iter().map(leaf).collect())
}

/// `serde_json` sorts ASCII keys and writes small integers as RFC 8785 does.
fn plain_content_root(records: &[Value]) -> [u8; 32] {
    let mut records = records.to_vec();
    records.sort_by_key(|record| record["id"].as_str().unwrap().to_owned());
    Shape::Tagged.root(records.iter().map(|r| keccak(format!("\0{r}").as_bytes())).collect())
}

fn containers(records: &[Value]) -> Vec<Vec<u8>> {
    let lines: String = records.iter().map(|record| format!("{record}\r\n\n")).collect();
    let joined: String = records.iter().map(|record| format!("{record:#}")).collect();
    let stored = hex::encode(&plain_v0_root(records));
    let envelope =
        json!({"experience_corpus_root": stored, "items": records, "record_count": records.len()});
    let (first, second) = records.split_at(records.len() / 2);
    let halves = [first, second].map(|half| {
        let root = hex::encode(&plain_v0_root(half));
        gzip(json!({"items": half, "experience_corpus_root": root}).to_string().as_bytes())
    });
    let texts = [lines, joined, json!(records).to_string(), format!("\u{FEFF}{envelope:#}")];
    texts.into_iter().map(String::into_bytes).chain([halves.concat()]).collect()
}

fn records() -> impl Strategy<Value = Vec<Value>> {
    let text = || vec(any::<char>(), 0..30).prop_map(String::from_iter);
    let fields = (text(), text(), any::<Option<bool>>(), any::<Option<u32>>(), any::<bool>());
    btree_map("(a-long-shared-prefix)?[a-c～🧠\"]{1,3}", fields, 1..12).prop_map(|records| {
        let record = |(id, (query, truth, stale, epoch, extra))| {
            let mut record = json!({"id": id, "query": query, "truth": truth, "is_stale": stale,
                "epoch_committed": epoch});
            record.as_object_mut().unwrap().retain(|_, value| !value.is_null());
            if extra {
                record["config"] = record["query"].clone();
                record["items"] = json!([{"id": "]}", "n": [1, null]}]);
            }
            record
        };
        records.into_iter().rev().map(record).collect()
    })
}

fn assert_roots(records: &[Value]) {
    let v0 = plain_v0_root(records);
    let content = plain_content_root(records);
    for bytes in containers(records) {
        assert_eq!(root(&bytes, None).unwrap().root, v0);
        assert_eq!(root(&bytes, Some(Scheme::Content)).unwrap().root, content);
        let corpus = Corpus::parse(&bytes).unwrap();
        assert_eq!((corpus.default_root().1, *corpus.content_root().as_bytes()), (v0, content));
        assert_eq!(Corpus::parse(corpus.to_json_lines()).unwrap(), corpus);
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn every_container_gives_the_plain_roots(records in records()) {
        assert_roots(&records);
    }

    #[test]
    fn every_record_proves_under_both_roots(records in records()) {
        let corpus = Corpus::parse(json!(records).to_string())?;
        let roots = [(Scheme::V0, plain_v0_root(&records)), (Scheme::Content, plain_content_root(&records))];
        for (memory, (scheme, root)) in corpus.memories().iter().zip(roots.into_iter().cycle()) {
            let mut proof = json!(corpus.prove(memory.id(), scheme)?);
            prop_assert!(serde_json::from_value::<RecordProof>(proof.clone())?.verify(&root));
            proof["id"] = json!("another");
            prop_assert!(!serde_json::from_value::<RecordProof>(proof)?.verify(&root));
        }
    }

    #[test]
    fn damaged_text_is_read_only_if_it_is_still_json(
        records in records(),
        damage in vec((any::<prop::sample::Index>(), prop::sample::select(&b"\"\\{}[],: 0e-\n\xff"[..])), 1..3),
    ) {
        let mut bytes = json!(records).to_string().into_bytes();
        for (at, byte) in damage {
            let at = at.index(bytes.len());
            bytes[at] = byte;
        }
        if let Ok(summary) = root(&bytes, None) {
            let parsed: Vec<Value> = serde_json::from_slice(&bytes)?;
            prop_assert_eq!(summary.records, parsed.len());
        }
    }

    #[test]
    fn arbitrary_bytes_are_refused(bytes in vec(any::<u8>(), 0..200), zipped: bool) {
        let magic: &[u8] = if zipped { &[0x1F, 0x8B, 8] } else { &[] };
        prop_assert!(Corpus::parse([magic, &bytes].concat()).is_err());
    }
}

#[test]
fn records_that_straddle_chunks_give_the_plain_roots() {
    let mut records: Vec<Value> =
        generate(2500, 3).map(|r| serde_json::from_str(&r).unwrap()).collect();
    records[900]["truth"] = "記憶\"🧠".repeat(70_000).into();
    assert_roots(&records);
}

#[test]
fn a_file_cut_anywhere_is_refused_as_cut_off() {
    let text =
        r#"{"v":1,"items":[{"id":"é","truth":"a\n","n":[12]},{"id":"b","truth":"c"}],"z":true}"#;
    for bytes in [text.as_bytes().to_vec(), gzip(text.as_bytes())] {
        assert_eq!(root(&bytes, None).unwrap().records, 2);
        for length in 2..bytes.len() {
            let error = root(&bytes[..length], None).unwrap_err().to_string();
            assert!(error.contains("cut off"), "{length}: {error}");
        }
    }
}

#[test]
fn each_fault_names_its_place_and_cause() {
    let first = r#"{"id":"a","truth":"t"}"#;
    for (second, cause) in [
        (first, "duplicate id \"a\", first used in sample, line 1"),
        (r#"{"id":"b","truth":"t","Truth ":"u"}"#, "duplicate key \"truth\""),
        (r#"{"id":"b","truth":"t","x":1,"x":2}"#, "duplicate key \"x\""),
        (r#"{"id":"b","truth":"t","x":{"k":1,"k":2}}"#, "duplicate key \"k\""),
        (r#"{"truth":"t"}"#, "missing `id`"),
        (r#"{"id":"b","query":"q"}"#, "missing text"),
        (r#"{"id":"b","truth":"t","family":"odd"}"#, "a known family"),
        (r#"{"id":"b","truth":"t","is_stale":"true"}"#, "`is_stale` must be true or false"),
        (r#"{"id":"b","truth":"t","payload_hex":"zz"}"#, "`payload_hex`: bad hex"),
        (r#"{"id":"b","truth":"t","epoch_committed":1.5}"#, "must be a whole number"),
        (r#"{"id":"b","truth":tru}"#, "bad JSON"),
        (r#"{"id":"b" "truth":"t"}"#, "expected `,` or `}`"),
    ] {
        let error = root(format!("{first}\n\n{second}\n"), None).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
        assert_eq!((error.file(), error.line()), (Some("sample"), Some(3)), "{error}");
    }
    let wrong_root = format!(r#""experience_corpus_root":"{}""#, "11".repeat(32));
    for (stored, cause) in [(r#""record_count":2"#, "holds 1 records"), (&wrong_root, "stored")] {
        for scheme in [None, Some(Scheme::Content)] {
            let error = root(format!(r#"{{"items":[{first}],{stored}}}"#), scheme).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
    assert!(root("[]", None).unwrap_err().to_string().contains("no records"));
}

#[test]
fn a_mix_of_records_and_memories_has_only_a_content_root() {
    let records = [json!({"id": "a", "truth": "t"}), json!({"id": "b", "text": "m"})];
    let text = json!(records).to_string();
    let summary = root(&text, None).unwrap();
    assert_eq!((summary.scheme, summary.root), (Scheme::Content, plain_content_root(&records)));
    assert_eq!(root(&text, Some(Scheme::V0)).unwrap_err().kind(), ErrorKind::NoV0Root);
}

#[test]
fn errors_have_kinds_and_name_no_flag() {
    let memory = r#"{"id":"a","text":"t"}"#;
    let probe = r#"{"id":"q","query":"?","relevant":["b"]}"#;
    let corpus = Corpus::parse(memory).unwrap();
    let limited =
        |bytes: &[u8]| Corpus::load(&[Source::bytes("m", bytes)], &Input::default().max_bytes(5));
    for (error, kind) in [
        (limited(memory.as_bytes()).err(), ErrorKind::TooLarge),
        (limited(&gzip(memory.as_bytes())).err(), ErrorKind::TooLarge),
        (corpus.prove("a", Scheme::V0).err(), ErrorKind::NoV0Root),
        (Corpus::parse(probe).err(), ErrorKind::NotAMemory),
        (Probes::parse(probe).unwrap().check(&corpus).err(), ErrorKind::AbsentMemory),
        (Corpus::parse("{}").err(), ErrorKind::Other),
    ] {
        let error = error.unwrap();
        assert!(error.kind() == kind && !error.to_string().contains("--"), "{error:?}");
    }
}

#[test]
fn a_folder_means_its_record_files_without_the_probes() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("deeper")).unwrap();
    for (name, text) in [
        ("a.json", r#"[{"id":"a","text":"x"}]"#),
        ("deeper/b.JSONL", r#"{"id":"b","text":"y"}"#),
        ("questions.jsonl", r#"{"id":"q","query":"x","relevant":["a"]}"#),
        ("probes.jsonl", ""),
        ("notes.txt", "not records"),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let input = Input::default().on_warning(|warning| panic!("{warning}"));
    let corpus = Corpus::load(&[folder.path().into()], &input).unwrap();
    assert_eq!(corpus.memories().iter().map(Memory::id).collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn a_diff_names_fields_and_says_which_root_sees_them() {
    let before = r#"{"id":"a","truth":"t"}{"id":"b","truth":"t"}{"id":"c","truth":"t"}"#;
    let after =
        r#"{"id":"a","truth":"u"}{"id":"b","truth":"t","protected":true}{"id":"d","truth":"t"}"#;
    let diff = Corpus::parse(before).unwrap().diff(&Corpus::parse(after).unwrap()).unwrap();
    assert_eq!(json!(diff), json!({"added": ["d"], "removed": ["c"], "changed": ["a", "b"]}));
    let changes: Vec<_> =
        diff.changed.iter().map(|c| (c.fields.join(","), c.alters_v0_root)).collect();
    assert_eq!(changes, [("truth".to_owned(), true), ("protected".to_owned(), false)]);
}

#[test]
fn generated_corpora_are_seeded_and_give_no_warnings() {
    let corpus = |seed| Corpus::parse(generate(300, seed).collect::<String>()).unwrap();
    assert_eq!(corpus(1), corpus(1));
    assert_ne!(corpus(1).v0_root(), corpus(2).v0_root());
    assert!(corpus(1).families().values().all(|&count| count > 30));
    assert_eq!(corpus(1).warnings(), [""; 0]);
    let doubtful = r#"{"id":"a","query":"q","truth":"t","is_stale":true}"#;
    assert!(Corpus::parse(doubtful).unwrap().warnings()[0].contains("no current answer: 1"));
}
