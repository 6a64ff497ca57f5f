//! One epoch of the V0 registry.

use crate::events::{Event, Kind};
use crate::fault::{Fault, WRONG_PARENT, require};
use crate::reduce::reduce_with;
use slotwise_merkle::keccak;
use slotwise_state::{Patch, PatchHash, PatchSetRoot, State, StateRoot, Word, Words};

struct Epoch<'a> {
    state: &'a mut State,
    parent: StateRoot,
    commitment: Option<Word>,
    accepted: Vec<&'a Event>,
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
            .filter(|event| !epoch.advanced.contains(&PatchHash::of(&event.bytes)));
        warnings.extend(
            idle.map(|event| {
                event.fault("the patch was accepted, but no advance applies it".into())
            }),
        );
    }
    Ok(epoch.finalized)
}

impl<'a> Epoch<'a> {
    fn step(&mut self, event: &'a Event) -> Result<(), String> {
        let moves_state = matches!(event.kind, Kind::Accepted | Kind::Advanced | Kind::Finalized);
        require(!(moves_state && self.finalized), "the epoch is already finalized")?;
        if matches!(event.kind, Kind::Accepted | Kind::Advanced) {
            require(
                *event.fields[3].as_bytes() == keccak(&event.bytes),
                "the patch hash is not that of its bytes",
            )?;
        }
        match event.kind {
            Kind::Committed => require(
                *self.commitment.get_or_insert(event.fields[1]) == event.fields[1],
                "the epoch has another commitment",
            ),
            Kind::Revealed => {
                let opened = Word::new(keccak(event.fields[1].as_bytes()));
                require(
                    self.commitment.is_none_or(|commitment| commitment == opened),
                    "the secret is not the one that was committed",
                )
            }
            Kind::Accepted => {
                self.accepted.push(event);
                let parent = Patch::decode(&event.bytes).map(|patch| patch.parent());
                require(
                    parent.is_err() || parent == Ok(event.root(2)),
                    "the parent root is not the patch's",
                )
            }
            Kind::Advanced => self.advance(event),
            Kind::Finalized => self.finalize(event),
            Kind::Snapshot => {
                let words = Words::unpack(&event.bytes)
                    .map_err(|error| format!("the snapshot has the {error}"))?;
                require(
                    State::new(words).root() == event.root(1),
                    "the snapshot does not have its root",
                )?;
                require(
                    event.root(1) == self.state.root(),
                    "the snapshot is not the replayed state",
                )
            }
            Kind::Reverted | Kind::R5Advanced | Kind::R5Finalized => Ok(()),
        }
    }

    fn advance(&mut self, event: &Event) -> Result<(), String> {
        require(event.root(2) == self.state.root(), WRONG_PARENT)?;
        let patch = Patch::decode(&event.bytes)
            .map_err(|error| format!("the wire is malformed: {error}"))?;
        let root = self.state.roots_after(&[&patch])[0]
            .map_err(|code| format!("{code}: {}", code.cause()))?;
        require(event.root(5) == root, "the new root is not the one that the patch gives")?;
        self.advanced.push(patch.hash());
        self.state.apply(&patch).map_err(|code| code.to_string())
    }

    fn finalize(&mut self, event: &Event) -> Result<(), String> {
        require(event.root(1) == self.parent, WRONG_PARENT)?;
        let (patch_set_root, state) = if self.advanced.is_empty() {
            let batch = Vec::from_iter(
                self.accepted.iter().filter_map(|event| Patch::decode(&event.bytes).ok()),
            );
            let reduction = reduce_with(self.state.clone(), &batch, 0);
            (reduction.patch_set_root(), reduction.state)
        } else {
            (PatchSetRoot::of(&self.advanced), self.state.clone())
        };
        require(event.root(3) == state.root(), "the final root is not the replayed one")?;
        require(
            event.fields[2].as_bytes() == patch_set_root.as_bytes(),
            "the patch-set root is not that of the patches",
        )?;
        (*self.state, self.finalized) = (state, true);
        Ok(())
    }
}
