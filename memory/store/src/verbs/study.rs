//! Facts that a language model draws from turns. Each is checked as `remember` checks one.

use super::decide::Decision;
use crate::change::{Content, Details, Event, Saying, Source, Via};
use crate::quotes::{Turn, names, telling};
use crate::scope::Writer;
use crate::timeline::When;
use crate::view::Entry;
use crate::{Error, Kind, Llm, Moment, Rejected, Result, Role, Scope, Status};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use slotwise_embed::Purpose;
use slotwise_llm::{Job, shape};
use std::collections::{BTreeSet, HashSet};

/// Two calls serve this many turns.
const TURNS_AT_ONCE: usize = 10;
/// The model reads this much of each.
const TURN_BYTES: usize = 4000;
const FACTS_FOR_EACH_TURN: usize = 4;
const FAILURES_IN_A_ROW: usize = 3;
const FACT_CHARS: usize = 300;

const INSTRUCTIONS: &str = "These are turns of a chat. List the facts in them that will matter in a later conversation: \
    about the user, their people and things, plans, decisions, preferences and rules. Leave out small talk, questions and guesses. \
    `text` states one fact so that it makes sense alone, in the turn's language, with its numbers and negations unchanged. \
    `quote` is the words that show it, copied exactly from one turn, and `turn` is that turn's number. \
    `kind` is constraint for a rule to keep, preference for a liking, and otherwise fact.";

/// What a language model made of some turns.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Studied {
    pub facts: Vec<String>,
    pub rejected: Vec<Rejected>,
    pub decisions: Vec<Decision>,
    /// Why the model did not get to the end. The turns are stored, and the same call goes on from there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<String>,
}

#[derive(Deserialize)]
struct Proposals {
    facts: Vec<Proposal>,
}

#[derive(Deserialize)]
struct Proposal {
    turn: usize,
    text: String,
    quote: String,
    #[serde(default)]
    kind: serde_json::Value,
}

#[derive(Serialize)]
struct Shown {
    turn: usize,
    #[serde(skip)]
    id: String,
    role: Role,
    time: Moment,
    #[serde(skip_serializing_if = "Option::is_none")]
    speaker: Option<String>,
    text: String,
}

/// A proposal that its turn bears out.
#[derive(Clone)]
struct Checked {
    role: Role,
    saying: Saying,
    content: Content,
}

fn check(proposal: &Proposal, turns: &[Shown]) -> std::result::Result<Checked, String> {
    let Proposal { turn, text, quote, kind } = proposal;
    if text.trim().is_empty() || text.chars().count() > FACT_CHARS {
        return Err(format!("it must have from 1 to {FACT_CHARS} characters"));
    }
    // If the model has the number wrong, it is the weakest turn that has the quote.
    let holders = turns.iter().filter(|it| Turn::new(&it.text).has(quote));
    let own =
        holders.min_by_key(|it| (it.turn != *turn, it.role)).ok_or("its quote is in no turn")?;
    let span = Turn::new(&own.text).check(text, quote)?;
    // Words from another turn make that a source too, and a page's must not become the user's.
    let mut borrowed = &telling(text) - &telling(&own.text);
    borrowed.remove("user");
    let mut unsaid = &names(text) & &borrowed;
    for other in turns.iter().filter(|other| other.role >= own.role) {
        unsaid = &unsaid
            - &telling(&format!("{} {}", other.text, other.speaker.as_deref().unwrap_or_default()));
    }
    if !unsaid.is_empty() {
        return Err("it has a name that its speaker did not say".into());
    }
    let mut others = Vec::from_iter(turns);
    others.sort_by_key(|other| {
        (other.role != Role::User, other.role != Role::Tool, other.turn.abs_diff(own.turn))
    });
    let mut made_from = Vec::new();
    for other in others {
        let rest = &borrowed - &telling(&other.text);
        if rest.len() < borrowed.len() {
            if other.role == Role::Tool && own.role == Role::User {
                return Err("it mixes a tool's words with the user's".into());
            }
            made_from.push(other.id.clone());
        }
        borrowed = rest;
    }
    let source = Some(Source { turn: own.id.clone(), span });
    let saying = Saying {
        kind: Some(Kind::deserialize(kind).unwrap_or(Kind::Fact)),
        source,
        made_from,
        ..Saying::default()
    };
    let details = Details { speaker: own.speaker.clone(), ..Details::default() };
    Ok(Checked {
        role: own.role,
        saying,
        content: Content { text: text.clone(), details, bytes: Vec::new() },
    })
}

