//! `S07`: every changed word is well formed, and the visible probes bear out every changed cell.

use super::change::Change;
use super::{Reach, Sheet};
use slotwise_reader::cells::read_term_cell;
use slotwise_reader::v2::layout::{Bridge, Floor, KEY_TERMS, KeyWord, Part, Tree, halves};
use slotwise_reader::v2::{BoundRanker, Marks, Query, RankerSpec};
use slotwise_state::{MemoryId, MemorySlot, Region, Word};
use std::collections::BTreeSet;

/// A point for each probe that wants the memory.
const RAISE_STEP: usize = 256;

pub fn is_raising(slot: &MemorySlot) -> bool {
    slot.valid && !slot.stale && slot.domain > 0
}

/// Whether a key stands for this query, and not for a mere word of it.
pub fn key_fits(bound: &BoundRanker, key: &KeyWord, query: &Query) -> bool {
    let (covered, mass) = bound.coverage(key, query);
    key.terms.iter().all(|&hash| query.has(hash))
        && (key.terms.len() == KEY_TERMS || 2 * covered >= mass)
}

fn raising_slots(bound: &BoundRanker) -> usize {
    bound.words.entries().filter(is_raising).count()
}

struct Case<'a> {
    before: &'a BoundRanker,
    after: &'a BoundRanker,
    visible: &'a Sheet,
    reweighed: &'a BTreeSet<u32>,
    remarked: &'a BTreeSet<usize>,
}

pub(super) fn is_borne_out(change: &Change, visible: &Sheet) -> bool {
    let Change { before, after, reweighed, remarked, .. } = change;
    let case = Case { before, after, visible, reweighed, remarked };
    before.words.changes_to(&after.words).all(|(index, word)| case.admits_word(index, word))
        && case.reweighed.iter().all(|&hash| case.admits_token(hash))
        && case.remarked.iter().all(|&number| case.admits_mark(number))
        && case.admits_weights()
        && case.admits_floor()
}

