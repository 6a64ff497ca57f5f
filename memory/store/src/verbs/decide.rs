//! What a new fact does to its neighbours. A language model says, and this checks.

use crate::change::{Content, Ending, Event, How, Saying};
use crate::quotes::{may_be_same, names, telling};
use crate::scope::Writer;
use crate::timeline::When;
use crate::view::{Entry, View};
use crate::{Action, Error, Llm, Result, Role, Scope};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slotwise_context::is_only_a_question;
use slotwise_llm::{Job, shape};
use slotwise_text::excerpt;
use std::cmp::Reverse;

/// Half are the ranker's best, and the rest the most alike.
const NEIGHBOURS: usize = 12;
/// In 1,024ths: the least cosine of one that shares no word.
const NEAR: i16 = 150;
const NEIGHBOUR_CHARS: usize = 400;
/// A turn with one of these may hold several facts.
const JOINTS: [&str; 9] = [". ", "! ", "; ", "\n", " and ", " but ", " und ", " aber ", " y "];
/// The longest line of replacements that is followed.
const GENERATIONS: usize = 64;
/// The most that one fact may end.
const TARGETS: usize = 3;

const INSTRUCTIONS: &str = "Each new fact has the numbers of its neighbours among the memories. For each fact, give its number and an action. \
    add: it is new, and they all still hold. replace: it gives another value for what `targets` say, so that only the newer holds. \
    retire: it says that `targets` no longer hold, and gives no new value. same: it says just what `targets` say. \
    `targets` are numbers of its own neighbours, and are empty for add. Facts that can both be true do not replace each other. If in doubt, add.";

/// What a model proposed for a fact.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Decision {
    pub fact: String,
    pub action: Action,
    /// The memories that it concerns. `correct` with `undo` brings one back.
    pub targets: Vec<String>,
    /// Present if it was not done. The fact is then only added.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub refused: Option<&'static str>,
}

#[derive(Deserialize)]
struct Replies {
    decisions: Vec<Reply>,
}

#[derive(Deserialize)]
struct Reply {
    fact: usize,
    action: Action,
    targets: Vec<usize>,
}

/// A decision that is yet to be carried out, and the neighbours that the model saw.
#[derive(Clone)]
pub(super) struct Verdict(Decision, Vec<String>);

impl View {
    /// The earlier memories that still hold, and are nearest. A turn's facts stand for it.
    fn neighbours<'a>(&'a self, fact: &Entry, now: &'a When) -> Vec<&'a Entry> {
        let root = |memory: &Entry| self.place(self.turn_of(memory).unwrap_or(memory).id());
        let is_rival = |old: &Entry| {
            root(old) < root(fact)
                && old.made().is_none()
                && self.facts_of(old).next().is_none()
                && self.holds(old, now)
                && !is_only_a_question(&old.text)
        };
        let found = self.search(&fact.text, self.vector_of(fact).as_ref(), now, &is_rival);
        let mut near = Vec::from_iter(found.memories().into_iter().take(NEIGHBOURS / 2));
        let Some(number) = self.number_of(fact.id()) else { return near };
        let mut alike = self.ranker.index.alike(number, &self.ranker.ranker, NEAR);
        alike.sort_by_key(|it| {
            Reverse((i64::from(it.cosine) + (256 * it.shared / it.most.max(1)) as i64, it.number))
        });
        for old in alike.iter().map(|it| self.numbered(it.number)) {
            if near.len() == NEIGHBOURS {
                break;
            } else if is_rival(old) && near.iter().all(|it| it.id() != old.id()) {
                near.push(old);
            }
        }
        near
    }

    /// What now stands in the place of a memory that a model replaced. News often shares no word
    /// with a question that the old value answered.
    pub(super) fn heir_of<'a>(&'a self, mut memory: &'a Entry, when: &When) -> Option<&'a Entry> {
        self.later(memory)
            .find(|it| matches!(it.change.event, Event::Decided { is_done: true, .. }))?;
        for _ in 0..GENERATIONS {
            memory = self.living(self.endings(memory, when).last()?.1.successor.as_ref()?)?;
            if self.holds(memory, when) {
                return Some(memory);
            }
        }
        None
    }

