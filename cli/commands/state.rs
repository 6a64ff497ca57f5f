//! `slotwise state`.

use super::{STATE_HELP, state_show, verify::print_proof};
use crate::context::{Conclusion, Context};
use crate::text::table;
use crate::{read, write};
use anyhow::{Context as _, Result};
use serde_json::json;
use slotwise_state::{Region, State};
use std::path::{Path, PathBuf};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Write the state that every chain starts from
    #[command(after_help = "Example:\n  slotwise state genesis -o state.bin")]
    Genesis {
        /// Where to write it
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Write a state as its 32,768 packed bytes
    #[command(after_help = "Example:\n  slotwise state pack state.json -o state.bin")]
    Pack {
        #[arg(help = STATE_HELP)]
        state: PathBuf,
        /// Where to write it
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Print a state's root
    #[command(after_help = "Example:\n  slotwise state root run/state.bin")]
    Root {
        #[arg(help = STATE_HELP)]
        state: PathBuf,
    },
    /// Decode every region, with a map of what is filled
    #[command(after_help = "Example:\n  slotwise state show run/state.bin --corpus corpus.jsonl")]
    Show {
        #[arg(help = STATE_HELP)]
        state: PathBuf,
        /// Resolve ids to the records of this file or folder; repeat it for more
        #[arg(long, value_name = "PATH")]
        corpus: Vec<PathBuf>,
    },
    /// List the words that differ between two states
    #[command(after_help = "Example:\n  slotwise state diff genesis run/state.bin")]
    Diff {
        #[arg(help = STATE_HELP)]
        a: PathBuf,
        /// The other state
        b: PathBuf,
    },
    /// Prove that a state holds a word
    #[command(after_help = "Example:\n  slotwise state prove genesis --word 0 > proof.json")]
    Prove {
        #[arg(help = STATE_HELP)]
        state: PathBuf,
        /// The word's index, from 0 to 1023
        #[arg(long, value_name = "N")]
        word: usize,
    },
}

impl Command {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        match self {
            Self::Genesis { output } => save(context, &State::genesis(), Some(&output)),
            Self::Pack { state, output } => save(context, &read::state(&state)?, Some(&output)),
            Self::Root { state } => save(context, &read::state(&state)?, None),
            Self::Show { state, corpus } => {
                let state = read::state(&state)?;
                let corpus = (!corpus.is_empty()).then(|| context.corpus(&corpus)).transpose()?;
                let view = state_show::Listing::new(&state, corpus.as_ref());
                context.report(&view.to_json(), || view.to_text())
            }
            Self::Diff { a, b } => diff(context, &read::state(&a)?, &read::state(&b)?),
            Self::Prove { state, word } => {
                let state = read::state(&state)?;
                let proof = state.prove(word).context("--word must be from 0 to 1023")?;
                print_proof(context, json!(proof), state.root().as_bytes())
            }
        }
    }
}

/// Writes the state if there is a path, and prints its root.
pub(super) fn save(
    context: &mut Context,
    state: &State,
    output: Option<&Path>,
) -> Result<Conclusion> {
    if let Some(path) = output {
        write::file(path, &state.words().pack())?;
        if path.as_os_str() == "-" {
            return Ok(Conclusion::Yes);
        }
    }
    context.report(&json!({"root": state.root()}), || state.root().to_string())
}

/// Such as `keys 3, word 0`.
pub(super) fn place(index: usize) -> String {
    match Region::locate(index) {
        (region @ (Region::Header | Region::Reserved), ..) => region.name().to_owned(),
        (region, entry, _) if region.entry_words() == 1 => format!("{} {entry}", region.name()),
        (region, entry, word) => format!("{} {entry}, word {word}", region.name()),
    }
}

fn diff(context: &mut Context, a: &State, b: &State) -> Result<Conclusion> {
    let changes = || a.words().changes_to(b.words()).map(|(i, after)| (i, a.words()[i], after));
    let changed = changes().map(|(index, before, after)| {
        let (region, entry, _) = Region::locate(index);
        json!({"index": index, "region": region, "entry": entry, "before": before, "after": after})
    });
    let value = json!({"root_a": a.root(), "root_b": b.root(), "changed": Vec::from_iter(changed)});
    context.report(&value, || {
        let rows = changes().flat_map(|(index, before, after)| {
            let added = [String::new(), String::new(), format!("+ {after}")];
            [[index.to_string(), place(index), format!("- {before}")], added]
        });
        if a == b {
            "the states are identical".into()
        } else {
            table([">word", "place", "value"], rows)
        }
    })
}
