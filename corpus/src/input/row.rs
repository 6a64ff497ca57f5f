//! One object of a file, with typed access to the fields that we know.

use super::scan::{EXACT_DIGITS, RawField, Scanner, Shape, Token};
use super::value;
use crate::canonical::{canonical_json, utf16_order};
use crate::error::{bail, quoted};
use crate::{Error, Result};
use serde_json::Value;
use std::borrow::Cow;

/// Larger whole numbers are not exact in a double, so no root could commit to them.
const MAX_WHOLE: f64 = 9_007_199_254_740_991.0;

macro_rules! names {
    ($($variant:ident = $name:literal,)*) => {
        /// The fields of records, memories and probes.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Name { $($variant,)* }

        impl Name {
            pub(crate) const ALL: &[&str] = &[$($name,)*];

            #[inline(always)]
            fn exact(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

names! {
    Id = "id", Family = "family", Query = "query", Truth = "truth", Passage = "passage",
    Relevant = "relevant", IsStale = "is_stale", Protected = "protected",
    EpochCommitted = "epoch_committed", Task = "task", Config = "config", Source = "source",
    SourceRef = "source_ref", PayloadHex = "payload_hex", Text = "text", Epoch = "epoch",
    Scope = "scope", Thread = "thread", Position = "position", Authority = "authority",
    Forbidden = "forbidden",
}

pub(super) fn trim_name(name: &str) -> &str {
    name.trim_matches([' ', '\t', '\u{A0}'])
}

/// Whether two names differ only in case and in how their words are joined.
pub(crate) fn same_letters(a: &str, b: &str) -> bool {
    let letters = |name| {
        str::chars(name).filter(|c| !matches!(c, ' ' | '_' | '-')).map(|c| c.to_ascii_lowercase())
    };
    letters(a).eq(letters(b))
}

impl Name {
    pub(crate) fn as_str(self) -> &'static str {
        Self::ALL[self as usize]
    }

    /// The known name that an unknown one was probably meant to be, as `isStale` or `Is Stale`.
    pub(crate) fn meant_by(name: &str) -> Option<&'static str> {
        let joined = [Self::IsStale, Self::EpochCommitted, Self::SourceRef, Self::PayloadHex];
        Self::of(name)
            .is_none()
            .then(|| joined.map(Self::as_str).into_iter().find(|known| same_letters(known, name)))?
    }

    /// In any letter case, and with spaces around it.
    #[inline]
    pub(super) fn of(name: &str) -> Option<Self> {
        Self::exact(name).or_else(|| {
            let name = trim_name(name);
            Self::exact(Self::ALL.iter().find(|known| known.eq_ignore_ascii_case(name))?)
        })
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Field<'a> {
    Null,
    Flag(bool),
    Whole(u64),
    /// Text that JSON writes without escapes.
    Plain(&'a str),
    Json(Value),
}

impl<'a> Field<'a> {
    #[inline]
    pub(crate) fn as_text(&self) -> Option<&str> {
        match self {
            Self::Plain(text) => Some(text),
            Self::Json(value) => value.as_str(),
            _ => None,
        }
    }

    /// `3.0` counts as 3.
    #[inline]
    pub(crate) fn as_whole(&self) -> Option<u64> {
        match self {
            Self::Whole(number) => Some(*number),
            Self::Json(value) => (value.as_f64())
                .filter(|number| number.fract() == 0.0 && (0.0..=MAX_WHOLE).contains(number))
                .map(|number| number as u64),
            _ => None,
        }
    }

    /// Text, or a whole number in decimal.
    pub(crate) fn as_label(&self) -> Option<Cow<'_, str>> {
        self.as_text().map(Cow::from).or_else(|| Some(self.as_whole()?.to_string().into()))
    }

    pub(crate) fn to_value(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Flag(flag) => (*flag).into(),
            Self::Whole(number) => (*number).into(),
            Self::Plain(text) => (*text).into(),
            Self::Json(value) => value.clone(),
        }
    }

    /// Whether it says anything: it is not null, false or empty.
    pub(crate) fn is_set(&self) -> bool {
        match self {
            Self::Null | Self::Flag(false) => false,
            Self::Json(Value::Array(items)) => !items.is_empty(),
            _ => self.as_text() != Some(""),
        }
    }

    fn describe(&self) -> String {
        match self.to_value() {
            Value::String(text) => format!("the string {}", quoted(&text)),
            Value::Array(_) => "a list".to_owned(),
            Value::Object(_) => "an object".to_owned(),
            scalar => scalar.to_string(),
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Row<'a> {
    fields: Vec<(Cow<'a, str>, Field<'a>)>,
    /// For each known name, one more than its place in `fields`; zero if absent.
    known: [u32; Name::ALL.len()],
    /// The fields that may hold a number too long for a double: their places, and their JSON.
    long: Vec<(usize, &'a str)>,
    pub(crate) line: u64,
}

impl<'a> Row<'a> {
    /// Reads one object.
    pub(crate) fn parse(text: &'a str) -> Result<Self> {
        let mut raw = Vec::new();
        let mut row = Self::default();
        if Scanner::new(text).object(&mut raw, |_| false).is_err() {
            bail!("not a JSON object: {}", quoted(text));
        }
        row.fill(text, &raw)?;
        Ok(row)
    }

    /// Replaces the contents, reusing the storage.
    pub(super) fn fill(&mut self, text: &'a str, raw: &[RawField]) -> Result<()> {
        self.fields.clear();
        self.known.fill(0);
        self.long.clear();
        let mut unknown = 0;
        // Each field is then written in place. One that is pushed is built on the stack and copied,
        // and the processor stalls on that copy.
        self.fields.resize_with(raw.len(), || (Cow::Borrowed(""), Field::Null));
        for (place, (&(key, value), (name, field))) in raw.iter().zip(&mut self.fields).enumerate()
        {
            let exact = if key.shape == Shape::Plain { Name::exact(key.inner(text)) } else { None };
            let mut known = exact;
            match exact {
                Some(known) => *name = Cow::Borrowed(known.as_str()),
                None => (known, *name) = resolve_name(key, text)?,
            }
            match known {
                Some(known) if self.known[known as usize] != 0 => return Err(repeated(name)),
                Some(known) => self.known[known as usize] = place as u32 + 1,
                None => unknown += 1,
            }
            match value.shape {
                Shape::Plain => set(field, Field::Plain(value.inner(text))),
                Shape::Whole => set(field, Field::Whole(value.whole(text))),
                Shape::True => set(field, Field::Flag(true)),
                Shape::False => set(field, Field::Flag(false)),
                Shape::Null => {}
                Shape::Other => {
                    let parsed = value::parse(value.text(text))
                        .map_err(|error| Error::new(format!("field {}: {error}", quoted(name))))?;
                    if !parsed.is_string() {
                        self.long.push((place, value.text(text)));
                    }
                    *field = Field::Json(parsed);
                }
            }
        }
        if unknown > 1 {
            let mut names: Vec<&str> = self.fields.iter().map(|(name, _)| &**name).collect();
            names.sort_unstable();
            if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
                return Err(repeated(pair[0]));
            }
        }
        Ok(())
    }

    /// Every field that is not null, with known names in lower case.
    pub(crate) fn fields(&self) -> impl Iterator<Item = (&str, &Field<'a>)> {
        let present = self.fields.iter().filter(|(_, field)| !matches!(field, Field::Null));
        present.map(|(name, field)| (&**name, field))
    }

    /// As [`Row::fields`], each as JSON on one line, with every digit of any long number.
    pub(crate) fn exact_fields(&self) -> impl Iterator<Item = (&str, String)> {
        let present =
            self.fields.iter().enumerate().filter(|(_, (_, field))| !matches!(field, Field::Null));
        present.map(|(place, (name, field))| {
            let written = self.long.iter().find(|long| long.0 == place && has_many_digits(long.1));
            // A line break in JSON is only ever white space.
            let exact =
                written.map(|long| long.1.split(['\n', '\r']).map(str::trim_ascii).collect());
            (&**name, exact.unwrap_or_else(|| canonical_json(&field.to_value())))
        })
    }

    /// Whether canonical JSON, which has only doubles, may round one of its whole numbers.
    pub(crate) fn has_long_integer(&self) -> bool {
        let is_whole = |run: &&str| !run.contains('.');
        let runs = |json: &'a str| json.split(|c: char| !c.is_ascii_digit() && c != '.');
        self.long.iter().any(|long| runs(long.1).filter(is_whole).any(has_many_digits))
    }

    /// The names of the fields that have no [`Name`] and are not null.
    pub(crate) fn unknown_names(&self) -> impl Iterator<Item = &str> {
        self.fields().map(|(name, _)| name).filter(|name| Name::exact(name).is_none())
    }

    /// A field that has no [`Name`], in any letter case.
    pub(crate) fn other(&self, name: &str) -> Option<&Field<'a>> {
        self.fields().find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, field)| field)
    }

    /// The same; of several spellings, the first in canonical JSON, so that the order of keys is no matter.
    pub(crate) fn least_other(&self, name: &str) -> Option<&Field<'a>> {
        self.fields()
            .filter(|(found, _)| found.eq_ignore_ascii_case(name))
            .min_by_key(|field| field.0)
            .map(|(_, field)| field)
    }

    /// A field and its name as written, however the words are joined: `user_id` before `userId`.
    pub(crate) fn any_spelling(&self, name: &str) -> Option<(&str, &Field<'a>)> {
        let exact = self.fields().find(|(found, _)| found.eq_ignore_ascii_case(name));
        exact.or_else(|| self.fields().find(|(found, _)| same_letters(found, name)))
    }

    #[inline]
    pub(crate) fn get(&self, name: Name) -> Option<&Field<'a>> {
        let (_, field) = self.fields.get((self.known[name as usize] as usize).wrapping_sub(1))?;
        (!matches!(field, Field::Null)).then_some(field)
    }

    #[inline]
    pub(crate) fn has(&self, name: Name) -> bool {
        self.get(name).is_some()
    }

    /// The field converted; an error says that it must be `wanted`.
    #[inline(always)]
    pub(crate) fn typed<'r, T>(
        &'r self,
        name: Name,
        wanted: &str,
        convert: impl FnOnce(&'r Field<'a>) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(field) = self.get(name) else { return Ok(None) };
        convert(field).map(Some).ok_or_else(|| mistyped(name, wanted, field))
    }

    #[inline]
    pub(crate) fn text(&self, name: Name) -> Result<Option<&str>> {
        self.typed(name, "a string in quotes", Field::as_text)
    }

    #[inline]
    pub(crate) fn label(&self, name: Name) -> Result<Option<Cow<'_, str>>> {
        self.typed(name, "a string or a whole number", Field::as_label)
    }

    #[inline]
    pub(crate) fn whole(&self, name: Name) -> Result<Option<u64>> {
        self.typed(name, "a whole number from 0 to 2^53 - 1, without quotes", Field::as_whole)
    }

    #[inline]
    pub(crate) fn flag(&self, name: Name) -> Result<Option<bool>> {
        self.typed(name, "true or false, without quotes", |field| match field {
            Field::Flag(flag) => Some(*flag),
            _ => None,
        })
    }

    #[inline]
    pub(crate) fn id(&self) -> Result<&str> {
        match self.text(Name::Id)? {
            Some("") | None => bail!("missing `id`: give each record a unique, non-empty one"),
            Some(id) => Ok(id),
        }
    }
}

