//! The frame of an HTML page that needs no network or script. `maud` escapes all text in it.

use crate::safe;
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// Users' text, kept from reordering what stands around it.
pub fn plain(text: &str) -> Markup {
    html! { bdi { (safe(text)) } }
}

/// Each is a label and its value.
pub fn tiles(tiles: impl IntoIterator<Item = (String, String)>) -> Markup {
    html! { div.tiles { @for (label, value) in tiles { div.tile { b { (value) } small { (plain(&label)) } } } } }
}

/// A whole page, which may load nothing.
pub fn document(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "Slotwise: " (safe(title)) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body { h1 { "Slotwise: " (safe(title)) } (body) }
        }
    };
    page.into_string()
}
