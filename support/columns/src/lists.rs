//! Numbered lists, and turning them inside out.

use crate::spans::Spans;
use crate::{Column, Destination, Directory, DirectoryReader, Filling, Keeper, Kept, Saved};
use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;
use std::io;
use std::ops::Range;

/// The most items that an inversion holds at once, and the most threads that share them.
const ITEMS_AT_ONCE: usize = if cfg!(test) { 64 } else { 48 << 20 };
const THREADS: usize = 4;
/// Fewer items are not worth another thread.
const FEW_ITEMS: usize = ITEMS_AT_ONCE / 64;

/// A term or a place, with a count or an impact.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct Pair(pub u32, pub u32);

#[derive(Debug, Clone)]
pub enum Lists<T: Pod> {
    /// Any of them can still grow.
    Apart(Vec<Vec<T>>),
    /// End to end, with one more start than there are lists.
    Joined { starts: Column<u64>, items: Column<T> },
    /// They can grow too, and be kept as blocks.
    Spaced(Spans<T>),
}

impl<T: Pod> Default for Lists<T> {
    fn default() -> Self {
        Self::Apart(Vec::new())
    }
}

impl<T: Pod> Lists<T> {
    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Apart(lists) => lists.len(),
            Self::Joined { starts, .. } => starts.len() - 1,
            Self::Spaced(spans) => spans.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The length of one, without reading it.
    #[inline]
    pub fn len_of(&self, list: usize) -> usize {
        match self {
            Self::Apart(lists) => lists[list].len(),
            Self::Joined { starts, .. } => (starts[list + 1] - starts[list]) as usize,
            Self::Spaced(spans) => spans.range(list).len(),
        }
    }

    #[inline]
    pub fn get(&self, list: usize) -> Option<&[T]> {
        (list < self.len()).then(|| &self[list])
    }

    /// Part of one, reading no more of it.
    #[inline]
    pub fn part(&self, list: usize, part: Range<usize>) -> &[T] {
        match self {
            Self::Apart(lists) => &lists[list][part],
            Self::Joined { starts, items } => {
                let start = starts[list] as usize;
                &items[start + part.start..start + part.end]
            }
            Self::Spaced(spans) => {
                let start = spans.range(list).start;
                &spans.items[start + part.start..start + part.end]
            }
        }
    }

    /// As a slice's, in one list, reading only what it compares.
    pub fn partition_point(&self, list: usize, is_before: impl Fn(&T) -> bool) -> usize {
        match self {
            Self::Apart(lists) => lists[list].partition_point(is_before),
            Self::Joined { starts, items } => {
                let start = starts[list] as usize;
                let end = starts[list + 1] as usize;
                items.partition_point(start..end, is_before) - start
            }
            Self::Spaced(spans) => {
                spans.items.partition_point(spans.range(list), is_before) - spans.range(list).start
            }
        }
    }

    /// # Panics
    /// If they are joined, as with any change.
    fn apart(&mut self) -> &mut Vec<Vec<T>> {
        match self {
            Self::Apart(lists) => lists,
            _ => panic!("joined lists cannot change"),
        }
    }

    /// Leaves just these, in this order, on the heap.
    pub fn reorder(&mut self, order: &[u32]) {
        if let Self::Spaced(spans) = self {
            // One long read is quicker than many short ones.
            spans.items.all();
        }
        *self = Self::Apart(order.iter().map(|&list| self[list as usize].to_vec()).collect());
    }

    /// Adds an empty one.
    pub fn add_list(&mut self) {
        match self {
            Self::Spaced(spans) => spans.add_list(),
            _ => self.apart().push(Vec::new()),
        }
    }

    #[inline]
    pub fn push(&mut self, list: usize, item: T) {
        match self {
            Self::Spaced(spans) => spans.insert(list, spans.range(list).len(), item),
            _ => self.apart()[list].push(item),
        }
    }

    pub fn insert(&mut self, list: usize, at: usize, item: T) {
        match self {
            Self::Spaced(spans) => spans.insert(list, at, item),
            _ => self.apart()[list].insert(at, item),
        }
    }

    pub fn remove(&mut self, list: usize, at: usize) {
        match self {
            Self::Spaced(spans) => spans.remove(list, at),
            _ => _ = self.apart()[list].remove(at),
        }
    }

    #[inline]
    pub fn last_mut(&mut self, list: usize) -> Option<&mut T> {
        match self {
            Self::Spaced(spans) => spans.range(list).next_back().map(|at| &mut spans.items[at]),
            _ => self.apart()[list].last_mut(),
        }
    }
}

impl<T: Pod> Kept for Lists<T> {
    fn keep(&mut self, keeper: &mut Keeper) {
        match self {
            Self::Spaced(spans) => spans.keep(keeper),
            _ => {
                *self = Self::Spaced(Spans::new(std::mem::take(self.apart())));
                self.keep(keeper);
            }
        }
    }
}

