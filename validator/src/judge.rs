//! A live state with what is known about it, so that a patch costs only what it touches.

use crate::validator::Scorer;
use crate::verdict::Assessment;
use crate::{Draw, Objection, Validator, Verdict, v0, v1, v2};
use rayon::prelude::*;
use slotwise_state::{Code, Patch, Region, State, WireError, Word, reserved_bits};

/// Patches whose roots share vector lanes. Under `recall`, scoring outweighs that saving.
const GROUP: usize = 64;

#[derive(Debug, Clone)]
enum Tally {
    V0(v0::Tally),
    V1(Box<v1::Tally>),
    V2(Box<v2::Tally>),
}

/// What assessing a patch found out, which saves scoring it again when it is applied.
enum Update {
    None,
    V1(Box<v1::Update>),
    V2(Box<v2::Update>),
}

/// Judges patches against one state, and advances it.
#[derive(Debug, Clone)]
pub struct Judge {
    validator: Validator,
    state: State,
    tally: Tally,
}

impl Judge {
    pub(crate) fn new(validator: Validator, state: State) -> Self {
        let tally = match &validator.scorer {
            Scorer::V0(scorer) => Tally::V0(v0::Tally::new(scorer.clone(), state.words())),
            Scorer::V1(scorer) => Tally::V1(v1::Tally::new(scorer.clone(), state.words()).into()),
            Scorer::V2(scorer) => Tally::V2(v2::Tally::new(scorer, state.words()).into()),
        };
        Self { validator, state, tally }
    }

    /// The live state.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// The validator that it judges for.
    pub fn validator(&self) -> &Validator {
        &self.validator
    }

