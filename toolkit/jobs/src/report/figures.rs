//! The report's two pictures, as inline SVG.

use crate::series::Series;
use maud::{Markup, html};
use slotwise_reader::RankerSpec;
use slotwise_state::{Region, WORD_COUNT, Word, Words};
use slotwise_text::number;

const COLUMNS: usize = 32;
const COLOURS: [&str; 11] = [
    "#64748b", "#2878c8", "#e07b12", "#12a07a", "#c2569b", "#7c5cd6", "#d43d3d", "#b59a00",
    "#0f9fb5", "#8a5a2b", "#5b8c1e",
];
const UNUSED_COLOUR: &str = "#9aa3af";

/// The name and the words of each part of a state. The last is of those that hold nothing.
fn parts(words: &Words) -> Vec<(String, Vec<usize>)> {
    let region = |region: Region| (region.name().to_owned(), region.words().collect());
    let Some(spec) = RankerSpec::named_by(words) else { return Region::ALL.map(region).into() };
    let mut parts =
        vec![region(Region::Header), ("marks and raises".into(), Region::Slots.words().collect())];
    parts.extend(
        spec.parts().map(|part| (format!("{part:?}").to_lowercase(), spec.words(part).collect())),
    );
    parts.push(("spans".into(), Region::Temporal.words().collect()));
    let is_unused = |index: &usize| parts.iter().all(|(_, own): &(_, Vec<_>)| !own.contains(index));
    parts.push(("unused".into(), (0..WORD_COUNT).filter(is_unused).collect()));
    parts
}

/// The 1,024 words in rows of 32, coloured by part and pale where zero.
pub(super) fn word_map(words: &Words) -> Markup {
    let parts = parts(words);
    let colours = COLOURS.into_iter().take(parts.len() - 1).chain([UNUSED_COLOUR]);
    let parts = Vec::from_iter(colours.zip(parts));
    let filled = |own: &[usize]| own.iter().filter(|&&index| words[index] != Word::ZERO).count();
    html! {
        svg.map viewBox="0 0 320 320" role="img" aria-label="Which of the 1,024 words are filled" {
            @for (colour, (_, own)) in &parts {
                g fill=(colour) {
                    @for &index in own {
                        rect opacity=[(words[index] == Word::ZERO).then_some(".16")] x=(index % COLUMNS * 10) y=(index / COLUMNS * 10) width="9" height="9" {}
                    }
                }
            }
        }
        ul.legend {
            @for (colour, (name, own)) in &parts {
                li { span style={ "color: " (colour) } { "■ " } (name) " " small { (filled(own)) "/" (own.len()) } }
            }
        }
    }
}

/// Each series patch by patch, with a dashed line at an estimate.
pub(super) fn score_chart(series: &[Series], estimate_ppm: Option<i64>) -> Markup {
    let left = 72.0;
    let right = 412.0;
    let top = 12.0;
    let bottom = 270.0;
    let all = || {
        series
            .iter()
            .flat_map(|series| &series.scores_ppm)
            .chain(&estimate_ppm)
            .map(|ppm| (*ppm).clamp(0, 1_000_000))
    };
    let least = all().min().unwrap_or(0);
    let most = all().max().unwrap_or(0);
    let step = [1_000, 5_000, 10_000, 25_000, 50_000, 100_000]
        .into_iter()
        .find(|step| most - least <= 5 * step)
        .unwrap_or(200_000);
    let low = least / step * step;
    let high = ((most + step - 1) / step * step).max(low + step);
    let patches =
        series.iter().map(|series| series.scores_ppm.len().saturating_sub(1)).max().unwrap_or(0);
    let x = |patch: usize| {
        format!("{:.1}", left + (right - left) * patch as f64 / patches.max(1) as f64)
    };
    let y = |ppm: i64| {
        format!("{:.1}", bottom - (bottom - top) * (ppm as f64 - low as f64) / (high - low) as f64)
    };
    html! {
        svg.chart viewBox="0 0 430 312" role="img" aria-label="The score in ppm after each patch" {
            @for ppm in (low..=high).step_by(step as usize) {
                line.grid x1=(left) x2=(right) y1=(y(ppm)) y2=(y(ppm)) {}
                text x=(left - 8.0) y=(y(ppm)) dy="4" text-anchor="end" { (number(ppm)) }
            }
            @for patch in (0..=patches).step_by(patches.div_ceil(6).max(1)) {
                text x=(x(patch)) y=(bottom + 18.0) text-anchor="middle" { (patch) }
            }
            text x=((left + right) / 2.0) y=(bottom + 37.0) text-anchor="middle" { "accepted patches" }
            @if let Some(ppm) = estimate_ppm { line.estimate x1=(left) x2=(right) y1=(y(ppm)) y2=(y(ppm)) {} }
            @for (colour, series) in (1..).zip(series) {
                g class={ "c" (colour) } {
                    polyline points={ @for (patch, &ppm) in series.scores_ppm.iter().enumerate() { (x(patch)) "," (y(ppm)) " " } } {}
                    @if let Some(&last) = series.scores_ppm.last() { circle cx=(x(series.scores_ppm.len() - 1)) cy=(y(last)) r="3.5" {} }
                }
            }
        }
        ul.legend {
            @for (colour, series) in (1..).zip(series) { li { i class={ "c" (colour) } {} (super::plain(&series.name)) } }
            @if estimate_ppm.is_some() { li { i.dashed {} "cross-validated estimate" } }
        }
    }
}
