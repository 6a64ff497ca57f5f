//! What each accepted patch and each reversal did, in words.

use super::claims::{Claims, Interpreter};
use super::plain;
use crate::Index;
use crate::slots::{Excerpt, excerpt_of};
use maud::{Markup, html};
use slotwise_corpus::Probe;
use slotwise_ledger::{Entry, EntryHash, Event};
use slotwise_shards::Address;
use slotwise_state::{WORD_COUNT, Words};
use std::collections::BTreeMap;

/// More memories than this are folded away.
const SHOWN: usize = 3;

enum Actor {
    /// With the entry that reverted the patch.
    Miner(Address, Option<u64>),
    /// The entries that it reverts, and why.
    Operator(Vec<u64>, String),
}

pub(super) struct Action {
    epoch: u64,
    index: u64,
    hash: EntryHash,
    actor: Actor,
    /// Each sentence, and the memories that it is about.
    effects: Vec<(String, Vec<Excerpt>)>,
}

/// Sentences for what differs, each with its memories' numbers.
fn differences(old: &Claims, new: &Claims) -> BTreeMap<String, Vec<usize>> {
    let come = new.iter().filter_map(|(key, value)| match old.get(key) {
        None => Some((format!("{} {value}", key.0), key.1)),
        Some(was) => (was != value).then(|| (format!("{} {value}, and not {was}", key.0), key.1)),
    });
    let gone = old.iter().filter(|claim| !new.contains_key(claim.0));
    let mut sentences = BTreeMap::<_, Vec<_>>::new();
    for (sentence, memory) in
        come.chain(gone.map(|(key, value)| (format!("no longer {} {value}", key.0), key.1)))
    {
        sentences.entry(format!("The index {}", sentence.trim_end())).or_default().extend(memory);
    }
    sentences
}

/// Memories are those of today's corpus, so one that has left it is not named.
pub(super) fn actions(index: &Index, changes: &[Entry], visible: &[Probe]) -> Vec<Action> {
    let reader = index.reader();
    let interpreter = Interpreter::new(reader, visible);
    let excerpt = |number: usize| {
        excerpt_of(reader.library().memory(number), reader.status(number).is_none())
    };
    let mut words = Words::zero();
    let mut known = None;
    let mut actions = Vec::<Action>::new();
    for entry in changes {
        let (epoch, actor, writes) = match &entry.event {
            Event::Open(opening) => {
                words = opening.words().unwrap_or(words);
                known = None;
                continue;
            }
            Event::Submit(sent) => (
                sent.epoch,
                Actor::Miner(sent.miner, None),
                entry.patch().map(|patch| patch.writes().to_vec()),
            ),
            Event::Revert(reversal) => {
                let undone = Vec::from_iter(reversal.patches.iter().map(|patch| patch.index));
                for action in actions.iter_mut().filter(|action| undone.contains(&action.index)) {
                    if let Actor::Miner(_, reverted_by) = &mut action.actor {
                        *reverted_by = Some(entry.index);
                    }
                }
                (
                    reversal.epoch,
                    Actor::Operator(undone, index.without_forgotten(&reversal.reason)),
                    reversal.writes(),
                )
            }
            _ => continue,
        };
        let before = known.take().unwrap_or_else(|| interpreter.claims(&words));
        let writes =
            Vec::from_iter(writes.into_iter().flatten().filter(|write| write.0 < WORD_COUNT));
        for &(at, word) in writes.iter() {
            words[at] = word;
        }
        let sentences = differences(&before, known.insert(interpreter.claims(&words))).into_iter();
        let mut effects = Vec::from_iter(
            sentences
                .map(|(sentence, numbers)| (sentence, numbers.into_iter().map(excerpt).collect())),
        );
        if effects.is_empty() && !writes.is_empty() {
            let places = listed(writes.iter().map(|write| write.0));
            effects.push((
                format!("Writes words {places}, with no effect that shows on today's corpus"),
                Vec::new(),
            ));
        }
        actions.push(Action { epoch, index: entry.index, hash: entry.hash, actor, effects });
    }
    actions
}

fn listed(numbers: impl Iterator<Item = impl ToString>) -> String {
    Vec::from_iter(numbers.map(|number| number.to_string())).join(", ")
}

fn row(action: &Action) -> Markup {
    let list = |memories: &[Excerpt]| html! { ul { @for memory in memories { li { (super::memory(memory)) } } } };
    html! {
        tr {
            td.tight { details { summary { (action.index) } code { (action.hash) } } }
            td {
                @match &action.actor {
                    Actor::Miner(miner, reverted_by) => {
                        small { code { (miner) } }
                        @if let Some(entry) = reverted_by { " " b { "reverted by entry " (entry) } }
                    }
                    Actor::Operator(undone, reason) => { b { "Reverts " (listed(undone.iter())) ": " } (plain(reason)) }
                }
                @for (sentence, memories) in &action.effects {
                    div { (plain(sentence)) @if memories.is_empty() { "." } @else { ":" } }
                    @if memories.len() > SHOWN { details { summary { (memories.len()) " memories" } (list(memories)) } }
                    @else if !memories.is_empty() { (list(memories)) }
                }
            }
        }
    }
}

/// The newest epoch comes first, and is unfolded.
pub(super) fn section(actions: &[Action]) -> Markup {
    html! {
        section {
            h2 { "What each patch did" }
            @if actions.is_empty() { p { "No patch has changed the live state." } }
            @for (place, epoch) in actions.chunk_by(|a, b| a.epoch == b.epoch).rev().enumerate() {
                details open[place == 0] {
                    summary { "Epoch " (epoch[0].epoch) }
                    table { tr { th.tight { "entry" } th { "miner and effect" } } @for action in epoch { (row(action)) } }
                }
            }
        }
    }
}
