//! What a row is, told by which fields it has.

use super::row::{Field, Name, Row};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    V0,
    Memory,
    Probe,
    Textless,
}

impl Kind {
    #[inline]
    pub(crate) fn of(row: &Row) -> Self {
        let lists_answers =
            || matches!(row.get(Name::Relevant), Some(Field::Json(_))) || row.has(Name::Forbidden);
        if row.has(Name::Truth) || row.has(Name::Passage) {
            Self::V0
        } else if row.has(Name::Text) {
            Self::Memory
        } else if row.has(Name::Query) && lists_answers() {
            Self::Probe
        } else {
            Self::Textless
        }
    }
}
