//! A ledger on disk. Any number of processes may use it; each catches up before it writes.

mod backup;
mod doubts;
mod indexing;
mod opening;
mod orders;
mod past;
mod signing_keys;
mod statement;
mod submitting;

pub use backup::Backup;
pub use orders::{Reverted, Target};
pub use statement::{Earning, Statement};
pub use submitting::Answer;

use crate::arbiter::{Arbiter, EpochData};
use crate::audit::{self, Audit, Demands, Evidence};
use crate::database::Database;
use crate::epoch_state::EpochState;
use crate::error::invalid;
use crate::files::Files;
use crate::links::check_lines;
use crate::{
    Entry, EntryHash, Error, Event, Exposure, Fault, History, Opening, Outcome, Result, SigningKey,
    Snapshot, Status,
};
use slotwise_corpus::{ContentRoot, Corpus, Input, Probes, Trust, Withheld};
use slotwise_shards::{Address, Secret, ShardId};
use slotwise_state::Code;
use slotwise_validator::Validator;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::TryLockError;
use std::path::Path;
use std::sync::Arc;

const FOLLOWED_AT_ONCE: u64 = 512;

/// A folder that holds a chain of signed entries, and what is needed to add to it.
pub struct Ledger {
    files: Files,
    database: Database,
    /// Each is read when it is first needed.
    live: Option<EpochState>,
    key: Option<SigningKey>,
    validator: Option<Arbiter>,
    exposure: Exposure,
}

fn unlimited() -> Input {
    Input::default().max_bytes(u64::MAX)
}

fn damaged(entry: &Entry) -> impl FnOnce(String) -> Error {
    |fault| Error::Damaged(format!("entry {}: {fault}", entry.index))
}

impl Ledger {
    /// Opens a ledger that exists.
    pub fn open(folder: &Path) -> Result<Self> {
        let files = Files(folder.to_owned());
        let database =
            files.database().is_file().then(|| Database::open(&files.database())).transpose()?;
        match database {
            Some(database) if database.format()? > 0 => Ok(Self {
                files,
                database,
                live: None,
                key: None,
                validator: None,
                exposure: Exposure::default(),
            }),
            _ => Err(Error::NoLedger(folder.to_owned())),
        }
    }

    /// Opens a ledger, making an empty one if there is none.
    pub fn create(folder: &Path) -> Result<Self> {
        let files = Files(folder.to_owned());
        files.create()?;
        Database::open(&files.database())?.create_table()?;
        Self::open(folder)
    }

    /// Whether this path is one of a ledger's own files, which nothing else may write.
    pub fn owns(path: &Path) -> bool {
        Files(path.with_file_name("")).owns(path)
    }

    fn read_last_epoch(&self) -> Result<Option<EpochState>> {
        let Some(first) = self.database.places("open")?.pop() else { return Ok(None) };
        let forgotten = self.database.entries(Some("forget"), 0, first)?;
        let forgotten = forgotten.into_iter().filter_map(|entry| match entry.event {
            Event::Forget(order) => Some((order.id.clone(), order)),
            _ => None,
        });
        let entry = self.database.entry(first)?;
        let mut live = EpochState::open(&entry, forgotten.collect()).map_err(damaged(&entry))?;
        self.catch_up(&mut live)?;
        Ok(Some(live))
    }

    fn catch_up(&self, live: &mut EpochState) -> Result<()> {
        self.database
            .each(live.next_index, u64::MAX, |entry| live.record(&entry).map_err(damaged(&entry)))
    }

    /// The last epoch, up to date. It is taken out, so that after a failure it is read afresh.
    fn take_last_epoch(&mut self) -> Result<Option<EpochState>> {
        let Some(mut live) = self.live.take() else { return self.read_last_epoch() };
        self.catch_up(&mut live)?;
        Ok(Some(live))
    }

    fn take_live_epoch(&mut self) -> Result<EpochState> {
        self.take_last_epoch()?.ok_or_else(|| Error::NoLedger(self.files.0.clone()))
    }

