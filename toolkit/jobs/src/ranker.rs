//! What a ranker's state says, in words.

use serde::Serialize;
use slotwise_reader::Library;
use slotwise_reader::v2::layout::{DEPTH, KeyWord, TOKEN_ONE, Tree};
use slotwise_reader::v2::{
    Cue, Edition, FUNCTION_WORDS, Feature, LINK_INPUTS, Marks, ONE, RankIndex, Ranker, RankerSpec,
    hash_of_cue, hash_of_word, starter_cues,
};
use slotwise_state::{MemorySlot, Word, Words};
use std::collections::BTreeMap;

/// A ranker's parts. Scores are in points, and a feature's values are mostly from 0 to 1.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RankerListing {
    /// Each feature's name, meaning and weight, unless that is zero.
    pub weights: Vec<(&'static str, &'static str, f64)>,
    /// When the answer is UNKNOWN.
    pub floor: Vec<String>,
    pub has_direction: bool,
    /// What makes a newer memory likely to replace an older, in doublings of the odds.
    pub link: Vec<(String, f64)>,
    /// By kind, its words. One that neither the starter nor a memory has is given as its hash.
    pub cues: BTreeMap<&'static str, Vec<String>>,
    pub trees: Vec<TreeListing>,
    /// Each term's weight, where 1 is plain. A term that no memory has is given as its hash.
    pub tokens: BTreeMap<String, f64>,
    pub slots: Vec<SlotListing>,
    pub keys: Vec<KeyListing>,
    /// A question's term, the term of the memories that it raises, and the points.
    pub bridges: Vec<(String, String, f64)>,
}

/// Four questions, and a leaf for each set of answers. The first gives a leaf's highest bit.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TreeListing {
    pub questions: [String; DEPTH],
    pub leaves: [f64; 1 << DEPTH],
}

/// A slot that says something.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SlotListing {
    pub slot: usize,
    pub mark: String,
    pub members: usize,
    /// Those that the corpus has.
    pub ids: Vec<String>,
}

/// A key that draws a question to a memory.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct KeyListing {
    /// The memory's id, or without it its cell.
    pub memory: String,
    pub points: f64,
    pub terms: Vec<String>,
}

pub(crate) fn mark_of(spec: &RankerSpec, slot: &MemorySlot) -> String {
    let raise = f64::from(slot.domain.min(spec.bounds.max_raise)) / 256.0;
    match slot {
        _ if slot.revokes() => "revoked".to_owned(),
        MemorySlot { stale: true, .. } => "stale".to_owned(),
        MemorySlot { valid: false, .. } => "no effect".to_owned(),
        MemorySlot { expiry_epoch: last @ 1.., .. } => format!("expires after epoch {last}"),
        MemorySlot { domain: 1.., .. } => format!("raised by {raise:.2}"),
        _ => "current".to_owned(),
    }
}

/// What these words say about one memory.
pub(crate) fn facts(
    spec: &'static RankerSpec,
    index: &RankIndex,
    words: &Words,
    number: usize,
) -> Vec<String> {
    let slots = words.entries::<MemorySlot>().enumerate();
    let slots = slots.filter(|(_, slot)| Marks::named(index, slot).any(|named| named == number));
    let mut facts = Vec::from_iter(slots.map(|(place, _)| format!("is a member of slot {place}")));
    let marks = Marks::new(spec, index, words);
    let standing = marks.of(number);
    facts.extend(standing.stale.then(|| "is marked stale".to_owned()));
    facts.extend(standing.revoked.then(|| "is revoked".to_owned()));
    facts.extend(
        (standing.raise > 0)
            .then(|| format!("is raised by {:.2}", f64::from(standing.raise) / 256.0)),
    );
    facts.extend(standing.expiries.iter().map(|last| format!("expires after epoch {last}")));
    facts.extend(standing.spans.iter().map(|span| match span {
        (from, 0) => format!("was current from epoch {from} on"),
        (from, until) => format!("was current from epoch {from} to {until}"),
    }));
    for (place, key) in Ranker::new(spec, words).keys.iter().enumerate() {
        let own = key.as_ref().filter(|key| index.by_cell(key.cell) == Some(number));
        facts.extend(
            own.map(|key| format!("has key {place}, with {} terms that draw", key.terms.len())),
        );
    }
    facts
}

fn share(value: i16) -> f64 {
    f64::from(value) / f64::from(ONE)
}

/// When the answer is UNKNOWN.
pub(crate) fn floors(ranker: &Ranker) -> impl Iterator<Item = String> + use<> {
    let floor = ranker.floor;
    let (likeness, cover) = if ranker.spec.edition >= Edition::V3 {
        ("standing", "cover²")
    } else {
        ("cosine", "cover")
    };
    let floors = [
        (floor.together > 0).then(|| {
            format!(
                "with a vector, if {likeness} + {:.3} × {cover} < {:.3} for every candidate",
                share(floor.cover_share),
                share(floor.together)
            )
        }),
        (floor.cover > 0).then(|| {
            format!("on words alone, if cover < {:.3} for every candidate", share(floor.cover))
        }),
    ];
    floors.into_iter().flatten()
}

