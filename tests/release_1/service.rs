use crate::checks::*;
use slotwise_corpus::{Authority, ContentRoot, Corpus, RecordProof};
use slotwise_ledger::{EntryHash, Forgetting, Ledger, SigningKey, chain::Log};
use slotwise_miner::Options;
use slotwise_reader::Reader;
use slotwise_service::{
    CaseFile, Error, Index, Notice, Remote, RemoteRun, Result, Server, Settings, Tools, Touch,
    fetch_logs, submission_message,
};
use slotwise_shards::Address;
use slotwise_state::{PatchHash, State, StateRoot};
use std::{
    net::SocketAddr, ops::RangeInclusive, path::Path, path::PathBuf, sync::Arc, time::Duration,
};

functions! { submission_message: fn(EntryHash, u64, PatchHash) -> String; }

implements! { CaseFile: Auto + Debug + Clone + PartialEq + Default + Serialize }
fields! { CaseFile {
    id: String, status: &'static str, text: Option<String>, checksum_holds: Option<bool>,
    authority: Option<Authority>, source: Option<String>, scope: Option<String>, epoch: Option<u64>,
    admitted_in_ledger_epoch: Option<u64>, index: Vec<String>, supersedes: Vec<String>,
    superseded_by: Vec<String>, patches: Vec<Touch>, forgotten: Option<Forgetting>,
    state_root: StateRoot, content_root: ContentRoot, proof: Option<RecordProof>,
    chain_holds: Option<bool>, ..
} }

implements! { Touch: Auto + Debug + Clone + PartialEq + Serialize }
fields! { Touch {
    epoch: u64, entry: u64, miner: Address, patch_hash: PatchHash, learned: Vec<String>,
    unlearned: Vec<String>, ..
} }

implements! { Notice: Auto + Debug + Clone + PartialEq }
variants! { Notice { Waiting(String), Judged(RemoteRun) } }

implements! { Remote: Send + Sync + Unpin }
methods! { Remote {
    new: fn(&str, Address, Option<SigningKey>) -> Result<Remote>;
    with_patience: fn(Remote, Duration) -> Remote;
    mine: fn(&Remote, Options<'_>, &dyn Fn() -> bool, &dyn Fn(Notice)) -> Result<RemoteRun>;
} }

implements! { RemoteRun: Auto + Debug + Clone + PartialEq + Default + Serialize }
fields! { RemoteRun {
    accepted: usize, refused: usize, root: StateRoot, epoch: u64, ended: &'static str, ..
} }

implements! { Index: Send + Unpin }
methods! { Index {
    explain: fn(&Index, &str, Option<&str>) -> Result<CaseFile>;
    following: fn(Ledger) -> Result<Index>;
    refresh: fn(&mut Index) -> Result<()>;
    reader: fn(&Index) -> &Reader;
    root: fn(&Index) -> StateRoot;
} }

implements! { Server: Send + Unpin }
methods! { Server {
    bind: fn(Ledger, Settings) -> Result<Server>;
    address: fn(&Server) -> SocketAddr;
} }

implements! { Settings: Auto + Debug + Copy + Default }
fields! { Settings { listen: SocketAddr, rate: u32, require_signatures: bool, .. } }

implements! { Tools: Send + Unpin }
methods! { Tools {
    serve_stdio: fn(Tools) -> Result<()>;
    new: fn(Index, Option<String>, Option<&Path>) -> Result<Tools>;
} }

implements! { Error: Send + Sync + Unpin + StdError + From<slotwise_ledger::Error> }
implements! { Error: From<slotwise_corpus::Error> }
variants! { Error {
    Ledger(slotwise_ledger::Error), Data(slotwise_corpus::Error), File(PathBuf, std::io::Error),
    NoMemory(String), Listen(SocketAddr, std::io::Error), Unreachable(String, String),
    Protocol(String),
} }

alias! { Result<u8> = std::result::Result<u8, Error> }

fn index_new(corpus: impl Into<Arc<Corpus>>, state: State) -> Index {
    Index::new(corpus, state)
}

fn index_forgettings(index: &Index) -> impl Iterator<Item = Forgetting> {
    Index::forgettings(index)
}

fn fetch_logs_with_any_callback(
    url: &str,
    address: Option<Address>,
    blocks: RangeInclusive<u64>,
    progress: impl Fn(u64, u64),
) -> Result<Vec<Log>> {
    fetch_logs(url, address, blocks, progress)
}

fn server_run(
    server: Server,
    stop: impl Fn() -> bool,
    log: impl Fn(String) + Send + Sync + 'static,
) -> Result<()> {
    Server::run(server, stop, log)
}
