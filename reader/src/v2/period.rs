//! The days, months and years that a query names.

/// The English months in lower case, from January.
pub const MONTHS: [&str; 12] = [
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

/// A year, a month and a day, any of which may be left open.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Period([Option<i16>; 3]);

impl Period {
    pub(super) fn holds(self, (year, month, day): (i16, i8, i8)) -> bool {
        self.0
            .iter()
            .zip([year, month.into(), day.into()])
            .all(|(named, is)| named.is_none_or(|named| named == is))
    }
}

fn number(
    word: &str,
    digits: std::ops::RangeInclusive<usize>,
    least: i16,
    most: i16,
) -> Option<i16> {
    let is_number = digits.contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_digit());
    word.parse().ok().filter(|number| is_number && (least..=most).contains(number))
}

fn year(word: &str) -> Option<i16> {
    number(word, 4..=4, 1900, 2199)
}

fn day(word: &str) -> Option<i16> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending));
    number(digits.unwrap_or(word), 1..=2, 1, 31)
}

/// The periods among a query's folded pieces.
pub(super) fn periods(words: &[String]) -> Vec<Period> {
    let word = |at: usize| words.get(at).map_or("", String::as_str);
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
                found.push(Period([year, Some(month), day]));
            }
        } else if let Some(year) = year(word(at)) {
            let month = number(word(at + 1), 2..=2, 1, 12);
            found.push(Period([Some(year), month, month.and(number(word(at + 2), 2..=2, 1, 31))]));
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
        let read = |text: &str| periods(&Vec::from_iter(text.split(' ').map(str::to_owned)));
        for text in ["on 2031 04 09", "9 april 2031", "april 9th 2031", "the 9th of april 2031"] {
            assert_eq!(read(text), [Period([Some(2031), Some(4), Some(9)])], "{text}");
        }
        assert_eq!(
            read("in may or 2030"),
            [Period([None, Some(5), None]), Period([Some(2030), None, None])]
        );
        assert_eq!(read("may i use port 8080"), []);
    }
}
