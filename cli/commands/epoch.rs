//! `slotwise epoch`.

use super::{PATCHES_HELP, STATE_HELP};
use crate::context::{Conclusion, Context, progress, warn};
use crate::scoring::Scoring;
use crate::text::{facts, known_facts, number, short, signed, table};
use crate::{read, write};
use anyhow::Result;
use serde_json::{Value, json};
use slotwise_ledger::{Answer, Ledger, Status, reduce};
use slotwise_shards::Address;
use slotwise_state::{Patch, WireError};
use std::io::Write;
use std::path::PathBuf;

/// Patches in one commit. Other writers wait that long at most.
const GROUP: usize = 64;

#[derive(clap::Args)]
pub(crate) struct Folder {
    /// The ledger's folder
    #[arg(long, value_name = "DIR")]
    ledger: PathBuf,
}

impl Folder {
    pub(super) fn open(&self) -> Result<Ledger> {
        Ok(Ledger::open(&self.ledger)?)
    }
}

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Open the next epoch, making the ledger if there is none
    #[command(
        after_help = "Example:\n  slotwise epoch open --ledger ledger --corpus memories.jsonl \
--probes hidden.jsonl --visible-probes visible.jsonl\n
With hidden probes, the threshold defaults to one judging probe's worth."
    )]
    Open {
        #[command(flatten)]
        folder: Folder,
        /// The first epoch's state [default: genesis]
        #[arg(long)]
        state: Option<PathBuf>,
        /// The epoch's secret, as 32 bytes or hex [default: a random one]
        #[arg(long, value_name = "FILE")]
        secret_file: Option<PathBuf>,
        /// The most submissions in the epoch [default: with hidden probes, ten for each, and at least 2000]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        max_submissions: Option<u32>,
        #[command(flatten)]
        scoring: Scoring,
    },
    /// Judge patches and record the verdicts
    #[command(after_help = "Example:\n  slotwise epoch submit --ledger ledger \
--miner 0x00000000000000000000000000000000000000a1 run/patches.hex --rebase")]
    Submit {
        #[command(flatten)]
        folder: Folder,
        /// Who gets the credit
        #[arg(long, value_name = "ADDRESS")]
        miner: Address,
        #[arg(help = PATCHES_HELP)]
        patches: PathBuf,
        /// Aim each patch at the live root, so that one refusal does not void the rest
        #[arg(long)]
        rebase: bool,
    },
    /// Show the live epoch
    #[command(
        after_help = "Example:\n  slotwise epoch status --ledger ledger --state-out live.bin"
    )]
    Status {
        #[command(flatten)]
        folder: Folder,
        /// Write the live state here
        #[arg(long, value_name = "FILE")]
        state_out: Option<PathBuf>,
    },
    /// End the epoch and reveal its secret
    #[command(after_help = "Example:\n  slotwise epoch seal --ledger ledger")]
    Seal(Folder),
    /// Write every entry as JSON Lines, for an audit
    #[command(after_help = "Example:\n  slotwise epoch export --ledger ledger -o export.jsonl")]
    Export {
        #[command(flatten)]
        folder: Folder,
        /// Where to write it
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Merge a batch of patches that share one parent
    #[command(
        after_help = "Example:\n  slotwise epoch reduce genesis batch.hex --corpus corpus.jsonl\n
The threshold defaults to 1 here, and a gain equal to it passes."
    )]
    Reduce {
        #[arg(help = STATE_HELP)]
        state: PathBuf,
        #[arg(help = PATCHES_HELP)]
        patches: PathBuf,
        /// Write the resulting state here
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        scoring: Scoring,
    },
}

impl Command {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        match self {
            Self::Open { folder, state, secret_file, max_submissions, scoring } => {
                let mut terms = scoring.terms(context)?;
                (terms.state, terms.max_submissions) =
                    (state.as_deref().map(read::state).transpose()?, max_submissions);
                terms.secret = secret_file.as_deref().map(read::secret).transpose()?;
                let (status, warnings) = Ledger::create(&folder.ledger)?.open_epoch(&terms)?;
                warnings.iter().for_each(|warning| warn(warning));
                show(context, &status)
            }
            Self::Submit { folder, miner, patches, rebase } => submit(
                context,
                folder.open()?,
                miner,
                &read::patches(&patches, &context.input())?,
                rebase,
            ),
            Self::Status { folder, state_out } => {
                let mut ledger = folder.open()?;
                let live = ledger.snapshot()?;
                state_out
                    .map(|path| write::file(&path, &live.state().words().pack()))
                    .transpose()?;
                show(context, &live.status())
            }
            Self::Seal(folder) => show(context, &folder.open()?.seal()?),
            Self::Export { folder, output } => {
                let mut ledger = folder.open()?;
                let (sealed, entries) = (ledger.snapshot()?.is_sealed(), ledger.export()?);
                if !sealed {
                    warn(
                        "the last epoch is open, so its outcomes are withheld and cannot be scored yet",
                    );
                }
                write::stream(&output, |out| {
                    entries.iter().try_for_each(|entry| {
                        writeln!(out, "{}", crate::text::safe_json(serde_json::to_string(entry)?))
                    })
                })?;
                if output.as_os_str() == "-" {
                    return Ok(Conclusion::Yes);
                }
                let value = json!({"entries": entries.len(), "head": entries.last().map(|entry| entry.hash)});
                context.report(&value, || {
                    facts([
                        ("entries", number(entries.len())),
                        ("written to", output.display().to_string()),
                    ])
                })
            }
            Self::Reduce { state, patches, output, scoring } => {
                let (state, patches) =
                    (read::state(&state)?, read::patches(&patches, &context.input())?);
                let bench = scoring.load_with_threshold(context, 1)?;
                let decoded = Vec::from_iter(patches.iter().flatten().cloned());
                let reduced = reduce(bench.validator.judge(state), &decoded, bench.draw.as_ref());
                output.map(|path| write::file(&path, &reduced.state.words().pack())).transpose()?;
                let malformed =
                    patches.iter().filter_map(|patch| Some((None, patch.as_ref().err()?.code())));
                let rejected = Vec::from_iter(
                    malformed
                        .chain(reduced.rejected.iter().map(|&(hash, code)| (Some(hash), code))),
                );
                let value = json!({
                    "accepted": reduced.accepted, "patch_set_root": reduced.patch_set_root(), "root": reduced.state.root(),
                    "rejected": Value::from_iter(rejected.iter().map(|(hash, code)| json!({"patch_hash": hash, "code": code}))),
                });
                context.report(&value, || {
                    let accepted = reduced
                        .accepted
                        .iter()
                        .map(|hash| [short(hash), "accepted".into(), String::new()]);
                    let refused = rejected.iter().map(|(hash, code)| {
                        [hash.map(short).unwrap_or_default(), code.to_string(), code.cause().into()]
                    });
                    let roots = [
                        ("patch-set root", reduced.patch_set_root().to_string()),
                        ("root", reduced.state.root().to_string()),
                    ];
                    table(["patch", "verdict", ""], accepted.chain(refused)) + "\n" + &facts(roots)
                })?;
                Ok(rejected.is_empty().into())
            }
        }
    }
}

