//! `answer`.

use crate::change::{Content, Event};
use crate::scope::Writer;
use crate::timeline::When;
use crate::view::{Entry, View};
use crate::{Error, Item, Moment, Recall, Result, Role, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slotwise_context::Secrets;
use slotwise_llm::{Job, shape};
use slotwise_text::excerpt;

pub(super) const DESCRIPTION: &str = "Have the language model answer a question from the memories, with citations. An answer with none is UNKNOWN.";

const DEFAULT_RESULTS: usize = 8;
const EVIDENCE_CHARS: usize = 3000;
const ANSWER_CHARS: usize = 1000;
/// A turn's neighbours are this many on each side.
const AROUND: usize = 2;
const UNKNOWN: &str = "UNKNOWN";

const INSTRUCTIONS: &str = "Answer the question from the evidence alone, briefly and in the question's language. \
    `citations` are the numbers of the evidence that the answer rests on. If the evidence does not hold the answer, give no citations and an empty answer. \
    What is historical no longer holds, and what is doubtful or disputed may not: say so. Where a `text` and its `sentence` differ, believe the sentence.";

/// A question for the language model.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Answer {
    pub question: String,
    /// How many memories it is shown at first; 8 by default.
    #[schemars(range(min = 1, max = 1000))]
    pub k: Option<usize>,
    /// The present, for relative dates and expiries; by default the clock.
    pub now: Option<Moment>,
}

/// A model's answer. It is never the user's word: `check` its citations before you act.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Answered {
    /// `UNKNOWN` if it has no citation.
    pub answer: String,
    /// The ids of memories that the model was shown.
    pub citations: Vec<String>,
    pub unknown: bool,
    /// Those memories.
    pub results: Vec<Item>,
    /// For `feedback`.
    pub trace: Option<String>,
}

#[derive(Deserialize)]
struct Reply {
    answer: String,
    citations: Vec<Value>,
}

impl Answer {
    /// With the default evidence.
    pub fn new(question: impl Into<String>) -> Self {
        Self { question: question.into(), ..Self::default() }
    }
}

impl View {
    fn source_turns<'a>(&'a self, shown: &[Item], when: &When) -> Vec<&'a Entry> {
        shown.iter().filter_map(|item| self.support_of(self.living(&item.id)?, when)).collect()
    }

    fn neighbouring_turns<'a>(&'a self, shown: &[Item], _: &When) -> Vec<&'a Entry> {
        let threads = self.threads(shown.iter().filter_map(|item| item.thread.as_deref()));
        let mut near = Vec::new();
        for item in shown {
            let Some(turns) = item.thread.as_deref().and_then(|thread| threads.get(thread)) else {
                continue;
            };
            let Some(at) = turns.iter().position(|said| said.memory_id() == item.id) else {
                continue;
            };
            let around = &turns[at.saturating_sub(AROUND)..turns.len().min(at + AROUND + 1)];
            near.extend(around.iter().filter_map(|said| self.living(said.memory_id())));
        }
        near
    }
}

impl Writer<'_> {
    /// It is erased with any memory that the model was shown.
    pub(super) fn record_answer(
        &mut self,
        question: &str,
        answer: Option<&str>,
        shown: &[String],
        cited: &[String],
    ) -> Result<String> {
        let mut question = question.to_owned();
        Secrets::default().hide(&mut question);
        let text = json!({"question": question, "answer": answer}).to_string();
        self.add(
            Role::Assistant,
            Event::Answered { shown: shown.to_vec(), cited: cited.to_vec() },
            Content::of_text(&Some(text)),
        )
    }
}

