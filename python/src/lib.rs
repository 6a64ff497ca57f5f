//! The native half of the Python package. It converts and calls; no rule lives here.

mod calls;
mod data;
mod judging;
mod kit;
mod memory;
mod reading;
mod states;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use super::*;

    #[pymodule_export]
    use super::{
        calls::set_threads,
        data::{Corpus, Probes, embed, verify},
        judging::{Run, Scoring, Tally},
        kit::{Server, feature_matrix, features, key, term_hashes, tokens, tree, weights},
        memory::{Scope, shown_url},
        reading::Reader,
        states::{Patch, State},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn command_line(py: Python, arguments: Vec<std::ffi::OsString>) -> u8 {
        py.detach(|| slotwise::cli::main(&arguments))
    }
}
