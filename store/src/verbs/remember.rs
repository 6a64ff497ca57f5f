//! `remember`.

use crate::change::{Content, Details, Ending, Event, How, Saying, Source, hash_of_key};
use crate::quotes::Turn;
use crate::scope::Writer;
use crate::timeline::When;
use crate::view::{Entry, View};
use crate::{Error, Kind, Moment, Result, Role, Scope, Status, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slotwise_reader::v2::Likeness;
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// The most memories that a new one is said to restate.
const GUESSES: usize = 3;
/// In 1,024ths. Two texts this alike in meaning seem to be about one thing.
const SAME_SUBJECT: i16 = 640;

/// One turn, and the facts drawn from it.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Remember {
    /// What was said, word for word.
    pub text: String,
    /// Who said it: `user` (the default), `tool` for pages, files and tool results, or `assistant` for you.
    pub role: Option<Role>,
    /// The name of whoever said it.
    pub speaker: Option<String>,
    /// The conversation that it belongs to.
    pub thread: Option<String>,
    /// When it was said, if not now.
    pub time: Option<Moment>,
    /// Any unique string. A retry with the same key writes nothing.
    pub key: Option<String>,
    /// Whether it belongs in every prompt. Only the user pins. Repeat the text with `false` to unpin it.
    pub pin: Option<bool>,
    /// The last day or time at which it holds.
    pub expires: Option<Moment>,
    /// The ids of the memories that it replaces.
    #[serde(default)]
    pub supersedes: Vec<String>,
    /// When it became true, if not when it was said.
    pub valid_from: Option<Moment>,
    /// Statements drawn from the text that make sense alone.
    #[serde(default)]
    pub facts: Vec<Fact>,
}

/// A statement that the store checks against its turn.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Fact {
    /// The statement. Every number and identifier in it must be in the turn too.
    pub text: String,
    /// The words of the turn that show it, copied exactly.
    #[serde(default)]
    pub quote: String,
    /// The ids of the memories that it replaces.
    #[serde(default)]
    pub supersedes: Vec<String>,
    /// When it became true.
    pub valid_from: Option<Moment>,
    /// `fact` (the default), `preference`, or `constraint` for a rule to keep.
    pub kind: Option<Kind>,
}

/// A fact that was not stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Rejected {
    pub text: String,
    pub why: String,
}

/// A current memory that a new one seems to restate, or was too weak to supersede.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Conflict {
    /// The id to `resolve`.
    pub id: String,
    /// The id of the older memory, whose text and authority follow.
    pub memory: String,
    pub text: String,
    pub authority: Role,
    /// The id of the new memory or fact.
    pub with: String,
    /// False if it is only a guess.
    pub disputed: bool,
}

/// What was stored.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Remembered {
    pub id: String,
    pub facts: Vec<String>,
    pub rejected: Vec<Rejected>,
    pub conflicts: Vec<Conflict>,
    /// Whether the text or the key was there already.
    pub repeated: bool,
    /// Why nothing was written, if that may be a surprise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
}

impl Remember {
    /// The user's words, said now.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    fn check(&self, role: Role) -> Result<()> {
        limits::text("text", &self.text, limits::TEXT_BYTES)?;
        [("speaker", &self.speaker), ("thread", &self.thread), ("key", &self.key)]
            .into_iter()
            .try_for_each(|(name, given)| limits::optional(name, given, limits::NAME_BYTES))?;
        limits::items("facts", self.facts.len())?;
        limits::items(
            "supersedes",
            self.supersedes.len()
                + self.facts.iter().map(|fact| fact.supersedes.len()).sum::<usize>(),
        )?;
        if self.valid_from.zip(self.expires).is_some_and(|(from, last)| !from.is_by(last)) {
            return Err(crate::error::invalid("`valid_from` is after `expires`"));
        }
        match self.pin {
            Some(pin) if role < Role::User && pin => {
                Err(Error::Forbidden(role, "pin a memory".into()))
            }
            _ => Ok(()),
        }
    }
}

/// A fact's span and vector, or why it is rejected.
type Checked = std::result::Result<([usize; 2], Vec<u8>), String>;

/// A memory that is about to be written.
pub(super) struct Draft<'a> {
    pub(super) role: Role,
    pub(super) saying: Saying,
    pub(super) content: Content,
    pub(super) supersedes: &'a [String],
}

