//! A loaded model, or several that are joined, and the vector that it gives a text.

use crate::Result;
use crate::model::{Model, Source};
use crate::pooling::unit;
use crate::prompts::Purpose;
use rayon::prelude::*;
use std::fmt;
use std::ops::Range;
use std::path::Path;

/// The model that is meant when none is named. Granite reads many languages, and MiniLM is better at
/// telling which preference an English request bears on.
pub const DEFAULT_MODEL: &str =
    "ibm-granite/granite-embedding-97m-multilingual-r2+sentence-transformers/all-MiniLM-L6-v2";

/// The say of a model that reads only English grows from none to full over this range, which is the
/// share of a text's letters that stand in words which it knows whole.
const ENGLISH: Range<f32> = 0.3..0.55;

/// A sentence encoder. Each call uses one core, so share it between threads to use more.
pub struct Encoder {
    name: String,
    models: Vec<Model>,
}

impl Encoder {
    /// Loads a folder, or else a hub model, which is fetched once into the Hugging Face cache. A hub
    /// name may end in `@` and a commit, and `+` joins several models.
    /// While a file downloads, `progress` hears its bytes so far and in all (0 if unknown).
    pub fn load(name_or_folder: &str, progress: &dyn Fn(u64, u64)) -> Result<Self> {
        let most = if Path::new(name_or_folder).is_dir() { 1 } else { usize::MAX };
        let sources = name_or_folder.splitn(most, '+').map(|name| Source::find(name, progress));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        Ok(Self {
            name: Vec::from_iter(sources.iter().map(|source| &*source.name)).join("+"),
            models: sources.par_iter().map(Model::load).collect::<Result<_>>()?,
        })
    }

    /// What loads this very encoder again: a folder as it was given, or a hub name with its commit.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// A memory's vector, of length 1.
    pub fn embed(&self, text: &str) -> Result<Vec<f32>> {
        Ok(self.embed_each(&[(text, Purpose::Memory)])?.remove(0))
    }

    /// A query's vector, of length 1.
    pub fn embed_query(&self, text: &str) -> Result<Vec<f32>> {
        Ok(self.embed_each(&[(text, Purpose::Query)])?.remove(0))
    }

    /// The same vectors, which for short texts is quicker than one at a time.
    pub fn embed_each(&self, texts: &[(&str, Purpose)]) -> Result<Vec<Vec<f32>>> {
        if let [model] = &self.models[..] {
            return model.embed(texts);
        }
        let reads_all = self.models.iter().any(|model| !model.habits.reads_only_english);
        let mut joined = vec![Vec::new(); texts.len()];
        for model in &self.models {
            let is_gated = reads_all && model.habits.reads_only_english;
            let say = |text| if is_gated { say_in(text, model) } else { 1.0 };
            let says = Vec::from_iter(texts.iter().map(|text| say(text.0)));
            let heard = texts.iter().zip(&says).filter(|text| *text.1 > 0.0).map(|text| *text.0);
            let mut vectors = model.embed(&Vec::from_iter(heard))?.into_iter();
            for (joined, &say) in joined.iter_mut().zip(&says) {
                match (say > 0.0).then(|| vectors.next()).flatten() {
                    Some(vector) => joined.extend(vector.into_iter().map(|number| number * say)),
                    None => joined.resize(joined.len() + model.dimensions()?, 0.0),
                }
            }
        }
        Ok(joined.into_iter().map(unit).collect())
    }
}

/// From 0 to 1, by how English the text is.
fn say_in(text: &str, model: &Model) -> f32 {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphabetic());
    let known = words.clone().filter(|word| word.is_ascii() && model.splitter.knows(word));
    let share = known.map(str::len).sum::<usize>() as f32
        / words.map(str::len).sum::<usize>().max(1) as f32;
    ((share - ENGLISH.start) / (ENGLISH.end - ENGLISH.start)).clamp(0.0, 1.0)
}

impl fmt::Debug for Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Encoder").field("name", &self.name).finish_non_exhaustive()
    }
}
