//! Judging patches: each alone, one after another, or as a batch.

use crate::Scorer;
use serde::Serialize;
use slotwise_state::{Code, Patch, PatchHash, PatchSetRoot, State, StateRoot, WireError};
use slotwise_validator::{Draw, Judge, Rules, Verdict};

/// Which state each patch is judged against.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sequence {
    /// The starting state.
    Alone,
    /// The state after the last accepted patch.
    Chained,
    /// The same, with each patch first aimed at that state, so that one refusal does not void the rest.
    Rebased,
}

/// The verdict on one patch.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Judged {
    #[serde(flatten)]
    pub verdict: Verdict,
    pub rules: Rules,
    /// Why it could not be decoded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

/// Judges patches as they come, and keeps its tally between calls.
#[derive(Debug, Clone)]
pub struct Validation {
    judge: Judge,
    draw: Option<Draw>,
    sequence: Sequence,
    /// Until the first patch has shown which state it was mined from.
    undecided: Option<Scorer>,
}

impl Validation {
    /// The verdicts, in order.
    pub fn judge(&mut self, patches: &[Result<Patch, WireError>]) -> Vec<Judged> {
        if let Some(first) = patches.iter().flatten().next()
            && let Some(scorer) = self.undecided.take()
            && let Some(start) = scorer.start_of(self.judge.state(), first)
        {
            self.judge = scorer.validator.judge(start);
        }

        let draw = self.draw.as_ref();
        let rules = self.judge.validator().rules();
        let verdicts = match self.sequence {
            Sequence::Alone => self.judge.verdicts(patches, draw),
            Sequence::Chained | Sequence::Rebased => {
                let submit = |patch: &Result<Patch, WireError>| match patch {
                    Err(error) => Verdict::refused(error.code()),
                    Ok(patch) if self.sequence == Sequence::Rebased => {
                        self.judge.submit(&patch.clone().rebased(self.judge.state().root()), draw)
                    }
                    Ok(patch) => self.judge.submit(patch, draw),
                };
                patches.iter().map(submit).collect()
            }
        };
        let messages = patches.iter().map(|patch| patch.as_ref().err().map(ToString::to_string));
        (verdicts.into_iter().zip(messages))
            .map(|(verdict, message)| Judged { verdict, rules, message })
            .collect()
    }

    /// Changes how the patches from now on are judged.
    pub fn set_sequence(&mut self, sequence: Sequence) {
        self.sequence = sequence;
    }

    /// The score of the state, from the tally.
    pub fn score_ppm(&self) -> i64 {
        self.judge.score_ppm(self.draw.as_ref())
    }

    /// The state that the next patch is judged against.
    pub fn state(&self) -> &State {
        self.judge.state()
    }
}

/// A patch that a batch left out.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Rejected {
    /// `None` if it could not be decoded.
    pub patch_hash: Option<PatchHash>,
    pub code: Code,
}

/// What became of a batch.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reduced {
    /// In the order in which they were applied.
    pub accepted: Vec<PatchHash>,
    pub rejected: Vec<Rejected>,
    pub patch_set_root: PatchSetRoot,
    pub root: StateRoot,
    #[serde(skip)]
    pub state: State,
}

impl Scorer {
    /// Starts judging patches from this state.
    pub fn validate(&self, state: State, sequence: Sequence) -> Validation {
        let undecided = self.fresh_start(&state).map(|_| self.clone());
        let judge = self.validator_for(&state).judge(state);
        Validation { judge, draw: self.draw.clone(), sequence, undecided }
    }

    /// Merges patches that share this state as their parent. The threshold is 1 unless one was
    /// given, and a gain equal to it passes.
    pub fn reduce(&self, state: State, patches: &[Result<Patch, WireError>]) -> Reduced {
        let decoded = Vec::from_iter(patches.iter().flatten().cloned());
        let state = decoded.first().and_then(|first| self.start_of(&state, first)).unwrap_or(state);
        let validator = self.validator_for(&state).clone();
        let validator = if self.has_threshold { validator } else { validator.with_threshold(1) };
        let reduction =
            slotwise_chain::reduce(validator.judge(state), &decoded, self.draw.as_ref());
        let malformed =
            patches.iter().filter_map(|patch| Some((None, patch.as_ref().err()?.code())));
        let refused = reduction.rejected.iter().map(|&(hash, code)| (Some(hash), code));
        Reduced {
            rejected: Vec::from_iter(
                malformed.chain(refused).map(|(patch_hash, code)| Rejected { patch_hash, code }),
            ),
            patch_set_root: reduction.patch_set_root(),
            root: reduction.state.root(),
            accepted: reduction.accepted,
            state: reduction.state,
        }
    }
}
