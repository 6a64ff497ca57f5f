//! The limit on one record, measured so that its canonical JSON passes whenever it does.

use crate::Error;

pub(super) const MAX_RECORD_BYTES: usize = 16 << 20;

/// Only numbers grow in canonical JSON, and none that is shorter than `1e9`.
const NUMBER_BYTES: usize = 3;
/// Canonical JSON writes none longer than `-0.0000012345678901234567`.
const LONGEST_NUMBER_BYTES: usize = 25;

/// Whether a record, or the start of one, is past the limit.
#[inline]
pub(super) fn is_too_large(json: &[u8]) -> bool {
    json.len() > MAX_RECORD_BYTES && counted_bytes(json) > MAX_RECORD_BYTES
}

/// The length, with a number counted alike in its short spelling and its canonical one.
#[cold]
fn counted_bytes(json: &[u8]) -> usize {
    let mut at = 0;
    let mut uncounted = 0;
    let mut in_string = false;
    while let Some(byte) = json.get(at) {
        at += match byte {
            b'"' => {
                in_string = !in_string;
                1
            }
            b'\\' if in_string => 2,
            b'-' | b'0'..=b'9' if !in_string => {
                let in_number =
                    |byte: &&u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
                let length = json[at..].iter().take_while(in_number).count();
                uncounted += length.min(LONGEST_NUMBER_BYTES).saturating_sub(NUMBER_BYTES);
                length
            }
            _ => 1,
        };
    }
    json.len() - uncounted
}

pub(super) fn too_large() -> Error {
    Error::new(format!("a record is larger than the limit of {} MiB", MAX_RECORD_BYTES >> 20))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{canonical_json, strict_json};
    use proptest::prelude::*;

    #[test]
    fn digits_in_strings_and_endless_numbers_count_in_full() {
        assert_eq!(counted_bytes(b"[100000,1e9,7]"), "[100,1e9,7]".len());
        assert_eq!(counted_bytes(br#"["\"123456"]"#), 12);
        assert_eq!(counted_bytes(&[b'1'; 1000]), 978);
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(2048))]
        #[test]
        fn canonical_json_never_counts_for_more(
            json in r#"-?(0|[1-9][0-9]{0,22})(\.[0-9]{1,20})?([eE][-+]?[0-2]?[0-9])?|[1-9]e-?[0-9]|"(\\[nb/"]|\\u00[0-7][0-9a-f]|[1é]){0,4}""#,
        ) {
            let canonical = canonical_json(&strict_json(&json)?);
            prop_assert!(counted_bytes(canonical.as_bytes()) <= counted_bytes(json.as_bytes()), "{canonical}");
        }
    }
}