impl<T: Pod> std::ops::Index<usize> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: usize) -> &[T] {
        match self {
            Self::Apart(lists) => &lists[list],
            Self::Joined { starts, items } => {
                let bounds = &starts[list..list + 2];
                &items[bounds[0] as usize..bounds[1] as usize]
            }
            Self::Spaced(spans) => &spans.items[spans.range(list)],
        }
    }
}

/// Lists that are being laid end to end, in a scratch column.
pub struct ListsFilling<'a, T> {
    starts: Vec<u64>,
    items: Filling<'a, T>,
}

impl<'a, T: Pod> ListsFilling<'a, T> {
    pub fn new(destination: Destination<'a>) -> io::Result<Self> {
        Ok(Self { starts: vec![0], items: destination.scratch()? })
    }

    pub fn extend(&mut self, items: &[T], lengths: impl Iterator<Item = u32>) -> io::Result<()> {
        for length in lengths {
            self.starts.push(self.starts[self.starts.len() - 1] + u64::from(length));
        }
        self.items.extend(items)
    }

    pub fn finish(self) -> io::Result<Lists<T>> {
        Ok(Lists::Joined { starts: self.starts.into(), items: self.items.finish()? })
    }
}

/// The start of each, and the end of the last.
fn starts(lengths: impl Iterator<Item = usize>) -> Vec<u64> {
    let ends = lengths.scan(0, |end, length| {
        *end += length as u64;
        Some(*end)
    });
    [0].into_iter().chain(ends).collect()
}

impl<T: Pod> Saved for Lists<T> {
    fn save(&self, directory: &mut Directory) -> io::Result<()> {
        match self {
            Self::Joined { starts, items } => {
                directory.add(starts).and_then(|()| directory.add(items))
            }
            _ => Self::Joined {
                starts: starts((0..self.len()).map(|list| self.len_of(list))).into(),
                items: (0..self.len()).flat_map(|list| &self[list]).copied().collect(),
            }
            .save(directory),
        }
    }

    fn open(entries: &mut DirectoryReader) -> Self {
        Self::Joined { starts: entries.take(), items: entries.take() }
    }
}

impl Lists<Pair> {
    /// Where list `a` has `Pair(b, value)`, list `b` of the result has `Pair(a, value)`, in order.
    /// The result has `count` lists. It is made a part at a time, each in one pass over these.
    pub fn invert(&self, count: usize, destination: Destination) -> io::Result<Self> {
        let mut lengths = vec![0u32; count];
        for list in 0..self.len() {
            for pair in self[list].iter() {
                lengths[pair.0 as usize] += 1;
            }
        }
        let starts = starts(lengths.into_iter().map(|length| length as usize));
        let total = starts[count] as usize;
        let threads = rayon::current_num_threads().min(THREADS);
        let waves = total.div_ceil(ITEMS_AT_ONCE).max(1);
        let share = total.div_ceil(waves * threads).max(FEW_ITEMS);
        let first_from =
            |part: usize| starts[..count].partition_point(|&start| (start as usize) < part * share);
        let parts = Vec::from_iter(
            (0..total.div_ceil(share)).map(|part| first_from(part)..first_from(part + 1)),
        );
        let mut items = destination.column(total);
        for wave in parts.chunks(threads) {
            let made: Vec<_> = wave
                .par_iter()
                .map(|part| self.invert_part(part.start, &starts[part.start..=part.end]))
                .collect();
            made.into_iter().try_for_each(|part| items.extend(&part))?;
        }
        Ok(Self::Joined { starts: starts.into(), items: items.finish()? })
    }

    fn invert_part(&self, first: usize, starts: &[u64]) -> Vec<Pair> {
        let mut next = Vec::from_iter(starts.iter().map(|start| (start - starts[0]) as usize));
        // What belongs to another part goes to a spare last place, which saves a branch.
        let others = next.len() - 1;
        let mut items = bytemuck::zeroed_vec(next[others] + 1);
        for list in 0..self.len() {
            for &Pair(target, value) in &self[list] {
                let target = (target as usize).wrapping_sub(first).min(others);
                items[next[target]] = Pair(list as u32, value);
                next[target] += usize::from(target < others);
            }
        }
        items.pop();
        items
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::{collection::vec, prelude::*};

    proptest! {
        #[test]
        fn inverting_in_parts_equals_inverting_at_once(lists in vec(vec((0..30u32, any::<u32>()).prop_map(|(a, b)| Pair(a * a / 30, b)), 0..12), 0..40)) {
            let mut plain = vec![Vec::new(); 30];
            for (list, pairs) in (0..).zip(&lists) {
                pairs.iter().for_each(|pair| plain[pair.0 as usize].push(Pair(list, pair.1)));
            }
            let inverted = Lists::Apart(lists).invert(30, Destination::Heap).unwrap();
            prop_assert_eq!(Vec::from_iter((0..30).map(|list| inverted[list].to_vec())), plain);
        }
    }
}
