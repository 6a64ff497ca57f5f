//! `slotwise key`.

use crate::cli::context::{Conclusion, Context};
use anyhow::{Context as _, Result, ensure};
use serde_json::json;
use slotwise::{SigningKey, internal::is_stdout, read_key};
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Make a private key, and print its address
    #[command(after_help = "Example:\n  slotwise key new -o miner.key")]
    New {
        /// A new file for it, which only you can read
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Print the address of a private key
    #[command(after_help = "Example:\n  slotwise key address miner.key")]
    #[command(group(clap::ArgGroup::new("key").required(true)))]
    Address {
        /// The key, as 32 bytes or hex
        #[arg(group = "key")]
        file: Option<PathBuf>,
        /// The same, as other commands name it
        #[arg(long, value_name = "FILE", group = "key")]
        key_file: Option<PathBuf>,
    },
}

impl Command {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let key = match self {
            Self::New { output } => {
                ensure!(!is_stdout(&output), "a private key is never printed; give a file");
                SigningKey::create(&output)?
            }
            Self::Address { file, key_file } => {
                read_key(file.or(key_file).context("give a key file")?)?
            }
        };
        context.report(&json!({"address": key.address()}), || key.address().to_string())
    }
}
