//! From a vector for each token to one for them all.

use crate::Result;
use crate::error::unusable;
use crate::files::{POOLING_SETTINGS, settings};
use serde_json::{Map, Value};
use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pooling {
    Mean,
    First,
    Last,
    Max,
}

impl Pooling {
    /// `has_prompts` says whether a prompt stands before some texts.
    pub(crate) fn load(folder: &Path, has_prompts: bool) -> Result<Self> {
        let path = folder.join(POOLING_SETTINGS);
        let settings: Map<String, Value> = settings(&path)?;
        if has_prompts && settings.get("include_prompt") == Some(&Value::Bool(false)) {
            return Err(unusable(&path, "pooling that leaves out the prompt is not supported"));
        }
        // Older files have a flag for each mode, and newer ones their names.
        let modes = settings.iter().flat_map(|(key, value)| match (&**key, value) {
            ("pooling_mode", Value::String(mode)) => vec![&**mode],
            ("pooling_mode", Value::Array(modes)) => modes.iter().flat_map(Value::as_str).collect(),
            (_, Value::Bool(true)) => Vec::from_iter(key.strip_prefix("pooling_mode_")),
            _ => Vec::new(),
        });
        match Vec::from_iter(modes)[..] {
            // Dividing by the length's root changes no direction.
            [] | ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Ok(Self::Mean),
            ["cls" | "cls_token"] => Ok(Self::First),
            ["lasttoken"] => Ok(Self::Last),
            ["max" | "max_tokens"] => Ok(Self::Max),
            ref modes => {
                Err(unusable(&path, format!("pooling by {} is not supported", modes.join(" and "))))
            }
        }
    }

    /// `tokens` holds at least one row of `width` numbers.
    pub(crate) fn apply(self, tokens: &[f32], width: usize) -> Vec<f32> {
        let join: fn(f32, f32) -> f32 = match self {
            Self::Mean => |sum, next| sum + next,
            Self::First => |first, _| first,
            Self::Last => |_, next| next,
            Self::Max => f32::max,
        };
        let mut pooled = tokens[..width].to_vec();
        for token in tokens.chunks(width).skip(1) {
            for (so_far, &next) in pooled.iter_mut().zip(token) {
                *so_far = join(*so_far, next);
            }
        }
        if self == Self::Mean {
            let count = (tokens.len() / width) as f32;
            pooled.iter_mut().for_each(|sum| *sum /= count);
        }
        pooled
    }
}

/// The same direction, at a length of 1.
pub(crate) fn unit(vector: Vec<f32>) -> Vec<f32> {
    let squares: f64 = vector.iter().map(|&number| f64::from(number).powi(2)).sum();
    let length = squares.sqrt().max(f64::MIN_POSITIVE);
    vector.into_iter().map(|number| (f64::from(number) / length) as f32).collect()
}
