//! The shape of a network, from its `config.json`.

use crate::Result;
use crate::error::unusable;
use crate::files::CONFIG;
use serde::Deserialize;
use std::collections::HashMap;
use std::path::Path;

/// No sentence encoder comes near these.
const MOST_LAYERS: usize = 256;
const MOST_WIDTH: usize = 1 << 15;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
pub(super) enum Family {
    #[serde(rename = "bert")]
    Bert,
    /// BERT, with positions that start after the padding token's number.
    #[serde(rename = "roberta", alias = "xlm-roberta")]
    Roberta,
    #[serde(rename = "modernbert")]
    Modern,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Activation {
    Gelu,
    #[serde(alias = "swish")]
    Silu,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Absolute {
    Absolute,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Unscaled {
    Default,
}

#[derive(Deserialize)]
struct Rope {
    rope_theta: f64,
    #[serde(rename = "rope_type")]
    _only: Option<Unscaled>,
}

/// Reading it fails for any network that is not run here.
#[derive(Deserialize)]
pub(crate) struct Config {
    #[serde(rename = "model_type")]
    pub(super) family: Family,
    #[serde(rename = "hidden_size")]
    pub(super) width: usize,
    #[serde(rename = "intermediate_size")]
    pub(super) inner_width: usize,
    #[serde(rename = "num_hidden_layers")]
    pub(super) layers: usize,
    #[serde(rename = "num_attention_heads")]
    pub(super) heads: usize,
    #[serde(rename = "hidden_act", alias = "hidden_activation")]
    pub(super) activation: Activation,
    #[serde(rename = "position_embedding_type")]
    _only: Option<Absolute>,
    layer_norm_eps: Option<f32>,
    norm_eps: Option<f32>,
    pad_token_id: Option<u32>,
    // ModernBERT's, as older and newer files name them.
    local_attention: Option<usize>,
    global_attn_every_n_layers: Option<usize>,
    layer_types: Option<Vec<String>>,
    global_rope_theta: Option<f64>,
    local_rope_theta: Option<f64>,
    rope_parameters: Option<HashMap<String, Rope>>,
}

impl Config {
    pub(crate) fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(CONFIG);
        let bytes = std::fs::read(&path).map_err(|cause| unusable(&path, cause))?;
        let config: Self = serde_json::from_slice(&bytes).map_err(|cause| {
            unusable(&path, format!("this network can be run only from an ONNX export: {cause}"))
        })?;
        let is_sound = (1..=MOST_LAYERS).contains(&config.layers)
            && [config.width, config.inner_width, config.heads]
                .iter()
                .all(|n| (1..=MOST_WIDTH).contains(n))
            && config.width.is_multiple_of(2 * config.heads);
        is_sound.then_some(config).ok_or_else(|| unusable(&path, "no network has these sizes"))
    }

    pub(super) fn epsilon(&self) -> f32 {
        match self.family {
            Family::Modern => self.norm_eps.unwrap_or(1e-5),
            _ => self.layer_norm_eps.unwrap_or(1e-12),
        }
    }

    pub(super) fn first_position(&self) -> usize {
        if self.family == Family::Roberta { self.pad_token_id.unwrap_or(1) as usize + 1 } else { 0 }
    }

    /// How far a token sees to each side in this layer, unless it sees all.
    pub(super) fn reach(&self, layer: usize) -> Option<usize> {
        let is_local = match self.layer_types.as_ref().and_then(|types| types.get(layer)) {
            Some(kind) => kind == "sliding_attention",
            None => !layer.is_multiple_of(self.global_attn_every_n_layers.unwrap_or(3)),
        };
        (is_local && self.family == Family::Modern).then(|| self.local_attention.unwrap_or(128) / 2)
    }

    /// The base of the rotations in layers that see all, and in the others.
    pub(super) fn thetas(&self) -> [f64; 2] {
        let stated = |kind: &str| Some(self.rope_parameters.as_ref()?.get(kind)?.rope_theta);
        [
            stated("full_attention").or(self.global_rope_theta).unwrap_or(160_000.0),
            stated("sliding_attention").or(self.local_rope_theta).unwrap_or(10_000.0),
        ]
    }
}
