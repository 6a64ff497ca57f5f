//! What a forgotten memory leaves outside the memories: reasons, queries, requests and a learned state.

use super::echoes::Erasure;
use super::reach::Reach;
use crate::access::Mask;
use crate::change::Event;
use crate::view::{Category, Entry, View};
use crate::voice::Voice;
use slotwise_reader::hash_of_term;
use slotwise_reader::v2::terms;
use std::collections::HashSet;

pub(super) struct Remains<'a, 'b> {
    /// The whole scope.
    pub(super) view: &'a View,
    pub(super) reach: &'b Reach,
    pub(super) erasure: Erasure<'a>,
    /// The ids of the memories that go.
    pub(super) memories: &'b [String],
    pub(super) thread: Option<&'b str>,
    pub(super) is_all: bool,
    /// The caller's.
    pub(super) voice: Voice,
    pub(super) mask: Mask,
}

impl<'a> Remains<'a, '_> {
    fn goes(&self, entry: &Entry, ids: &HashSet<&String>) -> bool {
        let is_detached =
            |id: &String| self.view.place(id).is_some_and(|at| self.reach.detached.contains(&at));
        match &entry.change.event {
            _ if entry.is_erased => false,
            Event::Learned => self.is_all || !ids.is_empty(),
            Event::Shared { .. } => false,
            Event::Bound => self.is_all,
            // A fact that stays was quoted with a sentence that goes.
            Event::Proxied { step, .. }
                if self.thread == Some(&step.thread) || step.evidence.iter().any(is_detached) =>
            {
                true
            }
            event if event.saying().is_some() || entry.text.is_empty() => false,
            event => {
                let names_one = event.memories().iter().any(|id| ids.contains(id));
                let quotes_one = !entry.is_proxied() && self.erasure.is_quoted_in(&entry.text);
                // Or a weak caller could erase any reason, by saying one of its words and forgetting that.
                if entry.voice() > self.voice || self.mask.hides(&entry.change) {
                    names_one && quotes_one
                } else {
                    self.is_all || names_one || quotes_one
                }
            }
        }
    }

    /// The other changes that go, in order.
    pub(super) fn remarks(&self) -> Vec<&'a Entry> {
        let view = self.view;
        let ids = HashSet::from_iter(self.memories);
        // A request goes only with all, with its thread, or with a memory that it names.
        let named = self.reach.gone.iter().chain(&self.reach.detached);
        let others = (named.flat_map(|&place| view.mentions(&view.entries[place])))
            .chain(self.thread.iter().flat_map(|thread| view.in_thread(thread)))
            .chain(self.is_all.then(|| view.in_category(Category::Proxied)).into_iter().flatten())
            .chain(view.in_category(Category::Remark))
            .chain(view.in_category(Category::Learned));
        let mut remarks = Vec::from_iter(others.filter(|entry| self.goes(entry, &ids)));
        remarks.sort_by_key(|remark| remark.place);
        remarks.dedup_by_key(|remark| remark.place);
        remarks
    }

    /// The state that takes the place of one among these remarks.
    pub(super) fn state_without(&self, remarks: &[&Entry]) -> Option<Vec<u8>> {
        if self.is_all || remarks.iter().all(|remark| remark.change.event != Event::Learned) {
            return None;
        }
        let view = self.view;
        // A learned key in the state may come from a query that is being erased.
        let of_queries = remarks
            .iter()
            .filter(|remark| !remark.is_proxied())
            .flat_map(|remark| terms(&remark.text))
            .filter(|term| view.ranker.index.numbers_holding(term).next().is_none());
        let own = self.erasure.own_terms().map(hash_of_term);
        let hashes = own.chain(of_queries.map(|term| hash_of_term(&term))).collect();
        let numbers = Vec::from_iter(self.memories.iter().filter_map(|id| view.number_of(id)));
        Some(slotwise_miner::owner::erase(&view.ranker, &numbers, &hashes).pack())
    }
}
