//! A long-term memory for AI agents, and a toolkit to mine and validate the CoreTex memory index.
//!
//! To give an agent a memory, start at the module `memory`. The rest of this page is the toolkit.
//!
//! A *corpus* holds an agent's memories. A *state* is a 32 KiB index over them, with a Merkle
//! root. *Probes* are labelled questions, and a state is worth what they find through it. Miners
//! propose *patches* to the state, and validators judge them.
//!
//! Each job is one function, and the `slotwise` command calls the same ones.
//!
//! # Mine, and read through the result
//!
//! ```
//! use slotwise::{Corpus, Index, Probes, Question, Scorer, ScoringOptions, Sequence};
//!
//! let corpus = Corpus::parse(r#"
//!     {"id": "old", "text": "Ann runs the Oslo office.", "epoch": 1}
//!     {"id": "new", "text": "Bo has taken over in Oslo.", "epoch": 2}"#)?;
//! let probes = Probes::parse(r#"{"id": "q", "query": "Who runs the Oslo office?",
//!     "family": "temporal", "relevant": ["new"], "forbidden": ["old"]}"#)?;
//!
//! let mut options = ScoringOptions::new(corpus);
//! options.probes = Some(probes.into());
//! let scorer = Scorer::new(&options)?;
//! let run = slotwise::mine(&scorer, &options.first_state(), Default::default())?;
//! assert_eq!(scorer.score(&run.state).score.ppm(), 1_000_000);
//!
//! // A validator accepts each patch, and arrives at the same state.
//! let mut validation = scorer.validate(options.first_state(), Sequence::Chained);
//! let verdicts = validation.judge(&Vec::from_iter(run.patches.into_iter().map(Ok)));
//! assert!(verdicts.iter().all(|judged| judged.verdict.accepted()));
//! assert_eq!(validation.state(), &run.state);
//!
//! let index = Index::new(options.corpus, run.state);
//! let found = index.recall(&Question::new("Who runs the Oslo office?"))?;
//! assert_eq!(found.results[0].memory.text(), "Bo has taken over in Oslo.");
//! # Ok::<(), slotwise::Error>(())
//! ```
//!
//! # Run an epoch
//!
//! ```
//! use slotwise::{Address, Corpus, Ledger, Scorer, ScoringOptions};
//!
//! # let scratch = tempfile::tempdir().unwrap();
//! # let folder = scratch.path();
//! let options = ScoringOptions::new(Corpus::parse(r#"{"id": "a", "truth": "Bins go out on Tuesday."}"#)?);
//! slotwise::open_epoch(folder, &options, Default::default())?;
//!
//! let run = slotwise::mine(&Scorer::new(&options)?, &options.first_state(), Default::default())?;
//! let patches = Vec::from_iter(run.patches.into_iter().map(Ok));
//! let mut ledger = Ledger::open(folder)?;
//! for commit in slotwise::submit(&mut ledger, Address::new([0xA1; 20]), &patches, false) {
//!     assert!(commit?.iter().all(|submitted| submitted.accepted));
//! }
//! assert_eq!(ledger.seal()?.root, run.state.root());
//! assert!(ledger.audit(None, None)?.ok);
//! # Ok::<(), slotwise::Error>(())
//! ```
//!
//! # Features
//!
//! All are on by default.
//!
//! | Feature | Adds |
//! |---|---|
//! | `cli` | The `slotwise` command |
//! | `embed` | The sentence encoder |
//! | `server` | A ledger's HTTP server, and MCP for a mined index |
//! | `memory` | The store, with its server, proxy and page. It needs the last two |
//!
//! # Errors and warnings
//!
//! Bad input is an [`Error`]. A refused patch or a failed audit is a result. Doubts about input
//! that was accepted are [`tracing`] warnings, so install a subscriber to see them, and read files
//! with [`input()`].
//!
//! ```
//! let error = slotwise::prove_word(&slotwise::State::genesis(), 1024).unwrap_err();
//! assert!(matches!(error, slotwise::Error::NoWord(1024)));
//! ```

// The command line uses the library as any other program would.
#[cfg(feature = "cli")]
extern crate self as slotwise;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

#[cfg(feature = "memory")]
pub mod memory;

pub use slotwise_jobs::*;
#[cfg(feature = "memory")]
pub use slotwise_memory_server::{MemoryServer, serve_memory_stdio, serve_memory_stdio_with};
#[cfg(feature = "memory")]
pub use slotwise_proxy::{Proxy, ProxySettings, ScopeFrom};
#[cfg(feature = "server")]
pub use slotwise_server::{Server, ServerSettings, Tools};
#[cfg(feature = "memory")]
pub use slotwise_store::{StoreReport, report_store};
#[cfg(feature = "memory")]
pub use slotwise_ui::MemoryPage;

/// A program that followed release 2 keeps working.
#[cfg(doctest)]
#[doc = include_str!("../fixtures/manual-2/crate.md")]
struct Release2;
