//! Which changes a forgetting takes.

use super::echoes::Erasure;
use crate::change::Event;
use crate::error::not_found;
use crate::labels::Filter;
use crate::view::{Category, Entry, View};
use crate::{Forget, Result};
use std::collections::{BTreeSet, HashSet};

/// Places in the chain.
#[derive(Default)]
pub(crate) struct Reach {
    /// The memories and repeats that go.
    pub(crate) gone: BTreeSet<usize>,
    /// The memories of a thread that stay, since they were said elsewhere too.
    pub(crate) spared: BTreeSet<usize>,
    /// Those of them that it said first.
    pub(crate) detached: BTreeSet<usize>,
    /// The memories that stay, and say the same.
    pub(crate) echoes: BTreeSet<usize>,
}

impl View {
    /// Adds these changes, with the facts and the repeats of each, apart from facts that are spared.
    pub(crate) fn take_with_dependents(&self, reach: &mut Reach, mut places: Vec<usize>) {
        while let Some(place) = places.pop() {
            if !self.entries[place].is_erased && reach.gone.insert(place) {
                reach.detached.remove(&place);
                // A fact that has lost its first turn goes with the next.
                let memory = self.place(self.entries[place].memory_id());
                places.extend(memory.filter(|memory| {
                    let own = self.sayings(&self.entries[*memory]).nth(1).map(Entry::id);
                    self.entries[*memory].is_detached
                        && !reach.detached.contains(memory)
                        && own == Some(self.entries[place].id())
                }));
                let later = self.sayings_after(place);
                places.extend(later.filter(|later| !reach.detached.contains(later)));
            }
        }
    }

    /// The places of a memory's repeats, and of what was made from it.
    fn sayings_after(&self, place: usize) -> impl Iterator<Item = usize> {
        let later = self.later(&self.entries[place]);
        later.filter(|it| it.change.event.saying().is_some()).map(|it| it.place)
    }

    /// The places of all that forgetting a thread or everything might choose.
    fn sayings_within_reach(&self, which: &Forget) -> BTreeSet<usize> {
        let Some(thread) = &which.thread else {
            return (0..if which.all { self.entries.len() } else { 0 }).collect();
        };
        // A memory has the marks of each of its sayings, and a fact those of its turns.
        let may_be_of_it = Filter::of_thread(thread).first_test();
        let memories = (0..self.entries.len()).filter(|&place| may_be_of_it(self, place));
        let mut places = BTreeSet::from_iter(memories);
        places.extend(Vec::from_iter(places.iter().flat_map(|&place| self.sayings_after(place))));
        places
    }

    /// The thread of one saying. A fact's is its turn's.
    fn thread_of_saying<'a>(&'a self, saying: &'a Entry) -> Option<&'a str> {
        self.turn_of(saying).unwrap_or(saying).details.thread.as_deref()
    }

    fn is_said_outside(&self, memory: &Entry, thread: &str) -> bool {
        let mut repeats = self.sayings(memory).skip(1);
        repeats.any(|repeat| {
            repeat.role() >= memory.change.by && self.thread_of_saying(repeat) != Some(thread)
        })
    }

    fn chosen(&self, which: &Forget, reach: &mut Reach) -> Result<Vec<usize>> {
        let mut chosen = Vec::new();
        for id in &which.ids {
            let is_known = |&place: &usize| {
                self.entries[place].memory().is_some() || self.damaged.contains(id)
            };
            let place = self.place(id).filter(is_known).ok_or_else(|| not_found("memory", id))?;
            chosen.push(place);
            // What cannot be read at all passes for erased, and its facts are not.
            chosen.extend(self.sayings_after(place).filter(|_| self.damaged.contains(id)));
        }
        let sayings =
            self.sayings_within_reach(which).into_iter().map(|at| (at, &self.entries[at]));
        for (place, entry) in sayings.filter(|(_, entry)| entry.change.event.saying().is_some()) {
            let Some(thread) = which.thread.as_deref() else {
                chosen.extend(which.all.then_some(place));
                continue;
            };
            // The facts of a turn that stays are those of its text, and stay with it.
            let turn = self.turn_of(entry).and_then(|turn| self.place(turn.id()));
            let stays = turn.is_some_and(|turn| reach.detached.contains(&turn));
            // A detached fact has lost its first turn, and belongs to those that repeat it.
            let own = self.sayings(entry).nth(usize::from(entry.is_detached));
            if stays || own.and_then(|own| self.thread_of_saying(own)) != Some(thread) {
                continue;
            } else if entry.memory().is_some() && self.is_said_outside(entry, thread) {
                reach.detached.insert(place);
            } else {
                chosen.push(place);
            }
        }
        Ok(chosen)
    }

    /// The echoes that an earlier forgetting of these ids named.
    fn known_echoes(&self, which: &Forget) -> Vec<usize> {
        let named = HashSet::<&String>::from_iter(&which.ids);
        let known =
            self.in_category(Category::Echoed).flat_map(|entry| match &entry.change.event {
                Event::Echoed { erased, echoes } if erased.iter().any(|id| named.contains(id)) => {
                    &echoes[..]
                }
                _ => &[],
            });
        known.filter(|id| self.living(id).is_some()).filter_map(|id| self.place(id)).collect()
    }

    pub(crate) fn erasure(&self, places: &BTreeSet<usize>) -> Erasure<'_> {
        let gone = places.iter().map(|&place| &self.entries[place]);
        Erasure::new(self, gone.filter(|entry| entry.memory().is_some()).collect())
    }

    pub(crate) fn reach(&self, which: &Forget) -> Result<Reach> {
        let mut reach = Reach::default();
        let chosen = self.chosen(which, &mut reach)?;
        self.take_with_dependents(&mut reach, chosen);
        let said =
            reach.gone.iter().filter_map(|&place| self.place(self.entries[place].memory_id()));
        let only_repeated = said.filter(|memory| !reach.gone.contains(memory));
        reach.spared = only_repeated.chain(reach.detached.iter().copied()).collect();

        let spared = reach.spared.clone();
        let places = |numbers: BTreeSet<usize>| {
            let places = numbers.into_iter().map(|number| self.place_of(number));
            Vec::from_iter(places.filter(|place| !spared.contains(place)))
        };
        let found = self.erasure(&reach.gone).echoes();
        let mut echoes = [places(found.all), self.known_echoes(which)].concat();
        if which.with_echoes {
            self.take_with_dependents(&mut reach, echoes);
            echoes = places(self.erasure(&reach.gone).echoes().all);
        } else {
            self.take_with_dependents(&mut reach, places(found.plain));
        }
        reach.echoes = echoes.into_iter().filter(|place| !reach.gone.contains(place)).collect();
        reach.spared.retain(|place| !reach.gone.contains(place));
        Ok(reach)
    }
}
