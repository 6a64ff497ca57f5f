use crate::checks::*;
use slotwise_corpus::Memory;
use slotwise_reader::{
    Answer, Hit, Library, MAX_QUERY_BYTES, POINT, Reader, Reason, ReasonKind, Request, ScopeNeeded,
    Status, terms,
};
use slotwise_state::{KeyId, MemoryId, Words};
use std::sync::Arc;

constants! {
    MAX_QUERY_BYTES: usize = 65_536,
    POINT: u64 = 65_536,
}

functions! { terms: fn(&str) -> Vec<String>; }

implements! { Library: Auto + Debug }
methods! { Library {
    new: fn(Arc<[Memory]>) -> Arc<Library>;
    memories: fn(&Library) -> &[Memory];
    choose_scope: fn(&'a Library, Option<&'a str>) -> Result<&'a str, ScopeNeeded>;
    by_memory_id: fn(&Library, MemoryId) -> Option<usize>;
    by_key_id: fn(&Library, KeyId) -> Option<usize>;
    newest_epoch: fn(&Library) -> u64;
} }

implements! { ScopeNeeded: Auto + Clone + Eq + StdError }

alias! { Answer<'a> = Vec<Hit<'a>> }

implements! { Hit<'a>: Auto + Debug + Clone + Eq }
fields! { Hit<'a> { memory: &'a Memory, score: u64, status: Status, reasons: Vec<Reason>, .. } }

implements! { Reader: Auto + Debug }
methods! { Reader {
    new: fn(Arc<Library>, &Words, &[usize]) -> Reader;
    library: fn(&Reader) -> &Arc<Library>;
    status: fn(&Reader, usize) -> Option<Status>;
    search: fn(&'a Reader, &Request<'_>) -> Answer<'a>;
    recall: fn(&'a Reader, &Request<'_>) -> Answer<'a>;
} }

implements! { Request<'a>: Auto + Debug + Copy }
fields! { Request<'a> {
    query: &'a str, scope: &'a str, k: usize, history: bool, as_of: Option<u64>, ..
} }
methods! { Request<'a> { new: fn(&'a str) -> Request<'a>; } }

implements! { Status: Auto + Debug + Copy + Eq + Serialize }
variants! { Status { Current, Stale } }
methods! { Status { as_str: fn(Status) -> &'static str; } }

implements! { Reason: Auto + Debug + Clone + Eq + Serialize }
fields! { Reason { kind: ReasonKind, effect: i64, text: String, from: Option<String>, .. } }

implements! { ReasonKind: Auto + Debug + Copy + Eq + Serialize }
variants! { ReasonKind { Match, Token, Bridge, Carry, Prior, Slot, Key, Relation } }

fn library_scopes(library: &Library) -> impl Iterator<Item = &str> + Send + Sync {
    Library::scopes(library)
}
