//! Runs BERT, RoBERTa and ModernBERT from safetensors, with their linear layers in 8-bit integers.

mod attention;
mod config;
mod layer;
mod linear;

pub(crate) use config::Config;

use crate::Result;
use crate::error::unusable;
use crate::files::TENSORS;
use crate::pooling::Pooling;
use crate::prepared::prepared;
use crate::tensors::{Tensor, Tensors};
use attention::Rotations;
use config::Family;
use layer::{Layer, Norm, Room, Stack};
use linear::Weights;
use rayon::prelude::*;
use rten_simd::{Isa, SimdOp};
use slotwise_columns::{Directory, DirectoryReader, Saved};
use std::cell::RefCell;
use std::path::Path;

/// Short runs go through together up to this many tokens, so that the weights are read less often.
const BATCH_TOKENS: usize = 288;

thread_local! {
    static ROOM: RefCell<Room> = RefCell::default();
}

/// Runs plain loops with the widest instructions that the processor has, if they are inlined.
#[inline(always)]
fn widely(loops: impl FnOnce()) {
    struct Loops<F>(F);
    impl<F: FnOnce()> SimdOp for Loops<F> {
        type Output = ();

        #[inline(always)]
        fn eval<I: Isa>(self, _: I) {
            self.0();
        }
    }
    Loops(loops).dispatch();
}

struct AllWeights(Vec<Weights>);

impl Saved for AllWeights {
    fn save(&self, directory: &mut Directory) -> std::io::Result<()> {
        directory.add(&self.0.len())?;
        self.0.iter().try_for_each(|weights| directory.add(weights))
    }

    fn open(entries: &mut DirectoryReader) -> Self {
        Self((0..entries.take::<usize>()).map(|_| entries.take()).collect())
    }
}

/// How a token learns its place.
enum Places {
    /// A table's row is added to it, and so is the row of the first type of token.
    Added { table: Tensor, first_type: Vec<f32> },
    /// Its heads are turned. The last norm is here too, since only ModernBERT has one.
    Turned { last_norm: Norm },
}

pub(crate) struct Transformer {
    config: Config,
    tensors: Tensors,
    tokens: Tensor,
    places: Places,
    first_norm: Norm,
    layers: Vec<Layer>,
    pooling: Pooling,
}

impl Transformer {
    pub(crate) fn load(folder: &Path, pooling: Pooling) -> Result<Self> {
        let config = Config::load(folder)?;
        let tensors = Tensors::open(folder.join(TENSORS))?;
        let table = |name| tensors.find(&format!("embeddings.{name}.weight"), None, config.width);
        let norm = |name| Norm::load(&tensors, name, &config);
        let (tokens, first_norm, places) = if config.family == Family::Modern {
            let places = Places::Turned { last_norm: norm("final_norm")? };
            (table("tok_embeddings")?, norm("embeddings.norm")?, places)
        } else {
            let mut first_type = Vec::new();
            tensors.read(table("token_type_embeddings")?, 0..1, &mut first_type)?;
            let places = Places::Added { table: table("position_embeddings")?, first_type };
            (table("word_embeddings")?, norm("embeddings.LayerNorm")?, places)
        };
        let quantize = || {
            let stacks = (0..config.layers).flat_map(|layer| Stack::of_layer(&config, layer));
            let weights = Vec::from_iter(stacks).into_par_iter().map(|it| it.weights(&tensors));
            weights.collect::<Result<_>>().map(AllWeights)
        };
        let shape =
            format!("{:?}", (config.family, config.layers, config.width, config.inner_width));
        let mut weights = prepared(&tensors.path, &shape, quantize)?.0.into_iter();
        let layers = (0..config.layers).map(|at| Layer::load(&tensors, &config, at, &mut weights));
        let layers = layers.collect::<Result<_>>()?;
        Ok(Self { config, tensors, tokens, places, first_norm, layers, pooling })
    }

    pub(crate) fn width(&self) -> usize {
        self.config.width
    }

    /// The pooled vector of each run of tokens. None depends on the other runs.
    pub(crate) fn run(&self, mut runs: &[&[u32]]) -> Result<Vec<Vec<f32>>> {
        let mut pooled = Vec::new();
        while !runs.is_empty() {
            let mut tokens = 0;
            let fitting = runs.iter().take_while(|run| {
                tokens += run.len();
                tokens <= BATCH_TOKENS
            });
            let batch = runs.split_off(..fitting.count().max(1)).unwrap_or_default();
            pooled.extend(self.run_together(batch)?);
        }
        Ok(pooled)
    }

    fn first_rows(&self, ids: &[u32], rows: &mut Vec<f32>) -> Result<()> {
        let start = rows.len();
        for &id in ids {
            self.tensors.read(self.tokens, id as usize..id as usize + 1, rows)?;
        }
        let Places::Added { table, first_type } = &self.places else { return Ok(()) };
        let wanted = self.config.first_position()..self.config.first_position() + ids.len();
        if wanted.end > table.rows {
            return Err(unusable(
                &self.tensors.path,
                "it has fewer positions than a window has tokens",
            ));
        }
        let mut places = Vec::new();
        self.tensors.read(*table, wanted, &mut places)?;
        for ((sum, place), kind) in
            rows[start..].iter_mut().zip(places).zip(first_type.iter().cycle())
        {
            *sum += kind + place;
        }
        Ok(())
    }

    fn run_together(&self, runs: &[&[u32]]) -> Result<Vec<Vec<f32>>> {
        let width = self.config.width;
        let mut rows = Vec::new();
        runs.iter().try_for_each(|ids| self.first_rows(ids, &mut rows))?;
        self.first_norm.apply(&mut rows);
        let mut lengths = Vec::from_iter(runs.iter().map(|ids| ids.len()));
        let rotations = matches!(self.places, Places::Turned { .. }).then(|| {
            let longest = lengths.iter().copied().max().unwrap_or(0);
            self.config
                .thetas()
                .map(|theta| Rotations::new(theta, width / self.config.heads, longest))
        });
        let only_first = self.pooling == Pooling::First;
        let mut room = ROOM.take();
        for (at, layer) in (1..).zip(&self.layers) {
            let is_local = usize::from(layer.attention.reach.is_some());
            let rotations = rotations.as_ref().map(|rotations| &rotations[is_local]);
            layer.apply(
                &mut rows,
                &lengths,
                rotations,
                only_first && at == self.layers.len(),
                &mut room,
            );
        }
        ROOM.set(room);
        if only_first {
            lengths.fill(1);
        }
        if let Places::Turned { last_norm } = &self.places {
            last_norm.apply(&mut rows);
        }
        let mut rest = &rows[..];
        let pool = |length| {
            self.pooling.apply(rest.split_off(..length * width).unwrap_or_default(), width)
        };
        Ok(lengths.into_iter().map(pool).collect())
    }
}
