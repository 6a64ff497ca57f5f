//! `export`.

use crate::change::{Change, Content, Details, Event};
use crate::database::{Database, FORMAT, Link};
use crate::error::invalid;
use crate::timeline::When;
use crate::view::{Entry, View};
use crate::{Moment, Result, Role, Scope, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slotwise_corpus::Vector;
use slotwise_merkle::hex;

pub(super) const DESCRIPTION: &str =
    "The scope as JSON Lines, Markdown, mem0's JSON, or a language model's trajectories.";

/// The form of an export.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ExportFormat {
    /// Everything, for `import`.
    #[default]
    Jsonl,
    /// For people.
    Markdown,
    /// What holds now, as mem0's `get_all` gives it.
    Mem0,
    /// Each decision and answer of a language model, with its feedback.
    Trajectories,
}

/// How to export.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Export {
    #[serde(default)]
    pub format: ExportFormat,
}

pub(super) fn call(scope: &Scope, given: &Export) -> Result<Exported> {
    Ok(Exported { text: scope.export(given.format)? })
}

/// A scope as text.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Exported {
    pub text: String,
}

/// An export's first line.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) slotwise_memory: u32,
    pub(super) model: Option<String>,
    /// The lines that follow, so that a file which was cut off is noticed.
    pub(super) changes: usize,
}

/// Each of its other lines.
#[derive(Serialize, Deserialize)]
pub(super) struct Line {
    #[serde(flatten)]
    pub(super) change: Change,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(super) text: String,
    #[serde(flatten)]
    pub(super) details: Details,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) vector: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) state: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) erased: bool,
}

impl Line {
    fn of(Link { change, content }: Link) -> Self {
        let erased = content.is_none();
        let Content { text, details, bytes } = content.unwrap_or_default();
        let (vector, state) = match change.event {
            Event::Learned => (None, (!erased).then(|| hex::encode(&bytes))),
            _ => (Vector::from_bytes(bytes).map(|vector| vector.to_base64()), None),
        };
        Self { change, text, details, vector, state, erased }
    }
}

/// A text as a fenced block, in which no Markdown or HTML has any effect.
fn fenced(text: &str) -> String {
    let fence = "`".repeat(3.max(1 + text.split(|c| c != '`').map(str::len).max().unwrap_or(0)));
    let shown = String::from_iter(text.chars().map(|c| {
        if c.is_control() && c != '\n' && c != '\t' {
            c.escape_default().to_string()
        } else {
            c.to_string()
        }
    }));
    format!("{fence}text\n{shown}\n{fence}\n")
}

fn escaped(name: &str) -> String {
    name.chars()
        .flat_map(|c| {
            (c.is_ascii_punctuation() && c != '-')
                .then_some('\\')
                .into_iter()
                .chain([if c.is_control() { ' ' } else { c }])
        })
        .collect()
}

impl View {
    fn json_lines(
        &self,
        database: &Database,
        scope: &str,
        model: Option<String>,
        is_owner: bool,
    ) -> Result<String> {
        let is_shown = |entry: &&Entry| {
            !entry.is_hidden && (is_owner || !matches!(entry.change.event, Event::Access { .. }))
        };
        let changes = self.entries.iter().filter(is_shown).count();
        let mut text = json!(Header { slotwise_memory: FORMAT, model, changes }).to_string() + "\n";
        let mut entries = self.entries.iter();
        database.all_links(scope, |Link { content, .. }| {
            let Some(entry) = entries.next().filter(is_shown) else { return Ok(()) };
            // The view knows what of it the caller may read.
            let content = content
                .filter(|_| !entry.is_erased)
                .map(|it| Content { text: entry.text.clone(), ..it });
            let line =
                serde_json::to_string(&Line::of(Link { change: entry.change.clone(), content }));
            line.map(|line| text.extend([&line, "\n"])).map_err(invalid)
        })?;
        Ok(text)
    }

