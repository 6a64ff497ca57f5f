//! Prints the words of `starter`, fitted on the folders given. `benches/starter.py` runs it.

use slotwise_corpus::{Corpus, Probes};
use slotwise_reader::RankerSpec;
use slotwise_validator::{Rules, Validator};
use std::{error::Error, fs, path::Path};

fn collection(folder: &Path) -> Result<Validator, Box<dyn Error>> {
    let corpus = Corpus::parse(fs::read(folder.join("memories.jsonl"))?)?;
    let probes = Probes::parse(fs::read(folder.join("probes.jsonl"))?)?;
    Ok(Validator::new(Rules::NEWEST, corpus, Some(probes.into()), None)?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let folders = std::env::args_os().skip(1).map(|folder| collection(folder.as_ref()));
    let spec = RankerSpec::newest();
    let starter = slotwise_miner::starter::fit(spec, &folders.collect::<Result<Vec<_>, _>>()?);
    for (index, word) in spec.unranked().changes_to(&starter) {
        println!("{index} {word}");
    }
    Ok(())
}
