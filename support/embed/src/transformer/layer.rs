//! One layer of BERT or ModernBERT.

use super::attention::{Attention, Rotations};
use super::config::{Activation, Config, Family};
use super::linear::{Linear, Scratch, Weights};
use super::widely;
use crate::Result;
use crate::tensors::Tensors;
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Normalize, NormalizeOptions, Silu, Sum, SumSquareSub};

/// Tokens that go through the wide part of a layer together, so that it stays in the cache.
const BLOCK: usize = 72;

pub(super) struct Norm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    pub(super) fn load(tensors: &Tensors, name: &str, config: &Config) -> Result<Self> {
        Ok(Self {
            scale: tensors.matrix(&format!("{name}.weight"), 1, config.width)?,
            bias: tensors.bias(name, config.width)?,
            epsilon: config.epsilon(),
        })
    }

    pub(super) fn apply(&self, rows: &mut [f32]) {
        let width = self.scale.len();
        for row in rows.chunks_mut(width) {
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: 1.0 / (variance + self.epsilon).sqrt(),
                element_scale: Some(&self.scale),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(row, options).dispatch();
        }
    }
}

/// The tensors of one linear layer, which are stacked, and how many rows and inputs each has.
pub(super) struct Stack {
    names: Vec<String>,
    rows: usize,
    inputs: usize,
}

impl Stack {
    /// The four of a layer: into attention, out of it, into the wide part, and out of that.
    pub(super) fn of_layer(config: &Config, layer: usize) -> [Self; 4] {
        let Config { width, inner_width, .. } = *config;
        let stack = |names: &[&str], rows, inputs| Self {
            names: names.iter().map(|name| name_in(config, layer, name)).collect(),
            rows,
            inputs,
        };
        match config.family {
            Family::Modern => [
                stack(&["attn.Wqkv"], 3 * width, width),
                stack(&["attn.Wo"], width, width),
                stack(&["mlp.Wi"], 2 * inner_width, width),
                stack(&["mlp.Wo"], width, inner_width),
            ],
            Family::Bert | Family::Roberta => [
                stack(
                    &["attention.self.query", "attention.self.key", "attention.self.value"],
                    width,
                    width,
                ),
                stack(&["attention.output.dense"], width, width),
                stack(&["intermediate.dense"], inner_width, width),
                stack(&["output.dense"], width, inner_width),
            ],
        }
    }

    fn stacked(&self, read: impl Fn(&String) -> Result<Vec<f32>>) -> Result<Vec<f32>> {
        Ok(self.names.iter().map(read).collect::<Result<Vec<_>>>()?.concat())
    }

    pub(super) fn weights(&self, tensors: &Tensors) -> Result<Weights> {
        let read =
            |name: &String| tensors.matrix(&format!("{name}.weight"), self.rows, self.inputs);
        Ok(Weights::new(&self.stacked(read)?, self.inputs))
    }
}

fn name_in(config: &Config, layer: usize, name: &str) -> String {
    let layers = if config.family == Family::Modern { "layers" } else { "encoder.layer" };
    format!("{layers}.{layer}.{name}")
}

/// Room that one layer after another uses.
#[derive(Default)]
pub(super) struct Room {
    scratch: Scratch,
    narrow: Vec<f32>,
    wide: Vec<f32>,
    gated: Vec<f32>,
    heads: Vec<f32>,
}

pub(super) struct Layer {
    /// In the order of [`Stack::of_layer`].
    linears: Vec<Linear>,
    /// For attention and for the wide part. ModernBERT applies each before, and BERT after.
    norms: [Option<Norm>; 2],
    is_modern: bool,
    activation: Activation,
    pub(super) attention: Attention,
}

fn add(rows: &mut [f32], more: &[f32]) {
    widely(
        #[inline(always)]
        || rows.iter_mut().zip(more).for_each(|(sum, more)| *sum += more),
    );
}

