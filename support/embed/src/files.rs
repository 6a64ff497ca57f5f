//! Which of a model's files are used.

use crate::error::unusable;
use crate::{Error, Result};
use serde::de::DeserializeOwned;
use std::path::Path;

pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const TOKENIZER_SETTINGS: &str = "tokenizer_config.json";
pub(crate) const SENTENCE_SETTINGS: &str = "sentence_bert_config.json";
pub(crate) const POOLING_SETTINGS: &str = "1_Pooling/config.json";

/// Each graph, with the file that holds its weights if it is large. The best comes first.
const GRAPHS: [[&str; 2]; 4] = [
    ["onnx/model_quantized.onnx", "onnx/model_quantized.onnx_data"],
    ["model_quantized.onnx", "model_quantized.onnx_data"],
    ["onnx/model.onnx", "onnx/model.onnx_data"],
    ["model.onnx", "model.onnx_data"],
];

pub(crate) struct Files {
    pub(crate) graph: &'static str,
    /// The graph is last, so that a fetch that stops early leaves nothing that would load.
    pub(crate) used: Vec<&'static str>,
    /// Those that would have been used if the model had them.
    pub(crate) absent: Vec<&'static str>,
}

impl Files {
    pub(crate) fn choose(model: &str, has: impl Fn(&str) -> bool) -> Result<Self> {
        let missing = |file| Error::MissingFile { model: model.to_owned(), file };
        let best = GRAPHS.iter().position(|[graph, _]| has(graph));
        let best = best.ok_or_else(|| missing("onnx/model.onnx"))?;
        if !has(TOKENIZER) {
            return Err(missing(TOKENIZER));
        }
        let [graph, weights] = GRAPHS[best];
        let wanted =
            [TOKENIZER_SETTINGS, SENTENCE_SETTINGS, POOLING_SETTINGS, TOKENIZER, weights, graph];
        let (used, mut absent): (Vec<_>, Vec<_>) = wanted.into_iter().partition(|file| has(file));
        absent.extend(GRAPHS[..best].iter().map(|[graph, _]| graph));
        Ok(Self { graph, used, absent })
    }

    pub(crate) fn in_folder(model: &str, folder: &Path) -> Result<Self> {
        Self::choose(model, |file| folder.join(file).is_file())
    }
}

/// Reads a file of settings that a model need not have.
pub(crate) fn settings<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    if !path.is_file() {
        return Ok(T::default());
    }
    let bytes = std::fs::read(path).map_err(|cause| unusable(path, cause))?;
    serde_json::from_slice(&bytes).map_err(|cause| unusable(path, cause))
}
