//! The `keccak` crate's parallel permutation, which it chooses at run time.

use super::sponge::{Block, Job, MAX_LANES, States};
use crate::Node;
use keccak::{Backend, BackendClosure, Keccak, ParState1600, State1600};

struct CrateStates<B: Backend>(ParState1600<B>);

impl<B: Backend> States for CrateStates<B> {
    const LANES: usize = match size_of::<ParState1600<B>>() / size_of::<State1600>() {
        lanes @ ..MAX_LANES => lanes,
        _ => MAX_LANES,
    };

    #[inline(always)]
    fn absorb(&mut self, blocks: [&Block; MAX_LANES], is_new: [bool; MAX_LANES]) {
        for ((state, block), is_new) in self.0.iter_mut().zip(blocks).zip(is_new) {
            if is_new {
                *state = [0; 25];
            }
            for (word, bytes) in state.iter_mut().zip(block.as_chunks().0) {
                *word ^= u64::from_le_bytes(*bytes);
            }
        }
        B::get_par_f1600()(&mut self.0);
    }

    #[inline(always)]
    fn squeeze(&self) -> [Node; MAX_LANES] {
        let mut hashes = [Node::default(); MAX_LANES];
        for (hash, state) in hashes.iter_mut().zip(&self.0) {
            for (bytes, word) in hash.as_chunks_mut().0.iter_mut().zip(state) {
                *bytes = word.to_le_bytes();
            }
        }
        hashes
    }
}

struct OnBackend<J>(J);

impl<J: Job> BackendClosure for OnBackend<J> {
    fn call_once<B: Backend>(self) {
        self.0.run(CrateStates::<B>(Default::default()));
    }
}

pub(super) fn run(job: impl Job) {
    Keccak::new().with_backend(OnBackend(job));
}
