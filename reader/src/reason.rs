//! The parts that a score is explained in.

use serde::Serialize;

/// Which step of the reader a reason comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReasonKind {
    /// The memory's own words.
    Match,
    Token,
    Bridge,
    /// A share of a neighbour's match.
    Carry,
    Prior,
    Slot,
    Key,
    Relation,
    /// Any other weighted feature of `recall-v2`.
    Feature,
    Trees,
    Direction,
    /// What every result has, so that no score is negative.
    Base,
}

/// One step's part in a score.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Reason {
    pub kind: ReasonKind,
    /// What it adds to the score, or takes away.
    pub effect: i64,
    /// For people.
    pub text: String,
    /// The id of the memory that a carry or a relation comes from, or that restates this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// Under `recall-v2`, the name of the feature.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub feature: Option<&'static str>,
}
