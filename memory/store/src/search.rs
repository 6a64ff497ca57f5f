//! A question put to the reader, with what only the store knows about its memories.

use crate::change::Event;
use crate::timeline::When;
use crate::view::{Entry, View};
use crate::{Item, Kind, Passage, Relation, RelationKind, Status, TreatAs};
use jiff::civil::Date;
use slotwise_corpus::Vector;
use slotwise_reader::Reason;
use slotwise_reader::v2::{self, Asking, Day, Feature, LONG_TEXT_BYTES, Owner, Query, Ranked};

fn day(date: Date) -> Day {
    (date.year(), date.month(), date.day())
}

struct Keeper<'a>(&'a View, &'a When);

impl Owner for Keeper<'_> {
    fn was_said_on(&self, number: usize, test: &dyn Fn(Day) -> bool) -> bool {
        let Self(view, when) = self;
        view.was_said_at(view.place_of(number), |time| test(day(time.day_for(when.now))))
    }

    /// No guess overrides a rule that was set, or the word of someone who kept both.
    fn may_replace(&self, numbers: [usize; 2]) -> bool {
        let Self(view, when) = self;
        let [old, new] = numbers.map(|number| view.numbered(number));
        let mut own = [old].into_iter().chain(view.facts_of(old).map(|fact| fact.0));
        let is_settled = |entry: &Entry| {
            matches!(&entry.change.event, Event::Conflict { older, newer, .. } if [older, newer].iter().any(|id| *id == new.id()))
                && view.later(entry).any(|resolution| when.knows(resolution))
        };
        view.holds(new, when)
            && !own.any(|memory| {
                memory.memory().is_some_and(|saying| saying.kind == Some(Kind::Constraint))
            })
            && !view.mentions(old).any(is_settled)
    }
}

/// How near a memory is to a question.
#[derive(Clone, Copy)]
pub(crate) struct Nearness {
    pub(crate) score: u64,
    /// In 1,024ths: the share of the question's words that it has, by their weight.
    pub(crate) cover: i32,
    /// How many telling terms that is.
    pub(crate) shared: usize,
    /// In 1,024ths: how far its cosine is from the scope's usual one towards one.
    pub(crate) lift: i32,
}

/// What a search finds.
pub(crate) struct Found<'a> {
    view: &'a View,
    when: &'a When,
    pub(crate) query: Query,
    ranked: Ranked,
}

impl View {
    pub(crate) fn search<'a>(
        &'a self,
        text: &str,
        vector: Option<&Vector>,
        when: &'a When,
        admits: &dyn Fn(&Entry) -> bool,
    ) -> Found<'a> {
        self.search_among(text, vector, when, &|_| true, admits)
    }

    /// The same. `may_admit` rules memories out by their places, before their rows are read.
    pub(crate) fn search_among<'a>(
        &'a self,
        text: &str,
        vector: Option<&Vector>,
        when: &'a When,
        may_admit: &dyn Fn(usize) -> bool,
        admits: &dyn Fn(&Entry) -> bool,
    ) -> Found<'a> {
        // The index still has the words that were cut from an outdated turn.
        let is_beside = |turn: &Entry| {
            !when.is_history
                && self.ended_facts(turn, when).next().is_some()
                && self.rest_of(turn, when).is_beside(text)
        };
        let only = |number| {
            may_admit(self.place_of(number))
                && admits(self.numbered(number))
                && !is_beside(self.numbered(number))
        };
        let keeper = Keeper(self, when);
        let mut reading = self.ranker.reading();
        reading.only = Some(&only);
        reading.owner = Some(&keeper);
        let asking = Asking {
            text,
            scope: "",
            vector: vector.map(Vector::as_slice),
            today: Some(day(when.now.day())),
        };
        let query = self.ranker.index.query(self.ranker.spec(), asking);
        Found { view: self, when, ranked: reading.rank(&query), query }
    }
}

impl View {
    pub(crate) fn vector_of(&self, memory: &Entry) -> Option<Vector> {
        let index = &self.ranker.index;
        let own = index.vector(self.number_of(memory.id())?).0.get(..index.dimensions()?)?;
        Vector::from_bytes(own.iter().map(|it| it.cast_unsigned()).collect())
    }

