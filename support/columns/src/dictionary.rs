//! Strings numbered in the order of their first use.

use crate::table::vacate;
use crate::{Column, Strings, kept, saved};
use bytemuck::{Pod, Zeroable};

/// A string this short is its own key, so finding it compares no text.
const SHORT: usize = 7;

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Slot {
    /// Zero in an empty slot.
    key: u64,
    number: u32,
}

/// A hash table. Its hash is ours, since a file depends on it.
#[derive(Debug, Clone, Default)]
pub struct Dictionary {
    strings: Strings,
    /// A power of two, and at most half full.
    slots: Column<Slot>,
}

saved!(Dictionary { strings, slots });
kept!(Dictionary { strings, slots });

#[inline]
fn mix(value: u64) -> u64 {
    let product = u128::from(value) * 0x9E37_79B9_7F4A_7C15;
    product as u64 ^ (product >> 64) as u64
}

#[inline]
fn key(text: &[u8]) -> u64 {
    let length = text.len();
    if let Some(last) = text.last_chunk::<{ SHORT + 1 }>() {
        let words = text.as_chunks().0.iter().chain([last]);
        return words.fold(length as u64, |key, word| mix(key ^ u64::from_le_bytes(*word)))
            | 1 << 63;
    }
    let quad = |bytes: &[u8; 4]| u64::from(u32::from_le_bytes(*bytes));
    let bytes = match text.first_chunk().zip(text.last_chunk()) {
        Some((first, last)) => quad(first) | quad(last) << (8 * (length - 4)),
        None => text.iter().rfold(0, |key, &byte| key << 8 | u64::from(byte)),
    };
    (length as u64 + 1) << 56 | bytes
}

impl Dictionary {
    pub fn strings(&self) -> &Strings {
        &self.strings
    }

    #[inline]
    pub fn find(&self, text: &str) -> Option<u32> {
        let key = key(text.as_bytes());
        let mask = self.slots.len().checked_sub(1)?;
        let mut at = mix(key) as usize;
        loop {
            let slot = self.slots[at & mask];
            if slot.key == key
                && (text.len() <= SHORT
                    || self.strings.bytes(slot.number as usize) == text.as_bytes())
            {
                return Some(slot.number);
            } else if slot.key == 0 {
                return None;
            }
            at = at.wrapping_add(1);
        }
    }

    /// Its number, and whether it is new.
    #[inline]
    pub fn intern(&mut self, text: &str) -> (u32, bool) {
        self.find(text).map_or_else(|| (self.add(text), true), |number| (number, false))
    }

    fn add(&mut self, text: &str) -> u32 {
        let place = |slots: &mut Column<Slot>, slot: Slot| {
            let mut at = mix(slot.key) as usize & (slots.len() - 1);
            while slots[at].key != 0 {
                at = (at + 1) & (slots.len() - 1);
            }
            slots[at] = slot;
        };
        let number = self.strings.len();
        let slots = &mut self.slots;
        if 2 * number >= slots.len() {
            let larger = vec![Slot::zeroed(); (2 * slots.len()).max(8)];
            let old = std::mem::replace(slots, larger.into());
            for &slot in old.all().iter().filter(|slot| slot.key != 0) {
                place(slots, slot);
            }
        }
        place(slots, Slot { key: key(text.as_bytes()), number: number as u32 });
        self.strings.push(text);
        number as u32
    }

    /// Leaves nothing of a string but its length. Its number is not used again.
    pub fn remove(&mut self, number: u32) {
        let mask = self.slots.len() - 1;
        let home = |key: u64| (key != 0).then(|| mix(key) as usize & mask);
        let mut at = mix(key(self.strings.bytes(number as usize))) as usize & mask;
        while self.slots[at].key != 0 && self.slots[at].number != number {
            at = (at + 1) & mask;
        }
        vacate(&mut self.slots, at, |slot| home(slot.key));
        self.strings.blank(number as usize);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*};

    proptest! {
        #[test]
        fn it_numbers_strings_as_a_plain_search_does(texts in vec("[a\\x00é]{0,3}(aaaa){0,2}[ab]?", 0..200)) {
            let (mut dictionary, mut plain) = (Dictionary::default(), Vec::new());
            for text in &texts {
                let known = plain.iter().position(|other| *other == text).map(|at| at as u32);
                prop_assert_eq!(dictionary.intern(text), (known.unwrap_or(plain.len() as u32), known.is_none()));
                plain.extend(known.is_none().then_some(text));
            }
            prop_assert!(dictionary.strings().iter().eq(plain));
        }
    }
}
