//! The frozen character table. Nothing here comes from the compiler's Unicode data.

use rustc_hash::FxHashMap;
use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Class {
    Separator,
    Letter,
    /// A CJK character, which is a term by itself.
    Alone,
    /// Continues whatever term is open.
    Mark,
}

#[derive(Default)]
struct Table {
    ranges: Vec<(char, char, Class)>,
    folds: FxHashMap<char, Vec<char>>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table::default();
    for line in include_str!("../unicode/table.txt").lines() {
        let mut words = line.split(' ');
        let name = words.next();
        let chars: Vec<char> =
            words.filter_map(|hex| char::from_u32(u32::from_str_radix(hex, 16).ok()?)).collect();
        match (name, &chars[..]) {
            (Some("letter"), &[first, last]) => table.ranges.push((first, last, Class::Letter)),
            (Some("alone"), &[first, last]) => table.ranges.push((first, last, Class::Alone)),
            (Some("mark"), &[first, last]) => table.ranges.push((first, last, Class::Mark)),
            (Some("fold"), [from, to @ ..]) => _ = table.folds.insert(*from, to.to_vec()),
            _ => {}
        }
    }
    table
});

fn class(c: char) -> Class {
    let range = TABLE.ranges.get(TABLE.ranges.partition_point(|range| range.1 < c));
    range.filter(|range| range.0 <= c).map_or(Class::Separator, |range| range.2)
}

fn fold_by_table(c: char, mut emit: impl FnMut(char, Class)) {
    let folded = TABLE.folds.get(&c).map_or(std::slice::from_ref(&c), Vec::as_slice);
    for &c in folded.iter() {
        emit(c, class(c));
    }
}

/// Gives what a character folds to, each with its class. ASCII does not load the table.
#[inline]
pub(crate) fn fold(c: char, mut emit: impl FnMut(char, Class)) {
    match c {
        'a'..='z' | 'A'..='Z' | '0'..='9' => emit(c.to_ascii_lowercase(), Class::Letter),
        '\0'..='\x7F' => emit(c, Class::Separator),
        _ => fold_by_table(c, emit),
    }
}

/// Joins Hangul jamo into a syllable, as some systems store them apart.
pub(crate) fn compose(first: char, second: char) -> Option<char> {
    match (u32::from(first), u32::from(second)) {
        (lead @ 0x1100..=0x1112, vowel @ 0x1161..=0x1175) => {
            char::from_u32(0xAC00 + ((lead - 0x1100) * 21 + vowel - 0x1161) * 28)
        }
        (open @ 0xAC00..=0xD7A3, tail @ 0x11A8..=0x11C2) if (open - 0xAC00) % 28 == 0 => {
            char::from_u32(open + tail - 0x11A7)
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ascii_shortcut_equals_the_table() {
        let mut short = Vec::new();
        let mut long = Vec::new();
        for c in '\0'..='\x7F' {
            fold(c, |c, class| short.push((c, class)));
            fold_by_table(c, |c, class| long.push((c, class)));
        }
        assert_eq!(short, long);
    }
}
