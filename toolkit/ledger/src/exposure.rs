//! Which questions miners may already know.

use crate::{Opening, Result};
use slotwise_corpus::{ContentRoot, Probe, Probes};
use slotwise_validator::contest::question_of;
use std::collections::{HashMap, HashSet};

/// The questions of every epoch so far.
#[derive(Debug, Default)]
pub struct Exposure {
    pub(crate) epochs: usize,
    /// With the first and the last epoch that each judged. Hidden probes are published after the seal.
    judged: HashMap<[u8; 32], [u64; 2]>,
    visible: HashSet<[u8; 32]>,
    last_visible: Option<ContentRoot>,
}

impl Exposure {
    /// Adds the next epoch, with the probes that judge it if they are at hand.
    pub(crate) fn note(&mut self, opening: &Opening, judging: Option<&Probes>) -> Result<()> {
        for probe in judging.map_or(&[][..], Probes::as_slice) {
            self.judged.entry(question_of(probe)).or_insert([opening.epoch; 2])[1] = opening.epoch;
        }
        if self.last_visible != opening.visible_probe_root {
            let visible = opening.visible_probes().map(Probes::parse).transpose()?;
            self.visible.extend(visible.iter().flat_map(Probes::as_slice).map(question_of));
            self.last_visible = opening.visible_probe_root;
        }
        self.epochs += 1;
        Ok(())
    }

    pub fn last_judged(&self, probe: &Probe) -> Option<u64> {
        self.judged.get(&question_of(probe)).map(|[_, last]| *last)
    }

    pub fn was_visible(&self, probe: &Probe) -> bool {
        self.visible.contains(&question_of(probe))
    }

    /// Whether a hidden probe of this epoch is not fresh.
    pub(crate) fn is_used(&self, probe: &Probe, epoch: u64) -> bool {
        self.was_visible(probe)
            || self.judged.get(&question_of(probe)).is_some_and(|[first, _]| *first < epoch)
    }
}
