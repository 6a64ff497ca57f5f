//! The tools that an agent gets, apart from the protocol that carries them.

use crate::feedback::{FeedbackFile, Report};
use crate::{Error, Index, Result, protocol};
use serde::Deserialize;
use serde_json::{Value, json};
use slotwise_reader::{Hit, MAX_QUERY_BYTES, ReasonKind, Request, Status};
use std::path::Path;

const MAX_RESULTS: usize = 1000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Recall {
    query: String,
    scope: Option<String>,
    k: Option<usize>,
    history: Option<bool>,
    as_of: Option<u64>,
    max_chars: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Explain {
    id: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Feedback {
    query: String,
    scope: Option<String>,
    helped: Option<Vec<String>>,
    out_of_date: Option<Vec<String>>,
}

/// An index, and the limits on what an agent may do with it.
pub struct Tools {
    index: Index,
    scope: Option<String>,
    feedback: Option<FeedbackFile>,
}

fn arguments<T: for<'de> Deserialize<'de>>(value: Value) -> Result<T> {
    serde_json::from_value(value).map_err(|error| protocol(format!("bad arguments: {error}")))
}

/// How the agent should take one result, given the others that it gets.
fn describe(hit: &Hit, all: &[Hit]) -> Value {
    let borrowed = hit
        .reasons
        .iter()
        .filter(|reason| matches!(reason.kind, ReasonKind::Carry | ReasonKind::Relation));
    let is_current_result = |id: &str| {
        all.iter().any(|other| other.memory.id() == id && other.status == Status::Current)
    };
    let from_results = Vec::from_iter(
        borrowed.filter(|reason| reason.from.as_deref().is_some_and(is_current_result)),
    );
    let mostly_borrowed =
        2 * from_results.iter().map(|reason| reason.effect).sum::<i64>() > hit.score as i64;
    let related_to = from_results
        .iter()
        .max_by_key(|reason| reason.effect)
        .filter(|_| mostly_borrowed)
        .map(|reason| &reason.from);
    let treat_as = match (hit.status, related_to) {
        (Status::Current, None) => "current",
        (Status::Current, Some(_)) => "related",
        _ => "historical",
    };
    json!({
        "id": hit.memory.id(), "text": hit.memory.text(), "status": hit.status, "authority": hit.memory.authority(),
        "epoch": hit.memory.epoch(), "treat_as": treat_as, "related_to": related_to,
    })
}

impl Tools {
    /// With a scope, no other can be asked about. With a feedback file, there is a `feedback` tool.
    pub fn new(index: Index, scope: Option<String>, feedback: Option<&Path>) -> Result<Self> {
        Ok(Self { index, scope, feedback: feedback.map(FeedbackFile::new).transpose()? })
    }

    /// Each tool's name, description and JSON schema.
    pub(crate) fn list(&self) -> Vec<(&'static str, &'static str, Value)> {
        let schema = |mut properties: Value, required: &str| {
            if self.scope.is_none() && required == "query" {
                properties["scope"] = json!({"type": "string", "description": "Whose memories; needed if there are several"});
            }
            json!({"type": "object", "properties": properties, "required": [required], "additionalProperties": false})
        };
        let query = json!({"type": "string", "description": "The question, in words that the memory is likely to use"});
        let ids = |description| json!({"type": "array", "items": {"type": "string"}, "description": description});
        let recall = json!({
            "query": query,
            "k": {"type": "integer", "minimum": 1, "maximum": MAX_RESULTS, "description": "The most results; 5 by default"},
            "history": {"type": "boolean", "description": "Also return stale memories, marked as historical"},
            "as_of": {"type": "integer", "minimum": 0, "description": "Read as at this epoch of the memories"},
            "max_chars": {"type": "integer", "minimum": 0, "description": "A size budget: the most characters of text in all. No text is cut; results that do not fit are left out"},
        });
        let mut tools = vec![
            (
                "recall",
                "Search long-term memory. Returns exact stored text, best first, or UNKNOWN. `treat_as` is `current` (holds today), \
                `historical` (no longer holds) or `related` (context for the result named in `related_to`).",
                schema(recall, "query"),
            ),
            (
                "explain",
                "A memory's case file: its source, status, supersessions, the patches that touched it, and its inclusion proof.",
                schema(
                    json!({"id": {"type": "string", "description": "The id of a result"}}),
                    "id",
                ),
            ),
        ];
        let feedback = json!({"query": query, "helped": ids("Ids that answered it"), "out_of_date": ids("Ids that no longer hold")});
        let description = "Record which results of a question helped or were out of date. It takes effect when the index is next mined.";
        tools.extend(
            self.feedback.is_some().then(|| ("feedback", description, schema(feedback, "query"))),
        );
        tools
    }

    /// `None` if there is no such tool.
    pub(crate) fn call(&mut self, name: &str, given: Value) -> Option<Result<Value>> {
        let tool: fn(&Self, Value) -> Result<Value> = match name {
            "recall" => Self::recall,
            "explain" => |tools, given| {
                Ok(json!(
                    tools
                        .index
                        .explain(&arguments::<Explain>(given)?.id, tools.scope.as_deref())?
                ))
            },
            "feedback" if self.feedback.is_some() => Self::feedback,
            _ => return None,
        };
        Some(self.index.refresh().and_then(|()| tool(self, given)))
    }

    fn request<'a>(&'a self, query: &'a str, scope: Option<&'a str>) -> Result<Request<'a>> {
        if query.len() > MAX_QUERY_BYTES {
            return Err(protocol("the query is longer than the limit of 64 KiB"));
        }
        if self.scope.as_deref().zip(scope).is_some_and(|(own, asked)| own != asked) {
            return Err(protocol("this server answers for one scope only"));
        }
        let mut request = Request::new(query);
        request.scope = self
            .index
            .reader()
            .library()
            .choose_scope(self.scope.as_deref().or(scope))
            .map_err(protocol)?;
        Ok(request)
    }

    fn recall(&self, given: Value) -> Result<Value> {
        let asked: Recall = arguments(given)?;
        let mut request = self.request(&asked.query, asked.scope.as_deref())?;
        (request.k, request.history, request.as_of) =
            (asked.k.unwrap_or(5), asked.history.unwrap_or(false), asked.as_of);
        if !(1..=MAX_RESULTS).contains(&request.k) {
            return Err(protocol(format!("`k` must be from 1 to {MAX_RESULTS}")));
        }
        let (hits, mut spent) = (self.index.reader().recall(&request), 0);
        let fitting = hits.iter().take_while(|hit| {
            spent += hit.memory.text().chars().count();
            asked.max_chars.is_none_or(|budget| spent <= budget)
        });
        let shown = &hits[..fitting.count()];
        let mut reply = json!({
            "unknown": hits.is_empty(), "state_root": self.index.root(), "omitted_for_size": hits.len() - shown.len(),
            "results": Value::from_iter(shown.iter().map(|hit| describe(hit, shown))),
        });
        if hits.is_empty() {
            reply["answer"] = "UNKNOWN".into();
        }
        Ok(reply)
    }

    fn feedback(&self, given: Value) -> Result<Value> {
        let said: Feedback = arguments(given)?;
        let (helped, out_of_date) =
            (said.helped.unwrap_or_default(), said.out_of_date.unwrap_or_default());
        let mut request = self.request(&said.query, said.scope.as_deref())?;
        let readable = |id: &str| {
            self.index
                .find(id, Some(request.scope))
                .and_then(|n| self.index.reader().status(n))
                .is_some()
        };
        if let Some(id) = helped.iter().chain(&out_of_date).find(|id| !readable(id)) {
            return Err(Error::NoMemory(id.clone()));
        }
        if helped.len() + out_of_date.len() == 0 || helped.iter().any(|id| out_of_date.contains(id))
        {
            return Err(protocol("give ids in `helped` or in `out_of_date`, and no id in both"));
        }
        request.k = MAX_RESULTS;
        let ranked =
            Vec::from_iter(self.index.reader().search(&request).iter().map(|hit| hit.memory.id()));
        let report = Report {
            query: &said.query,
            scope: request.scope,
            helped: &helped,
            out_of_date: &out_of_date,
        };
        let recorded =
            self.feedback.as_ref().map(|file| file.record(&report, &ranked)).transpose()?;
        Ok(json!({"recorded": recorded}))
    }
}
