//! English forms that the stemmer cannot join. This list is part of the rules.

use rustc_hash::FxHashMap;
use std::sync::LazyLock;

static BASES: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let forms = |line: &'static str| {
        let mut words = line.split(' ');
        let base = words.next().unwrap_or_default();
        words.map(move |form| (form, base))
    };
    include_str!("../../words/irregular.txt").lines().flat_map(forms).collect()
});

/// The word itself, unless it is an irregular form of another.
pub(super) fn base(word: &str) -> &str {
    BASES.get(word).copied().unwrap_or(word)
}
