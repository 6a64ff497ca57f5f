//! Files as people save them give the clean file's roots, or an error that names the cause.
#![allow(clippy::unwrap_used)]

mod support;

use proptest::{collection::vec, prelude::*};
use serde_json::json;
use sha3::{Digest, Keccak256, Sha3_256};
use slotwise_corpus::*;

const CLEAN: &str = r#"{"id":"a","query":" Café; or, \"tea\"?","truth":"one\ntwo","is_stale":true,"epoch_committed":3,"note":"7"}
{"id":"b","truth":"€5","protected":false}
"#;
const TABLE: &str = "id,query,truth,is_stale,epoch_committed,protected,note\na,\" Café; or, \"\"tea\"\"?\",\"one\ntwo\",TRUE,3,,7\nb,,€5,,,no,\n";

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

fn load(bytes: Vec<u8>) -> (Result<Corpus>, Vec<String>) {
    support::with_warnings(|input| Corpus::load(&[Source::bytes("sample", bytes)], input))
}

#[test]
fn every_form_gives_the_clean_corpus() {
    let semicolons = "sep=;\r\nOur memories, May\r\n;;;\r\n ID ;Query;TRUTH;Is_Stale;epoch_committed;protected;note;\r\n\
        b;;€5;;;0;;\r\n;;;;;;;\r\n\r\na;\" Café; or, \"\"tea\"\"?\";\"one\ntwo\";yes;3.0;;7;";
    let tabs = "truth\tid\tquery\tis_stale\tepoch_committed\tprotected\tnote\r\"one\ntwo\"\ta\t Café; or, \"tea\"?\t1\t3\t\t7\r€5\tb\t\t\t\tFalse\t";
    let respelled = CLEAN
        .replace("\"id\"", "\" ID\"")
        .replace(":3", ":3.0,\"task\":null")
        .replace('é', "\\u00e9")
        .replace("}\n", "}\r\n\r\n");
    let joined = format!(
        "\u{FEFF}{}",
        TABLE.replace("b,,", "\u{FEFF}Query,ID,truth,is_stale,epoch_committed,protected,note\n,b,")
    );
    for text in [CLEAN, &respelled, TABLE, semicolons, tabs, &joined] {
        let marked = format!("\u{FEFF}{}", text.trim_start_matches('\u{FEFF}'));
        let little = utf16(&marked, u16::to_le_bytes);
        let big = utf16(&marked, u16::to_be_bytes);
        for bytes in [text.as_bytes(), marked.as_bytes(), &little, &big, &little[2..], &big[2..]] {
            assert_eq!(Corpus::parse(bytes), Corpus::parse(CLEAN), "{text}");
        }
    }
    assert_eq!(Corpus::parse(CLEAN).unwrap().memories().len(), 2);
}

#[test]
fn windows_1252_is_read_with_a_warning_in_a_table_and_refused_in_json() {
    let legacy = |text| encoding_rs::WINDOWS_1252.encode(text).0.into_owned();
    let (read, warnings) = load(legacy(TABLE));
    assert_eq!(read, Corpus::parse(CLEAN));
    assert!(matches!(&warnings[..], [warning] if warning.contains("Windows-1252")));
    assert!(Corpus::parse(legacy(CLEAN)).unwrap_err().to_string().contains("not UTF-8"));
}

#[test]
fn damaged_utf16_is_refused_and_a_written_replacement_character_is_kept() {
    // The paddings put the pair before, across and after the end of a 64 KiB chunk.
    for padding in [0, 32_756, 32_757, 32_758] {
        let text = format!("id,text\na,{}🧠\u{FFFD}", "x".repeat(padding));
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            let sound = utf16(&text, order);
            assert_eq!(Corpus::parse(&sound).unwrap(), Corpus::parse(&text).unwrap());
            let without = |unit: usize| [&sound[..unit], &sound[unit + 2..]].concat();
            let end = sound.len();
            for damaged in [
                without(end - 6),
                without(end - 4),
                sound[..end - 1].into(),
                sound[..end - 4].into(),
            ] {
                let error = Corpus::parse(damaged).unwrap_err().to_string();
                assert!(error.contains("UTF-16 text is damaged"), "{error}");
            }
        }
    }
}

#[test]
fn windows_1252_may_first_show_after_a_long_run_of_ascii() {
    let head = format!("id,text\na,{}\nb,caf", "x".repeat(200_000));
    let (read, _) = load([head.as_bytes(), b"\xE9 \x80"].concat());
    assert_eq!(read.unwrap().memories()[1].text(), "café €");
    let (read, _) = load([head.as_bytes(), b"\xE9 \x81"].concat());
    assert!(read.unwrap_err().to_string().contains("neither UTF-8 nor Windows-1252"));
}

