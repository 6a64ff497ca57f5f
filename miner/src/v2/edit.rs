//! What to write, without saying where, so that it can be written into any live state.

use slotwise_reader::cells::term_cell;
use slotwise_reader::v2::layout::{Bridge, KeyWord, Part, TOKEN_ONE, Tree, from_halves, halves};
use slotwise_reader::v2::{BoundRanker, LinkWeights, Marks, RankIndex};
use slotwise_state::{Entry, MemoryId, MemorySlot, TemporalEntry, Word, Words};
use slotwise_validator::v2::{Reach, is_raising};

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Edit {
    Word(usize, Word),
    Tree(Tree),
    Token(u32, u8),
    /// The hash of a term or a pair, and the kinds that it has.
    Cue(u32, u8),
    Stale(usize),
    /// Makes a memory current again.
    Lift(usize),
    /// In 256ths of a point.
    Raise(usize, u32),
    Key(KeyWord),
    /// A key in the place of a weaker one, which is the second.
    KeyInstead(KeyWord, KeyWord),
    Bridge(Bridge),
}

/// What one kind of move wants to write.
#[derive(Debug, Clone, Default)]
pub(super) struct Batch {
    pub(super) edits: Vec<Edit>,
    /// True, but with no gain to show: they need a place in a patch that gains.
    pub(super) unpaid_marks: Vec<Edit>,
}

impl From<Vec<Edit>> for Batch {
    fn from(edits: Vec<Edit>) -> Self {
        Self { edits, unpaid_marks: Vec::new() }
    }
}

impl Batch {
    pub(super) fn all(&self) -> impl Iterator<Item = &Edit> {
        self.edits.iter().chain(&self.unpaid_marks)
    }
}

fn set_cell(words: &mut Words, (index, place): (usize, usize), cell: u32) {
    let mut cells = words[index].cells();
    cells[place] = cell;
    words[index] = Word::from_cells(cells);
}

/// The word and the place in it of the first cell that passes the test.
fn find_cell(
    words: &Words,
    mut indices: impl Iterator<Item = usize>,
    test: impl Fn(u32) -> bool,
) -> Option<(usize, usize)> {
    indices.find_map(|index| Some((index, words[index].cells().into_iter().position(&test)?)))
}

/// Writes a term's cell among these words, or with no value clears it.
fn set_term(
    words: &mut Words,
    indices: impl Iterator<Item = usize> + Clone,
    hash: u32,
    value: Option<u8>,
) -> Option<()> {
    let own = find_cell(words, indices.clone(), |cell| cell >> 8 == hash);
    let at = own.or_else(|| find_cell(words, indices, |cell| cell == 0))?;
    set_cell(words, at, value.map_or(0, |value| term_cell(hash, value)));
    Some(())
}

fn payload(slot: usize) -> std::ops::Range<usize> {
    MemorySlot::first_word(slot) + 2..MemorySlot::first_word(slot) + MemorySlot::WORDS
}

/// The slots whose members get a mark or a raise and nothing else.
fn plain_slots(words: &Words) -> Vec<(usize, MemorySlot)> {
    let dated = words.entries::<TemporalEntry>().filter(|entry| *entry != TemporalEntry::default());
    let dated = Vec::from_iter(dated.map(|entry| usize::from(entry.slot)));
    let slots = words.entries::<MemorySlot>().enumerate();
    slots
        .filter(|(place, slot)| !slot.revokes() && slot.expiry_epoch == 0 && !dated.contains(place))
        .collect()
}

/// Puts a memory in a slot with the flags and the raise of `kind`.
fn join(bound: &BoundRanker, words: &mut Words, number: usize, kind: MemorySlot) -> Option<()> {
    let index = &bound.index;
    let cell = index.cell_of(number)?;
    let slots = plain_slots(words);
    let is_free = |cell: u32| index.by_cell(cell).is_none();
    let alike = slots.iter().filter(|(_, slot)| {
        slot.stale == kind.stale && (kind.stale || (slot.valid && slot.domain == kind.domain))
    });
    let free = find_cell(words, alike.flat_map(|slot| payload(slot.0)), is_free).or_else(|| {
        let has_room = kind.stale
            || words.entries().filter(is_raising).count() < bound.spec().bounds.max_raising_slots;
        let (place, spare) = slots
            .iter()
            .find(|(_, slot)| has_room && Marks::named(index, slot).next().is_none())?;
        let MemorySlot { checksum, corpus_epoch, payload: cells, .. } = *spare;
        words.set_entry(*place, &MemorySlot { checksum, corpus_epoch, payload: cells, ..kind });
        find_cell(words, payload(*place), is_free)
    })?;
    set_cell(words, free, cell);
    Some(())
}

