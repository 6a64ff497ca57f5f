//! `S07`: every changed word is well formed, and the visible probes bear out every changed cell.

use super::change::Change;
use super::{Reach, Sheet};
use crate::Objection;
use slotwise_reader::cells::read_term_cell;
use slotwise_reader::v2::layout::{Bridge, Floor, KEY_TERMS, KeyWord, Part, Tree, halves};
use slotwise_reader::v2::{BoundRanker, Cue, Edition, LinkWeights, Marks, Query, RankerSpec};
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
    let quarters = if bound.spec().edition >= Edition::V3 { 3 } else { 2 };
    key.terms.iter().all(|&hash| query.has(hash))
        && (key.terms.len() == KEY_TERMS || 4 * covered >= quarters * mass)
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

/// Fails with the rule that is broken.
type Check = Result<(), &'static str>;

fn require(holds: bool, rule: &'static str) -> Check {
    if holds { Ok(()) } else { Err(rule) }
}

pub(super) fn check(change: &Change, visible: &Sheet) -> Result<(), Objection> {
    let Change { before, after, reweighed, remarked, .. } = change;
    let case = Case { before, after, visible, reweighed, remarked };
    let at = |word: Option<usize>| move |rule| Objection { word, rule };
    for (index, word) in before.words.changes_to(&after.words) {
        case.check_word(index, word).map_err(at(Some(index)))?;
    }
    if let Some(&hash) = reweighed.iter().find(|&&hash| !case.admits_token(hash)) {
        let rule =
            "a token must stay within 8 of the starter's for each visible probe that has its term";
        return Err(at(case.word_of_token(hash))(rule));
    }
    for &number in remarked {
        case.check_mark(number).map_err(|rule| at(case.word_of_mark(number))(rule))?;
    }
    if let Some(feature) = case.overreaching_weight() {
        let rule = "a weight must stay within 32 of the starter's for each visible probe that exercises its feature";
        return Err(at(case.spec().words(Part::Weights).nth(feature / 16))(rule));
    }
    let rule = "only the floor that the probes are read by may change, and `together` must be at most `cover_share`";
    require(case.admits_floor(), rule).map_err(at(case.spec().words(Part::Floor).next()))
}

