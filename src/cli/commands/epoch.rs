//! `slotwise epoch`.

use super::epoch_status::show;
use super::{PATCHES_HELP, STATE_HELP};
use crate::cli::context::{Conclusion, Context, progress};
use crate::cli::ledger::Folder;
use crate::cli::scoring::Scoring;
use crate::cli::text::{facts, number, safe, short, table};
use anyhow::Result;
use slotwise::{
    Address, EpochOptions, Ledger, Patches, Reduced, Submitted, epoch_status, export_epoch_data,
    export_ledger, open_epoch, read_key, read_patches, read_secret, read_state,
};
use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Open the next epoch, making the ledger if there is none
    #[command(
        after_help = "Example:\n  slotwise epoch open --ledger ledger --corpus memories.jsonl \
--probes hidden.jsonl --visible-probes visible.jsonl\n
A later epoch keeps the rules of the last. --rules recall moves a ledger to the newest ranker."
    )]
    Open {
        #[command(flatten)]
        folder: Folder,
        /// The first epoch's state [default: starter, or under v0 genesis]
        #[arg(long)]
        state: Option<PathBuf>,
        /// The epoch's secret, as 32 bytes or hex [default: a random one]
        #[arg(long, value_name = "FILE")]
        secret_file: Option<PathBuf>,
        /// The most submissions from each miner in a contest [default: 1000], or under v0 from all
        /// [default: no cap]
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
        /// Aim each patch at the miner's candidate, or under v0 the live root, so that one refusal does not void the rest
        #[arg(long)]
        rebase: bool,
    },
    /// Show the live epoch, or an earlier one
    #[command(
        after_help = "Example:\n  slotwise epoch status --ledger ledger --state-out live.bin"
    )]
    Status {
        #[command(flatten)]
        folder: Folder,
        /// Which epoch [default: the live one]
        #[arg(long, value_name = "N")]
        epoch: Option<u64>,
        /// Write the live state here
        #[arg(long, value_name = "FILE", conflicts_with = "epoch")]
        state_out: Option<PathBuf>,
    },
    /// End the epoch, reveal its secret, and decide a contest
    #[command(after_help = "Example:\n  slotwise epoch seal --ledger ledger")]
    Seal(Folder),
    Revert(super::revert::Args),
    Statement(super::statement::Args),
    /// Write every entry as JSON Lines, for an audit
    #[command(after_help = "Example:\n  slotwise epoch export --ledger ledger -o export.jsonl")]
    Export {
        #[command(flatten)]
        folder: Folder,
        /// Where to write it
        #[arg(short, long, value_name = "FILE")]
        output: PathBuf,
    },
    /// Write an epoch's corpus and probes, for an audit
    #[command(
        after_help = "Example:\n  slotwise epoch data --ledger ledger --epoch 1 --out epoch-1"
    )]
    Data {
        #[command(flatten)]
        folder: Folder,
        /// Which epoch [default: the live one]
        #[arg(long, value_name = "N")]
        epoch: Option<u64>,
        /// The folder for memories.jsonl, visible.jsonl and, once it is sealed, hidden.jsonl
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Copy a ledger whole, even while it is served
    #[command(after_help = "Example:\n  slotwise epoch backup --ledger ledger -o backups/monday\n
The copy is a ledger, with the key, the secrets and the hidden probes. Keep it private.")]
    Backup {
        #[command(flatten)]
        folder: Folder,
        /// A new or empty folder
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
    },
    /// Hand the ledger over to another signing key
    #[command(after_help = "Example:\n  slotwise epoch rekey --ledger ledger --key-file new.key\n
The ledger keeps the new key in place of the old. An audit follows the change.")]
    Rekey {
        #[command(flatten)]
        folder: Folder,
        /// The new private key, as `key new` writes it
        #[arg(long, value_name = "FILE")]
        key_file: PathBuf,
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
                let scoring = scoring.options(context)?;
                let mut options = EpochOptions::default();
                options.state =
                    state.map(read_state).transpose()?.map(|state| scoring.meant(state));
                options.secret = secret_file.map(read_secret).transpose()?;
                options.max_submissions = max_submissions;
                show(context, &open_epoch(&folder.ledger, &scoring, options)?)
            }
            Self::Submit { folder, miner, patches, rebase } => {
                let ledger = folder.open()?;
                let patches = read_patches(&patches, &context.input())?;
                submit(context, ledger, miner, &patches, rebase)
            }
            Self::Status { folder, epoch: epoch @ Some(_), .. } => {
                show(context, &epoch_status(&mut folder.open()?, epoch)?)
            }
            Self::Revert(args) => args.run(context),
            Self::Statement(args) => args.run(context),
            Self::Status { folder, state_out, .. } => {
                let mut ledger = folder.open()?;
                let live = ledger.snapshot()?;
                context.write_state(state_out.as_deref(), live.state())?;
                show(context, &live.status())
            }
            Self::Seal(folder) => show(context, &folder.open()?.seal()?),
            Self::Export { folder, output } => {
                let done = export_ledger(&mut folder.open()?, &output)?;
                context.report_written(&output, &done, || {
                    facts([
                        ("entries", number(done.entries)),
                        ("written to", output.display().to_string()),
                    ])
                })
            }
            Self::Data { folder, epoch, out } => {
                let done = export_epoch_data(&mut folder.open()?, epoch, &out)?;
                context.report(&done, || {
                    facts([
                        ("epoch", done.epoch.to_string()),
                        ("files", done.files.join(" ")),
                        ("written to", out.display().to_string()),
                    ])
                })
            }
            Self::Backup { folder, output } => {
                let done = folder.open()?.backup(&output)?;
                context.report(&done, || {
                    facts([
                        ("entries", number(done.entries)),
                        ("head", done.head.to_string()),
                        ("written to", output.display().to_string()),
                    ])
                })
            }
            Self::Rekey { folder, key_file } => {
                show(context, &folder.open()?.change_key(&read_key(key_file)?)?)
            }
            Self::Reduce { state, patches, output, scoring } => {
                let state = read_state(&state)?;
                let patches = read_patches(&patches, &context.input())?;
                let (scorer, state) = scoring.load_for(
                    slotwise::as_aimed_at(state, patches.iter().flatten().next()),
                    context,
                )?;
                let reduced = scorer.reduce(state, &patches);
                context.write_state(output.as_deref(), &reduced.state)?;
                context.report(&reduced, || describe_batch(&reduced))?;
                Ok(reduced.rejected.is_empty().into())
            }
        }
    }
}

