//! The rows that one thread takes at a time.

use super::row::Row;
use super::scan::RawField;
use crate::Result;
use crate::error::quoted;
use std::sync::{Arc, Mutex, PoisonError};

/// Some consecutive rows of a file, scanned but not yet interpreted.
#[derive(Default)]
pub(crate) struct Batch {
    pub(super) text: String,
    pub(super) first_line: u64,
    pub(super) rows_before: usize,
    pub(super) fields: Vec<RawField>,
    /// How many lines precede each row, and where its fields end in `fields`.
    pub(super) rows: Vec<(u64, usize)>,
    pub(crate) in_envelope: bool,
}

impl Batch {
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn is_first(&self) -> bool {
        self.rows_before == 0
    }

    pub(crate) fn bytes(&self) -> usize {
        self.text.len()
    }

    /// Visits each row. An error gets the row's place.
    pub(crate) fn for_each_row(&self, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let mut row = Row::default();
        let mut fields_start = 0;
        for (number, &(lines, fields_end)) in (self.rows_before + 1..).zip(&self.rows) {
            row.line = self.first_line + lines;
            let fields = &self.fields[fields_start..fields_end];
            row.fill(&self.text, fields).and_then(|()| visit(&row)).map_err(|error| {
                let id = row.id().map(|id| format!(" (id {})", quoted(id))).unwrap_or_default();
                error.at_line(row.line).in_record(format!("record {number}{id}"))
            })?;
            fields_start = fields_end;
        }
        Ok(())
    }
}

/// Batches that are done with. Using their buffers again saves clearing and mapping new ones.
#[derive(Default, Clone)]
pub(super) struct Spent(Arc<Mutex<Vec<Batch>>>);

impl Spent {
    pub(super) fn give(&self, batch: Batch) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(batch);
    }

    /// One of them, or else an empty one.
    pub(super) fn take(&self) -> Batch {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default()
    }
}
