//! What the proxy and the hooks ask of a scope.

pub(super) mod bearing;
pub(super) mod compile;
pub(super) mod overhear;
pub(super) mod prompt;
pub(super) mod receipts;
