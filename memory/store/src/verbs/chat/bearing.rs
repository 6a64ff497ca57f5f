//! Which memories bear on a chat request. A recall always has a best result, and most requests need none.

use crate::quotes::telling;
use crate::search::{Found, Nearness};
use crate::timeline::When;
use crate::view::{Entry, View};
use crate::{Item, Status, TreatAs};
use slotwise_context::{
    Evidence, Log, Memories, Said, fingerprint, is_about_the_user, is_only_a_question,
    is_small_talk,
};
use slotwise_corpus::Vector;
use std::collections::HashSet;

/// The most results that stand in for a history, and the most that are judged.
const DEEP: usize = 200;
const JUDGED: usize = 24;

/// With vectors, nearness is a memory's lift and two fifths of its cover. On words alone it is its
/// cover. These let about one needless request in eight through, in `benches/written/self-contained`.
const NEAR: i32 = 340;
const NEAR_IF_PERSONAL: i32 = 260;
const COVER: i32 = 280;
const COVER_IF_PERSONAL: i32 = 128;
/// The nearest of many is nearer by chance, so the bar rises as a scope grows past this size.
const SMALL_SCOPE: usize = 128;
const PER_DOUBLING: i32 = 28;
/// So many of the best come whatever their nearness, if they are within two points of the best.
const LEADING: usize = 2;
const LEADING_WITHIN: u64 = 2 << 16;

pub(crate) struct Recollection<'a> {
    pub(crate) view: &'a View,
    pub(crate) query: &'a str,
    pub(crate) vector: Option<&'a Vector>,
    /// The length of the text at a place, erased or not.
    pub(crate) text_bytes: &'a dyn Fn(usize) -> Option<usize>,
}

impl Recollection<'_> {
    /// How near a memory must be to bear on the question, and how near each is.
    fn judge<'v>(
        &self,
        found: &Found,
        ranked: &[&'v Entry],
    ) -> (i32, Vec<(&'v Entry, Nearness, i32)>) {
        let is_personal = is_about_the_user(self.query);
        let (least, of_cover) = match self.vector {
            Some(_) => (if is_personal { NEAR_IF_PERSONAL } else { NEAR }, 2),
            None => (if is_personal { COVER_IF_PERSONAL } else { COVER }, 5),
        };
        let doublings = (self.view.count() / SMALL_SCOPE).max(1).ilog2() as i32;
        let least = least + doublings * if is_personal { PER_DOUBLING / 2 } else { PER_DOUBLING };
        let (terms, is_small) = (telling(self.query).len(), self.view.count() < SMALL_SCOPE);
        let judged = ranked.iter().take(JUDGED).filter_map(|&memory| {
            let near = found.nearness(memory)?;
            // In a small scope every word is rare, and those that it lacks outweigh the rest.
            let by_count = 1024 * 2 / 3 * near.shared as i32 / terms.max(1) as i32;
            let cover = match near.shared {
                0 => 0,
                2.. if is_small && self.vector.is_none() => near.cover.max(by_count).max(COVER),
                _ if is_small && self.vector.is_none() => near.cover.max(by_count),
                _ => near.cover,
            };
            Some((memory, near, near.lift.max(0) + cover * of_cover / 5))
        });
        (least, judged.collect())
    }

    /// Of these results, those that plainly bear on the question.
    fn bearing<'v>(&self, found: &Found, ranked: &[&'v Entry]) -> Vec<&'v Entry> {
        let (least, judged) = self.judge(found, ranked);
        if is_small_talk(self.query) || judged.iter().all(|(.., nearness)| *nearness < least) {
            return Vec::new();
        }
        // An earlier question is nearer than its answer, and says less.
        let (questions, statements): (Vec<_>, Vec<_>) =
            judged.into_iter().partition(|(memory, ..)| is_only_a_question(&memory.text));
        let nearest = statements.iter().map(|(.., nearness)| *nearness).max().unwrap_or(0);
        let best = statements.first().map_or(0, |(_, near, _)| near.score);
        let bears = |(rank, (_, near, nearness)): &(usize, (_, Nearness, i32))| {
            // The ranker also knows a memory by the turns around it.
            (*rank < LEADING && near.score + LEADING_WITHIN >= best)
                || *nearness >= (least * 3 / 4).max(nearest / 2)
        };
        let statements = statements.into_iter().enumerate().filter(bears).map(|(_, found)| found.0);
        let questions = questions.into_iter().filter(|(.., nearness)| *nearness >= least);
        statements.chain(questions.take(1).map(|found| found.0)).collect()
    }
}

impl View {
    /// A result, as it is quoted to a model.
    pub(crate) fn piece(&self, item: Item, answers: bool) -> Option<Evidence> {
        let memory = self.living(&item.id)?;
        let last = self.last_saying(memory);
        Some(Evidence {
            date: last.time().date(),
            order: self.place(last.id())?,
            role: item.authority.authority(),
            caveat: match item.treat_as {
                TreatAs::Disputed | TreatAs::Historical => Some(item.treat_as.as_str()),
                TreatAs::Doubtful => Some("may be out of date"),
                _ => (item.status == Status::Upcoming).then_some("not true yet"),
            },
            turn: fingerprint(&self.turn_of(memory).unwrap_or(memory).text),
            answers,
            is_pinned: item.pinned,
            sentence: item.differing_sentence().map(Into::into),
            speaker: item.speaker,
            text: item.text,
            id: item.id,
        })
    }
}

impl Memories for Recollection<'_> {
    fn log(&self) -> &Log {
        self.view.log()
    }

    fn holds(&self, said: &Said) -> bool {
        self.view.can_stand_in_for(said)
    }

    fn may_show(&self, id: &str) -> bool {
        self.view.living(id).is_some()
    }

    fn forgotten_bytes(&self, id: &str) -> Option<usize> {
        (self.text_bytes)(self.view.place(id)?).filter(|&bytes| bytes > 0)
    }

    fn evidence(&self, deep: bool) -> Vec<Evidence> {
        let (view, when) = (self.view, When::present());
        // A question that was asked before is not its own answer.
        let admits = |memory: &Entry| memory.text != self.query && view.holds(memory, &when);
        let found = view.search(self.query, self.vector, &when, &admits);
        let ranked = view.one_for_each_turn(found.memories(), DEEP, &when);
        let bearing = match crate::verbs::profile::asks_for_it(self.query) {
            true => view.profile_memories(&when, &admits, JUDGED),
            false => self.bearing(&found, &ranked),
        };
        let mut items = view.with_what_they_bring(&found, bearing, &when);
        let answering = items.len();
        let mut seen = HashSet::<String>::from_iter(items.iter().map(|item| item.id.clone()));
        // A pin brings nothing, or whoever disputed one would be in every prompt.
        let pinned = view.pinned().filter(|memory| admits(memory)).take(DEEP);
        let others = pinned.chain(ranked.into_iter().filter(|_| deep));
        items.extend(
            others.filter(|it| seen.insert(it.id().to_owned())).map(|it| found.describe(it)),
        );
        for item in &mut items {
            found.shorten(item, 0, usize::MAX);
        }
        let pieces = items.into_iter().enumerate();
        pieces.filter_map(|(at, item)| view.piece(item, at < answering)).collect()
    }
}
