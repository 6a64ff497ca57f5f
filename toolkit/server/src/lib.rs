//! How do others reach it? HTTP for miners, and MCP for agents. Each only parses, calls and replies.

mod arguments;
mod desk;
mod gate;
mod listen;
mod log;
mod mcp;
mod memory;
mod metrics;

mod proxy;
mod rate;
mod refusal;
mod routes;
mod server;
mod submit;
mod tools;
mod upkeep;
mod worker;

pub use memory::{MemoryServer, serve_memory_stdio};

pub use proxy::{Proxy, ProxySettings};
pub use server::{Server, Settings};

pub use tools::Tools;

use slotwise_jobs::{Error, Index, Result, internal::protocol};
