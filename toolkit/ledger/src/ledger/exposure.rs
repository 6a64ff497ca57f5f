//! Which questions miners may already know.

use super::Ledger;
use crate::{Event, Evidence, Result};
use slotwise_corpus::{ContentRoot, Probe, Probes};
use slotwise_merkle::keccak_joined;
use std::collections::{HashMap, HashSet};

/// The same for a question under another id, or typed with other capitals or spaces.
pub fn question_of(probe: &Probe) -> [u8; 32] {
    let words = Vec::from_iter(probe.query().split_whitespace()).join(" ").to_lowercase();
    keccak_joined(&[probe.scope().as_bytes(), &[0xFF], words.as_bytes()])
}

/// The questions of every epoch so far.
#[derive(Debug, Default)]
pub struct Exposure {
    epochs: usize,
    /// With the last epoch that each judged. Its hidden probes are published after the seal.
    judged: HashMap<[u8; 32], u64>,
    visible: HashSet<[u8; 32]>,
    last_visible: Option<ContentRoot>,
}

impl Exposure {
    pub fn last_judged(&self, probe: &Probe) -> Option<u64> {
        self.judged.get(&question_of(probe)).copied()
    }

    pub fn was_visible(&self, probe: &Probe) -> bool {
        self.visible.contains(&question_of(probe))
    }
}

impl Ledger {
    /// Brought up to date at the cost of the epochs that it has not seen.
    pub fn exposure(&mut self) -> Result<&Exposure> {
        for place in self.database.places("open")?.into_iter().skip(self.exposure.epochs) {
            if let Event::Open(opening) = self.database.entry(place)?.event {
                // A lost copy of old probes must not keep the next epoch from opening.
                let judged = opening.probe_root.and_then(|root| self.probes(root).ok());
                let judged = judged.iter().flat_map(|probes| probes.as_slice());
                self.exposure
                    .judged
                    .extend(judged.map(|probe| (question_of(probe), opening.epoch)));
                if self.exposure.last_visible != opening.visible_probe_root {
                    let visible = opening.visible_probes().map(Probes::parse).transpose()?;
                    self.exposure
                        .visible
                        .extend(visible.iter().flat_map(Probes::as_slice).map(question_of));
                    self.exposure.last_visible = opening.visible_probe_root;
                }
            }
            self.exposure.epochs += 1;
        }
        Ok(&self.exposure)
    }
}
