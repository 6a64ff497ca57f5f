//! Dividing probes by a salted hash of their query, so that equal queries stay together.

use sha2::{Digest, Sha256};

/// Where a query falls under this salt, from 0 to 99. The lowest *n* percentiles are the hidden *n*%.
pub fn percentile(salt: &[u8], query: &str) -> u8 {
    let digest = Sha256::new_with_prefix(Sha256::digest(salt)).chain_update(query).finalize();
    let fraction = u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]);
    ((u64::from(fraction) * 100) >> 32) as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_salt_hides_about_the_right_share_and_other_queries() {
        let hidden = |salt: &[u8]| {
            Vec::from_iter((0..2000).filter(|n| percentile(salt, &n.to_string()) < 30))
        };
        assert!((540..660).contains(&hidden(b"one").len()));
        assert_ne!(hidden(b"one"), hidden(b"two"));
    }
}
