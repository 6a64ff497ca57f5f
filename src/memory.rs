//! A memory that agents can write to, correct and erase.
//!
//! ```
//! use slotwise::memory::{Correct, Recall, Remember, Store, StoreOptions};
//!
//! # let scratch = tempfile::tempdir().unwrap();
//! # let path = scratch.path().join("memory.db");
//! let mut options = StoreOptions::default();
//! options.model = Some("none".into());
//! let memory = Store::open(path, &options)?.scope("ann")?;
//!
//! let mut change = Correct::new(memory.remember(&Remember::new("The spare key is in the shed."))?.id);
//! change.text = Some("The spare key is with the neighbours.".into());
//! memory.correct(&change)?;
//! let found = memory.recall(&Recall::new("Where is the spare key?"))?;
//! assert_eq!(found.results[0].text, "The spare key is with the neighbours.");
//! # Ok::<(), slotwise::memory::Error>(())
//! ```

pub use slotwise_store::*;
