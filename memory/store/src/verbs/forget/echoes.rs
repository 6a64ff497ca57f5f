//! What else says what a forgotten memory said.

use super::likeness::{Wording, is_plain_repeat};
use crate::Role;
use crate::change::Event;
use crate::labels::Marks;
use crate::quotes::{folded, is_telling};
use crate::view::{Entry, View};
use slotwise_reader::v2::terms;
use std::collections::{BTreeSet, HashMap, HashSet};

/// A code or a long word that no more than this many others hold is an echo wherever it stands.
const RARE: usize = 3;
/// This many terms in a row are a quotation.
const RUN: usize = 3;
/// A reply comes within this many memories, and an hour.
const REPLY_WITHIN: usize = 64;
const REPLY_WITHIN_MICROSECONDS: u64 = 3_600_000_000;
/// Each erased memory is compared with at least this many others. One that is erased alone is
/// compared with all that could be its echo, and many share that work.
const COMPARED: usize = 64;
/// With more to look for, reading the fields is quicker than trying their marks.
const MOST_MARKS: usize = 1024;

/// By the memories' numbers.
#[derive(Default)]
pub(crate) struct Echoes {
    pub(crate) all: BTreeSet<usize>,
    /// The assistant's plain repeats.
    pub(crate) plain: BTreeSet<usize>,
}

/// The memories that are to be erased, set against those that stay.
pub(crate) struct Erasure<'a> {
    view: &'a View,
    gone: Vec<&'a Entry>,
    numbers: HashSet<usize>,
    /// For each term of those that go, the numbers of the memories that hold it and stay.
    holders: HashMap<String, Vec<usize>>,
    runs: HashSet<Vec<String>>,
}

impl<'a> Erasure<'a> {
    pub(crate) fn new(view: &'a View, gone: Vec<&'a Entry>) -> Self {
        let numbers = HashSet::from_iter(gone.iter().filter_map(|it| view.number_of(it.id())));
        let texts = Vec::from_iter(gone.iter().map(|memory| terms(&memory.text)));
        let mut holders = HashMap::new();
        for term in texts.iter().flatten().filter(|term| is_telling(term)) {
            if !holders.contains_key(term) {
                let staying = view.ranker.index.numbers_holding(term);
                let staying = staying.filter(|number| !numbers.contains(number));
                holders.insert(term.clone(), Vec::from_iter(staying));
            }
        }
        let runs = texts
            .iter()
            .flat_map(|terms| terms.windows(RUN.min(terms.len()).max(1)))
            .filter(|run| run.iter().any(|term| holders.contains_key(term)));
        Self { view, gone, numbers, runs: runs.map(<[_]>::to_vec).collect(), holders }
    }

    /// The terms that no other memory has.
    pub(crate) fn own_terms(&self) -> impl Iterator<Item = &str> {
        self.holders.iter().filter(|(_, holders)| holders.is_empty()).map(|(term, _)| term.as_str())
    }

