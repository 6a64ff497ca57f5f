//! Which messages of an edited chat still count.

use std::collections::HashMap;

/// A chat's messages as a tree. Node `n` is message `n`, and one more stands above the first ones.
pub(crate) struct Tree {
    /// `None` for that root, and for a message whose parent is missing.
    parents: Vec<Option<usize>>,
}

impl Tree {
    /// From each message's id and its parent's.
    pub(crate) fn new<'a>(links: impl Iterator<Item = (&'a str, Option<&'a str>)> + Clone) -> Self {
        let numbers = HashMap::<&str, usize>::from_iter(links.clone().map(|it| it.0).zip(0..));
        let root = links.clone().count();
        let parent = |(_, parent): (_, Option<&str>)| match parent {
            Some(id) => numbers.get(id).copied(),
            None => Some(root),
        };
        Self { parents: links.map(parent).chain([None]).collect() }
    }

    fn root(&self) -> usize {
        self.parents.len() - 1
    }

    /// Hangs each node from its nearest ancestor that counts.
    pub(crate) fn pass_over(&mut self, is_passed: impl Fn(usize) -> bool) {
        let root = self.root();
        for node in 0..root {
            let mut passed = vec![node];
            // Taking each link on the way ends a cycle.
            let mut above = self.parents[node].take();
            while let Some(next) = above.filter(|&it| it != root && is_passed(it)) {
                passed.push(next);
                above = self.parents[next].take();
            }
            for node in passed {
                self.parents[node] = above;
            }
        }
    }

    /// The messages from the first to this one.
    pub(crate) fn path_to(&self, leaf: usize) -> Vec<usize> {
        let mut is_seen = vec![false; self.parents.len()];
        let upwards = std::iter::successors(Some(leaf), |&node| self.parents[node]);
        let is_new = |&node: &usize| !std::mem::replace(&mut is_seen[node], true);
        let mut path = Vec::from_iter(upwards.take_while(is_new).filter(|&it| it != self.root()));
        path.reverse();
        path
    }

    /// For each message, whether it is on a branch that the path to `leaf` took the place of.
    /// `is_edit` gets the first messages of the two. What is not joined to the path is kept.
    pub(crate) fn abandoned(
        &self,
        leaf: usize,
        is_edit: impl Fn(usize, usize) -> bool,
    ) -> Vec<bool> {
        let mut verdicts = vec![None; self.parents.len()];
        let mut live_child = vec![None; self.parents.len()];
        let path = self.path_to(leaf);
        // If every message stands alone, the file does not say which follows which.
        let has_links = self.parents.iter().flatten().any(|&parent| parent != self.root());
        for node in path.into_iter().filter(|_| has_links) {
            verdicts[node] = Some(false);
            if let Some(parent) = self.parents[node] {
                live_child[parent] = Some(node);
            }
        }
        for start in 0..self.root() {
            let mut below = Vec::new();
            let mut node = start;
            let verdict = loop {
                if let Some(known) = verdicts[node] {
                    break known;
                }
                verdicts[node] = Some(false);
                below.push(node);
                let Some(parent) = self.parents[node] else { break false };
                if let Some(live) = live_child[parent] {
                    break is_edit(node, live);
                }
                node = parent;
            };
            for node in below {
                verdicts[node] = Some(verdict);
            }
        }
        verdicts[..self.root()].iter().map(|verdict| *verdict == Some(true)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word is a node's letter and its parent's. The last is the leaf.
    fn abandoned(nodes: &str) -> String {
        let links =
            nodes.split(' ').map(|it| (&it[..1], Some(&it[1..]).filter(|it| !it.is_empty())));
        let gone = Tree::new(links.clone()).abandoned(links.clone().count() - 1, |_, _| true);
        links.zip(gone).filter(|it| it.1).map(|it| it.0.0).collect()
    }

    #[test]
    fn only_what_forks_from_the_live_path_is_abandoned() {
        assert_eq!(abandoned("a ba cb dc eb fe"), "cd");
        assert_eq!(abandoned("a ba c dc"), "ab");
        assert_eq!(abandoned("a b c"), "");
        assert_eq!(abandoned("a ba cx dc"), "");
        assert_eq!(abandoned("ab ba cd dc"), "");
    }
}
