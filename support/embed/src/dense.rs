//! The steps that sentence-transformers takes after pooling.

use crate::Result;
use crate::error::unusable;
use crate::files::{DENSE_FOLDERS, MODULES, settings};
use crate::pooling::unit;
use crate::tensors::Tensors;
use serde::Deserialize;
use std::path::Path;

#[derive(Deserialize)]
struct Module {
    path: String,
    #[serde(rename = "type")]
    class: String,
}

#[derive(Deserialize, Default)]
struct DenseSettings {
    in_features: usize,
    out_features: usize,
    activation_function: Option<String>,
}

pub(crate) enum Step {
    Normalize,
    Dense { weights: Vec<f32>, bias: Vec<f32>, has_tanh: bool },
}

fn last_part(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}

fn dense(folder: &Path) -> Result<Step> {
    let path = folder.join("config.json");
    let DenseSettings { in_features, out_features, activation_function } = settings(&path)?;
    let has_tanh = match activation_function.as_deref().map_or("Tanh", last_part) {
        "Tanh" => true,
        "Identity" => false,
        other => return Err(unusable(&path, format!("the activation {other} is not supported"))),
    };
    let tensors = Tensors::open(folder.join("model.safetensors"))?;
    let weights = tensors.matrix("linear.weight", out_features, in_features)?;
    Ok(Step::Dense { weights, bias: tensors.bias("linear", out_features)?, has_tanh })
}

/// A model with a step that is not known here is refused, since its vectors would be wrong.
pub(crate) fn steps(folder: &Path) -> Result<Vec<Step>> {
    let path = folder.join(MODULES);
    let step = |module: &Module| match (last_part(&module.class), &*module.path) {
        ("Transformer", "") | ("Pooling", "1_Pooling") => None,
        ("Normalize", _) => Some(Ok(Step::Normalize)),
        ("Dense", place) if DENSE_FOLDERS.contains(&place) => Some(dense(&folder.join(place))),
        (class, place) => {
            Some(Err(unusable(&path, format!("the module {class} in {place:?} is not supported"))))
        }
    };
    settings::<Vec<Module>>(&path)?.iter().filter_map(step).collect()
}

impl Step {
    /// `None` if the vector is not of the size that it takes.
    pub(crate) fn apply(&self, vector: Vec<f32>) -> Option<Vec<f32>> {
        let Self::Dense { weights, bias, has_tanh } = self else { return Some(unit(vector)) };
        let output = |(row, bias): (&[f32], &f32)| {
            let sum = row.iter().zip(&vector).fold(*bias, |sum, (a, b)| sum + a * b);
            if *has_tanh { sum.tanh() } else { sum }
        };
        (weights.len() == vector.len() * bias.len())
            .then(|| weights.chunks(vector.len()).zip(bias).map(output).collect())
    }
}
