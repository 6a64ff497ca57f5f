//! Absorbing and squeezing over several Keccak states that are permuted together.

use super::keccak;
use crate::Node;

const RATE: usize = 136;
const LAST_WORD: usize = RATE / 8 - 1;
const MAX_LANES: usize = 8;
const PAD_START: u64 = 0x01;
const PAD_END: u64 = 0x80 << 56;

/// Independent states, one in each lane. They start as zeros.
pub(super) trait States {
    const LANES: usize;
    fn word(&mut self, lane: usize, index: usize) -> &mut u64;
    fn clear(&mut self);
    fn permute(&mut self);
}

/// Hashing that can be done on any [`States`], or one message at a time.
pub(super) trait Job {
    fn run<S: States>(self, states: S);
    fn run_plain(self);
}

#[inline(always)]
fn absorb(states: &mut impl States, lane: usize, words: &[[u8; 8]]) {
    for (index, word) in words.iter().enumerate() {
        *states.word(lane, index) ^= u64::from_le_bytes(*word);
    }
}

#[inline(always)]
fn squeeze(states: &mut impl States, lane: usize, hash: &mut Node) {
    for (index, word) in hash.as_chunks_mut().0.iter_mut().enumerate() {
        *word = states.word(lane, index).to_le_bytes();
    }
}

/// Messages of one length, a multiple of 8 that fits in a block.
pub(super) struct Short<'a, const LENGTH: usize> {
    pub(super) messages: &'a [[u8; LENGTH]],
    pub(super) hashes: &'a mut [Node],
}

impl<const LENGTH: usize> Job for Short<'_, LENGTH> {
    #[inline(always)]
    fn run<S: States>(self, mut states: S) {
        let groups = self.messages.chunks(S::LANES).zip(self.hashes.chunks_mut(S::LANES));
        for (messages, hashes) in groups {
            states.clear();
            for (lane, message) in messages.iter().enumerate() {
                for (index, word) in message.as_chunks().0.iter().enumerate() {
                    *states.word(lane, index) = u64::from_le_bytes(*word);
                }
                *states.word(lane, LENGTH / 8) = PAD_START;
                *states.word(lane, LAST_WORD) = PAD_END;
            }
            states.permute();
            for (lane, hash) in hashes.iter_mut().enumerate() {
                squeeze(&mut states, lane, hash);
            }
        }
    }

    fn run_plain(self) {
        self.messages.iter().zip(self.hashes).for_each(|(message, hash)| *hash = keccak(message));
    }
}

/// Messages of any lengths. A lane takes the next message as soon as its own ends.
pub(super) struct Messages<'a> {
    pub(super) messages: &'a [&'a [u8]],
    pub(super) hashes: &'a mut [Node],
}

struct InFlight<'a> {
    /// `None` once the padded last block is absorbed.
    rest: Option<&'a [u8]>,
    hash: &'a mut Node,
}

/// Absorbs one block and returns what is left.
#[inline(always)]
fn absorb_block<'a>(states: &mut impl States, lane: usize, bytes: &'a [u8]) -> Option<&'a [u8]> {
    if let Some((block, rest)) = bytes.split_first_chunk::<RATE>() {
        absorb(states, lane, block.as_chunks().0);
        return Some(rest);
    }
    let (words, tail) = bytes.as_chunks();
    absorb(states, lane, words);
    *states.word(lane, words.len()) ^=
        tail.iter().rev().fold(PAD_START, |word, &byte| word << 8 | u64::from(byte));
    *states.word(lane, LAST_WORD) ^= PAD_END;
    None
}

impl Job for Messages<'_> {
    #[inline(always)]
    fn run<S: States>(self, mut states: S) {
        let mut waiting =
            self.messages.iter().zip(self.hashes).map(|(m, hash)| InFlight { rest: Some(m), hash });
        let mut lanes: [Option<InFlight>; MAX_LANES] = Default::default();
        let lanes = &mut lanes[..S::LANES.min(MAX_LANES)];
        lanes.fill_with(|| waiting.next());
        while lanes.iter().any(Option::is_some) {
            for (lane, flight) in lanes.iter_mut().enumerate() {
                if let Some(InFlight { rest, .. }) = flight {
                    *rest = rest.and_then(|bytes| absorb_block(&mut states, lane, bytes));
                }
            }
            states.permute();
            for (lane, flight) in lanes.iter_mut().enumerate() {
                if let Some(InFlight { rest: None, hash }) = flight {
                    squeeze(&mut states, lane, hash);
                    (0..25).for_each(|index| *states.word(lane, index) = 0);
                    *flight = waiting.next();
                }
            }
        }
    }

    fn run_plain(self) {
        self.messages.iter().zip(self.hashes).for_each(|(message, hash)| *hash = keccak(message));
    }
}