    fn as_shown(&self, number: usize, memory: &Entry, now: &When) -> Value {
        let text = excerpt(&self.describe(memory, now).text, NEIGHBOUR_CHARS).to_string();
        json!({"number": number, "text": text, "from": memory.role(), "speaker": memory.details.speaker, "time": memory.time()})
    }

    /// Whether one may stand for the other with nothing lost.
    pub(super) fn may_merge(&self, a: &Entry, b: &Entry) -> bool {
        let traits = |it: &Entry| {
            let kind = it
                .memory()
                .and_then(|saying| saying.kind)
                .filter(|kind| *kind != crate::Kind::Fact);
            (
                kind,
                it.expires(),
                it.details.speaker.clone(),
                it.change.resource.clone(),
                it.change.agent.clone(),
                self.tags_of(it),
                self.metadata_of(it),
            )
        };
        let [own, others] = [a, b].map(|it| telling(&it.text));
        let shares_its_words = 2 * own.intersection(&others).count() >= own.len().max(others.len())
            && names(&a.text).is_subset(&others)
            && names(&b.text).is_subset(&own);
        shares_its_words && may_be_same(&a.text, &b.text) && traits(a) == traits(b)
    }
}

impl Writer<'_> {
    /// Ends one memory. Gives why not, if it may not.
    fn apply(&mut self, fact: &str, action: Action, target: &str) -> Result<Option<&'static str>> {
        let (view, now) = (&*self.view, When::present());
        let standing = |id| {
            view.living(id).filter(|it| view.holds(it, &now) && view.endings(it, &now).is_empty())
        };
        let Some((new, old)) = standing(fact).zip(standing(target)) else {
            return Ok(Some("it no longer holds"));
        };
        let (role, is_weaker) = (new.change.by, view.guard_of(old) > self.voice(new.change.by));
        let time = new.memory().and_then(|saying| saying.time);
        let reason = |text: &str| Content::of_text(&Some(text.to_owned()));
        let ending = |memory: &str, successor: Option<&str>| Ending {
            memory: memory.to_owned(),
            successor: successor.map(str::to_owned),
            how: if successor.is_some() { How::Replaced } else { How::Retired },
            time,
            valid_from: None,
        };
        let is_older = new.time().epoch() < view.last_saying(old).time().epoch();
        let may_say_more = view.turn_of(old).is_none()
            && JOINTS.iter().any(|joint| old.text.trim_end().contains(joint));
        match action {
            // An old chat that is added late is history at once.
            Action::Replace if is_older && old.voice() >= new.voice() => {
                let ending = Ending { time: Some(old.time()), ..ending(fact, Some(target)) };
                self.end(role, ending, reason("a model took a newer memory to replace it"))?
            }
            Action::Replace | Action::Retire if is_older => {
                return Ok(Some("it is older than what it would end"));
            }
            Action::Replace | Action::Retire if may_say_more && !is_weaker => {
                self.open_conflict(role, target, fact, false)?;
                return Ok(Some("that turn may say other things too, so they are in a conflict"));
            }
            Action::Same if !view.may_merge(old, new) => {
                return Ok(Some(
                    "they differ in a number, a name, a negation, a kind, a label or most words",
                ));
            }
            Action::Same if is_weaker || (is_older && old.voice() >= new.voice()) => {
                self.end(role, ending(fact, Some(target)), reason("a model took it for a repeat"))?
            }
            _ if is_weaker => {
                self.open_conflict(role, target, fact, true)?;
                return Ok(Some("a weaker source does not overwrite, so they are in dispute"));
            }
            Action::Retire => {
                self.end(role, ending(target, None), reason("a model took a newer fact to end it"))?
            }
            _ => {
                let why = if action == Action::Same {
                    "a model took a newer fact for a repeat"
                } else {
                    "a model took a newer fact to replace it"
                };
                self.supersede(
                    role,
                    target,
                    fact,
                    &Saying { time, ..Saying::default() },
                    reason(why),
                )?;
            }
        }
        Ok(None)
    }

    pub(super) fn carry_out(&mut self, verdicts: Vec<Verdict>) -> Result<Vec<Decision>> {
        let mut decisions = Vec::new();
        for Verdict(mut decision, shown) in verdicts {
            if self.view.living(&decision.fact).is_none() {
                continue;
            }
            let mut is_done = decision.refused.is_none() && decision.targets.is_empty();
            for target in &decision.targets {
                let refused = self.apply(&decision.fact, decision.action, target)?;
                is_done |= refused.is_none();
                decision.refused = decision.refused.or(refused);
            }
            let Decision { fact: memory, action, targets, refused } = decision.clone();
            let event = Event::Decided { memory, action, targets, shown, is_done, reward: None };
            self.add(Role::Assistant, event, Content::of_text(&refused.map(Into::into)))?;
            decisions.push(decision);
        }
        Ok(decisions)
    }
}

