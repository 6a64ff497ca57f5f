//! Which of a model's files are used.

use crate::error::unusable;
use crate::transformer::Config;
use crate::{Error, Result};
use serde::de::DeserializeOwned;
use std::path::Path;

pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const TOKENIZER_SETTINGS: &str = "tokenizer_config.json";
pub(crate) const SENTENCE_SETTINGS: &str = "sentence_bert_config.json";
pub(crate) const POOLING_SETTINGS: &str = "1_Pooling/config.json";
pub(crate) const PROMPT_SETTINGS: &str = "config_sentence_transformers.json";
pub(crate) const MODULES: &str = "modules.json";
pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TENSORS: &str = "model.safetensors";
pub(crate) const DENSE_FOLDERS: [&str; 2] = ["2_Dense", "3_Dense"];

const OPTIONAL: [&str; 10] = [
    CONFIG,
    MODULES,
    PROMPT_SETTINGS,
    TOKENIZER_SETTINGS,
    SENTENCE_SETTINGS,
    POOLING_SETTINGS,
    "2_Dense/config.json",
    "2_Dense/model.safetensors",
    "3_Dense/config.json",
    "3_Dense/model.safetensors",
];

/// Each ONNX graph, with the file that holds its weights if it is large. The best comes first.
const GRAPHS: [[&str; 2]; 4] = [
    ["onnx/model_quantized.onnx", "onnx/model_quantized.onnx_data"],
    ["model_quantized.onnx", "model_quantized.onnx_data"],
    ["onnx/model.onnx", "onnx/model.onnx_data"],
    ["model.onnx", "model.onnx_data"],
];

pub(crate) struct Files {
    /// [`TENSORS`], or a graph.
    pub(crate) network: &'static str,
    /// The network is last, so that a fetch that stops early leaves nothing that would load.
    pub(crate) used: Vec<&'static str>,
    /// Those that would have been used if the model had them.
    pub(crate) absent: Vec<&'static str>,
}

impl Files {
    /// The folder must hold the model's [`CONFIG`], if it has one.
    pub(crate) fn choose(model: &str, folder: &Path, has: impl Fn(&str) -> bool) -> Result<Self> {
        let config = Config::load(folder);
        let mut networks = Vec::from_iter(config.is_ok().then_some((TENSORS, None)));
        networks.extend(GRAPHS.map(|[graph, weights]| (graph, Some(weights))));
        let missing = |file| Error::MissingFile { model: model.to_owned(), file };
        let Some(best) = networks.iter().position(|network| has(network.0)) else {
            let why_not = config.err().filter(|_| has(TENSORS));
            return Err(why_not.unwrap_or_else(|| missing("onnx/model.onnx or model.safetensors")));
        };
        if !has(TOKENIZER) {
            return Err(missing(TOKENIZER));
        }
        let (network, weights) = networks[best];
        let wanted = OPTIONAL.into_iter().chain([TOKENIZER]).chain(weights).chain([network]);
        let (used, mut absent): (Vec<_>, Vec<_>) = wanted.partition(|file| has(file));
        absent.extend(networks[..best].iter().map(|network| network.0));
        Ok(Self { network, used, absent })
    }

    pub(crate) fn in_folder(model: &str, folder: &Path) -> Result<Self> {
        Self::choose(model, folder, |file| folder.join(file).is_file())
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