impl Case<'_> {
    fn spec(&self) -> &'static RankerSpec {
        self.after.spec()
    }

    fn reach(&self) -> Reach<'_> {
        Reach { sheet: self.visible, bound: self.before }
    }

    fn admits_weights(&self) -> bool {
        let new = self.after.ranker.weights;
        new == self.before.ranker.weights || self.reach().weights(new) == new
    }

    /// The probes are all read with vectors, or all without, so they exercise one of the floors.
    fn admits_floor(&self) -> bool {
        let old = self.before.ranker.floor;
        let new = self.after.ranker.floor;
        match self.after.index.dimensions() {
            // Otherwise a search for a word could be UNKNOWN though a memory holds it.
            Some(_) => new.cover == old.cover && (new == old || new.together <= new.cover_share),
            None => (new.together, new.cover_share) == (old.together, old.cover_share),
        }
    }

    /// The cells that a word gains.
    fn new_cells(&self, index: usize) -> impl Iterator<Item = u32> {
        let [old, new] = [self.before, self.after].map(|bound| bound.words[index].cells());
        old.into_iter().zip(new).filter(|&(old, new)| old != new && new != 0).map(|pair| pair.1)
    }

    fn admits_word(&self, index: usize, word: Word) -> bool {
        match (Part::of(index), Region::locate(index)) {
            (Some((Part::Weights, place)), _) => (16 * place..)
                .zip(halves(word))
                .all(|(feature, weight)| self.spec().bounded_weight(feature, weight) == weight),
            (Some((Part::Floor, _)), _) => Floor::read(word).word() == word,
            (Some((Part::Direction, _)), _) => true,
            (Some((Part::Trees, _)), _) => {
                word == Word::ZERO
                    || Tree::read(self.spec(), word)
                        .is_some_and(|tree| self.reach().tree(tree) == tree)
            }
            (Some((Part::Keys, place)), _) => word == Word::ZERO || self.admits_key(place, word),
            (Some((Part::Tokens, _)), _) => {
                self.new_cells(index).all(|cell| self.admits_token_cell(cell))
            }
            _ if word == Word::ZERO => true,
            (Some((Part::Bridges, _)), _) => self.admits_bridge(word),
            (None, (Region::Slots, slot, 0)) => self.admits_slot(slot),
            (None, (Region::Slots, slot, 2..)) => {
                self.new_cells(index).all(|cell| self.admits_member(slot, cell))
            }
            _ => false,
        }
    }

    /// A cell that changes nothing would only use up room.
    fn admits_token_cell(&self, cell: u32) -> bool {
        let cells = || Part::Tokens.words().flat_map(|index| self.after.words[index].cells());
        read_term_cell(cell).is_some_and(|(hash, weight)| {
            weight >= self.spec().bounds.min_token
                && self.reweighed.contains(&hash)
                && cells().filter(|&other| other != 0 && other >> 8 == hash).count() == 1
        })
    }

    fn admits_token(&self, hash: u32) -> bool {
        let is_cleared = !self.after.ranker.tokens.contains_key(&hash);
        let new = self.after.ranker.token(hash);
        (!self.visible.asking(hash).is_empty() && self.reach().token(hash, new) == new)
            || (is_cleared && self.after.index.holders(hash).next().is_none())
    }

    fn admits_bridge(&self, word: Word) -> bool {
        Bridge::read(word).is_some_and(|bridge| {
            let twins =
                self.after.ranker.bridges.iter().filter(|other| other.ends() == bridge.ends());
            bridge.from != bridge.to
                && twins.count() == 1
                && self.reach().bridge(bridge).word() == word
        })
    }

    fn admits_slot(&self, place: usize) -> bool {
        let [old, new] =
            [self.before, self.after].map(|bound| bound.words.entry::<MemorySlot>(place));
        let keeps_its_own = (new.id, new.object_type) == (old.id, old.object_type)
            || (new.id, new.object_type) == (MemoryId::default(), 0);
        keeps_its_own
            && new.domain <= if new.stale { 0 } else { self.spec().bounds.max_raise }
            && raising_slots(self.after)
                <= raising_slots(self.before).max(self.spec().bounds.max_raising_slots)
    }

    /// A new member is one whose mark changes, and stands once among the slots of its kind.
    fn admits_member(&self, place: usize, cell: u32) -> bool {
        let index = &self.after.index;
        let words = &self.after.words;
        let slot = words.entry::<MemorySlot>(place);
        let alike = words
            .entries::<MemorySlot>()
            .filter(|other| (other.stale, is_raising(other)) == (slot.stale, is_raising(&slot)));
        index.by_cell(cell).is_some_and(|number| {
            let places =
                |other: MemorySlot| Marks::named(index, &other).filter(|&n| n == number).count();
            (slot.stale || is_raising(&slot))
                && self.remarked.contains(&number)
                && alike.map(places).sum::<usize>() == 1
        })
    }

    fn admits_mark(&self, number: usize) -> bool {
        let old = self.before.marks().of(number);
        let new = self.after.marks().of(number);
        let questions = || self.visible.set.questions().iter();
        let wanting = questions().filter(|question| question.grade(number) > 0).count();
        let is_wanted = wanting > 0;
        let dates_hold = (&old.expiries, &old.spans) == (&new.expiries, &new.spans)
            || (is_wanted && new.expiries.is_empty() && new.spans.is_empty());
        let staleness_holds = match (old.stale, new.stale) {
            (false, true) => self.visible.set.evidence.contains(&number),
            (true, false) => is_wanted,
            _ => true,
        };
        dates_hold
            && staleness_holds
            && (new.raise <= old.raise || new.raise as usize <= RAISE_STEP * wanting)
    }

    fn admits_key(&self, place: usize, word: Word) -> bool {
        let Some(key) = KeyWord::read(word).filter(|key| key.word() == word) else { return false };
        let is_live = |key: &Option<KeyWord>| {
            key.as_ref().is_some_and(|key| self.after.index.by_cell(key.cell).is_some())
        };
        let old = &self.before.ranker.keys[place];
        let evicts = is_live(old) && old.as_ref().is_some_and(|old| old.terms != key.terms);
        let is_taught = self.after.index.by_cell(key.cell).is_some_and(|number| {
            let asking = self.visible.asking(key.terms[0]).iter();
            asking.map(|&probe| &self.visible.set.questions()[probe]).any(|question| {
                question.grade(number) > 0
                    && [self.before, self.after]
                        .iter()
                        .all(|bound| key_fits(bound, &key, &question.query))
            })
        });
        is_taught && (!evicts || self.after.ranker.keys.iter().all(is_live))
    }
}
