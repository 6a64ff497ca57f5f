//! What every version does to a word: cutting plain text, stemming, and the hash of a term.

use rust_stemmers::{Algorithm, Stemmer};
use sha2::{Digest, Sha256};
use std::borrow::Cow;

/// Longer runs of letters are not English words.
const MAX_STEMMED_BYTES: usize = 40;

/// Gives each run of letters and digits, in lower case.
pub(crate) fn for_each_ascii_word(text: &str, mut emit: impl FnMut(&str)) {
    let lower = if text.bytes().fold(false, |any, byte| any | byte.is_ascii_uppercase()) {
        Cow::Owned(text.to_ascii_lowercase())
    } else {
        Cow::Borrowed(text)
    };
    let mut start = 0;
    for (first, run) in (0..).step_by(64).zip(lower.as_bytes().chunks(64)) {
        let mut separators = run
            .iter()
            .rfold(0u64, |bits, byte| bits << 1 | u64::from(!byte.is_ascii_alphanumeric()));
        while separators != 0 {
            let end = first + separators.trailing_zeros() as usize;
            if start < end {
                emit(&lower[start..end]);
            }
            start = end + 1;
            separators = separators & (separators - 1);
        }
    }
    if start < lower.len() {
        emit(&lower[start..]);
    }
}

pub(crate) fn stem(word: &str) -> Cow<'_, str> {
    if word.len() <= MAX_STEMMED_BYTES && word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        Stemmer::create(Algorithm::English).stem(word)
    } else {
        word.into()
    }
}

/// The 24 bits by which a state names a term. Never zero, which is an empty cell.
pub fn hash(term: &str) -> u32 {
    let digest = Sha256::digest(term);
    u32::from_be_bytes([0, digest[0], digest[1], digest[2]]).max(1)
}
