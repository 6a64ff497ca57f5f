//! Drawing a shard's members from one family.

use sha2::{Digest, Sha256};
use std::num::NonZeroUsize;

slotwise_merkle::hex_type!(
    /// Seeds the draw of a shard.
    pub ShardId, 16
);

/// A pseudo-random sample of each family.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Shard {
    id: ShardId,
    size: NonZeroUsize,
}

impl Shard {
    /// The shard that takes `size` members from each family.
    pub fn new(id: ShardId, size: NonZeroUsize) -> Self {
        Self { id, size }
    }

    /// Its id.
    pub fn id(&self) -> ShardId {
        self.id
    }

    /// The most members that it takes from a family.
    pub fn size(&self) -> NonZeroUsize {
        self.size
    }

    /// The members of one family that are drawn, in the family's order.
    pub fn draw<'a, T: Copy>(&self, family: &[T], id_of: impl Fn(T) -> &'a str) -> Vec<T> {
        let size = self.size.get();
        if family.len() <= size {
            return family.to_vec();
        }
        let seeded = Sha256::new_with_prefix(format!("{}:", self.id));
        let rank = |member| seeded.clone().chain_update(id_of(member)).finalize().into();
        let mut ranked: Vec<([u8; 32], usize)> =
            family.iter().map(|&member| rank(member)).zip(0..).collect();
        ranked.select_nth_unstable(size);
        ranked.truncate(size);
        ranked.sort_unstable_by_key(|&(_, place)| place);
        ranked.into_iter().map(|(_, place)| family[place]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::btree_set, prelude::*};

    proptest! {
        #[test]
        fn a_draw_equals_a_full_sort(ids in btree_set(".{1,6}", 0..40), id: [u8; 16], size in 1..20usize) {
            let shard = Shard::new(ShardId::new(id), size.try_into()?);
            let ids: Vec<&str> = ids.iter().map(String::as_str).collect();
            let mut expected = ids.clone();
            expected.sort_by_key(|id| Sha256::digest(format!("{}:{id}", shard.id())));
            expected.truncate(size);
            expected.sort();
            prop_assert_eq!(shard.draw(&ids, |id| id), expected);
        }
    }
}
