//! Each decision and answer of a language model, with the feedback that it later earned.

use crate::change::Event;
use crate::view::{Entry, View};
use serde_json::{Value, json};
use std::collections::HashMap;

impl View {
    /// What has been forgotten is left out.
    fn quoted_memories(&self, ids: &[String]) -> Vec<Value> {
        let living = ids.iter().filter_map(|id| self.living(id));
        living
            .map(|it| json!({"id": it.id(), "text": it.text, "authority": it.change.by}))
            .collect()
    }

    fn earned_by_decision(&self, place: usize, memory: &Entry, targets: &[String]) -> Value {
        let is_later = |entry: &&Entry| self.place(entry.id()) > Some(place);
        let (mut helped, mut wrong) = (0, 0);
        // A fact and its turn take one place in the results.
        for own in [memory].into_iter().chain(self.turn_of(memory)) {
            for entry in self.mentions(own).filter(is_later) {
                if let Event::Feedback { wrong: ids, .. } = &entry.change.event {
                    *(if ids.contains(&own.change.id) { &mut wrong } else { &mut helped }) += 1;
                }
            }
        }
        let concerned = [memory].into_iter().chain(targets.iter().filter_map(|id| self.entry(id)));
        let mut changes = concerned.flat_map(|it| self.later(it)).filter(is_later);
        let undone = changes.any(|it| matches!(it.change.event, Event::Restored { .. }));
        json!({"helped": helped, "wrong": wrong, "undone": undone, "confirmed": memory.is_vouched()})
    }

    /// As JSON Lines, the oldest first.
    pub(super) fn trajectories(&self) -> String {
        let mut judged = HashMap::<&str, Vec<Value>>::new();
        for entry in self.entries.iter() {
            if let Event::Feedback { helped, wrong, unanswerable, answer: Some(answer) } =
                &entry.change.event
            {
                judged
                    .entry(answer)
                    .or_default()
                    .push(json!({"helped": helped, "wrong": wrong, "unanswerable": unanswerable}));
            }
        }
        let line = |(place, entry): (usize, &Entry)| match &entry.change.event {
            Event::Decided { memory, action, targets, shown, is_done, reward } => {
                let memory = self.living(memory)?;
                Some(json!({
                    "type": "decision", "at": entry.change.at, "id": memory.id(), "text": memory.text,
                    "shown": self.quoted_memories(shown), "action": action, "targets": targets, "done": is_done,
                    "refused": Some(&entry.text).filter(|why| !why.is_empty()),
                    "reward": reward.map(|it| f64::from(it) / 1000.0),
                    "feedback": self.earned_by_decision(place, memory, targets),
                }))
            }
            Event::Answered { shown, cited } => {
                let said: Value = serde_json::from_str(&entry.text).ok()?;
                Some(json!({
                    "type": "answer", "at": entry.change.at, "id": entry.id(), "question": said["question"],
                    "shown": self.quoted_memories(shown), "answer": said["answer"], "citations": cited,
                    "feedback": judged.get(entry.id()).map_or(&[][..], Vec::as_slice),
                }))
            }
            _ => None,
        };
        self.entries.iter().enumerate().filter_map(line).map(|line| format!("{line}\n")).collect()
    }
}
