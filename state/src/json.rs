//! A state as JSON, with every region decoded. It packs back to the same bytes.

use crate::layout::reserved_bits;
use crate::{
    CodebookEntry, Entry, Header, Key, MemorySlot, Relation, State, StateError, StateRoot,
    TemporalEntry, WORD_COUNT, Word, Words,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StateJson {
    root: Option<StateRoot>,
    header: Header,
    slots: Vec<Value>,
    keys: Vec<Value>,
    relations: Vec<Value>,
    temporal: Vec<Value>,
    codebook: Vec<Value>,
    #[serde(default)]
    reserved_bits: BTreeMap<usize, Word>,
    /// A listing says in words what the regions hold.
    #[serde(default, rename = "ranker")]
    _ranker: serde::de::IgnoredAny,
}

fn filled<E: Entry + Default + PartialEq + Serialize>(words: &Words) -> Vec<Value> {
    let entries = words.entries::<E>().enumerate().filter(|(_, entry)| *entry != E::default());
    entries
        .map(|(index, entry)| {
            let mut value = json!(entry);
            value["index"] = index.into();
            value
        })
        .collect()
}

fn fill<E: Entry + DeserializeOwned>(words: &mut Words, entries: Vec<Value>) -> Result<(), String> {
    let region = E::REGION.name();
    let mut seen = BTreeSet::new();
    for mut value in entries {
        let index = value.as_object_mut().and_then(|fields| {
            // `record` is what a viewer resolved the id to; it is not part of the state.
            fields.remove("record");
            usize::try_from(fields.remove("index")?.as_u64()?).ok()
        });
        let index = index.filter(|&index| index < E::COUNT && seen.insert(index));
        let index = index
            .ok_or_else(|| format!("{region}: each needs its own `index` below {}", E::COUNT))?;
        let entry = E::deserialize(value).map_err(|error| format!("{region} {index}: {error}"))?;
        words.set_entry(index, &entry);
    }
    Ok(())
}

impl StateJson {
    fn into_words(self) -> Result<Words, String> {
        let mut words = Words::zero();
        words.set_entry(0, &self.header);
        fill::<MemorySlot>(&mut words, self.slots)?;
        fill::<Key>(&mut words, self.keys)?;
        fill::<Relation>(&mut words, self.relations)?;
        fill::<TemporalEntry>(&mut words, self.temporal.clone())?;
        if self.temporal.iter().any(|entry| entry["spare_flags"].as_u64() > Some(0x7FFF)) {
            return Err("temporal: `spare_flags` has 15 bits".into());
        }
        fill::<CodebookEntry>(&mut words, self.codebook)?;
        for (index, bits) in self.reserved_bits {
            if index >= WORD_COUNT || reserved_bits(index, &bits) != bits {
                return Err(format!("`reserved_bits` names bits of word {index} that are not"));
            }
            words[index] = words[index].combine(&bits, |fields, stray| fields | stray);
        }
        Ok(words)
    }
}

impl State {
    /// The root, the header, every entry that is not empty, and any reserved bits that are set.
    pub fn to_json(&self) -> Value {
        let words = self.words();
        let stray: BTreeMap<usize, Word> =
            words.reserved_violations().map(|i| (i, reserved_bits(i, &words[i]))).collect();
        json!({
            "root": self.root(),
            "header": words.entry::<Header>(0),
            "slots": filled::<MemorySlot>(words),
            "keys": filled::<Key>(words),
            "relations": filled::<Relation>(words),
            "temporal": filled::<TemporalEntry>(words),
            "codebook": filled::<CodebookEntry>(words),
            "reserved_bits": stray,
        })
    }

    pub(crate) fn from_json(text: &str) -> Result<Self, StateError> {
        let view: StateJson =
            serde_json::from_str(text).map_err(|e| StateError::Json(e.to_string()))?;
        let stored = view.root;
        let state = Self::new(view.into_words().map_err(StateError::Json)?);
        match stored {
            Some(stored) if stored != state.root() => {
                Err(StateError::WrongRoot { stored, computed: state.root() })
            }
            _ => Ok(state),
        }
    }
}
