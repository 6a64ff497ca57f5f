//! What a record's fields mean. A record is a memory, with labels if it is a V0 record.

use crate::error::bail;
use crate::extras::{Extras, Vector};
use crate::input::{Kind, Name, Row};
use crate::{Brief, Error, ErrorKind, Result, Time};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::time::SystemTime;

/// The kind of question that a record or probe tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Family {
    NearCollision,
    Temporal,
    LongHorizon,
}

impl Family {
    /// The three families, in the order of their domains.
    pub const ALL: [Self; 3] = [Self::NearCollision, Self::Temporal, Self::LongHorizon];

    /// Its name in files.
    pub fn as_str(self) -> &'static str {
        ["near_collision", "temporal", "long_horizon"][self as usize]
    }

    /// The domain that a memory slot gives it.
    pub fn domain(self) -> u32 {
        self as u32 + 1
    }

    pub(crate) fn read(row: &Row) -> Result<Option<Self>> {
        let wanted = "a known family: near_collision, temporal or long_horizon";
        row.typed(Name::Family, wanted, |field| {
            Self::ALL.into_iter().find(|family| field.as_text() == Some(family.as_str()))
        })
    }
}

/// Who stated a memory. A greater one wins ties and cannot be superseded by a lesser.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Authority {
    Assistant,
    #[default]
    Tool,
    User,
}

impl Authority {
    /// The three, weakest first.
    pub const ALL: [Self; 3] = [Self::Assistant, Self::Tool, Self::User];

    /// Its name in files.
    pub fn as_str(self) -> &'static str {
        ["assistant", "tool", "user"][self as usize]
    }

    fn read(row: &Row) -> Result<Option<Self>> {
        row.typed(Name::Authority, "user, tool or assistant", |field| {
            Self::ALL.into_iter().find(|authority| field.as_text() == Some(authority.as_str()))
        })
    }
}

/// What an agent may know of a record. It holds no label.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Memory {
    id: Box<str>,
    text: Box<str>,
    query: Option<Box<str>>,
    epoch: u64,
    scope: Box<str>,
    thread: Option<Box<str>>,
    position: Option<u64>,
    authority: Authority,
    extras: Option<Box<Extras>>,
}

/// What a store knows of a memory.
pub struct Stored<'a> {
    pub id: &'a str,
    pub text: &'a str,
    pub epoch: u64,
    pub thread: Option<&'a str>,
    pub position: u64,
    pub authority: Authority,
    pub speaker: Option<&'a str>,
    pub time: Time,
    pub vector: Option<Vector>,
}

impl From<Stored<'_>> for Memory {
    fn from(
        Stored { id, text, epoch, thread, position, authority, speaker, time, vector }: Stored,
    ) -> Self {
        let extras = Extras {
            speaker: speaker.map(Into::into),
            time: Some(time),
            vector,
            ..Extras::default()
        };
        Self {
            id: id.into(),
            text: text.into(),
            query: None,
            epoch,
            scope: "".into(),
            thread: thread.map(Into::into),
            position: Some(position),
            authority,
            extras: Some(extras.into()),
        }
    }
}

impl Memory {
    /// Its fields, borrowed.
    #[inline]
    pub fn brief(&self) -> Brief<'_> {
        let Self { id, text, scope, epoch, position, authority, .. } = self;
        Brief {
            id,
            text,
            query: self.query(),
            scope,
            thread: self.thread(),
            epoch: *epoch,
            position: *position,
            authority: *authority,
            has_extras: self.extras.is_some(),
        }
    }

    /// Unique in its corpus.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The `text`, `truth` or `passage`, exactly as stored.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The question that a V0 record answers.
    pub fn query(&self) -> Option<&str> {
        self.query.as_deref()
    }

    /// When it was admitted; 0 if the record does not say.
    pub fn epoch(&self) -> u64 {
        self.epoch
    }

    /// Whose memory it is; empty if the record does not say.
    pub fn scope(&self) -> &str {
        &self.scope
    }

    /// The conversation that it belongs to.
    pub fn thread(&self) -> Option<&str> {
        self.thread.as_deref()
    }

    /// Its place in that conversation.
    pub fn position(&self) -> Option<u64> {
        self.position
    }

    /// Who stated it.
    pub fn authority(&self) -> Authority {
        self.authority
    }

    /// The name of whoever said it.
    pub fn speaker(&self) -> Option<&str> {
        self.extras.as_ref()?.speaker.as_deref()
    }

    /// When its own record says that it stops being current. Only a memory from `import mem0` says
    /// so, and one that was replaced has the least time there is.
    pub fn end(&self) -> Option<jiff::Timestamp> {
        self.extras.as_ref()?.end
    }

    /// Whether its [end](Self::end) has come by `now`.
    pub fn has_ended(&self, now: SystemTime) -> bool {
        self.end().is_some_and(|end| jiff::Timestamp::try_from(now).is_ok_and(|now| end <= now))
    }

    /// When it was said.
    pub fn time(&self) -> Option<Time> {
        self.extras.as_ref()?.time
    }

    /// Its `vector`, or else its `embedding` as one.
    pub fn vector(&self) -> Option<&Vector> {
        self.extras.as_ref()?.vector.as_ref()
    }

    /// The encoder that made its vector.
    pub fn model(&self) -> Option<&str> {
        self.extras.as_ref()?.model.as_deref()
    }

    /// What is wrong with a field that only `recall-v2` interprets. That field reads as absent.
    pub fn fault(&self) -> Option<&str> {
        self.extras.as_ref()?.fault.as_deref()
    }
}

