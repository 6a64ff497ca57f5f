//! The batch reducer: merges patches that share one parent.

use slotwise_state::{Code, Patch, PatchHash, PatchSetRoot, Region, State};
use slotwise_validator::{Draw, Judge};
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// What became of a batch.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Reduction {
    /// In the order in which they were applied.
    pub accepted: Vec<PatchHash>,
    pub rejected: Vec<(PatchHash, Code)>,
    pub state: State,
}

impl Reduction {
    /// The root of the accepted patches.
    pub fn patch_set_root(&self) -> PatchSetRoot {
        PatchSetRoot::of(&self.accepted)
    }
}

/// Holds the running state, and says what a patch would gain on it.
pub(crate) trait Appraiser {
    fn state(&self) -> &State;
    /// The gain, and any gate that it fails whatever the gain.
    fn appraise(&self, patch: &Patch) -> (i64, Option<Code>);
    fn apply(&mut self, patch: &Patch) -> Result<(), Code>;
}

impl Appraiser for (Judge, Option<&Draw>) {
    fn state(&self) -> &State {
        self.0.state()
    }

    fn appraise(&self, patch: &Patch) -> (i64, Option<Code>) {
        self.0.appraise(patch, self.1)
    }

    fn apply(&mut self, patch: &Patch) -> Result<(), Code> {
        self.0.apply(patch)
    }
}

/// On chain there is no corpus, so the claims are all there is to go by.
impl Appraiser for State {
    fn state(&self) -> &State {
        self
    }

    fn appraise(&self, patch: &Patch) -> (i64, Option<Code>) {
        (patch.claimed_delta_ppm(), None)
    }

    fn apply(&mut self, patch: &Patch) -> Result<(), Code> {
        State::apply(self, patch)
    }
}

/// Merges patches on the judge's state, best first. A gain equal to the threshold passes.
pub fn reduce(judge: Judge, patches: &[Patch], draw: Option<&Draw>) -> Reduction {
    let threshold = judge.validator().threshold_ppm();
    reduce_with((judge, draw), patches, threshold)
}

pub(crate) fn reduce_with(
    mut running: impl Appraiser,
    patches: &[Patch],
    threshold: i64,
) -> Reduction {
    let (mut aimed, astray): (Vec<_>, Vec<_>) =
        patches.iter().partition(|p| p.parent() == running.state().root());
    let mut rejected =
        Vec::from_iter(astray.iter().map(|patch| (patch.hash(), Code::BatchWrongParent)));
    aimed.sort_by_cached_key(|patch| {
        (Reverse(running.appraise(patch).0), patch.writes().len(), patch.hash())
    });
    let mut accepted = Vec::new();
    let mut taken = BTreeSet::new();
    for patch in aimed {
        let indices = || patch.writes().iter().map(|write| write.0);
        let rebased = patch.clone().rebased(running.state().root());
        let refusal = if indices().any(|index| taken.contains(&index)) {
            Some(Code::BatchOverlap)
        } else {
            match running.appraise(&rebased) {
                (gain, _) if gain < threshold => Some(Code::BatchNoGain),
                _ if indices().any(|index| Region::of(index) == Region::Reserved) => {
                    Some(Code::BatchReservedWord)
                }
                _ if running.state().check(&rebased) == Err(Code::ReservedBit) => {
                    Some(Code::BatchReservedBit)
                }
                (_, harm) => harm,
            }
        };
        // At threshold 0, a patch that changes nothing is accepted.
        match refusal
            .or_else(|| running.apply(&rebased).err().filter(|&code| code != Code::NoChange))
        {
            Some(code) => rejected.push((patch.hash(), code)),
            None => {
                taken.extend(indices());
                accepted.push(patch.hash());
            }
        }
    }
    Reduction { accepted, rejected, state: running.state().clone() }
}
