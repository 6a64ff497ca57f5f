//! For a validator: open an epoch, take a miner's patches, seal it, and audit the ledger.
//!
//! `cargo run --example run_an_epoch`

use slotwise::{Address, Corpus, Ledger, Scorer, ScoringOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let options =
        ScoringOptions::new(Corpus::parse(include_str!("../fixtures/demo/records.jsonl"))?);
    slotwise::open_epoch(folder.path(), &options, Default::default())?;

    let run = slotwise::mine(&Scorer::new(&options)?, &options.first_state(), Default::default())?;
    let patches = Vec::from_iter(run.patches.into_iter().map(Ok));
    let mut ledger = Ledger::open(folder.path())?;
    for commit in slotwise::submit(&mut ledger, Address::new([0xA1; 20]), &patches, false) {
        commit?;
    }

    let sealed = ledger.seal()?;
    println!("{} of {} patches accepted, at {}", sealed.accepted, sealed.submissions, sealed.root);
    println!("the audit holds: {}", ledger.audit(None, None)?.ok);
    Ok(())
}
