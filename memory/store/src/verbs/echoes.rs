//! What else says what a forgotten memory said.

use crate::Role;
use crate::quotes::{folded, identifiers};
use crate::view::{Entry, View};
use slotwise_reader::hash_of_term;
use slotwise_reader::v2::{Ranker, terms};
use std::collections::{HashMap, HashSet};

/// A code or a long word that no more than this many others hold is an echo wherever it stands.
const RARE: usize = 3;
const LONG_WORD: usize = 11;
/// This many terms in a row are a quotation.
const RUN: usize = 3;
/// A reply comes within this many memories, and an hour.
const REPLY_WITHIN: usize = 64;
const REPLY_WITHIN_MICROSECONDS: u64 = 3_600_000_000;

fn telling(text: &str, ranker: &Ranker) -> HashSet<String> {
    terms(text).into_iter().filter(|term| ranker.is_telling(hash_of_term(term))).collect()
}

/// Numbers of four digits or more, apart from years; and identifiers.
fn codes(text: &str) -> HashSet<String> {
    let numbers = text.split(|c: char| !c.is_numeric()).filter(|digits| {
        digits.len() >= 4 && !digits.parse().is_ok_and(|year: u32| (1900..2100).contains(&year))
    });
    numbers.map(str::to_owned).chain(identifiers(text).filter(|word| word.len() >= 6)).collect()
}

/// The memories that are to be erased, set against those that stay.
pub(super) struct Erasure<'a> {
    view: &'a View,
    gone: Vec<&'a Entry>,
    /// For each term of those that go, the numbers of the memories that hold it and stay.
    holders: HashMap<String, Vec<usize>>,
    runs: HashSet<Vec<String>>,
}

impl<'a> Erasure<'a> {
    pub(super) fn new(view: &'a View, gone: Vec<&'a Entry>) -> Self {
        let ranker = &view.ranker.ranker;
        let ids = HashSet::<&str>::from_iter(gone.iter().map(|memory| memory.id()));
        let mut holders = HashMap::<_, Vec<_>>::from_iter(
            gone.iter()
                .flat_map(|memory| telling(&memory.text, ranker))
                .map(|term| (term, Vec::new())),
        );
        for (term, numbers) in &mut holders {
            numbers.extend(
                view.ranker
                    .index
                    .numbers_holding(term)
                    .filter(|&number| !ids.contains(view.numbered(number).id())),
            );
        }
        let texts = Vec::from_iter(gone.iter().map(|memory| terms(&memory.text)));
        let runs = texts
            .iter()
            .flat_map(|terms| terms.windows(RUN.min(terms.len()).max(1)))
            .filter(|run| run.iter().any(|term| holders.contains_key(term)));
        Self { view, gone, runs: runs.map(<[_]>::to_vec).collect(), holders }
    }

    /// The terms that no other memory has.
    pub(super) fn own_terms(&self) -> impl Iterator<Item = &str> {
        self.holders.iter().filter(|(_, holders)| holders.is_empty()).map(|(term, _)| term.as_str())
    }

    /// Whether a reason or a query has a run of their words, or a word of their own.
    pub(super) fn is_quoted_in(&self, text: &str) -> bool {
        let said = terms(text);
        said.iter().any(|term| {
            self.holders.get(term).is_some_and(|holders| {
                holders.is_empty() || (holders.len() <= RARE && term.contains(char::is_numeric))
            })
        }) || (1..=RUN).any(|length| said.windows(length).any(|run| self.runs.contains(run)))
    }

    /// The numbers of the assistant's replies to a turn: what it said soon after in that thread,
    /// until the user went on. With no thread to go by, only the next turn after the user's counts.
    fn replies_to(&self, turn: &Entry) -> Vec<usize> {
        let view = self.view;
        let thread = &turn.details.thread;
        let is_next = |number: &usize| {
            let other = view.numbered(*number);
            other.details.thread == *thread
                && other.role() != Role::Tool
                && view.turn_of(other).is_none()
                && other.time().epoch().abs_diff(turn.time().epoch()) <= REPLY_WITHIN_MICROSECONDS
        };
        let place = view.place(turn.id());
        let first = view.memories.partition_point(|&other| Some(other) <= place);
        let later = (first..view.memories.len()).take(REPLY_WITHIN).filter(is_next);
        let is_reply = |number: &usize| view.numbered(*number).role() == Role::Assistant;
        match (turn.role(), thread) {
            (Role::User, None) => later.take(1).filter(is_reply).collect(),
            (Role::User | Role::Tool, Some(_)) => {
                later.skip_while(|number| !is_reply(number)).take_while(is_reply).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The numbers of the memories that repeat one, in order.
    pub(super) fn echoes(&self) -> Vec<usize> {
        let mut echoes = Vec::new();
        for memory in &self.gone {
            let own = telling(&memory.text, &self.view.ranker.ranker);
            let own_codes = codes(&memory.text);
            let whole = folded(&memory.text);
            let mut shared = HashMap::<usize, Vec<&String>>::new();
            for term in own.iter() {
                for &number in self.holders[term].iter() {
                    shared.entry(number).or_default().push(term);
                }
            }
            let replies =
                Vec::from_iter(self.view.sayings(memory).flat_map(|saying| {
                    self.replies_to(self.view.turn_of(saying).unwrap_or(saying))
                }));
            let is_echo = |number: usize, shared: &[&String]| {
                let text = &self.view.numbered(number).text;
                let rare =
                    Vec::from_iter(shared.iter().filter(|term| self.holders[**term].len() <= RARE));
                let has_most = shared.len() > 1 && 5 * shared.len() >= 4 * own.len();
                rare.iter().any(|term| term.chars().count() >= LONG_WORD)
                    || (!rare.is_empty()
                        && codes(text).iter().any(|code| {
                            own_codes.contains(code)
                                && rare.iter().any(|term| code.contains(term.as_str()))
                        }))
                    || (has_most
                        && own_codes.is_subset(&codes(text))
                        && own
                            .iter()
                            .all(|term| !term.contains(char::is_numeric) || shared.contains(&term)))
                    || (shared.len() == own.len() && folded(text).contains(&whole))
                    || ((!rare.is_empty() || shared.len() > 1) && replies.contains(&number))
            };
            echoes.extend(
                shared
                    .iter()
                    .filter(|(number, shared)| is_echo(**number, shared))
                    .map(|echo| *echo.0),
            );
            let turns = self
                .view
                .sayings(memory)
                .filter_map(|saying| self.view.turn_of(saying))
                .map(Entry::id);
            echoes.extend(
                turns
                    .chain(self.view.with_text(&memory.text).map(Entry::id))
                    .filter_map(|id| self.view.number_of(id)),
            );
        }
        let gone = HashSet::<usize>::from_iter(
            self.gone.iter().filter_map(|memory| self.view.number_of(memory.id())),
        );
        echoes.retain(|number| !gone.contains(number));
        echoes.sort_unstable();
        echoes.dedup();
        echoes
    }
}
