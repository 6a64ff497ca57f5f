//! What a model wants before a query, and before a text that may answer one.

use crate::Result;
use crate::files::{PROMPT_SETTINGS, settings};
use serde::Deserialize;
use std::collections::HashMap;
use std::path::Path;

/// What a text is for. Some models are told which.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Memory,
    Query,
}

#[derive(Deserialize, Default)]
struct Settings {
    prompts: Option<HashMap<String, Option<String>>>,
    default_prompt_name: Option<String>,
}

/// By purpose.
pub(crate) struct Prompts([String; 2]);

impl Prompts {
    /// `unstated` is for a model whose files give none.
    pub(crate) fn load(folder: &Path, unstated: [&str; 2]) -> Result<Self> {
        let Settings { prompts, default_prompt_name } = settings(&folder.join(PROMPT_SETTINGS))?;
        let prompts = prompts.unwrap_or_default();
        let first_of = |names: &[&str]| {
            let names = names.iter().copied().chain(default_prompt_name.as_deref());
            let mut stated = names.filter_map(|name| prompts.get(name)?.clone());
            stated.find(|prompt| !prompt.is_empty()).unwrap_or_default()
        };
        let stated = Self([first_of(&["document", "passage", "corpus"]), first_of(&["query"])]);
        Ok(if stated.are_none() { Self(unstated.map(String::from)) } else { stated })
    }

    pub(crate) fn are_none(&self) -> bool {
        self.0.iter().all(String::is_empty)
    }

    pub(crate) fn before(&self, text: &str, purpose: Purpose) -> String {
        format!("{}{text}", self.0[purpose as usize]).trim().to_owned()
    }
}
