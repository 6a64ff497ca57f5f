//! English phrases such as "last Tuesday", which only the day of asking gives a meaning.

use jiff::civil::Date;
use jiff::{Span, ToSpan};
use slotwise_reader::v2::MONTHS;
use std::ops::RangeInclusive;

const WEEKDAYS: [&str; 7] =
    ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const COUNTS: [&str; 12] = [
    "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve",
];

type Days = RangeInclusive<Date>;

fn count(word: &str) -> Option<i64> {
    let named = (1..).zip(COUNTS).find(|count| count.1 == word).map(|count| count.0);
    named
        .or((word == "a").then_some(1))
        .or(word.parse().ok())
        .filter(|count| (0..=999).contains(count))
}

fn span(unit: &str, count: i64) -> Option<Span> {
    Some(match unit.strip_suffix('s').unwrap_or(unit) {
        "day" => count.days(),
        "week" | "weekend" => count.weeks(),
        "month" => count.months(),
        "year" => count.years(),
        _ => return None,
    })
}

/// The whole day, week, month or year that lies so many before today's.
fn back(today: Date, unit: &str, count: i64) -> Option<Days> {
    let day = today.checked_sub(span(unit, count)?).ok()?;
    let in_week =
        |offset: i8| day.checked_add((offset - day.weekday().to_monday_zero_offset()).days()).ok();
    Some(match unit.strip_suffix('s').unwrap_or(unit) {
        "week" => in_week(0)?..=in_week(6)?,
        "weekend" => in_week(5)?..=in_week(6)?,
        "month" => day.first_of_month()..=day.last_of_month(),
        "year" => day.first_of_year()..=day.last_of_year(),
        _ => day..=day,
    })
}

/// A day such as "3 May" or "May 3rd" at the start: its month and day, its year if it has one, and how many words it takes.
fn named_day(words: &[&str]) -> Option<(i8, i8, Option<i16>, usize)> {
    let month = |word: &str| {
        (1..)
            .zip(MONTHS)
            .find(|month| word.len() >= 3 && month.1.starts_with(word))
            .map(|month| month.0)
    };
    let day = |word: &str| {
        ["st", "nd", "rd", "th", ""].iter().find_map(|end| word.strip_suffix(end)?.parse().ok())
    };
    let (month, day, length) = match *words {
        [first, "of", last, ..] => (month(last)?, day(first)?, 3),
        [first, last, ..] => month(first).map_or_else(
            || Some((month(last)?, day(first)?, 2)),
            |month| Some((month, day(last)?, 2)),
        )?,
        _ => return None,
    };
    let year = words.get(length).filter(|word| word.len() == 4).and_then(|word| word.parse().ok());
    Some((month, day, year, length + usize::from(year.is_some())))
}

/// A whole date at the start. The reader weighs those itself.
fn whole_date(words: &[&str]) -> Option<(Vec<Days>, usize)> {
    let named = || {
        named_day(words).and_then(|(month, day, year, length)| {
            Some((Date::new(year?, month, day).ok()?, length))
        })
    };
    let (day, length) = words[0].parse().ok().map(|day| (day, 1)).or_else(named)?;
    Some((vec![day..=day], length))
}

