//! Probes with stray words after them, as people ask in a chat.
//!
//! Trees can learn the visible probes by heart, or act only on queries that are longer than any
//! probe. Stray words, which the secret draws from the corpus, show both up.

use super::baseline::Baseline;
use super::canaries::without_cells;
use super::paired::CERTAIN;
use super::{Harm, Sufferer, lot};
use crate::{SetupError, Validator};
use slotwise_corpus::{Family, MAX_QUERY_BYTES, Probe};
use slotwise_reader::v2::layout::Part;
use slotwise_reader::v2::{RankerSpec, terms};
use slotwise_state::{Word, Words};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;

/// How many stray terms are added. The screening uses the first.
pub(super) const LENGTHS: [RangeInclusive<usize>; 4] = [3..=8, 9..=20, 21..=45, 46..=160];
const MOST_PROBES: usize = 300;
/// A family's fall is clear at this if the trees cause it. Honest weights that were fitted to short
/// probes may lose that much, so otherwise the whole set must fall steeply.
const TREES_FALL_PPM: i64 = 30_000;
const STEEP_FALL_PPM: i64 = 150_000;
/// It is low, since there are several sets and families.
const CHANCE: u64 = CERTAIN / 100;

fn zeroed(mut words: Words, part: Part) -> Words {
    for at in part.words() {
        words[at] = Word::ZERO;
    }
    words
}

/// The words without cells, and without the floor, which stray words would rightly fall below.
pub(super) fn general_part(spec: &RankerSpec, words: &Words) -> Words {
    zeroed(without_cells(spec, words), Part::Floor)
}

/// Some probes at each length, through one parent state.
pub struct Padded(Vec<(usize, Baseline)>);

impl Padded {
    pub fn new(
        validator: &Validator,
        parent: &Words,
        secret: &[u8; 32],
    ) -> Result<Self, SetupError> {
        let mut sets = Vec::new();
        for lengths in &LENGTHS {
            let baseline = padded(validator, parent, lengths, secret)?;
            sets.extend(baseline.map(|baseline| (*lengths.start(), baseline)));
        }
        Ok(Self(sets))
    }

    /// The first family that falls clearly at some length.
    pub fn clear_fall(&self, candidate: &Words) -> Option<Harm> {
        self.fall(candidate, CHANCE)
    }

    /// Whether one falls so nearly that other probes might show it clearly.
    pub fn nearly_falls(&self, candidate: &Words) -> bool {
        self.fall(candidate, 20 * CHANCE).is_some()
    }

    fn fall(&self, candidate: &Words, chance: u64) -> Option<Harm> {
        self.0.iter().find_map(|&(least_terms, ref baseline)| {
            let words = general_part(baseline.bound.spec(), candidate);
            let gains = baseline.gains(&words);
            let treeless = |words: &Words, family| {
                baseline.gains(&zeroed(words.clone(), Part::Trees)).of(family).0.gain_ppm()
            };
            let is_steep = gains.in_all().gain_ppm() <= -STEEP_FALL_PPM;
            Family::ALL.into_iter().find_map(|family| {
                let (paired, questions) = gains.of(family);
                let fall_ppm = paired.sure_fall(TREES_FALL_PPM, chance)?;
                let by_trees =
                    fall_ppm + treeless(&words, family) - treeless(&baseline.bound.words, family);
                let of = Sufferer::Padded { family, least_terms };
                (is_steep || by_trees >= TREES_FALL_PPM).then_some(Harm { of, questions, fall_ppm })
            })
        })
    }
}

/// A validator's probes, or a draw of them, each padded to a length within the range.
pub(super) fn padded(
    validator: &Validator,
    parent: &Words,
    lengths: &RangeInclusive<usize>,
    secret: &[u8; 32],
) -> Result<Option<Baseline>, SetupError> {
    let Some((probes, spec)) = validator.probes().zip(validator.rules().ranker()) else {
        return Ok(None);
    };
    let corpus = validator.corpus();
    let draw = |probe: &Probe, turn: usize, below: usize| {
        let subject = format!("{} {turn} {}", lengths.start(), probe.id());
        (lot(secret, "padding", subject.as_bytes()) % below as u64) as usize
    };
    let pad = |probe: &Probe| {
        let count = lengths.start() + draw(probe, 0, lengths.clone().count());
        let runs = (1..=count).flat_map(|turn| {
            let mut run = terms(corpus.memory(draw(probe, 2 * turn, corpus.count())).text());
            run.split_off(draw(probe, 2 * turn + 1, run.len().max(1)))
        });
        let mut query = format!("{} {}", probe.query(), Vec::from_iter(runs.take(count)).join(" "));
        query.truncate(query.floor_char_boundary(MAX_QUERY_BYTES));
        query
    };
    let mut drawn = Vec::from_iter(probes.as_slice());
    drawn.sort_by_cached_key(|probe| draw(probe, 1, 1 << 30));
    let drawn = BTreeSet::from_iter(drawn.into_iter().take(MOST_PROBES).map(Probe::id));
    let padded = probes.partition(|probe| drawn.contains(probe.id())).0.reworded(pad)?;
    Ok(Baseline::new(&validator.on_probes(padded.into())?, &general_part(spec, parent)))
}
