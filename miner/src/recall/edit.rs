//! One thing to say in a state, and where it goes.

use slotwise_reader::Library;
use slotwise_reader::cells::{read_term_cell, term_cell};
use slotwise_reader::v1::{BRIDGES, BoundState, Bridge, Link, SETTINGS, Settings, Span};
use slotwise_state::{CodebookEntry, Entry, Key, KeyId, Relation, TemporalEntry, Word, Words};

/// How a slot treats its memories.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Treatment {
    Stale,
    /// Added to a weight of 256.
    Weight(i32),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Edit {
    /// Everything but the floor.
    Settings(Settings),
    Floor(i32),
    Token(u32, u8),
    Bridge(Bridge),
    /// With `own`, the memory gets a slot rather than a cell, so that relations can name it.
    Mark {
        number: usize,
        treatment: Treatment,
        own: bool,
    },
    Unmark(usize),
    Key {
        number: usize,
        cells: Vec<(u32, i8)>,
    },
    Link(Link),
    Span(Span),
}

impl Edit {
    pub(super) fn is_stale_mark(&self) -> bool {
        matches!(self, Self::Mark { treatment: Treatment::Stale, .. })
    }
}

/// Edits of one kind, most valuable first.
#[derive(Debug, Clone, Default)]
pub(super) struct Batch {
    pub(super) edits: Vec<Edit>,
    /// True or useful, but gaining nothing on the probes: they go in beside edits that gain.
    pub(super) riders: Vec<Edit>,
}

impl Batch {
    pub(super) fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.riders.is_empty()
    }
}

impl From<Vec<Edit>> for Batch {
    fn from(edits: Vec<Edit>) -> Self {
        Self { edits, riders: Vec::new() }
    }
}

/// A state being written.
pub(super) struct Draft<'a> {
    pub(super) words: Words,
    /// The state that it started from, and its meaning.
    base: &'a Words,
    pub(super) view: &'a BoundState,
}

impl<'a> Draft<'a> {
    pub(super) fn new(base: &'a Words, view: &'a BoundState) -> Self {
        Self { words: base.clone(), base, view }
    }

