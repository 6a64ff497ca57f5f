//! `slotwise patch`.

use super::{PATCHES_HELP, STATE_HELP, state};
use crate::cli::context::{Conclusion, Context};
use crate::cli::text::{facts, heading, safe, safe_json, signed, table};
use anyhow::Result;
use slotwise::{Patch, WireError, apply_patches, describe_patch, read_patches, read_state};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Decode patches
    #[command(after_help = "Example:\n  slotwise patch show run/patches.hex")]
    Show {
        #[arg(help = PATCHES_HELP)]
        patches: PathBuf,
    },
    /// Apply patches one after another, without scoring them
    #[command(after_help = "Example:\n  slotwise patch apply genesis run/patches.hex -o state.bin")]
    Apply {
        #[arg(help = STATE_HELP)]
        state: PathBuf,
        #[arg(help = PATCHES_HELP)]
        patches: PathBuf,
        /// Write the resulting state here, if every patch applies
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Aim each patch at the current root first
        #[arg(long)]
        rebase: bool,
    },
}

impl Command {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        match self {
            Self::Show { patches } => {
                let patches = read_patches(&patches, &context.input())?;
                // One at a time, since a description is many times the size of its patch.
                if context.json {
                    context.write_all(b"{\"patches\":[")?;
                    for (place, patch) in patches.iter().enumerate() {
                        let comma = if place == 0 { "" } else { "," };
                        write!(context, "{comma}{}", safe_json(describe_patch(patch).to_string()))?;
                    }
                    context.write_all(b"]}\n")?;
                } else {
                    for numbered in (1..).zip(&patches) {
                        let text = to_text(numbered);
                        write!(
                            context,
                            "{}",
                            if numbered.0 == 1 { text.trim_start() } else { &text }
                        )?;
                    }
                }
                Ok(patches.iter().all(Result::is_ok).into())
            }
            Self::Apply { state, patches, output, rebase } => {
                let start = read_state(&state)?;
                let patches = read_patches(&patches, &context.input())?;
                let start = slotwise::as_aimed_at(start, patches.iter().flatten().next());
                context.make_way_for(output.as_deref());
                match apply_patches(start, patches, rebase) {
                    Ok(state) => state::save(context, &state, output.as_deref()),
                    Err(fault) => {
                        context.report(&fault, || safe(&fault.to_string()).into_owned())?;
                        Ok(Conclusion::No)
                    }
                }
            }
        }
    }
}

fn to_text((number, patch): (usize, &Result<Patch, WireError>)) -> String {
    let body = match patch {
        Err(error) => facts([(error.code().as_str(), error.to_string())]),
        Ok(patch) => {
            let writes = patch.writes().iter();
            let rows = writes.map(|(i, word)| [i.to_string(), state::place(*i), word.to_string()]);
            facts([
                ("hash", patch.hash().to_string()),
                ("parent", patch.parent().to_string()),
                ("type", patch.type_name().to_owned()),
                ("claims", format!("{} ppm", signed(patch.claimed_delta_ppm()))),
            ]) + &table([">word", "place", "value"], rows)
        }
    };
    heading(&format!("Patch {number}")) + &body
}
