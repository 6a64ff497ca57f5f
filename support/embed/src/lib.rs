//! What is this text's vector? A sentence encoder, run in-process from the model hub or a folder.

mod cache;
mod encoder;
mod error;
mod files;
mod graph;
mod hub;
mod pooling;
mod windows;

pub use encoder::{DEFAULT_MODEL, Encoder};
pub use error::{Error, Result};
