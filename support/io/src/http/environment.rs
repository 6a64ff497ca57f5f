//! The variables that a client reads. Tests give their own, as they cannot safely set the process's.

use std::ffi::{OsStr, OsString};

#[derive(Clone)]
pub(super) struct Environment(pub(super) Vec<(OsString, OsString)>);

impl Environment {
    pub(super) fn of_process() -> Self {
        Self(std::env::vars_os().collect())
    }

    /// An empty variable counts as unset.
    pub(super) fn get(&self, name: &str) -> Option<&OsStr> {
        let (_, value) = self.0.iter().find(|(key, _)| key == name)?;
        (!value.is_empty()).then_some(value)
    }
}
