//! Everything that is known about one memory.

use crate::{Error, Index, Result};
use serde::Serialize;
use serde_json::Value;
use slotwise_corpus::{Authority, ContentRoot, RecordProof, Scheme};
use slotwise_ledger::{Entry, Event, Forgetting, Ledger};
use slotwise_reader::Bound;
use slotwise_reader::RankerSpec;
use slotwise_reader::v1::{Effects, ONE};
use slotwise_reader::{Library, Status};
use slotwise_shards::Address;
use slotwise_state::{
    Checksum, Key, KeyId, MemoryId, MemorySlot, PatchHash, Relation, StateRoot, Words,
};
use std::sync::PoisonError;
use std::time::SystemTime;

/// A patch that changed what the index says about a memory.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Touch {
    /// The ledger's epoch, and the entry in it.
    pub epoch: u64,
    pub entry: u64,
    pub miner: Address,
    pub patch_hash: PatchHash,
    pub learned: Vec<String>,
    pub unlearned: Vec<String>,
    /// The entry that took it out again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reverted_by: Option<u64>,
}

/// A memory's case file. For one that is forgotten or revoked, nothing that holds its text is given.
#[derive(Debug, Clone, PartialEq, Default, Serialize)]
#[non_exhaustive]
pub struct CaseFile {
    pub id: String,
    /// `current`, `stale`, `revoked` or `forgotten`.
    pub status: &'static str,
    pub text: Option<String>,
    /// Whether the checksum in its own slot is that of its text, if it has a slot.
    pub checksum_holds: Option<bool>,
    pub authority: Option<Authority>,
    pub source: Option<String>,
    pub scope: Option<String>,
    /// When it was admitted, in the memories' epochs.
    pub epoch: Option<u64>,
    /// The first of the ledger's epochs whose corpus held it.
    pub admitted_in_ledger_epoch: Option<u64>,
    /// What the state says about it now.
    pub index: Vec<String>,
    pub supersedes: Vec<String>,
    pub superseded_by: Vec<String>,
    pub patches: Vec<Touch>,
    pub forgotten: Option<Forgetting>,
    pub state_root: StateRoot,
    pub content_root: ContentRoot,
    /// Against the content root. A reader that is kept from other scopes gets none.
    pub proof: Option<RecordProof>,
    /// Whether the ledger's hashes and signatures hold, if there is a ledger.
    pub chain_holds: Option<bool>,
}

/// What these words say about one memory. Other memories appear only by id.
fn facts(library: &Library, words: &Words, number: usize) -> Vec<String> {
    if let Some(spec) = RankerSpec::named_by(words)
        && let Ok(index) = library.rank_index()
    {
        return crate::ranker::facts(spec, index, words, number);
    }
    let effects = Effects::new(library, words);
    let id = |number: usize| library.in_place().id(number);
    let mut facts = Vec::new();
    if let Some(mark) = effects.mark(number) {
        facts.push(format!(
            "{} slot {}",
            if mark.cell == 0 { "has" } else { "is a member of" },
            mark.slot
        ));
        facts.extend(mark.stale.then(|| "is marked stale".to_owned()));
        facts.extend((mark.weight != ONE).then(|| format!("has weight {}/{ONE}", mark.weight)));
        facts.extend((mark.expiry != 0).then(|| format!("expires after epoch {}", mark.expiry)));
    }
    let own = MemoryId::of(id(number));
    for fault in effects
        .unsound
        .iter()
        .filter(|fault| fault.region == slotwise_state::Region::Slots && fault.cell == 0)
    {
        facts.extend(
            (words.entry::<MemorySlot>(fault.entry).id == own)
                .then(|| format!("is named by slot {}, which {}", fault.entry, fault.cause)),
        );
    }
    facts.extend(effects.revoked.contains(&number).then(|| "is revoked".to_owned()));
    for span in effects.spans.iter().filter(|span| span.number == number) {
        let until = if span.until == 0 { "on".to_owned() } else { format!("to {}", span.until) };
        facts.push(format!("was current from epoch {} {until}", span.from));
    }
    for (place, key) in words
        .entries::<Key>()
        .enumerate()
        .filter(|(_, key)| key.active && key.id == KeyId::of(id(number)))
    {
        let weights =
            Vec::from_iter(key.vector.iter().flat_map(|word| word.cells()).map(|cell| cell as i8));
        let count = |sign| weights.iter().filter(|weight| weight.signum() == sign).count();
        facts.push(format!(
            "has key {place}, with {} terms that draw and {} that push",
            count(1),
            count(-1)
        ));
    }
    for link in &effects.links {
        let (forward, backward) = match link.kind {
            Relation::SUPERSEDES => ("supersedes", "is superseded by"),
            Relation::ROUTES_TO => ("routes to", "is routed to from"),
            _ => ("relates to", "relates to"),
        };
        facts.extend((link.source == number).then(|| format!("{forward} {}", id(link.target))));
        facts.extend((link.target == number).then(|| format!("{backward} {}", id(link.source))));
    }
    facts
}

