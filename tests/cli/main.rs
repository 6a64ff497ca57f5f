//! Tests that use the binary as a user would. One target, so that it links once.
#![allow(clippy::unwrap_used)]

mod agents;
mod bad_input;
mod conformance;
mod connect;
mod contest;
mod defaults;
mod embed;
mod epochs;
mod feedback;
mod indexed;
mod layout;
mod manual;
mod mcp_client;
mod memory;
mod nothing_silent;
mod operating;
mod peers;
mod ranker;
mod recall;
mod reference;
mod released;
mod research;
mod served;
mod service;
mod support;
mod trusting;
mod ui;
mod unattended;
mod v0;
mod v5;
mod vectors;
