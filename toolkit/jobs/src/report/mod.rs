//! One HTML page that needs no network or script. `maud` escapes all text that goes into it.

mod actions;
mod claims;
mod contest;
mod experiment;
mod figures;
mod history;

pub(crate) use experiment::of_experiment;

use crate::series::Series;
use crate::slots::{Excerpt, Slot};
use crate::{Result, Run};
use history::LedgerFigures;
use maud::{Markup, html};
use slotwise_ledger::{Ledger, Status};
use slotwise_state::{State, StateRoot};
use slotwise_text::page::{document, plain, tiles};
use slotwise_text::{number, signed};
use slotwise_validator::Rules;

/// A page, and the root of the state that it shows.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Report {
    pub root: StateRoot,
    #[serde(skip)]
    pub html: String,
}

/// A mining run as one page.
pub fn report_run(run: &Run) -> Report {
    Report { root: run.state.root(), html: of_run(run) }
}

/// A ledger as one page. Before the seal it shows no hidden score.
pub fn report_ledger(ledger: Ledger) -> Result<Report> {
    let figures = LedgerFigures::read(ledger)?;
    Ok(Report { root: figures.state.root(), html: of_ledger(&figures) })
}

/// What the two kinds of report share.
struct Page<'a> {
    title: String,
    rules: Rules,
    state: &'a State,
    tiles: Vec<(String, String)>,
    series: &'a [Series],
    estimate_ppm: Option<i64>,
    note: Option<&'a str>,
    /// The sections that only this kind has.
    own: Markup,
    wide: Markup,
    slots: &'a [Slot],
}

impl Page<'_> {
    fn render(self) -> String {
        let scores = self.series.iter().filter_map(|series| {
            let first = series.scores_ppm.first()?;
            let last = series.scores_ppm.last()?;
            Some((
                format!("ppm {}, {}", series.name, signed(last.saturating_sub(*first))),
                number(last),
            ))
        });
        let body = html! {
            p { "Under the " (self.rules) " rules, at root " code { (self.state.root()) } }
            main {
                (tiles(scores.chain(self.tiles)))
                div.pair {
                    section { h2 { "The 1,024 words" } (figures::word_map(self.state.words())) }
                    section {
                        h2 { "Score in ppm, patch by patch" }
                        @if !self.series.is_empty() { (figures::score_chart(self.series, self.estimate_ppm)) }
                        @if let Some(note) = self.note { p { (note) } }
                    }
                }
                div.pair { (families(self.series)) (self.own) }
                (self.wide)
                (slot_table(self.slots))
            }
        };
        document(&self.title, body)
    }
}

/// A state's root and filled words, as HTML that needs no style sheet.
pub fn draw_state(state: &State) -> String {
    let drawing = html! {
        div style="max-width: 320px" {
            code style="overflow-wrap: anywhere" { (state.root()) }
            (figures::word_map(state.words()))
        }
    };
    drawing.into_string()
}

fn families(all: &[Series]) -> Markup {
    html! {
        @if !all.is_empty() {
            section {
                h2 { "Gains by family, in ppm" }
                table {
                    @for series in all {
                        tr { th { (plain(&series.name)) } th.n { "before" } th.n { "after" } th.n { "gain" } }
                        @for (family, [before, after]) in &series.families {
                            tr { td { (plain(&family.replace('_', " "))) } td.n { (number(before)) } td.n { (number(after)) } td.n { b { (signed(after.saturating_sub(*before))) } } }
                        }
                    }
                }
            }
        }
    }
}

fn memory(memory: &Excerpt) -> Markup {
    html! { @if let Some(text) = &memory.text { (plain(text)) } @else { em { "withheld" } } " " small { code { (plain(&memory.id)) } } }
}

