//! Applying patches without scoring them.

use serde::Serialize;
use serde_json::{Value, json};
use slotwise_state::{Code, Patch, State, WireError};

/// The patches of a file. One that cannot be decoded keeps its place, and gets a verdict too.
pub type Patches = Vec<Result<Patch, WireError>>;

/// The first patch that does not apply.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("patch {patch} is refused with {code}: {message}")]
#[non_exhaustive]
pub struct PatchFault {
    pub code: Code,
    /// Its place, from 1.
    pub patch: usize,
    pub message: String,
}

/// Applies patches one after another. With `rebase`, each is first aimed at the current root.
pub fn apply_patches(
    mut state: State,
    patches: Patches,
    rebase: bool,
) -> Result<State, PatchFault> {
    for (place, patch) in (1..).zip(patches) {
        let fault = |code, message| PatchFault { code, patch: place, message };
        let patch = patch.map_err(|error| fault(error.code(), error.to_string()))?;
        let patch = if rebase { patch.rebased(state.root()) } else { patch };
        state.apply(&patch).map_err(|code| fault(code, code.cause().to_owned()))?;
    }
    Ok(state)
}

/// A patch's fields as JSON, or why it cannot be decoded.
pub fn describe_patch(patch: &Result<Patch, WireError>) -> Value {
    match patch {
        Err(error) => json!({"code": error.code(), "message": error.to_string()}),
        Ok(patch) => {
            let (indices, words): (Vec<_>, Vec<_>) = patch.writes().iter().copied().unzip();
            json!({
                "patch_hash": patch.hash(), "patch_type": patch.type_byte(),
                "type_name": patch.type_name(), "score_delta": patch.claimed_delta_ppm(),
                "parent_root": patch.parent(), "indices": indices, "words": words,
            })
        }
    }
}
