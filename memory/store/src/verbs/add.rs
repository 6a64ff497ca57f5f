//! `add`.

use super::remember::Draft;
use super::study::Studied;
use crate::change::{Content, Details, Event, Saying, Via, hex, random};
use crate::error::invalid;
use crate::scope::Writer;
use crate::view::{Entry, View};
use crate::{Moment, Result, Role, Scope, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slotwise_context::Request;
use slotwise_embed::Purpose;
use std::collections::{BTreeMap, BTreeSet};

pub(super) const DESCRIPTION: &str = "Store a chat's turns, as relayed. With a language model, also draw facts from them and weigh each against what is known.";

/// How many edited turns in a row a chat may have, and still be known again.
const LOOKAHEAD: usize = 4;
/// The names that a message's time may have.
const TIMES: [&str; 3] = ["time", "timestamp", "created_at"];

/// A chat, or a part of one.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Add {
    /// Each has a `role` and a `content`, as OpenAI's or Anthropic's do, and may have a `name` and a `time`.
    pub messages: Vec<Value>,
    /// The conversation; by default the one that these messages go on from, or a new one.
    pub thread: Option<String>,
    /// When a message with no time was said, if not now.
    pub time: Option<Moment>,
    /// Only agents that were granted this can read them.
    pub resource: Option<String>,
}

/// What became of a chat.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Added {
    pub thread: String,
    pub turns: Vec<String>,
    /// How many of those an earlier call stored.
    pub already_there: usize,
    /// How many messages had only instructions, injected text, tool calls or pictures.
    pub left_out: usize,
    #[serde(flatten)]
    pub studied: Studied,
}

#[derive(Clone)]
struct Turn {
    role: Role,
    text: String,
    speaker: Option<String>,
    time: Option<Moment>,
    vector: Vec<u8>,
}

/// A message with a role that the reader of requests knows.
fn plain(mut message: Value) -> Result<Value> {
    let kind = message["type"].as_str().unwrap_or_default();
    let is_item =
        ["function_call", "custom_tool_call", "reasoning"].iter().any(|it| kind.starts_with(it));
    let role = match message["role"].as_str().unwrap_or_default().trim().to_lowercase().as_str() {
        "user" | "human" => "user",
        "assistant" | "ai" | "model" => "assistant",
        "tool" | "function" => "tool",
        "system" | "developer" => "system",
        "" if is_item => return Ok(message),
        _ => return Err(invalid("its `role` must be user, assistant, tool or system")),
    };
    let has_content = message["content"].is_string() || message["content"].is_array();
    for part in message["content"].as_array_mut().into_iter().flatten() {
        if let Some(text) =
            part.as_str().or(part["text"].as_str().filter(|_| part["type"].is_null()))
        {
            *part = json!({"type": "text", "text": text});
        }
    }
    if !has_content
        && ["tool_calls", "function_call", "refusal"].iter().all(|it| message[it].is_null())
    {
        return Err(invalid("its `content` must be a text, or a list of parts"));
    }
    Ok(
        json!({"role": role, "content": message["content"].take(), "tool_calls": message["tool_calls"].take()}),
    )
}

fn time_of(message: &Value) -> Result<Option<Moment>> {
    let Some(given) = TIMES.iter().map(|name| &message[name]).find(|it| !it.is_null()) else {
        return Ok(None);
    };
    // A number too great for seconds is in milliseconds.
    let seconds = given
        .as_f64()
        .map(|it| if it < 1e11 { it } else { it / 1000.0 })
        .filter(|seconds| (0.0..1e11).contains(seconds));
    match (given.as_str(), seconds.and_then(|it| jiff::Timestamp::from_second(it as i64).ok())) {
        (Some(text), _) => Moment::from_file(text).map(Some),
        (_, Some(instant)) => Ok(Some(Moment::in_utc(instant))),
        _ => Err(invalid("its time must be a date, RFC 3339 or seconds since 1970")),
    }
}

impl Add {
    /// These messages, said now.
    pub fn new(messages: Vec<Value>) -> Self {
        Self { messages, ..Self::default() }
    }