    /// Under a ranker's rules, how the visible probes fare through the live state.
    pub fn reach(&self) -> Option<v2::Reach<'_>> {
        if let Tally::V2(tally) = &self.tally { Some(tally.reach()) } else { None }
    }

    /// The live state's score in ppm.
    pub fn score_ppm(&self, draw: Option<&Draw>) -> i64 {
        match &self.tally {
            Tally::V0(tally) => tally.score_ppm(draw),
            Tally::V1(tally) => tally.score_ppm(draw),
            Tally::V2(tally) => tally.score_ppm(draw),
        }
    }

    /// The verdict on one patch. The state stays as it is.
    pub fn verdict(&self, patch: &Patch, draw: Option<&Draw>) -> Verdict {
        self.group_verdicts(&[patch], draw)[0]
    }

    /// The verdict on each patch alone, computed in parallel and returned in order.
    pub fn verdicts(
        &self,
        patches: &[Result<Patch, WireError>],
        draw: Option<&Draw>,
    ) -> Vec<Verdict> {
        let judge_group = |group: &[Result<Patch, WireError>]| {
            let decoded: Vec<&Patch> = group.iter().flatten().collect();
            let mut verdicts = self.group_verdicts(&decoded, draw);
            for (place, patch) in group.iter().enumerate() {
                if let Err(error) = patch {
                    verdicts.insert(place, Verdict::refused(error.code()));
                }
            }
            verdicts
        };
        let group = match self.tally {
            Tally::V0(_) => GROUP,
            Tally::V1(_) | Tally::V2(_) => 1,
        };
        patches.par_chunks(group).flat_map_iter(judge_group).collect()
    }

    /// Judges a patch, and applies it if it is accepted.
    pub fn submit(&mut self, patch: &Patch, draw: Option<&Draw>) -> Verdict {
        let threshold = self.validator.threshold_ppm();
        let judged = self.state.check(patch).and_then(|()| {
            let (assessment, update) = self.assess(patch, draw);
            let root = match assessment.code(threshold) {
                Some(_) => self.state.roots_after(&[patch])[0]?,
                None => self.advance(patch, update).map(|()| self.state.root())?,
            };
            Ok(assessment.verdict(threshold, root))
        });
        self.explained(patch, judged.unwrap_or_else(Verdict::refused))
    }

    /// Under a ranker's rules, gives a refusal the objection that its gate did not.
    fn explained(&self, patch: &Patch, mut verdict: Verdict) -> Verdict {
        if let (Tally::V2(_), Some(code), None) = (&self.tally, verdict.code(), verdict.objection) {
            let is_at_fault = |&&(index, word): &&(usize, Word)| match code {
                Code::HeaderWrite => Region::of(index) == Region::Header,
                Code::ReservedWord => index >= Region::Reserved.words().start,
                Code::ReservedBit => reserved_bits(index, &word) != Word::ZERO,
                _ => patch.writes().len() == 1,
            };
            let word = patch.writes().iter().find(is_at_fault).map(|write| write.0);
            verdict.objection = Some(Objection { word, rule: code.cause() });
        }
        verdict
    }

    /// A patch's delta and any gate that no gain outweighs, whether or not it applies. Writes to
    /// reserved words are passed over.
    pub fn appraise(&self, patch: &Patch, draw: Option<&Draw>) -> (i64, Option<Code>) {
        let writes = patch.writes().iter().filter(|write| Region::of(write.0) != Region::Reserved);
        let assessed = Patch::new(patch.parent(), &Vec::from_iter(writes.copied()))
            .map(|patch| self.assess(&patch, draw).0);
        assessed.map_or((0, None), |assessment| (assessment.delta_ppm, assessment.harm))
    }

    /// Applies a patch that someone else has accepted. Only the E codes are checked.
    pub fn apply(&mut self, patch: &Patch) -> Result<(), Code> {
        self.advance(patch, Update::None)
    }

    /// The same judge at another state, at the cost of what differs.
    #[must_use]
    pub fn at(&self, state: State) -> Self {
        let Tally::V2(tally) = &self.tally else { return self.validator.judge(state) };
        let mut tally = tally.clone();
        tally.apply(tally.rescore(state.words()));
        Self { validator: self.validator.clone(), state, tally: Tally::V2(tally) }
    }

    fn advance(&mut self, patch: &Patch, update: Update) -> Result<(), Code> {
        self.state.apply(patch)?;
        let words = self.state.words();
        match (&mut self.tally, update) {
            (Tally::V0(tally), _) => tally.apply(patch.writes()),
            (Tally::V1(tally), Update::V1(update)) => tally.apply(*update),
            (Tally::V1(tally), _) => tally.apply(tally.rescore(words)),
            (Tally::V2(tally), Update::V2(update)) => tally.apply(*update),
            (Tally::V2(tally), _) => tally.apply(tally.rescore(words)),
        }
        Ok(())
    }

    fn group_verdicts(&self, patches: &[&Patch], draw: Option<&Draw>) -> Vec<Verdict> {
        let threshold = self.validator.threshold_ppm();
        let judged = patches.iter().zip(self.state.roots_after(patches)).map(|(patch, root)| {
            let verdict = root.map_or_else(Verdict::refused, |root| {
                self.assess(patch, draw).0.verdict(threshold, root)
            });
            self.explained(patch, verdict)
        });
        judged.collect()
    }

    /// The patch must write no reserved word.
    fn assess(&self, patch: &Patch, draw: Option<&Draw>) -> (Assessment, Update) {
        let (assessment, update) = match &self.tally {
            Tally::V0(tally) => (tally.assess(patch.writes(), draw), Update::None),
            Tally::V1(tally) => {
                let (assessment, update) = tally.assess(self.state.words(), patch.writes(), draw);
                (assessment, Update::V1(update.into()))
            }
            Tally::V2(tally) => {
                let (assessment, update) = tally.assess(self.state.root(), patch.writes(), draw);
                (assessment, Update::V2(update.into()))
            }
        };
        let header = patch.writes().iter().any(|&(index, _)| Region::of(index) == Region::Header);
        let harm = header.then_some(Code::HeaderWrite).or(assessment.harm);
        let objection = assessment.objection.filter(|_| !header);
        (Assessment { harm, objection, ..assessment }, update)
    }
}
