//! `slotwise state`.

use super::{STATE_HELP, state_show, verify::print_proof};
use crate::cli::context::{Conclusion, Context};
use crate::cli::text::table;
use anyhow::Result;
use serde_json::json;
use slotwise::layers::state::Region;
use slotwise::{
    Rules, RulesWanted, State, StateDiff, WordChange, convert_state, diff_states, list_state,
    prove_word, read_state,
};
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
    /// Convert a state to the newest ranker, keeping its stale marks, spans and revocations
    #[command(after_help = "Example:\n  slotwise state upgrade run/state.bin -o upgraded.bin")]
    Upgrade {
        #[arg(help = STATE_HELP)]
        state: PathBuf,
        /// Where to write it
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
        /// recall (the newest ranker), recall-v2 or recall-v3
        #[arg(long, default_value = "recall")]
        rules: RulesWanted,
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
            Self::Pack { state, output } => save(context, &read_state(&state)?, Some(&output)),
            Self::Upgrade { state, output, rules } => {
                let rules = rules.choose(None, false);
                save(context, &convert_state(&read_state(&state)?, rules)?, Some(&output))
            }
            Self::Root { state } => save(context, &read_state(&state)?, None),
            Self::Show { state, corpus } => {
                let state = read_state(&state)?;
                let corpus = (!corpus.is_empty()).then(|| context.corpus(&corpus)).transpose()?;
                let listing = list_state(&state, corpus.as_ref());
                context.report(&listing, || state_show::to_text(&listing))
            }
            Self::Diff { a, b } => {
                let [a, b] = [read_state(&a)?, read_state(&b)?];
                let meant = |state: &State, other: &State| {
                    slotwise::as_meant(state.clone(), Rules::named_by(other.words()))
                };
                let diff = diff_states(&meant(&a, &b), &meant(&b, &a));
                context.report(&diff, || describe_diff(&diff))
            }
            Self::Prove { state, word } => {
                print_proof(context, &prove_word(&read_state(&state)?, word)?)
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
    context.write_state(output, state)?;
    let value = json!({"root": state.root()});
    let text = || state.root().to_string();
    match output {
        Some(path) => context.report_written(path, &value, text),
        None => context.report(&value, text),
    }
}

/// Such as `keys 3, word 0`.
pub(super) fn place(index: usize) -> String {
    match Region::locate(index) {
        (region @ (Region::Header | Region::Reserved), ..) => region.name().to_owned(),
        (region, entry, _) if region.entry_words() == 1 => format!("{} {entry}", region.name()),
        (region, entry, word) => format!("{} {entry}, word {word}", region.name()),
    }
}

fn describe_diff(diff: &StateDiff) -> String {
    if diff.changed.is_empty() {
        return "the states are identical".into();
    }
    let rows = diff.changed.iter().flat_map(|WordChange { index, before, after, .. }| {
        let added = [String::new(), String::new(), format!("+ {after}")];
        [[index.to_string(), place(*index), format!("- {before}")], added]
    });
    table([">word", "place", "value"], rows)
}
