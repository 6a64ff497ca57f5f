//! Keccak-f\[1600\] on eight states at once with AVX-512, or four with AVX2. Word `i` of all the
//! states lies together, as one vector, and messages are turned that way in registers. Where there
//! are enough messages, AVX2 takes 32 at once in another layout, that of [`sliced`].

use super::sponge::{Job, Messages, RATE, Short};
use crate::Node;
use sliced::LANES;
use std::arch::{asm, x86_64::__m256i};

/// From the shift register of FIPS 202, section 3.2.5.
const ROUND_CONSTANTS: [u64; 24] = {
    let mut constants = [0; 24];
    let mut register = 1u8;
    let mut step = 0;
    while step < 24 * 7 {
        constants[step / 7] |= (register as u64 & 1) << ((1 << (step % 7)) - 1);
        register = (register << 1) ^ ((register >> 7) * 0x71);
        step += 1;
    }
    constants
};

/// Rho and pi: calls `$row!` with each output row's number, source words and their rotations.
macro_rules! each_row {
    ($row:ident, $($name:tt)*) => {
        $row!($($name)* 0; 0:0, 6:44, 12:43, 18:21, 24:14);
        $row!($($name)* 1; 3:28, 9:20, 10:3, 16:45, 22:61);
        $row!($($name)* 2; 1:1, 7:6, 13:25, 19:8, 20:18);
        $row!($($name)* 3; 4:27, 5:36, 11:10, 17:15, 23:56);
        $row!($($name)* 4; 2:62, 8:55, 14:39, 15:41, 21:2);
    };
}

mod avx2;
mod avx512;
mod interleaved;
mod sliced;

/// Fewer messages than this are hashed sooner four at a time than in a sliced group with idle lanes.
const FEWEST_SLICED: usize = 24;

/// The same vector, worked out by this point. Left alone, the compiler regroups a running sum and
/// spills its terms, which makes a sliced round a fifth slower.
#[target_feature(enable = "avx2")]
#[inline]
#[allow(unsafe_code)]
fn settled(mut vector: __m256i) -> __m256i {
    // SAFETY: the assembly is only a comment.
    unsafe { asm!("/* {0} */", inout(ymm_reg) vector, options(nostack, preserves_flags)) };
    vector
}

/// A kernel that this processor is known to run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Kernel {
    wide: bool,
}

impl Kernel {
    /// Slowest first.
    pub(super) fn detect() -> impl DoubleEndedIterator<Item = Self> {
        let avx2 = is_x86_feature_detected!("avx2").then_some(Self { wide: false });
        let avx512 = is_x86_feature_detected!("avx512f").then_some(Self { wide: true });
        avx2.into_iter().chain(avx512)
    }

    pub(super) fn name(self) -> &'static str {
        if self.wide { "avx512x8" } else { "avx2" }
    }

    #[allow(unsafe_code)]
    pub(super) fn hash_short<const LENGTH: usize>(self, job: Short<LENGTH>) {
        if self.wide || job.messages.len() < LANES {
            return self.run(job);
        }
        let (groups, messages) = job.messages.as_chunks();
        let (hashed, hashes) = job.hashes[..job.messages.len()].as_chunks_mut();
        // SAFETY: a `Kernel` that is not wide exists only after AVX2 has been detected.
        unsafe { sliced::hash_short(groups, hashed) };
        self.run(Short { messages, hashes });
    }

    /// On AVX2, messages with the same number of blocks are sliced together.
    #[allow(unsafe_code)]
    pub(super) fn hash_all(self, job: Messages) {
        if self.wide || job.messages.len() < FEWEST_SLICED {
            return self.run(job);
        }
        let Messages { messages, hashes } = job;
        let blocks = |&at: &usize| messages[at].len() / RATE;
        let mut order = Vec::from_iter(0..messages.len());
        order.sort_unstable_by_key(blocks);
        let mut left = Vec::new();
        let alike = order.chunk_by(|a, b| blocks(a) == blocks(b));
        for group in alike.flat_map(|alike| alike.chunks(LANES)) {
            if group.len() < FEWEST_SLICED {
                left.extend_from_slice(group);
                continue;
            }
            let lanes = std::array::from_fn(|lane| messages[*group.get(lane).unwrap_or(&group[0])]);
            let mut hashed = [Node::default(); LANES];
            // SAFETY: a `Kernel` that is not wide exists only after AVX2 has been detected.
            unsafe { sliced::hash_alike(&lanes, &mut hashed) };
            group.iter().zip(hashed).for_each(|(&at, hash)| hashes[at] = hash);
        }
        let messages = Vec::from_iter(left.iter().map(|&at| messages[at]));
        let mut hashed = vec![Node::default(); left.len()];
        self.run(Messages { messages: &messages, hashes: &mut hashed });
        left.iter().zip(hashed).for_each(|(&at, hash)| hashes[at] = hash);
    }

    #[allow(unsafe_code)]
    fn run(self, job: impl Job) {
        // SAFETY: a `Kernel` exists only after its feature has been detected.
        unsafe { if self.wide { avx512::run(job) } else { avx2::run(job) } }
    }
}
