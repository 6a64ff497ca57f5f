//! Checks a history from nothing but its entries and its data, scoring everything again.

use crate::arbiter::{Arbiter, EpochData};
use crate::epoch_state::{EpochState, require};
use crate::error::invalid;
use crate::links::{Checked, Links, check, check_miners, same};
use crate::{Entry, EntryHash, Error, Event, Exposure, Result, Seal};
use rayon::prelude::*;
use serde::Serialize;
use slotwise_corpus::{ContentRoot, Corpus, Probe, Probes, strict_json};
use slotwise_shards::{Address, Secret};
use slotwise_state::StateRoot;
use slotwise_validator::Draw;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Entries whose shards are drawn together, in parallel.
const BATCH: usize = 256;

/// Where an audit finds each epoch's data. An epoch leaves out the memories that were `forgotten`
/// before it opened, so its operator's files may have them still.
pub trait Evidence {
    /// The corpus with this content root.
    fn corpus(&self, root: ContentRoot, forgotten: &BTreeSet<&str>) -> Result<Arc<Corpus>>;

    /// The hidden probes with this root.
    fn probes(&self, root: ContentRoot, forgotten: &BTreeSet<&str>) -> Result<Arc<Probes>>;
}

/// The first entry that is wrong.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// Its place, from 0. If the history stops too soon, the place after its end.
    pub entry: usize,
    pub reason: String,
}

/// What an audit found. With a fault, the counts and the root are those before it.
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub struct Audit {
    pub ok: bool,
    pub root: Option<StateRoot>,
    pub head: Option<EntryHash>,
    /// The last key, if it was changed.
    pub signer: Option<Address>,
    pub entries: usize,
    /// Submissions that were scored again.
    pub scored: usize,
    /// Submissions of an open epoch, whose outcomes are withheld. Only their chain was checked.
    pub unscored: usize,
    /// Submissions that their miners signed. Nothing shows who sent the others.
    pub signed: usize,
    #[serde(flatten)]
    pub fault: Option<Fault>,
}

/// What an auditor insists on.
#[derive(Debug, Clone, Copy, Default)]
pub struct Demands {
    /// An entry hash that the history must hold.
    pub head: Option<EntryHash>,
    /// The address that must have signed it.
    pub signer: Option<Address>,
    /// The one epoch to score, if not all.
    pub epoch: Option<u64>,
}

/// Audits an export: JSON Lines, an entry a line.
pub fn audit_export(export: &str, evidence: &dyn Evidence, demands: Demands) -> Result<Audit> {
    let lines: Vec<(usize, &str)> =
        (1..).zip(export.lines()).filter(|line| !line.1.trim().is_empty()).collect();
    let parsed = lines.par_iter().map(|(number, line)| match strict_json(line) {
        Ok(value) => Ok(check(&value)),
        Err(error) => Err(invalid(format!("line {number}: not an entry, or cut off: {error}"))),
    });
    let checked: Vec<Checked> = parsed.collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
    let has_entries = lines.iter().any(|(_, line)| line.contains("\"outcome_hash\""));
    if !has_entries {
        return Err(invalid("this is not the output of `epoch export`"));
    }
    run(checked, evidence, None, demands)
}

enum Stop {
    Fault(String),
    Error(Error),
}

impl From<String> for Stop {
    fn from(fault: String) -> Self {
        Self::Fault(fault)
    }
}

struct Auditor<'a> {
    entries: &'a [Checked],
    evidence: &'a dyn Evidence,
    /// Of other epochs, only the chain is checked.
    only: Option<u64>,
    /// That of the epoch with no seal, which only its validator has.
    live_secret: Option<Secret>,
    /// `None` while the epoch's secret is unknown.
    validator: Option<Arbiter>,
    /// With the hidden probes of the epochs that are scored.
    exposure: Exposure,
    /// Whether the open epoch has shown an outcome that could not be checked.
    owes_a_seal: bool,
    /// Whether an epoch that is not scored has withheld an outcome, which only the last one may.
    has_withheld: bool,
    report: Audit,
}