impl Layer {
    pub(super) fn load(
        tensors: &Tensors,
        config: &Config,
        layer: usize,
        weights: impl Iterator<Item = Weights>,
    ) -> Result<Self> {
        let linear = |(stack, weights): (Stack, _)| {
            Ok(Linear::new(weights, stack.stacked(|name| tensors.bias(name, stack.rows))?))
        };
        let linears = Stack::of_layer(config, layer).into_iter().zip(weights).map(linear);
        let norm = |name| Norm::load(tensors, &name_in(config, layer, name), config).map(Some);
        let is_modern = config.family == Family::Modern;
        Ok(Self {
            linears: linears.collect::<Result<_>>()?,
            norms: match (is_modern, layer) {
                (true, 0) => [None, norm("mlp_norm")?],
                (true, _) => [norm("attn_norm")?, norm("mlp_norm")?],
                (false, _) => [norm("attention.output.LayerNorm")?, norm("output.LayerNorm")?],
            },
            is_modern,
            activation: config.activation,
            attention: Attention {
                width: config.width,
                heads: config.heads,
                reach: config.reach(layer),
            },
        })
    }

    /// Applies one half's norm, if this is its moment.
    fn norm(&self, half: usize, is_before: bool, rows: &mut [f32]) {
        if let Some(norm) = self.norms[half].as_ref().filter(|_| is_before == self.is_modern) {
            norm.apply(rows);
        }
    }

    /// `rows` are the tokens of several runs, of these lengths. With `only_first`, each run keeps
    /// only its first token.
    pub(super) fn apply(
        &self,
        rows: &mut Vec<f32>,
        lengths: &[usize],
        rotations: Option<&Rotations>,
        only_first: bool,
        room: &mut Room,
    ) {
        let Room { scratch, narrow, wide, gated, heads } = room;
        let width = self.attention.width;
        narrow.clone_from(rows);
        self.norm(0, true, narrow);
        self.linears[0].apply(narrow, heads, scratch);
        narrow.clear();
        let mut start = 0;
        for (run, &length) in lengths.iter().enumerate() {
            let heads = &mut heads[3 * start..3 * (start + length * width)];
            rotations.inspect(|rotations| rotations.turn(heads, width));
            self.attention.attend(heads, if only_first { 1 } else { length }, narrow);
            if only_first {
                rows.copy_within(start..start + width, run * width);
            }
            start += length * width;
        }
        rows.truncate(narrow.len());
        self.linears[1].apply(narrow, gated, scratch);
        add(rows, gated);
        self.norm(0, false, rows);

        let tokens = rows.len() / width;
        for rows in rows.chunks_mut(tokens.div_ceil(tokens.div_ceil(BLOCK)) * width) {
            narrow.clear();
            narrow.extend_from_slice(rows);
            self.norm(1, true, narrow);
            self.linears[2].apply(narrow, wide, scratch);
            let inner_width = wide.len() / (rows.len() / width);
            let activated = self.activate(wide, inner_width, gated);
            self.linears[3].apply(activated, narrow, scratch);
            add(rows, narrow);
            self.norm(1, false, rows);
        }
    }

    /// In ModernBERT the first half of each row is activated, and the second gates it.
    fn activate<'a>(
        &self,
        wide: &'a mut [f32],
        width: usize,
        gated: &'a mut Vec<f32>,
    ) -> &'a [f32] {
        let activate = |numbers: &mut [f32]| match self.activation {
            Activation::Gelu => Gelu {}.map_mut(numbers),
            Activation::Silu => Silu {}.map_mut(numbers),
        };
        if !self.is_modern {
            activate(wide);
            return wide;
        }
        gated.resize(wide.len() / 2, 0.0);
        for (row, gated) in wide.chunks_mut(width).zip(gated.chunks_mut(width / 2)) {
            let (input, gate) = row.split_at_mut(width / 2);
            activate(input);
            widely(
                #[inline(always)]
                || {
                    for ((gated, input), gate) in gated.iter_mut().zip(&*input).zip(&*gate) {
                        *gated = input * gate;
                    }
                },
            );
        }
        gated
    }
}
