//! Chance, for layouts that must not tell in what order their items came. No result depends on it.

use std::hash::{BuildHasher, RandomState};

/// The numbers below `count`, in an order that is kept nowhere.
pub fn shuffled(count: usize) -> Vec<u32> {
    let lots = RandomState::new();
    let mut numbers = Vec::from_iter(0..count as u32);
    numbers.sort_by_cached_key(|&number| lots.hash_one(number));
    numbers
}

/// Room to spare beside a list of this length. It is geometric, so one more place to spare is
/// about as likely, and does not show that an item was removed.
pub(crate) fn spare_room(len: usize) -> usize {
    let chance = (RandomState::new().hash_one(len) >> 11 | 1) as f64 / (1u64 << 53) as f64;
    (-chance.ln() * (len / 4 + 2) as f64) as usize
}
