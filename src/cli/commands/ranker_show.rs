//! A state's ranker, laid out for reading.

use crate::cli::text::{excerpt, heading, number, table};
use slotwise::RankerListing;

const LIST_WIDTH: usize = 80;

fn section<const N: usize>(
    title: &str,
    headers: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let rows = Vec::from_iter(rows);
    if rows.is_empty() {
        String::new()
    } else {
        heading(&format!("{title} ({})", rows.len())) + &table(headers, rows)
    }
}

pub(super) fn to_text(ranker: &RankerListing) -> String {
    let weights = ranker.weights.iter().map(|&(name, meaning, weight)| {
        [name.to_owned(), format!("{weight:+.2}"), meaning.to_owned()]
    });
    let trees = ranker.trees.iter().map(|tree| {
        let [least, most] =
            [f64::min, f64::max].map(|pick| tree.leaves.into_iter().fold(tree.leaves[0], pick));
        [format!("{least:+.2} to {most:+.2}"), tree.questions.join(", ")]
    });
    let mut tokens = Vec::from_iter(&ranker.tokens);
    tokens.sort_by(|a, b| a.1.total_cmp(b.1));
    let tokens = tokens.chunk_by(|a, b| a.1 == b.1).flat_map(|alike| alike.chunks(12));
    let tokens = tokens.map(|line| {
        [format!("{:.2}", line[0].1), Vec::from_iter(line.iter().map(|token| &**token.0)).join(" ")]
    });
    let slots = ranker.slots.iter().map(|slot| {
        [
            number(slot.slot),
            slot.mark.clone(),
            number(slot.members),
            excerpt(&slot.ids.join(" "), LIST_WIDTH),
        ]
    });
    let keys = ranker
        .keys
        .iter()
        .map(|key| [key.memory.clone(), format!("{:.2}", key.points), key.terms.join(" ")]);
    let bridges = ranker
        .bridges
        .iter()
        .map(|(from, to, points)| [from.clone(), to.clone(), format!("{points:.2}")]);
    let cues = ranker.cues.iter().flat_map(|(kind, words)| {
        words.chunks(10).map(|line| [(*kind).to_owned(), line.join(", ")])
    });
    let direction = ranker.has_direction.then(|| {
        heading("Direction") + "Memories whose vectors lean its way gain up to a point.\n"
    });
    [
        section("Feature weights", ["feature", ">points", "meaning"], weights),
        section(
            "Floors",
            ["the answer is UNKNOWN"],
            ranker.floor.iter().map(|floor| [floor.clone()]),
        ),
        section(
            "Link",
            ["input", ">doublings"],
            ranker.link.iter().map(|(name, weight)| [name.clone(), format!("{weight:+.2}")]),
        ),
        section("Cues", ["kind", "words"], cues),
        section("Trees", [">points", "questions"], trees),
        direction.unwrap_or_default(),
        if ranker.tokens.is_empty() {
            String::new()
        } else {
            heading(&format!("Token weights ({})", ranker.tokens.len()))
                + &table([">weight", "terms"], tokens)
        },
        section("Memory slots", [">slot", "mark", ">members", "records"], slots),
        section("Keys", ["record", ">points", "terms"], keys),
        section("Bridges", ["asked", "answered", ">points"], bridges),
    ]
    .concat()
}
