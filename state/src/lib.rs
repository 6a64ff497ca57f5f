//! What do these 1,024 words mean, and what does this patch do to them?

mod code;
mod file;
mod ids;
mod json;
mod layout;
mod patch;
mod patch_json;
mod regions;
mod state;
mod word;
mod words;

pub use code::Code;
pub use file::StateError;
pub use ids::{Checksum, KeyId, MemoryId};
pub use layout::{Region, WORD_COUNT, reserved_bits, reserved_mask};
pub use patch::{MAX_PATCH_WORDS, Patch, PatchHash, PatchSetRoot, WireError};
pub use patch_json::PatchJson;
pub use regions::{CodebookEntry, Entry, Header, Key, MemorySlot, Relation, TemporalEntry};
pub use state::{State, StateRoot, WordProof};
pub use word::Word;
pub use words::Words;