impl Scope {
    /// Stores a turn and those of its facts that it bears out.
    pub fn remember(&self, turn: &Remember) -> Result<Remembered> {
        let role = self.role(turn.role)?;
        turn.check(role)?;
        let (bytes, mut checked) = (self.store.embedded_bytes(&turn.text)?, Vec::<Checked>::new());
        let source = Turn::new(if turn.facts.is_empty() { "" } else { &turn.text });
        for Fact { text, quote, .. } in &turn.facts {
            let sized = [("text", text), ("quote", quote)]
                .into_iter()
                .try_for_each(|(name, text)| limits::text(name, text, limits::SHORT_TEXT_BYTES));
            checked.push(
                match sized
                    .map_err(|error| error.to_string())
                    .and_then(|()| source.check(text, quote))
                {
                    Ok(span) => Ok((span, self.store.embedded_bytes(text)?)),
                    Err(why) => Err(why),
                },
            );
        }
        self.write(|writer| writer.remember(turn, role, bytes, checked))
    }
}

impl Writer<'_> {
    pub(super) fn remember(
        &mut self,
        turn: &Remember,
        role: Role,
        bytes: Vec<u8>,
        mut checked: Vec<Checked>,
    ) -> Result<Remembered> {
        for (fact, checked) in turn.facts.iter().zip(&mut checked) {
            fact.supersedes
                .iter()
                .filter_map(|id| self.view.memory(id).err())
                .for_each(|error| *checked = Err(error.to_string()));
        }
        let rejected = turn.facts.iter().zip(&checked).filter_map(|(fact, checked)| {
            Some(Rejected {
                text: format!("{:.200}", fact.text),
                why: checked.as_ref().err()?.clone(),
            })
        });
        let (rejected, key_hash) = (rejected.collect(), turn.key.as_deref().map(hash_of_key));
        // A weaker caller must not silence a stronger one by taking its key first.
        if let Some(first) = key_hash
            .as_ref()
            .and_then(|hash| self.view.keyed(hash))
            .filter(|first| first.role() >= role)
        {
            return Ok(Remembered { rejected, ..self.view.retried(first, &turn.text) });
        }
        turn.supersedes.iter().try_for_each(|id| self.view.memory(id).map(drop))?;

        let saying = Saying {
            time: turn.time,
            valid_from: turn.valid_from,
            expires: turn.expires,
            ..Saying::default()
        };
        let details =
            Details { speaker: turn.speaker.clone(), thread: turn.thread.clone(), metadata: None };
        let (content, mut conflicts) =
            (Content { text: turn.text.clone(), details, bytes }, Vec::new());
        let own = Draft {
            role,
            saying: Saying { key_hash, ..saying.clone() },
            content,
            supersedes: &turn.supersedes,
        };
        let (id, repeated) = self.state(own, &mut conflicts)?;
        let mut facts = Vec::new();
        for (fact, (span, bytes)) in
            turn.facts.iter().zip(checked).filter_map(|(fact, checked)| Some((fact, checked.ok()?)))
        {
            let (source, kind) =
                (Some(Source { turn: id.clone(), span }), fact.kind.or(Some(Kind::Fact)));
            let saying = Saying {
                valid_from: fact.valid_from.or(turn.valid_from),
                kind,
                source,
                ..saying.clone()
            };
            let content = Content {
                text: fact.text.clone(),
                details: Details { speaker: turn.speaker.clone(), ..Details::default() },
                bytes,
            };
            facts.push(self.state(
                Draft { role, saying, content, supersedes: &fact.supersedes },
                &mut conflicts,
            )?);
        }
        if let Some(pinned) = turn.pin.filter(|&pin| {
            role == Role::User
                && self.view.entry(&id).is_some_and(|memory| self.view.is_pinned(memory) != pin)
        }) {
            self.add(role, Event::Pinned { memory: id.clone(), pinned }, Content::default())?;
        }
        let own = [(id.clone(), repeated)];
        let written = Vec::from_iter(own.iter().chain(&facts).map(|memory| memory.0.as_str()));
        for new in &written {
            for older in self.view.rival_successors(new, &written, self.at) {
                conflicts.push(self.open_conflict(role, &older, new, false)?);
            }
        }
        // Facts say more exactly than their turn what it restates.
        for (new, _) in if facts.is_empty() { &own[..] } else { &facts }
            .iter()
            .filter(|(_, repeated)| !repeated)
        {
            for older in self.view.restated_by(new, &conflicts) {
                conflicts.push(self.open_conflict(role, &older, new, false)?);
            }
        }
        Ok(Remembered {
            id,
            facts: facts.into_iter().map(|fact| fact.0).collect(),
            rejected,
            conflicts,
            repeated,
            note: None,
        })
    }

    /// Writes a memory or its repeat, and ends what it supersedes. Gives its id, and whether it was there.
    fn state(&mut self, draft: Draft, conflicts: &mut Vec<Conflict>) -> Result<(String, bool)> {
        let (role, supersedes, saying) = (draft.role, draft.supersedes, draft.saying.clone());
        let (id, repeated) = match self.view.repeated_by(&draft, self.at) {
            None => (self.add(role, Event::Remembered(draft.saying), draft.content)?, false),
            Some(memory) => {
                let content = Content { details: draft.content.details, ..Content::default() };
                self.add(
                    role,
                    Event::Repeated { memory: memory.clone(), saying: draft.saying },
                    content,
                )?;
                (memory, true)
            }
        };
        for old in BTreeSet::from_iter(supersedes) {
            conflicts.extend(self.supersede(role, old, &id, &saying, Content::default())?);
        }
        Ok((id, repeated))
    }

    /// Ends the old memory; or if it is the stronger, gives the conflict in which both stay.
    pub(super) fn supersede(
        &mut self,
        role: Role,
        old: &str,
        new: &str,
        saying: &Saying,
        reason: Content,
    ) -> Result<Option<Conflict>> {
        let memory = self.view.memory(old)?;
        if memory.role() > role {
            return self.open_conflict(role, old, new, true).map(Some);
        }
        let ending = Ending {
            memory: old.to_owned(),
            successor: Some(new.to_owned()),
            how: How::Replaced,
            time: saying.time,
            valid_from: saying.valid_from,
        };
        self.end(role, ending, reason).map(|()| None)
    }

    /// A pin goes on to a successor that is the user's.
    pub(super) fn end(&mut self, role: Role, ending: Ending, reason: Content) -> Result<()> {
        let is_pinned = self.view.is_pinned(self.view.memory(&ending.memory)?);
        let is_users =
            |id: &String| self.view.living(id).is_some_and(|next| next.role() == Role::User);
        let heir = ending.successor.clone().filter(|id| is_pinned && is_users(id));
        self.add(role, Event::Ended(ending), reason)?;
        heir.map_or(Ok(()), |memory| {
            self.add(role, Event::Pinned { memory, pinned: true }, Content::default()).map(drop)
        })
    }

    fn open_conflict(
        &mut self,
        role: Role,
        older: &str,
        newer: &str,
        disputed: bool,
    ) -> Result<Conflict> {
        let id = self.add(
            role,
            Event::Conflict { older: older.to_owned(), newer: newer.to_owned(), disputed },
            Content::default(),
        )?;
        Ok(conflict(&id, self.view.memory(older)?, newer, disputed))
    }
}