    fn markdown(&self, scope: &str, now: &When) -> String {
        let mut memories = Vec::from_iter(self.all_memories());
        memories.sort_by_key(|memory| memory.time().epoch());
        let describe = |memory: &Entry| {
            let status = Some(self.status(memory, now))
                .filter(|status| *status != Status::Current)
                .map(|status| format!("**{}**", status.as_str()));
            let names = [
                Some(memory.role().as_str().to_owned()),
                (memory.role() == Role::User && !memory.is_vouched()).then(|| "relayed".to_owned()),
                memory.details.speaker.as_deref().map(escaped),
                Some(escaped(memory.id())),
                status,
            ];
            let sentence = self.sentence_of(memory, now).filter(|_| !self.is_verbatim(memory, now));
            let source = sentence.map(|said| format!("\nDrawn from:\n\n{}", fenced(&said)));
            format!(
                "\n{}\n\n{}{}",
                Vec::from_iter(names.into_iter().flatten()).join(", "),
                fenced(&memory.text),
                source.unwrap_or_default()
            )
        };
        let days = memories.chunk_by(|a, b| a.time().day() == b.time().day()).map(|day| {
            format!(
                "\n## {}\n{}",
                day[0].time().day(),
                String::from_iter(day.iter().copied().map(describe))
            )
        });
        format!("# Memories of {}\n{}", escaped(scope), String::from_iter(days))
    }

    fn mem0_row(&self, memory: &Entry, scope: &str, now: &When) -> Value {
        let item = self.describe(memory, now);
        let created = memory.time().to_string();
        let created = if created.contains('T') { created } else { created + "T00:00:00Z" };
        let kept = memory.details.metadata.as_ref().map(|kept| &kept["mem0"]["metadata"]);
        let mut metadata = memory.details.labels.as_deref().or(kept).cloned().unwrap_or_default();
        let mut note = |name: &str, value: Value| {
            if metadata.is_null() || metadata.is_object() {
                metadata[name] = value;
            }
        };
        // mem0 takes only a last day, so the time is kept beside it.
        let expires = memory.expires();
        if let Some(last) = expires.filter(|last| last.to_string() != last.date()) {
            note("expires_at", json!(last));
        }
        if let Some(sentence) = item.differing_sentence() {
            note("drawn_from", sentence.into());
        }
        json!({
            "id": item.id,
            "memory": item.text,
            "user_id": scope,
            "role": item.authority,
            "attributed_to": (item.authority != Role::Tool).then_some(item.authority),
            "created_at": created,
            "expiration_date": expires.map(Moment::last_day_in_utc),
            "metadata": metadata,
            "resource": item.resource,
            "categories": item.tags,
        })
    }

    fn mem0(&self, scope: &str, now: &When) -> String {
        let unfit = self.all_memories().filter(|it| self.status(it, now) == Status::Upcoming);
        if let count @ 1.. = unfit.count() {
            tracing::warn!(
                "mem0 cannot mark what is upcoming, so such memories are left out: {count}"
            );
        }
        let holding = self.all_memories().filter(|memory| self.holds(memory, now));
        let (revoked, holding): (Vec<_>, Vec<_>) =
            holding.partition(|memory| self.grants.is_revoked(memory.change.agent.as_ref()));
        if let count @ 1.. = revoked.len() {
            tracing::warn!(
                "mem0 cannot mark what came through a revoked agent, so such memories are left out: {count}"
            );
        }
        let results = holding.into_iter().map(|memory| self.mem0_row(memory, scope, now));
        format!("{:#}\n", json!({"results": Vec::from_iter(results)}))
    }
}

impl Scope {
    /// The scope as text. JSON Lines holds everything but traces and receipts.
    pub fn export(&self, format: ExportFormat) -> Result<String> {
        let model = self.store.model()?;
        let now = When::present();
        self.read_rows(|view, database| match format {
            ExportFormat::Jsonl => {
                view.json_lines(database, &self.name, model.clone(), self.caller.is_owner())
            }
            ExportFormat::Trajectories => Ok(view.trajectories()),
            ExportFormat::Markdown => Ok(view.markdown(&self.name, &now)),
            ExportFormat::Mem0 => Ok(view.mem0(&self.name, &now)),
        })
    }
}
