//! A memory's tags and metadata, and choosing memories by them.

use crate::change::{Details, Via};
use crate::error::invalid;
use crate::view::{Entry, View};
use crate::{Result, limits};
use serde_json::{Map, Value};
use slotwise_reader::v2::terms;
use std::collections::BTreeSet;
use std::hash::Hasher;

/// A caller's own fields for a memory.
pub type Metadata = Map<String, Value>;

const MOST_TAGS: usize = 64;
/// Where an importer keeps a record's fields, the most particular first.
const KEPT: [&[&str]; 4] = [&["mem0", "metadata"], &["metadata"], &["mem0"], &[]];
/// Kept fields that only say where others are, or that the store has acted on.
const NOT_LABELS: [&str; 8] =
    ["mem0", "metadata", "tags", "categories", "role", "hash", "created_at", "resource"];

pub(crate) fn check(tags: &[String], metadata: Option<&Value>) -> Result<()> {
    if tags.len() > MOST_TAGS {
        return Err(invalid(format!("give at most {MOST_TAGS} `tags`")));
    }
    tags.iter().try_for_each(|tag| limits::text("tags", tag, limits::NAME_BYTES))?;
    limits::size(
        "metadata",
        &metadata.map(Value::to_string).unwrap_or_default(),
        limits::SHORT_TEXT_BYTES,
    )
}

/// As a change holds it.
pub(crate) fn stored(metadata: &Option<Metadata>) -> Option<Box<Value>> {
    metadata.clone().filter(|fields| !fields.is_empty()).map(|fields| Value::from(fields).into())
}

impl Details {
    fn kept(&self) -> impl Iterator<Item = &Metadata> {
        let within = |path: &&[&str]| {
            path.iter().try_fold(self.metadata.as_deref()?, |it, name| it.get(name))?.as_object()
        };
        KEPT.iter().filter_map(within)
    }

    /// Its own, and an imported record's `tags` or `categories`, as a list or with commas.
    fn all_tags(&self) -> impl Iterator<Item = &str> {
        let kept = self
            .kept()
            .flat_map(|fields| ["tags", "categories"].map(|name| fields.get(name)))
            .flatten();
        let kept = kept.flat_map(|tags| {
            let listed = tags.as_array().into_iter().flatten().filter_map(Value::as_str);
            listed.chain(tags.as_str().into_iter().flat_map(|tags| tags.split(',')).map(str::trim))
        });
        self.tags.iter().map(String::as_str).chain(kept.filter(|tag| !tag.is_empty()))
    }

    /// The first value of a name is the one that counts.
    fn all_labels(&self) -> impl Iterator<Item = (&String, &Value)> {
        let kept = self
            .kept()
            .flatten()
            .filter(|(name, value)| !value.is_null() && !NOT_LABELS.contains(&name.as_str()));
        self.labels.iter().filter_map(|labels| labels.as_object()).flatten().chain(kept)
    }
}

/// A table's cells are all text, and JSON has two ways to write a whole number.
fn is_same(held: &Value, wanted: &Value) -> bool {
    match (held, wanted) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            a.as_f64() == b.as_f64()
        }
        (Value::String(text), other @ (Value::Number(_) | Value::Bool(_)))
        | (other @ (Value::Number(_) | Value::Bool(_)), Value::String(text)) => {
            text.parse::<Value>().is_ok_and(|it| it == *other)
        }
        _ => held == wanted,
    }
}

/// A Bloom filter, by which most memories fail a filter without their labels being read.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, packed(8))]
pub(crate) struct Marks(u128);

/// An index keeps them, so the hash never changes.
fn bits(name: &str, value: &str) -> u128 {
    let mut hasher = siphasher::sip::SipHasher13::new();
    [name, "\0", value].iter().for_each(|part| hasher.write(part.as_bytes()));
    let hash = hasher.finish();
    1 << (hash & 127) | 1 << (hash >> 7 & 127)
}

impl Marks {
    pub(crate) fn of_terms(terms: &[String]) -> Self {
        Self(terms.iter().fold(0, |all, term| all | bits("", term)))
    }

    pub(crate) fn has(self, Self(wanted): Self) -> bool {
        self.0 & wanted == wanted
    }

