//! The report's two pictures, as inline SVG.

use crate::series::Series;
use maud::{Markup, html};
use slotwise_state::{Region, Word, Words};
use slotwise_text::number;

const COLUMNS: usize = 32;
const REGION_COLOURS: [&str; 7] =
    ["#64748b", "#2878c8", "#e07b12", "#12a07a", "#c2569b", "#7c5cd6", "#9aa3af"];

/// The 1,024 words in rows of 32, coloured by region and pale where zero.
pub(super) fn word_map(words: &Words) -> Markup {
    let filled =
        |region: Region| region.words().filter(|&index| words[index] != Word::ZERO).count();
    html! {
        svg.map viewBox="0 0 320 320" role="img" aria-label="Which of the 1,024 words are filled" {
            @for (colour, region) in REGION_COLOURS.into_iter().zip(Region::ALL) {
                g fill=(colour) {
                    @for index in region.words() {
                        rect opacity=[(words[index] == Word::ZERO).then_some(".16")] x=(index % COLUMNS * 10) y=(index / COLUMNS * 10) width="9" height="9" {}
                    }
                }
            }
        }
        ul.legend {
            @for (colour, region) in REGION_COLOURS.into_iter().zip(Region::ALL) {
                li { span style={ "color: " (colour) } { "■ " } (region.name()) " " small { (filled(region)) "/" (region.words().len()) } }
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
