//! `reembed`, which gives the whole file another model.

use crate::database::Waiting;
use crate::embedder::{Embedder, lasting_name};
use crate::{Result, Store};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;
use slotwise_embed::DEFAULT_MODEL;

/// Texts that are embedded and then saved together. An interruption loses no more work than this.
const BATCH: usize = 256;

/// What a change of model did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Reembedded {
    pub model: String,
    /// The texts that this run embedded.
    pub embedded: usize,
}

fn vectors(embedder: &Embedder, batch: &[Waiting]) -> Result<Vec<Vec<u8>>> {
    let embed = |(at, waiting): (usize, &Waiting)| {
        Ok((at, embedder.bytes(&waiting.text, waiting.purpose)?))
    };
    let mut vectors =
        batch.iter().enumerate().par_bridge().map(embed).collect::<Result<Vec<_>>>()?;
    vectors.sort_unstable();
    Ok(vectors.into_iter().map(|vector| vector.1).collect())
}

impl Store {
    /// Embeds every text again with this model, or with the default one. The store answers by its old
    /// model until all are done, and a run that was interrupted goes on where it stopped.
    /// `progress` hears how many texts this run has embedded.
    pub fn reembed(&self, model: Option<&str>, progress: &dyn Fn(usize)) -> Result<Reembedded> {
        let embedder = Embedder::load(&lasting_name(model.unwrap_or(DEFAULT_MODEL)))?;
        let name = embedder.name();
        self.pool().writing(|database| database.begin_reembedding(name))?;
        let (mut embedded, mut after) = (0, 0);
        loop {
            let batch = self.with_database(|database| database.waiting(after, BATCH))?;
            let vectors = vectors(&embedder, &batch)?;
            self.pool().writing(|database| database.stage(name, &batch, &vectors))?;
            embedded += batch.len();
            progress(embedded);
            after = batch.last().map_or(after, |last| last.row);
            if batch.len() < BATCH {
                break;
            }
        }
        embedded += self.own_scope().write(|writer| {
            // Others may have written since the last batch.
            let rest = writer.database.waiting(after, usize::MAX)?;
            writer.database.stage(name, &rest, &vectors(&embedder, &rest)?)?;
            writer.database.finish_reembedding()?;
            writer.set_model(name).map(|()| rest.len())
        })?;
        Ok(Reembedded { model: name.to_owned(), embedded })
    }
}
