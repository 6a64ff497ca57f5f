//! One array.

use crate::file::Mapping;
use crate::paged::Paged;
use bytemuck::Pod;
use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

/// An array on the heap, in a mapped file, or in blocks. It is no slice, since only the parts that
/// are used may be read and checked.
#[derive(Clone)]
pub struct Column<T>(pub(crate) Storage<T>);

#[derive(Clone)]
pub(crate) enum Storage<T> {
    Heap(Vec<T>),
    Mapped(Extent),
    Paged(Box<Paged>),
}

#[derive(Clone)]
pub(crate) struct Extent {
    pub(crate) mapping: Arc<Mapping>,
    /// In bytes.
    pub(crate) start: usize,
    pub(crate) count: usize,
    /// Whether it lies in an index that is being written, and so needs no copy there.
    pub(crate) is_in_place: bool,
}

impl Extent {
    #[inline]
    fn read<T: Pod>(&self, range: Range<usize>) -> &[T] {
        assert!(range.end <= self.count, "{range:?} is past a column's end");
        bytemuck::cast_slice(self.mapping.read(
            self.start + range.start * size_of::<T>()..self.start + range.end * size_of::<T>(),
        ))
    }

    #[inline(never)]
    fn item<T: Pod>(&self, at: usize) -> &T {
        &self.read(at..at + 1)[0]
    }
}

fn in_bytes<T>(items: Range<usize>) -> Range<usize> {
    items.start * size_of::<T>()..items.end * size_of::<T>()
}

#[inline(never)]
fn read_paged<T: Pod>(paged: &Paged, items: Range<usize>) -> &[T] {
    bytemuck::cast_slice(paged.get(in_bytes::<T>(items)))
}

impl<T: Pod> Column<T> {
    pub(crate) fn mapped(mapping: Arc<Mapping>, [start, count]: [u64; 2]) -> Self {
        Self(Storage::Mapped(Extent {
            mapping,
            start: start as usize,
            count: count as usize,
            is_in_place: false,
        }))
    }

    #[inline]
    pub fn len(&self) -> usize {
        match &self.0 {
            Storage::Heap(items) => items.len(),
            Storage::Mapped(extent) => extent.count,
            Storage::Paged(paged) => paged.len() / size_of::<T>(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn is_mapped(&self) -> bool {
        matches!(self.0, Storage::Mapped(_))
    }

    #[inline]
    pub fn get(&self, at: usize) -> Option<&T> {
        (at < self.len()).then(|| &self[at])
    }

    /// For a loop that reads much of it.
    #[inline]
    pub fn all(&self) -> &[T] {
        &self[0..self.len()]
    }

    /// # Panics
    /// If it is not on the heap.
    pub fn growing(&mut self) -> &mut Vec<T> {
        match &mut self.0 {
            Storage::Heap(items) => items,
            _ => panic!("the column is not on the heap"),
        }
    }

    #[inline]
    pub fn push(&mut self, item: T) {
        self.extend(&[item]);
    }

    /// # Panics
    /// If it is mapped, as with any change.
    #[inline]
    pub fn extend(&mut self, items: &[T]) {
        let Storage::Paged(paged) = &mut self.0 else {
            return self.growing().extend_from_slice(items);
        };
        let added = paged.len()..paged.len() + size_of_val(items);
        paged.resize(added.end);
        paged.get_mut(added).copy_from_slice(bytemuck::cast_slice(items));
    }

    pub fn remove(&mut self, at: usize) {
        let len = self.len();
        self[at..len].rotate_left(1);
        match &mut self.0 {
            Storage::Paged(paged) => paged.resize((len - 1) * size_of::<T>()),
            _ => self.growing().truncate(len - 1),
        }
    }

    /// As a slice's, reading only what it compares.
    pub fn partition_point(&self, within: Range<usize>, is_before: impl Fn(&T) -> bool) -> usize {
        partition_point(within, |at| is_before(&self[at]))
    }
}

pub(crate) fn partition_point(
    Range { mut start, mut end }: Range<usize>,
    is_before: impl Fn(usize) -> bool,
) -> usize {
    while start < end {
        let middle = start.midpoint(end);
        (start, end) = if is_before(middle) { (middle + 1, end) } else { (start, middle) };
    }
    start
}

impl<T: Pod> Index<usize> for Column<T> {
    type Output = T;

    #[inline]
    fn index(&self, at: usize) -> &T {
        match &self.0 {
            Storage::Heap(items) => &items[at],
            Storage::Mapped(extent) => extent.item(at),
            Storage::Paged(paged) => &read_paged(paged, at..at + 1)[0],
        }
    }
}

impl<T: Pod> Index<Range<usize>> for Column<T> {
    type Output = [T];

    #[inline]
    fn index(&self, range: Range<usize>) -> &[T] {
        match &self.0 {
            Storage::Heap(items) => &items[range],
            Storage::Mapped(extent) => extent.read(range),
            Storage::Paged(paged) => read_paged(paged, range),
        }
    }
}

impl<T: Pod> IndexMut<usize> for Column<T> {
    #[inline]
    fn index_mut(&mut self, at: usize) -> &mut T {
        &mut self[at..at + 1][0]
    }
}

impl<T: Pod> IndexMut<Range<usize>> for Column<T> {
    #[inline]
    fn index_mut(&mut self, range: Range<usize>) -> &mut [T] {
        match &mut self.0 {
            Storage::Heap(items) => &mut items[range],
            Storage::Paged(paged) => bytemuck::cast_slice_mut(paged.get_mut(in_bytes::<T>(range))),
            Storage::Mapped(_) => panic!("a mapped column cannot change"),
        }
    }
}

impl<T> Default for Column<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> From<Vec<T>> for Column<T> {
    fn from(items: Vec<T>) -> Self {
        Self(Storage::Heap(items))
    }
}

impl<T> FromIterator<T> for Column<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Vec::from_iter(items).into()
    }
}

impl<T: Pod> std::fmt::Debug for Column<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "a column of {}", self.len())
    }
}
