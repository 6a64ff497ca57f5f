//! Ethereum addresses.

use slotwise_merkle::{hex, hex_type};

hex_type!(
    /// An Ethereum address: a miner, a validator or a contract.
    ///
    /// Parsed from text in mixed case, it must have its EIP-55 checksum. Deserialised, it may be in
    /// any case. It is written in lower case.
    pub Address, 20, from_str = hex::decode_address
);

#[cfg(test)]
mod tests {
    use super::*;
    use hex::HexError;

    /// Checksummed by Python's `eth-utils`.
    const CHECKSUMMED: [&str; 3] = [
        "0x0123456789abcDEF0123456789abCDef01234567",
        "0xfeDcbaFEdcBaFEDcbAfedcBAfeDCBAFeDCBafEdc",
        "0xC0Ffeec0ffEec0ffEEc0FFEEc0FFEEc0ffEEC0de",
    ];

    #[test]
    fn a_checksum_or_a_single_case_is_accepted_and_written_in_lower_case() {
        for text in CHECKSUMMED {
            let lower = text.to_lowercase();
            let bare = format!(" {}\n", &text[2..]);
            let upper = format!("0x{}", text[2..].to_uppercase());
            for spelling in [text, &lower, &upper, &text.to_uppercase(), &bare] {
                assert_eq!(spelling.parse::<Address>().unwrap().to_string(), lower);
            }
        }
    }

    #[test]
    fn any_letter_in_the_wrong_case_is_refused() {
        for text in CHECKSUMMED {
            for (at, _) in text.match_indices(char::is_alphabetic).skip(1) {
                let mut slip = text.as_bytes().to_vec();
                slip[at] ^= b'a' ^ b'A';
                let slip = String::from_utf8(slip).unwrap();
                assert_eq!(slip.parse::<Address>(), Err(HexError::BadChecksum), "{slip}");
            }
        }
    }
}
