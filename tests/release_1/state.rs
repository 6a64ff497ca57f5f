use crate::checks::*;
use slotwise_merkle::hex::HexError;
use slotwise_state::{
    Checksum, Code, CodebookEntry, Entry, Header, Key, KeyId, MAX_PATCH_WORDS, MemoryId,
    MemorySlot, Patch, PatchHash, PatchJson, PatchSetRoot, Region, Relation, State, StateError,
    StateRoot, TemporalEntry, WORD_COUNT, WireError, Word, WordProof, Words, reserved_mask,
};
use std::{ops::Index, ops::IndexMut, ops::Range};

constants! {
    WORD_COUNT: usize = 1_024,
    MAX_PATCH_WORDS: usize = 4,
}

functions! { reserved_mask: fn(usize) -> Word; }

implements! { Code: Auto + Copy + Ord + Hash + Serialize + DeserializeOwned + StdError }
variants! { Code {
    Malformed, WrongParent, ReservedWord, WordCount, ReservedBit, NoChange, BatchOverlap,
    BatchNoGain, BatchWrongParent, BatchReservedWord, BatchReservedBit, NoGain, ShardOnlyGain,
    ProtectedLoss, HeaderWrite, Unsound, Revocation, VisibleLoss,
} }
const_methods! { Code {
    as_str: fn(Code) -> &'static str;
    cause: fn(Code) -> &'static str;
} }

implements! { StateError: Auto + Clone + Eq + StdError + From<HexError> }
variants! { StateError {
    WrongLength(usize), Hex(HexError), Json(String),
    WrongRoot { stored: StateRoot, computed: StateRoot },
} }

hex_bytes!(Checksum, 16);
methods! { Checksum { of: fn(&str) -> Checksum; } }

hex_bytes!(KeyId, 16);
methods! { KeyId { of: fn(&str) -> KeyId; } }

hex_bytes!(MemoryId, 16);
methods! { MemoryId { of: fn(&str) -> MemoryId; } }

implements! { Region: Auto + Debug + Copy + Ord + Hash + Serialize }
all_variants! { Region {
    Header = 0, Slots = 1, Keys = 2, Relations = 3, Temporal = 4, Codebook = 5, Reserved = 6,
} }
constants! {
    Region::ALL: [Region; 7] = [
        Region::Header, Region::Slots, Region::Keys, Region::Relations, Region::Temporal,
        Region::Codebook, Region::Reserved,
    ],
}
const_methods! { Region {
    words: fn(Region) -> Range<usize>;
    entry_words: fn(Region) -> usize;
    name: fn(Region) -> &'static str;
} }
methods! { Region {
    of: fn(usize) -> Region;
    locate: fn(usize) -> (Region, usize, usize);
} }

implements! { Patch: Auto + Debug + Clone + Eq }
methods! { Patch {
    new: fn(StateRoot, &[(usize, Word)]) -> Result<Patch, WireError>;
    decode: fn(&[u8]) -> Result<Patch, WireError>;
    from_hex: fn(&str) -> Result<Patch, WireError>;
    encode: fn(&Patch) -> Vec<u8>;
    to_hex: fn(&Patch) -> String;
    hash: fn(&Patch) -> PatchHash;
    rebased: fn(Patch, StateRoot) -> Patch;
    claiming: fn(Patch, i64) -> Patch;
    type_byte: fn(&Patch) -> u8;
    type_name: fn(&Patch) -> &'static str;
    claimed_delta_ppm: fn(&Patch) -> i64;
    parent: fn(&Patch) -> StateRoot;
    writes: fn(&Patch) -> &[(usize, Word)];
} }

hex_bytes!(PatchHash, 32);
methods! { PatchHash { of: fn(&[u8]) -> PatchHash; } }

hex_bytes!(PatchSetRoot, 32);
methods! { PatchSetRoot { of: fn(&[PatchHash]) -> PatchSetRoot; } }

implements! { WireError: Auto + Clone + Eq + StdError + From<HexError> }
variants! { WireError {
    Hex(HexError), CutShort, WordCount(usize), UnknownType(u8), BadIndex, RepeatedIndex(usize),
    TrailingBytes(usize), Json(String),
} }
methods! { WireError { code: fn(&WireError) -> Code; } }

implements! { PatchJson: Auto + Debug + Clone + DeserializeOwned }
methods! { PatchJson { to_patch: fn(&PatchJson) -> Result<Patch, WireError>; } }

implements! { CodebookEntry: Auto + Debug + Copy + Eq + Default + Serialize + DeserializeOwned }
implements! { CodebookEntry: Entry }
fields! { CodebookEntry { code: u16, entry_type: u16, active: bool, data: Word } }
constants! {
    CodebookEntry::REGION: Region = Region::Codebook,
    CodebookEntry::WORDS: usize = 2,
    CodebookEntry::COUNT: usize = 48,
    CodebookEntry::OPERATOR: u16 = 1,
    CodebookEntry::TOKEN: u16 = 2,
}

implements! { Header: Auto + Debug + Copy + Eq + Default + Serialize + DeserializeOwned + Entry }
fields! { Header {
    magic: u16, schema_version: u16, word_count: u16, genesis: bool, epoch: u64, epoch_start: u64,
    previous_root: Word, core_version_hash: Word, schema_hash: Word, corpus_root: Word,
    benchmark_commitment: Word, score_total: u64, epoch_baseline: u64, patches_this_epoch: u64,
    patches_ever: u64, last_snapshot_epoch: u64, snapshot_interval: u64, reducer_nonce: u64,
    patch_set_root: Word, score_root: Word,
} }
constants! {
    Header::REGION: Region = Region::Header,
    Header::WORDS: usize = 32,
    Header::COUNT: usize = 1,
}

