//! For an agent's builder: keep a memory, correct it, and ask for it.
//!
//! `cargo run --example remember_and_recall`

use slotwise::memory::{Correct, Recall, Remember, Store, StoreOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let mut options = StoreOptions::default();
    // On words alone, so that no encoder is fetched.
    options.model = Some("none".into());
    let memory = Store::open(folder.path().join("memory.db"), &options)?.scope("ann")?;

    let first = memory.remember(&Remember::new("The dentist is on Monday."))?;
    let mut change = Correct::new(first.id);
    change.text = Some("The dentist is on Thursday.".into());
    memory.correct(&change)?;

    for found in memory.recall(&Recall::new("When is the dentist?"))?.results {
        println!("{}: {}", found.status.as_str(), found.text);
    }
    Ok(())
}