    /// Whether a reason or a query has a run of their words, or a word of their own.
    pub(crate) fn is_quoted_in(&self, text: &str) -> bool {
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
        let later = view.numbers_at(turn.place + 1..view.entries.len());
        let later = later.take(REPLY_WITHIN).filter(is_next);
        let is_reply = |number: &usize| view.numbered(*number).role() == Role::Assistant;
        match (turn.role(), thread) {
            (Role::User, None) => later.take(1).filter(is_reply).collect(),
            (Role::User | Role::Tool, Some(_)) => {
                later.skip_while(|number| !is_reply(number)).take_while(is_reply).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The threads in which the proxy quoted a memory, each with the first place at which it did.
    fn threads_quoting(&self, memory: &'a Entry) -> HashMap<&'a str, usize> {
        let requests =
            self.view.mentions(memory).rev().filter_map(|entry| match &entry.change.event {
                Event::Proxied { step, .. } if step.evidence.iter().any(|id| id == memory.id()) => {
                    Some((step.thread.as_str(), self.view.place(entry.id())?))
                }
                _ => None,
            });
        requests.collect()
    }

    /// The replies that had a memory as evidence, and a word of it that only the assistant has besides.
    fn informed_by(&self, memory: &'a Entry, own: &Wording, most: usize) -> HashSet<usize> {
        let view = self.view;
        let quoted = self.threads_quoting(memory);
        if quoted.is_empty() {
            return HashSet::new();
        }
        let is_assistants = |number: &usize| view.numbered(*number).role() == Role::Assistant;
        let holders = own.telling.iter().map(|term| &self.holders[term]);
        let distinctive = holders.filter(|holders| holders.iter().take(most).all(is_assistants));
        let was_given = |number: &usize| {
            let reply = view.numbered(*number);
            let mut requests = view.mentions(reply).filter_map(|entry| match &entry.change.event {
                Event::Proxied { step, said } if said.iter().any(|id| id == reply.id()) => {
                    Some((quoted.get(step.thread.as_str())?, view.place(entry.id())?))
                }
                _ => None,
            });
            requests.any(|(&first, place)| first <= place)
        };
        distinctive
            .flat_map(|holders| holders.iter().take(most))
            .copied()
            .filter(was_given)
            .collect()
    }

    /// Whether a reply comes after other words of the user's, which it may answer instead.
    fn follows_another(&self, reply: usize) -> bool {
        let view = self.view;
        let thread = &view.numbered(reply).details.thread;
        let asked =
            view.numbers_at(0..view.place_of(reply)).rev().take(REPLY_WITHIN).find(|&number| {
                let other = view.numbered(number);
                other.role() == Role::User
                    && other.details.thread == *thread
                    && view.turn_of(other).is_none()
            });
        let is_own = |number: usize| {
            self.numbers.contains(&number)
                || view.facts_of(view.numbered(number)).any(|(fact, _)| {
                    view.number_of(fact.id()).is_some_and(|fact| self.numbers.contains(&fact))
                })
        };
        asked.is_some_and(|asked| !is_own(asked))
    }

    /// The imported memories whose other fields have a run of their words, or a code of their own.
    fn in_fields(&self) -> Vec<&'a Entry> {
        let is_code = |term: &&str| term.len() > 4 && term.contains(char::is_numeric);
        let is_telling_run = |run: &&Vec<String>| {
            run.len() == RUN && run.iter().filter(|term| is_telling(term)).count() > 1
        };
        let codes = self.own_terms().filter(is_code).map(|code| vec![code.to_owned()]);
        let sought =
            HashSet::<_>::from_iter(self.runs.iter().filter(is_telling_run).cloned().chain(codes));
        let marks = Vec::from_iter(sought.iter().map(|terms| Marks::of_terms(terms)));
        let may_have = |&(_, &own): &(usize, &Marks)| {
            own != Marks::default()
                && (marks.len() > MOST_MARKS || marks.iter().any(|&wanted| own.has(wanted)))
        };
        let has = |memory: &&Entry| {
            let said = memory.details.metadata.as_ref().map(|it| terms(&it.to_string()));
            let said = said.unwrap_or_default();
            said.windows(1).chain(said.windows(RUN)).any(|run| sought.contains(run))
        };
        let places = self.view.field_marks.all().iter().enumerate().filter(may_have);
        places.map(|(place, _)| &self.view.entries[place]).filter(has).collect()
    }

    /// The turns of the facts that go, the memories with the same text, and earlier versions.
    fn kin(&self) -> Vec<&'a Entry> {
        let view = self.view;
        let sayings = self.gone.iter().flat_map(|memory| view.sayings(memory));
        let mut kin = Vec::from_iter(sayings.filter_map(|saying| view.turn_of(saying)));
        let mut texts = HashSet::new();
        for memory in self.gone.iter().filter(|memory| texts.insert(folded(&memory.text))) {
            kin.extend(view.with_text(&memory.text));
        }
        // A version that is forgotten already still leads to the one before it.
        let mut line = self.gone.clone();
        let mut seen = HashSet::<&str>::from_iter(line.iter().map(|memory| memory.id()));
        while let Some(version) = line.pop() {
            for change in view.later(version) {
                if let Event::Ended(ending) = &change.change.event
                    && let Some(earlier) = view.entry(&ending.memory)
                    && seen.insert(earlier.id())
                {
                    line.push(earlier);
                    kin.extend([earlier].into_iter().chain(view.turn_of(earlier)));
                }
            }
        }
        kin
    }

    /// The memories that could be echoes by their words. To have most of a text's terms, one must
    /// have one of its rarest, and each of its numbers.
    fn candidates(&self, own: &Wording, most: usize) -> Vec<usize> {
        let mut lists = Vec::from_iter(own.telling.iter().map(|term| (&self.holders[term], term)));
        lists.sort_by_key(|(holders, term)| (holders.len(), *term));
        let rare = lists.iter().take_while(|(holders, _)| holders.len() <= RARE);
        let rare = rare.flat_map(|(holders, _)| holders.iter());
        let rarest = match lists.iter().position(|(_, term)| term.contains(char::is_numeric)) {
            Some(number) => &lists[number..=number],
            None => &lists[..lists.len().min(lists.len() / 5 + 1)],
        };
        let has_most = |number: &&usize| {
            let held = lists.iter().filter(|(holders, _)| holders.binary_search(number).is_ok());
            5 * held.count() >= 4 * lists.len()
        };
        let common = rarest.iter().flat_map(|(holders, _)| holders.iter()).take(most);
        rare.chain(common.filter(has_most)).copied().collect()
    }

    pub(crate) fn echoes(&self) -> Echoes {
        let view = self.view;
        let mut echoes = Echoes::default();
        let mut wordings = HashMap::new();
        let mut searched = HashSet::new();
        let most = COMPARED.max(COMPARED * view.count() / self.gone.len().max(1));
        for memory in &self.gone {
            let own = Wording::new(&memory.text);
            let turns = view.sayings(memory).map(|saying| view.turn_of(saying).unwrap_or(saying));
            let replies = HashSet::<usize>::from_iter(turns.flat_map(|turn| self.replies_to(turn)));
            let informed = self.informed_by(memory, &own, most);
            let mut others = BTreeSet::from_iter(replies.iter().chain(&informed).copied());
            if searched.insert(&memory.text) {
                others.extend(self.candidates(&own, most));
            }
            for number in others.into_iter().filter(|number| !self.numbers.contains(number)) {
                let other = view.numbered(number);
                let is_assistants = other.role() == Role::Assistant;
                if (if is_assistants { &echoes.plain } else { &echoes.all }).contains(&number) {
                    continue;
                }
                let theirs = wordings.entry(number).or_insert_with(|| Wording::new(&other.text));
                let is_reply = replies.contains(&number);
                let is_informed = informed.contains(&number);
                let is_answer = is_informed || (is_reply && !self.follows_another(number));
                let is_rare = |term: &str| self.holders[term].len() <= RARE;
                if is_assistants && is_plain_repeat(&own, theirs, is_answer) {
                    echoes.plain.insert(number);
                    echoes.all.insert(number);
                } else if is_informed || own.is_echoed_by(theirs, is_reply, is_rare) {
                    echoes.all.insert(number);
                }
            }
        }
        let kin = self
            .kin()
            .into_iter()
            .chain(self.in_fields())
            .filter_map(|memory| view.number_of(memory.id()));
        echoes.all.extend(kin.filter(|number| !self.numbers.contains(number)));
        echoes
    }
}