impl Scope {
    /// One call, for those of the facts that have not been decided. There is none if no fact has a neighbour.
    pub(super) fn ask_for_verdicts(&self, llm: &Llm, facts: &[String]) -> Result<Vec<Verdict>> {
        let now = When::present();
        let (cases, ids, data) = self.read(|view| {
            let (mut cases, mut ids, mut old, mut new) = (Vec::new(), Vec::<String>::new(), Vec::new(), Vec::new());
            let is_decided = |fact: &Entry| {
                view.later(fact).any(|it| matches!(&it.change.event, Event::Decided { memory, .. } if memory == fact.id()))
            };
            for fact in facts.iter().filter_map(|id| view.living(id)).filter(|it| !is_decided(it)) {
                let numbers = Vec::from_iter(view.neighbours(fact, &now).into_iter().map(|memory| {
                    ids.iter().position(|id| id == memory.id()).unwrap_or_else(|| {
                        old.push(view.as_shown(ids.len(), memory, &now));
                        ids.push(memory.id().to_owned());
                        ids.len() - 1
                    })
                }));
                let mut shown = view.as_shown(cases.len(), fact, &now);
                (shown["sentence"], shown["neighbours"]) = (view.sentence_of(fact, &now).into(), numbers.clone().into());
                new.push(shown);
                cases.push((fact.id().to_owned(), numbers));
            }
            Ok((cases, ids, json!({"memories": old, "facts": new})))
        })?;
        let mut replies = Vec::new();
        if !ids.is_empty() {
            let decision = shape::object([
                ("fact", shape::number(cases.len() - 1)),
                ("action", shape::one_of(&["add", "replace", "retire", "same"])),
                ("targets", shape::list(shape::number(ids.len() - 1), 0, TARGETS)),
            ]);
            let schema = shape::object([("decisions", shape::list(decision, 0, cases.len()))]);
            let job = Job { name: "decisions", instructions: INSTRUCTIONS, schema };
            replies = llm.ask::<Replies>(&job, &data).map_err(Error::Llm)?.decisions;
        }
        let verdict = |(at, (fact, own)): (usize, (String, Vec<usize>))| {
            let reply = replies
                .iter()
                .find(|it| it.fact == at && !matches!(it.action, Action::Add | Action::Skip));
            let named =
                own.iter().filter(|number| reply.is_some_and(|it| it.targets.contains(number)));
            let mut targets = Vec::from_iter(named.map(|&number| ids[number].clone()));
            let is_wild = reply.is_some_and(|it| targets.is_empty() || it.targets.len() > TARGETS);
            targets.retain(|_| !is_wild);
            let refused = is_wild.then_some("it names none of the fact's neighbours, or too many");
            let action = reply.map_or(Action::Add, |it| it.action);
            Verdict(
                Decision { fact, action, targets, refused },
                own.iter().map(|&number| ids[number].clone()).collect(),
            )
        };
        Ok(cases.into_iter().enumerate().map(verdict).collect())
    }
}
