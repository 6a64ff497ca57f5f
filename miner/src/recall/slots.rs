//! Packing memories into slots: one as the slot's own, and up to 47 as its members.

use super::edit::{Draft, Treatment};
use slotwise_corpus::Family;
use slotwise_reader::cells::member_cell;
use slotwise_state::{Checksum, Entry, MemoryId, MemorySlot, Relation, TemporalEntry, Word};

/// The memories that one slot governs.
pub(super) const SLOT_CAPACITY: usize = 48;

fn cells(slot: &MemorySlot) -> [u32; SLOT_CAPACITY] {
    let words = slot.payload.map(|word| word.cells());
    std::array::from_fn(|cell| words[cell / 8][cell % 8])
}

fn with_cell(mut slot: MemorySlot, cell: usize, value: u32) -> MemorySlot {
    let mut word = slot.payload[cell / 8].cells();
    word[cell % 8] = value;
    slot.payload[cell / 8] = Word::from_cells(word);
    slot
}

fn treatment_of(slot: &MemorySlot) -> Option<Treatment> {
    let weight = Treatment::Weight(slot.payload[0].cells()[0].cast_signed());
    let plain = !slot.revokes() && slot.expiry_epoch == 0;
    if slot.stale { Some(Treatment::Stale) } else { slot.valid.then_some(weight) }.filter(|_| plain)
}

