//! How a query gets its vector under a ranker's rules.

#[cfg(feature = "embed")]
use crate::Encoder;
use crate::{Error, Index, Question, Result};
use slotwise_corpus::{Probe, Vector, is_same_model};
use slotwise_reader::Bound;
use slotwise_reader::VectorFault;
use slotwise_reader::v2::RankIndex;
use std::sync::{Arc, Mutex, PoisonError};

/// A build with no encoder can make none of these.
#[cfg(not(feature = "embed"))]
enum Encoder {}

#[cfg(not(feature = "embed"))]
impl Encoder {
    fn name(&self) -> &str {
        match *self {}
    }

    fn embed_query(&self, _: &str) -> Result<Vec<f32>> {
        match *self {}
    }
}

#[cfg(feature = "embed")]
fn load(name: &str) -> Result<Encoder> {
    Encoder::load(name, &|_, _| {}).map_err(|error| Error::QueryModel(error.to_string()))
}

#[cfg(not(feature = "embed"))]
fn load(_: &str) -> Result<Encoder> {
    Err(Error::NoEncoder)
}

#[derive(Default)]
pub(crate) struct QueryModel {
    /// In place of the one that the memories name.
    chosen: Option<String>,
    is_off: bool,
    loaded: Mutex<Option<Arc<Encoder>>>,
}

impl Index {
    /// Embeds queries with this hub model or folder, which must be a copy of the memories' model.
    #[must_use]
    pub fn with_model(mut self, name_or_folder: &str) -> Self {
        self.query_model.chosen = Some(name_or_folder.to_owned());
        self
    }

    /// Reads on words alone, so that no model is needed.
    #[must_use]
    pub fn on_words_alone(mut self) -> Self {
        self.query_model.is_off = true;
        self
    }

    /// Loads the model now, if one is needed, so that no query waits for it or fails on it.
    pub fn prepare(&self) -> Result<()> {
        self.encoder().map(drop)
    }

    /// The ranker's index, if the state names a ranker.
    pub(crate) fn rank_index(&self) -> Result<Option<&RankIndex>> {
        Ok(match self.reader().bound() {
            Bound::V1(_) => None,
            Bound::V2(_) => Some(self.reader().library().rank_index()?),
        })
    }

    /// The same, if queries are read by their vectors too.
    fn by_vectors(&self) -> Result<Option<&RankIndex>> {
        Ok(self
            .rank_index()?
            .filter(|index| index.dimensions().is_some() && !self.query_model.is_off))
    }

    fn encoder(&self) -> Result<Option<Arc<Encoder>>> {
        let Some(index) = self.by_vectors()? else { return Ok(None) };
        let name =
            self.query_model.chosen.as_deref().or(index.model()).ok_or(Error::ModelNeeded)?;
        let loaded = || self.query_model.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let known = loaded().clone().filter(|encoder| is_same_model(encoder.name(), name));
        if known.is_some() {
            return Ok(known);
        }
        // Loading uses the thread pool, so the lock is not held meanwhile.
        let encoder = load(name)?;
        Ok(Some(loaded().insert(encoder.into()).clone()))
    }

    /// A probe's own vector, if it has one and it is needed.
    pub(crate) fn vector_of<'a>(&self, probe: &'a Probe) -> Result<Option<&'a Vector>> {
        let Some(index) = self.by_vectors()? else { return Ok(None) };
        if let Some(fault) = probe.fault() {
            return Err(VectorFault::Field(probe.id().to_owned(), fault.to_owned()).into());
        }
        if let Some(vector) = probe.vector() {
            index.check(probe.id(), Some(vector), probe.model())?;
        }
        Ok(probe.vector())
    }

    /// The question's vector, or else its query's by the memories' model.
    pub(crate) fn query_vector(&self, question: &Question) -> Result<Option<Vector>> {
        let Some(index) = self.by_vectors()? else { return Ok(None) };
        let vector = match question.vector {
            Some(given) => Some(given.clone()),
            None => {
                let numbers = self
                    .encoder()?
                    .map(|encoder| encoder.embed_query(question.query))
                    .transpose()?;
                Vector::from_floats(&Vec::from_iter(numbers.into_iter().flatten().map(f64::from)))
            }
        };
        index.check("the query", vector.as_ref(), None)?;
        Ok(vector)
    }
}
