//! Packs moves into patches that pass every gate.
//!
//! A move may gain too little to pass alone, or gain on the shard while the whole set loses.
//! Such a *weak* move passes beside a strong one, so strong moves are spent on weak ones first.

use slotwise_state::{Entry, MAX_PATCH_WORDS, Patch, Region, Word};
use slotwise_validator::{Draw, Judge};
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Units of [`Gain`] in one ppm.
const PPM: i64 = 1_000_000_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Gain {
    pub(super) shard: i64,
    pub(super) whole: i64,
}

/// The words of one slot, key or relation, which go in the same patch.
pub(super) struct Move {
    writes: Vec<(usize, Word)>,
    gain: Gain,
}

impl Move {
    pub(super) fn new<E: Entry>(number: usize, entry: &E, gain: Gain) -> Self {
        let mut words = [Word::ZERO; 8];
        entry.write(&mut words);
        // The other words do not score, so no accepted patch could spare room for them.
        let count = if E::REGION == Region::Slots { 2 } else { 1 };
        Self { writes: (E::first_word(number)..).zip(words).take(count).collect(), gain }
    }

    pub(super) fn first_word(&self) -> usize {
        self.writes[0].0
    }

    pub(super) fn is_in(&self, patch: &Patch) -> bool {
        patch.writes().contains(&self.writes[0])
    }

    fn is_relation(&self) -> bool {
        Region::of(self.first_word()) == Region::Relations
    }
}

/// Every choice of moves that fits in `room` words. Moves of one kind are alike, so only
/// the first few of each are tried.
fn bundles<'a>(kinds: &[Vec<&'a Move>], room: usize) -> Vec<Vec<&'a Move>> {
    let Some((kind, others)) = kinds.split_first() else { return vec![Vec::new()] };
    let size = kind[0].writes.len();
    let with = |count: usize| {
        bundles(others, room - count * size)
            .into_iter()
            .map(move |rest| [&kind[..count], &rest].concat())
    };
    (0..=kind.len().min(room / size)).flat_map(with).collect()
}

fn gain_of<'a>(moves: impl Iterator<Item = &'a &'a Move>) -> i64 {
    moves.map(|step| step.gain.shard).sum()
}

/// The accepted patch that leaves the most within reach. `repairs` go in every candidate.
pub(super) fn best_patch(
    judge: &Judge,
    draw: Option<&Draw>,
    pending: &[Move],
    relations: &[Move],
    repairs: &[(usize, Word)],
) -> Option<Patch> {
    let mut kinds: BTreeMap<_, Vec<&Move>> = BTreeMap::new();
    for step in pending.iter().chain(relations) {
        kinds.entry((Region::of(step.first_word()), step.gain)).or_default().push(step);
    }
    let kinds: Vec<Vec<&Move>> = kinds.into_values().collect();
    let writes_of = |bundle: &[&Move]| -> Vec<(usize, Word)> {
        let writes = repairs.iter().chain(bundle.iter().flat_map(|step| &step.writes));
        writes.copied().collect::<BTreeMap<_, _>>().into_iter().collect()
    };
    let mut candidates = bundles(&kinds, MAX_PATCH_WORDS);
    candidates.retain(|bundle| !bundle.is_empty());

    let passing = judge.validator().threshold_ppm() * PPM + PPM / 2;
    let weak = |step: &&&Move| step.gain.whole < passing || step.gain.shard < PPM / 2;
    candidates.sort_by_cached_key(|bundle| {
        let weak_places = gain_of(bundle.iter().filter(weak).filter(|step| !step.is_relation()));
        let strong = gain_of(bundle.iter().filter(|step| !weak(step)));
        let places = gain_of(bundle.iter().filter(|step| !step.is_relation()));
        // Relations come last, when the slots that they link are known.
        let only_places = bundle.iter().all(|step| !step.is_relation());
        match weak_places {
            0 => (Reverse(0), 0, Reverse((only_places, places, gain_of(bundle.iter())))),
            _ => (Reverse(weak_places), strong, Reverse((only_places, 0, 0))),
        }
    });

    let root = judge.state().root();
    // The first choice nearly always passes, so it is tried before its rivals are hashed.
    let (first, rivals) = candidates.split_at_checked(1)?;
    [first, rivals].into_iter().find_map(|group| {
        let patches: Vec<_> = group.iter().map(|b| Patch::new(root, &writes_of(b))).collect();
        let verdicts = judge.verdicts(&patches, draw);
        patches.into_iter().zip(verdicts).find_map(|(patch, verdict)| {
            let effect = verdict.effect().filter(|_| verdict.accepted())?;
            Some(patch.ok()?.claiming(effect.delta_ppm))
        })
    })
}
