//! Which hidden probes choose, and which pay.

use super::lot;
use slotwise_corpus::{Probe, Probes};
use slotwise_merkle::keccak_joined;
use slotwise_reader::v2::terms;
use std::collections::{BTreeMap, BTreeSet};

/// An epoch with fewer fresh questions pays nothing.
pub const LEAST_FRESH: usize = 60;
/// The spread of one probe's change of value under a change of the ranker, as measured on LoCoMo.
const USUAL_SPREAD_PPM: i64 = 150_000;

/// The same for a question under another id, or typed in any way that has the same terms.
pub fn question_of(probe: &Probe) -> [u8; 32] {
    keccak_joined(&[probe.scope().as_bytes(), &[0xFF], terms(probe.query()).join(" ").as_bytes()])
}

/// About the gain that this many fresh questions let a finalist show half of the time.
/// `None` if they are too few to pay on.
pub fn detectable_gain_ppm(fresh: usize) -> Option<i64> {
    let root_of_choosing = (100 * (fresh - fresh / 3)).isqrt() as i64;
    // One of four finalists needs nearly two standard errors.
    (fresh >= LEAST_FRESH).then(|| 19 * USUAL_SPREAD_PPM / root_of_choosing / 1000 * 1000)
}

/// An epoch's fresh hidden probes, divided by its secret.
#[derive(Debug)]
pub struct Panels {
    /// How many distinct questions they ask.
    pub fresh: usize,
    /// Those that choose and those that pay, if there are enough.
    pub split: Option<[Probes; 2]>,
}

impl Panels {
    /// Every third question of each family pays, in the order of their lots.
    pub fn new(hidden: &Probes, used: &BTreeSet<String>, secret: &[u8; 32]) -> Self {
        let fresh = hidden.partition(|probe| !used.contains(probe.id())).0;
        let mut questions = BTreeMap::new();
        for probe in fresh.as_slice() {
            questions.entry(question_of(probe)).or_insert(probe.family());
        }
        let mut order = Vec::from_iter(questions);
        order.sort_by_cached_key(|(question, family)| (*family, lot(secret, "pays", question)));
        let families = order.chunk_by(|a, b| a.1 == b.1);
        let thirds = families.flat_map(|family| family.iter().skip(2).step_by(3));
        let paying = BTreeSet::from_iter(thirds.map(|(question, _)| question));
        let split = || fresh.partition(|probe| !paying.contains(&question_of(probe))).into();
        Self { fresh: order.len(), split: (order.len() >= LEAST_FRESH).then(split) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each question is asked twice, in two spellings. One in ten is temporal.
    fn probes(questions: usize) -> Probes {
        let lines = (0..2 * questions).map(|id| {
            let (number, query) =
                (id / 2, if id % 2 == 0 { "Where is box" } else { " where IS box," });
            let family = if number % 10 == 0 { "temporal" } else { "long_horizon" };
            format!(
                r#"{{"id":"{id}","query":"{query} {number}?","family":"{family}","relevant":[]}}"#
            )
        });
        Probes::parse(String::from_iter(lines)).unwrap()
    }

    #[test]
    fn a_third_of_each_family_pays_and_copies_stay_together() {
        let split =
            |secret| Panels::new(&probes(90), &BTreeSet::new(), &[secret; 32]).split.unwrap();
        let [choosing, paying] = split(1);
        let temporal =
            paying.as_slice().iter().filter(|probe| probe.family().as_str() == "temporal");
        assert_eq!(
            [choosing.as_slice().len(), paying.as_slice().len(), temporal.count()],
            [120, 60, 6]
        );
        let chose = BTreeSet::from_iter(choosing.as_slice().iter().map(question_of));
        assert!(paying.as_slice().iter().all(|probe| !chose.contains(&question_of(probe))));
        assert_ne!(split(2)[1], paying);
    }

    #[test]
    fn copies_and_used_probes_do_not_make_up_the_number() {
        let pays = |questions, used: &[&str]| {
            let used = used.iter().map(|&id| id.to_owned()).collect();
            Panels::new(&probes(questions), &used, &[1; 32]).split.is_some()
        };
        assert_eq!([pays(60, &[]), pays(59, &[]), pays(60, &["0", "1"])], [true, false, false]);
    }
}
