//! A search's result, offered one patch at a time.

use crate::{Options, recall, v2};
use slotwise_state::Patch;
use slotwise_validator::{Draw, Judge, Rules};

#[derive(Debug)]
enum Versioned {
    V1(recall::Proposer),
    V2(v2::Proposer),
}

/// What a search found, offered one patch at a time against whatever the live state is. So it
/// carries on after a refusal, or after another miner's patch.
#[derive(Debug)]
pub struct Proposer(Versioned);

impl Proposer {
    /// Searches from the judge's state, on its visible probes. Under `v0` it finds nothing.
    pub fn search(judge: &Judge, options: Options) -> Self {
        let visible = judge.validator().visible_only().judge(judge.state().clone());
        Self(match judge.validator().rules() {
            Rules::V0 | Rules::RecallV1 => {
                Versioned::V1(recall::Proposer::search(&visible, options).dealt(options.seed))
            }
            Rules::RecallV2 => Versioned::V2(v2::Proposer::search(&visible, options)),
        })
    }

    /// The best next patch that this judge accepts. Until [`Proposer::move_on`], the same
    /// content is offered again, unless the state holds it by then.
    pub fn propose(&mut self, judge: &Judge, draw: Option<&Draw>) -> Option<Patch> {
        match &mut self.0 {
            Versioned::V1(proposer) => proposer.propose(judge, draw),
            Versioned::V2(proposer) => proposer.propose(judge, draw),
        }
    }

    /// Leaves the last proposal behind, whether it was accepted or refused.
    pub fn move_on(&mut self) {
        match &mut self.0 {
            Versioned::V1(proposer) => proposer.move_on(),
            Versioned::V2(proposer) => proposer.move_on(),
        }
    }
}
