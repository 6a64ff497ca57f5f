//! Taking a memory out of a scope. Its place stays empty, its own terms and its vector become zeros,
//! and each reading is what it would be had the memory never been added.

use super::doc::Doc;
use super::dot::LANES;
use super::scope::{Addition, NONE, Scope, widen};
use crate::vocabulary::Vocabulary;
use bytemuck::Zeroable;
use slotwise_columns::{Column, shuffled};

impl Scope {
    /// The places with this one's text, from the most junior.
    fn copies(&self, place: u32) -> Vec<u32> {
        let digest = &self.additions.text_digests[self.docs[place as usize].text as usize];
        let senior =
            |&copy: &u32| Some(self.docs[copy as usize].senior_copy).filter(|&it| it != NONE);
        std::iter::successors(self.additions.most_junior.get(digest), senior).collect()
    }

    /// Copies are linked by their standing at the time. Once that has changed, the order of the
    /// others may have depended on this one.
    pub(super) fn may_remove(&self, place: u32) -> bool {
        let copies = self.copies(place);
        copies.len() <= 2
            || copies.iter().all(|&copy| self.additions.by_place[copy as usize].is_revised == 0)
    }

    /// Numbers the terms at random, before the scope is kept. In the order of their first use they
    /// would spell out the memories that brought them.
    pub(super) fn shuffle_terms(&mut self) {
        let mut order = shuffled(self.vocabulary.len());
        order.retain(|&term| self.postings.len_of(term as usize) > 0);
        let mut vocabulary = Vocabulary::default();
        let mut renumbered = vec![0; self.vocabulary.len()];
        for &term in &order {
            renumbered[term as usize] = vocabulary.add_term(self.vocabulary.term(term));
        }
        // A removed memory's words are zeros, and stay so.
        let all = 0..self.words.len();
        let words = &mut self.words[all];
        for (doc, &length) in self.docs.all().iter().zip(self.lengths.all()) {
            let start = doc.start as usize;
            for term in &mut words[start..start + (length + doc.distinct) as usize] {
                *term = renumbered[*term as usize];
            }
        }
        let terms = || order.iter().map(|&term| term as usize);
        self.signatures = Column::from_iter(terms().map(|term| self.signatures[term]));
        self.commonness = Column::from_iter(terms().map(|term| self.commonness[term]));
        self.postings.reorder(&order);
        self.vocabulary = vocabulary;
        self.additions.shuffled_terms = Some(order.len());
    }

    /// The terms whose numbers show that this memory was the first to use them, in a scope that is kept.
    pub(super) fn terms_brought_by(&self, place: u32) -> impl Iterator<Item = usize> {
        let unshuffled = self.additions.shuffled_terms.unwrap_or(usize::MAX);
        let terms = self.distinct(place).iter().map(|&term| term as usize);
        terms
            .filter(move |&term| term >= unshuffled && self.postings.part(term, 0..1)[0].0 == place)
    }

    fn remove_terms(&mut self, place: u32) {
        for term in self.distinct(place).to_vec() {
            let list = term as usize;
            let at = self.postings.partition_point(list, |posting| posting.0 < place);
            self.postings.remove(list, at);
            let holders = self.postings.len_of(list);
            self.commonness[list] = holders.max(1).ilog2() as u8;
            if holders == 0 {
                self.vocabulary.remove(term);
                self.signatures[list] = 0;
            }
        }
        let Doc { start, distinct, .. } = self.docs[place as usize];
        let length = std::mem::take(&mut self.lengths[place as usize]);
        self.words[start as usize..start as usize + (length + distinct) as usize].fill(0);
        self.total_length -= u64::from(length);
        if u64::from(length) == self.longest {
            self.longest = self.lengths.all().iter().copied().max().unwrap_or(0).into();
        }
    }

    fn leave_thread(&mut self, place: u32) {
        let thread = std::mem::replace(&mut self.thread_of[place as usize], NONE) as usize;
        let members = self.threads.get(thread).unwrap_or_default();
        let Some(at) = members.iter().position(|&member| member == place) else { return };
        self.threads.remove(thread, at);
        let beside = self.docs[place as usize].beside;
        for (side, other) in beside.into_iter().enumerate().filter(|&(_, other)| other != NONE) {
            self.docs[other as usize].beside[1 - side] = beside[1 - side];
        }
        if self.threads.len_of(thread) == 0 {
            let digest = std::mem::take(&mut self.additions.thread_digests[thread]);
            self.additions.threads.remove(&digest);
            self.additions.empty_threads += 1;
        }
    }

    fn leave_copies(&mut self, place: u32) {
        let copies = self.copies(place);
        let Doc { text, senior_copy, .. } = self.docs[place as usize];
        let additions = &mut self.additions;
        let digest = &mut additions.text_digests[text as usize];
        match copies.iter().take_while(|&&copy| copy != place).last() {
            Some(&junior) => self.docs[junior as usize].senior_copy = senior_copy,
            None if senior_copy == NONE => additions.most_junior.remove(&std::mem::take(digest)),
            None => _ = additions.most_junior.insert(*digest, senior_copy),
        }
        self.has_copies[text as usize] = (copies.len() > 2).into();
    }

    fn remove_vector(&mut self, place: usize) {
        if self.stride > 0 {
            let words = self.stride / LANES;
            self.vectors[place * self.stride..(place + 1) * self.stride].fill(0);
            self.signs[place * words..(place + 1) * words].fill(0);
            self.inverse_lengths[place] = 0;
        }
    }

    /// Gives whether it was the oldest or the newest, so that the ages must be measured again.
    pub(super) fn remove(&mut self, place: u32) -> bool {
        self.remove_terms(place);
        self.leave_thread(place);
        self.leave_copies(place);
        self.remove_vector(place as usize);
        if let Ok(at) = self.sample.all().binary_search(&place) {
            self.sample.remove(at);
        }
        let at = place as usize;
        let doc = self.docs[at];
        let added = std::mem::replace(&mut self.additions.by_place[at], Addition::zeroed());
        self.docs[at] = Doc::removed(doc.number);
        self.additions.removed += 1;
        self.epochs.is_some_and(|[first, last]| first == added.first_epoch || last == doc.epoch)
            || self.times.zip(doc.time()).is_some_and(|(ends, time)| ends.contains(&time.seconds))
    }

    pub(super) fn measure_ages(&mut self) {
        (self.epochs, self.times) = (None, None);
        let docs = self.docs.all().iter().zip(self.additions.by_place.all());
        for (doc, added) in docs.filter(|(doc, _)| !doc.is_removed()) {
            widen(&mut self.epochs, added.first_epoch);
            widen(&mut self.epochs, doc.epoch);
            if let Some(time) = doc.time() {
                widen(&mut self.times, time.seconds);
            }
        }
    }
}
