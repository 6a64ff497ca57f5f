//! Roots and inclusion proofs over any number of leaves.

use crate::{Backend, Node, keccak_joined};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Nodes that one thread hashes at a time.
const RUN: usize = 2048;
/// The levels that a run of leaves climbs alone, while it still fills the vector lanes.
const RUN_LEVELS: usize = 6;
const NODE_TAG: u8 = 0x01;

/// How leaves are reduced to a root. With no leaves, the root is zero.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shape {
    /// Zero leaves pad to a power of two; a node is Keccak of its children.
    ZeroPadded,
    /// A node is Keccak of `0x01` and its children; an odd node moves up unchanged.
    Tagged,
}

impl Shape {
    /// The root of these leaves.
    pub fn root(self, leaves: Vec<Node>) -> Node {
        self.reduce(leaves, 0, |_| {})
    }

    /// The proof of the leaf at `index`, if there is one.
    pub fn prove(self, leaves: Vec<Node>, index: usize) -> Option<Proof> {
        let count = leaves.len();
        let mut position = index;
        let mut siblings = Vec::new();
        self.reduce(leaves, 0, |level| {
            siblings.extend(level.get(position ^ 1));
            position /= 2;
        });
        (index < count).then(|| Proof::new(self, index, count, siblings))
    }

    /// The root of `count` leaves, which are asked for by their places and never held all at once.
    pub fn root_of(self, count: usize, leaf: impl Fn(usize) -> Node + Sync) -> Node {
        if count <= RUN {
            return self.root((0..count).map(leaf).collect());
        }
        let paddings: Vec<Node> = self.paddings().take(RUN_LEVELS).collect();
        let climb_run = |run: usize| {
            let leaves = (run * RUN..count.min((run + 1) * RUN)).map(&leaf).collect();
            paddings.iter().fold(leaves, |level, padding| self.parents(&self.even(level, padding)))
        };
        let level = (0..count.div_ceil(RUN)).into_par_iter().flat_map_iter(climb_run).collect();
        self.reduce(level, RUN_LEVELS, |_| {})
    }

    /// For each height from the leaves up, the root of a subtree that is all padding.
    fn paddings(self) -> impl Iterator<Item = Node> {
        let mut below = None;
        std::iter::repeat_with(move || {
            *below.insert(match below {
                Some(below) if self == Self::ZeroPadded => self.parent(&below, &below),
                _ => Node::default(),
            })
        })
    }

    fn reduce(self, mut level: Vec<Node>, height: usize, mut visit: impl FnMut(&[Node])) -> Node {
        for padding in self.paddings().skip(height) {
            if level.len() <= 1 {
                break;
            }
            level = self.even(level, &padding);
            visit(&level);
            level = self.parents(&level);
        }
        level.pop().unwrap_or_default()
    }

    /// The level with a sibling for its last node, if this shape pads.
    fn even(self, mut level: Vec<Node>, padding: &Node) -> Vec<Node> {
        if self == Self::ZeroPadded && level.len() % 2 == 1 {
            level.push(*padding);
        }
        level
    }

    fn parents(self, level: &[Node]) -> Vec<Node> {
        let mut parents = Vec::with_capacity(level.len() / 2 + 2);
        parents.resize(level.len() / 2, Node::default());
        parents
            .par_chunks_mut(RUN)
            .zip(level.par_chunks(2 * RUN))
            .for_each(|(parents, children)| self.hash_level(children, parents));
        parents.extend(level.last().filter(|_| level.len() % 2 == 1));
        parents
    }

    fn hash_level(self, children: &[Node], parents: &mut [Node]) {
        if self == Self::ZeroPadded {
            return Backend::fastest().hash_pairs(children, parents);
        }
        let mut tagged = vec![[NODE_TAG; 65]; parents.len()];
        for (message, pair) in tagged.iter_mut().zip(children.chunks_exact(2)) {
            message[1..].copy_from_slice(pair.as_flattened());
        }
        let messages: Vec<&[u8]> = tagged.iter().map(|message| &message[..]).collect();
        parents.copy_from_slice(&Backend::fastest().hash_all(&messages));
    }

    fn parent(self, left: &Node, right: &Node) -> Node {
        match self {
            Self::ZeroPadded => keccak_joined(&[left, right]),
            Self::Tagged => keccak_joined(&[&[NODE_TAG], left, right]),
        }
    }
}