impl Draft<'_> {
    fn id_of(&self, number: usize) -> MemoryId {
        MemoryId::of(self.library().in_place().id(number))
    }

    /// The cell that names this memory, unless it is zero or names an earlier memory.
    fn cell_of(&self, number: usize) -> Option<u32> {
        let cell = member_cell(self.id_of(number));
        (cell != 0 && self.library().by_member_cell(cell) == Some(number)).then_some(cell)
    }

    /// The slot that claims a memory, and the cell, which is 0 for its own.
    fn claim(&self, number: usize) -> Option<(usize, MemorySlot, usize)> {
        let (id, cell) = (self.id_of(number), self.cell_of(number));
        let mut claiming =
            self.sound::<MemorySlot>().filter(|(_, s)| s.valid || s.stale || s.revokes());
        claiming.find_map(|(place, slot)| {
            let member =
                || cells(&slot)[1..].iter().position(|&found| Some(found) == cell).map(|at| at + 1);
            Some((place, slot, if slot.id == id { 0 } else { member()? }))
        })
    }

    fn headed_by(&self, number: usize, slot: MemorySlot) -> MemorySlot {
        let memory = self.library().memory(number);
        let (checksum, corpus_epoch) = (Checksum::of(memory.text()), memory.epoch());
        MemorySlot { id: self.id_of(number), checksum, corpus_epoch, ..slot }
    }

    /// Whether a relation that matters, or a temporal entry, points at this slot.
    fn is_pointed_at(&self, place: usize) -> bool {
        let ends = |r: Relation| r.weight > 1 && [r.source, r.target].contains(&(place as u16));
        let dates =
            |t: TemporalEntry| t != TemporalEntry::default() && usize::from(t.slot) == place;
        self.words.entries().any(ends) || self.words.entries().any(dates)
    }

    /// Ends a claim. If it is on the slot's own memory, a member takes its place.
    fn release(&mut self, (place, slot, cell): (usize, MemorySlot, usize)) -> Option<()> {
        treatment_of(&slot)?;
        let rest = if cell != 0 {
            with_cell(slot, cell, 0)
        } else {
            let (last, heir) =
                cells(&slot).into_iter().enumerate().skip(1).rfind(|cell| cell.1 != 0)?;
            let heir =
                self.library().by_member_cell(heir).filter(|_| !self.is_pointed_at(place))?;
            self.headed_by(heir, with_cell(slot, last, 0))
        };
        self.words.set_entry(place, &rest);
        Some(())
    }

    fn fill_slot(&mut self, place: usize, number: usize, treatment: Treatment) {
        let (family, weight) = match treatment {
            Treatment::Stale => (Family::Temporal, 0),
            Treatment::Weight(weight) if weight < 0 => (Family::NearCollision, weight),
            Treatment::Weight(weight) => (Family::LongHorizon, weight),
        };
        let slot = MemorySlot {
            domain: family.domain(),
            object_type: MemorySlot::MEMORY_EVENT,
            valid: true,
            stale: treatment == Treatment::Stale,
            ..MemorySlot::default()
        };
        let slot = self.headed_by(number, with_cell(slot, 0, weight.cast_unsigned()));
        self.words.set_entry(place, &slot);
    }

    fn open_slot(&mut self, number: usize, treatment: Treatment) -> Option<u16> {
        // A neutral slot that nothing points at does nothing, as in a state mined under `v0`.
        // One written for this draft is waiting for its relation.
        let idle = |place, slot: &MemorySlot| {
            let was_there = |id| self.view.effects().mark(id).is_some();
            treatment_of(slot) == Some(Treatment::Weight(0))
                && self.library().by_memory_id(slot.id).is_some_and(was_there)
                && !self.is_pointed_at(place)
        };
        let revoked_by_entry = |place| {
            self.words
                .entries()
                .any(|entry: TemporalEntry| entry.revoked && usize::from(entry.slot) == place)
        };
        let any_entry_revokes = self.words.entries().any(|entry: TemporalEntry| entry.revoked);
        let place = self.vacancy(idle, |place, slot| {
            slot.revokes() || (any_entry_revokes && revoked_by_entry(place))
        })?;
        self.fill_slot(place, number, treatment);
        Some(place as u16)
    }

    pub(super) fn mark(&mut self, number: usize, treatment: Treatment, own: bool) -> Option<()> {
        if let Some(claim @ (place, slot, cell)) = self.claim(number) {
            match treatment_of(&slot)? {
                // Only evidence retires a memory, and a weight is no reason to bring it back.
                old if old == treatment || old == Treatment::Stale => return Some(()),
                _ if treatment == Treatment::Weight(0) => return Some(()),
                _ if cell == 0 && cells(&slot)[1..].iter().all(|&member| member == 0) => {
                    self.fill_slot(place, number, treatment);
                    return Some(());
                }
                _ => self.release(claim)?,
            }
        }
        let gap = self.sound().filter(|(_, slot)| treatment_of(slot) == Some(treatment)).find_map(
            |(place, slot)| {
                Some((place, slot, 1 + cells(&slot)[1..].iter().position(|&cell| cell == 0)?))
            },
        );
        match gap.zip(self.cell_of(number)).filter(|_| !own) {
            Some(((place, slot, cell), value)) => {
                self.words.set_entry(place, &with_cell(slot, cell, value))
            }
            None => _ = self.open_slot(number, treatment)?,
        }
        Some(())
    }

    /// Takes a memory's stale mark away, with whatever points at its slot.
    pub(super) fn unmark(&mut self, number: usize) -> Option<()> {
        let claim @ (place, slot, cell) = self.claim(number)?;
        treatment_of(&slot).filter(|&treatment| treatment == Treatment::Stale)?;
        if cell == 0 {
            let place = place as u16;
            self.clear_where(|link: &Relation| [link.source, link.target].contains(&place));
            self.clear_where(|span: &TemporalEntry| span.slot == place && !span.revoked);
        }
        if cell == 0 && cells(&slot)[1..].iter().all(|&member| member == 0) {
            self.words.set_entry(place, &MemorySlot::default());
            return Some(());
        }
        self.release(claim)
    }

    fn clear_where<E: Entry + Default>(&mut self, test: impl Fn(&E) -> bool) {
        for number in 0..E::COUNT {
            if test(&self.words.entry(number)) {
                self.words.set_entry(number, &E::default());
            }
        }
    }

    /// The slot whose own memory this is. It is opened if need be, keeping the memory's treatment
    /// unless one is given.
    pub(super) fn own_slot(&mut self, number: usize, treatment: Option<Treatment>) -> Option<u16> {
        let mut old = None;
        if let Some(claim @ (place, slot, cell)) = self.claim(number) {
            old = Some(treatment_of(&slot)?);
            if cell == 0 {
                return Some(place as u16);
            }
            self.release(claim)?;
        }
        self.open_slot(number, treatment.or(old).unwrap_or(Treatment::Weight(0)))
    }
}

/// How many slots are empty, neutral or unsound.
pub(super) fn spare_slots(draft: &Draft) -> usize {
    let in_use = |(place, slot): &(usize, MemorySlot)| {
        *slot != MemorySlot::default()
            && (treatment_of(slot) != Some(Treatment::Weight(0)) || draft.is_pointed_at(*place))
    };
    MemorySlot::COUNT - draft.sound().filter(in_use).count()
}
