//! What a state says about ranking, apart from any corpus.

use super::features::{Candidates, Feature};
use super::layout::{Bridge, Floor, KeyWord, Part, TOKEN_ONE, Tree, halves};
use super::{Backend, Cues, LinkWeights, Query, RankIndex, RankerSpec, Widened, add_trees};
use crate::POINT;
use crate::cells::read_term_cell;
use rustc_hash::FxHashMap;
use slotwise_state::{Word, Words};

/// The most that the direction adds or takes away.
const MAX_LEANING: i64 = POINT as i64;

/// Every value is brought within its range, so any words are a ranker.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Ranker {
    pub spec: &'static RankerSpec,
    pub weights: [i16; Feature::COUNT],
    pub floor: Floor,
    direction: Option<Widened>,
    /// For readings with a vector, and for those without.
    pub links: [LinkWeights; 2],
    pub cues: Cues,
    /// One for each word of their parts.
    pub trees: Vec<Option<Tree>>,
    pub keys: Vec<Option<KeyWord>>,
    pub tokens: FxHashMap<u32, u8>,
    /// Sorted.
    pub bridges: Vec<Bridge>,
}

impl Ranker {
    pub fn new(spec: &'static RankerSpec, words: &Words) -> Self {
        let of = |part: Part| spec.words(part).map(|index| words[index]);
        let weights = Vec::from_iter(of(Part::Weights).flat_map(halves));
        let direction = Vec::from_iter(
            of(Part::Direction).flat_map(|word| word.as_bytes().map(u8::cast_signed)),
        );
        let mut tokens = FxHashMap::default();
        for (hash, weight) in
            of(Part::Tokens).flat_map(|word| word.cells()).filter_map(read_term_cell)
        {
            tokens.entry(hash).or_insert(weight.max(spec.bounds.min_token));
        }
        let mut bridges = Vec::from_iter(of(Part::Bridges).filter_map(Bridge::read));
        bridges.sort_unstable();
        Self {
            spec,
            weights: std::array::from_fn(|at| {
                spec.bounded_weight(at, weights.get(at).copied().unwrap_or(0))
            }),
            floor: Floor::read(of(Part::Floor).next().unwrap_or(Word::ZERO)),
            direction: direction.iter().any(|&x| x != 0).then(|| Widened::new(&direction)),
            links: [0, 1]
                .map(|at| of(Part::Link).nth(at).map(LinkWeights::read).unwrap_or_default()),
            cues: Cues::new(
                of(Part::Cues).flat_map(|word| word.cells()).filter_map(read_term_cell),
            ),
            trees: of(Part::Trees).map(|word| Tree::read(spec, word)).collect(),
            keys: of(Part::Keys).map(KeyWord::read).collect(),
            tokens,
            bridges,
        }
    }

    pub fn token(&self, hash: u32) -> u8 {
        self.tokens.get(&hash).copied().unwrap_or(TOKEN_ONE)
    }

    /// Whether a term keeps over half of its weight.
    pub fn is_telling(&self, hash: u32) -> bool {
        self.token(hash) > TOKEN_ONE / 2
    }

    pub fn link(&self, has_vector: bool) -> &LinkWeights {
        &self.links[usize::from(!has_vector)]
    }

    /// The row whose link casts doubt on this one, if any does.
    pub fn doubter(&self, found: &Candidates, row: usize) -> Option<usize> {
        let least = self.link(found.has_vector).doubt;
        found
            .replacer(row)
            .filter(|link| least > 0 && link.strength() >= least)
            .map(|link| link.newer)
    }

    pub fn has_direction(&self) -> bool {
        self.direction.is_some()
    }

    /// Each query term's part of the mass, and its worth in a memory, in 1,024ths.
    pub fn weigh(&self, query: &Query) -> Vec<(u32, u32)> {
        let weigh = |term: &super::QueryTerm| {
            let token = u32::from(self.token(term.hash));
            ((term.mass * token).div_ceil(128), (term.worth * token).div_ceil(128))
        };
        query.terms.iter().map(weigh).collect()
    }