    /// A search for a memory's own words, among those that hold.
    pub(crate) fn search_for<'a>(&'a self, memory: &Entry, when: &'a When) -> Found<'a> {
        let own = self.vector_of(memory);
        let words = &memory.text[..memory.text.floor_char_boundary(LONG_TEXT_BYTES)];
        self.search(words, own.as_ref(), when, &|other| self.holds(other, when))
    }

    /// A memory as a search for its own words gives it, and so with any doubt that falls on it.
    pub(crate) fn weigh(&self, memory: &Entry, when: &When) -> Item {
        Item { score: None, ..self.search_for(memory, when).describe(memory) }
    }
}

impl<'a> Found<'a> {
    fn memory(&self, row: usize) -> &'a Entry {
        self.view.numbered(self.ranked.found.numbers[row] as usize)
    }

    /// The best first.
    pub(crate) fn memories(&self) -> Vec<&'a Entry> {
        self.ranked.top(usize::MAX).into_iter().map(|row| self.memory(row)).collect()
    }

    /// `None` if the search did not weigh it.
    pub(crate) fn nearness(&self, memory: &Entry) -> Option<Nearness> {
        let found = &self.ranked.found;
        let number = self.view.number_of(memory.id())?;
        let row = found.row_of(number)?;
        let ranker = &self.view.ranker;
        let is_shared =
            |hash: &u32| ranker.ranker.is_telling(*hash) && ranker.index.holds(number, *hash);
        Some(Nearness {
            score: self.ranked.shown_score(row),
            cover: found.get(Feature::Cover, row),
            shared: self.query.terms.iter().map(|term| term.hash).filter(is_shared).count(),
            lift: found.get(Feature::Lift, row),
        })
    }

    /// The parts of a memory's score. It has none if the search did not weigh it.
    pub(crate) fn reasons(&self, id: &str) -> Vec<Reason> {
        let row = self.view.number_of(id).and_then(|number| self.ranked.found.row_of(number));
        row.map_or_else(Vec::new, |row| self.view.ranker.explain(&self.ranked, row))
    }

    /// Whether it speaks only of days that were still to come, and are over. A query about other days
    /// would take its "tomorrow" for its own.
    fn has_lapsed(&self, row: usize) -> bool {
        let found = &self.ranked.found;
        let [said, today] =
            [self.memory(row).time(), self.when.now].map(|moment| day(moment.day()));
        let mut ends =
            self.view.ranker.index.days_of(found.numbers[row] as usize).map(|days| days.ends()[1]);
        self.query.has_relative_date()
            && found.get(Feature::OtherDay, row) > 0
            && found.get(Feature::Period, row) == 0
            && ends.clone().any(|last| last > said)
            && ends.all(|last| last < today)
    }

    /// A memory as a result of this search.
    pub(crate) fn describe(&self, memory: &Entry) -> Item {
        let mut item = self.view.describe(memory, self.when);
        let row =
            self.view.number_of(memory.id()).and_then(|number| self.ranked.found.row_of(number));
        let Some(row) = row else { return item };
        item.score = Some(self.ranked.shown_score(row));
        if item.status != Status::Current || item.treat_as != TreatAs::Current {
            return item;
        }
        if self.has_lapsed(row) {
            (item.treat_as, item.actionable) = (TreatAs::Historical, false);
        } else if let Some(newer) = self.view.ranker.ranker.doubter(&self.ranked.found, row) {
            (item.treat_as, item.actionable) = (TreatAs::Doubtful, false);
            let id = self.memory(newer).id().to_owned();
            item.relations
                .insert(0, Relation { kind: RelationKind::DoubtedBy, id, conflict: None });
        }
        item
    }

    /// Puts a long text's best passage in its place, unless the text has no more than `whole` characters.
    /// The passage has no more than `room`.
    pub(crate) fn shorten(&self, item: &mut Item, whole: usize, room: usize) {
        if item.text.len() > LONG_TEXT_BYTES && item.text.chars().count() > whole {
            let bytes =
                self.view.ranker.excerpt(&self.query, &item.text, room.min(LONG_TEXT_BYTES / 2));
            let v2::Passage { start, end, of } = v2::Passage::new(&item.text, bytes.clone());
            item.passage = Some(Passage { start, end, of });
            item.text = item.text[bytes].to_owned();
        }
    }
}
