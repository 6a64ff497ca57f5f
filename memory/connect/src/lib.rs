//! How does a store get into a client's own settings, and out again?
//!
//! A client has a few files, each with one `Part` of ours. Every new text is worked out before any
//! is written, and a `Record` says what was ours and how to take it back.

mod check;
mod client;
mod connection;
mod error;
mod files;
mod hook;
mod json;
mod launch;
mod part;
mod plan;
mod record;
mod toml;

pub use client::{Client, Folders, default_store};
pub use connection::{Connection, Report};
pub use error::{Error, Result};
pub use hook::answer_hook;
pub use launch::{Launch, find_program, shell_line};
pub use plan::{FileReport, Outcome};
