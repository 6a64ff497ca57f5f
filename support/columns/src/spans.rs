//! Lists that lie in one column and can still grow.

use crate::chance::spare_room;
use crate::{Column, Keeper, Kept};
use bytemuck::{Pod, Zeroable};
use std::ops::Range;

#[derive(Debug, Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Span {
    start: u64,
    len: u32,
    room: u32,
}

/// A list that outgrows its room moves to the end, and leaves zeros.
#[derive(Debug, Clone)]
pub struct Spans<T: Pod> {
    spans: Column<Span>,
    pub(crate) items: Column<T>,
}

impl<T: Pod> Spans<T> {
    pub(crate) fn new(lists: Vec<Vec<T>>) -> Self {
        let room =
            |list: &Vec<T>| if list.is_empty() { 0 } else { list.len() + spare_room(list.len()) };
        let mut items = Vec::new();
        let spans = Column::from_iter(lists.into_iter().map(|list| {
            let (start, room) = (items.len(), room(&list));
            items.extend(&list);
            items.resize(start + room, T::zeroed());
            Span { start: start as u64, len: list.len() as u32, room: room as u32 }
        }));
        Self { spans, items: items.into() }
    }

    pub(crate) fn len(&self) -> usize {
        self.spans.len()
    }

    /// Where a list's items are.
    #[inline]
    pub(crate) fn range(&self, list: usize) -> Range<usize> {
        let span = self.spans[list];
        span.start as usize..span.start as usize + span.len as usize
    }

    pub(crate) fn add_list(&mut self) {
        self.spans.push(Span::zeroed());
    }

    pub(crate) fn insert(&mut self, list: usize, at: usize, item: T) {
        let Span { len, room, .. } = self.spans[list];
        if len == room {
            let old = self.range(list);
            let (start, room) =
                (self.items.len(), len + len / 4 + 1 + spare_room(len as usize) as u32);
            let mut moved = self.items[old.clone()].to_vec();
            self.items[old].fill(T::zeroed());
            moved.resize(room as usize, T::zeroed());
            self.items.extend(&moved);
            self.spans[list] = Span { start: start as u64, len, room };
        }
        self.spans[list].len += 1;
        let range = self.range(list);
        let later = &mut self.items[range.start + at..range.end];
        later.rotate_right(1);
        later[0] = item;
    }

    pub(crate) fn remove(&mut self, list: usize, at: usize) {
        let range = self.range(list);
        let later = &mut self.items[range.start + at..range.end];
        later[0] = T::zeroed();
        later.rotate_left(1);
        self.spans[list].len -= 1;
    }
}

impl<T: Pod> Kept for Spans<T> {
    fn keep(&mut self, keeper: &mut Keeper) {
        self.spans.keep(keeper);
        self.items.keep(keeper);
    }
}
