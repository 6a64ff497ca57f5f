//! English phrases such as "last Tuesday", which only the day of speaking gives a meaning.

use super::period::{MONTHS, day, number, year};
use bytemuck::{Pod, Zeroable};
use jiff::ToSpan;
use jiff::civil::Date;
use std::ops::Range;

const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const COUNTS: [&str; 12] = [
    "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve",
];

/// A year, a month and a day.
pub type Day = (i16, i8, i8);

/// A run of days, from the first to the last. Zeros are none.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Days([i32; 2]);

/// In the order of the calendar, and above zero.
fn packed((year, month, day): Day) -> i32 {
    (i32::from(year) + 10_000) << 9 | i32::from(month) << 5 | i32::from(day)
}

impl Days {
    pub(super) fn new(first: Day, last: Day) -> Self {
        Self([first, last].map(packed))
    }

    fn between(first: Date, last: Date) -> Self {
        Self([first, last].map(|date| packed((date.year(), date.month(), date.day()))))
    }

    pub(super) fn is_some(self) -> bool {
        self.0[0] != 0
    }

    /// The first and the last.
    pub fn ends(self) -> [Day; 2] {
        self.0.map(|day| (((day >> 9) - 10_000) as i16, (day >> 5 & 15) as i8, (day & 31) as i8))
    }

    pub(super) fn holds(self, day: Day) -> bool {
        (self.0[0]..=self.0[1]).contains(&packed(day))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Day,
    Week,
    Weekend,
    Month,
    Year,
}

fn unit(word: &str) -> Option<Unit> {
    Some(match word.strip_suffix('s').unwrap_or(word) {
        "day" => Unit::Day,
        "week" => Unit::Week,
        "weekend" => Unit::Weekend,
        "month" => Unit::Month,
        "year" => Unit::Year,
        _ => return None,
    })
}

fn count(word: &str) -> Option<i64> {
    let named = (1..).zip(COUNTS).find(|count| count.1 == word).map(|count| count.0);
    named.or((word == "a").then_some(1)).or_else(|| number(word, 1..=3, 1, 999).map(i64::from))
}

fn weekday(word: &str) -> Option<i64> {
    (0..).zip(WEEKDAYS).find(|day| day.1 == word).map(|day| day.0)
}

/// By its whole name, its first three letters, or "sept".
fn month(word: &str) -> Option<i8> {
    let is_named =
        |name: &str| word == name || word == &name[..3] || (word == "sept" && name == "september");
    (1..).zip(MONTHS).find(|month| is_named(month.1)).map(|month| month.0)
}

/// The day of speaking.
#[derive(Clone, Copy)]
struct Today(Date);

impl Today {
    /// A month or a year later, a day that the month lacks becomes its last.
    fn moved(self, unit: Unit, count: i64) -> Option<Date> {
        let span = match unit {
            Unit::Day => count.days(),
            Unit::Week | Unit::Weekend => count.weeks(),
            Unit::Month => count.months(),
            Unit::Year => count.years(),
        };
        self.0.checked_add(span).ok()
    }

    /// From Monday, which is 0.
    fn weekday(self) -> i64 {
        self.0.weekday().to_monday_zero_offset().into()
    }

    /// The whole day, week, weekend, month or year that lies so many after today's.
    fn whole(self, unit: Unit, count: i64) -> Option<Days> {
        let day = self.moved(unit, count)?;
        let in_week = |weekday: i64| Self(day).moved(Unit::Day, weekday - self.weekday());
        Some(match unit {
            Unit::Day => Days::between(day, day),
            Unit::Week => Days::between(in_week(0)?, in_week(6)?),
            Unit::Weekend => Days::between(in_week(5)?, in_week(6)?),
            Unit::Month => Days::between(day.first_of_month(), day.last_of_month()),
            Unit::Year => Days::between(day.first_of_year(), day.last_of_year()),
        })
    }

    fn day(self, count: i64) -> Option<Days> {
        self.whole(Unit::Day, count)
    }

    /// From today to so many units away.
    fn stretch(self, unit: Unit, count: i64) -> Option<Days> {
        let other = self.moved(unit, count)?;
        Some(Days::between(self.0.min(other), self.0.max(other)))
    }

    /// A phrase with a weekday at the start. It may mean two days, the likelier first.
    fn by_weekday(self, words: &[&str]) -> Option<([Option<Days>; 2], usize)> {
        let (before, named, length) = match *words {
            [before @ ("last" | "next" | "this" | "coming"), day, ..] => (before, weekday(day)?, 2),
            [day, ..] => ("", weekday(day)?, 1),
            [] => return None,
        };
        let ahead = named - self.weekday();
        let [past, coming] = [-(-ahead).rem_euclid(7), ahead.rem_euclid(7)];
        let (counts, length) = match (before, words.get(1..3)) {
            ("", Some(["last", "week"])) => ([ahead - 7; 2], 3),
            ("", Some(["next", "week"])) => ([ahead + 7; 2], 3),
            // Said on a Friday, "last Tuesday" may be this week's or the one before.
            ("last", _) => ([if past < 0 { past } else { -7 }, ahead - 7], length),
            ("next", _) => ([if coming > 0 { coming } else { 7 }, ahead + 7], length),
            ("coming", _) => ([coming; 2], length),
            ("this", _) => ([ahead, coming], length),
            _ => ([past, coming], length),
        };
        Some((
            [self.day(counts[0]), self.day(counts[1]).filter(|_| counts[0] != counts[1])],
            length,
        ))
    }

