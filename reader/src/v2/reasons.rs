//! Why a memory has its score.

use super::scope::NONE;
use super::{BASE, BoundRanker, Feature, Link, Ranked};
use crate::{Reason, ReasonKind};

impl Ranked {
    /// A row's score as it is shown: never below 1.
    pub fn shown_score(&self, row: usize) -> u64 {
        (BASE + i64::from(self.scores[row])).max(1) as u64
    }
}

impl BoundRanker {
    /// The memory that a feature's value comes from, if it is another.
    fn lender(&self, ranked: &Ranked, row: usize, feature: Feature) -> Option<usize> {
        let found = &ranked.found;
        let number = ranked.found.numbers[row] as usize;
        if feature == Feature::Restated {
            return found
                .restaters
                .iter()
                .find(|pair| pair.0 == row)
                .map(|pair| found.numbers[pair.1] as usize);
        }
        let number_of = |row: usize| found.numbers[row] as usize;
        match feature {
            Feature::Outdated | Feature::Doubted => {
                return found.replacer(row).map(|link| number_of(link.newer));
            }
            Feature::Replaces | Feature::Inherits => {
                let own = found.links.iter().filter(|link| link.newer == row);
                let backing =
                    |link: &&Link| i32::from(link.root) * found.get(Feature::Strength, link.older);
                return own.max_by_key(backing).map(|link| number_of(link.older));
            }
            _ => {}
        }
        let offset = match feature {
            Feature::ReplyMatch | Feature::ReplyCosine => -1,
            _ => Feature::NEIGHBOURS.iter().find(|side| side.1 == feature || side.2 == feature)?.0,
        };
        let docs = &self.index.home(number).0.docs;
        let step = |place: u32| {
            Some(docs[place as usize].beside[usize::from(offset > 0)]).filter(|&next| next != NONE)
        };
        let place =
            (0..offset.abs()).try_fold(self.index.homes[number].1, |place, _| step(place))?;
        Some(docs[place as usize].number as usize)
    }

    /// The parts of a row's shown score, the greatest first and the base last.
    pub fn explain(&self, ranked: &Ranked, row: usize) -> Vec<Reason> {
        let found = &ranked.found;
        let ranker = &self.ranker;
        let part = |kind, effect: i32, text: &str| Reason {
            kind,
            effect: effect.into(),
            text: text.to_owned(),
            from: None,
            feature: None,
        };
        let by_feature = Feature::ALL.iter().zip(ranker.weights).map(|(&feature, weight)| {
            let from =
                self.lender(ranked, row, feature).map(|number| self.index.id(number).to_owned());
            let kind = match (feature, &from) {
                (Feature::Match | Feature::MatchOfBest | Feature::Cover | Feature::Phrase, _) => {
                    ReasonKind::Match
                }
                (
                    Feature::Restated
                    | Feature::Outdated
                    | Feature::Doubted
                    | Feature::Replaces
                    | Feature::Inherits,
                    _,
                )
                | (_, None) => ReasonKind::Feature,
                (_, Some(_)) => ReasonKind::Carry,
            };
            let text = from
                .as_ref()
                .map_or(feature.meaning().to_owned(), |id| format!("{} ({id})", feature.meaning()));
            Reason {
                from,
                feature: Some(feature.name()),
                ..part(kind, i32::from(weight) * found.get(feature, row), &text)
            }
        });
        let mut trees = vec![0; found.len()];
        let mut leanings = vec![0; found.len()];
        super::add_trees(ranker.trees.iter().flatten(), found, 1, &mut trees);
        ranker.add_leanings(&self.index, found, 1, &mut leanings);
        let own = |lifts: &[(usize, i32)]| {
            lifts.iter().find(|lift| lift.0 == row).map_or(0, |lift| lift.1)
        };
        let raise = 256 * self.marks().of(found.numbers[row] as usize).raise as i32;
        let mut reasons = Vec::from_iter(by_feature.chain([
            part(ReasonKind::Trees, trees[row], "the trees"),
            part(ReasonKind::Direction, leanings[row], "looks like an answer"),
            part(ReasonKind::Slot, raise, "is a known answer"),
            part(ReasonKind::Key, own(&found.pulls), "its key draws this query"),
            part(
                ReasonKind::Bridge,
                own(&found.bridged),
                "holds a word that a word of the query leads to",
            ),
        ]));
        reasons.retain(|reason| reason.effect != 0);
        reasons.sort_by_key(|reason| -reason.effect.abs());
        let base = ranked.shown_score(row) as i64 - i64::from(ranked.scores[row]);
        reasons.push(Reason { effect: base, ..part(ReasonKind::Base, 0, "every result") });
        reasons
    }
}
