//! A full binary tree that keeps its nodes, so that a change costs only its paths.

use crate::{Backend, Node, Proof, Shape};

/// A Merkle tree over `N` 32-byte values, `N` a power of two. A leaf is Keccak of its value.
///
/// Methods panic on an index of `N` or more, as slices do.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Tree<const N: usize> {
    /// Heap order: the root is at 1, and the children of `i` are at `2i` and `2i + 1`.
    nodes: Vec<Node>,
}

/// A node that differs from the tree's in one of several trials.
#[derive(Clone, Copy)]
struct Touched {
    trial: usize,
    position: usize,
}

impl<const N: usize> Tree<N> {
    /// Hashes every value and node.
    pub fn new(values: &[Node; N]) -> Self {
        Self::with_backend(values, Backend::fastest())
    }

    /// As [`Tree::new`], on a chosen backend.
    pub fn with_backend(values: &[Node; N], backend: Backend) -> Self {
        const { assert!(N.is_power_of_two()) };
        let mut nodes = vec![Node::default(); 2 * N];
        backend.hash_values(values, &mut nodes[N..]);
        for width in (0..N.ilog2()).rev().map(|level| 1 << level) {
            let (upper, lower) = nodes.split_at_mut(2 * width);
            backend.hash_pairs(&lower[..2 * width], &mut upper[width..]);
        }
        Self { nodes }
    }

    /// The root.
    pub fn root(&self) -> Node {
        self.nodes[1]
    }

    /// Sets the values at these indices. Of two at one index, the last holds.
    pub fn update(&mut self, changes: impl IntoIterator<Item = (usize, Node)>) {
        let mut written = Vec::new();
        self.climb([changes], |touched, node| written.push((touched.position, *node)));
        for (position, node) in written {
            self.nodes[position] = node;
        }
    }

    /// The root that each set of changes would give alone. The sets share vector lanes.
    pub fn roots_after<C>(&self, trials: impl IntoIterator<Item = C>) -> Vec<Node>
    where
        C: IntoIterator<Item = (usize, Node)>,
    {
        self.climb(trials, |_, _| {})
    }

    /// The proof of the leaf at `index`.
    pub fn prove(&self, index: usize) -> Proof {
        let position = N + index;
        let siblings = (0..N.ilog2()).map(|level| self.nodes[(position >> level) ^ 1]).collect();
        Proof::new(Shape::ZeroPadded, index, N, siblings)
    }

    fn climb<C>(
        &self,
        trials: impl IntoIterator<Item = C>,
        mut visit: impl FnMut(Touched, &Node),
    ) -> Vec<Node>
    where
        C: IntoIterator<Item = (usize, Node)>,
    {
        let backend = Backend::fastest();
        let mut touched = Vec::new();
        let mut inputs = Vec::new();
        let mut roots = Vec::new();
        let mut sorted = Vec::new();
        for (trial, changes) in trials.into_iter().enumerate() {
            sorted.clear();
            sorted.extend(changes);
            sorted.reverse();
            sorted.sort_by_key(|&(index, _)| index);
            sorted.dedup_by_key(|&mut (index, _)| index);
            touched.extend(sorted.iter().map(|(index, _)| Touched { trial, position: N + index }));
            inputs.extend(sorted.iter().map(|&(_, value)| value));
            roots.push(self.root());
        }
        let mut hashes = vec![Node::default(); inputs.len()];
        backend.hash_values(&inputs, &mut hashes);

        let mut parents: Vec<Touched> = Vec::with_capacity(touched.len());
        for _ in 0..N.ilog2() {
            inputs.clear();
            parents.clear();
            for (&child, hash) in touched.iter().zip(&hashes) {
                visit(child, hash);
                let trial = child.trial;
                let position = child.position / 2;
                if parents.last().is_none_or(|p| (p.trial, p.position) != (trial, position)) {
                    parents.push(Touched { trial, position });
                    inputs.extend_from_slice(&self.nodes[2 * position..2 * position + 2]);
                }
                inputs[2 * (parents.len() - 1) + child.position % 2] = *hash;
            }
            hashes.truncate(parents.len());
            backend.hash_pairs(&inputs, &mut hashes);
            std::mem::swap(&mut touched, &mut parents);
        }
        for (top, hash) in touched.into_iter().zip(hashes) {
            visit(top, &hash);
            roots[top.trial] = hash;
        }
        roots
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keccak;
    use proptest::{collection::vec, prelude::*};

    fn plain_root(values: &[Node]) -> Node {
        match values {
            [value] => keccak(value),
            _ => {
                let (left, right) = values.split_at(values.len() / 2);
                keccak(&[plain_root(left), plain_root(right)].concat())
            }
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]
        #[test]
        fn incremental_roots_equal_full_ones(
            values: [Node; 32],
            trials in vec(vec((0..32usize, any::<Node>()), 0..6), 0..6),
        ) {
            let tree = Tree::new(&values);
            for backend in Backend::available() {
                prop_assert_eq!(Tree::with_backend(&values, backend).root(), plain_root(&values));
            }
            for (changes, root) in trials.iter().zip(tree.roots_after(trials.clone())) {
                let mut changed = values;
                changes.iter().for_each(|&(index, value)| changed[index] = value);
                prop_assert_eq!(root, plain_root(&changed));
                let mut updated = tree.clone();
                updated.update(changes.clone());
                prop_assert_eq!(updated, Tree::new(&changed));
            }
        }

        #[test]
        fn proofs_lead_to_the_root(values: [Node; 32], index in 0..32usize) {
            let tree = Tree::new(&values);
            prop_assert_eq!(tree.prove(index).root(keccak(&values[index])), Some(tree.root()));
        }
    }
}
