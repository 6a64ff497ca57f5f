//! What a state says about a corpus: its sound entries decoded, and its unsound ones listed.

use super::cells::{BRIDGES, Bridge, ONE, SETTINGS, SLOT_WEIGHTS, Settings};
use crate::Library;
use crate::cells::read_term_cell;
use slotwise_state::{
    Checksum, CodebookEntry, Entry, Key, MemorySlot, Region, Relation, TemporalEntry, Word, Words,
};
use std::cmp::Reverse;
use std::collections::BTreeSet;

const LAST_OBJECT_TYPE: u16 = 4;

/// A slot's claim on one memory.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mark {
    pub number: usize,
    pub slot: usize,
    /// The payload cell that names it; 0 for the slot's own memory.
    pub cell: usize,
    pub revoked: bool,
    pub stale: bool,
    pub expiry: u64,
    /// In 256ths.
    pub weight: i32,
}

/// Epochs in which a memory was current. An `until` of 0 is open.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub number: usize,
    pub from: u64,
    pub until: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KeyCells {
    pub number: usize,
    /// Term hashes with their weights.
    pub cells: Vec<(u32, i8)>,
}

/// A relation between the own memories of two slots.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Link {
    pub source: usize,
    pub target: usize,
    pub kind: u16,
    pub weight: u16,
}

/// An entry, or one member of a slot, that the reader skips.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Unsound {
    pub region: Region,
    pub entry: usize,
    /// A member's payload cell; otherwise 0.
    pub cell: usize,
    pub cause: &'static str,
}

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Effects {
    /// Sorted by number; one for each memory at most.
    pub marks: Vec<Mark>,
    /// Sorted numbers.
    pub revoked: Vec<usize>,
    pub spans: Vec<Span>,
    pub keys: Vec<KeyCells>,
    pub links: Vec<Link>,
    /// Sorted by hash; one for each hash at most.
    pub tokens: Vec<(u32, u8)>,
    pub bridges: Vec<Bridge>,
    pub settings: Settings,
    pub unsound: Vec<Unsound>,
}

type Soundness = Result<(), &'static str>;

fn require(holds: bool, cause: &'static str) -> Soundness {
    if holds { Ok(()) } else { Err(cause) }
}

impl Effects {
    pub fn new(library: &Library, words: &Words) -> Self {
        let mut effects = Self::default();
        effects.read_all(words, |effects, slot, entry| effects.read_slot(library, slot, entry));
        effects.settle_claims();
        let mut owners = [None; MemorySlot::COUNT];
        for m in effects.marks.iter().filter(|m| m.cell == 0) {
            owners[m.slot] = Some(m.number);
        }
        let owner = |slot: u16| {
            owners.get(usize::from(slot)).copied().flatten().ok_or("points at an empty slot")
        };

        effects.read_all(words, |effects, _, key| effects.read_key(library, key));
        effects.read_all(words, |effects, _, relation: Relation| {
            let source = owner(relation.source)?;
            let target = owner(relation.target)?;
            effects.add_link(
                library,
                Link { source, target, kind: relation.relation_type, weight: relation.weight },
            )
        });
        effects.read_all(words, |effects, _, entry: TemporalEntry| {
            if entry.revoked && usize::from(entry.slot) < MemorySlot::COUNT {
                effects
                    .revoked
                    .extend(library.by_memory_id(words.entry::<MemorySlot>(entry.slot.into()).id));
            }
            let span = Span {
                number: owner(entry.slot)?,
                from: entry.valid_from,
                until: entry.valid_until,
            };
            require(span.until == 0 || span.from <= span.until, "ends before it starts")?;
            effects.spans.push(span);
            Ok(())
        });
        let mut has_settings = false;
        effects
            .read_all(words, |effects, _, entry| effects.read_codebook(entry, &mut has_settings));

        effects.revoked.sort_unstable();
        effects.revoked.dedup();
        effects.tokens.sort_by_key(|token| token.0);
        effects.tokens.dedup_by_key(|token| token.0);
        effects
    }

    pub fn mark(&self, number: usize) -> Option<&Mark> {
        self.marks.binary_search_by_key(&number, |mark| mark.number).ok().map(|at| &self.marks[at])
    }

    /// The memories that no ordinary query returns: stale, out of force or revoked.
    pub fn retired(&self, library: &Library) -> BTreeSet<usize> {
        let now = library.newest_epoch();
        let stale = self.marks.iter().filter(|mark| mark.stale || !self.in_force(mark, now));
        stale.map(|mark| mark.number).chain(self.revoked.iter().copied()).collect()
    }

    /// The memories that are current only because the slot that retires them is unsound.
    pub fn lapsed(&self, library: &Library, words: &Words) -> BTreeSet<usize> {
        let unsound = self.unsound.iter().filter(|f| (f.region, f.cell) == (Region::Slots, 0));
        let slots = unsound.map(|fault| words.entry::<MemorySlot>(fault.entry));
        let mut named = BTreeSet::new();
        for slot in
            slots.filter(|s| s.stale || (1..library.newest_epoch()).contains(&s.expiry_epoch))
        {
            let members = slot.payload.iter().flat_map(Word::cells).skip(1).filter(|&c| c != 0);
            named.extend(members.filter_map(|cell| library.by_member_cell(cell)));
            named.extend(library.by_memory_id(slot.id));
        }
        &named - &self.retired(library)
    }