    /// From a file's text: a list of messages, an object with `messages`, or one message to a line.
    pub fn parse(text: &str) -> Result<Self> {
        let mut messages = Vec::new();
        for value in serde_json::Deserializer::from_str(text).into_iter::<Value>() {
            let mut value = value.map_err(|error| invalid(format!("it is not JSON: {error}")))?;
            match value.get_mut("messages").map(Value::take).unwrap_or(value) {
                Value::Array(_) if !messages.is_empty() => {
                    return Err(invalid("it holds several chats; add one at a time"));
                }
                Value::Array(list) => messages.extend(list),
                one => messages.push(one),
            }
        }
        Ok(Self::new(messages))
    }

    /// The turns, as the proxy would keep them, and how many messages gave none.
    fn turns(&self, most: Role) -> Result<(Vec<Turn>, usize)> {
        let named = |at: usize| move |error| invalid(format!("message {}: {error}", at + 1));
        let messages =
            self.messages.iter().enumerate().map(|(at, it)| plain(it.clone()).map_err(named(at)));
        let body = json!({"messages": messages.collect::<Result<Vec<_>>>()?}).to_string();
        let request = Request::parse(&body).map_err(invalid)?;
        let (mut turns, mut left_out) = (Vec::new(), 0);
        for (at, (message, said)) in self.messages.iter().zip(request.said_by_message()).enumerate()
        {
            left_out += usize::from(said.is_empty());
            let time = time_of(message).map_err(named(at))?.or(self.time);
            let speaker =
                message["name"].as_str().filter(|name| !name.trim().is_empty()).map(str::to_owned);
            limits::optional("name", &speaker, limits::NAME_BYTES).map_err(named(at))?;
            for said in said {
                limits::text("content", &said.text, limits::TEXT_BYTES).map_err(named(at))?;
                let (role, text) = (Role::of(said.role).min(most), said.text.clone());
                turns.push(Turn { role, text, speaker: speaker.clone(), time, vector: Vec::new() });
            }
        }
        Ok((turns, left_out))
    }
}

impl View {
    /// These threads' turns, each time that one was said there, in order.
    pub(super) fn threads<'a>(
        &self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> BTreeMap<&'a str, Vec<&Entry>> {
        let turns = |name| Vec::from_iter(self.in_thread(name).filter(|it| !it.is_proxied()));
        let names = BTreeSet::from_iter(names).into_iter();
        names.map(|name| (name, turns(name))).filter(|(_, said)| !said.is_empty()).collect()
    }

    /// A thread's turns, with those beside them that have been forgotten, whose thread is not known.
    fn with_forgotten(&self, said: &[&Entry]) -> Vec<&Entry> {
        let is_gone = |at: &usize| {
            self.entries[*at].is_erased
                && self.entries[*at].change.event.saying().is_some_and(|it| it.source.is_none())
        };
        let mut places = BTreeSet::new();
        for place in said.iter().map(|it| it.place) {
            let is_of_its_call = |at: &usize| {
                self.entries[*at].change.at == self.entries[place].change.at && is_gone(at)
            };
            places.insert(place);
            places.extend(
                (0..place)
                    .rev()
                    .take_while(is_of_its_call)
                    .chain((place + 1..self.entries.len()).take_while(is_of_its_call)),
            );
        }
        places.into_iter().map(|place| &self.entries[place]).collect()
    }

    /// The thread that has many of these turns already, and for each turn its id there. No key is
    /// made from a text, so they are found by reading.
    fn known_turns(
        &self,
        turns: &[Turn],
        chat: &Add,
        text_bytes: impl Fn(usize) -> Option<usize>,
    ) -> Option<(String, Vec<Option<String>>)> {
        let named = chat.thread.as_deref();
        let first = turns.iter().take(LOOKAHEAD).flat_map(|turn| self.with_text(&turn.text));
        let likely = BTreeSet::from_iter(
            first.flat_map(|it| self.sayings(it)).filter_map(|said| said.details.thread.as_deref()),
        );
        // Of a forgotten text only the length is left, and not even that once it has been exported.
        let has_text = |said: &Entry, text: &str| match self.entry(said.memory_id()) {
            Some(memory) if memory.is_erased => {
                text_bytes(memory.place).is_none_or(|bytes| [0, text.len()].contains(&bytes))
            }
            memory => memory.is_some_and(|memory| memory.text == text),
        };
        let is_same = |said: &Entry, turn: &Turn| {
            said.change.by == turn.role
                && said.change.resource == chat.resource
                && said.change.event.saying().is_some_and(|it| it.time == turn.time)
                && has_text(said, &turn.text)
        };
        let matched = |mut rest: &[&Entry]| {
            let room = rest.len().min(turns.len());
            let mut unmatched = 0;
            let ids = Vec::from_iter(turns.iter().map(|turn| {
                // A forgotten turn has no text to compare, so it stands only for the turn in its very place.
                let fits = |(at, said): (usize, &&Entry)| {
                    is_same(said, turn) && (!said.is_erased || at == unmatched)
                };
                let found = rest.iter().enumerate().take(LOOKAHEAD).position(fits);
                unmatched = if found.is_some() { 0 } else { unmatched + 1 };
                let at = found?;
                let id = rest[at].memory_id().to_owned();
                rest = &rest[at + 1..];
                Some(id)
            }));
            let count = ids.iter().flatten().filter(|id| self.living(id).is_some()).count();
            // One turn alone may just have been said again.
            let is_enough = count > 1
                || (count == 1
                    && (turns[0].time.is_some() || (named.is_some() && rest.is_empty())));
            (is_enough && 3 * ids.iter().flatten().count() >= 2 * room).then_some((count, ids))
        };
        let threads =
            self.threads(likely.into_iter().filter(|it| named.is_none_or(|named| named == *it)));
        let best = threads.into_iter().filter_map(|(thread, said)| {
            let said = self.with_forgotten(&said);
            let starts = (0..said.len())
                .filter(|&at| at == 0 || (!said[at].is_erased && is_same(said[at], &turns[0])));
            starts
                .filter_map(|at| matched(&said[at..]))
                .max_by_key(|it| it.0)
                .map(|it| (thread, it))
        });
        best.max_by_key(|(_, it)| it.0).map(|(thread, (_, ids))| (thread.to_owned(), ids))
    }
}

