//! The words together with their root, so that the two cannot disagree.

use crate::layout::reserved_bits;
use crate::{Code, Patch, Region, WORD_COUNT, Word, Words};
use serde::{Deserialize, Serialize};
use slotwise_merkle::{Node, Proof, Shape, Tree, hex_type, keccak};

hex_type!(
    /// The Merkle root of a state.
    pub StateRoot, 32
);

/// A state: its words and their tree.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct State {
    words: Words,
    tree: Tree<WORD_COUNT>,
    /// How many words have a reserved bit set, so that `E04` needs no pass over them.
    violations: usize,
}

fn leaves(writes: &[(usize, Word)]) -> impl Iterator<Item = (usize, Node)> {
    writes.iter().map(|(index, word)| (*index, *word.as_bytes()))
}

impl State {
    /// Hashes these words. Reserved bits are allowed here; patches check them.
    pub fn new(words: Words) -> Self {
        let tree = Tree::new(&std::array::from_fn(|index| *words[index].as_bytes()));
        let violations = words.reserved_violations().count();
        Self { words, tree, violations }
    }

    /// The state that every chain starts from.
    pub fn genesis() -> Self {
        Self::new(Words::genesis())
    }

    /// The words.
    #[inline]
    pub fn words(&self) -> &Words {
        &self.words
    }

    /// The root.
    #[inline]
    pub fn root(&self) -> StateRoot {
        StateRoot(self.tree.root())
    }

    /// Whether the patch applies: `E01`, `E05`, `E02` and `E04`, in that order.
    pub fn check(&self, patch: &Patch) -> Result<(), Code> {
        let writes = patch.writes();
        let current = |index| self.words.as_slice().get(index).unwrap_or(&Word::ZERO);
        if patch.parent() != self.root() {
            Err(Code::WrongParent)
        } else if writes.iter().all(|(index, word)| current(*index) == word) {
            Err(Code::NoChange)
        } else if writes.iter().any(|&(index, _)| index >= Region::Reserved.words().start) {
            Err(Code::ReservedWord)
        } else if self.violations_after(writes) > 0 {
            Err(Code::ReservedBit)
        } else {
            Ok(())
        }
    }

    /// Applies the patch, or leaves the state as it was.
    pub fn apply(&mut self, patch: &Patch) -> Result<(), Code> {
        self.check(patch)?;
        self.violations = 0;
        for &(index, word) in patch.writes().iter() {
            self.words[index] = word;
        }
        self.tree.update(leaves(patch.writes()));
        Ok(())
    }

    /// The root that each patch would give alone, or why it does not apply.
    pub fn roots_after(&self, patches: &[&Patch]) -> Vec<Result<StateRoot, Code>> {
        let checks: Vec<_> = patches.iter().map(|patch| self.check(patch)).collect();
        let trials = (patches.iter().zip(&checks))
            .map(|(patch, check)| leaves(if check.is_ok() { patch.writes() } else { &[] }));
        let roots = self.tree.roots_after(trials);
        checks.into_iter().zip(roots).map(|(check, root)| check.map(|()| StateRoot(root))).collect()
    }

    /// The proof of one word, if the index is in the state.
    pub fn prove(&self, index: usize) -> Option<WordProof> {
        let value = *self.words.as_slice().get(index)?;
        Some(WordProof { word: index, value, path: self.tree.prove(index) })
    }

    fn violations_after(&self, writes: &[(usize, Word)]) -> usize {
        let violates = |index, word| usize::from(reserved_bits(index, word) != Word::ZERO);
        writes.iter().fold(self.violations, |count, (index, word)| {
            count + violates(*index, word) - violates(*index, &self.words[*index])
        })
    }
}

/// Shows that a state holds a value at an index.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct WordProof {
    word: usize,
    value: Word,
    path: Proof,
}

impl WordProof {
    /// The index and the value that it speaks of.
    pub fn claim(&self) -> (usize, Word) {
        (self.word, self.value)
    }

    /// Whether the claim holds in the state with this root.
    pub fn verify(&self, root: StateRoot) -> bool {
        let path = &self.path;
        (path.shape(), path.index(), path.leaves()) == (Shape::ZeroPadded, self.word, WORD_COUNT)
            && path.root(keccak(self.value.as_bytes())) == Some(root.0)
    }
}
