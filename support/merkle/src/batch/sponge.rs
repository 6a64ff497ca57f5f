//! Absorbing and squeezing over several Keccak states that are permuted together.

use super::keccak;
use crate::Node;

pub(super) const RATE: usize = 136;
pub(super) const MAX_LANES: usize = 8;
pub(super) const PAD_START: u8 = 0x01;
pub(super) const PAD_END: u8 = 0x80;

pub(super) type Block = [u8; RATE];

/// Independent states, one in each lane. Arrays may be longer than there are lanes.
pub(super) trait States {
    const LANES: usize;

    /// Adds a block to each state, which is cleared first where it `is_new`, and permutes them.
    fn absorb(&mut self, blocks: [&Block; MAX_LANES], is_new: [bool; MAX_LANES]);
    fn squeeze(&self) -> [Node; MAX_LANES];

    /// Hashes a message of 32 or 64 bytes in each lane.
    #[inline(always)]
    fn hash_short<const LENGTH: usize>(&mut self, messages: &[[u8; LENGTH]]) -> [Node; MAX_LANES] {
        let mut blocks = [[0; RATE]; MAX_LANES];
        for (block, message) in blocks.iter_mut().zip(messages) {
            pad(message, block);
        }
        self.absorb(blocks.each_ref(), [true; MAX_LANES]);
        self.squeeze()
    }
}

#[inline(always)]
pub(super) fn pad(end: &[u8], block: &mut Block) {
    *block = [0; RATE];
    block[..end.len()].copy_from_slice(end);
    block[end.len()] = PAD_START;
    block[RATE - 1] |= PAD_END;
}

/// Hashing that can be done on any [`States`], or one message at a time.
pub(super) trait Job {
    fn run<S: States>(self, states: S);
    fn run_plain(self);
}

/// Messages of one length, 32 or 64 bytes.
pub(super) struct Short<'a, const LENGTH: usize> {
    pub(super) messages: &'a [[u8; LENGTH]],
    pub(super) hashes: &'a mut [Node],
}

impl<const LENGTH: usize> Job for Short<'_, LENGTH> {
    #[inline(always)]
    fn run<S: States>(self, mut states: S) {
        let groups = self.messages.chunks(S::LANES).zip(self.hashes.chunks_mut(S::LANES));
        for (messages, hashes) in groups {
            let mut few = [[0; LENGTH]; MAX_LANES];
            let is_full = messages.len() == S::LANES;
            if !is_full {
                few[..messages.len()].copy_from_slice(messages);
            }
            let hashed = states.hash_short(if is_full { messages } else { &few[..S::LANES] });
            if hashes.len() == S::LANES {
                hashes[..S::LANES].copy_from_slice(&hashed[..S::LANES])
            } else {
                hashes.copy_from_slice(&hashed[..hashes.len()])
            }
        }
    }

    fn run_plain(self) {
        for (message, hash) in self.messages.iter().zip(self.hashes) {
            *hash = keccak(message);
        }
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

impl Job for Messages<'_> {
    #[inline(always)]
    fn run<S: States>(self, mut states: S) {
        let mut waiting =
            self.messages.iter().zip(self.hashes).map(|(m, hash)| InFlight { rest: Some(m), hash });
        let mut lanes: [Option<InFlight>; MAX_LANES] = Default::default();
        let lanes = &mut lanes[..S::LANES];
        let mut last_blocks = [[0; RATE]; MAX_LANES];
        let mut is_new = [true; MAX_LANES];
        lanes.fill_with(|| waiting.next());
        while lanes.iter().any(Option::is_some) {
            let mut blocks = [&[0; RATE]; MAX_LANES];
            for ((flight, block), last) in lanes.iter_mut().zip(&mut blocks).zip(&mut last_blocks) {
                let Some(InFlight { rest, .. }) = flight else { continue };
                let bytes = rest.unwrap_or_default();
                (*block, *rest) = match bytes.split_first_chunk() {
                    Some((block, rest)) => (block, Some(rest)),
                    None => {
                        pad(bytes, last);
                        (&*last, None)
                    }
                };
            }
            states.absorb(blocks, is_new);
            for ((flight, hashed), is_new) in
                lanes.iter_mut().zip(states.squeeze()).zip(&mut is_new)
            {
                *is_new = flight.as_ref().is_none_or(|flight| flight.rest.is_none());
                if let Some(InFlight { rest: None, hash }) = flight {
                    **hash = hashed;
                    *flight = waiting.next();
                }
            }
        }
    }

    fn run_plain(self) {
        for (message, hash) in self.messages.iter().zip(self.hashes) {
            *hash = keccak(message);
        }
    }
}
