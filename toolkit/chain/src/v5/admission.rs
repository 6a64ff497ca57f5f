//! The arithmetic of a verdict. It is experimental: no advance on the chain has been checked by it.

use super::floors::{self, Floor};
use super::json::{Field, Json};
use crate::{Error, Result};
use num_bigint::BigUint;
use serde::Serialize;

const ENGINE: &str = "dominance.componentwise.v2";
const RESOURCES: [&str; 3] = ["rendered_cost_micro", "work_fuel", "logical_durable_storage_bytes"];
const HARD_GATES: usize = 8;
/// How far an objective may fall.
const TOLERANCE: u32 = 2_500_000;
pub(super) const MAX_GAIN: u32 = 1_000_000;

/// How a candidate is better.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Class {
    Quality,
    Efficiency,
}

/// The verdict on one set of cases. It has a class and a gain if no rule failed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Partition {
    pub class: Option<Class>,
    /// In ppm.
    pub gain: Option<u32>,
    /// The numbers of the broken rules.
    pub failed: Vec<&'static str>,
}

/// A candidate is admitted if it breaks no rule in either partition.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Admission {
    pub gate: Partition,
    pub confirm: Partition,
}

/// Works out an evaluation's verdict from its measurements. `None` if another law judged it.
pub fn admission(evaluation: &[u8]) -> Result<Option<Admission>> {
    Json::parse(evaluation, 32)
        .and_then(|json| of(&json.named("evaluation")))
        .map_err(Error::NotAnEvaluation)
}

pub(super) fn of(evaluation: &Field) -> std::result::Result<Option<Admission>, String> {
    let dominance = evaluation.at("dominance");
    let profile = evaluation.at("candidate").at("target_profile");
    if dominance.at("engine").text() != Ok(ENGINE)
        || evaluation.at("suite").at("suite_root").text() != Ok(floors::SUITE_ROOT)
    {
        return Ok(None);
    }
    let name = profile.text()?;
    let known = floors::PROFILES
        .iter()
        .find(|known| known.name == name)
        .ok_or("the target profile is not known")?;
    let judge = |name, floor| judge(&dominance.at("partitions").at(name), known.objectives, floor);
    Ok(Some(Admission {
        gate: judge("gate", &known.gate)?,
        confirm: judge("confirm", &known.confirm)?,
    }))
}

struct Vector {
    quality: BigUint,
    objectives: Vec<BigUint>,
    resources: Vec<BigUint>,
    repeats_the_floor: bool,
}

impl Vector {
    fn read(vector: &Field, names: &[&str], floor: &Floor) -> std::result::Result<Self, String> {
        let objectives = vector.at("objectives_micro");
        objectives.has_exactly(names)?;
        let repeats = |(name, cap): (&&str, u32)| {
            vector.at(&format!("envelope_{name}")).is_whole(cap.into()).is_ok()
        };
        Ok(Self {
            quality: vector.at("composite_micro").whole()? / 100u32,
            objectives: names
                .iter()
                .map(|name| objectives.at(name).whole())
                .collect::<std::result::Result<_, _>>()?,
            resources: RESOURCES
                .iter()
                .map(|name| vector.at(name).whole())
                .collect::<std::result::Result<_, _>>()?,
            repeats_the_floor: RESOURCES.iter().zip(floor.caps).all(repeats)
                && vector.at("suite_block_id").is_whole(floors::SUITE_BLOCK).is_ok(),
        })
    }
}

/// How far `to` is below `from`, or 0.
fn fall(from: &BigUint, to: &BigUint) -> BigUint {
    if from > to { from - to } else { BigUint::ZERO }
}

fn improvement(old: &Vector, new: &Vector) -> Option<(Class, BigUint)> {
    if new.quality > old.quality {
        return Some((Class::Quality, &new.quality - &old.quality));
    }
    let resources = || old.resources.iter().zip(&new.resources);
    let savings =
        resources().filter(|(old, new)| new < old).map(|(old, new)| (old - new) * MAX_GAIN / old);
    let holds = new.quality == old.quality && resources().all(|(old, new)| new <= old);
    Some((Class::Efficiency, savings.max().filter(|_| holds)?))
}

fn judge(
    partition: &Field,
    names: &[&str],
    floor: &Floor,
) -> std::result::Result<Partition, String> {
    let hard = partition.at("hard").object()?;
    let old = Vector::read(&partition.at("incumbent_vector"), names, floor)?;
    let new = Vector::read(&partition.at("candidate_vector"), names, floor)?;
    let objectives = || old.objectives.iter().zip(&new.objectives);
    let rises: BigUint = objectives().map(|(old, new)| fall(new, old)).sum();
    let falls: BigUint = objectives().map(|(old, new)| fall(old, new)).sum();
    let is_near_the_floor = new
        .objectives
        .iter()
        .zip(floor.objectives)
        .all(|(new, &least)| new + TOLERANCE >= least.into());
    let improvement = improvement(&old, &new);
    let rules = [
        ("1", hard.len() == HARD_GATES && hard.values().all(|value| *value == Json::Flag(true))),
        ("2.1", objectives().all(|(old, new)| new + TOLERANCE >= *old)),
        ("2.2", is_near_the_floor && new.quality >= (floor.composite / 100).into()),
        ("2.3", rises >= falls * 2u32),
        ("3", new.resources.iter().zip(floor.caps).all(|(used, cap)| *used <= cap.into())),
        ("4", improvement.is_some()),
        ("5", old.repeats_the_floor && new.repeats_the_floor),
    ];
    let failed = Vec::from_iter(rules.into_iter().filter(|rule| !rule.1).map(|rule| rule.0));
    let (class, gain) = improvement.filter(|_| failed.is_empty()).unzip();
    Ok(Partition {
        class,
        gain: gain.map(|gain| u32::try_from(gain).unwrap_or(MAX_GAIN).clamp(1, MAX_GAIN)),
        failed,
    })
}
