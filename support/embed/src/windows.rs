//! From a text to runs of tokens, each as long as the model was trained to read.

use crate::Result;
use crate::error::unusable;
use crate::files::{SENTENCE_SETTINGS, TOKENIZER, TOKENIZER_SETTINGS, settings};
use crate::merges::{Merges, Vocabulary};
use crate::prepared::prepared;
use serde::Deserialize;
use serde_json::value::RawValue;
use slotwise_columns::{Column, saved};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tokenizers::{
    AddedToken, DecoderWrapper, Encoding, ModelWrapper, NormalizerWrapper, PostProcessor,
    PostProcessorWrapper, PreTokenizerWrapper, TokenizerImpl, TruncationDirection,
};

/// For a model that does not say. MiniLM was trained on this many.
const USUAL_TOKENS: usize = 256;
/// Attention costs the square of a window's length, and one vector can hold only so much.
const MOST_TOKENS: usize = 1024;

type Tokenizer = TokenizerImpl<
    Vocabulary,
    NormalizerWrapper,
    PreTokenizerWrapper,
    PostProcessorWrapper,
    DecoderWrapper,
>;

#[derive(Deserialize, Default)]
struct SentenceSettings {
    max_seq_length: Option<usize>,
    #[serde(default)]
    do_lower_case: bool,
}

#[derive(Deserialize, Default)]
struct TokenizerSettings {
    /// 1e30 where there is no limit.
    model_max_length: Option<f64>,
}

/// A tokenizer's file. Its padding and truncation, which exports often switch on, are left out.
#[derive(Deserialize)]
struct Steps {
    #[serde(default)]
    added_tokens: Vec<AddedToken>,
    normalizer: Option<NormalizerWrapper>,
    pre_tokenizer: Option<PreTokenizerWrapper>,
    post_processor: Option<PostProcessorWrapper>,
    model: Option<ModelWrapper>,
}

/// The same file, with its model apart if that can be read in place.
struct Parted {
    steps: Column<u8>,
    merges: Merges,
}

saved!(Parted { steps, merges });

impl Parted {
    fn read(path: &Path) -> tokenizers::Result<Self> {
        let file = std::fs::read(path)?;
        let mut steps: BTreeMap<String, &RawValue> = serde_json::from_slice(&file)?;
        let merges = Merges::read(steps.get("model").ok_or("it has no model")?.get());
        steps.retain(|name, _| name != "model" || merges.is_none());
        Ok(Self { steps: serde_json::to_vec(&steps)?.into(), merges: merges.unwrap_or_default() })
    }

    fn into_tokenizer(self) -> tokenizers::Result<Tokenizer> {
        let steps: Steps = serde_json::from_slice(self.steps.all())?;
        let library = steps.model.map(|model| Vocabulary::Library(model.into()));
        let mut tokenizer = Tokenizer::new(library.unwrap_or(Vocabulary::InPlace(self.merges)));
        tokenizer.with_normalizer(steps.normalizer)?;
        tokenizer.with_pre_tokenizer(steps.pre_tokenizer).with_post_processor(steps.post_processor);
        tokenizer.add_tokens(steps.added_tokens)?;
        Ok(tokenizer)
    }
}

pub(crate) struct Window {
    /// With the marks that start and end a text. There is at least one.
    pub(crate) ids: Vec<u32>,
    /// How many of them are the text's own.
    pub(crate) length: usize,
}

pub(crate) struct Splitter {
    path: PathBuf,
    tokenizer: Tokenizer,
    lowers_case: bool,
    /// The tokens in a window, apart from the marks.
    room: usize,
}

impl Splitter {
    pub(crate) fn load(folder: &Path) -> Result<Self> {
        let path = folder.join(TOKENIZER);
        let parted = prepared(&path, "", || Parted::read(&path).map_err(|e| unusable(&path, e)))?;
        let tokenizer = parted.into_tokenizer().map_err(|cause| unusable(&path, cause))?;

        let sentence: SentenceSettings = settings(&folder.join(SENTENCE_SETTINGS))?;
        let limits: TokenizerSettings = settings(&folder.join(TOKENIZER_SETTINGS))?;
        let limit = limits.model_max_length.map_or(usize::MAX, |limit| limit as usize);
        let tokens = sentence.max_seq_length.unwrap_or(USUAL_TOKENS.min(limit)).min(MOST_TOKENS);
        let marks = tokenizer.get_post_processor().map_or(0, |marks| marks.added_tokens(false));
        if tokens <= marks {
            return Err(unusable(folder, format!("a length of {tokens} tokens holds no text")));
        }
        Ok(Self { path, tokenizer, lowers_case: sentence.do_lower_case, room: tokens - marks })
    }

    /// Whether a word is one token.
    pub(crate) fn knows(&self, word: &str) -> bool {
        self.tokenizer.token_to_id(word).is_some()
    }

    /// At least one window, even for an empty text.
    pub(crate) fn split(&self, text: &str) -> Result<Vec<Window>> {
        let window = |run: Encoding| {
            let length = run.len();
            let mut ids = self.tokenizer.post_process(run, None, true)?.get_ids().to_vec();
            // A tokenizer that adds no marks makes nothing of an empty text.
            ids.resize(ids.len().max(1), 0);
            Ok(Window { ids, length })
        };
        let text = if self.lowers_case { &text.to_lowercase() } else { text };
        let windows = self.tokenizer.encode_fast(text, false).and_then(|mut first| {
            first.truncate(self.room, 0, TruncationDirection::Right);
            let rest = first.take_overflowing();
            std::iter::once(first).chain(rest).map(window).collect()
        });
        windows.map_err(|cause| unusable(&self.path, cause))
    }
}
