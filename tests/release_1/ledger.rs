use crate::checks::*;
use slotwise_corpus::{ContentRoot, Corpus, CorpusRoot, Probes};
use slotwise_ledger::{
    Answer, Audit, Credit, Entry, EntryHash, Error, Event, Evidence, Fault, Forgetting, Ledger,
    Opening, Outcome, Reduction, Result, Seal, SetAside, Signature, SigningKey, Snapshot, Status,
    Submission, Terms, audit, chain, reduce,
};
use slotwise_merkle::hex::HexError;
use slotwise_shards::{Address, Commitment, Secret, ShardId};
use slotwise_state::{Code, Patch, PatchHash, PatchSetRoot, State, StateRoot, Word, Words};
use slotwise_validator::{Draw, Judge, Rules, SetupError};
use std::{collections::BTreeMap, num::NonZeroUsize, path::Path, path::PathBuf, sync::Arc};

functions! {
    chain::topics: fn() -> &'static [Word];
    chain::replay: fn(Vec<chain::Log>, State, Option<Address>, Option<chain::Layout>)
        -> Result<chain::Replay>;
    audit: fn(&str, &dyn Evidence, Option<EntryHash>, Option<Address>) -> Result<Audit>;
    reduce: fn(Judge, &[Patch], Option<&Draw>) -> Reduction;
}

implements! { chain::Layout: Auto + Debug + Copy + Eq + Serialize }
variants! { chain::Layout { V0, R5 } }

implements! { chain::Log: Auto + Debug + Clone + Ord + DeserializeOwned }
methods! { chain::Log { parse_all: fn(&str) -> Result<Vec<chain::Log>>; } }

implements! { chain::Position: Auto + Debug + Clone + Eq + Serialize + Display }
fields! { chain::Position { block: u64, log_index: u64, transaction: Option<String>, .. } }

implements! { chain::Fault: Auto + Debug + Clone + Eq + Serialize }
fields! { chain::Fault { epoch: u64, log: chain::Position, reason: String, .. } }

implements! { chain::Replay: Auto + Debug + Clone + PartialEq }
fields! { chain::Replay {
    layout: chain::Layout, state: State, last_epoch: u64, finalized: bool, reverted: Vec<u64>,
    fault: Option<chain::Fault>, warnings: Vec<chain::Fault>, ..
} }

implements! { Audit: Auto + Debug + Clone + PartialEq + Default + Serialize }
fields! { Audit {
    ok: bool, root: Option<StateRoot>, head: Option<EntryHash>, signer: Option<Address>,
    entries: usize, scored: usize, unscored: usize, fault: Option<Fault>, ..
} }

implements! { Fault: Auto + Debug + Clone + Eq + Serialize }
fields! { Fault { entry: usize, reason: String, .. } }

implements! { Credit: Auto + Debug + Copy + Eq + Serialize + DeserializeOwned }
fields! { Credit { miner: Address, submissions: u64, accepted: u64, gain_ppm: Option<i64>, .. } }

implements! { Status: Auto + Debug + Clone + PartialEq + Serialize }
fields! { Status {
    epoch: u64, rules: Rules, sealed: bool, root: StateRoot, commitment: Commitment,
    threshold_ppm: u32, max_submissions: Option<u32>, submissions: u64, accepted: usize,
    forgotten: usize, head: EntryHash, signer: Address, miners: Vec<Credit>, notice: Option<String>,
    secret: Option<Word>, patch_set_root: Option<PatchSetRoot>, set_aside: Option<SetAside>, ..
} }

implements! { Entry: Auto + Debug + Clone + PartialEq + Serialize + DeserializeOwned }
fields! { Entry {
    index: u64, previous: EntryHash, event: Event, outcome: Option<Outcome>, hash: EntryHash,
    signature: Signature, ..
} }
methods! { Entry {
    signed: fn(&SigningKey, u64, EntryHash, Event, Option<Outcome>) -> Entry;
    verify: fn(&Entry) -> std::result::Result<Address, &'static str>;
} }

hex_bytes!(EntryHash, 32);

implements! { Event: Auto + Debug + Clone + PartialEq + Serialize + DeserializeOwned }
variants! { Event { Open(Box<Opening>), Submit(Submission), Forget(Forgetting), Seal(Seal) } }

implements! { Forgetting: Auto + Debug + Clone + PartialEq + Serialize + DeserializeOwned }
fields! { Forgetting { epoch: u64, id: String, reason: String, .. } }

implements! { Opening: Auto + Debug + Clone + PartialEq + Serialize + DeserializeOwned }
fields! { Opening {
    epoch: u64, signer: Address, rules: Rules, threshold_ppm: u32, shard_size: NonZeroUsize,
    max_submissions: Option<u32>, commitment: Commitment, corpus_root: Option<CorpusRoot>,
    content_root: ContentRoot, probe_root: Option<ContentRoot>,
    visible_probe_root: Option<ContentRoot>, parent_root: StateRoot, ..
} }
methods! { Opening {
    has_hidden_probes: fn(&Opening) -> bool;
    words: fn(&Opening) -> Option<Words>;
    visible_probes: fn(&Opening) -> Option<&str>;
} }

implements! { Outcome: Auto + Debug + Clone + PartialEq + Serialize + DeserializeOwned }
fields! { Outcome {
    shard_id: ShardId, code: Option<Code>, baseline_ppm: Option<i64>, candidate_ppm: Option<i64>,
    delta_ppm: Option<i64>, gain_ppm: i64, ..
} }

