//! `slotwise shard`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::scoring::Scoring;
use crate::cli::text::table;
use anyhow::Result;
use serde_json::json;
use slotwise::{Address, StateRoot, read_secret};
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Print the commitment to an epoch's secret
    #[command(after_help = "Example:\n  slotwise shard commit --secret-file secret")]
    Commit {
        /// 32 raw bytes, or their hex
        #[arg(long, value_name = "FILE")]
        secret_file: PathBuf,
    },
    /// Derive the id of the shard that judges a submission
    #[command(after_help = "Example:\n  slotwise shard derive --secret-file secret \
--miner 0x00000000000000000000000000000000000000a1 --epoch 1 --solve-index 0 \
--parent-root 0x7e704f76d6156405800141206cec1e6d7804daa8bf4e7da1542a1e431958504e")]
    Derive {
        /// 32 raw bytes, or their hex
        #[arg(long, value_name = "FILE")]
        secret_file: PathBuf,
        /// The miner's 20-byte address
        #[arg(long, value_name = "ADDRESS")]
        miner: Address,
        /// The epoch's number
        #[arg(long, value_name = "N")]
        epoch: u64,
        /// Which of the miner's submissions it is, from 0
        #[arg(long, value_name = "N")]
        solve_index: u64,
        /// The root that the patch is aimed at
        #[arg(long, value_name = "ROOT")]
        parent_root: StateRoot,
    },
    /// List a shard's members; with no shard id, the whole set
    #[command(after_help = "Example:\n  slotwise shard list --corpus corpus.jsonl \
--shard-id 0x42424242424242424242424242424242 --shard-size 8")]
    List {
        #[command(flatten)]
        scoring: Scoring,
    },
}

impl Command {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        match self {
            Self::Commit { secret_file } => {
                let commitment = read_secret(&secret_file)?.commitment();
                context.report(&json!({"commitment": commitment}), || commitment.to_string())
            }
            Self::Derive { secret_file, miner, epoch, solve_index, parent_root } => {
                let id =
                    read_secret(&secret_file)?.shard_id(miner, epoch, solve_index, parent_root);
                context.report(&json!({"shard_id": id}), || id.to_string())
            }
            Self::List { scoring } => {
                let scorer = scoring.load(context)?;
                let members = scorer.members();
                context.report(
                    &json!({"rules": scorer.validator().rules(), "members": members}),
                    || {
                        let rows = members.iter().flat_map(|(family, ids)| {
                            ids.iter().map(|id| [family.as_str(), id].map(str::to_owned))
                        });
                        table(["family", "id"], rows)
                    },
                )
            }
        }
    }
}