/// Replays the ledger, noting the first epoch that held the memory and each patch that touched it.
fn trace(
    ledger: &Ledger,
    changes: &[Entry],
    library: &Library,
    number: usize,
    file: &mut CaseFile,
) -> Result<()> {
    let mut words = Words::zero();
    let mut known = Vec::new();
    for entry in changes {
        match &entry.event {
            Event::Open(opening) => {
                words = opening.words().unwrap_or(words);
                known = facts(library, &words, number);
                if file.admitted_in_ledger_epoch.is_none()
                    && (opening.content_root == file.content_root
                        || ledger.memory_in(opening.content_root, &file.id)?.is_some())
                {
                    file.admitted_in_ledger_epoch = Some(opening.epoch);
                }
            }
            Event::Submit(submission) if submission.accepted => {
                let Some(patch) = entry.patch() else { continue };
                for &(index, word) in
                    patch.writes().iter().filter(|w| w.0 < slotwise_state::WORD_COUNT)
                {
                    words[index] = word;
                }
                let before = std::mem::replace(&mut known, facts(library, &words, number));
                let only = |these: &[String], not: &[String]| {
                    Vec::from_iter(these.iter().filter(|f| !not.contains(f)).cloned())
                };
                let learned = only(&known, &before);
                let unlearned = only(&before, &known);
                if learned.len() + unlearned.len() > 0 {
                    let epoch = submission.epoch;
                    let miner = submission.miner;
                    file.patches.push(Touch {
                        epoch,
                        entry: entry.index,
                        miner,
                        patch_hash: patch.hash(),
                        learned,
                        unlearned,
                        reverted_by: None,
                    });
                }
            }
            Event::Revert(reversal) => {
                reversal
                    .writes()
                    .into_iter()
                    .flatten()
                    .for_each(|(index, word)| words[index] = word);
                known = facts(library, &words, number);
                let is_undone = |touch: &&mut Touch| {
                    reversal.patches.iter().any(|patch| patch.index == touch.entry)
                };
                for touch in file.patches.iter_mut().filter(is_undone) {
                    touch.reverted_by = Some(entry.index);
                }
            }
            _ => {}
        }
    }
    Ok(())
}

impl Index {
    /// The case file of the memory with this id. With a scope, no other scope's memory is found.
    pub fn explain(&self, id: &str, scope: Option<&str>) -> Result<CaseFile> {
        self.rank_index()?;
        let number = self.find(id, scope);
        let forgotten = self.forgotten.get(id).map(|order| self.without_quotations(order));
        if number.is_none() && (forgotten.is_none() || scope.is_some()) {
            return Err(Error::NoMemory(id.to_owned()));
        }
        let status = number.and_then(|number| self.reader().status(number));
        let mut history = self.history.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(ledger) = self.ledger() {
            ledger.follow(&mut history)?;
        }
        let mut file = CaseFile {
            id: id.to_owned(),
            status: status
                .map_or(if forgotten.is_some() { "forgotten" } else { "revoked" }, |status| {
                    status.as_str()
                }),
            forgotten,
            state_root: self.root(),
            content_root: self.corpus.content_root(),
            chain_holds: self.ledger().map(|_| history.fault.is_none()),
            ..CaseFile::default()
        };
        let Some(number) = number else { return Ok(file) };
        let library = self.reader().library();
        let words = self.state.words();
        let memory = library.memory(number);
        file.authority = Some(memory.authority());
        file.epoch = Some(memory.epoch());
        file.scope = Some(memory.scope().to_owned()).filter(|scope| !scope.is_empty());
        file.index = facts(library, words, number);
        if status.is_some() && memory.has_ended(SystemTime::now()) {
            file.status = Status::Stale.as_str();
            file.index.push("has expired or was replaced, as its own record says".to_owned());
        }
        let slot = words.entries::<MemorySlot>().find(|slot| slot.id == MemoryId::of(id));
        file.checksum_holds = slot.map(|slot| slot.checksum == Checksum::of(memory.text()));
        let links = match self.reader().bound() {
            Bound::V1(view) => &view.effects().links[..],
            Bound::V2(_) => &[],
        };
        for link in links.iter().filter(|link| link.kind == Relation::SUPERSEDES) {
            let id_of = |number: usize| library.in_place().id(number).to_owned();
            file.supersedes.extend((link.source == number).then(|| id_of(link.target)));
            file.superseded_by.extend((link.target == number).then(|| id_of(link.source)));
        }
        if let Some(ledger) = self.ledger() {
            trace(&ledger, &history.changes, library, number, &mut file)?;
        }
        if status.is_some() {
            let record: Value =
                serde_json::from_str(self.corpus.canonical(number)).unwrap_or_default();
            let sources = ["source", "source_ref"].into_iter().filter_map(|key| record.get(key));
            let sources = Vec::from_iter(
                sources
                    .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned)),
            );
            file.text = Some(memory.text().to_owned());
            file.source = (!sources.is_empty()).then(|| sources.join(", "));
            // A path tells how many memories there are, and where this one stands among them.
            let sees_all = scope.is_none() || library.in_place().scopes().len() == 1;
            file.proof = sees_all.then(|| self.corpus.prove(id, Scheme::Content)).transpose()?;
        }
        Ok(file)
    }
}