impl Writer<'_> {
    fn add_turns(&mut self, chat: &Add, turns: Vec<Turn>, left_out: usize) -> Result<Added> {
        self.use_resource(&chat.resource)?;
        self.via.set(Via::Relayed);
        let text_bytes = |place| self.database.text_bytes(&self.scope.name, place).ok();
        let known = self.view.known_turns(&turns, chat, text_bytes);
        let new_thread = chat.thread.clone().unwrap_or(format!("chat-{}", hex(&random::<4>()?)));
        let (thread, known) = known.unwrap_or((new_thread, vec![None; turns.len()]));
        let (already_there, mut ids) = (known.iter().flatten().count(), Vec::new());
        for (Turn { role, text, speaker, time, vector }, known) in turns.into_iter().zip(known) {
            if let Some(id) = known {
                ids.push(id);
                continue;
            }
            let details = Details { speaker, thread: Some(thread.clone()), ..Details::default() };
            let (saying, content) =
                (Saying { time, ..Saying::default() }, Content { text, details, bytes: vector });
            // A turn that is said again may take back one in between, so a model must see it anew.
            let is_own = role == Role::User && self.scope.store.llm().is_ok();
            ids.push(match is_own {
                true => self.add(role, Event::Remembered(saying), content)?,
                false => {
                    self.state(Draft { role, saying, content, supersedes: &[] }, &mut Vec::new())?.0
                }
            });
        }
        Ok(Added { thread, turns: ids, already_there, left_out, studied: Studied::default() })
    }
}

impl Scope {
    /// Stores a chat's turns, all or none, and only then asks the language model, if there is one.
    pub fn add(&self, chat: &Add) -> Result<Added> {
        if chat.messages.is_empty() {
            return Err(invalid("there are no `messages`"));
        }
        limits::optional("thread", &chat.thread, limits::NAME_BYTES)?;
        chat.resource.iter().try_for_each(|resource| limits::name("resource", resource))?;
        let (mut turns, left_out) = chat.turns(self.caller.max_role)?;
        let embedder = self.store.embedder()?;
        for turn in &mut turns {
            turn.vector = embedder.bytes(&turn.text, Purpose::Memory)?;
        }
        let added = self
            .write_embedded(&embedder, |writer| writer.add_turns(chat, turns.clone(), left_out))?;
        Ok(Added { studied: self.study(&added.turns), ..added })
    }
}
