//! A typed view of every region. Each field is declared once, with its place.

use crate::{Checksum, KeyId, MemoryId, Region, Word};
use serde::{Deserialize, Serialize};

mod sealed {
    pub trait Sealed {}
}

/// One entry of a region.
pub trait Entry: sealed::Sealed + Sized {
    /// The region that holds entries of this kind.
    const REGION: Region;
    /// The words in one entry.
    const WORDS: usize = Self::REGION.entry_words();
    /// The entries in a state.
    const COUNT: usize = (Self::REGION.words().end - Self::REGION.words().start) / Self::WORDS;

    /// Decodes the first [`Entry::WORDS`] words, which must be there.
    fn read(words: &[Word]) -> Self;

    /// Encodes into the first [`Entry::WORDS`] words. Reserved bits are left as they are.
    fn write(&self, words: &mut [Word]);

    /// The index of the first word of the entry with this number.
    fn first_word(number: usize) -> usize {
        Self::REGION.words().start + number * Self::WORDS
    }
}

trait Field {
    fn load(words: &[Word], high: usize, low: usize) -> Self;
    fn store(&self, words: &mut [Word], high: usize, low: usize);
}

macro_rules! fields {
    ($($type:ty: |$bits:ident| $load:expr, |$value:ident| $store:expr;)*) => {$(
        impl Field for $type {
            #[inline]
            fn load(words: &[Word], high: usize, low: usize) -> Self {
                let $bits = words[0].bits(high, low);
                $load
            }

            fn store(&self, words: &mut [Word], high: usize, low: usize) {
                let $value = *self;
                words[0].set_bits(high, low, $store);
            }
        }
    )*};
}

fields! {
    bool: |bits| bits != 0, |value| value.into();
    u16: |bits| bits as u16, |value| value.into();
    u32: |bits| bits as u32, |value| value.into();
    u64: |bits| bits as u64, |value| value.into();
    MemoryId: |bits| Self::new(bits.to_be_bytes()), |id| u128::from_be_bytes(*id.as_bytes());
    KeyId: |bits| Self::new(bits.to_be_bytes()), |id| u128::from_be_bytes(*id.as_bytes());
    Checksum: |bits| Self::new(bits.to_be_bytes()), |sum| u128::from_be_bytes(*sum.as_bytes());
}

impl Field for Word {
    fn load(words: &[Word], _: usize, _: usize) -> Self {
        words[0]
    }

    fn store(&self, words: &mut [Word], _: usize, _: usize) {
        words[0] = *self;
    }
}

impl<const N: usize> Field for [Word; N] {
    fn load(words: &[Word], _: usize, _: usize) -> Self {
        std::array::from_fn(|index| words[index])
    }

    fn store(&self, words: &mut [Word], _: usize, _: usize) {
        words[..N].copy_from_slice(self);
    }
}

/// Each field reads `name: type = word[high:low]`.
macro_rules! entry {
    ($(#[$doc:meta])* $name:ident in $region:ident {
        $($(#[$field_doc:meta])* $field:ident: $type:ty = $word:literal [$high:literal : $low:literal],)*
    }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $type,)*
        }

        impl sealed::Sealed for $name {}

        impl Entry for $name {
            const REGION: Region = Region::$region;

            #[inline]
            fn read(words: &[Word]) -> Self {
                Self { $($field: Field::load(&words[$word..], $high, $low),)* }
            }

            fn write(&self, words: &mut [Word]) {
                $(self.$field.store(&mut words[$word..], $high, $low);)*
            }
        }
    };
}

entry! {
    /// Words 0 to 31. Miners may not write them.
    Header in Header {
        magic: u16 = 0[255:240],
        schema_version: u16 = 0[239:224],
        word_count: u16 = 0[223:208],
        genesis: bool = 0[192:192],
        epoch: u64 = 1[255:192],
        epoch_start: u64 = 1[191:128],
        previous_root: Word = 2[255:0],
        core_version_hash: Word = 3[255:0],
        schema_hash: Word = 4[255:0],
        corpus_root: Word = 5[255:0],
        benchmark_commitment: Word = 6[255:0],
        score_total: u64 = 7[255:192],
        epoch_baseline: u64 = 7[191:128],
        patches_this_epoch: u64 = 7[127:64],
        patches_ever: u64 = 7[63:0],
        last_snapshot_epoch: u64 = 8[255:192],
        snapshot_interval: u64 = 8[191:128],
        reducer_nonce: u64 = 8[127:64],
        patch_set_root: Word = 9[255:0],
        score_root: Word = 10[255:0],
    }
}

entry! {
    /// One of 44 places that name a memory.
    MemorySlot in Slots {
        id: MemoryId = 0[255:128],
        /// The family: 1 near-collision, 2 temporal, 3 long-horizon.
        domain: u32 = 0[127:96],
        /// 0 unset, 1 memory event, 2 skill, 3 rule, 4 summary, `0xFFFF` tombstone.
        object_type: u16 = 0[95:80],
        valid: bool = 0[64:64],
        stale: bool = 0[65:65],
        revoked: bool = 0[66:66],
        checksum: Checksum = 1[255:128],
        corpus_epoch: u64 = 1[127:64],
        /// 0 is never.
        expiry_epoch: u64 = 1[63:0],
        payload: [Word; 6] = 2[255:0],
    }
}

impl MemorySlot {
    /// The object type of an ordinary memory.
    pub const MEMORY_EVENT: u16 = 1;
    /// The object type of a deleted memory.
    pub const TOMBSTONE: u16 = 0xFFFF;

    /// Whether it withholds its memories from every reader.
    pub fn revokes(&self) -> bool {
        self.revoked || self.object_type == Self::TOMBSTONE
    }
}

entry! {
    /// One of 36 retrieval keys.
    Key in Keys {
        id: KeyId = 0[255:128],
        /// 1 binary, 2 dense.
        key_type: u16 = 0[127:112],
        dimension: u16 = 0[111:96],
        active: bool = 0[80:80],
        vector: [Word; 7] = 1[255:0],
    }
}

impl Key {
    pub const BINARY: u16 = 1;
    pub const DENSE: u16 = 2;
}

entry! {
    /// One of 128 links between slots.
    Relation in Relations {
        source: u16 = 0[255:240],
        target: u16 = 0[239:224],
        /// 1 relates to, 2 supersedes, 3 routes to.
        relation_type: u16 = 0[223:208],
        /// Q8.8: 256 is one.
        weight: u16 = 0[207:192],
    }
}

impl Relation {
    /// The source or target that names no slot.
    pub const UNSET: u16 = 0xFFFF;
    pub const RELATES_TO: u16 = 1;
    pub const SUPERSEDES: u16 = 2;
    pub const ROUTES_TO: u16 = 3;
}

entry! {
    /// One of 96 spans of epochs in which a slot's memory was current.
    TemporalEntry in Temporal {
        slot: u16 = 0[255:240],
        valid_from: u64 = 0[239:176],
        /// Inclusive; 0 is open.
        valid_until: u64 = 0[175:112],
        revoked_at: u64 = 0[111:48],
        /// Allowed, with no meaning.
        spare_flags: u16 = 0[47:33],
        revoked: bool = 0[32:32],
    }
}

entry! {
    /// One of 48 operators or tokens.
    CodebookEntry in Codebook {
        code: u16 = 0[255:240],
        /// 1 operator, 2 token.
        entry_type: u16 = 0[239:224],
        active: bool = 0[208:208],
        data: Word = 1[255:0],
    }
}

impl CodebookEntry {
    pub const OPERATOR: u16 = 1;
    pub const TOKEN: u16 = 2;
}
