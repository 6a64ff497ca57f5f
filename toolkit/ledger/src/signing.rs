//! Ethereum's signatures of plain messages (EIP-191).

use crate::error::{Result, invalid};
use crate::files::{at, private, random};
use secp256k1::ecdsa::{RecoverableSignature, RecoveryId};
use secp256k1::{Message, PublicKey, SECP256K1, SecretKey};
use slotwise_io::{folder_of, sync_folder};
use slotwise_merkle::{hex, keccak, keccak_joined};
use slotwise_shards::Address;
use std::io::{ErrorKind, Write};
use std::path::Path;

/// `r`, `s` and `v`, as wallets write them.
#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Signature([u8; 65]);

fn digest(message: &[u8]) -> Message {
    let prefix = format!("\x19Ethereum Signed Message:\n{}", message.len());
    Message::from_digest(keccak_joined(&[prefix.as_bytes(), message]))
}

fn address(key: &PublicKey) -> Address {
    let hash = keccak(&key.serialize_uncompressed()[1..]);
    Address::new(std::array::from_fn(|index| hash[12 + index]))
}

impl Signature {
    /// Who signed this message. A high `s` is refused: anyone can make one from a valid signature.
    pub fn signer(&self, message: &[u8]) -> Option<Address> {
        let parity = match self.0[64] {
            27 => RecoveryId::Zero,
            28 => RecoveryId::One,
            _ => return None,
        };
        let signature = RecoverableSignature::from_compact(&self.0[..64], parity).ok()?;
        let mut low = signature.to_standard();
        low.normalize_s();
        let key = SECP256K1.recover_ecdsa(digest(message), &signature).ok()?;
        (low == signature.to_standard()).then(|| address(&key))
    }

    /// With a `v` of 0 or 1, as some wallets send it, turned into 27 or 28. For miners' signatures
    /// only: an entry's has one form, so that an audit notices any edit.
    #[must_use]
    pub fn normalized(mut self) -> Self {
        if let v @ (0 | 1) = self.0[64] {
            self.0[64] = v + 27;
        }
        self
    }
}

impl std::str::FromStr for Signature {
    type Err = hex::HexError;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        hex::decode_array(text).map(Self)
    }
}

impl TryFrom<String> for Signature {
    type Error = hex::HexError;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Signature> for String {
    fn from(signature: Signature) -> Self {
        hex::encode(&signature.0)
    }
}

impl std::fmt::Debug for Signature {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&hex::encode(&self.0))
    }
}

/// A validator's or a miner's private key.
#[derive(Clone)]
pub struct SigningKey {
    key: SecretKey,
    address: Address,
}

impl SigningKey {
    /// Refuses zero, and anything past the curve's order.
    pub fn new(bytes: [u8; 32]) -> Result<Self> {
        let key = SecretKey::from_byte_array(bytes)
            .map_err(|_| invalid("not a secp256k1 private key"))?;
        Ok(Self { key, address: address(&key.public_key(SECP256K1)) })
    }

    /// Makes a random key, and writes it in hex to a new file that only its owner can read.
    pub fn create(path: &Path) -> Result<Self> {
        let key = Self::new(random()?)?;
        let mut file = private().write(true).create_new(true).open(path).map_err(|error| {
            match error.kind() {
                ErrorKind::AlreadyExists => invalid(format!(
                    "{} exists, and a key is never written over a file",
                    path.display()
                )),
                _ => at(path)(error),
            }
        })?;
        let written = writeln!(file, "{}", key.to_hex()).and_then(|()| file.sync_all());
        written.and_then(|()| sync_folder(folder_of(path))).map_err(at(path))?;
        Ok(key)
    }

    pub(crate) fn to_hex(&self) -> String {
        hex::encode(&self.key.secret_bytes())
    }

    /// Its Ethereum address.
    pub fn address(&self) -> Address {
        self.address
    }

    /// Signs a message as `personal_sign` does.
    pub fn sign(&self, message: &[u8]) -> Signature {
        let (parity, compact) =
            SECP256K1.sign_ecdsa_recoverable(digest(message), &self.key).serialize_compact();
        Signature(std::array::from_fn(|at| {
            compact.get(at).copied().unwrap_or(27 + i32::from(parity) as u8)
        }))
    }
}

impl std::fmt::Debug for SigningKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "SigningKey({})", self.address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_v_of_0_or_1_has_a_signer_only_once_normalized() {
        let key = SigningKey::new([7; 32]).unwrap();
        for v in [27, 28] {
            let message = (0..=255).map(|byte| [byte]).find(|m| key.sign(m).0[64] == v).unwrap();
            let canonical = key.sign(&message);
            let with_v = |v| {
                let mut signature = canonical;
                signature.0[64] = v;
                signature
            };
            assert_eq!(with_v(v - 27).signer(&message), None);
            assert_eq!(with_v(v - 27).normalized().signer(&message), Some(key.address()));
            assert_eq!(canonical.normalized(), canonical);
            assert_eq!(with_v(v - 25).normalized(), with_v(v - 25));
        }
    }

    #[test]
    fn the_high_s_twin_of_a_signature_is_refused() {
        let key = SigningKey::new([7; 32]).unwrap();
        let mut signature = key.sign(b"hello");
        assert_eq!(signature.signer(b"hello"), Some(key.address()));
        assert_ne!(signature.signer(b"other"), Some(key.address()));
        let s = SecretKey::from_byte_array(signature.0[32..64].try_into().unwrap()).unwrap();
        signature.0[32..64].copy_from_slice(&s.negate().secret_bytes());
        signature.0[64] ^= 27 ^ 28;
        assert_eq!(signature.signer(b"hello"), None);
    }
}