implements! { Seal: Auto + Debug + Clone + PartialEq + Serialize + DeserializeOwned }
fields! { Seal {
    epoch: u64, secret: Word, root: StateRoot, patch_set_root: PatchSetRoot, miners: Vec<Credit>,
    set_aside: Option<SetAside>, ..
} }

implements! { SetAside: Auto + Debug + Copy + Eq + Serialize + DeserializeOwned }
fields! { SetAside { probes: usize, baseline_ppm: i64, score_ppm: i64, .. } }

implements! { Submission: Auto + Debug + Clone + PartialEq + Serialize + DeserializeOwned }
fields! { Submission {
    epoch: u64, miner: Address, solve_index: u64, wire: String, accepted: bool, root: StateRoot, ..
} }

implements! { Error: Send + Sync + Unpin + StdError + From<slotwise_corpus::Error> }
implements! { Error: From<SetupError> }
variants! { Error {
    NoLedger(PathBuf), Busy, Storage(String), Damaged(String), Sealed(u64),
    File { path: PathBuf, cause: std::io::Error }, Data(slotwise_corpus::Error), Setup(SetupError),
    Invalid(String),
} }

alias! { Result<u8> = std::result::Result<u8, Error> }

implements! { Answer: Auto + Debug + Clone + PartialEq }
fields! { Answer { code: Option<Code>, shard_id: ShardId, receipt: Entry, repeated: bool, .. } }

implements! { Ledger: Send + Unpin + Evidence }
methods! { Ledger {
    open_epoch: fn(&mut Ledger, &Terms) -> Result<(Status, Vec<String>)>;
    open: fn(&Path) -> Result<Ledger>;
    create: fn(&Path) -> Result<Ledger>;
    snapshot: fn(&mut Ledger) -> Result<Snapshot<'_>>;
    status_of: fn(&mut Ledger, u64) -> Result<Option<Status>>;
    id: fn(&Ledger) -> Result<EntryHash>;
    corpus: fn(&Ledger, &Opening) -> Result<Arc<Corpus>>;
    submit: fn(&mut Ledger, &[(Address, Patch)], bool) -> Result<Vec<Option<Answer>>>;
    seal: fn(&mut Ledger) -> Result<Status>;
    forget: fn(&mut Ledger, &str, &str) -> Result<Status>;
    export: fn(&Ledger) -> Result<Vec<Entry>>;
    refusals: fn(&mut Ledger) -> Result<BTreeMap<Code, usize>>;
    audit: fn(&Ledger, Option<EntryHash>, Option<Address>) -> Result<Audit>;
    check_chain: fn(&Ledger) -> Result<Option<Fault>>;
} }

implements! { Reduction: Auto + Debug + Clone + PartialEq }
fields! { Reduction {
    accepted: Vec<PatchHash>, rejected: Vec<(PatchHash, Code)>, state: State, ..
} }
methods! { Reduction { patch_set_root: fn(&Reduction) -> PatchSetRoot; } }

implements! { Terms: Auto + Debug + Clone }
fields! { Terms {
    corpus: Arc<Corpus>, probes: Option<Arc<Probes>>, visible_probes: Option<Arc<Probes>>,
    state: Option<State>, secret: Option<Secret>, threshold_ppm: Option<u32>,
    shard_size: Option<NonZeroUsize>, max_submissions: Option<u32>, ..
} }

implements! { Signature: Auto + Copy + Eq + Serialize + DeserializeOwned + FromStr<Err = HexError> }
implements! { Signature: TryFrom<String, Error = HexError> + Debug }
implements! { String: From<Signature> }
methods! { Signature { signer: fn(&Signature, &[u8]) -> Option<Address>; } }

implements! { SigningKey: Auto + Clone + Debug }
methods! { SigningKey {
    new: fn([u8; 32]) -> Result<SigningKey>;
    address: fn(&SigningKey) -> Address;
    sign: fn(&SigningKey, &[u8]) -> Signature;
} }

implements! { Snapshot<'a>: Auto + Debug + Copy }
methods! { Snapshot<'a> {
    status: fn(Snapshot<'a>) -> Status;
    opening: fn(Snapshot<'a>) -> &'a Opening;
    is_sealed: fn(Snapshot<'a>) -> bool;
    state: fn(Snapshot<'a>) -> &'a State;
    start: fn(Snapshot<'a>) -> &'a Words;
    head: fn(Snapshot<'a>) -> EntryHash;
    words_at: fn(Snapshot<'a>, StateRoot) -> Option<Words>;
    forgotten: fn(Snapshot<'a>) -> &'a BTreeMap<String, Forgetting>;
    solve_index: fn(Snapshot<'a>, Address) -> u64;
} }

fn terms_new(corpus: impl Into<Arc<Corpus>>) -> Terms {
    Terms::new(corpus)
}

fn snapshot_accepted<'a>(snapshot: Snapshot<'a>) -> impl Iterator<Item = &'a Patch> + Send + Sync {
    Snapshot::accepted(snapshot)
}

fn ledger_challenge<T>(
    ledger: &mut Ledger,
    miner: Address,
    answer: impl FnOnce(Snapshot<'_>, ShardId) -> T,
) -> Result<T> {
    Ledger::challenge::<T>(ledger, miner, answer)
}

/// Neither `Send` nor `Sync`, so that `Evidence` cannot come to demand either.
struct UsersEvidence(*const ());

impl Evidence for UsersEvidence {
    fn corpus(&self, _: ContentRoot) -> Result<Arc<Corpus>> {
        Err(Error::Busy)
    }

    fn probes(&self, _: ContentRoot) -> Result<Arc<Probes>> {
        Err(Error::Busy)
    }
}
