//! How do others reach it? HTTP for miners, and MCP for agents that read a mined index.
//! Each only parses, calls and replies.

mod app;

mod gate;
mod metrics;
mod readers;
mod reading;

mod rate;
mod refusal;
mod routes;
mod server;
mod settings;
mod submit;
mod throttle;
mod tools;
mod upkeep;
mod worker;

pub use server::Server;
pub use settings::ServerSettings;

pub use tools::Tools;

use slotwise_jobs::{Error, Index, Result, internal::protocol};