    fn read_all<E: Entry>(
        &mut self,
        words: &Words,
        mut read: impl FnMut(&mut Self, usize, E) -> Soundness,
    ) {
        for (entry, raw) in words.as_slice()[E::REGION.words()].chunks(E::WORDS).enumerate() {
            if raw.iter().any(|word| *word != Word::ZERO)
                && let Err(cause) = read(self, entry, E::read(raw))
            {
                self.unsound.push(Unsound { region: E::REGION, entry, cell: 0, cause });
            }
        }
    }

    fn read_slot(&mut self, library: &Library, slot: usize, entry: MemorySlot) -> Soundness {
        let revoked = entry.revokes();
        let cells = entry.payload.map(|word| word.cells());
        let cells = cells.as_flattened();
        let own = library.by_memory_id(entry.id);
        let members = (1..cells.len()).filter(|&cell| cells[cell] != 0);
        let members = members.map(|cell| (cell, library.by_member_cell(cells[cell])));
        if revoked {
            self.revoked.extend(members.clone().filter_map(|member| member.1).chain(own));
        }
        let number = own.ok_or("names no memory")?;
        let memory = library.memory(number);
        require(entry.checksum == Checksum::of(memory.text()), "has a wrong checksum")?;
        require(entry.corpus_epoch == memory.epoch(), "has a wrong epoch")?;
        require(revoked || entry.object_type <= LAST_OBJECT_TYPE, "has an unknown object type")?;
        require(SLOT_WEIGHTS.contains(&cells[0].cast_signed()), "has a weight out of range")?;
        let weight = ONE + cells[0].cast_signed();
        let mark = Mark {
            number,
            slot,
            cell: 0,
            revoked,
            stale: entry.stale,
            expiry: entry.expiry_epoch,
            weight,
        };
        let claims = entry.valid || entry.stale || revoked;
        for (cell, number) in [(0, own)].into_iter().chain(members) {
            match number {
                Some(number) => self.marks.extend(claims.then_some(Mark { number, cell, ..mark })),
                None => self.member_fault(slot, cell, "names no memory"),
            }
        }
        Ok(())
    }

    fn member_fault(&mut self, entry: usize, cell: usize, cause: &'static str) {
        self.unsound.push(Unsound { region: Region::Slots, entry, cell, cause });
    }

    /// Of several claims on a memory, revoked beats stale beats valid, then own beats member.
    fn settle_claims(&mut self) {
        let mut claims = std::mem::take(&mut self.marks);
        claims.sort_unstable_by_key(|m| {
            (m.number, Reverse((m.revoked, m.stale)), m.cell != 0, m.slot, m.cell)
        });
        for claim in claims {
            if self.marks.last().is_some_and(|kept| kept.number == claim.number) {
                self.member_fault(
                    claim.slot,
                    claim.cell,
                    "claims a memory that is already claimed",
                );
            } else {
                self.marks.push(claim);
            }
        }
    }

    fn read_key(&mut self, library: &Library, key: Key) -> Soundness {
        let number = library.by_key_id(key.id).ok_or("names no memory")?;
        require(key.key_type <= Key::DENSE, "has an unknown type")?;
        let cells = key.vector.iter().flat_map(Word::cells).filter_map(read_term_cell);
        let cells: Vec<_> = cells.map(|(hash, weight)| (hash, weight.cast_signed())).collect();
        if key.active && !cells.is_empty() {
            self.keys.push(KeyCells { number, cells });
        }
        Ok(())
    }

    fn add_link(&mut self, library: &Library, link: Link) -> Soundness {
        let source = library.memory(link.source);
        let target = library.memory(link.target);
        require(
            (Relation::RELATES_TO..=Relation::ROUTES_TO).contains(&link.kind),
            "has an unknown type",
        )?;
        require(i32::from(link.weight) <= ONE, "has a weight out of range")?;
        require(link.source != link.target, "links a slot to itself")?;
        require(source.scope() == target.scope(), "crosses scopes")?;
        let outranked =
            link.kind == Relation::SUPERSEDES && source.authority() < target.authority();
        require(!outranked, "supersedes a memory of higher authority")?;
        self.links.push(link);
        Ok(())
    }

    fn read_codebook(&mut self, entry: CodebookEntry, has_settings: &mut bool) -> Soundness {
        let cells = entry.data.cells();
        match (entry.entry_type, entry.code) {
            (CodebookEntry::TOKEN, _) => {
                self.tokens
                    .extend(cells.into_iter().filter_map(read_term_cell).filter(|_| entry.active));
            }
            (CodebookEntry::OPERATOR, BRIDGES) => {
                let pairs = cells.as_chunks().0.iter().copied();
                self.bridges.extend(pairs.filter_map(Bridge::read).filter(|_| entry.active));
            }
            (CodebookEntry::OPERATOR, SETTINGS) => {
                let settings = Settings::read(entry.data).ok_or("has a setting out of range")?;
                if entry.active {
                    require(!std::mem::replace(has_settings, true), "repeats the settings")?;
                    self.settings = settings;
                }
            }
            _ => return Err("has an unknown code"),
        }
        Ok(())
    }

    /// Whether a memory's expiry and temporal entries leave it current at this epoch.
    pub(crate) fn in_force(&self, mark: &Mark, epoch: u64) -> bool {
        let open_at = |end: u64| end == 0 || epoch <= end;
        let mut spans = self
            .spans
            .iter()
            .filter(|span| mark.cell == 0 && span.number == mark.number)
            .peekable();
        open_at(mark.expiry)
            && (spans.peek().is_none()
                || spans.any(|span| span.from <= epoch && open_at(span.until)))
    }
}
