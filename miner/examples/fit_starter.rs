//! Prints the words of `starter`, fitted on the collections given: each as its weight, and then its
//! folder. `benches/starter.py` runs it.

use slotwise_corpus::{Corpus, Probes};
use slotwise_miner::starter::{Collection, fit};
use slotwise_reader::RankerSpec;
use slotwise_validator::{Rules, Validator};
use std::{error::Error, fs, path::Path};

fn collection([weight, folder]: &[String; 2]) -> Result<Collection, Box<dyn Error>> {
    let corpus = Corpus::parse(fs::read(Path::new(folder).join("memories.jsonl"))?)?;
    let probes = Probes::parse(fs::read(Path::new(folder).join("probes.jsonl"))?)?;
    let validator = Validator::new(Rules::NEWEST, corpus, Some(probes.into()), None)?;
    Ok(Collection { validator, weight: weight.parse()? })
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    let collections =
        arguments.as_chunks().0.iter().map(collection).collect::<Result<Vec<_>, _>>()?;
    let spec = RankerSpec::newest();
    for (index, word) in spec.unranked().changes_to(&fit(spec, &collections)) {
        println!("{index} {word}");
    }
    Ok(())
}
