//! What a seal says of one candidate.

use super::Form;
use serde::{Deserialize, Serialize};
use slotwise_corpus::Family;
use std::fmt;

/// Why a candidate did or did not qualify.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    Qualified,
    /// A family of probes or a group of canaries clearly falls.
    Harm,
    /// It does not gain on the probes that choose.
    NoGain,
    /// Noise would gain as much too often.
    CouldBeChance,
}

/// The questions that a candidate harms.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "group", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Sufferer {
    /// A family of the probes that choose.
    Family { family: Family },
    /// A family of the visible probes, without the cells that could hide its fall.
    VisibleFamily { family: Family },
    /// A family of probes, in another form and with this many stray terms or more.
    Reworded { family: Family, form: Form, least_strays: usize },
    /// The probes in this form whose first result the new trees push down.
    Upset { form: Form },
    /// The probes as a whole, by the change of this feature's weight.
    Weight { feature: String },
    /// The answerable probes, by a floor that makes them UNKNOWN once they have stray terms.
    Floor,
    /// The canaries of the terms of the key in this word.
    Key { word: usize },
    /// Those of a term with a token or a bridge.
    Term { hash: u32 },
    /// Those of the memories that hold the words of a cue.
    Cue { hash: u32 },
    /// Those of a memory that is raised or retired.
    Memory { id: String },
    /// Those of a sample of all memories.
    Sample,
}

/// A clear fall.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Harm {
    #[serde(flatten)]
    pub of: Sufferer,
    pub questions: usize,
    /// Of their mean value.
    pub fall_ppm: i64,
}

impl fmt::Display for Harm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.questions)?;
        match &self.of {
            Sufferer::Family { family } => write!(f, "{} probes that choose", family.as_str()),
            Sufferer::VisibleFamily { family } => write!(f, "visible {} probes", family.as_str()),
            Sufferer::Reworded { family, form, least_strays } => {
                let (family, how) = (family.as_str(), form.manner());
                write!(f, "{family} probes, asked {how} with {least_strays} or more stray words,")
            }
            Sufferer::Upset { form } => {
                write!(
                    f,
                    "probes, asked {}, whose first result the new trees upset,",
                    form.manner()
                )
            }
            Sufferer::Weight { feature } => write!(f, "probes, by the new weight of {feature:?},"),
            Sufferer::Floor => write!(f, "probes with stray words, by the new floor,"),
            Sufferer::Key { word } => {
                write!(f, "canaries with the terms of the key in word {word}")
            }
            Sufferer::Term { hash } => write!(f, "canaries with the term #{hash:06x}"),
            Sufferer::Cue { hash } => write!(f, "canaries about memories with the cue #{hash:06x}"),
            Sufferer::Memory { id } => write!(f, "canaries about the memory {id:?}"),
            Sufferer::Sample => write!(f, "canaries from all over the corpus"),
        }?;
        write!(f, " fall by {} ppm on average", self.fall_ppm)
    }
}

/// How one candidate fared against the epoch's parent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    pub reason: Reason,
    pub harm: Option<Harm>,
    /// The gain of its weights, trees and stale marks on the visible probes, with stray words.
    pub screening_gain_ppm: i64,
    pub finalist: bool,
    /// Its gain on the probes that choose, and that less a standard error.
    pub choosing_gain_ppm: i64,
    pub lower_bound_ppm: i64,
    /// How often in a billion noise would gain as much, and the most that passes. They are `None`
    /// if it was not put to that test.
    pub chance_ppb: Option<u64>,
    pub allowed_ppb: Option<u64>,
}

/// A sentence for people.
impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gain = self.choosing_gain_ppm;
        let percent = |ppb: u64| ppb.div_ceil(10_000) as f64 / 1000.0;
        match (&self.harm, self.reason, self.chance_ppb.zip(self.allowed_ppb)) {
            (Some(harm), ..) => write!(f, "it does harm: {harm}"),
            (_, Reason::NoGain, _) => {
                write!(f, "it gains nothing on the probes that choose: {gain} ppm")
            }
            (_, reason, Some((chance, allowed))) => write!(
                f,
                "it gains {gain} ppm on the probes that choose{}; noise does that {}% of the time, and {}% is allowed",
                if reason == Reason::Qualified {
                    " and does no clear harm"
                } else {
                    ", which could be chance"
                },
                percent(chance),
                percent(allowed),
            ),
            _ => write!(f, "it gains {gain} ppm on the probes that choose and does no clear harm"),
        }
    }
}
