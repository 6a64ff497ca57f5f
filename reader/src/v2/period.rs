//! The days, months and years that a query names.

use super::dates::{Day, Days};

/// The English months in lower case, from January.
pub(super) const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Some days that a query names.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Period {
    /// A year, a month and a day, any of which may be left open.
    Named([Option<i16>; 3]),
    /// Those that a relative date means.
    Relative(Days),
}

impl Period {
    pub(super) fn holds(self, date @ (year, month, day): Day) -> bool {
        match self {
            Self::Named(parts) => (parts.iter().zip([year, month.into(), day.into()]))
                .all(|(named, is)| named.is_none_or(|named| named == is)),
            Self::Relative(days) => days.holds(date),
        }
    }

    /// 2 if it holds both ends of these days, 1 if it has only some of them, and else 0.
    pub(super) fn overlap(self, days: Days) -> i64 {
        let start = match self {
            Self::Named([year, month, day]) => {
                year.map(|year| (year, month.unwrap_or(1) as i8, day.unwrap_or(1) as i8))
            }
            Self::Relative(own) => Some(own.ends()[0]),
        };
        let ends = days.ends().into_iter().filter(|&end| self.holds(end)).count() as i64;
        ends.max(start.is_some_and(|start| days.holds(start)).into())
    }
}

pub(super) fn number(
    word: &str,
    digits: std::ops::RangeInclusive<usize>,
    least: i16,
    most: i16,
) -> Option<i16> {
    let is_number = digits.contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_digit());
    is_number.then(|| word.parse().ok()).flatten().filter(|number| (least..=most).contains(number))
}

pub(super) fn year(word: &str) -> Option<i16> {
    number(word, 4..=4, 1900, 2199)
}

pub(super) fn day(word: &str) -> Option<i16> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending));
    number(digits.unwrap_or(word), 1..=2, 1, 31)
}

/// The periods among a query's folded pieces.
pub(super) fn periods(words: &[&str]) -> Vec<Period> {
    let word = |at: usize| words.get(at).copied().unwrap_or("");
    let mut found = Vec::new();
    let mut at = 0;
    while at < words.len() {
        let before = |steps: usize| word(at.wrapping_sub(steps));
        let mut taken = 1;
        if let Some(month) =
            (1..).zip(MONTHS).find(|month| month.1 == word(at)).map(|month| month.0)
        {
            let after = day(word(at + 1));
            let day = after.or(day(before(if before(1) == "of" { 2 } else { 1 })));
            taken += usize::from(after.is_some());
            let year = year(word(at + taken));
            taken += usize::from(year.is_some());
            // "May" and "march" are verbs too.
            if day.is_some() || year.is_some() || ["in", "during"].contains(&before(1)) {
                found.push(Period::Named([year, Some(month), day]));
            }
        } else if let Some(year) = year(word(at)) {
            let month = number(word(at + 1), 2..=2, 1, 12);
            found.push(Period::Named([
                Some(year),
                month,
                month.and(number(word(at + 2), 2..=2, 1, 31)),
            ]));
        }
        at += taken;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_as_people_write_them() {
        let read = |text: &str| periods(&Vec::from_iter(text.split(' ')));
        for text in ["on 2031 04 09", "9 april 2031", "april 9th 2031", "the 9th of april 2031"] {
            assert_eq!(read(text), [Period::Named([Some(2031), Some(4), Some(9)])], "{text}");
        }
        assert_eq!(
            read("in may or 2030"),
            [Period::Named([None, Some(5), None]), Period::Named([Some(2030), None, None])]
        );
        assert_eq!(read("may i use port 8080"), []);
    }
}