fn conflict(id: &str, older: &Entry, newer: &str, disputed: bool) -> Conflict {
    Conflict {
        id: id.to_owned(),
        memory: older.id().to_owned(),
        text: older.text.clone(),
        authority: older.role(),
        with: newer.to_owned(),
        disputed,
    }
}

impl View {
    /// The reply to a write whose key has been used.
    fn retried(&self, first: &Entry, text: &str) -> Remembered {
        let id = first.memory_id();
        let memory = self.living(id).filter(|_| !first.is_erased);
        let facts = Vec::from_iter(
            memory.into_iter().flat_map(|memory| self.facts_of(memory)).map(|fact| fact.0),
        );
        let (now, mut conflicts) = (When::present(), Vec::new());
        for new in memory.iter().chain(&facts) {
            let open =
                self.later(new).filter_map(|entry| Some((entry, self.open_conflict(entry, &now)?)));
            conflicts.extend(open.filter(|(_, ([_, newer], _))| newer.id() == new.id()).map(
                |(entry, ([older, _], disputed))| conflict(entry.id(), older, new.id(), disputed),
            ));
        }
        let note = match memory {
            None => Some("what was written under this key has been forgotten, and stays so"),
            Some(memory) => (memory.text != text)
                .then_some("this key was used for another text, so this one was not stored"),
        };
        Remembered {
            id: id.to_owned(),
            facts: facts.iter().map(|fact| fact.id().to_owned()).collect(),
            rejected: Vec::new(),
            conflicts,
            repeated: true,
            note,
        }
    }

