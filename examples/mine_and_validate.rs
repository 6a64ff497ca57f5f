//! The library at work: read a corpus, mine it, and judge the patches as a validator would.
//!
//! `cargo run --example mine_and_validate [CORPUS...]`

use slotwise::layers::corpus::generate;
use slotwise::{Corpus, Scorer, ScoringOptions, Sequence, Source};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let sources: Vec<Source> = std::env::args_os().skip(1).map(Source::from).collect();
    let corpus = if sources.is_empty() {
        Corpus::parse(generate(200, 1).collect::<String>())?
    } else {
        Corpus::load(&sources, &slotwise::input())?
    };
    println!("{} records, content root {}", corpus.count(), corpus.content_root());

    let options = ScoringOptions::new(corpus);
    let start = options.first_state();
    let scorer = Scorer::new(&options)?;
    let run = slotwise::mine(&scorer, &start, Default::default())?;

    let mut validation = scorer.validate(start, Sequence::Chained);
    for judged in validation.judge(&Vec::from_iter(run.patches.into_iter().map(Ok))) {
        if let Some(code) = judged.verdict.code() {
            return Err(format!("a patch is refused with {code}").into());
        }
    }
    let scored = scorer.score(validation.state());
    println!("{} ppm at root {}", scored.score.ppm(), scored.root);
    Ok(())
}
