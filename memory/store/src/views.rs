//! The scopes that a process has in memory, within a number of bytes.

use crate::access::Mask;
use crate::store::locked;
use crate::view::{Indexing, View};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// A view that threads share. Any number read it at once.
pub(crate) struct SharedView(RwLock<View>);

impl SharedView {
    /// `None` if a panic may have left it half changed.
    pub(crate) fn read(&self) -> Option<RwLockReadGuard<'_, View>> {
        self.0.read().ok()
    }

    pub(crate) fn write(&self) -> RwLockWriteGuard<'_, View> {
        self.0.write().unwrap_or_else(|poisoned| {
            let mut view = poisoned.into_inner();
            view.reset();
            self.0.clear_poison();
            view
        })
    }
}

struct Slot {
    view: Arc<SharedView>,
    bytes: usize,
    last_use: u64,
}

#[derive(Default)]
struct Slots {
    by_scope: HashMap<String, Slot>,
    bytes: usize,
    uses: u64,
}

pub(crate) struct Views {
    slots: Mutex<Slots>,
    most_bytes: usize,
    index_from: u32,
}

/// No scope's name has a control character.
fn slot_name(scope: &str, mask: &Mask) -> String {
    if mask.is_empty() { scope.to_owned() } else { format!("{scope}\0{}", serde_json::json!(mask)) }
}

impl Views {
    pub(crate) fn new(most_bytes: usize, index_from: u32) -> Self {
        Self { slots: Mutex::default(), most_bytes, index_from }
    }

    pub(crate) fn of(&self, scope: &str, mask: &Mask) -> Arc<SharedView> {
        let slots = &mut *locked(&self.slots);
        slots.uses += 1;
        // A mask changes with the grants, and the file's own chain is small.
        let index_from = (mask.is_empty() && !scope.is_empty()).then_some(self.index_from);
        let slot = slots.by_scope.entry(slot_name(scope, mask)).or_insert_with(|| Slot {
            view: SharedView(View::new(mask.clone(), Indexing::from(index_from)).into()).into(),
            bytes: 0,
            last_use: 0,
        });
        slot.last_use = slots.uses;
        slot.view.clone()
    }

    /// Records a view's size, and if that is too much in all, drops others that are not in use.
    pub(crate) fn weigh(&self, scope: &str, mask: &Mask, bytes: usize) {
        // They are freed once the lock is.
        let mut dropped = Vec::new();
        let slots = &mut *locked(&self.slots);
        let Some(slot) = slots.by_scope.get_mut(&slot_name(scope, mask)) else { return };
        let before = std::mem::replace(&mut slot.bytes, bytes);
        slots.bytes = slots.bytes - before + bytes;
        if bytes <= before || slots.bytes <= self.most_bytes {
            return;
        }
        // The file's own chain has the keys, which every request needs.
        let is_idle = |(name, slot): &(&String, &Slot)| {
            !name.is_empty() && Arc::strong_count(&slot.view) == 1
        };
        let idle = slots.by_scope.iter().filter(is_idle);
        let mut idle = Vec::from_iter(idle.map(|(name, slot)| (slot.last_use, name.clone())));
        idle.sort_unstable();
        for (_, name) in idle {
            // Some room is made, so that the next scope does not bring another sort.
            if slots.bytes <= self.most_bytes / 10 * 9 {
                break;
            }
            let slot = slots.by_scope.remove(&name);
            slots.bytes -= slot.as_ref().map_or(0, |slot| slot.bytes);
            dropped.push(slot);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scope_used_longest_ago_leaves_unless_it_is_in_use() {
        let views = Views::new(1000, 0);
        let visit = |scope, bytes| {
            let view = views.of(scope, &Mask::default());
            views.weigh(scope, &Mask::default(), bytes);
            view
        };
        let _busy = visit("busy", 200);
        let [old, new] = ["old", "new"].map(|scope| Arc::downgrade(&visit(scope, 300)));
        visit("small", 200);
        assert_eq!([old.strong_count(), new.strong_count()], [1, 1]);
        visit("small", 300);
        assert_eq!([old.strong_count(), new.strong_count()], [0, 1]);
        assert_eq!(locked(&views.slots).bytes, 800);
    }
}