impl Writer<'_> {
    /// Leaves out any whose source has been forgotten since the model read it.
    fn write_facts(&mut self, facts: Vec<Checked>) -> Result<Vec<String>> {
        self.via.set(Via::Relayed);
        let mut ids = Vec::new();
        for Checked { role, mut saying, content } in facts {
            let turn = saying.source.as_ref().and_then(|source| self.view.living(&source.turn));
            let Some(turn) =
                turn.filter(|_| saying.made_from.iter().all(|id| self.view.living(id).is_some()))
            else {
                continue;
            };
            if let Some((fact, _)) =
                self.view.facts_of(turn).find(|(fact, _)| fact.text == content.text)
            {
                ids.push(fact.id().to_owned());
                continue;
            }
            (saying.time, saying.expires) = (turn.memory().and_then(|it| it.time), turn.expires());
            self.resource = turn.change.resource.clone();
            let role = role.min(self.scope.caller.max_role);
            // The same words may take back a change in between, so each is weighed on its own.
            ids.push(self.add(role, Event::Remembered(saying), content)?);
        }
        Ok(ids)
    }
}

impl Scope {
    fn unread(&self, ids: &[String]) -> Result<Vec<Shown>> {
        let now = When::present();
        self.read(|view| {
            let is_unread = |turn: &&Entry| {
                view.status(turn, &now) != Status::Superseded
                    && view.endings(turn, &now).is_empty()
                    && !view.later(turn).any(|it| matches!(it.change.event, Event::Studied { .. }))
            };
            let turns = ids.iter().filter_map(|id| view.living(id)).filter(is_unread).enumerate();
            Ok(Vec::from_iter(turns.map(|(turn, it)| Shown {
                turn,
                id: it.id().to_owned(),
                role: it.role(),
                time: it.time(),
                speaker: it.details.speaker.clone(),
                text: it.text[..it.text.floor_char_boundary(TURN_BYTES)].to_owned(),
            })))
        })
    }

    fn study_some(&self, llm: &Llm, ids: &[String], done: &mut Studied) -> Result<()> {
        let turns = self.unread(ids)?;
        if turns.is_empty() {
            return Ok(());
        }
        let most = FACTS_FOR_EACH_TURN * turns.len();
        let fact = shape::object([
            ("turn", shape::number(turns.len() - 1)),
            ("quote", shape::text(FACT_CHARS)),
            ("text", shape::text(FACT_CHARS)),
            ("kind", shape::one_of(&["fact", "preference", "constraint"])),
        ]);
        let job = Job {
            name: "facts",
            instructions: INSTRUCTIONS,
            schema: shape::object([("facts", shape::list(fact, 0, most))]),
        };
        let proposed: Proposals = llm.ask(&job, &json!({"turns": turns})).map_err(Error::Llm)?;

        let embedder = self.store.embedder()?;
        let mut checked = Vec::new();
        for proposal in proposed.facts.iter().take(most) {
            match check(proposal, &turns) {
                Ok(mut fact) => {
                    fact.content.bytes = embedder.bytes(&proposal.text, Purpose::Memory)?;
                    checked.push(fact);
                }
                Err(why) => {
                    done.rejected.push(Rejected { text: format!("{:.200}", proposal.text), why })
                }
            }
        }
        let order = |fact: &Checked| {
            turns
                .iter()
                .position(|it| fact.saying.source.as_ref().is_some_and(|own| own.turn == it.id))
        };
        checked.sort_by_key(order);
        let mut facts =
            self.write_embedded(&embedder, |writer| writer.write_facts(checked.clone()))?;
        let mut seen = HashSet::new();
        facts.retain(|id| seen.insert(id.clone()));
        done.facts.extend(facts.clone());

        let verdicts = self.ask_for_verdicts(llm, &facts)?;
        done.decisions.extend(self.write(|writer| {
            writer.via.set(Via::Relayed);
            let decisions = writer.carry_out(verdicts.clone())?;
            let turns =
                turns.iter().map(|it| it.id.clone()).filter(|id| writer.view.living(id).is_some());
            writer.add(
                Role::Assistant,
                Event::Studied { turns: turns.collect() },
                Content::default(),
            )?;
            Ok(decisions)
        })?);
        Ok(())
    }

    /// Has the language model read those of these turns that it has not. With none, this does nothing.
    pub fn study(&self, turns: &[String]) -> Studied {
        let mut done = Studied::default();
        let Ok(llm) = self.store.llm() else { return done };
        let mut seen = BTreeSet::new();
        let turns = Vec::from_iter(turns.iter().filter(|id| seen.insert(*id)).cloned());
        let mut failures = 0;
        for ids in turns.chunks(TURNS_AT_ONCE) {
            let Err(error) = self.study_some(llm, ids, &mut done) else {
                failures = 0;
                continue;
            };
            done.unfinished = Some(error.to_string());
            failures += 1;
            // Turns that the model cannot take must not hold up the rest.
            if failures == FAILURES_IN_A_ROW
                || !matches!(error, Error::Llm(it) if it.is_of_this_request())
            {
                break;
            }
        }
        done
    }
}
