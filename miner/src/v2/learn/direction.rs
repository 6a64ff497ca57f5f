//! What an answer looks like: a direction among the memories' vectors, by descent.

use super::{Example, examples};
use crate::v2::edit::Edit;
use crate::v2::fit::Fit;
use rayon::prelude::*;
use slotwise_reader::v2::layout::Part;
use slotwise_state::Word;
use std::collections::BTreeMap;

const STEPS: usize = 20;
const SHRINK: f64 = 1.5;
/// About the most that unit vectors of one query's candidates vary along one line.
const SPREAD: f64 = 0.02;

pub(in crate::v2) fn learn(fit: &Fit) -> Vec<Edit> {
    let index = &fit.bound.index;
    let mut examples = examples(fit);
    examples.retain(|example| example.found.has_vector());
    let size =
        index.dimensions().unwrap_or(0).min(32 * fit.bound.spec().words(Part::Direction).len());
    let mut places = BTreeMap::new();
    let mut place_of = |number: &u32| {
        let next = places.len();
        *places.entry(*number).or_insert(next)
    };
    let rows = Vec::from_iter(
        examples.iter().map(|e| Vec::from_iter(e.found.numbers.iter().map(&mut place_of))),
    );
    let mut units = vec![Vec::new(); places.len()];
    for (number, place) in places {
        let (vector, inverse_length) = index.vector(number as usize);
        let scale = inverse_length as f32 / (1 << 26) as f32;
        units[place] = vector.iter().take(size).map(|&x| f32::from(x) * scale).collect();
    }

    let rate = 1.0 / (SHRINK + SPREAD * examples.iter().map(|example| example.weight).sum::<f64>());
    let mut moved = vec![0.0; size];
    for _ in 0..STEPS {
        let mut by_memory = vec![0.0; units.len()];
        for (slopes, rows) in
            examples.par_iter().map(Example::slopes).collect::<Vec<_>>().iter().zip(&rows)
        {
            for (&place, slope) in rows.iter().zip(slopes) {
                by_memory[place] += slope;
            }
        }
        let mut change = Vec::from_iter(moved.iter().map(|moved| -rate * SHRINK * moved));
        for (unit, slope) in units.iter().zip(by_memory) {
            for (change, &x) in change.iter_mut().zip(unit) {
                *change -= rate * slope * f64::from(x);
            }
        }
        for (moved, change) in moved.iter_mut().zip(&change) {
            *moved += change;
        }
        let leanings: Vec<f64> = units
            .par_iter()
            .map(|unit| unit.iter().zip(&change).map(|(&x, c)| f64::from(x) * c).sum())
            .collect();
        for (example, rows) in examples.iter_mut().zip(&rows) {
            for (score, &place) in example.scores.iter_mut().zip(rows) {
                *score += leanings[place];
            }
        }
    }
    let turned =
        fit.bound.spec().words(Part::Direction).zip(moved.chunks(32)).map(|(at, moved)| {
            let mut bytes = *fit.bound.words[at].as_bytes();
            for (byte, moved) in bytes.iter_mut().zip(moved) {
                *byte =
                    ((f64::from(byte.cast_signed()) + 128.0 * moved).round() as i8).cast_unsigned();
            }
            Edit::Word(at, Word::new(bytes))
        });
    turned.collect()
}
