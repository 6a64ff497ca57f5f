//! Rebuilds one advance's root from its objects.

use super::admission::{self, MAX_GAIN};
use super::events::Advance;
use super::json::{Field, Json};
use super::objects::{Objects, Stop, root_of};
use crate::fault::require;
use alloy_primitives::hex::encode;
use std::collections::BTreeSet;

const PROFILES: [&str; 3] = ["conv.pref.v1", "doc.tool.v1", "event.schema.v1"];
const LAWS: [&str; 2] = ["benchmark_law_root", "runtime_abi_root"];
const HOOKS: [&str; 6] =
    ["m1_ingest_transform", "m2_organize", "m3_consolidate", "m4_candidates", "m5_rank", "m6_pack"];
const FRONTIER_ROOTS: [&str; 4] =
    ["parent_frontier_root", "default_composition_root", LAWS[0], LAWS[1]];
const TRANSITION_KEYS: [&str; 14] = [
    "format",
    "epoch",
    "parent_state_root",
    "new_state_root",
    "epoch_context_root",
    "byte_length",
    "score_delta_ppm",
    "profile_releases",
    "affected_profiles",
    "shared_components",
    "derived_state",
    "availability",
    "resulting_composition_root",
    "resulting_frontier_manifest",
];

/// Says whether the admission was checked too.
pub(super) fn check(event: &Advance, objects: &mut Objects) -> Result<bool, Stop> {
    let parent = objects.required("parent frontier", &encode(event.parent))?;
    let transition = objects.required("transition", &encode(event.transition()?))?;
    let evaluation = objects.required("evaluation", &encode(event.evaluation))?;
    let context = objects.optional("context", &encode(event.context))?;
    let length = transition.to_string().len() as u64;
    let parent = parent.named("parent");
    let transition = transition.named("transition");
    let evaluation = evaluation.named("evaluation");

    check_frontier(&parent)?;
    check_transition(event, &transition, length)?;
    check_releases(&parent, &transition)?;
    let next = next_frontier(event, &parent, &transition, context.as_ref())?;
    transition.at("resulting_frontier_manifest").require(
        transition.at("resulting_frontier_manifest").value == Some(&next),
        "the parent frontier with the transition applied",
    )?;
    require(
        root_of(next.to_string()) == encode(event.root),
        "the new root is not the one that the transition gives",
    )?;
    check_evaluation(event, &evaluation, &transition, &next.named("frontier"))?;
    objects.check_listed(&transition.at("availability"))?;
    objects.check_listed(&evaluation.at("availability"))?;

    let Some(found) = admission::of(&evaluation)? else {
        let subject = format!("the admission of advance {} of epoch {}", event.index, event.epoch);
        objects.leave_unchecked(&subject, format!("{subject}, which another law judged"));
        return Ok(false);
    };
    for (name, partition) in [("gate", &found.gate), ("confirm", &found.confirm)] {
        let broken = partition.failed.join(", ");
        require(
            broken.is_empty(),
            &format!("admission (experimental): `{name}` breaks rule {broken}"),
        )?;
    }
    transition.at("score_delta_ppm").is_whole(found.confirm.gain.unwrap_or(0).into())?;
    Ok(true)
}

fn check_frontier(frontier: &Field) -> Result<(), String> {
    frontier.has_exactly(&[&["format", "epoch", "profiles"][..], &FRONTIER_ROOTS].concat())?;
    frontier.at("format").is_text("coretex.memory-frontier.v1")?;
    frontier.at("profiles").has_exactly(&PROFILES)?;
    let releases = PROFILES.map(|profile| frontier.at("profiles").at(profile));
    FRONTIER_ROOTS
        .map(|key| frontier.at(key))
        .iter()
        .chain(&releases)
        .try_for_each(|field| field.root().map(drop))
}

fn check_transition(event: &Advance, transition: &Field, length: u64) -> Result<(), String> {
    transition.has_exactly(&TRANSITION_KEYS)?;
    transition.at("format").is_text("coretex.transition-artifact/v3")?;
    transition.at("epoch").is_whole(event.epoch)?;
    transition.at("byte_length").is_whole(length)?;
    transition.at("parent_state_root").is_text(&encode(event.parent))?;
    transition.at("new_state_root").is_text(&encode(event.root))?;
    transition.at("epoch_context_root").is_text(&encode(event.context))?;
    transition.at("derived_state").object()?;
    let delta = transition.at("score_delta_ppm");
    let shared = transition.at("shared_components");
    delta.require(
        u32::try_from(delta.whole()?).is_ok_and(|ppm| (1..=MAX_GAIN).contains(&ppm)),
        "from 1 to 1,000,000",
    )?;
    shared.require(shared.value == Some(&Json::List(Vec::new())), "empty")
}

