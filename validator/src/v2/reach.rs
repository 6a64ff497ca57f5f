//! How far the visible probes let a value go. A word that earns may hold values that no probe
//! exercises, so each is bounded by the number of probes that do.

use super::{Question, Sheet};

use slotwise_reader::v2::layout::{Bridge, Tree};
use slotwise_reader::v2::{BoundRanker, Feature, LinkWeights};
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// For each probe: half a point of a weight, a sixteenth of one in a leaf, an eighth of a token.
const WEIGHT_STEP: i64 = 32;
const LEAF_STEP: i64 = 8;
const TOKEN_STEP: i64 = 8;
/// A sixteenth of a doubling of a link's odds.
const LINK_STEP: i64 = 4;
const LEAST_CUED: usize = 4;
/// Half a point of a bridge.
const BRIDGE_STEP: usize = 8;
const MAX_BRIDGE: usize = 96;
/// The leaves under yes and under no, for each of a tree's questions.
const ANSWERS: [u16; 8] = [0xFF00, 0x00FF, 0xF0F0, 0x0F0F, 0xCCCC, 0x3333, 0xAAAA, 0x5555];
const LEADERS: usize = 3;

/// The nearest value that is within reach of the starter's, or on the way back to it.
fn within(wanted: i64, old: i64, starter: i64, reach: i64) -> i64 {
    wanted.clamp(old.min(starter - reach), old.max(starter + reach))
}

/// The visible probes, and the state through which they were asked.
#[derive(Debug, Clone, Copy)]
pub struct Reach<'a> {
    pub sheet: &'a Sheet,
    pub bound: &'a BoundRanker,
}

impl Reach<'_> {
    /// A probe exercises a feature in which its labelled and leading candidates differ.
    pub fn weights(self, wanted: [i16; Feature::COUNT]) -> [i16; Feature::COUNT] {
        let mut probes = [0; Feature::COUNT];
        for (question, asked) in self.sheet.set.questions().iter().zip(&self.sheet.asked) {
            let scores = asked.scores(self.bound);
            let found = &asked.found;
            let mut rows = Vec::from_iter(0..found.len());
            if rows.len() > LEADERS {
                rows.select_nth_unstable_by_key(LEADERS, |&row| (Reverse(scores[row]), row));
                rows.truncate(LEADERS);
            }
            rows.extend(question.watched.iter().filter_map(|&number| found.row_of(number)));
            for (feature, probes) in probes.iter_mut().enumerate() {
                let values = found.column(feature);
                *probes += i64::from(rows.iter().any(|&row| values[row] != values[rows[0]]));
            }
        }
        std::array::from_fn(|at| {
            let old = self.bound.ranker.weights[at];
            let starter = self.sheet.starter.weights[at];
            within(wanted[at].into(), old.into(), starter.into(), WEIGHT_STEP * probes[at]) as i16
        })
    }

    /// A probe exercises each leaf that one of its candidates reaches. No leaf goes further than the
    /// least exercised answer to any of the tree's questions, or it could lift all that the probes
    /// find above all that they do not.
    pub fn tree(self, wanted: Tree) -> Tree {
        let mut by_leaf = wanted.leaves.map(|_| 0);
        let mut by_answer = [0; ANSWERS.len()];
        let bounded = |by_leaf: &[i64], by_answer: &[i64]| {
            let reach = |leaf: usize| {
                LEAF_STEP * by_answer.iter().fold(by_leaf[leaf], |least, &count| least.min(count))
            };
            std::array::from_fn(|leaf| within(wanted.leaves[leaf].into(), 0, 0, reach(leaf)) as i8)
        };
        for asked in &self.sheet.asked {
            if bounded(&by_leaf, &by_answer) == wanted.leaves {
                break;
            }
            let reached = wanted.reached(&asked.found);
            for (count, leaf) in by_leaf.iter_mut().zip(0..) {
                *count += i64::from(reached >> leaf & 1);
            }
            for (count, leaves) in by_answer.iter_mut().zip(ANSWERS) {
                *count += i64::from(reached & leaves != 0);
            }
        }
        Tree { leaves: bounded(&by_leaf, &by_answer), ..wanted }
    }

    /// One answer alone bears out no bridge, which would then be a key that a single word turns.
    /// Nor do slight words, which have so little mass in the probes that any weight would pass.
    pub fn bridge(self, wanted: Bridge) -> Bridge {
        let mut probes = 0;
        let mut answers = BTreeSet::new();
        for &probe in BTreeSet::from_iter(self.sheet.asking(wanted.from)) {
            let relevant = self.sheet.set.questions()[probe].relevant.iter().map(|answer| answer.0);
            let holders = Vec::from_iter(
                relevant.filter(|&number| self.bound.index.holds(number, wanted.to)),
            );
            probes += usize::from(!holders.is_empty());
            answers.extend(holders);
        }
        let is_telling = self.bound.ranker.is_telling(wanted.from);
        let reach = BRIDGE_STEP * probes.min(answers.len()).saturating_sub(1);
        let reach = if is_telling { reach.min(MAX_BRIDGE) } else { 0 };
        Bridge { weight: reach.min(wanted.weight.into()) as u8, ..wanted }
    }

    /// A probe exercises the link that it is read by, if a memory that it wants or forbids is the older
    /// of a linked pair. No score depends on the doubt, so it stays.
    pub fn link(self, place: usize, wanted: LinkWeights) -> LinkWeights {
        let probes =
            self.sheet.set.questions().iter().zip(&self.sheet.asked).filter(|(question, asked)| {
                let is_labelled =
                    |row: usize| question.watched.contains(&(asked.found.numbers[row] as usize));
                usize::from(!asked.found.has_vector()) == place
                    && asked.found.links.iter().any(|link| is_labelled(link.older))
            });
        let reach = LINK_STEP * probes.count() as i64;
        let [old, starter] =
            [&self.bound.ranker, &self.sheet.starter].map(|ranker| ranker.links[place]);
        let bounded = |at: usize| {
            within(
                wanted.weights[at].into(),
                old.weights[at].into(),
                starter.weights[at].into(),
                reach,
            ) as i16
        };
        LinkWeights { weights: std::array::from_fn(bounded), doubt: old.doubt }
    }

    /// Whether enough probes have a cue's words, in their queries or in what they want or forbid.
    pub fn bears_out_cue(self, hash: u32) -> bool {
        let has_it = |question: &&Question| {
            let in_memories =
                question.watched.iter().flat_map(|&number| self.bound.index.cue_hashes_of(number));
            question.query.cue_hashes().chain(in_memories).any(|own| own == hash)
        };
        self.sheet.set.questions().iter().filter(has_it).nth(LEAST_CUED - 1).is_some()
    }

    pub fn token(self, hash: u32, wanted: u8) -> u8 {
        let old = self.bound.ranker.token(hash);
        let reach = TOKEN_STEP * self.sheet.asking(hash).len() as i64;
        within(wanted.into(), old.into(), self.sheet.starter.token(hash).into(), reach) as u8
    }
}
