//! Columns that are kept as blocks in a database, and go on changing.

use crate::Column;
use crate::column::Storage;
use crate::paged::{Paged, Source};
use bytemuck::Pod;
use std::sync::Arc;

/// Something whose columns can be kept as blocks. One walk over its parts both opens and saves it.
pub trait Kept {
    fn keep(&mut self, keeper: &mut Keeper);
}

/// Implements [`Kept`] for a struct, by these fields.
#[macro_export]
macro_rules! kept {
    ($name:ident { $($field:ident),* $(,)? }) => {
        impl $crate::Kept for $name {
            fn keep(&mut self, keeper: &mut $crate::Keeper) {
                $($crate::Kept::keep(&mut self.$field, keeper);)*
            }
        }
    };
}

/// What saving asks of the database.
pub enum Edit<'a> {
    /// Delete all of this column's blocks.
    Clear(u8),
    /// A column, a block's number, and its bytes.
    Write(u8, usize, &'a [u8]),
}

enum Task<'a> {
    /// With the rest of the header.
    Opening(&'a [u8]),
    Saving {
        header: Vec<u8>,
        edit: &'a mut dyn FnMut(Edit),
    },
}

/// One walk. Lengths and small values go in a *header*, which the caller keeps.
pub struct Keeper<'a> {
    task: Task<'a>,
    source: Arc<dyn Source>,
    columns: u8,
}

impl Keeper<'_> {
    /// Makes an empty value the one that was saved with this header. No block is read yet.
    pub fn open(value: &mut impl Kept, source: Arc<dyn Source>, header: &[u8]) {
        value.keep(&mut Keeper { task: Task::Opening(header), source, columns: 0 });
    }

    /// Writes what has changed, and gives the header. A column that was on the heap is written
    /// whole, and belongs to `source` from then on.
    pub fn save(
        value: &mut impl Kept,
        source: Arc<dyn Source>,
        edit: &mut dyn FnMut(Edit),
    ) -> Vec<u8> {
        let task = Task::Saving { header: Vec::new(), edit };
        let mut keeper = Keeper { task, source, columns: 0 };
        value.keep(&mut keeper);
        match keeper.task {
            Task::Saving { header, .. } => header,
            Task::Opening(_) => Vec::new(),
        }
    }

    pub fn is_opening(&self) -> bool {
        matches!(self.task, Task::Opening(_))
    }

    /// Keeps a small value in the header.
    pub fn value<T: Pod>(&mut self, value: &mut T) {
        match &mut self.task {
            Task::Opening(rest) => {
                let (own, others) = rest.split_at(size_of::<T>());
                *value = bytemuck::pod_read_unaligned(own);
                *rest = others;
            }
            Task::Saving { header, .. } => header.extend(bytemuck::bytes_of(value)),
        }
    }
}

impl Kept for u64 {
    fn keep(&mut self, keeper: &mut Keeper) {
        keeper.value(self);
    }
}

impl Kept for usize {
    fn keep(&mut self, keeper: &mut Keeper) {
        let mut wide = *self as u64;
        keeper.value(&mut wide);
        *self = wide as usize;
    }
}

impl<T: Pod> Kept for Option<T> {
    fn keep(&mut self, keeper: &mut Keeper) {
        let mut is_some = u8::from(self.is_some());
        let mut value = self.unwrap_or(T::zeroed());
        keeper.value(&mut is_some);
        keeper.value(&mut value);
        *self = (is_some != 0).then_some(value);
    }
}

