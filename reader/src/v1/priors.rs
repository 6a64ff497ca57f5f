//! How a memory's length and recency scale its match.

use super::cells::{MIN_PRIOR, ONE, Settings};
use super::index::Place;

/// `(a - b) / (a + b)` in 256ths, rounded toward zero.
pub(crate) fn contrast(a: u128, b: u128) -> i16 {
    ((a as i128 - b as i128) * i128::from(ONE)).checked_div((a + b) as i128).unwrap_or(0) as i16
}

fn prior(strength: i32, contrast: i16) -> u32 {
    (ONE + strength * i32::from(contrast) / ONE).max(MIN_PRIOR).cast_unsigned()
}

pub(crate) fn priors(settings: &Settings, place: &Place) -> u32 {
    prior(settings.length, place.length) * prior(settings.recency, place.recency)
}