/// The periods that the first words may mean, the likeliest first, and how many words those are.
fn phrase(words: &[&str], today: Date) -> Option<(Vec<Days>, usize)> {
    let days_ago = |count| back(today, "day", count);
    let behind = |name: &str| {
        Some(
            i64::from(today.weekday().to_monday_zero_offset())
                - WEEKDAYS.iter().position(|day| *day == name)? as i64,
        )
    };
    let (period, length) = match *words {
        ["day", "before", "yesterday", ..] => (days_ago(2), 3),
        ["yesterday", ..] => (days_ago(1), 1),
        ["last", "night", ..] => (days_ago(1), 2),
        ["today" | "tonight", ..] => (days_ago(0), 1),
        ["this", "morning" | "afternoon" | "evening", ..] => (days_ago(0), 2),
        [day, "last", "week", ..] if behind(day).is_some() => (days_ago(behind(day)? + 7), 3),
        [word @ ("last" | "on" | "this"), day, ..] if behind(day).is_some() => {
            let latest = (behind(day)? - i64::from(word == "last")).rem_euclid(7)
                + i64::from(word == "last");
            // Said on a Friday, "last Tuesday" may be this week's or the one before.
            let earlier = (word == "last" && behind(day)? > 0).then_some(latest + 7);
            return Some(([latest].into_iter().chain(earlier).filter_map(days_ago).collect(), 2));
        }
        ["last" | "past", number, unit, ..] if count(number).is_some() => {
            (Some(today.checked_sub(span(unit, count(number)?)?).ok()?..=today), 3)
        }
        ["past", unit, ..] => (Some(today.checked_sub(span(unit, 1)?).ok()?..=today), 2),
        // "The last week of May" is no relative date.
        ["last" | "this", _, "of", ..] | ["last", "day", ..] => return None,
        ["last", unit, ..] => (back(today, unit, 1), 2),
        ["this", unit, ..] => (back(today, unit, 0), 2),
        [number, unit, "ago", ..] => (back(today, unit, count(number)?), 3),
        _ => {
            let (month, day, None, length) = named_day(words)? else { return None };
            let latest = (0..=4)
                .filter_map(|back| Date::new(today.year() - back, month, day).ok())
                .find(|day| *day <= today);
            (latest.map(|day| day..=day), length)
        }
    };
    Some((vec![period?], length))
}

/// The periods of a query's first relative date, and the query without it.
pub(crate) fn resolve(query: &str, today: Date) -> Option<(Vec<Days>, String)> {
    find(query, |words| phrase(words, today).filter(|_| words.get(2..4) != Some(&["last", "week"])))
}

/// The same for its first date with a year.
pub(crate) fn resolve_whole(query: &str) -> Option<(Vec<Days>, String)> {
    find(query, whole_date)
}

fn find(
    query: &str,
    read: impl Fn(&[&str]) -> Option<(Vec<Days>, usize)>,
) -> Option<(Vec<Days>, String)> {
    let typed = Vec::from_iter(query.split_whitespace());
    let folded = Vec::from_iter(
        typed.iter().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase()),
    );
    let words = Vec::from_iter(
        folded.iter().map(|word| word.split(['\'', '’']).next().unwrap_or_default()),
    );
    (0..words.len()).find_map(|at| {
        let (periods, length) = read(&words[at..])?;
        Some((periods, [&typed[..at], &typed[at + length..]].concat().join(" ")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phrases_are_read_from_a_wednesday() {
        let read = |query| {
            let (periods, rest) = resolve(query, jiff::civil::date(2031, 4, 9))?;
            let days = periods.iter().map(|days| {
                format!("{} {}", days.start().strftime("%m-%d"), days.end().strftime("%m-%d"))
            });
            Some(format!("{}: {rest}", Vec::from_iter(days).join(", ")))
        };
        for (query, meaning) in [
            ("What broke Yesterday?", "04-08 04-08: What broke"),
            ("yesterday's lunch", "04-08 04-08: lunch"),
            ("last Monday we", "04-07 04-07, 03-31 03-31: we"),
            ("last Wednesday", "04-02 04-02: "),
            ("on Friday", "04-04 04-04: "),
            ("on Monday last week", "03-31 03-31: on"),
            ("on 3 April we", "04-03 04-03: on we"),
            ("Dec 24th?", "12-24 12-24: "),
            ("the 1st of May", "05-01 05-01: the"),
            ("last week", "03-31 04-06: "),
            ("last weekend", "04-05 04-06: "),
            ("two months ago", "02-01 02-28: "),
            ("in the last 3 days", "04-06 04-09: in the"),
        ] {
            assert_eq!(read(query).as_deref(), Some(meaning));
        }
        assert_eq!(
            ["my last name", "the last week of May", "this one", "3 May 2020"].map(read),
            [None, None, None, None]
        );
    }
}