    fn of<'a>(
        tags: impl Iterator<Item = &'a str>,
        labels: impl Iterator<Item = (&'a String, &'a Value)>,
        [thread, speaker, agent]: [Option<&str>; 3],
    ) -> Self {
        // Values that `is_same` may take for one have one mark.
        let label = |name: &str, value: &Value| {
            let parsed = value
                .as_str()
                .and_then(|text| text.parse::<Value>().ok())
                .filter(|it| it.is_number() || it.is_boolean());
            match parsed.as_ref().unwrap_or(value) {
                Value::String(text) => bits(name, text),
                Value::Number(number) => {
                    bits(name, &(number.as_f64().unwrap_or_default() + 0.0).to_string())
                }
                _ => bits(name, ""),
            }
        };
        let named = [("thread", thread), ("speaker", speaker), ("agent_id", agent)];
        let named = named.into_iter().filter_map(|(name, value)| Some(label(name, &value?.into())));
        let all = tags
            .map(|tag| bits("", tag))
            .chain(labels.map(|(name, value)| label(name, value)))
            .chain(named);
        Self(all.fold(0, |all, bits| all | bits))
    }
}

/// All that is given must match.
pub(crate) struct Filter<'a> {
    pub(crate) tags: &'a [String],
    pub(crate) metadata: Option<&'a Metadata>,
    pub(crate) thread: Option<&'a str>,
    pub(crate) speaker: Option<&'a str>,
    pub(crate) agent: Option<&'a str>,
}

impl Filter<'_> {
    /// The test of a memory against it.
    pub(crate) fn test(&self) -> impl Fn(&View, &Entry) -> bool {
        let may_pass = self.first_test();
        let is_empty = self.marks() == Marks::default();
        move |view, memory| is_empty || (may_pass(view, memory.place) && view.passes(memory, self))
    }

    pub(crate) fn of_thread(thread: &str) -> Filter<'_> {
        Filter { tags: &[], metadata: None, thread: Some(thread), speaker: None, agent: None }
    }

    /// Whether the memory at a place may pass. It reads no row.
    pub(crate) fn first_test(&self) -> impl Fn(&View, usize) -> bool + use<> {
        let wanted = self.marks();
        move |view, place| wanted == Marks::default() || view.marks[place].has(wanted)
    }

    fn marks(&self) -> Marks {
        let tags = self.tags.iter().map(String::as_str);
        Marks::of(
            tags,
            self.metadata.into_iter().flatten(),
            [self.thread, self.speaker, self.agent],
        )
    }
}

impl View {
    /// Each time that a memory was said. A fact has the labels of its turns.
    fn labelled<'a>(&'a self, memory: &'a Entry) -> impl Iterator<Item = &'a Entry> {
        let turns = self.sayings(memory).filter_map(|saying| self.turn_of(saying));
        self.sayings(memory).chain(turns.flat_map(|turn| self.sayings(turn)))
    }

    /// Those that may label it. A weaker voice or another agent may only repeat it.
    fn labelling<'a>(&'a self, memory: &'a Entry) -> impl Iterator<Item = &'a Entry> {
        let strength = |said: &Entry| (said.change.by, said.change.via != Some(Via::Relayed));
        self.labelled(memory).filter(move |said| {
            strength(said) >= strength(memory)
                && (said.change.agent.is_none() || said.change.agent == memory.change.agent)
        })
    }

    pub(crate) fn tags_of(&self, memory: &Entry) -> Vec<String> {
        let tags =
            BTreeSet::from_iter(self.labelling(memory).flat_map(|said| said.details.all_tags()));
        tags.into_iter().map(Into::into).collect()
    }

    pub(crate) fn metadata_of(&self, memory: &Entry) -> Option<Metadata> {
        let mut all = Metadata::new();
        for (name, value) in self.labelling(memory).flat_map(|said| said.details.all_labels()) {
            all.entry(name).or_insert_with(|| value.clone());
        }
        Some(all).filter(|all| !all.is_empty())
    }

    fn marks_of(&self, memory: &Entry) -> u128 {
        self.marks[memory.place].0
    }

