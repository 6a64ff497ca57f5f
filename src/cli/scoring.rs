//! The flags that say how states are scored.

use crate::cli::context::Context;
use anyhow::Result;
use slotwise::{RulesWanted, Scorer, ScoringOptions, ShardId, State, load_probes};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
#[command(next_help_heading = "Scoring")]
pub(crate) struct Scoring {
    /// A file or folder of records; repeat it for more
    #[arg(long, required = true, value_name = "PATH")]
    corpus: Vec<PathBuf>,
    /// recall (the newest ranker), v0, recall-v1, recall-v2 or recall-v3 [default: v0 for V0 records
    /// with no probes; else those of the given state; else recall]
    #[arg(long)]
    rules: Option<RulesWanted>,
    /// The probes to score on [default: one for each query of the V0 records]
    #[arg(long, value_name = "FILE")]
    probes: Option<PathBuf>,
    /// The probes that miners may see, which makes --probes the hidden ones
    #[arg(long, value_name = "FILE")]
    visible_probes: Option<PathBuf>,
    /// Score on the shard with this 16-byte id
    #[arg(long, value_name = "HEX")]
    shard_id: Option<ShardId>,
    /// Members that a shard takes from each family [default: 256 under v0, 1024 under recall]
    #[arg(long, value_name = "N")]
    shard_size: Option<NonZeroUsize>,
    /// The gain on the whole set that a patch must exceed [default: 0]
    #[arg(long, value_name = "N")]
    threshold_ppm: Option<u32>,
}

impl Scoring {
    pub(crate) fn options(&self, context: &Context) -> Result<ScoringOptions> {
        let mut options = ScoringOptions::new(context.corpus(&self.corpus)?);
        let load = |path: &Option<PathBuf>| {
            let load =
                |path| load_probes(path, Some(&options.corpus), &context.input()).map(Arc::new);
            path.as_ref().map(load).transpose()
        };
        options.visible_probes = load(&self.visible_probes)?;
        options.probes = load(&self.probes)?;
        options.ask_for(self.rules.unwrap_or_default());
        options.threshold_ppm = self.threshold_ppm;
        options.shard_id = self.shard_id;
        options.shard_size = self.shard_size;
        Ok(options)
    }

    /// The scorer for a state, and the state as it is meant under these flags.
    pub(crate) fn load_for(&self, state: State, context: &Context) -> Result<(Scorer, State)> {
        let options = self.options(context)?;
        let state = options.meant(state);
        Ok((Scorer::new(&options.for_state(&state)?)?, state))
    }

    pub(crate) fn load(&self, context: &Context) -> Result<Scorer> {
        Ok(Scorer::new(&self.options(context)?)?)
    }
}
