//! An experiment's page.

use super::{document, tiles};
use crate::{Experiment, Variant, VariantMean};
use maud::{Markup, html};
use slotwise_text::{number, safe, signed};

/// Of a plot, in pixels. The margin holds half of the widest label, which is centred on its tick.
const WIDTH: i64 = 520;
const MARGIN: i64 = 45;

/// A scale in ppm that includes zero, with round ticks.
struct Axis {
    low: i64,
    high: i64,
    step: i64,
}

impl Axis {
    fn around(values: impl Iterator<Item = i64> + Clone) -> Self {
        let values = values.map(|ppm| ppm.clamp(-1_000_000, 1_000_000));
        let least = values.clone().fold(0, i64::min);
        let most = values.fold(1, i64::max);
        let mut steps = (2..6).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_i64.pow(power)));
        let step = steps.find(|step| most - least <= 3 * step).unwrap_or(500_000);
        Self { low: least.div_euclid(step) * step, high: (most + step - 1) / step * step, step }
    }

    fn ticks(&self) -> impl Iterator<Item = i64> {
        (self.low..=self.high).step_by(self.step as usize)
    }

    /// Where a value lies between two pixels.
    fn place(&self, ppm: i64, from: i64, to: i64) -> i64 {
        from + (to - from) * (ppm.clamp(self.low, self.high) - self.low) / (self.high - self.low)
    }
}

/// A line for each label, from its low value to its high one, with a dot between them.
fn ranges(title: &str, note: &str, rows: Vec<(String, [i64; 3])>) -> Markup {
    let axis = Axis::around(rows.iter().flat_map(|row| row.1));
    let x = |ppm| axis.place(ppm, 140, WIDTH - MARGIN);
    let bottom = 26 * rows.len() + 6;
    html! {
        section {
            h2 { (title) }
            svg viewBox={ "0 0 " (WIDTH) " " (bottom + 24) } role="img" aria-label=(title) {
                @for ppm in axis.ticks() {
                    line.grid[ppm != 0].estimate[ppm == 0] x1=(x(ppm)) x2=(x(ppm)) y1="0" y2=(bottom) {}
                    text x=(x(ppm)) y=(bottom + 18) text-anchor="middle" { (signed(ppm)) }
                }
                @for (y, (label, [low, value, high])) in (16..).step_by(26).zip(rows) {
                    text x="130" y=(y + 4) text-anchor="end" { (safe(&label)) }
                    g.c1 { line.range x1=(x(low)) x2=(x(high)) y1=(y) y2=(y) {} circle cx=(x(value)) cy=(y) r="4" { title { (signed(value)) } } }
                }
            }
            p { (note) }
        }
    }
}

fn learning_curve(means: &[VariantMean]) -> Markup {
    let share = |mean: &VariantMean| match mean.variant {
        Variant::Start => Some(0),
        Variant::Mined { share } => Some(i64::from(share)),
        Variant::Without { .. } | Variant::Bm25 => None,
    };
    let points = Vec::from_iter(means.iter().filter_map(|mean| Some((share(mean)?, mean))));
    let axis = Axis::around(
        points.iter().flat_map(|(_, mean)| [mean.least_delta_ppm, mean.most_delta_ppm]),
    );
    let x = |share: i64| 100 + share * (WIDTH - MARGIN - 100) / 100;
    let y = |ppm| axis.place(ppm, 200, 10);
    html! {
        section {
            h2 { "Gain in ppm, by the share of probes mined on" }
            svg viewBox={ "0 0 " (WIDTH) " 228" } role="img" aria-label="The gain against the share of the visible probes" {
                @for ppm in axis.ticks() {
                    line.grid[ppm != 0].estimate[ppm == 0] x1=(x(0)) x2=(x(100)) y1=(y(ppm)) y2=(y(ppm)) {}
                    text x="90" y=(y(ppm) + 4) text-anchor="end" { (signed(ppm)) }
                }
                g.c1 {
                    polyline points={ @for (share, mean) in &points { (x(*share)) "," (y(mean.delta_ppm)) " " } } {}
                    @for (share, mean) in points {
                        line.range x1=(x(share)) x2=(x(share)) y1=(y(mean.least_delta_ppm)) y2=(y(mean.most_delta_ppm)) {}
                        circle cx=(x(share)) cy=(y(mean.delta_ppm)) r="4" {}
                        text x=(x(share)) y="222" text-anchor="middle" { (share) "%" }
                    }
                }
            }
            p { "The mean over the splits, from the least to the most." }
        }
    }
}

pub(crate) fn of_experiment(experiment: &Experiment) -> String {
    let means = experiment.means();
    let mined = Variant::Mined { share: 100 };
    let by_split = experiment.trials.iter().filter(|trial| trial.variant == mined).map(|trial| {
        let or_delta = |ppm: Option<i64>| ppm.unwrap_or(trial.delta_ppm);
        (
            format!("split {}", trial.split),
            [or_delta(trial.low_ppm), trial.delta_ppm, or_delta(trial.high_ppm)],
        )
    });
    let parts = means
        .iter()
        .filter(|mean| mean.variant == mined || matches!(mean.variant, Variant::Without { .. }));
    let parts = parts.map(|mean| {
        (mean.variant.to_string(), [mean.least_delta_ppm, mean.delta_ppm, mean.most_delta_ppm])
    });
    let ends = means.iter().filter(|mean| [&Variant::Start, &mined].contains(&&mean.variant));
    let ends = ends
        .map(|mean| (format!("ppm {}, on hidden probes", mean.variant), number(mean.score_ppm)));
    let body = html! {
        p { "Under the " (experiment.rules) " rules, on the corpus " code { (experiment.corpus_root) } }
        main {
            (tiles(ends.chain([(format!("splits, {}% hidden{}", experiment.plan.hidden_percent, if experiment.plan.by_answer { ", by answer" } else { "" }), number(experiment.plan.splits))])))
            div.pair {
                (ranges("Gain in ppm, split by split", "Each with its paired 95% interval.", by_split.collect()))
                (learning_curve(&means))
            }
            div.pair {
                @if experiment.plan.parts {
                    (ranges("Gain in ppm, with a part switched off", "A part that is off has the start's words. The mean over the splits, from the least to the most.", parts.collect()))
                }
                section {
                    h2 { "Means over the splits" }
                    table {
                        tr { th { "state" } th.n { "score, ppm" } th.n { "gain" } th.n { "nDCG@10" } th.n { "recall@10" } }
                        @for mean in &means { tr { td { (mean.variant) } td.n { (number(mean.score_ppm)) } td.n { (signed(mean.delta_ppm)) } @for measure in [mean.ndcg_at_10, mean.recall_at_10] { td.n { @if let Some(measure) = measure { (format!("{measure:.3}")) } } } } }
                    }
                }
            }
        }
    };
    document("an experiment", body)
}
