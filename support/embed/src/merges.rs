//! A byte-pair vocabulary that is read in place. The library's own takes most of a second to load
//! one of 180,000 tokens, and every command that embeds a query would wait for that.

use serde::Deserialize;
use slotwise_columns::{Column, Dictionary, saved};
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};
use std::path::{Path, PathBuf};
use tokenizers::models::bpe::BpeTrainer;
use tokenizers::{Model, ModelWrapper, Token};

/// The `model` of a tokenizer's file, if it is plain byte-pair encoding. Any other setting is left
/// to the library.
#[derive(Deserialize)]
#[serde(tag = "type", rename = "BPE")]
struct Plain {
    vocab: HashMap<String, u32>,
    merges: Vec<[String; 2]>,
    #[serde(default)]
    ignore_merges: bool,
    dropout: Option<f32>,
    unk_token: Option<String>,
    continuing_subword_prefix: Option<String>,
    end_of_word_suffix: Option<String>,
    #[serde(default)]
    byte_fallback: bool,
}

#[derive(Default)]
pub(crate) struct Merges {
    tokens: Dictionary,
    /// Sorted: two tokens, the rank of their merge, and the token that it gives.
    pairs: Column<[u32; 4]>,
    /// 1 if a word that is a token stays whole.
    keeps_words: u64,
}

saved!(Merges { tokens, pairs, keeps_words });

impl Merges {
    pub(crate) fn read(json: &str) -> Option<Self> {
        let plain: Plain = serde_json::from_str(json).ok()?;
        let affixes = [plain.unk_token, plain.continuing_subword_prefix, plain.end_of_word_suffix];
        if plain.byte_fallback
            || plain.dropout.is_some()
            || affixes.iter().flatten().any(|affix| !affix.is_empty())
        {
            return None;
        }
        let mut numbered = Vec::from_iter(plain.vocab.iter().map(|(token, &id)| (id, token)));
        numbered.sort_unstable();
        let mut tokens = Dictionary::default();
        numbered.into_iter().all(|(id, token)| tokens.intern(token).0 == id).then_some(())?;
        let pair = |(rank, [a, b]): (u32, &[String; 2])| {
            Some([tokens.find(a)?, tokens.find(b)?, rank, tokens.find(&format!("{a}{b}"))?])
        };
        let mut pairs = (0..).zip(&plain.merges).map(pair).collect::<Option<Vec<_>>>()?;
        pairs.sort_unstable();
        Some(Self { tokens, pairs: pairs.into(), keeps_words: plain.ignore_merges.into() })
    }

    /// The rank of a pair's merge, and what it gives.
    fn merge(&self, a: u32, b: u32) -> Option<(u32, u32)> {
        let pairs = self.pairs.all();
        let after = pairs.partition_point(|pair| (pair[0], pair[1]) <= (a, b));
        let &[first, second, rank, token] = pairs[..after].last()?;
        ((first, second) == (a, b)).then_some((rank, token))
    }

    /// Merges the pair of the least rank, and of those the first, until none is left.
    fn ids(&self, word: &str) -> Vec<u32> {
        if let Some(whole) = self.tokens.find(word).filter(|_| self.keeps_words == 1) {
            return vec![whole];
        }
        let known = word.chars().filter_map(|c| self.tokens.find(c.encode_utf8(&mut [0; 4])));
        let mut ids = Vec::from_iter(known.map(Some));
        let mut before = Vec::from_iter((0..ids.len()).map(|at| at.wrapping_sub(1)));
        let mut after = Vec::from_iter(1..=ids.len());
        let merge_at = |ids: &[Option<u32>], after: &[usize], at: usize| {
            let (rank, token) = self.merge((*ids.get(at)?)?, (*ids.get(after[at])?)?)?;
            Some(Reverse((rank, at, token)))
        };
        let mut queue =
            BinaryHeap::from_iter((0..ids.len()).filter_map(|at| merge_at(&ids, &after, at)));
        while let Some(next @ Reverse((_, at, token))) = queue.pop() {
            if merge_at(&ids, &after, at) != Some(next) {
                continue;
            }
            ids[at] = Some(token);
            ids[after[at]] = None;
            after[at] = after[after[at]];
            if let Some(link) = before.get_mut(after[at]) {
                *link = at;
            }
            queue.extend([before[at], at].into_iter().filter_map(|at| merge_at(&ids, &after, at)));
        }
        ids.into_iter().flatten().collect()
    }
}

/// How a tokenizer cuts a word into tokens.
pub(crate) enum Vocabulary {
    InPlace(Merges),
    Library(Box<ModelWrapper>),
}

/// Only what encoding needs is of any use.
impl Model for Vocabulary {
    type Trainer = BpeTrainer;

    fn tokenize(&self, word: &str) -> tokenizers::Result<Vec<Token>> {
        let token = |id| Token::new(id, String::new(), (0, word.len()));
        match self {
            Self::InPlace(merges) => Ok(merges.ids(word).into_iter().map(token).collect()),
            Self::Library(model) => model.tokenize(word),
        }
    }

    fn token_to_id(&self, token: &str) -> Option<u32> {
        match self {
            Self::InPlace(merges) => merges.tokens.find(token),
            Self::Library(model) => model.token_to_id(token),
        }
    }

    fn get_vocab_size(&self) -> usize {
        match self {
            Self::InPlace(merges) => merges.tokens.strings().len(),
            Self::Library(model) => model.get_vocab_size(),
        }
    }

    fn id_to_token(&self, _: u32) -> Option<String> {
        None
    }

    fn get_vocab(&self) -> HashMap<String, u32> {
        HashMap::new()
    }

    fn save(&self, _: &Path, _: Option<&str>) -> tokenizers::Result<Vec<PathBuf>> {
        Err("this vocabulary is only read".into())
    }

    fn get_trainer(&self) -> BpeTrainer {
        BpeTrainer::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*};
    use serde_json::json;

    proptest! {
        #[test]
        fn the_tokens_are_the_librarys(
            picks in vec((0..99usize, 0..99usize), 0..30), whole: bool, word in "[abéz]{1,24}",
        ) {
            let mut tokens = Vec::from(["a", "b", "é"].map(String::from));
            let mut merges = Vec::new();
            for (a, b) in picks {
                let pair = [a, b].map(|at| tokens[at % tokens.len()].clone());
                tokens.extend((!tokens.contains(&pair.concat())).then(|| pair.concat()));
                merges.push(pair);
            }
            let vocab = HashMap::<_, _>::from_iter(tokens.iter().zip(0..));
            let file = json!({"type": "BPE", "vocab": vocab, "merges": merges, "ignore_merges": whole}).to_string();
            let theirs = serde_json::from_str::<ModelWrapper>(&file).unwrap().tokenize(&word).unwrap();
            prop_assert_eq!(Merges::read(&file).unwrap().ids(&word), Vec::from_iter(theirs.iter().map(|token| token.id)));
        }
    }
}