implements! { Key: Auto + Debug + Copy + Eq + Default + Serialize + DeserializeOwned + Entry }
fields! { Key { id: KeyId, key_type: u16, dimension: u16, active: bool, vector: [Word; 7] } }
constants! {
    Key::REGION: Region = Region::Keys,
    Key::WORDS: usize = 8,
    Key::COUNT: usize = 36,
    Key::BINARY: u16 = 1,
    Key::DENSE: u16 = 2,
}

implements! { MemorySlot: Auto + Debug + Copy + Eq + Default + Serialize + DeserializeOwned }
implements! { MemorySlot: Entry }
fields! { MemorySlot {
    id: MemoryId, domain: u32, object_type: u16, valid: bool, stale: bool, revoked: bool,
    checksum: Checksum, corpus_epoch: u64, expiry_epoch: u64, payload: [Word; 6],
} }
constants! {
    MemorySlot::REGION: Region = Region::Slots,
    MemorySlot::WORDS: usize = 8,
    MemorySlot::COUNT: usize = 44,
    MemorySlot::MEMORY_EVENT: u16 = 1,
    MemorySlot::TOMBSTONE: u16 = 0xFFFF,
}

implements! { Relation: Auto + Debug + Copy + Eq + Default + Serialize + DeserializeOwned + Entry }
fields! { Relation { source: u16, target: u16, relation_type: u16, weight: u16 } }
constants! {
    Relation::REGION: Region = Region::Relations,
    Relation::WORDS: usize = 1,
    Relation::COUNT: usize = 128,
    Relation::UNSET: u16 = 0xFFFF,
    Relation::RELATES_TO: u16 = 1,
    Relation::SUPERSEDES: u16 = 2,
    Relation::ROUTES_TO: u16 = 3,
}

implements! { TemporalEntry: Auto + Debug + Copy + Eq + Default + Serialize + DeserializeOwned }
implements! { TemporalEntry: Entry }
fields! { TemporalEntry {
    slot: u16, valid_from: u64, valid_until: u64, revoked_at: u64, spare_flags: u16, revoked: bool,
} }
constants! {
    TemporalEntry::REGION: Region = Region::Temporal,
    TemporalEntry::WORDS: usize = 1,
    TemporalEntry::COUNT: usize = 96,
}

implements! { State: Auto + Debug + Clone + Eq }
methods! { State {
    from_text: fn(&str) -> Result<State, StateError>;
    new: fn(Words) -> State;
    genesis: fn() -> State;
    words: fn(&State) -> &Words;
    root: fn(&State) -> StateRoot;
    check: fn(&State, &Patch) -> Result<(), Code>;
    apply: fn(&mut State, &Patch) -> Result<(), Code>;
    roots_after: fn(&State, &[&Patch]) -> Vec<Result<StateRoot, Code>>;
    prove: fn(&State, usize) -> Option<WordProof>;
    to_json: fn(&State) -> serde_json::Value;
} }

hex_bytes!(StateRoot, 32);

implements! { WordProof: Auto + Debug + Clone + Eq + Serialize + DeserializeOwned }
methods! { WordProof {
    claim: fn(&WordProof) -> (usize, Word);
    verify: fn(&WordProof, StateRoot) -> bool;
} }

hex_bytes!(Word, 32);
const _: () = {
    const NO_BITS: [u8; 32] = [0; 32];
    assert!(matches!(*Word::as_bytes(&Word::ZERO), NO_BITS));
};
methods! { Word {
    bits: fn(&Word, usize, usize) -> u128;
    cells: fn(&Word) -> [u32; 8];
    from_cells: fn([u32; 8]) -> Word;
} }

implements! { Words: Auto + Debug + Clone + Eq + Index<usize, Output = Word> + IndexMut<usize> }
methods! { Words {
    zero: fn() -> Words;
    genesis: fn() -> Words;
    unpack: fn(&[u8]) -> Result<Words, StateError>;
    pack: fn(&Words) -> Vec<u8>;
    as_slice: fn(&Words) -> &[Word];
} }

fn words_reserved_violations(words: &Words) -> impl Iterator<Item = usize> + Send + Sync {
    Words::reserved_violations(words)
}

fn words_changes_to<'a>(
    words: &'a Words,
    other: &'a Words,
) -> impl Iterator<Item = (usize, Word)> + 'a + Send + Sync {
    Words::changes_to(words, other)
}

fn any_entry<E: Entry>() {
    let _: (Region, usize, usize) = (E::REGION, E::WORDS, E::COUNT);
    let _: fn(&[Word]) -> E = E::read;
    let _: fn(&E, &mut [Word]) = E::write;
    let _: fn(usize) -> usize = E::first_word;
    let _: fn(&Words, usize) -> E = Words::entry::<E>;
    let _: fn(&mut Words, usize, &E) = Words::set_entry::<E>;
}

fn words_entries<E: Entry>(words: &Words) -> impl Iterator<Item = E> + Send + Sync {
    Words::entries::<E>(words)
}
