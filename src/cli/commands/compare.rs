//! `slotwise compare`.

use super::STATE_HELP;
use crate::cli::context::{Conclusion, Context};
use crate::cli::scoring::Scoring;
use crate::cli::text::{excerpt, facts, heading, number, short, signed, table};
use anyhow::Result;
use slotwise::{Comparison, Difference, Side, compare, read_state};
use std::path::PathBuf;

/// Say what state B gains over state A, and how sure that is
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  slotwise compare starter run/state.bin --corpus memories.jsonl --probes hidden.jsonl"
)]
pub(crate) struct Args {
    #[arg(help = STATE_HELP)]
    a: PathBuf,
    /// The state to set against it
    b: PathBuf,
    #[command(flatten)]
    scoring: Scoring,
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let compared =
            compare(&read_state(&self.a)?, &read_state(&self.b)?, &self.scoring.options(context)?)?;
        context.report(&compared, || describe(&compared))
    }
}

fn interval(difference: &Difference) -> String {
    let ends = difference.low_ppm.zip(difference.high_ppm);
    ends.map_or("-".to_owned(), |(low, high)| format!("{} to {}", signed(low), signed(high)))
}

fn describe(
    Comparison { a, b, overall, families, tasks, most_changed, .. }: &Comparison,
) -> String {
    let side = |side: &Side| {
        format!("{} ppm under {}, at {}", number(side.score_ppm), side.rules, short(side.root))
    };
    let reading = match overall.low_ppm.zip(overall.high_ppm) {
        None => "there is no interval without two probes or more",
        Some(_) if overall.ties == overall.probes => "no probe tells them apart",
        // Even if all of five go one way, a coin does that one time in sixteen.
        Some(_) if overall.wins + overall.losses <= 5 => "too few probes differ to tell",
        Some((1.., _)) => "B is better",
        Some((_, ..0)) => "A is better",
        Some(_) => "that could be chance",
    };
    let mut text = facts([
        ("A", side(a)),
        ("B", side(b)),
        ("B - A", format!("{} ppm: {reading}", signed(overall.delta_ppm))),
    ]);
    if overall.probes > 0 {
        let families = families
            .iter()
            .filter(|_| families.len() > 1)
            .map(|(family, d)| (family.as_str().to_owned(), d));
        let groups = [("all".to_owned(), overall)]
            .into_iter()
            .chain(families)
            .chain(tasks.iter().map(|(task, d)| (format!("task {task}"), d)));
        let rows = groups.map(|(name, d)| {
            [
                name,
                number(d.probes),
                number(d.wins),
                number(d.losses),
                signed(d.delta_ppm),
                interval(d),
            ]
        });
        text = text
            + "\n"
            + &table(["", ">probes", ">wins", ">losses", ">ppm", ">95% interval"], rows);
    }
    if !most_changed.is_empty() {
        let rows = most_changed.iter().map(|probe| {
            [probe.id.clone(), number(probe.a_ppm), number(probe.b_ppm), excerpt(&probe.query, 56)]
        });
        text = text + &heading("Changed most") + &table(["probe", ">A", ">B", "query"], rows);
    }
    text
}