#[test]
fn a_label_under_a_misspelt_name_is_not_lost_in_silence() {
    assert!(
        Corpus::parse("id,truth,Is Stale\na,t,true")
            .unwrap_err()
            .to_string()
            .contains("name it `is_stale`")
    );
    let (read, warnings) = load(br#"{"id":"a","truth":"t","isStale":true}"#.into());
    assert!(read.is_ok() && warnings[0].contains("did you mean `is_stale`"));
}

#[test]
fn a_stray_quote_that_swallows_rows_gets_a_warning() {
    let (read, warnings) = load(b"id\ttext\na\t\"hello\nb\t5 inch\"\n".into());
    assert!(read.unwrap().memories().len() == 1 && warnings[0].contains("line 2: a quoted cell"));
}

#[test]
fn each_fault_in_a_table_names_its_line() {
    for (row, cause) in [
        (&b"a,again,,"[..], "duplicate id"),
        (b",t,,", "missing `id`"),
        (b"b,,,", "missing text"),
        (b"b,t", "cut off"),
        (b"b,\"open,,", "cut off"),
        (b"b,t,maybe,", "`is_stale`"),
        (b"b,t,,1.000", "whole number"),
        (b"b,one, two,,3", "`is_stale`"),
        (b"b,t,,,extra", "no name"),
        (b"b,\"Hi\" she said,,", "closing quote"),
        (b"b,caf\xE9,,", "mixes"),
    ] {
        let head = "Title\r\nid,truth,is_stale,epoch_committed\r\na,\"é\r\n\",,\r\n\r\n";
        let error = Corpus::parse([head.as_bytes(), row].concat()).unwrap_err();
        assert!(error.to_string().contains(cause) && error.line() == Some(6), "{error}");
    }
}

#[test]
fn probes_in_a_table_hold_their_ids_as_json() {
    let table = "id,query,relevant,forbidden\nq,Why?,\"{\"\"a\"\": 2}\",\"[\"\"b\"\"]\"";
    let clean =
        Probes::parse(r#"{"id":"q","query":"Why?","relevant":{"a":2},"forbidden":["b"]}"#).unwrap();
    assert_eq!(Probes::parse(table).unwrap(), clean);
    assert!(
        Probes::parse("id,query,relevant\nq,Why?,a").unwrap_err().to_string().contains("JSON list")
    );
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]
    #[test]
    fn whatever_a_csv_writer_writes_reads_as_its_json(texts in vec("[a é\",;\t\r\n]{1,8}", 1..6), delimiter in prop::sample::select(&b",;\t"[..])) {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        writer.write_record(["id", "text"])?;
        (0..).zip(&texts).try_for_each(|(id, text)| writer.write_record([&id.to_string(), text]))?;
        let records = Vec::from_iter((0..).zip(&texts).map(|(id, text)| json!({"id": id.to_string(), "text": text})));
        prop_assert_eq!(Corpus::parse(writer.into_inner()?)?, Corpus::parse(json!(records).to_string())?);
    }
}

/// Roots as another implementation would get them wrong.
#[test]
fn each_usual_slip_is_named() {
    let corpus = Corpus::parse(
        ["B", "a", "🧠", "～", "～～"]
            .map(|id| json!({"id": id, "truth": "t", "payload_hex": "0a"}).to_string())
            .concat(),
    )
    .unwrap();
    let keccak: fn(&[u8]) -> Vec<u8> = |bytes| Keccak256::digest(bytes).to_vec();
    let root = |hash: fn(&[u8]) -> Vec<u8>,
                ids: [&str; 5],
                payload: &[u8],
                repeat: bool,
                spell: fn(&[u8]) -> Vec<u8>| {
        let mut level = ids
            .map(|id| hash(&[&(id.len() as u32).to_be_bytes(), id.as_bytes(), payload].concat()))
            .to_vec();
        level.resize(8, if repeat { level[4].clone() } else { vec![0; 32] });
        for _ in 0..3 {
            level = level.chunks(2).map(|pair| hash(&spell(&pair.concat()))).collect();
        }
        corpus.slips_giving(Scheme::V0, &level[0].clone().try_into().unwrap())
    };
    let order = ["B", "a", "🧠", "～", "～～"];
    let raw = <[u8]>::to_vec;
    let sha3 = |bytes: &[u8]| Sha3_256::digest(bytes).to_vec();
    assert_eq!(root(keccak, order, &[10], false, raw), Some(vec![]));
    assert_eq!(root(sha3, order, &[10], false, raw), Some(vec![Slip::Sha3]));
    assert_eq!(
        root(keccak, ["B", "a", "～", "～～", "🧠"], &[10], false, raw),
        Some(vec![Slip::ByteOrder])
    );
    assert_eq!(
        root(keccak, ["a", "B", "～", "～～", "🧠"], &[10], false, raw),
        Some(vec![Slip::CaseBlindOrder])
    );
    assert_eq!(root(keccak, order, &[10], true, raw), Some(vec![Slip::RepeatedLastLeaf]));
    assert_eq!(root(keccak, order, b"0a", false, raw), Some(vec![Slip::HexPayload]));
    assert_eq!(
        root(keccak, order, &[10], false, |bytes| slotwise_merkle::hex::encode(bytes)[2..].into()),
        Some(vec![Slip::HexNodes])
    );
    assert_eq!(root(sha3, order, b"0a", false, raw), Some(vec![Slip::Sha3, Slip::HexPayload]));
    assert_eq!(root(keccak, order, &[11], false, raw), None);
    assert_eq!(
        corpus.slips_giving(Scheme::Content, corpus.content_root().as_bytes()),
        Some(vec![])
    );
}