pub(crate) fn run(
    mut entries: Vec<Checked>,
    evidence: &dyn Evidence,
    live_secret: Option<Secret>,
    Demands { head, signer, epoch }: Demands,
) -> Result<Audit> {
    if entries.is_empty() {
        return Err(invalid("there are no entries"));
    }
    check_miners(&mut entries, None);
    let entries = &entries[..];
    let report = Audit::default();
    let mut auditor = Auditor {
        entries,
        evidence,
        only: epoch,
        live_secret,
        validator: None,
        exposure: Exposure::default(),
        owes_a_seal: false,
        has_withheld: false,
        report,
    };
    let holds_head =
        head.is_none_or(|head| entries.iter().flatten().any(|(entry, _)| entry.hash == head));
    // A later key vouches for all that came before it.
    let takes_over = |(entry, _): &(Entry, Address)| matches!(entry.event, Event::Rekey(to) if Some(to.signer) == signer);
    let mut links = Links::signed_by(signer.filter(|_| !entries.iter().flatten().any(takes_over)));
    let outcome = auditor.walk(&mut links).and_then(|()| {
        require(!auditor.owes_a_seal, "the seal is missing: outcomes are exported only after it")?;
        Ok(require(
            holds_head,
            "the history does not reach the given head: its end was cut off or replaced",
        )?)
    });
    let fault = match outcome {
        Ok(()) => None,
        Err(Stop::Fault(reason)) => Some(Fault { entry: auditor.report.entries, reason }),
        Err(Stop::Error(error)) => return Err(error),
    };
    let last = links.live.map_or(0, |live| live.opening.epoch);
    if let Some(asked) = epoch.filter(|epoch| fault.is_none() && !(1..=last).contains(epoch)) {
        return Err(Error::NoEpoch { asked, last });
    }
    Ok(Audit { ok: fault.is_none(), fault, signer: links.signer, ..auditor.report })
}