fn submit(
    context: &mut Context,
    mut ledger: Ledger,
    miner: Address,
    patches: &[Result<Patch, WireError>],
    rebase: bool,
) -> Result<Conclusion> {
    let (bar, mut all_accepted, mut places) = (progress(patches.len(), "patches"), true, 1..);
    for group in patches.chunks(GROUP) {
        let decoded = Vec::from_iter(group.iter().flatten().map(|patch| (miner, patch.clone())));
        let mut answers = ledger.submit(&decoded, rebase)?.into_iter();
        for (patch, place) in group.iter().zip(&mut places) {
            let answer: Option<Answer> = patch.as_ref().ok().and_then(|_| answers.next()?);
            let (code, cause) = match (patch, &answer) {
                (Err(error), _) => (Some(error.code().as_str()), error.to_string()),
                (_, None) => {
                    (Some("EPOCH_FULL"), "the epoch has reached its cap on submissions".to_owned())
                }
                (_, Some(answer)) => (
                    answer.code.map(|code| code.as_str()),
                    answer.code.map_or("", |code| code.cause()).to_owned(),
                ),
            };
            let (hash, repeated) =
                (answer.as_ref().map(|a| a.receipt.hash), answer.is_some_and(|a| a.repeated));
            all_accepted &= code.is_none();
            let value = json!({"accepted": code.is_none(), "code": code, "entry_hash": hash, "repeated": repeated});
            let again = if repeated { "(as before) " } else { "" };
            let entry = hash.map_or("not recorded".to_owned(), short);
            let row = || {
                format!(
                    "{place:>6}  {:<10}  {entry:<15}  {again}{}",
                    code.unwrap_or("accepted"),
                    crate::text::safe(&cause)
                )
            };
            bar.suspend(|| context.report(&value, row))?;
        }
        context.flush()?;
        bar.inc(group.len() as u64);
    }
    Ok(all_accepted.into())
}

pub(super) fn show(context: &mut Context, status: &Status) -> Result<Conclusion> {
    context.report(status, || {
        let cap = status
            .max_submissions
            .map(|cap| format!(" (at most {})", number(cap)))
            .unwrap_or_default();
        let set_aside = status.set_aside.map(|s| {
            format!(
                "{} ppm before, {} after, on {} probes",
                number(s.baseline_ppm),
                number(s.score_ppm),
                s.probes
            )
        });
        let rows = [
            (
                "epoch",
                Some(format!(
                    "{} ({})",
                    status.epoch,
                    if status.sealed { "sealed" } else { "open" }
                )),
            ),
            (
                "rules",
                Some(format!("{}, threshold {} ppm", status.rules, number(status.threshold_ppm))),
            ),
            ("root", Some(status.root.to_string())),
            (
                "accepted",
                Some(format!(
                    "{} of {} submissions{cap}",
                    number(status.accepted),
                    number(status.submissions)
                )),
            ),
            ("forgotten", (status.forgotten > 0).then(|| number(status.forgotten))),
            ("commitment", Some(status.commitment.to_string())),
            ("secret", status.secret.map(|secret| secret.to_string())),
            ("patch-set root", status.patch_set_root.map(|root| root.to_string())),
            ("set aside", set_aside),
            ("head", Some(status.head.to_string())),
            ("signer", Some(status.signer.to_string())),
            ("notice", status.notice.clone()),
        ];
        let miners = status.miners.iter().map(|credit| {
            [
                credit.miner.to_string(),
                number(credit.submissions),
                number(credit.accepted),
                credit.gain_ppm.map_or("withheld".into(), signed),
            ]
        });
        let miners = if status.miners.is_empty() {
            String::new()
        } else {
            table(["miner", ">submitted", ">accepted", ">gain ppm"], miners)
        };
        known_facts(rows) + "\n" + &miners
    })
}
