//! What is wrong with some input, and where.

use std::fmt;

/// A result whose error is bad input.
pub type Result<T> = std::result::Result<T, Error>;

/// Bad input. The message names the file, the place, the cause and, where there is one, the remedy.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error(Box<Detail>);

/// Which fault an [`Error`] is, for a caller that has its own remedy to offer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input passes [`Input::max_bytes`](crate::Input::max_bytes).
    TooLarge,
    /// The V0 root cannot do what was asked, and [`Scheme::Content`](crate::Scheme::Content) can.
    NoV0Root,
    /// A probe stands where a memory belongs.
    NotAMemory,
    /// A probe names a memory that the corpus does not hold.
    AbsentMemory,
    /// Any other fault.
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Detail {
    kind: ErrorKind,
    file: Option<String>,
    line: Option<u64>,
    record: Option<String>,
    cause: String,
}

impl Error {
    pub(crate) fn new(cause: impl fmt::Display) -> Self {
        Self::of_kind(ErrorKind::Other, cause)
    }

    pub(crate) fn of_kind(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        let cause = cause.to_string();
        Self(Box::new(Detail { kind, file: None, line: None, record: None, cause }))
    }

    pub(crate) fn in_file(mut self, file: &str) -> Self {
        self.0.file.get_or_insert_with(|| file.to_owned());
        self
    }

    pub(crate) fn at_line(mut self, line: u64) -> Self {
        self.0.line.get_or_insert(line);
        self
    }

    pub(crate) fn in_record(mut self, record: String) -> Self {
        self.0.record = Some(record);
        self
    }

    /// Which fault this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file at fault, if the fault lies in one.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The line at fault, from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Detail { file, line, record, cause, .. } = &*self.0;
        let place = [file.clone(), line.map(|line| format!("line {line}")), record.clone()];
        let place: Vec<String> = place.into_iter().flatten().collect();
        if place.is_empty() {
            f.write_str(cause)
        } else {
            write!(f, "{}: {cause}", place.join(", "))
        }
    }
}

impl std::error::Error for Error {}

impl From<slotwise_columns::Damaged> for Error {
    fn from(damaged: slotwise_columns::Damaged) -> Self {
        Self::new(&damaged).in_file(&damaged.0.to_string_lossy())
    }
}

/// Users' text inside a message: quoted, escaped and short.
pub(crate) fn quoted(text: &str) -> String {
    match text.char_indices().nth(80) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}

macro_rules! bail {
    ($($message:tt)*) => { return Err($crate::Error::new(format!($($message)*))) };
}
pub(crate) use bail;
