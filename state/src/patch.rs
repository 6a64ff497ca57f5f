//! A patch and its wire bytes.

use crate::{Code, Region, StateRoot, Word};
use slotwise_merkle::{hex, hex_type, keccak};

/// The most words that one patch may write.
pub const MAX_PATCH_WORDS: usize = 4;
const HEAD_BYTES: usize = 42;
const MAX_INDEX: usize = (1 << 14) - 1;
const MIXED: u8 = 0xFF;

/// Each type's byte, its name in JSON, and the region that it is meant for.
pub(crate) const TYPES: [(u8, &str, Option<Region>); 7] = [
    (1, "KEY_UPDATE", Some(Region::Keys)),
    (2, "SLOT_REPLACE", Some(Region::Slots)),
    (3, "TEMPORAL_UPDATE", Some(Region::Temporal)),
    (4, "RELATION_UPDATE", Some(Region::Relations)),
    (5, "CODEBOOK_UPDATE", Some(Region::Codebook)),
    (6, "HEADER_UPDATE", Some(Region::Header)),
    (MIXED, "MIXED", None),
];

hex_type!(
    /// Keccak of a patch's wire bytes.
    pub PatchHash, 32
);
hex_type!(
    /// Keccak of an epoch's accepted patch hashes, joined in order.
    pub PatchSetRoot, 32
);

impl PatchHash {
    /// The hash of these wire bytes, well formed or not.
    pub fn of(wire: &[u8]) -> Self {
        Self(keccak(wire))
    }
}

impl PatchSetRoot {
    /// The root of these patches, in this order.
    pub fn of(hashes: &[PatchHash]) -> Self {
        Self(keccak(&hashes.iter().flat_map(|hash| hash.0).collect::<Vec<u8>>()))
    }
}

/// Why some bytes are not a patch.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WireError {
    #[error(transparent)]
    Hex(#[from] hex::HexError),
    #[error("the wire is cut short")]
    CutShort,
    #[error("a patch holds one to four words, not {0}")]
    WordCount(usize),
    #[error("unknown patch type {0}")]
    UnknownType(u8),
    #[error("an index is padded, or longer than two bytes")]
    BadIndex,
    #[error("index {0} is written twice")]
    RepeatedIndex(usize),
    #[error("{0} trailing bytes")]
    TrailingBytes(usize),
    #[error("{0}")]
    Json(String),
}

impl WireError {
    /// The refusal that a validator gives for it.
    pub fn code(&self) -> Code {
        if matches!(self, Self::WordCount(_)) { Code::WordCount } else { Code::Malformed }
    }
}

/// One to four word writes, aimed at a parent root. Always well formed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Patch {
    pub(crate) type_byte: u8,
    claimed_delta_ppm: i64,
    parent: StateRoot,
    writes: Vec<(usize, Word)>,
}

impl Patch {
    /// A patch with the type that its indices call for, claiming no gain.
    pub fn new(parent: StateRoot, writes: &[(usize, Word)]) -> Result<Self, WireError> {
        check_count(writes.len())?;
        check_indices(writes)?;
        let covers = |region| writes.iter().all(|&(index, _)| Some(Region::of(index)) == region);
        let type_byte = TYPES.iter().find(|(.., region)| covers(*region)).map_or(MIXED, |t| t.0);
        Ok(Self { type_byte, claimed_delta_ppm: 0, parent, writes: writes.to_vec() })
    }

