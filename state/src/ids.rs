//! How the state names a record and its text.

use sha2::{Digest, Sha256};
use slotwise_merkle::{hex_type, keccak};

hex_type!(
    /// The id by which a memory slot names a record.
    pub MemoryId, 16
);
hex_type!(
    /// The id by which a key names a record.
    pub KeyId, 16
);
hex_type!(
    /// The first 16 bytes of Keccak of a memory's text.
    pub Checksum, 16
);

/// The reference reads the digest as a little-endian integer, hence the reversal.
fn derive(domain: &str, record_id: &str) -> [u8; 16] {
    let digest = Sha256::new().chain_update(domain).chain_update(record_id).finalize();
    std::array::from_fn(|index| digest[15 - index])
}

impl MemoryId {
    /// The memory id of the record with this id.
    pub fn of(record_id: &str) -> Self {
        Self(derive("cortex-mem128:", record_id))
    }
}

impl KeyId {
    /// The key id of the record with this id.
    pub fn of(record_id: &str) -> Self {
        Self(derive("cortex-key128:", record_id))
    }
}

impl Checksum {
    /// The checksum of this text.
    pub fn of(text: &str) -> Self {
        let hash = keccak(text.as_bytes());
        Self(std::array::from_fn(|index| hash[index]))
    }
}
