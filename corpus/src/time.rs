//! The one reader of dates and times.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::fmt::temporal::{Pieces, PiecesOffset};
use jiff::tz::Offset;

/// A date or a time, in the parts that were written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct WrittenTime {
    pub date: Date,
    /// The date with its time of day, if it has one.
    pub clock: Option<DateTime>,
    pub offset: Option<Offset>,
    /// Whether the date is like `2031-04-09`, and not like `20310409`, which may be any number.
    pub has_dashes: bool,
}

impl WrittenTime {
    /// Reads RFC 3339, where the offset or the whole time of day may be left out.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let pieces = Pieces::parse(text).ok()?;
        Some(Self {
            date: pieces.date(),
            clock: pieces.time().map(|time| pieces.date().to_datetime(time)),
            offset: pieces.offset().as_ref().map(PiecesOffset::to_numeric_offset),
            has_dashes: text.as_bytes().get(4) == Some(&b'-'),
        })
    }

    /// What it means in a file, on any machine: with no offset it is in UTC, and a date alone is
    /// its midnight.
    pub fn instant(self) -> Option<Timestamp> {
        let clock = self.clock.unwrap_or(self.date.into());
        let exact = self.offset.and_then(|offset| offset.to_timestamp(clock).ok());
        // An offset may carry the last day there is out of range.
        exact.or_else(|| Offset::UTC.to_timestamp(clock).ok())
    }
}

/// When something was said.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Time {
    /// Since 1970, in UTC.
    pub seconds: i64,
    /// The year, month and day as they were written, whatever the offset.
    pub date: (i16, i8, i8),
}

impl Time {
    /// From its parts.
    pub fn new(seconds: i64, date: (i16, i8, i8)) -> Self {
        Self { seconds, date }
    }

    /// The present, with its date in UTC.
    pub fn of_the_clock() -> Option<Self> {
        let now = Timestamp::try_from(std::time::SystemTime::now()).ok()?;
        let day = Offset::UTC.to_datetime(now).date();
        Some(Self::new(now.as_second(), (day.year(), day.month(), day.day())))
    }

    /// Reads RFC 3339. A time with no offset is in UTC, and a date alone is its midnight.
    pub fn parse(text: &str) -> Option<Self> {
        let written = WrittenTime::parse(text).filter(|written| written.has_dashes)?;
        let date = (written.date.year(), written.date.month(), written.date.day());
        Some(Self { seconds: written.instant()?.as_second(), date })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The `recall-v2` rules read a time as these two types do.
    fn plain(text: &str) -> Option<Time> {
        let day: Date = text.get(..10).filter(|day| day.as_bytes()[4] == b'-')?.parse().ok()?;
        let in_utc = || Offset::UTC.to_timestamp(text.parse().ok()?).ok();
        let instant = text.parse::<Timestamp>().ok().or_else(in_utc)?;
        Some(Time::new(instant.as_second(), (day.year(), day.month(), day.day())))
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config::with_cases(4096))]

        #[test]
        fn a_time_reads_as_the_rules_have_it(
            date in "(2031|1961|9999|0000)(-(02|12)-(09|30|31)|0409)",
            clock in "([Tt ](09|21|23)(:?30(:?(15|60)([.,]5)?)?)?)?",
            zone in r"([Zz]|[-+](00|05|25)(:?00)?)?(\[UTC\])?",
        ) {
            let text = date + &clock + &zone;
            proptest::prop_assert_eq!(Time::parse(&text), plain(&text), "{}", text);
        }
    }
}
