//! For a researcher: work out a corpus's root, and prove that one record is under it.
//!
//! `cargo run --example reproduce_root`

use slotwise::Corpus;

fn main() -> slotwise::Result<()> {
    let corpus = Corpus::parse(include_str!("../fixtures/demo/records.jsonl"))?;
    let (_, root) = corpus.default_root();
    println!("{} records under {}", corpus.count(), slotwise::layers::merkle::hex::encode(&root));

    let id = corpus.memory(0).id();
    let proof = slotwise::prove_record(&corpus, id, None)?;
    println!("{id} is among them: {}", slotwise::verify(&proof, &root).ok);
    Ok(())
}
