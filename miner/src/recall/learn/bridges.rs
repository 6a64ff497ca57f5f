//! Finds pairs of terms where questions with the first are answered by memories with the second.

use super::model::{Case, Model, Pass};
use rustc_hash::FxHashMap;
use slotwise_reader::v1::TermIndex;

const MAX_BRIDGES: usize = 96;
/// How consistently a pair must help. Among many thousands, some reach 2 by chance.
const MIN_CONSISTENCY: f32 = 2.0;
/// Rows whose slope is a smaller share of the steepest are passed over.
const MIN_SLOPE: f32 = 0.02;

/// Pairs of a token's number and a term id, ranked by the slope of the loss at weight zero,
/// summed over the probes and divided by its spread.
pub(super) fn promising(model: &Model, cases: &[Case], index: &TermIndex) -> Vec<(usize, u32)> {
    let (scales, mut pass) = (model.scales(), Pass::default());
    let mut asked: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    let mut helps: Vec<Vec<(u32, f32)>> = Vec::new();
    for (number, case) in cases.iter().enumerate() {
        model.pass(case, |weight| scales[weight], &mut pass);
        let least = MIN_SLOPE * pass.slopes.iter().fold(0.0, |most, slope| slope.abs().max(most));
        let mut by_term: FxHashMap<u32, f32> = FxHashMap::default();
        for (&place, slope) in
            case.example.places.iter().zip(&pass.slopes).filter(|row| row.1.abs() > least)
        {
            index.terms_at(place).iter().map(|held| (held.0, held.1)).for_each(|(term, impact)| {
                *by_term.entry(term).or_default() -= slope * impact as f32
            });
        }
        helps.push(by_term.into_iter().collect());
        case.example
            .columns
            .iter()
            .for_each(|column| asked.entry(column.weight).or_default().push(number));
    }

    let mut pairs = Vec::new();
    let mut sums: FxHashMap<u32, (f32, f32)> = FxHashMap::default();
    // The consistency of n probes is at most the root of n.
    for (&from, numbers) in
        asked.iter().filter(|asked| asked.1.len() as f32 > MIN_CONSISTENCY * MIN_CONSISTENCY)
    {
        for &(term, help) in numbers.iter().flat_map(|&number| &helps[number]) {
            let sum = sums.entry(term).or_default();
            *sum = (sum.0 + help, sum.1 + help * help);
        }
        let consistent = sums.drain().map(|(to, (sum, squares))| (sum / squares.sqrt(), from, to));
        pairs.extend(consistent.filter(|pair| pair.0 > MIN_CONSISTENCY));
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, a.2).cmp(&(b.1, b.2))));
    pairs.into_iter().take(MAX_BRIDGES).map(|(_, from, to)| (from, to)).collect()
}
