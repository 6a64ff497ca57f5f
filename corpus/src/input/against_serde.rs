//! The scanner held against `serde_json`: the same files are refused, and the rest give the same
//! values. We are stricter about repeated keys and depth, and allow byte-order marks between values.

use super::{Input, MAX_DEPTH, Source};
use crate::Result;
use proptest::sample::{Index, select};
use proptest::{collection::btree_map, collection::vec, prelude::*};
use serde_json::{Deserializer, Map, Value};

type Object = Map<String, Value>;

fn ours(bytes: &[u8]) -> Result<Vec<Object>> {
    Input::default().start().map_rows(&Source::bytes("sample.json", bytes), |row| {
        Ok(row.fields().map(|(name, field)| (name.to_owned(), field.to_value())).collect())
    })
}

/// The rows as `serde_json` reads them, with names trimmed and null fields dropped.
fn theirs(values: &[Value]) -> Option<Vec<Object>> {
    let rows = values.iter().flat_map(|value| {
        let list = value.as_array().or_else(|| value.get("items")?.as_array());
        list.map_or(std::slice::from_ref(value), Vec::as_slice)
    });
    let tidy = |row: &Value| {
        let present = row.as_object()?.iter().filter(|(_, value)| !value.is_null());
        Some(
            present
                .map(|(name, value)| (name.trim_matches([' ', '\t']).to_owned(), value.clone()))
                .collect(),
        )
    };
    rows.map(tidy).collect()
}

/// Whether sound JSON spells more keys than its values keep.
fn repeats_a_key(bytes: &[u8], values: &[Value]) -> bool {
    fn kept(value: &Value) -> usize {
        match value {
            Value::Array(items) => items.iter().map(kept).sum(),
            Value::Object(fields) => {
                let names =
                    std::collections::BTreeSet::from_iter(fields.keys().map(|key| key.trim()));
                names.len() + fields.values().map(kept).sum::<usize>()
            }
            _ => 0,
        }
    }
    let unescaped = String::from_utf8_lossy(bytes).replace(r"\\", "").replace(r#"\""#, "");
    let colons = unescaped.split('"').step_by(2).map(|outside| outside.matches(':').count());
    colons.sum::<usize>() > values.iter().map(kept).sum()
}

/// Whether the file was accepted.
fn assert_agreement(bytes: &[u8]) -> bool {
    let values: Option<Vec<Value>> =
        Deserializer::from_slice(bytes).into_iter().map(|value| value.ok()).collect();
    let read = ours(bytes);
    let shown = String::from_utf8_lossy(bytes);
    let is_stricter = read.as_ref().is_err_and(|error| error.to_string().contains("duplicate key"))
        && values.as_ref().is_some_and(|values| repeats_a_key(bytes, values));
    if !is_stricter {
        assert_eq!(
            read.as_ref().ok(),
            values.as_deref().and_then(theirs).as_ref(),
            "{shown}\n{read:?}"
        );
    }
    read.is_ok()
}

fn spaced(json: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let space = || select(&["", "", "", " ", "\t", "\r\n"][..]);
    (space(), json, space()).prop_map(|(before, json, after)| format!("{before}{json}{after}"))
}

fn list(item: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    vec(spaced(item), 0..4).prop_map(|items| format!("[{}]", items.join(",")))
}

fn object(value: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let key =
        select(&["a", "b", "id", r"\u0063", "é", r#"q\""#, "", "longer than sixteen bytes"][..]);
    btree_map(key, spaced(value), 0..4).prop_map(|fields| {
        let fields = fields.iter().map(|(key, value)| format!("\"{key}\":{value}"));
        format!("{{{}}}", Vec::from_iter(fields).join(","))
    })
}

fn file() -> impl Strategy<Value = String> {
    let regex = |pattern| proptest::string::string_regex(pattern).unwrap();
    let scalar = prop_oneof![
        regex("true|false|null"),
        regex("0|[1-9][0-9]{0,21}"),
        regex(r"-?(0|[1-9][0-9]{0,3})(\.[0-9]{1,20})?([eE][-+]?[0-9]{1,2})?"),
        regex(r#""[a \]},:é🧠\x7F]{0,40}""#),
        regex(r#""([a\[{]{0,9}(\\["\\/bfnrt]|\\u00[01e][0-9aF]|\\ud83e\\udde0)){1,3}""#),
    ];
    let value =
        scalar.prop_recursive(3, 8, 3, |inner| prop_oneof![list(inner.clone()), object(inner)]);
    let row = object(value.clone()).boxed();
    let envelope = (value.clone(), list(row.clone()), value).prop_map(|(before, rows, after)| {
        format!(r#"{{"v":{before},"items":{rows},"w":{after}}}"#)
    });
    vec(spaced(prop_oneof![row.clone(), list(row), envelope]), 1..3)
        .prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(256))]

    #[test]
    fn sound_files_give_the_same_values_wherever_a_chunk_ends(file in file(), cut: Index) {
        prop_assert!(assert_agreement(file.as_bytes()));
        let padding = " ".repeat(super::json::CHUNK_BYTES - cut.index(file.len()));
        prop_assert_eq!(ours((padding + &file).as_bytes())?, ours(file.as_bytes())?);
    }

    /// Random damage seldom lands in the values that the scanner reads without `serde_json`.
    #[test]
    fn near_misses_of_plain_values_get_the_same_verdict(
        words in vec(r#"[-+0]?[019]{0,3}[.e]?[01]?|(true|false|null|tru|True)[e1 ]?|"a{0,20}[\t\x1F\\"]?a?""#, 8),
    ) {
        for word in words {
            assert_agreement(format!(r#"{{"a":{word}}}"#).as_bytes());
        }
    }

    #[test]
    fn damaged_files_get_the_same_verdict(
        file in file(),
        edits in vec((any::<Index>(), select(&b"\"\\{}[],: 01eE.+-tun\n\x01\x0C\xC3\xFF"[..]), 0..4u8), 24),
    ) {
        for edits in edits.chunks(1).chain(edits.chunks(2)) {
            let mut bytes = file.clone().into_bytes();
            for &(at, byte, edit) in edits {
                let at = at.index(bytes.len() + 1);
                let next = bytes.len().min(at + 1);
                match edit {
                    0 => bytes.insert(at, byte),
                    1 => _ = bytes.splice(at..next, [byte]),
                    2 => _ = bytes.drain(at..next),
                    _ => bytes.truncate(at),
                }
            }
            assert_agreement(&bytes);
        }
    }
}

#[test]
fn we_differ_only_as_stated() {
    let nested =
        |depth: usize| format!(r#"{{"a":{}{}}}"#, "[".repeat(depth - 1), "]".repeat(depth - 1));
    assert!(assert_agreement(nested(MAX_DEPTH).as_bytes()));
    for stricter in [&nested(MAX_DEPTH + 1), r#"{"a":1,"a ":2}"#, r#"{"a":{"b":1,"\u0062":2}}"#] {
        assert!(
            serde_json::from_str::<Value>(stricter).is_ok() && ours(stricter.as_bytes()).is_err()
        );
    }
    assert_eq!(ours("\u{FEFF}{}\u{FEFF}[{}]".as_bytes()).unwrap().len(), 2);
}
