//! A state laid out for reading, with its ids resolved to records.

use crate::cli::text::{excerpt, facts, heading, number, short, table};
use serde_json::{Value, json};
use slotwise::layers::state::{
    CodebookEntry, Entry, Header, Key, MemorySlot, Region, Relation, State, TemporalEntry, Word,
};
use slotwise::{Listing, Memory};
use std::fmt::Write;

const MAP_WIDTH: usize = 64;
const TEXT_WIDTH: usize = 60;

fn named(code: u16, names: &[&str]) -> String {
    let name = usize::from(code).checked_sub(1).and_then(|place| names.get(place));
    name.map_or_else(|| format!("type {code}"), |name| (*name).to_owned())
}

fn flags<const N: usize>(flags: [(bool, &str); N]) -> String {
    Vec::from_iter(flags.iter().filter(|flag| flag.0).map(|flag| flag.1)).join(" ")
}

fn id_and_text(memory: Option<&Memory>, id: impl ToString) -> [String; 2] {
    memory.map_or_else(
        || [short(id), String::new()],
        |memory| [excerpt(memory.id(), 32), excerpt(memory.text(), TEXT_WIDTH)],
    )
}

pub(super) fn to_text(listing: &Listing) -> String {
    let page = Page { state: listing.state, slots: &listing.slots, keys: &listing.keys };
    let tables = match &listing.ranker {
        Some(ranker) => super::ranker_show::to_text(ranker) + &page.temporal_table(),
        None => page.slot_table() + &page.other_tables(),
    };
    page.head() + &tables
}

struct Page<'a> {
    state: &'a State,
    slots: &'a [Option<&'a Memory>],
    keys: &'a [Option<&'a Memory>],
}

impl Page<'_> {
    fn head(&self) -> String {
        let header: Header = self.state.words().entry(0);
        let mut rows = vec![("root", self.state.root().to_string())];
        let fields = json!(header);
        let unset = json!(Header::default());
        for (name, value) in fields.as_object().into_iter().flatten().filter(|f| unset[f.0] != *f.1)
        {
            rows.push(match (&**name, value) {
                ("magic", _) => (name, format!("{:#06X}", header.magic)),
                (_, Value::String(hash)) => (name, hash.clone()),
                _ => (name, value.to_string()),
            });
        }
        let stray = Vec::from_iter(self.state.words().reserved_violations().map(|i| i.to_string()));
        rows.extend((!stray.is_empty()).then(|| ("reserved bits set in", stray.join(" "))));
        facts(rows) + &self.map()
    }

    fn map(&self) -> String {
        let mut text = heading("Words (█ filled, · zero)");
        for region in Region::ALL {
            let words = &self.state.words().as_slice()[region.words()];
            let filled = words.iter().filter(|word| **word != Word::ZERO).count();
            let mut label = format!("{:<13}{filled:>3}/{}", region.name(), words.len());
            for line in words.chunks(MAP_WIDTH) {
                let cells = line.iter().map(|word| if *word == Word::ZERO { '·' } else { '█' });
                _ = writeln!(
                    text,
                    "{:<21} {}",
                    std::mem::take(&mut label),
                    String::from_iter(cells)
                );
            }
        }
        text
    }

    fn section<E: Entry + Default + PartialEq, const N: usize>(
        &self,
        title: &str,
        headers: [&str; N],
        row: impl Fn(usize, E) -> [String; N],
    ) -> String {
        let entries = self.state.words().entries::<E>().enumerate();
        let rows: Vec<_> =
            entries.filter(|e| e.1 != E::default()).map(|(n, e)| row(n, e)).collect();
        if rows.is_empty() {
            return String::new();
        }
        heading(&format!("{title} ({} of {})", rows.len(), E::COUNT)) + &table(headers, rows)
    }

    fn slot_table(&self) -> String {
        let headers = [">slot", "marks", ">epoch", ">members", "record", "text"];
        self.section("Memory slots", headers, |place, slot: MemorySlot| {
            let expiry = format!("expires {}", slot.expiry_epoch);
            let marks = flags([
                (slot.valid, "valid"),
                (slot.stale, "stale"),
                (slot.revoked, "revoked"),
                (slot.object_type == MemorySlot::TOMBSTONE, "tombstone"),
                (slot.expiry_epoch != 0, &expiry),
            ]);
            let members = slot.payload.iter().flat_map(Word::cells).skip(1).filter(|&c| c != 0);
            let [id, text] = id_and_text(self.slots[place], slot.id);
            [number(place), marks, slot.corpus_epoch.to_string(), number(members.count()), id, text]
        })
    }

    fn slot(&self, number: u16) -> String {
        match self.slots.get(usize::from(number)) {
            Some(Some(memory)) => format!("{number} ({})", excerpt(memory.id(), 32)),
            _ if number == Relation::UNSET => "unset".to_owned(),
            _ => number.to_string(),
        }
    }

    fn temporal_table(&self) -> String {
        let headers = [">entry", "slot", ">from", ">until", "marks"];
        self.section("Temporal entries", headers, |place, span: TemporalEntry| {
            let until =
                if span.valid_until == 0 { "open".into() } else { span.valid_until.to_string() };
            let marks = flags([(span.revoked, &format!("revoked at {}", span.revoked_at))]);
            [number(place), self.slot(span.slot), span.valid_from.to_string(), until, marks]
        })
    }

    fn other_tables(&self) -> String {
        let headers = [">key", "type", "marks", "record", "text"];
        let keys = self.section("Keys", headers, |place, key: Key| {
            let [id, text] = id_and_text(self.keys[place], key.id);
            let kind = named(key.key_type, &["binary", "dense"]);
            [number(place), kind, flags([(key.active, "active")]), id, text]
        });
        let headers = [">relation", "from slot", "type", "to slot", ">weight"];
        let relations = self.section("Relations", headers, |place, link: Relation| {
            let kind = named(link.relation_type, &["relates to", "supersedes", "routes to"]);
            [
                number(place),
                self.slot(link.source),
                kind,
                self.slot(link.target),
                format!("{}/256", link.weight),
            ]
        });
        let headers = [">entry", "type", ">code", "marks", "data"];
        let codebook = self.section("Codebook", headers, |place, entry: CodebookEntry| {
            let kind = named(entry.entry_type, &["operator", "token"]);
            let marks = flags([(entry.active, "active")]);
            [number(place), kind, entry.code.to_string(), marks, entry.data.to_string()]
        });
        [keys, relations, self.temporal_table(), codebook].concat()
    }
}
