//! The crates as a library: read a corpus, mine it, and judge the patches as a validator would.
//!
//! `cargo run --example mine_and_validate [CORPUS...]`

use slotwise_corpus::{Corpus, Input, Source, generate};
use slotwise_state::State;
use slotwise_validator::Validator;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sources: Vec<Source> = std::env::args_os().skip(1).map(Source::from).collect();
    let corpus = match sources.is_empty() {
        true => Corpus::parse(generate(200, 1).collect::<String>())?,
        false => Corpus::load(&sources, &Input::default())?,
    };
    println!("{} records, content root {}", corpus.memories().len(), corpus.content_root());

    let validator = Validator::v0(corpus)?;
    let mined = slotwise_miner::mine(&validator, State::genesis(), None);

    let mut judge = validator.judge(State::genesis());
    for patch in &mined.patches {
        if let Some(code) = judge.submit(patch, None).code() {
            return Err(format!("{} is refused with {code}", patch.hash()).into());
        }
    }
    println!("{} ppm at root {}", judge.score_ppm(None), judge.state().root());
    Ok(())
}