/// Each weight of the links that is not zero.
pub(crate) fn link_weights(ranker: &Ranker) -> impl Iterator<Item = (String, i16)> {
    let each = ranker.links.iter().zip(["", ", on words alone"]).flat_map(|(link, how)| {
        LINK_INPUTS
            .iter()
            .zip(link.weights)
            .map(move |(name, weight)| (format!("{name}{how}"), weight))
    });
    each.filter(|weight| weight.1 != 0)
}

/// By kind, the words of the cues in order. `term` names those that the starter does not have.
pub(crate) fn cue_words(
    ranker: &Ranker,
    term: impl Fn(u32) -> String,
) -> BTreeMap<&'static str, Vec<String>> {
    let known = BTreeMap::from_iter(
        starter_cues().filter_map(|(_, words)| Some((hash_of_cue(words)?, words))),
    );
    let of_kind = |cue: Cue| {
        let own = ranker.cues.kinds.iter().filter(|(_, kinds)| cue.is_in(**kinds));
        let mut words = Vec::from_iter(own.map(|(hash, _)| {
            known.get(hash).map_or_else(|| term(*hash), |&words| words.to_owned())
        }));
        words.sort();
        (!words.is_empty()).then(|| (cue.name(), words))
    };
    Cue::ALL.into_iter().filter_map(of_kind).collect()
}

impl TreeListing {
    fn new(tree: &Tree) -> Self {
        let question = |(feature, least): (u16, i16)| {
            format!("{} >= {:.3}", Feature::ALL[usize::from(feature)].name(), share(least))
        };
        Self {
            questions: tree.splits.map(question),
            leaves: tree.leaves.map(|leaf| f64::from(leaf) / 128.0),
        }
    }
}

impl RankerListing {
    pub(crate) fn new(words: &Words, library: Option<&Library>) -> Option<Self> {
        let spec = RankerSpec::named_by(words)?;
        let ranker = Ranker::new(spec, words);
        let index = library.map(|library| library.rank_index().cloned()).transpose();
        let index =
            index.inspect_err(|fault| tracing::warn!("the corpus names nothing here: {fault}"));
        let index = index.ok().flatten().unwrap_or_default();
        let known = BTreeMap::from_iter(
            FUNCTION_WORDS.split_whitespace().rev().map(|word| (hash_of_word(word), word)),
        );
        let term = |hash: u32| {
            let text =
                known.get(&hash).copied().or_else(|| index.holders(hash).next().map(|held| held.0));
            text.map_or_else(|| format!("#{hash:06x}"), str::to_owned)
        };
        let key = |key: &KeyWord| KeyListing {
            memory: index
                .by_cell(key.cell)
                .map_or_else(|| format!("#{:08x}", key.cell), |n| index.id(n).to_owned()),
            points: f64::from(key.weight) / 16.0,
            terms: key.terms.iter().copied().map(term).collect(),
        };
        let slot = |(slot, entry): (usize, MemorySlot)| {
            let cells = entry.payload.iter().flat_map(Word::cells).filter(|&cell| cell != 0);
            let members = cells.count() + usize::from(entry.id != Default::default());
            let ids =
                Marks::named(&index, &entry).map(|number| index.id(number).to_owned()).collect();
            (members > 0).then(|| SlotListing { slot, mark: mark_of(spec, &entry), members, ids })
        };
        let weights = Feature::ALL.iter().zip(ranker.weights).filter(|pair| pair.1 != 0);
        Some(Self {
            weights: weights
                .map(|(feature, weight)| {
                    (feature.name(), feature.meaning(), f64::from(weight) / 64.0)
                })
                .collect(),
            floor: floors(&ranker).collect(),
            link: link_weights(&ranker)
                .map(|(name, weight)| (name, f64::from(weight) / 64.0))
                .collect(),
            cues: cue_words(&ranker, term),
            has_direction: ranker.has_direction(),
            trees: ranker.trees.iter().flatten().map(TreeListing::new).collect(),
            tokens: ranker
                .tokens
                .iter()
                .map(|(&hash, &weight)| (term(hash), f64::from(weight) / f64::from(TOKEN_ONE)))
                .collect(),
            slots: words.entries().enumerate().filter_map(slot).collect(),
            keys: ranker.keys.iter().flatten().map(key).collect(),
            bridges: ranker
                .bridges
                .iter()
                .map(|bridge| (term(bridge.from), term(bridge.to), f64::from(bridge.weight) / 16.0))
                .collect(),
        })
    }
}
