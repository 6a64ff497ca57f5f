//! The figures that a ledger's report shows.

use super::actions::{Action, actions};
use crate::series::Series;
use crate::slots::{Slot, ranker_slots, slots};
use crate::{Index, Result};
use slotwise_corpus::Probes;
use slotwise_ledger::{Forgetting, History, Ledger, Status};
use slotwise_reader::Bound;
use slotwise_state::{Code, State};
use std::collections::BTreeMap;

/// A ledger as a report shows it. Before the seal it holds no hidden score.
pub(crate) struct LedgerFigures {
    /// The live epoch first.
    pub(crate) epochs: Vec<Status>,
    pub(crate) state: State,
    pub(crate) series: Vec<Series>,
    pub(crate) slots: Vec<Slot>,
    pub(super) actions: Vec<Action>,
    pub(crate) refusals: BTreeMap<Code, usize>,
    pub(crate) forgotten: Vec<Forgetting>,
}

impl LedgerFigures {
    pub(crate) fn read(mut ledger: Ledger) -> Result<Self> {
        let [public, choosing, set_aside] = ledger.panels()?;
        let live = ledger.snapshot()?;
        let opening = live.opening();
        let steps = Vec::from_iter(live.steps());
        let visible = opening.visible_probes().map(Probes::parse).transpose()?.unwrap_or_default();
        let names = match (opening.rules.uses_probes(), live.is_contest()) {
            (false, _) => ["whole corpus", "", ""],
            (true, false) => ["visible", "held out (set aside)", "hidden (judging)"],
            (true, true) => ["visible", "hidden (paying)", "hidden (choosing)"],
        };
        let shown = names.into_iter().zip([public, set_aside, choosing]);
        let series = shown.filter_map(|(name, validator)| {
            Some(Series::replayed(name, &validator?, None, live.start(), &steps))
        });
        let series = series.collect::<Result<_>>()?;
        let state = live.state().clone();
        let last = opening.epoch;
        let epochs = (1..=last)
            .rev()
            .filter_map(|epoch| ledger.status_of(epoch).transpose())
            .collect::<slotwise_ledger::Result<_>>()?;
        let refusals = ledger.refusals()?;
        let mut history = History::default();
        ledger.follow(&mut history)?;
        let index = Index::following(ledger)?;
        let slots = match index.reader().bound() {
            Bound::V1(view) => slots(&view.through(state.words()), state.words()),
            Bound::V2(bound) => {
                ranker_slots(index.reader().library(), &bound.through(state.words()))
            }
        };
        Ok(Self {
            epochs,
            state,
            series,
            slots,
            actions: actions(&index, &history.changes, visible.as_slice()),
            refusals,
            forgotten: index.forgettings().collect(),
        })
    }
}