impl Case<'_> {
    fn spec(&self) -> &'static RankerSpec {
        self.after.spec()
    }

    fn reach(&self) -> Reach<'_> {
        Reach { sheet: self.visible, bound: self.before }
    }

    fn overreaching_weight(&self) -> Option<usize> {
        let new =
            Some(self.after.ranker.weights).filter(|new| *new != self.before.ranker.weights)?;
        self.reach().weights(new).iter().zip(new).position(|(&within, wanted)| within != wanted)
    }

    /// The first changed word that passes a test, as it was or as it is.
    fn changed_word(&self, test: impl Fn(usize, Word) -> bool) -> Option<usize> {
        let mut changes = self.before.words.changes_to(&self.after.words);
        let found = changes.find(|&(at, new)| test(at, new) || test(at, self.before.words[at]));
        found.map(|(at, _)| at)
    }

    fn word_of_token(&self, hash: u32) -> Option<usize> {
        self.changed_word(|at, word| {
            matches!(self.spec().part_of(at), Some((Part::Tokens, _)))
                && word.cells().iter().any(|cell| cell >> 8 == hash)
        })
    }

    /// The word that names the memory, or else the first that gives marks.
    fn word_of_mark(&self, number: usize) -> Option<usize> {
        let cell = self.after.index.cell_of(number);
        let names = |word: Word| word.cells().into_iter().any(|member| Some(member) == cell);
        self.changed_word(|at, word| self.spec().part_of(at).is_none() && names(word))
            .or_else(|| self.changed_word(|at, _| self.spec().part_of(at).is_none()))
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

    fn check_word(&self, index: usize, word: Word) -> Check {
        match (self.spec().part_of(index), Region::locate(index)) {
            (Some((Part::Weights, place)), _) => require(
                (16 * place..)
                    .zip(halves(word))
                    .all(|(feature, weight)| self.spec().bounded_weight(feature, weight) == weight),
                "each weight must be within its bounds, with zeros after the last feature",
            ),
            (Some((Part::Floor, _)), _) => require(
                Floor::read(word).word() == word,
                "the floor is three values from 0 to 1024, and then zeros",
            ),
            (Some((Part::Direction, _)), _) => Ok(()),
            (Some((Part::Link, place)), _) => require(
                self.reach().link(place, LinkWeights::read(word)).word() == word,
                "a link's weights must stay within 4 of the starter's for each visible probe that has a labelled link, and its doubt may not change",
            ),
            (Some((Part::Cues, _)), _) => require(
                self.admits_cues(index),
                "a cue must have one cell, and may change only if four visible probes have it in their queries or their labelled memories; the kinds several, past and latest never change",
            ),
            _ if word == Word::ZERO => Ok(()),
            (Some((Part::Trees, _)), _) => {
                let tree =
                    Tree::read(self.spec(), word).ok_or("a tree may not ask about that feature")?;
                require(
                    self.reach().tree(tree) == tree,
                    "a leaf must stay within 8 for each visible probe that reaches it, and for each that meets or fails the tree's rarest split",
                )
            }
            (Some((Part::Keys, place)), _) => self.check_key(place, word),
            (Some((Part::Tokens, _)), _) => require(
                self.new_cells(index).all(|cell| self.admits_token_cell(cell)),
                "a new token cell must weigh at least 8, change its term's weight, and be that term's only cell",
            ),
            (Some((Part::Bridges, _)), _) => require(
                self.admits_bridge(word),
                "a bridge must be the only one from a telling term to another term, and weigh at most 8 for each visible probe past the first that bears it out",
            ),
            (None, (Region::Slots, slot, 0)) => require(
                self.admits_slot(slot),
                "a slot must keep or clear its id, and its raise and the count of raising slots must be within their bounds",
            ),
            (None, (Region::Slots, slot, 2..)) => require(
                self.new_cells(index).all(|cell| self.admits_member(slot, cell)),
                "a new member must name a memory whose marks change, once among the stale or the raising slots",
            ),
            _ => Err("it is no part of a ranker, and may only change to zero"),
        }
    }

    /// A cell that changes nothing would only use up room.
    fn admits_token_cell(&self, cell: u32) -> bool {
        let cells =
            || self.spec().words(Part::Tokens).flat_map(|index| self.after.words[index].cells());
        read_term_cell(cell).is_some_and(|(hash, weight)| {
            weight >= self.spec().bounds.min_token
                && self.reweighed.contains(&hash)
                && cells().filter(|&other| other != 0 && other >> 8 == hash).count() == 1
        })
    }

    fn admits_cues(&self, index: usize) -> bool {
        let [old, new] = [self.before, self.after].map(|bound| &bound.ranker.cues);
        let all = || self.spec().words(Part::Cues).flat_map(|at| self.after.words[at].cells());
        let is_sound = |cell: u32| {
            let (hash, kinds) = (cell >> 8, cell as u8);
            hash != 0
                && kinds != 0
                && kinds != old.of(hash)
                && all().filter(|other| other >> 8 == hash).count() == 1
        };
        let named =
            [self.before, self.after].into_iter().flat_map(|bound| bound.words[index].cells());
        let mut changed = named.map(|cell| cell >> 8).filter(|&hash| old.of(hash) != new.of(hash));
        // A cue that queries are read by could turn a harmful weight on for any kind of question.
        let of_queries = Cue::Several.bit() | Cue::Past.bit() | Cue::Latest.bit();
        let may_change = |hash| {
            (old.of(hash) ^ new.of(hash)) & of_queries == 0 && self.reach().bears_out_cue(hash)
        };
        self.new_cells(index).all(is_sound) && changed.all(may_change)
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

    fn check_mark(&self, number: usize) -> Check {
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
        require(
            dates_hold,
            "a memory's dates may only be cleared, and only if a visible probe wants it",
        )?;
        require(
            staleness_holds,
            "a memory is stale only if a visible temporal probe forbids it and none wants it, and current again only if one wants it",
        )?;
        require(
            new.raise <= old.raise || new.raise as usize <= RAISE_STEP * wanting,
            "a raise must be at most 256 for each visible probe that wants the memory",
        )
    }

    fn check_key(&self, place: usize, word: Word) -> Check {
        let key = KeyWord::read(word).filter(|key| key.word() == word).ok_or(
            "a key is a memory's cell, a weight above 0, and distinct hashes in ascending order",
        )?;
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
        require(
            is_taught,
            "a key needs a visible probe that wants its memory and has all its terms, which must be seven or carry most of that probe's mass",
        )?;
        require(
            !evicts || self.after.ranker.keys.iter().all(is_live),
            "a key may take the place of another only when no place is free",
        )
    }
}