    /// Decodes wire bytes. Encoding the result gives the same bytes.
    pub fn decode(wire: &[u8]) -> Result<Self, WireError> {
        if wire.len() < HEAD_BYTES {
            return Err(WireError::CutShort);
        }
        let mut rest = wire;
        let [type_byte, count] = take(&mut rest)?;
        check_count(count.into())?;
        if !TYPES.iter().any(|&(known, ..)| known == type_byte) {
            return Err(WireError::UnknownType(type_byte));
        }
        let claimed_delta_ppm = i64::from_be_bytes(take(&mut rest)?);
        let parent = StateRoot::new(take(&mut rest)?);
        let mut writes = Vec::with_capacity(count.into());
        for _ in 0..count {
            writes.push((take_index(&mut rest)?, Word::new(take(&mut rest)?)));
        }
        if !rest.is_empty() {
            return Err(WireError::TrailingBytes(rest.len()));
        }
        check_indices(&writes)?;
        Ok(Self { type_byte, claimed_delta_ppm, parent, writes })
    }

    /// Decodes a wire written in hex.
    pub fn from_hex(text: &str) -> Result<Self, WireError> {
        Self::decode(&hex::decode(text)?)
    }

    /// The wire bytes.
    pub fn encode(&self) -> Vec<u8> {
        let mut wire = Vec::with_capacity(HEAD_BYTES + 34 * self.writes.len());
        wire.extend([self.type_byte, self.writes.len() as u8]);
        wire.extend(self.claimed_delta_ppm.to_be_bytes());
        wire.extend(self.parent.as_bytes());
        for &(index, word) in &self.writes {
            match index {
                ..0x80 => wire.push(index as u8),
                _ => wire.extend([index as u8 | 0x80, (index >> 7) as u8]),
            }
            wire.extend(word.as_bytes());
        }
        wire
    }

    /// The wire in hex.
    pub fn to_hex(&self) -> String {
        hex::encode(&self.encode())
    }

    /// Keccak of the wire.
    pub fn hash(&self) -> PatchHash {
        PatchHash::of(&self.encode())
    }

    /// The same writes, aimed at another root.
    #[must_use]
    pub fn rebased(self, parent: StateRoot) -> Self {
        Self { parent, ..self }
    }

    /// The same patch with another claimed gain.
    #[must_use]
    pub fn claiming(self, claimed_delta_ppm: i64) -> Self {
        Self { claimed_delta_ppm, ..self }
    }

    /// The type as it is on the wire. It need not match the indices.
    pub fn type_byte(&self) -> u8 {
        self.type_byte
    }

    /// The type's name, such as `SLOT_REPLACE`.
    pub fn type_name(&self) -> &'static str {
        TYPES.iter().find(|&&(byte, ..)| byte == self.type_byte).map_or("MIXED", |t| t.1)
    }

    /// The gain that the miner claims. Validators compute their own.
    pub fn claimed_delta_ppm(&self) -> i64 {
        self.claimed_delta_ppm
    }

    /// The root of the state that it applies to.
    pub fn parent(&self) -> StateRoot {
        self.parent
    }

    /// Each index with its new word, in wire order.
    pub fn writes(&self) -> &[(usize, Word)] {
        &self.writes
    }
}

fn check_count(count: usize) -> Result<(), WireError> {
    if (1..=MAX_PATCH_WORDS).contains(&count) { Ok(()) } else { Err(WireError::WordCount(count)) }
}

fn check_indices(writes: &[(usize, Word)]) -> Result<(), WireError> {
    for (place, &(index, _)) in writes.iter().enumerate() {
        if index > MAX_INDEX {
            return Err(WireError::BadIndex);
        }
        if writes[..place].iter().any(|&(earlier, _)| earlier == index) {
            return Err(WireError::RepeatedIndex(index));
        }
    }
    Ok(())
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], WireError> {
    let (taken, rest) = bytes.split_first_chunk().ok_or(WireError::CutShort)?;
    *bytes = rest;
    Ok(*taken)
}

fn take_index(bytes: &mut &[u8]) -> Result<usize, WireError> {
    let [low] = take(bytes)?;
    if low < 0x80 {
        return Ok(low.into());
    }
    match take(bytes)? {
        [high @ 1..0x80] => Ok(usize::from(low & 0x7F) | usize::from(high) << 7),
        _ => Err(WireError::BadIndex),
    }
}