impl Auditor<'_> {
    fn walk(&mut self, links: &mut Links) -> std::result::Result<(), Stop> {
        while let rest @ [_, ..] = &self.entries[self.report.entries..] {
            // Up to the next entry that is not a submission, the validator stays the same.
            let outcomes = rest
                .iter()
                .take(BATCH)
                .map_while(|checked| checked.as_ref().ok()?.0.outcome.as_ref());
            let shards = Vec::from_iter(outcomes.map(|outcome| outcome.shard_id));
            let draws: Vec<Draw> = self.validator.as_ref().map_or_else(Vec::new, |r| {
                shards.par_iter().filter_map(|&id| r.draw(id)).collect()
            });
            for (at, checked) in rest.iter().enumerate().take(shards.len().max(1)) {
                self.step(links, checked.as_ref().map_err(String::clone)?, draws.get(at))?;
                self.report.entries += 1;
            }
        }
        Ok(())
    }

    fn step(
        &mut self,
        links: &mut Links,
        checked @ (entry, _): &(Entry, Address),
        draw: Option<&Draw>,
    ) -> std::result::Result<(), Stop> {
        links.add(checked, |live| self.judge(live, entry, draw))?;
        if let (Event::Open(opening), Some(live)) = (&entry.event, &links.live) {
            self.validator = None;
            if self.scores(opening.epoch) {
                self.validator = self.appoint(live)?;
            }
            let judging =
                self.validator.as_ref().and_then(|arbiter| arbiter.data().probes.as_deref());
            self.exposure.note(opening, judging).map_err(|error| error.to_string())?;
        }
        self.report.root = links.live.as_ref().map(|live| live.state.root());
        self.report.head = Some(entry.hash);
        self.report.signed +=
            usize::from(matches!(&entry.event, Event::Submit(sent) if sent.signature.is_some()));
        Ok(())
    }

    fn scores(&self, epoch: u64) -> bool {
        self.only.is_none_or(|only| only == epoch)
    }

    /// A wrong or damaged reveal leaves the epoch unscored, so that the fault is found at the seal.
    fn appoint(&self, live: &EpochState) -> std::result::Result<Option<Arbiter>, Stop> {
        let opening = &live.opening;
        let forgotten = live.forgotten_ids();
        let evidence = self.evidence;
        let revealed = self.entries[self.report.entries..].iter().flatten().find_map(
            |(entry, _)| match &entry.event {
                Event::Seal(seal) if seal.epoch == opening.epoch => {
                    Some(Secret::new(*seal.secret.as_bytes()))
                }
                _ => None,
            },
        );
        let secret = revealed.or_else(|| self.live_secret.clone());
        let Some(secret) = secret.filter(|secret| secret.commitment() == opening.commitment) else {
            return Ok(None);
        };
        let corpus = evidence.corpus(opening.content_root, &forgotten).map_err(Stop::Error)?;
        let probes = opening.probe_root.map(|root| match opening.visible_probes() {
            Some(visible) if !opening.has_hidden_probes() => Ok(Probes::parse(visible)?.into()),
            _ => evidence.probes(root, &forgotten),
        });
        let data =
            EpochData::new(opening, corpus, probes.transpose().map_err(Stop::Error)?, secret);
        let arbiter = data.and_then(|data| Arbiter::new(opening, data, &forgotten));
        Ok(Some(arbiter.map_err(|error| error.to_string())?))
    }

    fn judge(
        &mut self,
        live: &EpochState,
        entry: &Entry,
        draw: Option<&Draw>,
    ) -> std::result::Result<(), String> {
        if !self.scores(live.opening.epoch) {
            self.has_withheld |= matches!(entry.event, Event::Submit(_)) && entry.outcome.is_none();
            let is_sealed = matches!(entry.event, Event::Seal(_));
            return require(
                !(is_sealed && self.has_withheld),
                "an outcome of its epoch is withheld",
            );
        }
        match (&entry.event, &mut self.validator) {
            (Event::Submit(recorded), Some(validator)) => {
                let outcome =
                    entry.outcome.as_ref().ok_or("its outcome is withheld after the seal")?;
                require(
                    outcome.shard_id == validator.data().shard_id(live, recorded.miner),
                    "its shard does not follow from the secret",
                )?;
                let patch = entry.patch().ok_or("its wire is bad")?;
                let expected = validator.judge(live, recorded.miner, &patch, draw);
                let mut expected = expected.map_err(|error| error.to_string())?;
                expected.submission.signature = recorded.signature;
                expected.submission.open = recorded.open && live.contest.is_some();
                // Format 1 withheld no wire.
                if recorded.withheld.is_some() && !expected.applies() {
                    expected.withhold(&patch);
                }
                same(outcome, &expected.outcome).and(same(recorded, &expected.submission))?;
                self.report.scored += 1;
            }
            (Event::Submit(_), None) => {
                self.owes_a_seal |= entry.outcome.is_some();
                self.report.unscored += 1;
            }
            (Event::Seal(recorded), Some(validator)) => {
                // Without the earlier epochs' hidden probes, the seal's word is taken for those.
                let listed = recorded.contest.iter().flat_map(|results| &results.used_probes);
                let listed = BTreeSet::from_iter(
                    listed.filter(|_| self.only.is_some_and(|only| only > 1)).map(String::as_str),
                );
                let is_used = |probe: &Probe| {
                    listed.contains(probe.id()) || self.exposure.is_used(probe, recorded.epoch)
                };
                same_seal(
                    recorded,
                    &validator.seal(live, &is_used).map_err(|error| error.to_string())?,
                )?;
            }
            (Event::Seal(_), None) => {
                return Err("its secret is not the one that was committed".into());
            }
            _ => {}
        }
        Ok(())
    }
}

/// Names the innermost field that differs, since a contest's results are long.
fn same_seal(recorded: &Seal, expected: &Seal) -> std::result::Result<(), String> {
    if let Some((recorded, expected)) = recorded.contest.as_ref().zip(expected.contest.as_ref()) {
        for (recorded, expected) in recorded.candidates.iter().zip(&expected.candidates) {
            same(recorded, expected).map_err(|fault| format!("of {}, {fault}", expected.miner))?;
        }
        same(recorded, expected)?;
    }
    same(recorded, expected)
}
