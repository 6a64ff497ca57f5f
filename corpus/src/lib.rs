//! Which memories and probes are committed? Reading files, and their roots.

mod ambiguity;
mod canonical;
mod corpus;
mod diff;
mod digest;
mod embeddable;
mod error;
mod extras;
mod generate;
pub mod import;
mod indexed;
mod input;
mod inspect;
mod mem0_end;
mod memories;
mod near_names;
mod probe;
mod proof;
mod record;
mod records;
mod scheme;
mod slips;
mod time;

#[doc(hidden)]
pub use {
    canonical::canonical_json, input::decode_text, input::strict_json, probe::MAX_QUERY_BYTES,
};

#[doc(hidden)]
pub use {
    embeddable::Embeddable,
    indexed::{INDEX_VERSION, write_records},
    input::Trust,
    memories::{Brief, Memories},
    record::Stored,
};

pub use corpus::Corpus;
pub use diff::{Change, Diff};
pub use digest::{RootSummary, stream_root};
pub use error::{Error, ErrorKind, Result};
pub use extras::Vector;
pub use generate::generate;
pub use input::{Input, Source};
pub use probe::{Probe, Probes, Queries};
pub use proof::RecordProof;
pub use record::{Authority, Family, Labels, Memory};
pub use scheme::{ContentRoot, CorpusRoot, Scheme};
pub use slips::Slip;
pub use time::{Time, WrittenTime};
