//! The figures that a report shows, gathered from a run or a ledger.

use crate::text::excerpt;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use slotwise_ledger::{Forgetting, Ledger, Status};
use slotwise_reader::internal::ONE;
use slotwise_reader::{Library, internal::BoundState};
use slotwise_service::Index;
use slotwise_state::{Code, MemorySlot, Patch, State, Words};
use slotwise_validator::v0::{self, Counts, Part};
use slotwise_validator::{Draw, Score, Validator};
use std::collections::BTreeMap;
use std::path::Path;

const EXCERPT: usize = 200;

/// How one set of probes or records fared.
#[derive(Serialize, Deserialize)]
pub(crate) struct Series {
    pub(crate) name: String,
    /// Before the first patch, and after each.
    pub(crate) scores_ppm: Vec<i64>,
    /// For each family, or each part of the `v0` score: before and after.
    pub(crate) families: BTreeMap<String, [i64; 2]>,
}

fn by_family(score: Score) -> Vec<(String, i64)> {
    match score {
        Score::Recall(score) => score
            .families
            .iter()
            .map(|(family, s)| (family.as_str().to_owned(), s.score_ppm))
            .collect(),
        Score::V0(score) => Vec::from(Part::ALL.map(|part| {
            let mut alone = Counts::default();
            alone[part] = score.hits[part];
            (part.as_str().to_owned(), v0::Score::new(alone, score.totals).score_ppm)
        })),
        _ => Vec::new(),
    }
}

impl Series {
    pub(crate) fn new(
        name: &str,
        validator: &Validator,
        draw: Option<&Draw>,
        ends: [&Words; 2],
        scores_ppm: Vec<i64>,
    ) -> Self {
        let [before, after] = ends.map(|words| by_family(validator.score(words, draw)));
        let families =
            before.into_iter().zip(after).map(|(old, new)| (old.0, [old.1, new.1])).collect();
        Self { name: name.to_owned(), scores_ppm, families }
    }

    /// Scores the state after each patch.
    pub(crate) fn replayed(
        name: &str,
        validator: &Validator,
        draw: Option<&Draw>,
        start: &Words,
        patches: &[Patch],
    ) -> Result<Self> {
        let mut judge = validator.judge(State::new(start.clone()));
        let mut scores = vec![judge.score_ppm(draw)];
        for patch in patches {
            judge.apply(patch)?;
            scores.push(judge.score_ppm(draw));
        }
        Ok(Self::new(name, validator, draw, [start, judge.state().words()], scores))
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Excerpt {
    pub(crate) id: String,
    /// `None` if it is forgotten or revoked.
    pub(crate) text: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Slot {
    pub(crate) slot: usize,
    pub(crate) mark: String,
    /// Its own memory, then its members.
    pub(crate) memories: Vec<Excerpt>,
}

fn excerpt_of(memory: &slotwise_corpus::Memory, withheld: bool) -> Excerpt {
    Excerpt {
        id: memory.id().to_owned(),
        text: (!withheld).then(|| excerpt(memory.text(), EXCERPT)),
    }
}

/// The slots that are not empty, as a reader takes them.
pub(crate) fn slots(view: &BoundState, words: &Words) -> Vec<Slot> {
    let (library, effects): (&Library, _) = (view.library(), view.effects());
    let filled = words
        .entries::<MemorySlot>()
        .enumerate()
        .filter(|(_, entry)| *entry != MemorySlot::default());
    let describe = |(slot, _): (usize, _)| {
        let mut marks = Vec::from_iter(effects.marks.iter().filter(|mark| mark.slot == slot));
        marks.sort_by_key(|mark| mark.cell);
        let mark = match marks.first() {
            None => "no effect".to_owned(),
            Some(mark) if mark.revoked => "revoked".to_owned(),
            Some(mark) if mark.stale => "stale".to_owned(),
            Some(mark) if mark.weight != ONE => {
                format!("weight {:.2}", f64::from(mark.weight) / f64::from(ONE))
            }
            Some(_) => "current".to_owned(),
        };
        let memories = marks
            .iter()
            .map(|mark| excerpt_of(&library.memories()[mark.number], view.withholds(mark.number)));
        Slot { slot, mark, memories: memories.collect() }
    };
    filled.map(describe).collect()
}

/// The slots of a state mined under `v0`, whose payloads mean nothing. It needs no search index.
pub(crate) fn v0_slots(corpus: &slotwise_corpus::Corpus, words: &Words) -> Vec<Slot> {
    let ids = Vec::from_iter(words.entries::<MemorySlot>().map(|slot| slot.id));
    let found = crate::commands::resolve(ids, Some(corpus), slotwise_state::MemoryId::of);
    let named = words.entries::<MemorySlot>().zip(found).enumerate();
    let describe = |(slot, (entry, memory)): (usize, (MemorySlot, Option<_>))| {
        let revoked = entry.revokes();
        let mark = if revoked {
            "revoked"
        } else if entry.stale {
            "stale"
        } else {
            "current"
        };
        Some(Slot { slot, mark: mark.to_owned(), memories: vec![excerpt_of(memory?, revoked)] })
    };
    named.filter_map(describe).collect()
}

/// A ledger as a report shows it. Before the seal it holds no hidden score.
pub(crate) struct History {
    /// The live epoch first.
    pub(crate) epochs: Vec<Status>,
    pub(crate) state: State,
    pub(crate) series: Vec<Series>,
    pub(crate) slots: Vec<Slot>,
    pub(crate) refusals: BTreeMap<Code, usize>,
    pub(crate) forgotten: Vec<Forgetting>,
}

impl History {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let mut ledger = Ledger::open(folder)?;
        let (judging, set_aside) = ledger.validators()?;
        let live = ledger.snapshot()?;
        let (opening, patches) = (live.opening(), Vec::from_iter(live.accepted().cloned()));
        let public = opening.probe_root.is_none() || opening.visible_probe_root.is_some();
        let shown = [
            (
                if opening.probe_root.is_some() { "visible" } else { "whole corpus" },
                public.then(|| judging.visible_only()),
            ),
            ("held out (set aside)", set_aside.filter(|_| live.is_sealed())),
            (
                "hidden (judging)",
                (live.is_sealed() && opening.has_hidden_probes()).then_some(judging),
            ),
        ];
        let series = shown.into_iter().filter_map(|(name, validator)| {
            Some(Series::replayed(name, &validator?, None, live.start(), &patches))
        });
        let (series, state, last) =
            (series.collect::<Result<_>>()?, live.state().clone(), opening.epoch);
        let epochs = (1..=last)
            .rev()
            .filter_map(|epoch| ledger.status_of(epoch).transpose())
            .collect::<Result<_, _>>()?;
        let refusals = ledger.refusals()?;
        let index = Index::following(ledger)?;
        let slots = slots(&index.reader().view().through(state.words()), state.words());
        Ok(Self {
            epochs,
            state,
            series,
            slots,
            refusals,
            forgotten: index.forgettings().collect(),
        })
    }
}
