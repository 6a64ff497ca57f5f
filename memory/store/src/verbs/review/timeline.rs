//! The memories in the order that they were said.

use super::{Paged, Review};
use crate::error::not_found;
use crate::timeline::When;
use crate::view::Entry;
use crate::{Item, Moment, Result, Status};
use std::collections::BinaryHeap;

const PAGE: usize = 40;

impl Review<'_> {
    /// A page of what was said by `until`, the latest first. A turn stands for its facts. With
    /// `history`, it also has what no longer holds.
    pub fn timeline(
        self,
        until: Option<Moment>,
        history: bool,
        cursor: Option<&str>,
    ) -> Result<Paged<Item>> {
        let now = When::present();
        self.0.read(|view| {
            let key = |place: usize| (view.entries.time(place).epoch(), place);
            let last = cursor.map(|id| view.place(id).ok_or_else(|| not_found("cursor", id)));
            let last = last.transpose()?.map(key);
            // Of the whole scope only the times are read, and a heap orders no more than is taken.
            let keys = view.all_numbers().map(|number| key(view.place_of(number)));
            let mut waiting =
                BinaryHeap::from_iter(keys.filter(|&key| last.is_none_or(|last| key < last)));
            let is_listed = |memory: &&Entry| {
                until.is_none_or(|until| memory.time().is_by(until))
                    && view.turn_of(memory).is_none()
                    && (history
                        || view.holds(memory, &now)
                        || view.status(memory, &now) == Status::Upcoming)
            };
            let mut listed = std::iter::from_fn(|| waiting.pop())
                .map(|(_, place)| &view.entries[place])
                .filter(is_listed);
            let page = Vec::from_iter(listed.by_ref().take(PAGE));
            Ok(Paged {
                results: page.iter().map(|memory| view.in_brief(memory, &now)).collect(),
                next: listed.next().and(page.last()).map(|last| last.id().to_owned()),
            })
        })
    }
}