    /// The live epoch, with whatever other processes have added.
    pub fn snapshot(&mut self) -> Result<Snapshot<'_>> {
        let live = self.take_live_epoch()?;
        Ok(Snapshot(self.live.insert(live)))
    }

    /// The first entry's hash, which names the ledger.
    pub fn id(&self) -> Result<EntryHash> {
        self.database
            .entries(None, 0, 1)?
            .first()
            .map(|entry| entry.hash)
            .ok_or_else(|| Error::NoLedger(self.files.0.clone()))
    }

    /// The live epoch's corpus as JSON Lines, unchecked, with each forgotten record as its leaf alone.
    pub fn corpus_lines(&mut self) -> Result<String> {
        let live = self.take_live_epoch()?;
        let live = self.live.insert(live);
        let root = live.opening.content_root;
        let mut stubs = HashMap::new();
        for id in live.forgotten.keys() {
            stubs.extend(self.files.line_of(root, id)?.map(|line| {
                let stub = Withheld::line(id, &line);
                (line, stub)
            }));
        }
        let lines = self.files.assemble(root)?.0;
        Ok(lines
            .lines()
            .flat_map(|line| [stubs.get(line).map_or(line, String::as_str), "\n"])
            .collect())
    }

    /// The probes with this root.
    pub fn probes(&self, root: ContentRoot) -> Result<Arc<Probes>> {
        Ok(Probes::load(&self.files.data(root).into(), &unlimited())?.into())
    }

    /// An epoch's corpus.
    pub fn corpus(&self, opening: &Opening) -> Result<Arc<Corpus>> {
        let corpus = Evidence::corpus(self, opening.content_root, &BTreeSet::new())?;
        let intact = corpus.content_root() == opening.content_root;
        intact.then_some(corpus).ok_or_else(|| {
            Error::Damaged(format!("its copy of the corpus {} has changed", opening.content_root))
        })
    }

    fn secret(&self, opening: &Opening) -> Result<Secret> {
        let path = self.files.secret(opening.epoch);
        let secret = Some(Secret::new(self.files.read_secret(&path)?))
            .filter(|s| s.commitment() == opening.commitment);
        secret.ok_or_else(|| {
            Error::Damaged(format!("{} is not the secret that was committed", path.display()))
        })
    }

    fn secret_of(&self, live: &EpochState) -> Result<Secret> {
        let revealed = live.seal.as_ref().map(|seal| Secret::new(*seal.secret.as_bytes()));
        revealed.map_or_else(|| self.secret(&live.opening), Ok)
    }

    fn take_validator(&mut self, live: &EpochState) -> Result<Arbiter> {
        let opening = &live.opening;
        if let Some(validator) =
            self.validator.take().filter(|validator| validator.data().epoch == opening.epoch)
        {
            return Ok(validator);
        }
        let secret = self.secret_of(live)?;
        let probes = opening.probe_root.map(|root| self.probes(root)).transpose()?;
        let data = EpochData::new(opening, self.corpus_to_judge_on(opening)?, probes, secret)?;
        Arbiter::new(opening, data, &live.forgotten_ids())
    }

    /// Looks at the live epoch with its validator.
    fn consult<T>(&mut self, look: impl FnOnce(&EpochState, &mut Arbiter) -> T) -> Result<T> {
        let live = self.take_live_epoch()?;
        let validator = self.take_validator(&live)?;
        Ok(look(self.live.insert(live), self.validator.insert(validator)))
    }

    /// The live epoch, and the shard that would judge this miner's next submission.
    pub fn challenge<T>(
        &mut self,
        miner: Address,
        look: impl FnOnce(Snapshot, ShardId) -> T,
    ) -> Result<T> {
        let live = self.take_live_epoch()?;
        let secret = self.secret_of(&live);
        let live = self.live.insert(live);
        Ok(look(
            Snapshot(live),
            secret?.shard_id(miner, live.opening.epoch, live.solve_index(miner), live.state.root()),
        ))
    }

    /// Does now what the first submission would have to wait for.
    pub fn warm_up(&mut self) -> Result<()> {
        self.consult(|_, _| ())?;
        self.database.prepare_to_write()
    }

    /// Another handle on the same ledger, for another thread.
    pub fn reopen(&self) -> Result<Self> {
        Self::open(&self.files.0)
    }

    /// The live epoch's validators: of what is public; and once it is sealed, of the hidden probes
    /// that chose and of those set aside.
    pub fn panels(&mut self) -> Result<[Option<Validator>; 3]> {
        self.consult(|live, arbiter| arbiter.panels(live))?
    }

    /// The questions of every epoch, brought up to date at the cost of the epochs not yet seen.
    pub fn exposure(&mut self) -> Result<&Exposure> {
        while let Some(opening) = self.opening_of(self.exposure.epochs as u64 + 1)? {
            // A lost copy of old probes must not keep the next epoch from opening.
            let judging = opening.probe_root.and_then(|root| self.probes(root).ok());
            self.exposure.note(&opening, judging.as_deref())?;
        }
        Ok(&self.exposure)
    }

    /// Does some work under the write lock, and makes all of it durable or none.
    fn transact<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<(EpochState, T)>,
    ) -> Result<T> {
        self.database.begin()?;
        let done =
            work(self).and_then(|done| self.database.commit(done.0.next_index).map(|()| done));
        let (live, result) = done.inspect_err(|_| self.database.roll_back())?;
        self.live = Some(live);
        Ok(result)
    }

    fn append(
        &mut self,
        live: &mut EpochState,
        event: Event,
        outcome: Option<Outcome>,
    ) -> Result<Entry> {
        let key = self.key_of(live.signer)?;
        let entry = Entry::signed(key, live.next_index, live.head, event, outcome);
        live.record(&entry).map_err(damaged(&entry))?;
        self.database.append(&entry)?;
        Ok(entry)
    }

    /// Ends the epoch, reveals its secret, and decides a contest. Sealing again changes nothing.
    pub fn seal(&mut self) -> Result<Status> {
        self.consult(|_, _| ())?;
        self.transact(|ledger| {
            let mut live = ledger.take_live_epoch()?;
            if live.seal.is_none() {
                let mut arbiter = ledger.take_validator(&live)?;
                let exposure = ledger.exposure()?;
                let seal =
                    arbiter.seal(&live, &|probe| exposure.is_used(probe, live.opening.epoch))?;
                ledger.append(&mut live, Event::Seal(seal), None)?;
            }
            let status = live.status();
            Ok((live, status))
        })
    }

    /// Every entry. Those of an epoch that is still open come without their outcomes.
    pub fn export(&self) -> Result<Vec<Entry>> {
        let mut entries = self.database.entries(None, 0, u64::MAX)?;
        let open =
            entries.iter_mut().rev().take_while(|entry| !matches!(entry.event, Event::Seal(_)));
        for entry in open {
            entry.outcome = None;
        }
        Ok(entries)
    }

    /// How many of the open epoch's or the last epoch's submissions met each refusal.
    pub fn refusals(&mut self) -> Result<BTreeMap<Code, usize>> {
        let live = self.take_live_epoch()?;
        let live = self.live.insert(live);
        let first = live.seen.values().copied().min().unwrap_or(live.next_index);
        let mut counts = BTreeMap::new();
        for entry in self.database.entries(None, first, live.next_index)? {
            if let Some(code) = entry.outcome.and_then(|outcome| outcome.code) {
                *counts.entry(live.public_code(code)).or_default() += 1;
            }
        }
        Ok(counts)
    }

    /// Audits the ledger from its own copies of the data, the open epoch included.
    pub fn audit(&self, head: Option<EntryHash>, signer: Option<Address>) -> Result<Audit> {
        self.audit_with(Demands { head, signer, epoch: None })
    }

    /// As [`Ledger::audit`], but scores one epoch alone, and needs only its data.
    pub fn audit_epoch(
        &self,
        epoch: u64,
        head: Option<EntryHash>,
        signer: Option<Address>,
    ) -> Result<Audit> {
        self.audit_with(Demands { head, signer, epoch: Some(epoch) })
    }

    fn audit_with(&self, demands: Demands) -> Result<Audit> {
        let lines = self.database.lines(0, u64::MAX)?;
        // Another epoch may have opened since. A damaged entry is for the audit to report, so here
        // it only means no secret.
        let opened = self.database.places("open").unwrap_or_default();
        let last = opened.partition_point(|&place| place < lines.len() as u64) as u64;
        let live_secret =
            self.opening_of(last).ok().flatten().and_then(|opening| self.secret(&opening).ok());
        audit::run(check_lines(&lines), self, live_secret, demands)
    }

    /// Checks only the chain and the signatures, which needs no scoring.
    pub fn check_chain(&self) -> Result<Option<Fault>> {
        let mut history = History::default();
        self.follow(&mut history)?;
        let empty = || Fault { entry: 0, reason: "there are no entries".into() };
        Ok(history.fault.or_else(|| (history.read == 0).then(empty)))
    }

    /// Brings a history up to date, at the cost of the entries that it has not yet seen.
    pub fn follow(&self, history: &mut History) -> Result<()> {
        loop {
            match self.database.lines(history.read, history.read + FOLLOWED_AT_ONCE)? {
                none if none.is_empty() => return Ok(()),
                lines => history.extend(&lines),
            }
        }
    }

    /// Claims the right to serve this ledger, for as long as the file is held.
    pub fn lock_for_serving(&self) -> Result<std::fs::File> {
        let path = self.files.0.join("serve.lock");
        let file = self.files.touch(&path)?;
        match file.try_lock() {
            Ok(()) => Ok(file),
            Err(TryLockError::WouldBlock) => Err(invalid(format!(
                "{} is already served by another process",
                self.files.0.display()
            ))),
            Err(TryLockError::Error(cause)) => Err(Error::File { path, cause }),
        }
    }
}

impl Evidence for Ledger {
    fn corpus(&self, root: ContentRoot, _: &BTreeSet<&str>) -> Result<Arc<Corpus>> {
        Ok(Corpus::load(&[self.files.source(root)?], &unlimited().trusting(Trust::None))?.into())
    }

    fn probes(&self, root: ContentRoot, _: &BTreeSet<&str>) -> Result<Arc<Probes>> {
        self.probes(root)
    }
}
