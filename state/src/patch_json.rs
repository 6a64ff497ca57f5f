//! A patch as the reference's HTTP interface spells it.

use crate::patch::TYPES;
use crate::{Patch, StateRoot, WireError, Word};
use serde::Deserialize;
use serde_json::Value;
use slotwise_merkle::hex;

/// `{"patchBytesHex": …}`, `{"patch": {…}}`, or the inner object alone.
#[derive(Debug, Clone, Deserialize)]
#[serde(transparent)]
pub struct PatchJson(Value);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fields {
    parent_state_root: StateRoot,
    target_indices: Vec<usize>,
    new_words: Vec<String>,
    patch_type: String,
    #[serde(default)]
    score_delta: Value,
}

fn invalid(message: impl ToString) -> WireError {
    WireError::Json(message.to_string())
}

/// JavaScript clients write a big integer without its leading zeros.
fn parse_word(text: &str) -> Result<Word, WireError> {
    let short = text.trim().strip_prefix("0x").filter(|digits| !digits.is_empty());
    Ok(short.map_or_else(|| text.parse(), |digits| format!("{digits:0>64}").parse())?)
}

impl PatchJson {
    /// The patch that it describes.
    pub fn to_patch(&self) -> Result<Patch, WireError> {
        match (self.0.get("patchBytesHex"), self.0.get("patch")) {
            (Some(_), Some(_)) => Err(invalid("give `patch` or `patchBytesHex`, not both")),
            (Some(Value::String(wire)), None) => Patch::decode(&hex::decode(wire)?),
            (Some(_), None) => Err(invalid("`patchBytesHex` must be a string")),
            (None, inner) => {
                Fields::deserialize(inner.unwrap_or(&self.0)).map_err(invalid)?.into_patch()
            }
        }
    }
}

impl Fields {
    fn into_patch(self) -> Result<Patch, WireError> {
        if self.target_indices.len() != self.new_words.len() {
            return Err(invalid("`targetIndices` and `newWords` differ in length"));
        }
        let words = self.new_words.iter().map(|text| parse_word(text));
        let writes = (self.target_indices.into_iter().zip(words))
            .map(|(index, word)| Ok((index, word?)))
            .collect::<Result<Vec<_>, WireError>>()?;
        let delta = match &self.score_delta {
            Value::Null => Some(0),
            Value::String(text) => text.trim().parse().ok(),
            number => number.as_i64(),
        };
        let delta = delta.ok_or_else(|| invalid("`scoreDelta` must be a whole number of ppm"))?;
        let mut patch = Patch::new(self.parent_state_root, &writes)?.claiming(delta);
        let known = TYPES.iter().find(|(_, name, _)| *name == self.patch_type);
        patch.type_byte =
            known.ok_or_else(|| invalid(format!("unknown `patchType` {:?}", self.patch_type)))?.0;
        Ok(patch)
    }
}
