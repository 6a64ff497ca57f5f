//! Tests that use the binary as a user would. One target, so that it links once.
#![allow(clippy::unwrap_used)]

mod bad_input;
mod conformance;
mod recall;
mod support;
mod v0;