    /// A day such as "3 May", "May 3rd 2031" or "2031 05 03". With no year it is the nearest.
    fn named(self, words: &[&str]) -> Option<(Days, usize)> {
        let one = |year, month, day: i16| Date::new(year, month, day as i8).ok();
        if let [first, second, third, ..] = *words
            && let Some(year) = year(first)
        {
            let date =
                one(year, number(second, 2..=2, 1, 12)? as i8, number(third, 2..=2, 1, 31)?)?;
            return Some((Days::between(date, date), 3));
        }
        let (month, day, length) = match *words {
            [first, "of", last, ..] => (month(last)?, day(first)?, 3),
            [first, last, ..] => match day(first) {
                Some(day) => (month(last)?, day, 2),
                None => day(last).and_then(|day| Some((month(first)?, day, 2)))?,
            },
            _ => return None,
        };
        let stated = words.get(length).and_then(|word| year(word));
        let years = stated.map_or(self.0.year() - 1..=self.0.year() + 1, |year| year..=year);
        let dates = years.filter_map(|year| one(year, month, day));
        let date = dates.min_by_key(|date| date.duration_since(self.0).abs())?;
        Some((Days::between(date, date), length + usize::from(stated.is_some())))
    }

    /// What the first words mean, and how many they are.
    fn relative(self, words: &[&str]) -> Option<(Days, usize)> {
        let (days, length) = match *words {
            ["day", "before", "yesterday", ..] => (self.day(-2), 3),
            ["day", "after", "tomorrow", ..] => (self.day(2), 3),
            ["yesterday", ..] => (self.day(-1), 1),
            ["tomorrow", ..] => (self.day(1), 1),
            ["last", "night", ..] => (self.day(-1), 2),
            ["today" | "tonight", ..] => (self.day(0), 1),
            ["this", "morning" | "afternoon" | "evening", ..] => (self.day(0), 2),
            // "The last week of May" is no relative date.
            ["last" | "this" | "next", _, "of", ..] | ["last" | "next", "day" | "days", ..] => {
                return None;
            }
            ["last" | "past", many, of, ..] if count(many).is_some() => {
                (self.stretch(unit(of)?, -count(many)?), 3)
            }
            ["next", many, of, ..] if count(many).is_some() => {
                (self.stretch(unit(of)?, count(many)?), 3)
            }
            ["past", of, ..] => (self.stretch(unit(of)?, -1), 2),
            ["last", of, ..] => (self.whole(unit(of)?, -1), 2),
            ["this", of, ..] => (self.whole(unit(of)?, 0), 2),
            ["next", of, ..] => (self.whole(unit(of)?, 1), 2),
            ["in", many, of, ..] => (unit(of).and_then(|unit| self.whole(unit, count(many)?)), 3),
            [many, of, "ago", ..] => (self.whole(unit(of)?, -count(many)?), 3),
            _ => return None,
        };
        Some((days?, length))
    }
}

/// Words of a text that mean some days.
pub(super) struct Phrase {
    pub(super) words: Range<usize>,
    /// The likelier first.
    pub(super) days: [Option<Days>; 2],
    /// Whether it gives the day's number and its month.
    pub(super) is_named: bool,
}

/// The phrases among a text's folded pieces, in order.
pub(super) fn phrases<'a>(
    words: &'a [&str],
    (year, month, day): Day,
) -> impl Iterator<Item = Phrase> + 'a {
    let today = Date::new(year, month, day).ok().map(Today);
    let mut next = 0;
    (0..words.len()).filter_map(move |at| {
        let (today, rest) = (today.filter(|_| at >= next)?, &words[at..]);
        let one = |(days, length)| ([Some(days), None], length);
        let named = today.named(rest).map(one);
        // In "Friday 3 May" the date says which Friday.
        let by_weekday =
            || today.by_weekday(rest).filter(|found| today.named(&rest[found.1..]).is_none());
        let (days, length) = named.or_else(by_weekday).or_else(|| today.relative(rest).map(one))?;
        next = at + length;
        Some(Phrase { words: at..next, days, is_named: named.is_some() })
    })
}

/// The first two runs of days that a memory speaks of, apart from the day on which it was said.
pub(super) fn spoken_of(words: &[&str], said: Day) -> [Days; 2] {
    let all = phrases(words, said).flat_map(|phrase| phrase.days).flatten();
    let mut others = all.filter(|days| *days != Days::new(said, said));
    [(); 2].map(|()| others.next().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phrases_are_read_from_a_wednesday() {
        let read = |text: &str| {
            let words = Vec::from_iter(text.split(' '));
            let days = phrases(&words, (2031, 4, 9)).flat_map(|phrase| phrase.days).flatten();
            let shown =
                |days: Days| days.ends().map(|(_, month, day)| format!("{month}-{day}")).join(" ");
            Vec::from_iter(days.map(shown)).join(", ")
        };
        for (text, meaning) in [
            ("what broke yesterday", "4-8 4-8"),
            ("the day after tomorrow", "4-11 4-11"),
            ("last monday we", "4-7 4-7, 3-31 3-31"),
            ("last wednesday", "4-2 4-2"),
            ("next friday", "4-11 4-11, 4-18 4-18"),
            ("next monday", "4-14 4-14"),
            ("on friday", "4-4 4-4, 4-11 4-11"),
            ("on monday last week", "3-31 3-31"),
            ("friday 2 may", "5-2 5-2"),
            ("dec 24th or the 1st of may", "12-24 12-24, 5-1 5-1"),
            ("on 2030 02 28", "2-28 2-28"),
            ("last week", "3-31 4-6"),
            ("this weekend", "4-12 4-13"),
            ("two months ago", "2-1 2-28"),
            ("in the last 3 days", "4-6 4-9"),
            ("in a week", "4-14 4-20"),
            ("my last name the last week of may this one 30 february", ""),
        ] {
            assert_eq!(read(text), meaning, "{text}");
        }
    }
}
