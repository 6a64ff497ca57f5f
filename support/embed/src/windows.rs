//! From a text to runs of tokens, each as long as the model was trained to read.

use crate::Result;
use crate::error::unusable;
use crate::files::{SENTENCE_SETTINGS, TOKENIZER, TOKENIZER_SETTINGS, settings};
use serde::Deserialize;
use std::path::{Path, PathBuf};
use tokenizers::{Encoding, PostProcessor, Tokenizer, TruncationDirection};

/// For a model that does not say. The default one was trained on this many.
const USUAL_TOKENS: usize = 256;

#[derive(Deserialize, Default)]
struct SentenceSettings {
    max_seq_length: Option<usize>,
}

#[derive(Deserialize, Default)]
struct TokenizerSettings {
    /// 1e30 where there is no limit.
    model_max_length: Option<f64>,
}

pub(crate) struct Window {
    /// With the marks that start and end a text.
    pub(crate) ids: Vec<i32>,
    /// How many of them are the text's own.
    pub(crate) length: usize,
}

pub(crate) struct Splitter {
    path: PathBuf,
    tokenizer: Tokenizer,
    /// The tokens in a window, apart from the marks.
    room: usize,
}

impl Splitter {
    pub(crate) fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(TOKENIZER);
        let mut tokenizer = Tokenizer::from_file(&path).map_err(|cause| unusable(&path, cause))?;
        // Exports often come with both switched on.
        tokenizer.with_padding(None).with_truncation(None).map_err(|e| unusable(&path, e))?;

        let sentence: SentenceSettings = settings(&folder.join(SENTENCE_SETTINGS))?;
        let limits: TokenizerSettings = settings(&folder.join(TOKENIZER_SETTINGS))?;
        let limit = limits.model_max_length.map_or(usize::MAX, |limit| limit as usize);
        let tokens = sentence.max_seq_length.unwrap_or(USUAL_TOKENS.min(limit));
        let marks = tokenizer.get_post_processor().map_or(0, |marks| marks.added_tokens(false));
        if tokens <= marks {
            return Err(unusable(folder, format!("a length of {tokens} tokens holds no text")));
        }
        Ok(Self { path, tokenizer, room: tokens - marks })
    }

    /// At least one window, even for an empty text.
    pub(crate) fn split(&self, text: &str) -> Result<Vec<Window>> {
        let window = |run: Encoding| {
            let length = run.len();
            let marked = self.tokenizer.post_process(run, None, true)?;
            Ok(Window { ids: marked.get_ids().iter().map(|id| id.cast_signed()).collect(), length })
        };
        let windows = self.tokenizer.encode_fast(text, false).and_then(|mut first| {
            first.truncate(self.room, 0, TruncationDirection::Right);
            let rest = first.take_overflowing();
            std::iter::once(first).chain(rest).map(window).collect()
        });
        windows.map_err(|cause| unusable(&self.path, cause))
    }
}
