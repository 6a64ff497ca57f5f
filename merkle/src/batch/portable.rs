//! The `keccak` crate's parallel permutation, which it chooses at run time.

use super::sponge::{Job, States};
use keccak::{Backend, BackendClosure, Keccak, ParState1600, State1600};

struct CrateStates<B: Backend>(ParState1600<B>);

impl<B: Backend> States for CrateStates<B> {
    const LANES: usize = size_of::<ParState1600<B>>() / size_of::<State1600>();

    #[inline(always)]
    fn word(&mut self, lane: usize, index: usize) -> &mut u64 {
        &mut self.0[lane][index]
    }

    #[inline(always)]
    fn clear(&mut self) {
        self.0 = Default::default();
    }

    #[inline(always)]
    fn permute(&mut self) {
        B::get_par_f1600()(&mut self.0);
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