crate::hex_type!(Sibling, 32);

/// The path from one leaf to the root.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proof {
    shape: Shape,
    index: usize,
    leaves: usize,
    siblings: Vec<Sibling>,
}

impl Proof {
    pub(crate) fn new(shape: Shape, index: usize, leaves: usize, siblings: Vec<Node>) -> Self {
        Self { shape, index, leaves, siblings: siblings.into_iter().map(Sibling::new).collect() }
    }

    /// The path through a whole tagged tree, given this one within a subtree of `size` leaves, a
    /// power of two, and the path from that subtree's root.
    #[must_use]
    pub fn under(mut self, upper: Self, size: usize, leaves: usize) -> Self {
        self.siblings.extend(upper.siblings);
        Self { index: upper.index * size + self.index, leaves, ..self }
    }

    /// The shape of the tree.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// The leaf's place.
    pub fn index(&self) -> usize {
        self.index
    }

    /// The number of leaves in the tree.
    pub fn leaves(&self) -> usize {
        self.leaves
    }

    /// The root that this path gives for `leaf`, or `None` if the path does not fit its tree.
    pub fn root(&self, leaf: Node) -> Option<Node> {
        let mut position = self.index;
        let mut width = self.leaves;
        let mut node = leaf;
        let mut siblings = self.siblings.iter().map(Sibling::as_bytes);
        while width > 1 {
            if position % 2 == 1 {
                node = self.shape.parent(siblings.next()?, &node);
            } else if self.shape == Shape::ZeroPadded || position + 1 < width {
                node = self.shape.parent(&node, siblings.next()?);
            }
            position /= 2;
            width = width.div_ceil(2);
        }
        (self.index < self.leaves && siblings.next().is_none()).then_some(node)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*, sample::Index};

    fn plain_root(shape: Shape, mut level: Vec<Node>) -> Node {
        if shape == Shape::ZeroPadded || level.is_empty() {
            level.resize(level.len().next_power_of_two(), Node::default());
        }
        while level.len() > 1 {
            let parent = |pair: &[Node]| pair.get(1).map_or(pair[0], |r| shape.parent(&pair[0], r));
            level = level.chunks(2).map(parent).collect();
        }
        level[0]
    }

    #[test]
    fn empty_trees_and_trees_of_several_runs_agree() {
        for count in [0, 1, RUN, RUN + 1, 2 * RUN, 2 * RUN + 65, 4 * RUN + 3] {
            let leaves: Vec<Node> = (0..count).map(|i| crate::keccak(&i.to_le_bytes())).collect();
            for shape in [Shape::ZeroPadded, Shape::Tagged] {
                let root = plain_root(shape, leaves.clone());
                assert_eq!(shape.root(leaves.clone()), root);
                assert_eq!(shape.root_of(count, |at| leaves[at]), root);
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(16))]
        #[test]
        fn a_root_by_runs_is_the_plain_root(count in 0..5 * RUN, salt: Node) {
            let leaf = |at: usize| keccak_joined(&[&salt, &at.to_le_bytes()]);
            let leaves = Vec::from_iter((0..count).map(leaf));
            for shape in [Shape::ZeroPadded, Shape::Tagged] {
                prop_assert_eq!(shape.root_of(count, |at| leaves[at]), plain_root(shape, leaves.clone()));
            }
        }
    }

    proptest! {
        #[test]
        fn only_the_true_leaf_proves(leaves in vec(any::<Node>(), 1..40), at: Index, other: Node) {
            let index = at.index(leaves.len());
            for shape in [Shape::ZeroPadded, Shape::Tagged] {
                let root = plain_root(shape, leaves.clone());
                prop_assert_eq!(shape.root(leaves.clone()), root);
                let mut proof = shape.prove(leaves.clone(), index).unwrap();
                prop_assert_eq!(proof.root(leaves[index]), Some(root));
                prop_assert_ne!(proof.root(other), Some(root));
                proof.siblings.push(Sibling::new(other));
                prop_assert_eq!(proof.root(leaves[index]), None);
                prop_assert_eq!(shape.prove(leaves.clone(), leaves.len()), None);
            }
        }
    }
}