    /// Gives a saying's marks to its memory, and to the facts of that.
    pub(crate) fn mark(&mut self, place: usize) {
        self.marks.push(Marks::default());
        let said = &self.entries[place];
        let fields = said.details.metadata.as_ref().map(|it| terms(&it.to_string()));
        self.field_marks.push(Marks::of_terms(&fields.unwrap_or_default()));
        let Some(memory) = said.change.event.saying().and_then(|_| self.entry(said.memory_id()))
        else {
            return;
        };
        let details = &said.details;
        let names = [&details.thread, &details.speaker, &said.change.agent].map(Option::as_deref);
        let marks = Marks::of(details.all_tags(), details.all_labels(), names).0
            | self.turn_of(said).map_or(0, |turn| self.marks_of(turn));
        if marks & !self.marks_of(memory) != 0 {
            let marked = [memory].into_iter().chain(self.facts_of(memory).map(|fact| fact.0));
            for place in Vec::from_iter(marked.map(|it| it.place)) {
                self.marks[place].0 |= marks;
            }
        }
    }

    fn passes(&self, memory: &Entry, filter: &Filter) -> bool {
        let any = |test: &dyn Fn(&Entry) -> bool| self.labelled(memory).any(test);
        let has_label = |name: &str, wanted: &Value| {
            self.labelling(memory).any(|said| {
                said.details.all_labels().any(|(own, held)| own == name && is_same(held, wanted))
            })
        };
        let is_of_agent = |agent: &str| {
            self.sayings(memory).any(|said| said.change.agent.as_deref() == Some(agent))
                || (memory.details.metadata.is_some() && has_label("agent_id", &agent.into()))
        };
        filter.tags.iter().all(|tag| {
            self.labelling(memory).any(|said| said.details.all_tags().any(|own| own == tag))
        }) && filter.metadata.into_iter().flatten().all(|(name, wanted)| has_label(name, wanted))
            && filter
                .thread
                .is_none_or(|name| any(&|said| said.details.thread.as_deref() == Some(name)))
            && filter
                .speaker
                .is_none_or(|name| any(&|said| said.details.speaker.as_deref() == Some(name)))
            && filter.agent.is_none_or(is_of_agent)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Store, StoreOptions, Verb};
    use proptest::prelude::*;
    use proptest::sample::select;
    use serde_json::json;

    /// The arguments of a write, which serve as a filter too.
    fn labels() -> impl Strategy<Value = Value> {
        let name = || select(vec![None, None, Some("a"), Some("3")]);
        let value = select(vec![
            json!(3),
            json!(3.0),
            json!("3"),
            json!(true),
            json!("true"),
            json!("a"),
            json!([3]),
        ]);
        (name(), name(), name(), name(), value).prop_map(|(tag, thread, speaker, field, value)| {
            let metadata = Map::from_iter(field.map(|name| (name.to_owned(), value)));
            json!({"tags": Vec::from_iter(tag), "thread": thread, "speaker": speaker, "metadata": metadata})
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 32,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn marks_change_no_filters_result(writes in prop::collection::vec((labels(), 0..3, any::<bool>()), 1..20)) {
            let folder = tempfile::tempdir().unwrap();
            let options = StoreOptions { model: Some("none".into()), ..StoreOptions::default() };
            let scope = Store::open(folder.path().join("store"), &options).unwrap().scope("ann").unwrap();
            for (mut turn, number, has_a_fact) in writes.clone() {
                turn["text"] = format!("I keep bees. Note {number}.").into();
                turn["facts"] = Vec::from_iter(has_a_fact.then(|| json!({"text": "Keeps bees.", "quote": "I keep bees"}))).into();
                scope.call(Verb::Remember, turn).unwrap();
            }
            for (given, ..) in &writes {
                let tags: Vec<String> = serde_json::from_value(given["tags"].clone()).unwrap();
                let [thread, speaker] = ["thread", "speaker"].map(|name| given[name].as_str());
                let filter = Filter { tags: &tags, metadata: given["metadata"].as_object(), thread, speaker, agent: None };
                let agree = |view: &View| view.all_memories().all(|it| filter.test()(view, it) == view.passes(it, &filter));
                prop_assert!(scope.read(|view| Ok(agree(view))).unwrap());
            }
        }
    }
}