fn slot_table(slots: &[Slot]) -> Markup {
    html! {
        section {
            h2 { "Slots and their memories" }
            @if slots.is_empty() { p { "No slot is filled." } } @else {
                table {
                    tr { th.tight { "slot" } th.tight { "mark" } th { "memory" } }
                    @for slot in slots {
                        tr {
                            td.tight { (slot.slot) } td.tight { (plain(&slot.mark)) }
                            td {
                                @if let [own, members @ ..] = &slot.memories[..] {
                                    (memory(own))
                                    @if !members.is_empty() {
                                        details { summary { (members.len()) " more" } ul { @for member in members { li { (memory(member)) } } } }
                                    }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}

fn of_run(run: &Run) -> String {
    let summary = &run.summary;
    let state = &run.state;
    let estimate =
        summary.cross_validated_ppm.map(|ppm| ("ppm cross-validated".to_owned(), number(ppm)));
    let bound = summary.upper_bound_ppm.map(|ppm| ("ppm upper bound".to_owned(), number(ppm)));
    let own = html! {
        @if !summary.findings.is_empty() {
            section {
                h2 { "What the search tried" }
                table {
                    tr { th { "move" } th.n { "cross-validated gain" } th {} }
                    @for finding in &summary.findings {
                        tr { td { (plain(&finding.name)) } td.n { (finding.cross_validated_gain_ppm.map_or("–".into(), signed)) } td.n { @if finding.kept { "kept" } @else { "dropped" } } }
                    }
                }
            }
        }
    };
    let no_held_out = summary.rules.uses_probes() && summary.held_out_ppm.is_none();
    let page = Page {
        title: "a mining run".to_owned(),
        rules: summary.rules,
        state,
        tiles: estimate
            .into_iter()
            .chain(bound)
            .chain([("patches".to_owned(), number(summary.patches))])
            .collect(),
        series: &run.series,
        estimate_ppm: summary.cross_validated_ppm,
        note: no_held_out
            .then_some("For a held-out line, mine with both visible and hidden probes."),
        own,
        wide: html! {},
        slots: &run.slots,
    };
    page.render()
}

fn miners(status: &Status) -> Markup {
    html! {
        h3 { "Epoch " (status.epoch) @if status.sealed { ", sealed" } @else { ", open" } }
        @if status.miners.is_empty() { p { "No submissions." } } @else {
            table {
                tr { th { "miner" } th.n { "sent" } th.n { "accepted" } th.n { "reverted" } th.n { "gain" } }
                @for credit in &status.miners {
                    tr { td { code { (credit.miner) } } td.n { (number(credit.submissions)) } td.n { (number(credit.accepted)) } td.n { (number(credit.reverted)) } td.n { (credit.gain_ppm.map_or("withheld".into(), signed)) } }
                }
            }
        }
    }
}

fn of_ledger(history: &LedgerFigures) -> String {
    let Some(live) = history.epochs.first() else { return String::new() };
    let own = html! {
        section {
            h2 { "Miners" }
            @for status in &history.epochs { (miners(status)) }
            h3 { "Refusals in epoch " (live.epoch) }
            @if history.refusals.is_empty() { p { "None." } }
            table { @for (refusal, count) in &history.refusals { tr { td.tight { code { (refusal) } } td { (refusal.cause()) } td.n { (number(count)) } } } }
            @if !history.forgotten.is_empty() {
                h3 { "Forgotten" }
                table { @for order in &history.forgotten { tr { td { code { (plain(&order.id)) } } td { (plain(&order.reason)) } td.n { "epoch " (order.epoch) } } } }
            }
        }
    };
    let page = Page {
        title: format!("epoch {} of a ledger", live.epoch),
        rules: live.rules,
        state: &history.state,
        tiles: vec![(format!("accepted, of {}", number(live.submissions)), number(live.accepted))],
        series: &history.series,
        estimate_ppm: None,
        note: (live.rules.uses_probes() && !live.sealed)
            .then_some("Scores on hidden probes are withheld until the seal."),
        own,
        wide: html! { (contest::section(&history.epochs)) (actions::section(&history.actions)) },
        slots: &history.slots,
    };
    page.render()
}
