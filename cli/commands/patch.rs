//! `slotwise patch`.

use super::{PATCHES_HELP, STATE_HELP, state};
use crate::context::{Conclusion, Context};
use crate::text::{facts, heading, safe, signed, table};
use anyhow::Result;
use serde_json::{Value, json};
use slotwise::{Patch, WireError, apply_patches, read_patches, read_state};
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
                let value = json!({"patches": Vec::from_iter(patches.iter().map(to_json))});
                context.report(&value, || {
                    (1..).zip(&patches).map(to_text).collect::<String>().trim_start().to_owned()
                })?;
                Ok(patches.iter().all(Result::is_ok).into())
            }
            Self::Apply { state, patches, output, rebase } => {
                let (start, patches) =
                    (read_state(&state)?, read_patches(&patches, &context.input())?);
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

fn to_json(patch: &Result<Patch, WireError>) -> Value {
    match patch {
        Err(error) => json!({"code": error.code(), "message": error.to_string()}),
        Ok(patch) => {
            let (indices, words): (Vec<_>, Vec<_>) = patch.writes().iter().copied().unzip();
            json!({
                "patch_hash": patch.hash(), "patch_type": patch.type_byte(),
                "type_name": patch.type_name(), "score_delta": patch.claimed_delta_ppm(),
                "parent_root": patch.parent(), "indices": indices, "words": words,
            })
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