/// What a V0 record says about how it should be retrieved.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Labels {
    pub family: Family,
    /// False only for a near-collision record that is a plausible wrong neighbour.
    pub relevant: bool,
    /// True only for a temporal record that has been superseded.
    pub stale: bool,
    pub protected: bool,
}

impl Labels {
    pub(crate) fn pack(labels: Option<Self>) -> u8 {
        labels.map_or(0, |Self { family, relevant, stale, protected }| {
            family.domain() as u8
                | u8::from(relevant) << 2
                | u8::from(stale) << 3
                | u8::from(protected) << 4
        })
    }

    pub(crate) fn unpack(bits: u8) -> Option<Self> {
        let family = Family::ALL[usize::from(bits & 3).checked_sub(1)?];
        Some(Self {
            family,
            relevant: bits & 4 != 0,
            stale: bits & 8 != 0,
            protected: bits & 16 != 0,
        })
    }
}

/// A checked record that still borrows from its row.
pub(crate) struct Record<'r> {
    id: &'r str,
    text: &'r str,
    query: Option<&'r str>,
    epoch: u64,
    scope: Option<Cow<'r, str>>,
    thread: Option<Cow<'r, str>>,
    position: Option<u64>,
    authority: Authority,
    pub(crate) labels: Option<Labels>,
}

impl<'r> Record<'r> {
    pub(crate) fn read(row: &'r Row) -> Result<Self> {
        let id = row.id()?;
        let (text, labels) = match Kind::of(row) {
            Kind::V0 => (row.text(Name::Truth)?.or(row.text(Name::Passage)?), Some(labels(row)?)),
            Kind::Memory => (row.text(Name::Text)?, None),
            Kind::Probe => {
                return Err(Error::of_kind(ErrorKind::NotAMemory, "this is a probe, not a memory"));
            }
            Kind::Textless => (None, None),
        };
        let Some(text) = text else { bail!("missing text: give `text`, `truth` or `passage`") };
        // V0 gave these names no meaning, so there they may hold anything.
        #[inline(always)]
        fn optional<T>(is_v0: bool, field: Result<Option<T>>) -> Result<Option<T>> {
            match field {
                Err(_) if is_v0 => Ok(None),
                field => field,
            }
        }
        let is_v0 = labels.is_some();
        let epoch = optional(is_v0, row.whole(Name::Epoch))?;
        let committed = row.whole(Name::EpochCommitted)?;
        Ok(Self {
            id,
            text,
            query: if is_v0 { row.text(Name::Query)? } else { None },
            epoch: if is_v0 { committed.or(epoch) } else { epoch.or(committed) }.unwrap_or(0),
            scope: optional(is_v0, row.label(Name::Scope))?,
            thread: optional(is_v0, row.label(Name::Thread))?,
            position: optional(is_v0, row.whole(Name::Position))?,
            authority: optional(is_v0, Authority::read(row))?.unwrap_or_default(),
            labels,
        })
    }

    pub(crate) fn brief(&self, row: &Row) -> Brief<'_> {
        let Self { id, text, query, epoch, position, authority, .. } = *self;
        let scope = self.scope.as_deref().unwrap_or_default();
        let thread = self.thread.as_deref();
        Brief {
            id,
            text,
            query,
            scope,
            thread,
            epoch,
            position,
            authority,
            has_extras: Extras::read(row).is_some(),
        }
    }

    pub(crate) fn into_memory(self, row: &Row) -> Memory {
        Memory {
            id: self.id.into(),
            text: self.text.into(),
            query: self.query.map(Into::into),
            epoch: self.epoch,
            scope: self.scope.unwrap_or_default().into(),
            thread: self.thread.map(Into::into),
            position: self.position,
            authority: self.authority,
            extras: Extras::read(row),
        }
    }
}

fn labels(row: &Row) -> Result<Labels> {
    let relevant = row.flag(Name::Relevant)?;
    let stale = row.flag(Name::IsStale)?;
    let family = match Family::read(row)? {
        Some(family) => family,
        None if relevant.is_some() || row.has(Name::Passage) => Family::NearCollision,
        None if stale.is_some() => Family::Temporal,
        None => Family::LongHorizon,
    };
    Ok(Labels {
        family,
        relevant: family != Family::NearCollision || relevant != Some(false),
        stale: family == Family::Temporal && stale == Some(true),
        protected: row.flag(Name::Protected)?.unwrap_or(false),
    })
}