    /// The current memory to which this one adds nothing but evidence. A turn must match byte for byte.
    fn repeated_by(
        &self,
        Draft { role, saying, content, supersedes }: &Draft,
        at: Moment,
    ) -> Option<String> {
        let now = When::new(None, None, Some(at));
        let is_same = |old: &&Entry| {
            let Some(first) = old.memory() else { return false };
            // A weaker caller must not act in a stronger memory's name, nor a stronger one be lost in a weaker.
            let fits_role = old.role() == *role || (old.role() > *role && supersedes.is_empty());
            let fits_time = first.expires == saying.expires
                && saying.valid_from.is_none_or(|from| first.valid_from == Some(from))
                && saying.time.is_none_or(|time| old.time().is_by(time));
            let fits_text = first.kind == saying.kind
                && (saying.source.is_some() || old.text == content.text)
                && old.details.speaker == content.details.speaker;
            fits_role
                && fits_time
                && fits_text
                && !supersedes.iter().any(|id| id == old.id())
                && self.status(old, &now) == Status::Current
                && self.endings(old, &now).is_empty()
        };
        self.with_text(&content.text).find(is_same).map(|old| old.id().to_owned())
    }

    /// What was put in the place of a memory, its turn or its facts, even if it is forgotten by now.
    fn successors<'a>(
        &'a self,
        memory: &'a Entry,
        when: &'a When,
    ) -> impl Iterator<Item = &'a Entry> {
        let facts = self.facts_of(memory).map(|fact| fact.0);
        let kin = [memory].into_iter().chain(self.turn_of(memory)).chain(facts);
        kin.flat_map(|memory| self.endings(memory, when))
            .filter_map(|(_, ending)| self.entry(ending.successor.as_ref()?))
    }

    /// What else stands in the place of those that a memory superseded just now. The caller named
    /// an id that was out of date, and may not know of these.
    fn rival_successors(&self, id: &str, written: &[&str], at: Moment) -> Vec<String> {
        let (Some(new), now) = (self.living(id), When::present()) else { return Vec::new() };
        let just_now = self.later(new).filter(|entry| entry.change.at == at);
        let mut line = Vec::from_iter(just_now.filter_map(|entry| match &entry.change.event {
            Event::Ended(ending) => self.living(&ending.memory),
            _ => None,
        }));
        let is_weighed = |other: &Entry| {
            self.later(new).any(|entry| {
                matches!(&entry.change.event, Event::Conflict { older, newer, .. }
                    if older == other.id() || newer == other.id())
            })
        };
        let mut seen = BTreeSet::from_iter(written.iter().copied());
        seen.extend(line.iter().map(|old| old.id()));
        let mut rivals = Vec::new();
        while let Some(memory) = line.pop() {
            for heir in self.successors(memory, &now).filter(|heir| seen.insert(heir.id())) {
                let yields = self.successors(heir, &now).any(|next| written.contains(&next.id()));
                if self.holds(heir, &now) && !yields && !is_weighed(heir) {
                    rivals.push(heir.id().to_owned());
                }
                line.push(heir);
            }
        }
        rivals
    }

    /// The ids of the current memories that a new one seems to restate, the likeliest first.
    fn restated_by(&self, id: &str, known: &[Conflict]) -> Vec<String> {
        let is_question = |entry: &Entry| entry.text.trim_end().ends_with(['?', '？', '؟']);
        let Some((number, new)) =
            self.number_of(id).zip(self.living(id)).filter(|(_, new)| !is_question(new))
        else {
            return Vec::new();
        };
        let mut alike = self.ranker.index.alike(number, &self.ranker.ranker, SAME_SUBJECT);
        alike.retain(|other: &Likeness| {
            other.cosine >= SAME_SUBJECT
                || (other.shared > 0 && 2 * other.shared >= other.most)
                || (other.shared > 1 && 5 * other.shared >= 2 * other.most)
        });
        alike.sort_by_key(|other| {
            Reverse((
                i64::from(other.cosine) + (1024 * other.shared / other.most.max(1)) as i64,
                other.number,
            ))
        });
        let (now, turn) = (When::present(), self.turn_of(new).unwrap_or(new).id());
        let is_rival = |old: &&Entry| {
            let is_kin = self.turn_of(old).unwrap_or(old).id() == turn;
            !is_kin
                && !is_question(old)
                && old.text != new.text
                && self.facts_of(old).next().is_none()
                && known.iter().all(|conflict| conflict.memory != old.id())
                && self.holds(old, &now)
                && self.endings(old, &now).is_empty()
        };
        alike
            .iter()
            .map(|other| self.numbered(other.number))
            .filter(is_rival)
            .take(GUESSES)
            .map(|old| old.id().to_owned())
            .collect()
    }
}
