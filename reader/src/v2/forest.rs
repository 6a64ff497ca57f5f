//! What trees add to candidates' scores, sixteen candidates at a time where the processor can.

use super::features::{Candidates, RUN};
use super::layout::Tree;

/// What one step of a leaf is worth.
const STEP: i32 = 512;

/// Adds each candidate's leaves to its score, or with a `sign` of -1 takes them away.
#[allow(unsafe_code)]
pub fn add_trees<'a>(
    trees: impl Iterator<Item = &'a Tree> + Clone,
    found: &Candidates,
    sign: i32,
    scores: &mut [i32],
) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: AVX2 was detected.
        return unsafe { avx2(trees, found, sign, scores) };
    }
    plain(trees, found, sign, scores);
}

fn plain<'a>(
    trees: impl Iterator<Item = &'a Tree>,
    found: &Candidates,
    sign: i32,
    scores: &mut [i32],
) {
    for tree in trees {
        for (first, scores) in (0..).step_by(RUN).zip(scores.chunks_mut(RUN)) {
            let mut leaves = [0u16; RUN];
            for (feature, least) in tree.splits {
                for (leaf, value) in leaves.iter_mut().zip(found.run(feature.into(), first)) {
                    *leaf = *leaf << 1 | u16::from(value >= least);
                }
            }
            for (score, leaf) in scores.iter_mut().zip(leaves) {
                *score += sign * STEP * i32::from(tree.leaves[usize::from(leaf & 15)]);
            }
        }
    }
}

/// The leaves of all the trees that a state can hold add up within 16 bits.
#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn avx2<'a>(
    trees: impl Iterator<Item = &'a Tree> + Clone,
    found: &Candidates,
    sign: i32,
    scores: &mut [i32],
) {
    use bytemuck::cast;
    use std::arch::x86_64::*;
    for (first, scores) in (0..).step_by(RUN).zip(scores.chunks_mut(RUN)) {
        let mut sums = _mm256_setzero_si256();
        for tree in trees.clone() {
            let mut leaf = _mm256_setzero_si256();
            for (feature, least) in tree.splits {
                let values = cast(found.run(feature.into(), first));
                // Each comparison gives -1 where the bit is clear.
                let below = _mm256_cmpgt_epi16(_mm256_set1_epi16(least), values);
                leaf = _mm256_add_epi16(_mm256_add_epi16(leaf, leaf), below);
            }
            // The leaf is looked up into the high byte, so that a shift extends its sign.
            let index = _mm256_slli_epi16::<8>(_mm256_add_epi16(leaf, _mm256_set1_epi16(15)));
            let leaves = _mm256_shuffle_epi8(cast([tree.leaves; 2]), index);
            sums = _mm256_add_epi16(sums, _mm256_srai_epi16::<8>(leaves));
        }
        for (score, sum) in scores.iter_mut().zip(cast::<_, [i16; RUN]>(sums)) {
            *score += sign * STEP * i32::from(sum);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::v2::Feature;
    use proptest::{collection::vec, prelude::*};

    proptest! {
        #[test]
        fn the_fast_leaves_are_the_plain_ones(
            rows in vec([-3..3i64, -3..3, -3..3], 0..40),
            trees in vec((prop::array::uniform4((0..3u16, -3..3i16)), any::<[i8; 16]>()), 0..96),
        ) {
            let mut found = Candidates::new(vec![0; rows.len()], false);
            (0..3).for_each(|at| found.fill(Feature::ALL[at], |row| rows[row][at]));
            let trees = Vec::from_iter(trees.into_iter().map(|(splits, leaves)| Tree { splits, leaves }));
            let (mut fast, mut slow) = (vec![7; rows.len()], vec![7; rows.len()]);
            add_trees(trees.iter(), &found, -1, &mut fast);
            plain(trees.iter(), &found, -1, &mut slow);
            prop_assert_eq!(fast, slow);
        }
    }
}
