//! Means and their intervals, in floating point that is the same on every machine.

use crate::ppm;
use serde::{Deserialize, Serialize};

/// An interval for new probes is for a set that is this many times smaller than the visible one.
const FEWER_NEW_PROBES: f64 = 3.0;

/// A gain in ppm, with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interval {
    pub mean: i64,
    pub low: i64,
    pub high: i64,
}

/// A mean difference between two states on the same probes, and its standard error.
#[derive(Debug, Clone, Copy)]
pub struct Gain {
    pub mean: f64,
    pub error: f64,
    /// Degrees of freedom.
    freedom: f64,
}

impl Gain {
    /// `None` for fewer than two differences.
    pub fn of(differences: impl Iterator<Item = f64> + Clone) -> Option<Self> {
        let count = Some(differences.clone().count() as f64).filter(|&count| count > 1.0)?;
        let mean = differences.clone().sum::<f64>() / count;
        let variance = differences.map(|x| (x - mean) * (x - mean)).sum::<f64>() / (count - 1.0);
        Some(Self { mean, error: (variance / count).sqrt(), freedom: count - 1.0 })
    }

    /// The mean of the groups' means, with Satterthwaite's degrees of freedom. A group of one takes
    /// the spread of all.
    pub fn of_groups(groups: &[Vec<f64>]) -> Option<Self> {
        let all = Self::of(groups.iter().flatten().copied())?;
        let alone = |mean| Self { mean, error: all.error * (all.freedom + 1.0).sqrt(), ..all };
        let of_group = |group: &Vec<f64>| {
            Self::of(group.iter().copied()).or(group.first().copied().map(alone))
        };
        let gains = Vec::from_iter(groups.iter().filter_map(of_group));
        let sum = |term: fn(&Self) -> f64| gains.iter().map(term).sum::<f64>();
        let variance = sum(|gain| gain.error * gain.error);
        let freedom = variance * variance / sum(|gain| libm::pow(gain.error, 4.0) / gain.freedom);
        let count = gains.len() as f64;
        Some(Self {
            mean: sum(|gain| gain.mean) / count,
            error: variance.sqrt() / count,
            freedom: freedom.max(1.0),
        })
    }

    /// Where the true mean lies, by Student's t.
    pub fn interval(self) -> Interval {
        let margin = critical_t(self.freedom) * self.error;
        Interval {
            mean: ppm(self.mean),
            low: ppm(self.mean - margin),
            high: ppm(self.mean + margin),
        }
    }

    /// Where the mean of a new set will lie, which has chance of its own. Half of one probe is the
    /// least error, since a change that touched no probe here may touch one there.
    pub(crate) fn interval_for_new_probes(self) -> Interval {
        let error = self.error.max(0.5 / (self.freedom + 1.0)) * (1.0 + FEWER_NEW_PROBES).sqrt();
        Self { error, ..self }.interval()
    }
}

/// The chance that Student's |T| is under `t`: Simpson's rule, on the angle whose tangent is t/√ν.
fn chance_within(t: f64, freedom: f64) -> f64 {
    const STEPS: u32 = 1024;
    let step = libm::atan(t / freedom.sqrt()) / f64::from(STEPS);
    let term = |at: u32| {
        let weight = if at.is_multiple_of(STEPS) { 1 } else { 2 + 2 * (at % 2) };
        f64::from(weight) * libm::pow(libm::cos(step * f64::from(at)), freedom - 1.0)
    };
    let scale = libm::exp(libm::lgamma((freedom + 1.0) / 2.0) - libm::lgamma(freedom / 2.0));
    std::f64::consts::FRAC_2_SQRT_PI * scale * (0..=STEPS).map(term).sum::<f64>() * step / 3.0
}

fn critical_t(freedom: f64) -> f64 {
    let halve = |(low, high): (f64, f64), _| match (low + high) / 2.0 {
        middle if chance_within(middle, freedom) < 0.95 => (middle, high),
        middle => (low, middle),
    };
    (0..36).fold((1.9, 13.0), halve).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn critical_values_are_those_of_the_tables() {
        for (freedom, t) in
            [(1.0, 12.706_205), (2.0, 4.302_653), (10.0, 2.228_139), (1e6, 1.959_966)]
        {
            assert!((critical_t(freedom) - t).abs() < 1e-6, "{freedom}");
        }
    }

    #[test]
    fn groups_count_alike_whatever_their_size() {
        let interval = |groups: &[Vec<f64>]| Gain::of_groups(groups).map(Gain::interval);
        assert_eq!(
            interval(&[vec![0.5; 9], vec![], vec![0.0; 2]]),
            Some(Interval { mean: 250_000, low: 250_000, high: 250_000 })
        );
        assert_eq!(
            interval(&[vec![0.1, 0.2, 0.3]]),
            Some(Interval { mean: 200_000, low: -48_414, high: 448_414 })
        );
        assert_eq!(interval(&[vec![1.0]]), None);
    }
}
