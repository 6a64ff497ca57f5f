//! Opening an epoch, submitting to it, and exporting a ledger. Sealing, forgetting and the status
//! are methods of [`Ledger`].

use crate::error::invalid;
use crate::{Error, Result, ScoringOptions, write};
use serde::Serialize;
use slotwise_ledger::{Answer, EntryHash, Ledger, Offer, Status, Terms, Unrecorded};
use slotwise_shards::{Address, Secret};
use slotwise_state::{Patch, State, WireError};
use slotwise_text::safe_json;
use slotwise_validator::RulesWanted;
use std::path::Path;

/// Patches in one commit. Other writers wait that long at most.
const GROUP: usize = 64;

/// The terms of an epoch beside its scoring. Anything unset gets its default.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct EpochOptions {
    /// For the first epoch; later ones start from the last one's state.
    pub state: Option<State>,
    /// By default, 32 random bytes.
    pub secret: Option<Secret>,
    /// In a contest, for each miner.
    pub max_submissions: Option<u32>,
}

/// Opens the next epoch of the ledger in a folder, making the ledger if there is none.
pub fn open_epoch(
    folder: &Path,
    scoring: &ScoringOptions,
    options: EpochOptions,
) -> Result<Status> {
    if scoring.shard_id.is_some() {
        return Err(Error::ShardInLedger);
    }
    let last =
        match Ledger::open(folder).and_then(|mut ledger| Ok(ledger.snapshot()?.opening().rules)) {
            Err(slotwise_ledger::Error::NoLedger(_)) => None,
            last => Some(last?),
        };
    // Moving to other rules loses what was mined, so a ledger or a state does so only when asked.
    let rules = match (scoring.wanted(), last) {
        (RulesWanted::Any, Some(last)) => last,
        (RulesWanted::Any, None) => scoring.rules_for(options.state.as_ref()),
        _ => scoring.rules_for(None),
    };
    if rules.is_retired() {
        return Err(slotwise_ledger::Error::RetiredRules(rules).into());
    }
    let probes = scoring.probes_under(rules)?;
    let mut terms = Terms::new(scoring.corpus.clone());
    // Probes made from the records are public; those given only to judge with are not.
    terms.visible_probes = match (&scoring.probes, &scoring.visible_probes) {
        (None, _) => probes.clone(),
        (Some(judging), visible) => {
            if visible.as_ref().is_some_and(|visible| visible.root() == judging.root()) {
                tracing::warn!(
                    "the hidden and the visible probes are the same set, so nothing is hidden"
                );
            }
            visible.clone()
        }
    };
    terms.rules = Some(rules);
    terms.probes = probes;
    terms.threshold_ppm = scoring.threshold_ppm;
    terms.shard_size = scoring.shard_size;
    terms.state = options.state;
    terms.secret = options.secret;
    terms.max_submissions = options.max_submissions;
    let (status, warnings) = Ledger::create(folder)?.open_epoch(&terms)?;
    for warning in warnings.iter() {
        tracing::warn!("{warning}");
    }
    Ok(status)
}

/// The status of an epoch, or with `None` of the live one.
pub fn epoch_status(ledger: &mut Ledger, epoch: Option<u64>) -> Result<Status> {
    let last = ledger.snapshot()?.opening().epoch;
    let asked = epoch.unwrap_or(last);
    Ok(ledger.status_of(asked)?.ok_or(slotwise_ledger::Error::NoEpoch { asked, last })?)
}

/// What became of one submission.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Submitted {
    pub accepted: bool,
    /// A gate's code, or why it was not recorded.
    pub code: Option<&'static str>,
    /// `None` if it was not recorded.
    pub entry_hash: Option<EntryHash>,
    /// Whether these bytes had been judged before.
    pub repeated: bool,
    /// Why it was refused, for people.
    #[serde(skip)]
    pub cause: String,
}

impl Submitted {
    fn unrecorded(code: &'static str, cause: String) -> Self {
        Self { accepted: false, code: Some(code), entry_hash: None, repeated: false, cause }
    }

