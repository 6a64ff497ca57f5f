//! A day or an instant, as it was written.

use crate::error::invalid;
use crate::{Error, Result};
use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use slotwise_corpus::WrittenTime;
use std::borrow::Cow;
use std::fmt;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// A date such as `2031-04-09`, or a time in RFC 3339. A time with no offset is local.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Moment {
    /// For a day, its start in UTC.
    instant: Timestamp,
    /// `None` for a day.
    offset: Option<Offset>,
}

impl Moment {
    /// The clock, in the local time zone. No two readings in a process are the same.
    pub fn now() -> Self {
        static LAST: AtomicI64 = AtomicI64::new(0);
        let clock = Timestamp::now().as_microsecond();
        let last = LAST.update(Relaxed, Relaxed, |last| clock.max(last + 1));
        let instant = Timestamp::from_microsecond(clock.max(last + 1)).unwrap_or_default();
        Self { instant, offset: Some(TimeZone::system().to_offset(instant)) }
    }

    /// Its day, as `2031-04-09`.
    pub fn date(self) -> String {
        self.day().to_string()
    }

    /// The last day of something that ends at this moment. At midnight that is the day before.
    pub(crate) fn last_day_in_utc(self) -> String {
        let before = Timestamp::from_nanosecond(self.instant.as_nanosecond() - 1);
        self.offset.and(before.ok()).map_or(self, Self::in_utc).date()
    }

    pub(crate) fn in_utc(instant: Timestamp) -> Self {
        Self { instant, offset: Some(Offset::UTC) }
    }

    pub(crate) fn of_day(day: Date) -> Self {
        let start = Offset::UTC.to_timestamp(day.into());
        Self { instant: start.unwrap_or(Timestamp::MAX), offset: None }
    }

    pub(crate) fn is_a_day(self) -> bool {
        self.offset.is_none()
    }

    /// Its day, for someone who lives at the offset of `reader`.
    pub(crate) fn day_for(self, reader: Self) -> Date {
        self.offset
            .map_or(Offset::UTC, |own| reader.offset.unwrap_or(own))
            .to_datetime(self.instant)
            .date()
    }

    pub(crate) fn day(self) -> Date {
        self.day_for(self)
    }

    /// Beside a day, only days are compared, so a day includes all of its hours.
    pub(crate) fn is_by(self, other: Self) -> bool {
        match self.offset.and(other.offset) {
            Some(_) => self.instant <= other.instant,
            None => self.day() <= other.day(),
        }
    }

    /// In two numbers, for an index.
    pub(crate) fn pack(self) -> [i64; 2] {
        let offset = self.offset.map_or(i32::MAX, Offset::seconds);
        let nanoseconds = self.instant.subsec_nanosecond().cast_unsigned();
        [self.instant.as_second(), i64::from(offset) << 32 | i64::from(nanoseconds)]
    }

    pub(crate) fn unpack([seconds, rest]: [i64; 2]) -> Self {
        let instant = Timestamp::new(seconds, rest as i32).unwrap_or_default();
        Self { instant, offset: Offset::from_seconds((rest >> 32) as i32).ok() }
    }

    /// The reader's epoch: microseconds since 1970, as far as JSON holds them exactly.
    pub(crate) fn epoch(self) -> u64 {
        self.instant.as_microsecond().clamp(0, (1 << 53) - 1).unsigned_abs()
    }

    pub(crate) fn for_reader(self) -> slotwise_corpus::Time {
        let day = self.day();
        slotwise_corpus::Time::new(self.instant.as_second(), (day.year(), day.month(), day.day()))
    }

    /// Reads a time in a file, where one with no offset is in UTC, as it is in a corpus.
    pub(crate) fn from_file(text: &str) -> Result<Self> {
        Self::parse(text, &TimeZone::UTC)
    }

    /// `zone` is for a time with no offset.
    fn parse(text: &str, zone: &TimeZone) -> Result<Self> {
        let written = WrittenTime::parse(text).filter(|written| written.has_dashes);
        written.and_then(|written| Self::of(written, zone)).ok_or_else(|| {
            let start = format!("{text:.60}");
            invalid(format!(
                "{start:?} is not a date like 2031-04-09, or a time like 2031-04-09T18:30:00+02:00"
            ))
        })
    }

    fn of(written: WrittenTime, zone: &TimeZone) -> Option<Self> {
        let Some(local) = written.clock else {
            // People write 9999-12-31 for "never", which is a day past the last instant.
            return Some(Self {
                instant: written.instant().unwrap_or(Timestamp::MAX),
                offset: None,
            });
        };
        let offset = match written.offset {
            Some(offset) => offset,
            None => zone.to_zoned_datetime(local).ok()?.offset(),
        };
        // RFC 3339 has whole minutes, though old zones do not.
        let offset = Offset::from_seconds(offset.seconds() / 60 * 60)
            .ok()
            .filter(|offset| offset.seconds().abs() < 86_400)?;
        Some(Self { instant: offset.to_timestamp(local).ok()?, offset: Some(offset) })
    }
}

impl std::str::FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text, &TimeZone::system())
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            None => self.day().fmt(f),
            Some(Offset::UTC) => self.instant.fmt(f),
            Some(offset) => self.instant.display_with_offset(offset).fmt(f),
        }
    }
}

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Moment {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
    }
}

impl schemars::JsonSchema for Moment {
    fn schema_name() -> Cow<'static, str> {
        "Moment".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"type": "string", "examples": ["2031-04-09", "2031-04-09T18:30:00+02:00"]})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Moment {
        text.parse().unwrap()
    }

    #[test]
    fn a_moment_reads_back_as_it_was_written() {
        for text in ["2031-04-09", "2031-04-09T23:30:00-02:00", "1961-01-01T00:00:00.5Z"] {
            assert_eq!(
                (at(text).to_string(), Some(at(text).for_reader())),
                (text.to_owned(), slotwise_corpus::Time::parse(text))
            );
        }
        assert!(
            ["09/04/2031", "2031-02-30", "20310409", ""]
                .iter()
                .all(|text| text.parse::<Moment>().is_err())
        );
    }

    #[test]
    fn a_day_includes_all_of_its_hours() {
        let day = at("2031-04-09");
        let evening = at("2031-04-09T23:30:00-02:00");
        assert!(
            day.is_by(evening) && evening.is_by(day) && !evening.is_by(at("2031-04-10T01:00:00Z"))
        );
        assert_eq!(
            [evening, day].map(|moment| moment.day_for(at("2031-01-01T00:00:00Z")).day()),
            [10, 9]
        );
    }
}
