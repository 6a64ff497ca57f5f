//! Roots and inclusion proofs over any number of leaves.

use crate::{Backend, Node, keccak_joined};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Nodes that one thread hashes at a time.
const RUN: usize = 4096;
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
        self.reduce(leaves, |_| {})
    }

    /// The proof of the leaf at `index`, if there is one.
    pub fn prove(self, leaves: Vec<Node>, index: usize) -> Option<Proof> {
        let count = leaves.len();
        let mut position = index;
        let mut siblings = Vec::new();
        self.reduce(leaves, |level| {
            siblings.extend(level.get(position ^ 1));
            position /= 2;
        });
        (index < count).then(|| Proof::new(self, index, count, siblings))
    }

    fn reduce(self, mut level: Vec<Node>, mut visit: impl FnMut(&[Node])) -> Node {
        // The root of an all-padding subtree of the current height.
        let mut padding = Node::default();
        while level.len() > 1 {
            if self == Self::ZeroPadded {
                level.extend((level.len() % 2 == 1).then_some(padding));
                padding = self.parent(&padding, &padding);
            }
            visit(&level);
            let mut parents = Vec::with_capacity(level.len() / 2 + 2);
            parents.resize(level.len() / 2, Node::default());
            parents
                .par_chunks_mut(RUN)
                .zip(level.par_chunks(2 * RUN))
                .for_each(|(parents, children)| self.hash_level(children, parents));
            parents.extend(level.last().filter(|_| level.len() % 2 == 1));
            level = parents;
        }
        level.pop().unwrap_or_default()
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
        for count in [0, 4 * RUN + 3] {
            let leaves: Vec<Node> = (0..count).map(|i| crate::keccak(&i.to_le_bytes())).collect();
            for shape in [Shape::ZeroPadded, Shape::Tagged] {
                assert_eq!(shape.root(leaves.clone()), plain_root(shape, leaves.clone()));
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
