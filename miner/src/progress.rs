//! What a search reports, as it goes and at its end.

use serde::{Deserialize, Serialize};

/// How far the search has come.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The kind of move being tried.
    pub trying: &'static str,
    pub done: usize,
    pub total: usize,
}

/// What became of one kind of move.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    pub name: String,
    pub kept: bool,
    /// Its best variant's gain on probes that it was not made from, if there were enough.
    pub cross_validated_gain_ppm: Option<i64>,
}
