//! Tests that use the binary as a user would. One target, so that it links once.
#![allow(clippy::unwrap_used)]

mod agents;
mod bad_input;
mod conformance;
mod epochs;
mod manual;
mod recall;
mod released;
mod service;
mod support;
mod v0;