    /// The mass of the query's terms whose hashes pass a test, and that of them all.
    pub fn coverage(&self, query: &Query, test: impl Fn(u32) -> bool) -> (u64, u64) {
        let terms = query.terms.iter().zip(self.weigh(query));
        terms.fold((0, 0), |(covered, mass), (term, (weight, _))| {
            (covered + u64::from(weight) * u64::from(test(term.hash)), mass + u64::from(weight))
        })
    }

    /// The rows that bridges raise, each with what the strongest gives it. A bridge's weight counts
    /// by its term's share of the query's mass.
    pub(super) fn bridged(
        &self,
        index: &RankIndex,
        query: &Query,
        found: &Candidates,
    ) -> Vec<(usize, i32)> {
        let crossed = self.bridges.iter().filter(|bridge| query.has(bridge.from)).map(|bridge| {
            let (covered, mass) = self.coverage(query, |hash| hash == bridge.from);
            (bridge.to, (4096 * u64::from(bridge.weight) * covered / mass) as i32)
        });
        let crossed = Vec::from_iter(crossed);
        let strongest = |(row, &number): (usize, &u32)| {
            let held = crossed.iter().filter(|end| index.holds(number as usize, end.0));
            Some((row, held.map(|end| end.1).max()?))
        };
        found.numbers.iter().enumerate().filter_map(strongest).collect()
    }

    /// What the weights, the trees and the direction give each candidate.
    pub fn scores(&self, index: &RankIndex, found: &Candidates) -> Vec<i32> {
        let mut scores = vec![0; found.len()];
        for (feature, &weight) in self.weights.iter().enumerate() {
            add_weighted(found, feature, weight, &mut scores);
        }
        add_trees(self.trees.iter().flatten(), found, 1, &mut scores);
        self.add_leanings(index, found, 1, &mut scores);
        scores
    }

    /// Turns another ranker's [`Ranker::scores`] into this one's, at the cost of what differs.
    pub fn rescorer<'a>(
        &'a self,
        old: &'a Self,
        index: &'a RankIndex,
    ) -> Option<impl Fn(&Candidates, &mut [i32]) + Sync + 'a> {
        let trees =
            Vec::from_iter(old.trees.iter().zip(&self.trees).filter(|(old, new)| old != new));
        let turned = self.direction != old.direction;
        (turned || !trees.is_empty() || self.weights != old.weights).then_some(
            move |found: &Candidates, scores: &mut [i32]| {
                for (feature, (new, old)) in self.weights.iter().zip(old.weights).enumerate() {
                    add_weighted(found, feature, new - old, scores);
                }
                add_trees(trees.iter().flat_map(|pair| pair.0), found, -1, scores);
                add_trees(trees.iter().flat_map(|pair| pair.1), found, 1, scores);
                if turned {
                    old.add_leanings(index, found, -1, scores);
                    self.add_leanings(index, found, 1, scores);
                }
            },
        )
    }

    /// How far each candidate leans in the direction.
    pub fn add_leanings(
        &self,
        index: &RankIndex,
        found: &Candidates,
        sign: i32,
        scores: &mut [i32],
    ) {
        let Some(direction) = self.direction.as_ref().filter(|_| found.has_vector) else { return };
        let vectors = Vec::from_iter(found.numbers.iter().map(|&n| index.vector(n as usize)));
        let mut row = 0;
        Backend::fastest().dots(direction, vectors.iter().map(|vector| vector.0), |dot| {
            let leaning = (i64::from(dot) * i64::from(vectors[row].1)) >> 17;
            scores[row] += sign * leaning.clamp(-MAX_LEANING, MAX_LEANING) as i32;
            row += 1;
        });
    }
}

#[inline]
fn add_weighted(found: &Candidates, feature: usize, weight: i16, scores: &mut [i32]) {
    if weight != 0 {
        for (score, &value) in scores.iter_mut().zip(found.column(feature)) {
            *score = score.wrapping_add(i32::from(weight) * i32::from(value));
        }
    }
}
