//! How each contest ended, and why.

use maud::{Markup, html};
use slotwise_ledger::{Results, Sharing, Status};
use slotwise_text::page::plain;
use slotwise_text::{number, signed};

fn summary(results: &Results) -> Markup {
    html! {
        p {
            (number(results.choosing_probes)) " probes chose. "
            @if !results.pays { "Only " (results.fresh_questions) " hidden ones were fresh, so nothing was paid." }
            @else {
                "The pot was " (number(results.pot_ppm)) " ppm, "
                @if results.sharing == Sharing::Open { "for the best candidate, since anyone could enter." } @else { "shared among the qualifiers." }
            }
        }
    }
}

/// The newest epoch comes first, and is unfolded.
pub(super) fn section(epochs: &[Status]) -> Markup {
    let sealed = Vec::from_iter(
        epochs.iter().filter_map(|status| Some((status.epoch, status.contest.as_ref()?))),
    );
    html! {
        @if !sealed.is_empty() {
            section {
                h2 { "How each candidate fared" }
                @for (place, (epoch, results)) in sealed.into_iter().enumerate() {
                    details open[place == 0] {
                        summary { "Epoch " (epoch) }
                        (summary(results))
                        table {
                            tr { th { "miner and verdict" } th.n { "gain on those that chose" } th.n { "share" } }
                            @for entrant in &results.candidates {
                                tr {
                                    td { small { code { (entrant.miner) } } div { (plain(&results.story(entrant))) } }
                                    td.n { (signed(entrant.finding.choosing_gain_ppm)) }
                                    td.n { (number(entrant.share_ppm)) }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}
