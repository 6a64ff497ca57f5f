//! Damage that is found in the middle of a search.
//!
//! A search has no way to fail, and must not go on with wrong bytes. So it is unwound, without a
//! panic's message, to whoever chose to check the file lazily.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;

/// A file whose bytes are not those that were written.
#[derive(Debug, Clone, thiserror::Error)]
#[error("the index is damaged or cut off; it is derived data, so delete it or build it again")]
pub struct Damaged(pub PathBuf);

impl Damaged {
    /// Unwinds to [`catching_damage`].
    #[cold]
    pub fn raise(self) -> ! {
        resume_unwind(Box::new(self))
    }
}

/// Runs work that may read a file which was opened with [`Checks::Lazy`](crate::Checks::Lazy).
pub fn catching_damage<T>(work: impl FnOnce() -> T) -> Result<T, Damaged> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|payload| *payload.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
}
