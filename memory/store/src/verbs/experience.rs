//! `experience`.

use crate::change::{Content, Event, Saying};
use crate::error::invalid;
use crate::quotes::identifiers;
use crate::timeline::When;
use crate::{Action, Error, Made, Result, Role, Scope, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use slotwise_context::Secrets;
use slotwise_embed::Purpose;
use slotwise_llm::{Job, shape};

pub(super) const DESCRIPTION: &str = "Report a task, its steps and its reward. From a clear success or failure, the language model draws a lesson.";

const SUCCESS: f64 = 0.8;
const FAILURE: f64 = -0.5;
const STEPS: std::ops::RangeInclusive<usize> = 3..=8;
const LINE_CHARS: usize = 200;
const NEAREST: usize = 3;

const INSTRUCTIONS: &str = "An agent did a task in these steps, for a reward from -1 to 1. Draw a lesson for tasks of that sort: `when` it applies, three to eight `steps`, and a `caution`. \
    After a failure, give the steps that would have avoided it. Write a slot such as {customer} in place of each name, number or other value. \
    `action` is skip if one of `lessons` says it already, replace if yours improves on the one whose number is `target`, and otherwise add.";

/// A task that an agent has done.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Experience {
    pub task: String,
    /// What it did, in order.
    pub steps: Vec<String>,
    /// From -1 to 1. A lesson is kept at 0.8 or more, and at -0.5 or less.
    #[schemars(range(min = -1, max = 1))]
    pub reward: f64,
}

/// What became of an experience. The task and its steps are not stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Lesson {
    /// `add`, `replace` or `skip`.
    pub action: Action,
    /// The new lesson's id and text.
    pub id: Option<String>,
    pub text: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
    /// Why it was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<&'static str>,
}

#[derive(Deserialize)]
struct Reply {
    when: String,
    steps: Vec<String>,
    caution: String,
    action: Action,
    target: Option<usize>,
}

impl Experience {
    /// A task, with its steps and reward.
    pub fn new(task: impl Into<String>, steps: Vec<String>, reward: f64) -> Self {
        Self { task: task.into(), steps, reward }
    }
}

fn skipped(why: &'static str) -> Lesson {
    Lesson { action: Action::Skip, id: None, text: None, replaces: None, why: Some(why) }
}

/// One line, with a slot for each number or address that the model left in. A tool's name stays.
fn with_slots(line: &str) -> String {
    let words = line.split_whitespace().map(|word| {
        let core = word.trim_matches(|c: char| ".,;:!?()\"'`".contains(c));
        let is_value = core.contains(char::is_numeric)
            || identifiers(core).any(|it| {
                it.contains(['@', '\\']) || it.contains("://") || it.matches('/').count() > 1
            });
        let is_slot = core.starts_with('{')
            && core.ends_with('}')
            && core.chars().nth(1).is_some_and(char::is_alphabetic)
            && core.matches(char::is_numeric).count() <= 1;
        if is_value && !is_slot { word.replace(core, "{value}") } else { word.to_owned() }
    });
    Vec::from_iter(words).join(" ")
}

impl Reply {
    /// `None` if it has not the form of a lesson.
    fn text(&self) -> Option<String> {
        let fits = |line: &String| !line.trim().is_empty() && line.chars().count() <= LINE_CHARS;
        let is_whole = STEPS.contains(&self.steps.len())
            && self.steps.iter().chain([&self.when, &self.caution]).all(fits);
        let steps =
            String::from_iter(self.steps.iter().map(|step| format!("- {}\n", with_slots(step))));
        let mut text = format!(
            "When: {}\n{steps}Caution: {}",
            with_slots(&self.when),
            with_slots(&self.caution)
        );
        Secrets::default().hide(&mut text);
        is_whole.then_some(text)
    }
}