    fn of(ruling: std::result::Result<Answer, Unrecorded>) -> Self {
        let Answer { code, objection, receipt, repeated, .. } = match ruling {
            Ok(answer) => answer,
            Err(why) => return Self::unrecorded(why.code(), why.cause().to_owned()),
        };
        Self {
            accepted: code.is_none(),
            code: code.map(|code| code.as_str()),
            entry_hash: Some(receipt.hash),
            repeated,
            cause: objection.map_or_else(
                || code.map_or("", |code| code.cause()).to_owned(),
                |why| why.to_string(),
            ),
        }
    }
}

/// Judges and records patches in order. Each item is one durable commit, made when it is asked for.
/// With `rebase`, each patch is first aimed at the live root, or in a contest at the miner's candidate.
pub fn submit<'a>(
    ledger: &'a mut Ledger,
    miner: Address,
    patches: &'a [std::result::Result<Patch, WireError>],
    rebase: bool,
) -> impl Iterator<Item = Result<Vec<Submitted>>> + 'a {
    patches.chunks(GROUP).map(move |group| {
        let decoded =
            Vec::from_iter(group.iter().flatten().map(|patch| Offer::new(miner, patch.clone())));
        let mut answers = ledger.take(decoded, rebase, None)?.into_iter();
        let each = group.iter().filter_map(|patch| match patch {
            Err(error) => Some(Submitted::unrecorded(error.code().as_str(), error.to_string())),
            Ok(_) => answers.next().map(Submitted::of),
        });
        Ok(each.collect())
    })
}

/// What an export holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Exported {
    pub entries: usize,
    pub head: Option<EntryHash>,
}

/// Writes every entry as JSON Lines, for an audit.
pub fn export_ledger(ledger: &mut Ledger, path: &Path) -> Result<Exported> {
    if !ledger.snapshot()?.is_sealed() {
        tracing::warn!(
            "the last epoch is open, so its outcomes are withheld and cannot be scored yet"
        );
    }
    let entries = ledger.export()?;
    write::stream(path, |out| {
        entries
            .iter()
            .try_for_each(|entry| writeln!(out, "{}", safe_json(serde_json::to_string(entry)?)))
    })?;
    Ok(Exported { entries: entries.len(), head: entries.last().map(|entry| entry.hash) })
}

/// The files that were written for an epoch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct EpochData {
    pub epoch: u64,
    pub files: Vec<&'static str>,
}

/// Writes what an audit of an epoch needs: `memories.jsonl`, and any `visible.jsonl` and
/// `hidden.jsonl`. The hidden probes are left out until the seal.
pub fn export_epoch_data(
    ledger: &mut Ledger,
    epoch: Option<u64>,
    folder: &Path,
) -> Result<EpochData> {
    let Status { epoch, sealed, .. } = epoch_status(ledger, epoch)?;
    let opening = ledger
        .opening_of(epoch)?
        .ok_or_else(|| invalid(format!("epoch {epoch} has no opening")))?;
    let hidden = opening.probe_root.filter(|_| opening.has_hidden_probes());
    if hidden.is_some() && !sealed {
        tracing::warn!("epoch {epoch} is open, so its hidden probes are left out");
    }
    let hidden = hidden.filter(|_| sealed).map(|root| ledger.probes(root)).transpose()?;
    let corpus = ledger.corpus(&opening)?;
    let forgotten = ledger.snapshot()?.forgotten().keys();
    if let count @ 1.. = forgotten.filter(|id| corpus.find(id).is_some()).count() {
        tracing::warn!(
            "the corpus of epoch {epoch} holds {count} memories that have since been forgotten; an audit needs them, so give it only to those who may read them"
        );
    }
    let texts = [
        ("memories.jsonl", Some(corpus.to_json_lines())),
        ("visible.jsonl", opening.visible_probes().map(str::to_owned)),
        ("hidden.jsonl", hidden.map(|probes| probes.to_json_lines())),
    ];
    let files = Vec::from_iter(
        texts.iter().filter_map(|(name, text)| Some((*name, text.as_ref()?.as_bytes()))),
    );
    write::write_folder(folder, &files)?;
    Ok(EpochData { epoch, files: files.iter().map(|file| file.0).collect() })
}
