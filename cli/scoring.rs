//! The flags that say how states are scored.

use crate::context::{Context, warn};
use anyhow::{Context as _, Result, ensure};
use slotwise_corpus::{Corpus, Memory, Probes};
use slotwise_ledger::Terms;
use slotwise_shards::{Shard, ShardId};
use slotwise_validator::{Draw, Rules, Validator};
use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(clap::Args)]
#[command(next_help_heading = "Scoring")]
pub(crate) struct Scoring {
    /// A file or folder of records; repeat it for more
    #[arg(long, required = true, value_name = "PATH")]
    corpus: Vec<PathBuf>,
    /// v0, recall or recall-v1 [default: v0 for V0 records with no probes, else recall]
    #[arg(long)]
    rules: Option<Rules>,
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

/// What the flags name, read but not yet indexed.
struct Data {
    rules: Rules,
    corpus: Arc<Corpus>,
    /// Under `recall`: the probes that judge, and the visible ones if they were named.
    probes: Option<(Arc<Probes>, Option<Arc<Probes>>)>,
}

impl Scoring {
    fn data(&self, context: &Context) -> Result<Data> {
        let corpus = Arc::new(context.corpus(&self.corpus)?);
        let has_probes = self.probes.is_some() || self.visible_probes.is_some();
        let is_v0 = corpus.v0_root().is_some() && !has_probes;
        let rules = self.rules.unwrap_or(if is_v0 { Rules::V0 } else { Rules::RecallV1 });
        if rules == Rules::V0 {
            ensure!(!has_probes, "the v0 rules use no probes; drop them, or use --rules recall");
            return Ok(Data { rules, corpus, probes: None });
        }
        let load = |path: &PathBuf| -> Result<Arc<Probes>> {
            let probes = Probes::load(&path.into(), &context.input())?;
            ensure!(!probes.as_slice().is_empty(), "{}: the file holds no probes", path.display());
            probes.check(&corpus).with_context(|| path.display().to_string())?;
            let scopes: HashSet<&str> = corpus.memories().iter().map(Memory::scope).collect();
            if let Some(lost) =
                probes.as_slice().iter().find(|probe| !scopes.contains(probe.scope()))
            {
                warn(&format!(
                    "{}: no memory has the scope {:?} of probe {:?}",
                    path.display(),
                    lost.scope(),
                    lost.id()
                ));
            }
            Ok(probes.into())
        };
        let visible = self.visible_probes.as_ref().map(load).transpose()?;
        let judged = match (&self.probes, &visible) {
            (Some(path), _) => load(path)?,
            (None, Some(visible)) => visible.clone(),
            (None, None) => Probes::from_records(&corpus)?.into(),
        };
        ensure!(
            !judged.as_slice().is_empty(),
            "no record has a query to score on; give --probes FILE"
        );
        Ok(Data { rules, corpus, probes: Some((judged, visible)) })
    }

    pub(crate) fn terms(&self, context: &Context) -> Result<Terms> {
        ensure!(
            self.shard_id.is_none(),
            "a ledger derives each submission's shard; drop --shard-id"
        );
        let Data { corpus, probes, .. } = self.data(context)?;
        let mut terms = Terms::new(corpus);
        if let Some((judged, visible)) = probes {
            if self.probes.is_some()
                && visible.as_ref().is_some_and(|visible| visible.root() == judged.root())
            {
                warn("--probes and --visible-probes are the same set, so nothing is hidden");
            }
            // Probes made from the records are public; a file given only as --probes is not.
            terms.visible_probes =
                visible.or_else(|| self.probes.is_none().then(|| judged.clone()));
            terms.probes = Some(judged);
        }
        (terms.threshold_ppm, terms.shard_size) = (self.threshold_ppm, self.shard_size);
        Ok(terms)
    }

    pub(crate) fn load(&self, context: &Context) -> Result<Bench> {
        self.load_with_threshold(context, 0)
    }

    pub(crate) fn load_with_threshold(&self, context: &Context, default: u32) -> Result<Bench> {
        ensure!(
            self.shard_id.is_some() || self.shard_size.is_none(),
            "--shard-size needs --shard-id"
        );
        let Data { rules, corpus, probes } = self.data(context)?;
        let validator = match probes {
            None => Validator::v0(corpus)?,
            Some((judged, visible)) => Validator::recall(corpus, judged, visible)?,
        };
        let size = self.shard_size.unwrap_or(rules.default_shard_size());
        let validator = validator.with_threshold(self.threshold_ppm.unwrap_or(default));
        Ok(Bench::new(validator, self.shard_id.map(|id| Shard::new(id, size))))
    }
}
