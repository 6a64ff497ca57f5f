//! Keccak-f\[1600\] on eight states at once with AVX-512, or four with AVX2. Word `i` of all the
//! states lies together, as one vector, and messages are turned that way in registers.

use super::sponge::Job;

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
    ($row:ident, $($name:ident)*) => {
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
        if self.wide { "avx512x8" } else { "avx2x4" }
    }

    #[allow(unsafe_code)]
    pub(super) fn run(self, job: impl Job) {
        // SAFETY: a `Kernel` exists only after its feature has been detected.
        unsafe { if self.wide { avx512::run(job) } else { avx2::run(job) } }
    }
}