/// Takes a memory out of the slots that pass the test.
pub(super) fn leave(
    index: &RankIndex,
    words: &mut Words,
    number: usize,
    test: impl Fn(&MemorySlot) -> bool,
) {
    for place in 0..MemorySlot::COUNT {
        let slot = words.entry::<MemorySlot>(place);
        if slot.revokes() || !test(&slot) {
            continue;
        }
        if index.by_memory_id(slot.id) == Some(number) {
            words.set_entry(
                place,
                &MemorySlot { id: MemoryId::default(), object_type: 0, domain: 0, ..slot },
            );
        }
        while let Some(at) =
            find_cell(words, payload(place), |cell| index.by_cell(cell) == Some(number))
        {
            set_cell(words, at, 0);
        }
    }
}

fn stands_in(
    index: &RankIndex,
    words: &Words,
    number: usize,
    test: impl Fn(&MemorySlot) -> bool,
) -> bool {
    let cell = index.cell_of(number);
    words.entries::<MemorySlot>().filter(test).any(|slot| {
        index.by_memory_id(slot.id) == Some(number)
            || slot.payload.iter().flat_map(Word::cells).any(|member| Some(member) == cell)
    })
}

impl Edit {
    /// Brings its values within what the visible probes bear out.
    pub(super) fn temper(&mut self, reach: Reach) {
        match self {
            Self::Tree(tree) => *tree = reach.tree(*tree),
            Self::Token(hash, weight) => *weight = reach.token(*hash, *weight),
            Self::Bridge(bridge) => *bridge = reach.bridge(*bridge),
            Self::Word(at, word) => {
                match (reach.bound.spec().part_of(*at), Tree::read(reach.bound.spec(), *word)) {
                    (Some((Part::Trees, _)), Some(tree)) => *word = reach.tree(tree).word(),
                    (Some((Part::Link, place)), _) => {
                        *word = reach.link(place, LinkWeights::read(*word)).word()
                    }
                    (Some((Part::Weights, place)), _) => {
                        let mut weights = reach.bound.ranker.weights;
                        for (weight, new) in weights[16 * place..].iter_mut().zip(halves(*word)) {
                            *weight = new;
                        }
                        *word = from_halves(&reach.weights(weights)[16 * place..]);
                    }
                    _ => {}
                }
            }
            Self::Stale(_)
            | Self::Lift(_)
            | Self::Raise(..)
            | Self::Cue(..)
            | Self::Key(_)
            | Self::KeyInstead(..) => {}
        }
    }

    /// `None` if there is no room, and then the words are as they were. Writing what the words
    /// already say changes nothing. `bound` gives the memories and the rules.
    pub(super) fn write(&self, bound: &BoundRanker, words: &mut Words) -> Option<()> {
        let (index, spec) = (&bound.index, bound.spec());
        match *self {
            Self::Word(at, word) => words[at] = word,
            Self::Tree(tree) => {
                let holding = |word: Word| spec.words(Part::Trees).find(|&at| words[at] == word);
                let at = holding(tree.word()).or_else(|| holding(Word::ZERO))?;
                words[at] = tree.word();
            }
            Self::Token(hash, weight) => set_term(
                words,
                spec.words(Part::Tokens),
                hash,
                (weight != TOKEN_ONE).then_some(weight),
            )?,
            Self::Cue(hash, kinds) => {
                set_term(words, spec.words(Part::Cues), hash, (kinds != 0).then_some(kinds))?
            }
            Self::KeyInstead(ref key, ref weaker) => {
                let holding =
                    |key: &KeyWord| spec.words(Part::Keys).find(|&at| words[at] == key.word());
                let at = holding(key).or_else(|| holding(weaker))?;
                words[at] = key.word();
            }
            Self::Stale(number) if stands_in(index, words, number, |slot| slot.stale) => {}
            Self::Stale(number) => {
                join(bound, words, number, MemorySlot { stale: true, ..MemorySlot::default() })?
            }
            Self::Lift(number) => leave(index, words, number, |slot| !is_raising(slot)),
            Self::Raise(number, domain) => {
                if !stands_in(index, words, number, |slot| {
                    is_raising(slot) && slot.domain >= domain
                }) {
                    join(
                        bound,
                        words,
                        number,
                        MemorySlot { valid: true, domain, ..MemorySlot::default() },
                    )?;
                    leave(index, words, number, |slot| is_raising(slot) && slot.domain < domain);
                }
            }
            Self::Bridge(bridge) => {
                let holding = |ends| {
                    spec.words(Part::Bridges)
                        .find(|&at| Bridge::read(words[at]).map(Bridge::ends) == ends)
                };
                let at = holding(Some(bridge.ends())).or_else(|| holding(None))?;
                words[at] = if bridge.weight > 0 { bridge.word() } else { Word::ZERO };
            }
            Self::Key(ref key) => {
                let keys = || spec.words(Part::Keys).map(|at| (at, KeyWord::read(words[at])));
                let same =
                    keys().find(|(_, old)| old.as_ref().is_some_and(|old| old.terms == key.terms));
                let is_dead = |old: &Option<KeyWord>| {
                    old.as_ref().is_none_or(|old| index.by_cell(old.cell).is_none())
                };
                let (at, _) = same.or_else(|| keys().find(|(_, old)| is_dead(old)))?;
                words[at] = key.word();
            }
        }
        Some(())
    }
}
