//! The flags that say how states are scored.

use crate::context::Context;
use anyhow::{Result, ensure};
use slotwise_shards::{Shard, ShardId};
use slotwise_validator::{Draw, Rules, Validator};
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(next_help_heading = "Scoring")]
pub(crate) struct Scoring {
    /// A file or folder of records; repeat it for more
    #[arg(long, required = true, value_name = "PATH")]
    corpus: Vec<PathBuf>,
    /// The rule set: v0
    #[arg(long)]
    rules: Option<Rules>,
    /// Score on the shard with this 16-byte id
    #[arg(long, value_name = "HEX")]
    shard_id: Option<ShardId>,
    /// Members that a shard takes from each family [default: 256]
    #[arg(long, value_name = "N")]
    shard_size: Option<NonZeroUsize>,
    /// The gain on the whole set that a patch must exceed [default: 0]
    #[arg(long, value_name = "N")]
    threshold_ppm: Option<u32>,
}

/// A validator, and the shard that it is to score on.
pub(crate) struct Bench {
    pub(crate) validator: Validator,
    pub(crate) shard: Option<Shard>,
    pub(crate) draw: Option<Draw>,
}

impl Bench {
    pub(crate) fn new(validator: Validator, shard: Option<Shard>) -> Self {
        Self { draw: shard.map(|shard| validator.draw(&shard)), validator, shard }
    }

    /// The rules and the shard, for people.
    pub(crate) fn describe(&self) -> String {
        let rules = self.validator.rules();
        self.shard.map_or(rules.to_string(), |shard| {
            format!("{rules}, on shard {} of {} a family", shard.id(), shard.size())
        })
    }
}

impl Scoring {
    pub(crate) fn load(&self, context: &Context) -> Result<Bench> {
        ensure!(
            self.shard_id.is_some() || self.shard_size.is_none(),
            "--shard-size needs --shard-id"
        );
        let validator = Validator::v0(context.corpus(&self.corpus)?)?;
        let validator = validator.with_threshold(self.threshold_ppm.unwrap_or(0));
        let size = self.shard_size.unwrap_or(self.rules.unwrap_or(Rules::V0).default_shard_size());
        Ok(Bench::new(validator, self.shard_id.map(|id| Shard::new(id, size))))
    }
}
