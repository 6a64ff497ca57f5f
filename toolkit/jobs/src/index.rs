//! A corpus read through a state: a fixed one, or a ledger's live one.

use crate::Result;
use crate::query_model::QueryModel;
use slotwise_columns::catching_damage;
use slotwise_corpus::{Corpus, Input, Source, Trust};
use slotwise_ledger::{Forgetting, History, Ledger, without_quotations};
use slotwise_miner::owner;
use slotwise_reader::Bound;
use slotwise_reader::{Library, Reader, Status};
use slotwise_state::{State, StateRoot};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// What agents and people read through.
pub struct Index {
    pub(crate) corpus: Arc<Corpus>,
    pub(crate) state: State,
    pub(crate) forgotten: BTreeMap<String, Forgetting>,
    ledger: Option<Mutex<Ledger>>,
    reader: Reader,
    pub(crate) query_model: QueryModel,
    /// The ledger's entries, as far as a case file has needed them.
    pub(crate) history: Mutex<History>,
    /// Each forgotten memory's text when it was forgotten, if it can still be read.
    forgotten_texts: Mutex<BTreeMap<String, Option<String>>>,
}

/// Runs work that reads through an index which was opened at once. Damage that it finds is an error.
pub fn guarded<T, E: From<crate::Error>>(
    work: impl FnOnce() -> std::result::Result<T, E>,
) -> std::result::Result<T, E> {
    catching_damage(work).map_err(|damage| crate::Error::Data(damage.into()))?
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
        let library = Library::of(&corpus);
        let reader = read_through(&corpus, library, &state, &forgotten);
        Self { forgotten, ledger: ledger.map(Mutex::new), ..Self::fixed(corpus, state, reader) }
    }

    fn fixed(corpus: Arc<Corpus>, state: State, reader: Reader) -> Self {
        let (forgotten, history, forgotten_texts, query_model) = Default::default();
        Self {
            corpus,
            state,
            forgotten,
            ledger: None,
            reader,
            query_model,
            history,
            forgotten_texts,
        }
    }

    /// An index that never changes. It warns if stale marks have lapsed because the corpus is not
    /// the one that the state was mined on.
    pub fn new(corpus: impl Into<Arc<Corpus>>, state: State) -> Self {
        let index = Self::build(corpus.into(), state, BTreeMap::new(), None);
        let library = index.reader.library();
        let words = index.state.words();
        let lapsed = match index.reader.bound() {
            Bound::V1(view) => view.effects().lapsed(library, words),
            Bound::V2(_) => Default::default(),
        };
        if !lapsed.is_empty() {
            tracing::warn!(
                "{} stale memories are current again: their marks rested on a memory that was edited \
                 or removed. Upgrade the state, and mine it again",
                lapsed.len()
            );
        }
        index
    }

    /// For a process that asks little and ends: an index file is checked only where it is read.
    /// This and every use of the result must be [`guarded`].
    #[doc(hidden)]
    pub fn at_once(corpus: &[Source], state: State, input: &Input) -> Result<Self> {
        Ok(Self::new(Corpus::load(corpus, &input.clone().trusting(Trust::CheckedAsRead))?, state))
    }

    /// The same, on a ledger.
    #[doc(hidden)]
    pub fn following_at_once(ledger: Ledger) -> Result<Self> {
        Self::follow(ledger, Trust::CheckedAsRead)
    }

    /// The same memories through another state.
    pub(crate) fn through(&self, state: State) -> Self {
        let reader = Reader::new(self.reader.library().clone(), state.words(), &[]);
        Self::fixed(self.corpus.clone(), state, reader)
    }

    pub(crate) fn ledger(&self) -> Option<MutexGuard<'_, Ledger>> {
        self.ledger.as_ref().map(|ledger| ledger.lock().unwrap_or_else(PoisonError::into_inner))
    }

    pub(crate) fn status(&self, id: &str) -> Option<Status> {
        self.reader.status(self.corpus.find(id)?)
    }

    /// The state with these memories marked stale and those made current, and the ids for which
    /// that could not be done. Only a ranker's state is written to.
    pub(crate) fn with_marks(&self, stale: &[String], current: &[String]) -> (State, Vec<String>) {
        let numbers =
            |ids: &[String]| Vec::from_iter(ids.iter().filter_map(|id| self.corpus.find(id)));
        let words = match self.reader.bound() {
            Bound::V1(_) => self.state.words().clone(),
            Bound::V2(bound) => owner::set_marks(bound, &numbers(stale), &numbers(current)),
        };
        let after = self.through(State::new(words));
        let unmarked = stale.iter().filter(|id| after.status(id) == Some(Status::Current));
        let unlifted = current.iter().filter(|id| after.status(id) == Some(Status::Stale));
        let left_out = unmarked.chain(unlifted).cloned().collect();
        (after.state, left_out)
    }

    /// An index that follows a ledger whenever it is refreshed.
    pub fn following(ledger: Ledger) -> Result<Self> {
        Self::follow(ledger, Trust::Checked)
    }

    fn follow(mut ledger: Ledger, trust: Trust) -> Result<Self> {
        let live = ledger.snapshot()?;
        let opening = live.opening().clone();
        let state = live.state().clone();
        let forgotten = live.forgotten().clone();
        Ok(Self::build(ledger.indexed_corpus(&opening, trust)?, state, forgotten, Some(ledger)))
    }

    /// Catches up with the ledger's state, corpus and forgotten set. After an error the index
    /// may be behind, so nothing should be read through it.
    pub fn refresh(&mut self) -> Result<()> {
        let Some(ledger) = &mut self.ledger else { return Ok(()) };
        let ledger = ledger.get_mut().unwrap_or_else(PoisonError::into_inner);
        let live = ledger.snapshot()?;
        let same_corpus = live.opening().content_root == self.corpus.content_root();
        if same_corpus
            && live.state().root() == self.state.root()
            && live.forgotten().len() == self.forgotten.len()
        {
            return Ok(());
        }
        let opening = live.opening().clone();
        let state = live.state().clone();
        let forgotten = live.forgotten().clone();
        let mut library = self.reader.library().clone();
        if !same_corpus {
            self.corpus = ledger.indexed_corpus(&opening, Trust::Checked)?;
            library = Library::of(&self.corpus);
        }
        self.reader = read_through(&self.corpus, library, &state, &forgotten);
        self.state = state;
        self.forgotten = forgotten;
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

    /// Each order to forget, with any quotation of a forgotten memory taken out of its reason.
    pub fn forgettings(&self) -> impl Iterator<Item = Forgetting> {
        self.forgotten.values().map(|order| self.without_quotations(order))
    }

    /// Release 1 recorded reasons as they were typed, and any reason may quote a memory that was
    /// forgotten after it.
    pub(crate) fn without_quotations(&self, order: &Forgetting) -> Forgetting {
        let is_readable = self.forgotten_texts().get(&order.id).is_some_and(Option::is_some);
        let mut order = order.clone();
        order.reason = if is_readable {
            self.without_forgotten(&order.reason)
        } else {
            "[withheld]".to_owned()
        };
        order
    }

    /// The reason with any quotation of a forgotten memory taken out.
    pub(crate) fn without_forgotten(&self, reason: &str) -> String {
        let texts = self.forgotten_texts();
        texts
            .values()
            .flatten()
            .fold(reason.to_owned(), |kept, text| without_quotations(&kept, text))
    }

    fn forgotten_texts(&self) -> MutexGuard<'_, BTreeMap<String, Option<String>>> {
        let mut texts = self.forgotten_texts.lock().unwrap_or_else(PoisonError::into_inner);
        for Forgetting { id, epoch, .. } in self.forgotten.values() {
            texts.entry(id.clone()).or_insert_with(|| self.text_in(*epoch, id));
        }
        texts
    }

    fn text_in(&self, epoch: u64, id: &str) -> Option<String> {
        let ledger = self.ledger()?;
        match ledger.opening_of(epoch).ok()??.content_root {
            same if same == self.corpus.content_root() => {
                Some(self.corpus.memory(self.corpus.find(id)?).text().to_owned())
            }
            earlier => Some(ledger.memory_in(earlier, id).ok()??.text().to_owned()),
        }
    }

    /// The number of a memory, if it is in this scope. Other scopes' memories do not exist.
    pub(crate) fn find(&self, id: &str, scope: Option<&str>) -> Option<usize> {
        self.corpus.find(id).filter(|&number| {
            scope.is_none_or(|scope| self.corpus.in_place().scope(number) == scope)
        })
    }
}
