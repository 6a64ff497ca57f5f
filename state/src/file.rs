//! A state as people keep it in text: hex or JSON.

use crate::{State, StateRoot, Words};
use slotwise_merkle::hex::{self, HexError};

/// Why some input is not a state.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StateError {
    #[error("wrong length: a state is 32768 bytes (65536 hex digits), but this is {0} bytes")]
    WrongLength(usize),
    #[error(transparent)]
    Hex(#[from] HexError),
    #[error("not the JSON of a state: {0}")]
    Json(String),
    #[error(
        "the stored root is {stored}, but the fields give {computed}; \
         if you edited them on purpose, delete the `root` key"
    )]
    WrongRoot { stored: StateRoot, computed: StateRoot },
}

impl State {
    /// Reads the JSON of [`State::to_json`], or hex, which may be wrapped over lines.
    pub fn from_text(text: &str) -> Result<Self, StateError> {
        if text.trim_start().starts_with('{') {
            return Self::from_json(text);
        }
        let lines: Vec<&str> = text.split_whitespace().collect();
        let word_a_line = lines.iter().all(|line| line.len() == 66 && line.starts_with("0x"));
        let digits: String =
            lines.iter().map(|line| if word_a_line { &line[2..] } else { line }).collect();
        Words::unpack(&hex::decode(&digits)?).map(Self::new)
    }
}