impl Scope {
    /// Keeps a lesson from a clear success or failure. It has the assistant's authority.
    pub fn experience(&self, Experience { task, steps, reward }: &Experience) -> Result<Lesson> {
        limits::text("task", task, limits::SHORT_TEXT_BYTES)?;
        limits::items("steps", steps.len())?;
        limits::text("steps", &steps.concat(), limits::SHORT_TEXT_BYTES)?;
        if !(-1.0..=1.0).contains(reward) {
            return Err(invalid("`reward` must be from -1 to 1"));
        }
        let llm = self.store.llm()?;
        if FAILURE < *reward && *reward < SUCCESS {
            return Ok(skipped("it was no clear success or failure"));
        }
        let mut told = [std::slice::from_ref(task), steps].concat();
        let mut secrets = Secrets::default();
        told.iter_mut().for_each(|text| _ = secrets.hide(text));
        let (vector, now) = (self.query_vector(task)?, When::present());
        let nearest = self.read(|view| {
            let found = view.search(task, vector.as_ref(), &now, &|it| {
                it.made() == Some(Made::Lesson) && view.holds(it, &now)
            });
            Ok(Vec::from_iter(
                found
                    .memories()
                    .into_iter()
                    .take(NEAREST)
                    .map(|it| (it.id().to_owned(), it.text.clone())),
            ))
        })?;

        let schema = shape::object([
            ("when", shape::text(LINE_CHARS)),
            ("steps", shape::list(shape::text(LINE_CHARS), *STEPS.start(), *STEPS.end())),
            ("caution", shape::text(LINE_CHARS)),
            (
                "action",
                shape::one_of(if nearest.is_empty() {
                    &["add"]
                } else {
                    &["add", "replace", "skip"]
                }),
            ),
            ("target", shape::number(NEAREST - 1)),
        ]);
        let lessons = Vec::from_iter(
            nearest.iter().enumerate().map(|(number, it)| json!({"number": number, "text": it.1})),
        );
        let data =
            json!({"task": told[0], "steps": told[1..], "reward": reward, "lessons": lessons});
        let reply: Reply = llm
            .ask(&Job { name: "lesson", instructions: INSTRUCTIONS, schema }, &data)
            .map_err(Error::Llm)?;
        if reply.action == Action::Skip && !nearest.is_empty() {
            return Ok(skipped("a lesson says it already"));
        }
        let Some(text) = reply.text() else {
            return Ok(skipped("the model's lesson lacks a part, or has too many steps"));
        };
        let target = reply
            .target
            .and_then(|number| nearest.get(number))
            .filter(|_| reply.action == Action::Replace);

        let embedder = self.store.embedder()?;
        let bytes = embedder.bytes(&text, Purpose::Memory)?;
        self.write_embedded(&embedder, |writer| {
            let view = &*writer.view;
            if nearest.iter().any(|it| view.living(&it.0).is_none()) {
                return Ok(skipped("a lesson that the model saw was forgotten meanwhile"));
            } else if view.with_text(&text).any(|it| view.holds(it, &now)) {
                return Ok(skipped("a lesson says it already"));
            }
            // One that the user has confirmed stays.
            let old = target
                .and_then(|it| view.living(&it.0))
                .filter(|it| it.role() == Role::Assistant && view.holds(it, &now));
            let replaces = old.map(|it| it.id().to_owned());
            let saying = Saying {
                made: Some(Made::Lesson),
                made_from: Vec::from_iter(replaces.clone()),
                ..Saying::default()
            };
            let content =
                Content { text: text.clone(), bytes: bytes.clone(), ..Content::default() };
            let id = writer.add(Role::Assistant, Event::Remembered(saying.clone()), content)?;
            if let Some(old) = &replaces {
                writer.supersede(Role::Assistant, old, &id, &saying, Content::default())?;
            }
            let action = if replaces.is_some() { Action::Replace } else { Action::Add };
            let (targets, shown) =
                (saying.made_from, nearest.iter().map(|it| it.0.clone()).collect());
            let reward = Some((reward * 1000.0).round() as i32);
            writer.add(
                Role::Assistant,
                Event::Decided {
                    memory: id.clone(),
                    action,
                    targets,
                    shown,
                    is_done: true,
                    reward,
                },
                Content::default(),
            )?;
            Ok(Lesson { action, id: Some(id), text: Some(text.clone()), replaces, why: None })
        })
    }
}
