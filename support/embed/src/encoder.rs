//! A loaded model, and the vector that it gives a text.

use crate::files::Files;
use crate::graph::Graph;
use crate::pooling::Pooling;
use crate::windows::Splitter;
use crate::{Result, cache};
use std::fmt;
use std::path::Path;

/// The model that is meant when none is named.
pub const DEFAULT_MODEL: &str = "Xenova/all-MiniLM-L6-v2";

/// A sentence encoder. Each call uses one core, so share it between threads to use more.
pub struct Encoder {
    name: String,
    splitter: Splitter,
    graph: Graph,
}

impl Encoder {
    /// Loads a folder, or else a hub model, which is fetched once into the Hugging Face cache.
    /// While a file downloads, `progress` hears its bytes so far and in all (0 if unknown).
    pub fn load(name_or_folder: &str, progress: &dyn Fn(u64, u64)) -> Result<Self> {
        let folder = match Path::new(name_or_folder) {
            folder if folder.is_dir() => folder.to_owned(),
            _ => cache::folder_for(name_or_folder, progress)?,
        };
        let graph = folder.join(Files::in_folder(name_or_folder, &folder)?.graph);
        Ok(Self {
            name: name_or_folder.to_owned(),
            splitter: Splitter::load(&folder)?,
            graph: Graph::load(graph, Pooling::load(&folder)?)?,
        })
    }

    /// The name or folder, as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A text's vector, of length 1. A long text is read in windows, which count by their lengths.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>> {
        let mut sum = Vec::new();
        for window in self.splitter.split(text)? {
            let vector = unit(self.graph.run(&window.ids)?);
            let weight = window.length.max(1);
            sum.resize(vector.len(), 0.0);
            for (sum, number) in sum.iter_mut().zip(vector) {
                *sum += number * weight as f32;
            }
        }
        Ok(unit(sum))
    }
}

impl fmt::Debug for Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encoder").field("name", &self.name).finish_non_exhaustive()
    }
}

fn unit(vector: Vec<f32>) -> Vec<f32> {
    let squares: f64 = vector.iter().map(|&number| f64::from(number).powi(2)).sum();
    let length = squares.sqrt().max(f64::MIN_POSITIVE);
    vector.into_iter().map(|number| (f64::from(number) / length) as f32).collect()
}
