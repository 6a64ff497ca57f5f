//! The vectors of a store that has changed its model. A chain's own cannot change, so these stand
//! in for them. The next model's wait apart, until they take the place of the old ones.

use super::Database;
use super::chain::is_blank;
use crate::Result;
use crate::change::{Change, Hash, hash};
use crate::error::{damaged, invalid};
use slotwise_embed::Purpose;

/// A text that has no vector of the next model yet.
pub(crate) struct Waiting {
    /// Its order among the changes of all scopes.
    pub(crate) row: i64,
    pub(super) scope: String,
    pub(super) place: u32,
    pub(crate) text: String,
    pub(crate) purpose: Purpose,
}

/// What a change's text is, if that has a vector.
pub(super) fn purpose_of(change: &[u8]) -> Result<Option<Purpose>> {
    Ok(serde_json::from_slice::<Change>(change).map_err(damaged)?.event.purpose())
}

pub(super) fn checksum(scope: &str, place: u32, vector: &[u8]) -> Hash {
    hash(&[scope.as_bytes(), &place.to_be_bytes(), vector])
}

/// A vector as it is kept.
pub(crate) struct KeptVector {
    pub(super) place: u32,
    pub(super) vector: Vec<u8>,
    pub(super) checksum: Hash,
    /// Whether its text is.
    pub(super) is_erased: bool,
}

/// The rows of the vectors. Whoever changes one holds the write lock.
pub(crate) trait Vectors {
    /// How often the store has been embedded again.
    fn generation(&self) -> Result<u32>;

    /// Whether the vectors that wait are of this model.
    fn is_next(&self, model: &str) -> Result<bool>;

    /// Drops the vectors that wait, and makes this the next model.
    fn set_next(&self, model: &str) -> Result<()>;

    /// The first of them after this row.
    fn waiting(&self, after: i64, most: usize) -> Result<Vec<Waiting>>;

    /// Keeps a vector of the next model, unless its text has one or has been erased.
    fn add_next(&self, scope: &str, place: u32, vector: &[u8], checksum: Hash) -> Result<()>;

    /// The next model's vectors take the place of the present ones.
    fn finish_reembedding(&self) -> Result<()>;

    /// A scope's vectors, of both models.
    fn vectors(&self, scope: &str, each: &mut dyn FnMut(KeptVector) -> Result<()>) -> Result<()>;
}

impl Database {
    /// Keeps what an earlier run made, if that had the same model.
    pub(crate) fn begin_reembedding(&self, model: &str) -> Result<()> {
        if self.is_next(model)? { Ok(()) } else { self.set_next(model) }
    }

    /// Keeps the vectors of those texts that have not been erased meanwhile.
    pub(crate) fn stage(&self, model: &str, texts: &[Waiting], vectors: &[Vec<u8>]) -> Result<()> {
        if !self.is_next(model)? {
            return Err(invalid("another run of `reembed` has taken over"));
        }
        texts.iter().zip(vectors).try_for_each(|(Waiting { scope, place, .. }, vector)| {
            self.add_next(scope, *place, vector, checksum(scope, *place, vector))
        })
    }

    /// Each must be as it was written, or blank if its text is.
    pub(super) fn check_vectors(&self, scope: &str) -> Result<()> {
        self.vectors(scope, &mut |KeptVector { place, vector, checksum: stated, is_erased }| {
            let is_sound = match is_erased {
                true => is_blank(&vector) && is_blank(&stated),
                false => stated == checksum(scope, place, &vector),
            };
            is_sound.then_some(()).ok_or_else(|| {
                damaged(format!("the vector of change {place} of the scope {scope:?} was altered"))
            })
        })
    }
}