impl<T: Pod> Kept for Column<T> {
    fn keep(&mut self, keeper: &mut Keeper) {
        let mut bytes = self.len() * size_of::<T>();
        bytes.keep(keeper);
        let column = keeper.columns;
        keeper.columns += 1;
        let paged = |bytes| Box::new(Paged::new(keeper.source.clone(), column, bytes));
        let Task::Saving { edit, .. } = &mut keeper.task else {
            self.0 = Storage::Paged(paged(bytes));
            return;
        };
        if !matches!(self.0, Storage::Paged(_)) {
            edit(Edit::Clear(column));
            let mut copy = Self(Storage::Paged(paged(0)));
            copy.extend(self.all());
            *self = copy;
        }
        if let Storage::Paged(paged) = &mut self.0 {
            paged.take_changes(|block, bytes| edit(Edit::Write(column, block, bytes)));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BLOCK_BYTES, Dictionary, Lists, Table};
    use proptest::{collection::vec, prelude::*};
    use std::collections::BTreeMap;
    use std::sync::Mutex;

    #[derive(Default)]
    struct Blocks(Mutex<BTreeMap<(u8, usize), Vec<u8>>>);

    impl Source for Blocks {
        fn read(&self, column: u8, first: usize, blocks: &mut [u8]) {
            for (block, bytes) in (first..).zip(blocks.chunks_mut(BLOCK_BYTES)) {
                bytes.copy_from_slice(&self.0.lock().unwrap()[&(column, block)]);
            }
        }
    }

    /// Large, so that few fill a block, and some lie across two.
    type Item = [u32; 100];

    #[derive(Default)]
    struct Parts {
        lists: Lists<Item>,
        table: Table,
        names: Dictionary,
    }

    kept!(Parts { lists, table, names });

    fn key(number: u32) -> [u8; 16] {
        // Pairs of keys share a start, and so a slot.
        let start = (number / 2).wrapping_mul(0x9E37_79B9);
        bytemuck::cast([start, number, 1, 1])
    }

    proptest! {
        #[test]
        fn what_is_kept_changes_as_plain_collections_do(steps in vec((0..10u8, 0..4usize, 1..60u32), 0..200)) {
            let blocks = Arc::new(Blocks::default());
            let save = |parts: &mut Parts| Keeper::save(parts, blocks.clone(), &mut |edit| match edit {
                Edit::Clear(column) => blocks.0.lock().unwrap().retain(|key, _| key.0 != column),
                Edit::Write(column, block, bytes) => _ = blocks.0.lock().unwrap().insert((column, block), bytes.to_vec()),
            });
            let name = |number: u32| format!("<{number}{}>", "x".repeat(number as usize % 9));
            let mut parts = Parts::default();
            (0..4).for_each(|_| parts.lists.add_list());
            let mut lists = [const { Vec::new() }; 4];
            let mut numbers = BTreeMap::new();
            for (step, list, number) in steps {
                let at = number as usize % (lists[list].len() + 1);
                match step {
                    0 => _ = save(&mut parts),
                    1 => {
                        let header = save(&mut parts);
                        parts = Parts::default();
                        Keeper::open(&mut parts, blocks.clone(), &header);
                    }
                    2..5 => {
                        if at < lists[list].len() {
                            lists[list].remove(at);
                            parts.lists.remove(list, at);
                        }
                        parts.table.remove(&key(number));
                        numbers.remove(&number).into_iter().for_each(|it| parts.names.remove(it));
                    }
                    _ => {
                        lists[list].insert(at, [u32::MAX; 100]);
                        lists[list][at][0] = number;
                        parts.lists.insert(list, at, lists[list][at]);
                        let (own, is_new) = parts.names.intern(&name(number));
                        prop_assert_eq!(is_new, numbers.insert(number, own).is_none());
                        parts.table.insert(key(number), own);
                    }
                }
            }
            save(&mut parts);
            let stored = Vec::from_iter(blocks.0.lock().unwrap().values().flatten().copied());
            let text = String::from_utf8_lossy(&stored);
            for number in 1..60 {
                let own = numbers.get(&number).copied();
                prop_assert_eq!((parts.table.get(&key(number)), parts.names.find(&name(number))), (own, own));
                // What was removed has left nothing behind.
                prop_assert_eq!(text.contains(&name(number)), own.is_some());
            }
            prop_assert!((0..4).all(|list| parts.lists[list] == lists[list]));
            let filled = stored.as_chunks::<4>().0.iter().filter(|word| **word == [255; 4]).count();
            prop_assert_eq!(filled, 99 * lists.concat().len());
        }
    }
}