fn check_releases(parent: &Field, transition: &Field) -> Result<(), String> {
    let releases = transition.at("profile_releases");
    let affected = transition.at("affected_profiles");
    let profiles = affected.texts()?;
    affected.require(
        profiles.is_sorted_by(|a, b| a < b) && profiles.iter().all(|name| PROFILES.contains(name)),
        "profiles in ascending order",
    )?;
    for profile in releases.object()?.keys() {
        let release = releases.at(profile);
        release.require(profiles.contains(&profile.as_str()), "of an affected profile")?;
        release.has_exactly(&["expected_prior_release_root", "new_release_root", "hooks"])?;
        release
            .at("expected_prior_release_root")
            .is_text(parent.at("profiles").at(profile).root()?)?;
        let hooks = release.at("hooks").texts()?;
        let known = BTreeSet::from_iter(hooks.iter().filter(|hook| HOOKS.contains(hook)));
        release.at("hooks").require(
            !hooks.is_empty() && known.len() == hooks.len(),
            "some known hooks, each once",
        )?;
    }
    Ok(())
}

fn next_frontier(
    event: &Advance,
    parent: &Field,
    transition: &Field,
    context: Option<&Json>,
) -> Result<Json, String> {
    let root = |field: Field| field.root().map(|root| Json::Text(root.to_owned()));
    let mut next = parent.object()?.clone();
    let mut profiles = parent.at("profiles").object()?.clone();
    let releases = transition.at("profile_releases");
    let parent_epoch = parent.at("epoch").whole()?;
    require(parent_epoch <= event.epoch.into(), "the parent frontier is of a later epoch")?;
    for profile in releases.object()?.keys() {
        profiles.insert(profile.clone(), root(releases.at(profile).at("new_release_root"))?);
    }
    let context = context.map(|context| context.named("context"));
    if let Some(context) = &context {
        context.at("format").is_text("coretex.epoch-context/v1")?;
        context.at("epoch").is_whole(event.epoch)?;
    }
    for law in LAWS {
        let claimed = transition.at("resulting_frontier_manifest").at(law);
        require(
            context.is_some() || claimed.value == parent.at(law).value,
            &format!("{law} changes, but the context is not among the objects"),
        )?;
        let value = root(context.as_ref().unwrap_or(parent).at(law))?;
        require(
            parent.at(law).value == Some(&value) || parent_epoch < event.epoch.into(),
            &format!("{law} changes within an epoch"),
        )?;
        next.insert(law.to_owned(), value);
    }
    next.extend(
        [
            ("epoch", Json::Number(event.epoch.to_string())),
            ("parent_frontier_root", Json::Text(encode(event.parent))),
            ("default_composition_root", root(transition.at("resulting_composition_root"))?),
            ("profiles", Json::Object(profiles)),
        ]
        .map(|(key, value)| (key.to_owned(), value)),
    );
    Ok(Json::Object(next))
}

fn check_evaluation(
    event: &Advance,
    evaluation: &Field,
    transition: &Field,
    next: &Field,
) -> Result<(), String> {
    let [frontier, receipt, candidate] =
        ["frontier", "rig_receipt", "candidate"].map(|key| evaluation.at(key));
    evaluation.at("epoch").is_whole(event.epoch)?;
    frontier.at("parent_frontier_root").is_text(&encode(event.parent))?;
    frontier.at("new_frontier_root").is_text(&encode(event.root))?;
    frontier.at("composition_root").is_text(next.at("default_composition_root").root()?)?;
    LAWS.iter().try_for_each(|law| frontier.at(law).is_text(next.at(law).root()?))?;
    receipt.at("core_version_hash").is_text(&encode(event.core))?;
    receipt.at("epoch_context_root").is_text(&encode(event.context))?;
    let release = transition.at("profile_releases").at(candidate.at("target_profile").text()?);
    candidate.at("release_root").is_text(release.at("new_release_root").root()?)?;
    let admit = evaluation.at("verdict").at("admit");
    admit.require(admit.value == Some(&Json::Flag(true)), "true")
}
