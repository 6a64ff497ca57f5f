//! Numbers by digests.

use crate::{Column, kept};
use bytemuck::{Pod, Zeroable};

type Digest = [u8; 16];

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Slot {
    digest: Digest,
    /// One more than the number, or zero in an empty slot.
    value: u32,
}

/// A hash table in one column, at most three quarters full.
#[derive(Debug, Clone, Default)]
pub struct Table {
    slots: Column<Slot>,
    count: usize,
}

kept!(Table { slots, count });

fn start_of(digest: &Digest) -> u32 {
    u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]])
}

fn home(start: u32, slots: usize) -> usize {
    ((u64::from(start) * slots as u64) >> 32) as usize
}

/// Empties a slot of a table with linear probing, and closes the gap. `home_of` gives `None` for
/// an empty slot.
pub(crate) fn vacate<T: Pod>(
    slots: &mut Column<T>,
    mut gap: usize,
    home_of: impl Fn(&T) -> Option<usize>,
) {
    let size = slots.len();
    let mut at = (gap + 1) % size;
    while let Some(home) = home_of(&slots[at]) {
        if (at + size - home) % size >= (at + size - gap) % size {
            slots[gap] = slots[at];
            gap = at;
        }
        at = (at + 1) % size;
    }
    slots[gap] = T::zeroed();
}

impl Table {
    /// The slots from a digest's home on, around the end.
    fn probes(&self, start: u32) -> impl Iterator<Item = (usize, &Slot)> {
        let size = self.slots.len();
        let first = home(start, size);
        (first..size).chain(0..first).map(|at| (at, &self.slots[at]))
    }

    /// The digest's slot, or the empty one where it would go.
    fn slot(&self, digest: &Digest) -> Option<(usize, &Slot)> {
        self.probes(start_of(digest)).find(|(_, slot)| slot.value == 0 || slot.digest == *digest)
    }

    pub fn get(&self, digest: &Digest) -> Option<u32> {
        self.slot(digest)?.1.value.checked_sub(1)
    }

    /// The numbers of the digests whose first four bytes are these, read as big-endian.
    pub fn starting_with(&self, start: u32) -> impl Iterator<Item = u32> {
        let run = self.probes(start).map(|probe| probe.1).take_while(|slot| slot.value != 0);
        run.filter(move |slot| start_of(&slot.digest) == start).map(|slot| slot.value - 1)
    }

    /// Gives the number that the digest had.
    pub fn insert(&mut self, digest: Digest, number: u32) -> Option<u32> {
        if 4 * (self.count + 1) > 3 * self.slots.len() {
            let larger = vec![Slot::zeroed(); (2 * self.slots.len()).max(8)];
            let old = std::mem::replace(self, Self { slots: larger.into(), count: 0 });
            for slot in old.slots.all().iter().filter(|slot| slot.value != 0) {
                self.insert(slot.digest, slot.value - 1);
            }
        }
        let at = self.slot(&digest)?.0;
        let old = std::mem::replace(&mut self.slots[at], Slot { digest, value: number + 1 });
        self.count += usize::from(old.value == 0);
        old.value.checked_sub(1)
    }

    pub fn remove(&mut self, digest: &Digest) {
        let Some((at, _)) = self.slot(digest).filter(|(_, slot)| slot.value != 0) else { return };
        let size = self.slots.len();
        vacate(&mut self.slots, at, |it| (it.value != 0).then(|| home(start_of(&it.digest), size)));
        self.count -= 1;
    }
}
