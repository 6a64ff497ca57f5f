//! `slotwise epoch statement`.

use crate::cli::context::{Conclusion, Context};
use crate::cli::ledger::Folder;
use crate::cli::text::{number, table};
use anyhow::{Result, ensure};
use slotwise::{Earning, Statement};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Csv,
}

/// List what each miner has earned
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  slotwise epoch statement --ledger ledger --epoch 1 --format csv\n
Under the recall rules, an epoch's gains count once it is sealed."
)]
pub(crate) struct Args {
    #[command(flatten)]
    folder: Folder,
    /// This epoch alone [default: all]
    #[arg(long, value_name = "N")]
    epoch: Option<u64>,
    /// How to print it
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

fn counts(line: &Earning) -> [i64; 6] {
    [
        line.gain_ppm,
        line.patches as i64,
        line.pending as i64,
        line.reverted as i64,
        line.taken_back_ppm,
        line.payable_ppm,
    ]
}

/// Addresses and numbers need no quoting.
fn to_csv(statement: &Statement) -> String {
    let row = |line: &Earning| {
        format!("{},{}\n", line.miner, counts(line).map(|count| count.to_string()).join(","))
    };
    "miner,gain_ppm,patches,pending,reverted,taken_back_ppm,payable_ppm\n".to_owned()
        + &String::from_iter(statement.miners.iter().map(row))
}

fn to_text(statement: &Statement) -> String {
    let row = |name: String, counts: [i64; 6]| {
        std::array::from_fn(|at| if at == 0 { name.clone() } else { number(counts[at - 1]) })
    };
    let sums = std::array::from_fn(|at| statement.miners.iter().map(|line| counts(line)[at]).sum());
    let rows = statement.miners.iter().map(|line| row(line.miner.to_string(), counts(line)));
    table(
        [
            "miner",
            ">gain ppm",
            ">patches",
            ">pending",
            ">reverted",
            ">taken back ppm",
            ">payable ppm",
        ],
        rows.chain([row("total".into(), sums)]),
    )
}

impl Args {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        ensure!(
            !context.json || self.format != Format::Csv,
            "give --json or --format csv, not both"
        );
        context.json |= self.format == Format::Json;
        let statement = self.folder.open()?.statement(self.epoch)?;
        if statement.miners.iter().any(|line| line.pending > 0) {
            tracing::warn!(
                "the open epoch's gains are withheld until its seal, and are not counted"
            );
        }
        context.report(&statement, || {
            if self.format == Format::Csv { to_csv(&statement) } else { to_text(&statement) }
        })
    }
}