fn describe_batch(reduced: &Reduced) -> String {
    let accepted =
        reduced.accepted.iter().map(|hash| [short(hash), "accepted".into(), String::new()]);
    let refused = reduced.rejected.iter().map(|patch| {
        [
            patch.patch_hash.map(short).unwrap_or_default(),
            patch.code.to_string(),
            patch.code.cause().into(),
        ]
    });
    let roots = [
        ("patch-set root", reduced.patch_set_root.to_string()),
        ("root", reduced.root.to_string()),
    ];
    table(["patch", "verdict", ""], accepted.chain(refused)) + "\n" + &facts(roots)
}

fn submit(
    context: &mut Context,
    mut ledger: Ledger,
    miner: Address,
    patches: &Patches,
    rebase: bool,
) -> Result<Conclusion> {
    let bar = progress(patches.len(), "patches");
    let mut all_accepted = true;
    let mut places = 1..;
    for commit in slotwise::submit(&mut ledger, miner, patches, rebase) {
        for (submitted, place) in commit?.iter().zip(&mut places) {
            all_accepted &= submitted.accepted;
            bar.suspend(|| context.report(submitted, || row(place, submitted)))?;
            bar.inc(1);
        }
        context.flush()?;
    }
    Ok(all_accepted.into())
}

fn row(place: usize, submitted: &Submitted) -> String {
    let code = submitted.code.unwrap_or("accepted");
    let cause = safe(&submitted.cause);
    let entry = submitted.entry_hash.map_or("not recorded".to_owned(), short);
    let again = if submitted.repeated { "(as before) " } else { "" };
    format!("{place:>6}  {code:<10}  {entry:<15}  {again}{cause}")
}