/// Writes over a null, which needs no dropping.
#[inline(always)]
fn set<'a>(null: &mut Field<'a>, field: Field<'a>) {
    std::mem::forget(std::mem::replace(null, field));
}

fn has_many_digits(json: &str) -> bool {
    json.split(|c: char| !c.is_ascii_digit() && c != '.').any(|run| run.len() > EXACT_DIGITS)
}

/// Fields whose values are JSON already, as an object without its braces.
pub(crate) fn join_fields<'n>(fields: impl Iterator<Item = (&'n str, String)>) -> String {
    Vec::from_iter(fields.map(|(name, json)| format!("{}:{json}", Value::from(name)))).join(",")
}

/// The same as an object, in the order of canonical JSON, in which a record of any size reads back.
pub(crate) fn sorted_object<'n>(fields: impl Iterator<Item = (&'n str, String)>) -> String {
    let mut fields = Vec::from_iter(fields);
    fields.sort_unstable_by(|a, b| utf16_order(a.0, b.0));
    format!("{{{}}}", join_fields(fields.into_iter()))
}

/// A name that is unknown, or not spelled exactly.
fn resolve_name(key: Token, text: &str) -> Result<(Option<Name>, Cow<'_, str>)> {
    let name: Cow<str> = match key.shape {
        Shape::Plain => trim_name(key.inner(text)).into(),
        _ => {
            trim_name(value::parse(key.text(text))?.as_str().unwrap_or_default()).to_owned().into()
        }
    };
    let known = Name::of(&name);
    Ok((known, known.map_or(name, |known| known.as_str().into())))
}

#[cold]
fn mistyped(name: Name, wanted: &str, field: &Field) -> Error {
    Error::new(format!("`{}` must be {wanted}, but is {}", name.as_str(), field.describe()))
}

#[cold]
fn repeated(name: &str) -> Error {
    Error::new(format!("duplicate key {}; keep one", quoted(name)))
}
