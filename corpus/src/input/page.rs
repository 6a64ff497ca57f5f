//! What an object that holds one page of an export says about the other pages.

use super::row::{Field, Row};

#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct Page {
    pub(crate) rows: usize,
    /// The rows of all pages together.
    pub(crate) total: Option<u64>,
    pub(crate) has_previous: bool,
    pub(crate) has_next: bool,
    /// Whether a graph stands beside the rows.
    pub(crate) has_relations: bool,
}

impl Page {
    /// Takes in some of the object's fields.
    pub(crate) fn note(&mut self, row: &Row) {
        let is_set = |name| row.any_spelling(name).is_some_and(|(_, field)| field.is_set());
        let number = |name| {
            row.any_spelling(name)
                .and_then(|(_, field)| Field::as_label(field)?.parse::<u64>().ok())
        };
        let totals = ["count", "total", "total_count", "total_memories"].map(number);
        self.total = totals.into_iter().fold(self.total, Option::max);
        self.has_previous |= is_set("previous") || number("page") > Some(1);
        self.has_next |= is_set("next") || is_set("has_more");
        self.has_relations |= is_set("relations");
    }
}