    pub(super) fn library(&self) -> &'a Library {
        self.view.library()
    }

    /// Writes an edit, unless there is no room, in which case the draft may be half changed.
    /// Writing one that is already there changes nothing.
    pub(super) fn write(&mut self, edit: &Edit) -> Option<()> {
        match *edit {
            Edit::Settings(new) => self.settings(|old| Settings { floor: old.floor, ..new }),
            Edit::Floor(floor) => self.settings(|old| Settings { floor, ..old }),
            Edit::Token(hash, weight) => {
                self.cells(CodebookEntry::TOKEN, 0, [term_cell(hash, weight)])
            }
            Edit::Bridge(bridge) => self.cells(CodebookEntry::OPERATOR, BRIDGES, bridge.cells()),
            Edit::Mark { number, treatment, own } => self.mark(number, treatment, own),
            Edit::Unmark(number) => self.unmark(number),
            Edit::Key { number, ref cells } => self.key(number, cells),
            Edit::Link(link) => self.link(link),
            Edit::Span(span) => self.span(span),
        }
    }

    /// Writes an edit only if the draft then differs from its base in at most `limit` words.
    pub(super) fn try_write(&mut self, edit: &Edit, limit: usize) -> bool {
        let before = self.words.clone();
        let fits = self.write(edit).is_some()
            && (limit == usize::MAX || self.base.changes_to(&self.words).count() <= limit);
        if !fits {
            self.words = before;
        }
        fits
    }

    pub(super) fn writes(&self) -> Vec<(usize, Word)> {
        self.base.changes_to(&self.words).collect()
    }

    /// Whether the entry was unsound at the start and has not been written since.
    pub(super) fn is_unsound<E: Entry>(&self, number: usize) -> bool {
        let mut faults = self.view.effects().unsound.iter();
        faults.any(|fault| (fault.region, fault.entry, fault.cell) == (E::REGION, number, 0))
            && (E::first_word(number)..E::first_word(number + 1))
                .all(|i| self.words[i] == self.base[i])
    }

    /// The entries that are sound, as far as is known.
    pub(super) fn sound<E: Entry>(&self) -> impl Iterator<Item = (usize, E)> {
        self.words.entries().enumerate().filter(|(number, _)| !self.is_unsound::<E>(*number))
    }

    /// An entry to write over: an empty one, or else one that is unsound or `idle`, unless `kept`.
    pub(super) fn vacancy<E: Entry + Default + PartialEq>(
        &self,
        idle: impl Fn(usize, &E) -> bool,
        kept: impl Fn(usize, &E) -> bool,
    ) -> Option<usize> {
        let open = || self.words.entries::<E>().enumerate().filter(|(n, entry)| !kept(*n, entry));
        let empty = open().find(|(_, entry)| *entry == E::default());
        empty
            .or_else(|| open().find(|(n, e)| self.is_unsound::<E>(*n) || idle(*n, e)))
            .map(|found| found.0)
    }

    fn codebook(&self, entry_type: u16, code: u16) -> impl Iterator<Item = (usize, CodebookEntry)> {
        let sound = self.sound::<CodebookEntry>();
        sound.filter(move |(_, e)| {
            e.active && e.entry_type == entry_type && (code == 0 || e.code == code)
        })
    }

    fn open_codebook(&self, entry_type: u16, code: u16) -> Option<(usize, CodebookEntry)> {
        let number = self.vacancy(|_, entry: &CodebookEntry| !entry.active, |_, _| false)?;
        Some((number, CodebookEntry { code, entry_type, active: true, data: Word::ZERO }))
    }

    fn settings(&mut self, change: impl Fn(Settings) -> Settings) -> Option<()> {
        let present = self.codebook(CodebookEntry::OPERATOR, SETTINGS).next();
        let (number, entry) =
            present.or_else(|| self.open_codebook(CodebookEntry::OPERATOR, SETTINGS))?;
        let data = change(Settings::read(entry.data)?).word();
        self.words.set_entry(number, &CodebookEntry { data, ..entry });
        Some(())
    }

    /// Writes a token or a bridge over the one with the same terms, or else in the first gap.
    fn cells<const N: usize>(&mut self, entry_type: u16, code: u16, new: [u32; N]) -> Option<()> {
        let hashes = |cells: [u32; N]| cells.map(|cell| read_term_cell(cell).map(|cell| cell.0));
        let find = |wanted: [Option<u32>; N]| {
            self.codebook(entry_type, code).find_map(|(number, entry)| {
                let at = entry
                    .data
                    .cells()
                    .as_chunks()
                    .0
                    .iter()
                    .position(|&old| hashes(old) == wanted)?;
                Some(((number, entry), at))
            })
        };
        let found = find(hashes(new)).or_else(|| find([None; N]));
        let ((number, entry), at) =
            found.or_else(|| Some((self.open_codebook(entry_type, code)?, 0)))?;
        let mut cells = entry.data.cells();
        cells[at * N..][..N].copy_from_slice(&new);
        self.words.set_entry(number, &CodebookEntry { data: Word::from_cells(cells), ..entry });
        Some(())
    }

    fn key(&mut self, number: usize, new: &[(u32, i8)]) -> Option<()> {
        let id = KeyId::of(self.library().in_place().id(number));
        let present = self.sound::<Key>().find(|(_, key)| key.active && key.id == id);
        let (place, key) = present.or_else(|| {
            let idle = |_, key: &Key| !key.active || key.vector == [Word::ZERO; 7];
            let key =
                Key { id, key_type: Key::DENSE, dimension: 56, active: true, ..Key::default() };
            Some((self.vacancy(idle, |_, _| false)?, key))
        })?;
        let mut vector = key.vector.map(|word| word.cells());
        for &(hash, weight) in new {
            let cells = vector.as_flattened_mut();
            let same = cells.iter().position(|&cell| cell >> 8 == hash);
            let at = same.or_else(|| cells.iter().position(|&cell| cell == 0))?;
            cells[at] = term_cell(hash, weight.cast_unsigned());
        }
        self.words.set_entry(place, &Key { vector: vector.map(Word::from_cells), ..key });
        Some(())
    }

    fn link(&mut self, link: Link) -> Option<()> {
        let retired = link.kind == Relation::SUPERSEDES;
        let target = self.own_slot(link.target, retired.then_some(Treatment::Stale))?;
        let source = self.own_slot(link.source, None)?;
        let relation = Relation { source, target, relation_type: link.kind, weight: link.weight };
        if self.words.entries::<Relation>().all(|old| old != relation) {
            let place = self.vacancy(|_, old: &Relation| old.weight <= 1, |_, _| false)?;
            self.words.set_entry(place, &relation);
        }
        Some(())
    }

    fn span(&mut self, span: Span) -> Option<()> {
        let slot = self.own_slot(span.number, Some(Treatment::Stale))?;
        if self
            .sound::<TemporalEntry>()
            .all(|(_, old)| old.slot != slot || old == TemporalEntry::default())
        {
            let place = self.vacancy(|_, _| false, |_, old: &TemporalEntry| old.revoked)?;
            let entry = TemporalEntry {
                slot,
                valid_from: span.from,
                valid_until: span.until,
                ..Default::default()
            };
            self.words.set_entry(place, &entry);
        }
        Some(())
    }
}
