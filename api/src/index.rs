//! A corpus read through a state: a fixed one, or a ledger's live one.

use crate::Result;
use slotwise_corpus::Corpus;
use slotwise_ledger::{Forgetting, Ledger};
use slotwise_reader::{Library, Reader};
use slotwise_state::{State, StateRoot};
use std::collections::BTreeMap;
use std::sync::Arc;

/// What agents and people read through.
pub struct Index {
    pub(crate) corpus: Arc<Corpus>,
    pub(crate) state: State,
    pub(crate) forgotten: BTreeMap<String, Forgetting>,
    pub(crate) ledger: Option<Ledger>,
    reader: Reader,
}

fn read_through(
    corpus: &Corpus,
    library: Arc<Library>,
    state: &State,
    forgotten: &BTreeMap<String, Forgetting>,
) -> Reader {
    Reader::new(
        library,
        state.words(),
        &Vec::from_iter(forgotten.keys().filter_map(|id| corpus.find(id))),
    )
}

impl Index {
    fn build(
        corpus: Arc<Corpus>,
        state: State,
        forgotten: BTreeMap<String, Forgetting>,
        ledger: Option<Ledger>,
    ) -> Self {
        let reader =
            read_through(&corpus, Library::new(corpus.memories().clone()), &state, &forgotten);
        Self { corpus, state, forgotten, ledger, reader }
    }

    /// An index that never changes.
    pub fn new(corpus: impl Into<Arc<Corpus>>, state: State) -> Self {
        Self::build(corpus.into(), state, BTreeMap::new(), None)
    }

    /// An index that follows a ledger whenever it is refreshed.
    pub fn following(mut ledger: Ledger) -> Result<Self> {
        let live = ledger.snapshot()?;
        let (opening, state, forgotten) =
            (live.opening().clone(), live.state().clone(), live.forgotten().clone());
        Ok(Self::build(ledger.corpus(&opening)?, state, forgotten, Some(ledger)))
    }

    /// Catches up with the ledger's state, corpus and forgotten set. After an error the index
    /// may be behind, so nothing should be read through it.
    pub fn refresh(&mut self) -> Result<()> {
        let Some(ledger) = &mut self.ledger else { return Ok(()) };
        let live = ledger.snapshot()?;
        let same_corpus = live.opening().content_root == self.corpus.content_root();
        if same_corpus
            && live.state().root() == self.state.root()
            && live.forgotten().len() == self.forgotten.len()
        {
            return Ok(());
        }
        let (opening, state, forgotten) =
            (live.opening().clone(), live.state().clone(), live.forgotten().clone());
        let mut library = self.reader.library().clone();
        if !same_corpus {
            self.corpus = ledger.corpus(&opening)?;
            library = Library::new(self.corpus.memories().clone());
        }
        self.reader = read_through(&self.corpus, library, &state, &forgotten);
        (self.state, self.forgotten) = (state, forgotten);
        Ok(())
    }

    /// The reader, as of the last refresh.
    pub fn reader(&self) -> &Reader {
        &self.reader
    }

    /// The root of the state that it reads through.
    pub fn root(&self) -> StateRoot {
        self.state.root()
    }

    /// Each order to forget, with any quotation of the memory taken out of its reason.
    pub fn forgettings(&self) -> impl Iterator<Item = Forgetting> {
        self.forgotten.values().map(|order| {
            let mut order = order.clone();
            let text = self
                .corpus
                .find(&order.id)
                .map(|number| self.corpus.memories()[number].text().trim());
            if let Some(text) = text.filter(|text| !text.is_empty()) {
                order.reason = order.reason.replace(text, "[withheld]");
            }
            order
        })
    }

    /// The number of a memory, if it is in this scope. Other scopes' memories do not exist.
    pub(crate) fn find(&self, id: &str, scope: Option<&str>) -> Option<usize> {
        self.corpus.find(id).filter(|&number| {
            scope.is_none_or(|scope| self.corpus.memories()[number].scope() == scope)
        })
    }
}
