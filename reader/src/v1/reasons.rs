//! Why a memory has its score.

use super::bound::BoundState;
use super::ranking::{Scoring, with_flows};
use super::terms::for_each_word;
use crate::{Reason, ReasonKind};
use std::collections::BTreeMap;

/// A query's distinct terms: each one's first spelling, hash and id.
pub(crate) struct QueryWords(Vec<(String, u32, Option<u32>)>);

/// Records each step as the difference that it makes, so that the reasons add up.
#[derive(Default)]
struct Steps {
    reasons: Vec<Reason>,
    score: u64,
}

impl Steps {
    fn reach(&mut self, score: u64, kind: ReasonKind, text: String, from: Option<&str>) {
        let effect = score as i64 - std::mem::replace(&mut self.score, score) as i64;
        self.reasons.extend((effect != 0).then(|| Reason {
            kind,
            effect,
            text,
            from: from.map(str::to_owned),
            feature: None,
        }));
    }
}

impl QueryWords {
    pub(crate) fn new(view: &BoundState, text: &str) -> Self {
        let mut seen = BTreeMap::new();
        let mut words = Vec::new();
        for_each_word(text, |word| {
            seen.entry(view.index.look_up(word)).or_insert_with_key(|(hash, id)| {
                words.push((word.to_owned(), *hash, id.clone().ok()))
            });
        });
        Self(words)
    }

    fn listed(&self, keep: impl Fn(u32, Option<u32>) -> bool) -> String {
        let kept = self.0.iter().filter(|word| keep(word.1, word.2));
        Vec::from_iter(kept.map(|word| &*word.0)).join(", ")
    }

    pub(crate) fn explain(&self, scoring: &Scoring, number: usize) -> Vec<Reason> {
        let view = scoring.view;
        let mut steps = Steps::default();
        let Some(place) = scoring.place_of(number) else { return Vec::new() };
        let impact = |id: Option<u32>| u64::from(id.map_or(0, |id| view.index.impact(place, id)));
        let id_at = |place| view.library.in_place().id(view.index.number_at(place));

        let plain = self.0.iter().map(|word| impact(word.2)).sum();
        let words = self.listed(|_, id| impact(id) > 0);
        steps.reach(plain, ReasonKind::Match, format!("matches {words}"), None);
        let scaled = self.0.iter().map(|word| view.token(word.1) * impact(word.2)).sum::<u64>();
        let words = self.listed(|hash, id| impact(id) > 0 && view.token(hash) != 64);
        steps.reach(scaled.div_ceil(64), ReasonKind::Token, format!("tokens weigh {words}"), None);
        let words = self.listed(|hash, _| view.bridges_from(hash).any(|to| impact(Some(to.0)) > 0));
        let matched = scoring.matched(place);
        steps.reach(matched, ReasonKind::Bridge, format!("has words bridged from {words}"), None);

        let mut carried = 0;
        for (offset, share) in view.carries() {
            let Some(neighbour) = view.index.neighbour(place, offset) else { continue };
            carried += share * scoring.matched(neighbour);
            let text = format!(
                "{} {} in its thread",
                if offset < 0 { "follows" } else { "precedes" },
                id_at(neighbour)
            );
            steps.reach(matched + (carried >> 8), ReasonKind::Carry, text, Some(id_at(neighbour)));
        }
        steps.reach(
            scoring.with_priors(place),
            ReasonKind::Prior,
            "its length and age".into(),
            None,
        );
        steps.reach(scoring.weighted(place), ReasonKind::Slot, "its slot's weight".into(), None);
        let own = scoring.keyed(place);
        let text = if own > steps.score {
            "its key draws this query"
        } else {
            "its key repels this query"
        };
        steps.reach(own, ReasonKind::Key, text.into(), None);

        let flows = view.flows_to(place);
        for (count, flow) in (1..).zip(flows) {
            let score = with_flows(own, &flows[..count], |from| scoring.keyed(from));
            let text = format!(
                "{} {}",
                if flow.supersedes { "supersedes" } else { "is related to" },
                id_at(flow.from)
            );
            steps.reach(score, ReasonKind::Relation, text, Some(id_at(flow.from)));
        }
        steps.reasons
    }
}