impl Scope {
    /// The answer and what it cites, if it cites anything that was shown.
    fn try_to_answer(
        &self,
        question: &str,
        shown: &[Item],
        now: Moment,
    ) -> Result<Option<(String, Vec<Item>)>> {
        let evidence = Vec::from_iter(shown.iter().enumerate().map(|(number, item)| {
            json!({
                "number": number, "text": excerpt(&item.text, EVIDENCE_CHARS).to_string(), "sentence": item.differing_sentence(),
                "from": item.authority, "speaker": item.speaker, "time": item.time, "treat_as": item.treat_as,
            })
        }));
        let citations = shape::list(shape::number(shown.len() - 1), 0, shown.len());
        let schema =
            shape::object([("answer", shape::text(ANSWER_CHARS)), ("citations", citations)]);
        let job = Job { name: "answer", instructions: INSTRUCTIONS, schema };
        let data = json!({"question": question, "today": now.date(), "evidence": evidence});
        let Reply { answer, citations } = self.store.llm()?.ask(&job, &data).map_err(Error::Llm)?;
        let cited =
            shown.iter().enumerate().filter(|(number, _)| citations.contains(&json!(number)));
        let cited = Vec::from_iter(cited.map(|(_, item)| item.clone()));
        let says_something =
            !answer.trim().is_empty() && !answer.trim().eq_ignore_ascii_case(UNKNOWN);
        Ok((says_something && !cited.is_empty())
            .then(|| (excerpt(answer.trim(), ANSWER_CHARS).to_string(), cited)))
    }

    /// Asks the language model, with wider evidence up to twice.
    pub fn answer(&self, Answer { question, k, now }: &Answer) -> Result<Answered> {
        self.store.llm()?;
        crate::limits::text("question", question, crate::limits::SHORT_TEXT_BYTES)?;
        let (found, mut trace) = self.find(&Recall {
            k: k.or(Some(DEFAULT_RESULTS)),
            now: *now,
            ..Recall::new(question)
        })?;
        let when = When::new(None, None, *now);
        let mut shown = found.results;
        let mut reply =
            if shown.is_empty() { None } else { self.try_to_answer(question, &shown, when.now)? };
        for widen in [View::source_turns, View::neighbouring_turns] {
            let before = shown.len();
            if reply.is_none() {
                shown = self.read(|view| {
                    let mut wider = shown.clone();
                    for turn in widen(view, &shown, &when) {
                        if view.holds(turn, &when) && wider.iter().all(|item| item.id != turn.id())
                        {
                            wider.push(view.describe(turn, &when));
                        }
                    }
                    Ok(wider)
                })?;
            }
            if shown.len() > before {
                reply = self.try_to_answer(question, &shown, when.now)?;
            }
        }

        let own = |items: &[Item]| {
            Vec::from_iter(items.iter().filter(|it| it.team.is_none()).map(|it| it.id.clone()))
        };
        trace.returned = own(&shown);
        // The answer may repeat what was forgotten or hidden while the model wrote it.
        let all_stand = |view: &View| trace.returned.iter().all(|id| view.living(id).is_some());
        let stands = self.read(|view| Ok(all_stand(view)))?;
        let reply = reply.filter(|_| stands);
        // A team's copy can be erased without this scope, so an answer that saw one is not kept.
        let is_own = trace.returned.len() == shown.len();
        let kept = match &reply {
            Some((answer, cited)) if is_own => {
                let record = |writer: &mut Writer| {
                    all_stand(writer.view)
                        .then(|| {
                            writer.record_answer(
                                question,
                                Some(answer),
                                &trace.returned,
                                &own(cited),
                            )
                        })
                        .transpose()
                };
                self.write(record)
                    .inspect_err(|error| tracing::warn!("this answer was not kept: {error}"))
                    .ok()
                    .flatten()
            }
            Some(_) => None,
            None => Some(String::new()),
        };
        trace.answer = kept;
        let (answer, results) = reply.unwrap_or((UNKNOWN.into(), Vec::new()));
        let citations = results.iter().map(|item| item.id.clone()).collect();
        Ok(Answered {
            answer,
            citations,
            unknown: results.is_empty(),
            results,
            trace: self.try_to_keep(&trace),
        })
    }
}
