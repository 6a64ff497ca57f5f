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
    pub(crate) fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(POOLING_SETTINGS);
        let settings: Map<String, Value> = settings(&path)?;
        // Older files have a flag for each mode, and newer ones its name.
        let modes = settings.iter().filter_map(|(key, value)| match value {
            Value::Bool(true) => key.strip_prefix("pooling_mode_"),
            Value::String(mode) if key == "pooling_mode" => Some(mode),
            _ => None,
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

    /// Only the result's direction counts. `tokens` holds at least one row of `width` numbers.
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
        pooled
    }
}
