//! The index of the live corpus. It is derived from the ledger's copy, so nothing fails for want of
//! it, and no audit or backup reads it.

use super::{Ledger, unlimited};
use crate::files::{Files, at};
use crate::{Opening, Result};
use slotwise_corpus::{ContentRoot, Corpus, Memory, Scheme, Trust, stream_root};
use slotwise_io::{Draft, Readers};
use slotwise_reader::write_index;
use std::path::PathBuf;
use std::sync::Arc;

impl Ledger {
    /// A copy that has changed since it was indexed must be read again, to find what is wrong with it.
    fn index_of(&self, root: ContentRoot, trust: Trust) -> Option<Arc<Corpus>> {
        let modified = |path: PathBuf| path.metadata().and_then(|found| found.modified()).ok();
        let copied =
            modified(self.files.data(root)).or_else(|| modified(self.files.changes(root)))?;
        (copied <= modified(self.files.index(root))?).then_some(())?;
        let opened = Corpus::load(&[self.files.index(root).into()], &unlimited().trusting(trust));
        let opened = opened.inspect_err(|error| {
            tracing::warn!("reading the ledger's copy of the corpus: {error}")
        });
        opened.ok().filter(|corpus| corpus.content_root() == root).map(Arc::new)
    }

    fn write_index(&self, root: ContentRoot) -> Result<()> {
        let path = self.files.index(root);
        let files = &self.files;
        let draft = Draft::empty(&path, Readers::Owner).map_err(at(&path))?;
        let found = write_index(&[files.source(root)?], &unlimited(), draft.file(), &files.0)
            .map_err(at(&path))??
            .content_root();
        if found == root {
            let others =
                files.0.read_dir().map_err(at(&files.0))?.flatten().map(|file| file.path());
            for old in others.filter(|file| Files::is_an_index(file)) {
                drop(std::fs::remove_file(old));
            }
            Draft::publish(vec![draft]).map_err(at(&path))?;
        }
        Ok(())
    }

    /// Indexes this corpus, in place of any other, unless that has been done.
    pub(super) fn keep_index(&self, root: ContentRoot) {
        if self.index_of(root, Trust::Checked).is_none()
            && let Err(error) = self.write_index(root)
        {
            tracing::warn!("the corpus has no index, so it will be slow to open: {error}");
        }
    }

    /// An epoch's corpus, from its index if it has one.
    pub fn indexed_corpus(&self, opening: &Opening, trust: Trust) -> Result<Arc<Corpus>> {
        self.index_of(opening.content_root, trust).map_or_else(|| self.corpus(opening), Ok)
    }

    /// The same, only if the copy is whole too: no audit could check a verdict without that.
    pub(super) fn corpus_to_judge_on(&self, opening: &Opening) -> Result<Arc<Corpus>> {
        let root = opening.content_root;
        let copied = || {
            stream_root(&[self.files.source(root).ok()?], Some(Scheme::Content), &unlimited()).ok()
        };
        let indexed = self
            .index_of(root, Trust::Checked)
            .filter(|_| copied().is_some_and(|found| found.root == *root.as_bytes()));
        indexed.map_or_else(|| self.corpus(opening), Ok)
    }

    /// One memory of any epoch's corpus. Little of that is read, so it is not checked against its root.
    pub fn memory_in(&self, root: ContentRoot, id: &str) -> Result<Option<Memory>> {
        let line = self.files.line_of(root, id)?;
        Ok(line.map(Corpus::parse).transpose()?.map(|alone| alone.memory(0).clone()))
    }
}
