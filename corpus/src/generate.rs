//! A seeded corpus of V0 records, for trials and benchmarks.

use crate::Family;
use serde::Serialize;

const PLACES: &[&str] = &[
    "Alder", "Basalt", "Cinder", "Delta", "Ember", "Fjord", "Garnet", "Harbor", "Indigo",
    "Juniper", "Kestrel", "Lagoon", "Meadow", "Nimbus", "Onyx", "Prairie",
];
const THINGS: &[&str] =
    &["depot", "clinic", "archive", "workshop", "greenhouse", "observatory", "bakery", "ferry"];
const PEOPLE: &[&str] = &[
    "Amara", "Bruno", "Chiyo", "Dmitri", "Esi", "Farid", "Greta", "Hugo", "Inés", "Jonas", "Kavya",
    "Lars",
];
const ROLES: &[&str] = &["manager", "safety officer", "treasurer", "night supervisor", "archivist"];
const SUPPLIES: &[&str] =
    &["filters", "batteries", "labels", "gaskets", "lamps", "cables", "seeds"];

/// SplitMix64. It is written out because a seed must give the same corpus in every release.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mut mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % limit as u64) as usize
    }

    fn pick(&mut self, options: &[&'static str]) -> &'static str {
        options[self.below(options.len())]
    }
}

#[derive(Serialize)]
struct Generated {
    id: String,
    family: Family,
    query: String,
    truth: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    relevant: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    is_stale: Option<bool>,
    protected: bool,
    epoch_committed: usize,
    source_ref: String,
}

/// The records about one site. The right answer comes first, so cutting a group leaves it whole.
fn group(random: &mut Random, number: u64) -> Vec<Generated> {
    let family = Family::ALL[(number % 3) as usize];
    let place = random.pick(PLACES);
    let thing = random.pick(THINGS);
    let site = format!("{place} {thing} {number}");
    let role = random.pick(ROLES);
    let supply = random.pick(SUPPLIES);
    let (query, size) = match family {
        Family::NearCollision => {
            (format!("Which locker at the {site} holds the spare {supply}?"), 2 + random.below(2))
        }
        Family::Temporal => {
            (format!("Who is the {role} of the {site} at present?"), 2 + random.below(3))
        }
        Family::LongHorizon => {
            (format!("What was agreed about {supply} when the {site} first opened?"), 1)
        }
    };
    let newest = 4 + random.below(60);
    let first_person = random.below(PEOPLE.len());
    let protected = random.below(20) == 0;
    let records = (0..size).map(|version| {
        let person = PEOPLE[(first_person + version) % PEOPLE.len()];
        let amount = random.below(900);
        let truth = match family {
            Family::NearCollision => format!(
                "Locker {amount} at the {site} holds the {} {supply}, and {person} keeps its key.",
                ["spare", "broken", "borrowed"][version]
            ),
            Family::Temporal => {
                format!("{person} is the {role} of the {site} and answers on extension {amount}.")
            }
            Family::LongHorizon => format!(
                "At the opening of the {site}, {person} agreed to order {amount} {supply} a year."
            ),
        };
        Generated {
            id: String::new(),
            family,
            query: query.clone(),
            truth,
            relevant: (family == Family::NearCollision).then_some(version == 0),
            is_stale: (family == Family::Temporal).then_some(version > 0),
            protected,
            epoch_committed: if family == Family::Temporal { newest - version } else { newest },
            source_ref: format!("generated/{}/{number}/{version}", family.as_str()),
        }
    });
    records.collect()
}

/// `count` V0 records as JSON objects: near misses, version chains and lone facts.
/// The same seed always gives the same records.
pub fn generate(count: usize, seed: u64) -> impl Iterator<Item = String> {
    let mut random = Random(seed);
    let records = (0..).flat_map(move |number| group(&mut random, number)).take(count);
    records.enumerate().map(|(number, record)| {
        let record = Generated { id: format!("gen-{number:08}"), ..record };
        serde_json::to_string(&record).expect("a struct of strings and numbers is JSON")
    })
}
