//! One epoch of the V0 registry.

use crate::abi::{CortexEpochFinalized, CortexPatchAccepted, CortexStateAdvanced};
use crate::events::{Body, Event, root};
use crate::fault::{Fault, WRONG_HASH, WRONG_PARENT, require};
use crate::reduce::reduce_with;
use slotwise_merkle::keccak;
use slotwise_state::{Patch, PatchHash, PatchSetRoot, State, StateRoot, Words};

struct Epoch<'a> {
    state: &'a mut State,
    parent: StateRoot,
    commitment: Option<[u8; 32]>,
    accepted: Vec<(&'a Event, &'a CortexPatchAccepted)>,
    advanced: Vec<PatchHash>,
    finalized: bool,
}

/// Plays an epoch's events, and says whether it was finalized.
pub(crate) fn play(
    events: &[Event],
    state: &mut State,
    warnings: &mut Vec<Fault>,
) -> Result<bool, Fault> {
    let mut epoch = Epoch {
        parent: state.root(),
        state,
        commitment: None,
        accepted: Vec::new(),
        advanced: Vec::new(),
        finalized: false,
    };
    events.iter().try_for_each(|event| epoch.step(event).map_err(|reason| event.fault(reason)))?;
    if !epoch.advanced.is_empty() {
        let idle = epoch
            .accepted
            .iter()
            .filter(|(_, accepted)| !epoch.advanced.contains(&PatchHash::of(&accepted.wire)));
        warnings.extend(idle.map(|(event, _)| {
            event.fault("the patch was accepted, but no advance applies it".into())
        }));
    }
    Ok(epoch.finalized)
}

impl<'a> Epoch<'a> {
    fn step(&mut self, event: &'a Event) -> Result<(), String> {
        let moves_state =
            matches!(event.body, Body::Accepted(_) | Body::Advanced(_) | Body::Finalized(_));
        require(!(moves_state && self.finalized), "the epoch is already finalized")?;
        match &event.body {
            Body::Committed(committed) => require(
                committed.commitment == *self.commitment.get_or_insert(committed.commitment.0),
                "the epoch has another commitment",
            ),
            Body::Revealed(revealed) => require(
                self.commitment.is_none_or(|commitment| commitment == keccak(&revealed.secret.0)),
                "the secret is not the one that was committed",
            ),
            Body::Accepted(accepted) => {
                require(accepted.patch_hash == keccak(&accepted.wire), WRONG_HASH)?;
                self.accepted.push((event, accepted));
                let parent = Patch::decode(&accepted.wire).map(|patch| patch.parent());
                require(
                    parent.is_err() || parent == Ok(root(accepted.parent_root)),
                    "the parent root is not the patch's",
                )
            }
            Body::Advanced(advanced) => self.advance(advanced),
            Body::Finalized(finalized) => self.finalize(finalized),
            Body::Snapshot(snapshot) => {
                let words = Words::unpack(&snapshot.words)
                    .map_err(|error| format!("the snapshot has the {error}"))?;
                require(
                    State::new(words).root() == root(snapshot.root),
                    "the snapshot does not have its root",
                )?;
                require(
                    root(snapshot.root) == self.state.root(),
                    "the snapshot is not the replayed state",
                )
            }
            Body::Reverted | Body::R5Advanced(_) | Body::R5Finalized(_) => Ok(()),
        }
    }

    fn advance(&mut self, event: &CortexStateAdvanced) -> Result<(), String> {
        require(event.patch_hash == keccak(&event.wire), WRONG_HASH)?;
        require(root(event.parent_root) == self.state.root(), WRONG_PARENT)?;
        let patch = Patch::decode(&event.wire)
            .map_err(|error| format!("the wire is malformed: {error}"))?;
        let new_root = self.state.roots_after(&[&patch])[0]
            .map_err(|code| format!("{code}: {}", code.cause()))?;
        require(
            root(event.new_root) == new_root,
            "the new root is not the one that the patch gives",
        )?;
        self.advanced.push(patch.hash());
        self.state.apply(&patch).map_err(|code| code.to_string())
    }

    fn finalize(&mut self, event: &CortexEpochFinalized) -> Result<(), String> {
        require(root(event.parent_root) == self.parent, WRONG_PARENT)?;
        let (patch_set_root, state) = if self.advanced.is_empty() {
            let batch = Vec::from_iter(
                self.accepted.iter().filter_map(|(_, accepted)| Patch::decode(&accepted.wire).ok()),
            );
            let reduction = reduce_with(self.state.clone(), &batch, 0);
            (reduction.patch_set_root(), reduction.state)
        } else {
            (PatchSetRoot::of(&self.advanced), self.state.clone())
        };
        require(root(event.final_root) == state.root(), "the final root is not the replayed one")?;
        require(
            event.patch_set_root == patch_set_root.as_bytes(),
            "the patch-set root is not that of the patches",
        )?;
        *self.state = state;
        self.finalized = true;
        Ok(())
    }
}
