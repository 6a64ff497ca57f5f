//! LoCoMo: long conversations, and questions with the turns that are their evidence.

use super::{Builder, Imported, required};
use crate::error::{bail, quoted};
use crate::input::Row;
use crate::{Error, Input, Result, Source};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use std::collections::BTreeSet;

/// Categories 1 to 4. The fifth, adversarial, does not measure retrieval.
const TASKS: [&str; 4] = ["multi_hop", "temporal", "open_domain", "single_hop"];

#[derive(Deserialize)]
struct Turn {
    speaker: String,
    dia_id: String,
    text: String,
    blip_caption: Option<String>,
}

#[derive(Deserialize)]
struct Question {
    question: String,
    evidence: Option<Vec<String>>,
    category: f64,
}

struct Sample {
    scope: String,
    conversation: Map<String, Value>,
    questions: Vec<Question>,
}

fn part<T: for<'de> Deserialize<'de>>(name: &str, value: &Value) -> Result<T> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = error.path().to_string();
        Error::new(format!("`{name}{}`: {}", path.trim_matches('.'), error.inner()))
    })
}

fn sample(row: &Row) -> Result<Sample> {
    let Some(conversation) = row.other("conversation") else {
        bail!("missing `conversation`; is this LoCoMo?")
    };
    Ok(Sample {
        scope: required(row, &["sample_id"])?,
        conversation: part("conversation", &conversation.to_value())?,
        questions: row.other("qa").map_or(Ok(Vec::new()), |qa| part("qa", &qa.to_value()))?,
    })
}

/// A session's date is written as `1:56 pm on 8 May, 2023`, with no zone.
fn session_time(written: &str) -> Option<String> {
    let time = jiff::civil::DateTime::strptime("%I:%M %P on %d %B, %Y", written.trim()).ok()?;
    Some(format!("{time}Z"))
}

fn add_turns(
    builder: &mut Builder,
    Sample { scope, conversation, .. }: &Sample,
    warn: impl Fn(&str),
) -> Result<()> {
    for (thread, turns) in conversation {
        let Some(epoch) = thread.strip_prefix("session_").and_then(|n| n.parse::<u32>().ok())
        else {
            continue;
        };
        let date = conversation.get(&format!("{thread}_date_time"));
        if date.is_some_and(|date| !date.is_string() && !date.is_null()) {
            warn(&format!(
                "`conversation.{thread}_date_time` is not a string, so its turns get no date"
            ));
        }
        let date = date.and_then(Value::as_str);
        let turns: Vec<Turn> = part(&format!("conversation.{thread}"), turns)?;
        let time = date.and_then(session_time);
        for (position, turn) in turns.into_iter().enumerate() {
            let date = date.map(|date| format!("({date}) ")).unwrap_or_default();
            let caption =
                turn.blip_caption.map(|caption| format!(" [{caption}]")).unwrap_or_default();
            let text = format!("{date}{}: {}{caption}", turn.speaker, turn.text);
            let memory = json!({"text": text, "scope": scope, "thread": thread, "position": position, "epoch": epoch, "speaker": turn.speaker, "time": time});
            builder.add_memory(format!("{scope}/{}", turn.dia_id), memory)?;
        }
    }
    Ok(())
}

/// Gives the ids of the questions whose evidence is all absent.
fn add_questions(builder: &mut Builder, Sample { scope, questions, .. }: &Sample) -> Vec<String> {
    let mut lost = Vec::new();
    for (number, asked) in questions.iter().enumerate() {
        let Some((_, task)) =
            (1u8..).zip(TASKS).find(|(category, _)| f64::from(*category) == asked.category)
        else {
            builder.skip("adversarial or uncategorised questions");
            continue;
        };
        let mut relevant = BTreeSet::new();
        let named = asked.evidence.iter().flatten().flat_map(|ids| ids.split([';', ',', ' ']));
        for id in named.filter(|id| !id.is_empty()).map(|id| format!("{scope}/{id}")) {
            if builder.memories.contains_key(&id) {
                _ = relevant.insert(id)
            } else {
                builder.skip("malformed or absent evidence ids")
            }
        }
        let id = format!("{scope}/q{number:03}");
        if relevant.is_empty() {
            builder.skip("questions with no evidence");
            lost.extend(asked.evidence.iter().flatten().next().map(|_| id));
            continue;
        }
        builder.probes.push(json!({"id": id, "query": asked.question, "scope": scope, "task": task, "relevant": relevant}));
    }
    lost
}

/// Imports LoCoMo's JSON. Each turn is a memory, and each conversation a scope.
pub fn locomo(source: &Source, input: &Input) -> Result<Imported> {
    let reading = input.start();
    let mut builder = Builder::default();
    let mut lost = Vec::new();
    for (line, sample) in reading.map_rows(source, |row| Ok((row.line, sample(row)?)))? {
        let place = format!("sample {}", quoted(&sample.scope));
        add_turns(&mut builder, &sample, |doubt| {
            reading.warn(source, &format!("{place}: {doubt}"))
        })
        .map_err(|error| error.in_file(&source.name()).at_line(line).in_record(place))?;
        lost.extend(add_questions(&mut builder, &sample));
    }
    if let Some(warning) = super::absent_topics(&lost, lost.len() + builder.probes.len()) {
        reading.warn(source, &format!("{warning}: their evidence is in no conversation"));
    }
    builder.finish(source, input)
}
