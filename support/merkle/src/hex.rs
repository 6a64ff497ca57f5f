//! Strict hex: with or without `0x`, in either case, with white space around it.

/// Why some text is not the hex that was wanted.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HexError {
    #[error("bad hex: {found:?} at digit {position} is not 0-9 or a-f")]
    NotADigit { found: char, position: usize },
    #[error("bad hex: an odd number of digits ({0})")]
    OddLength(usize),
    #[error("wrong length: expected {expected} hex digits, found {found}")]
    WrongLength { expected: usize, found: usize },
    #[error("bad checksum: the address's mixed case fails EIP-55, so it may be mistyped")]
    BadChecksum,
}

fn digits(text: &str) -> &str {
    let text = text.trim();
    text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")).unwrap_or(text)
}

fn fault(digits: &str) -> HexError {
    match digits.chars().enumerate().find(|(_, c)| !c.is_ascii_hexdigit()) {
        Some((index, found)) => HexError::NotADigit { found, position: index + 1 },
        None => HexError::OddLength(digits.len()),
    }
}

/// Decodes hex of any length.
pub fn decode(text: &str) -> Result<Vec<u8>, HexError> {
    let digits = digits(text);
    // The library would strip a second prefix.
    if matches!(digits.as_bytes().get(1), Some(b'x' | b'X')) {
        return Err(fault(digits));
    }
    const_hex::decode(digits).map_err(|_| fault(digits))
}

/// Decodes exactly `N` bytes.
pub fn decode_array<const N: usize>(text: &str) -> Result<[u8; N], HexError> {
    let wrong_length = |found| HexError::WrongLength { expected: 2 * N, found };
    match decode(text) {
        Ok(bytes) => bytes.try_into().map_err(|bytes: Vec<u8>| wrong_length(2 * bytes.len())),
        Err(HexError::OddLength(found)) => Err(wrong_length(found)),
        Err(error) => Err(error),
    }
}

/// Decodes an Ethereum address. One in mixed case must have its EIP-55 checksum.
pub fn decode_address(text: &str) -> Result<[u8; 20], HexError> {
    let bytes = decode_array(text)?;
    let digits = digits(text);
    let lower = digits.to_ascii_lowercase();
    let upper = digits.to_ascii_uppercase();
    let nibbles =
        crate::keccak(lower.as_bytes()).into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
    let checksum_holds = (digits.bytes().zip(nibbles)).all(|(digit, nibble)| {
        digit.is_ascii_digit() || digit.is_ascii_uppercase() == (nibble >= 8)
    });
    if digits == lower || digits == upper || checksum_holds {
        Ok(bytes)
    } else {
        Err(HexError::BadChecksum)
    }
}

/// Writes `0x` and lower-case hex.
pub fn encode(bytes: &[u8]) -> String {
    const_hex::encode_prefixed(bytes)
}

#[doc(hidden)]
pub use serde as __serde;

/// Declares a fixed-size byte string that reads and writes as hex, so that
/// each kind of hash has its own type. For the Slotwise crates only.
///
/// `from_str` names a stricter parser for typed text. Serde stays lenient, so stored files open.
#[doc(hidden)]
#[macro_export]
macro_rules! hex_type {
    ($(#[$doc:meta])* $visibility:vis $name:ident, $size:literal) => {
        $crate::hex_type!($(#[$doc])* $visibility $name, $size, from_str = $crate::hex::decode_array);
    };
    ($(#[$doc:meta])* $visibility:vis $name:ident, $size:literal, from_str = $parse:path) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
        $visibility struct $name([u8; $size]);

        impl $name {
            /// Wraps big-endian bytes.
            $visibility const fn new(bytes: [u8; $size]) -> Self {
                Self(bytes)
            }

            /// The big-endian bytes.
            $visibility const fn as_bytes(&self) -> &[u8; $size] {
                &self.0
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.write_str(&$crate::hex::encode(&self.0))
            }
        }

        impl ::std::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Display::fmt(self, f)
            }
        }

        impl ::std::str::FromStr for $name {
            type Err = $crate::hex::HexError;

            fn from_str(text: &str) -> ::std::result::Result<Self, Self::Err> {
                $parse(text).map(Self)
            }
        }

        const _: () = {
            use $crate::hex::__serde::{Deserialize, Deserializer, Serialize, Serializer, de};
            use ::std::result::Result;

            impl Serialize for $name {
                fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    serializer.serialize_str(&$crate::hex::encode(&self.0))
                }
            }

            impl<'de> Deserialize<'de> for $name {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    let text = String::deserialize(deserializer)?;
                    $crate::hex::decode_array(&text).map(Self).map_err(de::Error::custom)
                }
            }
        };
    };
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn faults_are_named() {
        assert_eq!(decode("0xzz"), Err(HexError::NotADigit { found: 'z', position: 1 }));
        assert_eq!(decode("0x0x12"), Err(HexError::NotADigit { found: 'x', position: 2 }));
        assert_eq!(decode("abc"), Err(HexError::OddLength(3)));
        assert_eq!(decode_array::<2>("ab"), Err(HexError::WrongLength { expected: 4, found: 2 }));
    }

    proptest! {
        #[test]
        fn every_spelling_decodes(bytes: Vec<u8>) {
            let hex = encode(&bytes);
            for text in [hex.clone(), hex.to_uppercase(), format!(" {}\r\n", &hex[2..])] {
                prop_assert_eq!(&decode(&text)?, &bytes);
            }
        }

        #[test]
        fn whatever_decodes_was_hex(text in "(0x)?[0-9a-gxé ]{0,6}") {
            if let Ok(bytes) = decode(&text) {
                prop_assert_eq!(&encode(&bytes)[2..], digits(&text));
            }
        }
    }
}
