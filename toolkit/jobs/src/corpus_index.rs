//! Writing a corpus's index file.

use crate::Result;
use crate::error::invalid;
use crate::write::{cannot_write, is_stdout, target};
use serde::Serialize;
use slotwise_columns::is_index;
use slotwise_corpus::{ContentRoot, Input, Scheme, Source};
use slotwise_io::{Draft, Readers, folder_of};
use slotwise_merkle::hex;
use slotwise_reader::write_index;
use std::path::Path;

/// What an index file holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Indexed {
    pub records: usize,
    /// Under `scheme`, in hex.
    pub root: String,
    pub scheme: Scheme,
    pub content_root: ContentRoot,
    /// The size of the file.
    pub bytes: u64,
}

/// Writes the records, terms and vectors of a corpus to one file, which [`Corpus::load`](crate::Corpus::load)
/// reads in place.
pub fn index_corpus(sources: &[Source], path: impl AsRef<Path>, input: &Input) -> Result<Indexed> {
    let path = path.as_ref();
    let target = target(path)?;
    if is_stdout(path) || (target.exists() && !target.is_file()) {
        return Err(invalid("an index is read in place, so it must be written to a file"));
    }
    let may_be_read = |source: &Source| match source {
        Source::Path(from) => from.canonicalize().is_ok_and(|from| target.starts_with(from)),
        other => matches!(other, Source::Stdin),
    };
    if target.metadata().is_ok_and(|found| found.len() > 0)
        && !is_index(&target)
        && sources.iter().any(may_be_read)
    {
        return Err(invalid(format!(
            "{} would be overwritten, and may hold the records",
            path.display()
        )));
    }
    let draft = Draft::empty(&target, Readers::Usual).map_err(cannot_write(path))?;
    let corpus = write_index(sources, input, draft.file(), folder_of(&target))
        .map_err(cannot_write(path))??;
    let (scheme, root) = corpus.default_root();
    let bytes = draft.file().metadata().map_err(cannot_write(path))?.len();
    let indexed = Indexed {
        records: corpus.count(),
        root: hex::encode(&root),
        scheme,
        content_root: corpus.content_root(),
        bytes,
    };
    drop(corpus);
    Draft::publish(vec![draft]).map_err(cannot_write(path)).map(|()| indexed)
}
