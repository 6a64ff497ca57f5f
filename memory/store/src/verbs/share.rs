//! `share`.

use crate::change::{Content, Details, Event, Saying, hex, random};
use crate::scope::Writer;
use crate::timeline::When;
use crate::view::{Category, Entry, View};
use crate::{Error, Result, Role, Scope, limits};
use ring::hmac;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use slotwise_embed::Purpose;

pub(super) const DESCRIPTION: &str = "Give a team a copy of a memory, unless it is personal.";

/// What to share, and with whom.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Share {
    pub id: String,
    pub team: String,
}

/// Whether the team has it now.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Shared {
    pub shared: bool,
    /// The id of the team's copy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}

impl Share {
    /// One memory, with one team.
    pub fn new(id: impl Into<String>, team: impl Into<String>) -> Self {
        Self { id: id.into(), team: team.into() }
    }
}

/// A share that has not been withdrawn.
struct Standing {
    id: String,
    memory: String,
    team: String,
    copy: String,
}

impl View {
    fn standing_shares(&self) -> impl Iterator<Item = Standing> {
        self.in_category(Category::Share).filter_map(|entry| match &entry.change.event {
            Event::Shared { memory, copy } if !entry.is_erased => Some(Standing {
                id: entry.id().to_owned(),
                memory: memory.clone(),
                team: entry.text.clone(),
                copy: copy.clone(),
            }),
            _ => None,
        })
    }

    /// Whether a copy of it would be true, and may be read by any agent.
    fn may_stay_shared(&self, memory: &Entry) -> bool {
        let now = When::present();
        self.status(memory, &now) == crate::Status::Current
            && self.endings(memory, &now).is_empty()
            && memory.change.resource.is_none()
            && memory.made() != Some(crate::Made::Summary)
            && !self.grants.is_revoked(memory.change.agent.as_ref())
    }
}

impl Writer<'_> {
    /// This scope's name in a team. It is another in each team, and tells nothing without the file's key.
    fn pseudonym(&self, team: &str) -> Result<String> {
        let secret = self.in_scope(&self.scope.store.own_scope(), |own| {
            if let Some(secret) =
                own.view.entries.iter().find(|it| it.change.event == Event::Secret)
            {
                return Ok(secret.text.clone());
            }
            let secret = hex(&random::<32>()?);
            own.add(Role::User, Event::Secret, Content::of_text(&Some(secret.clone())))
                .map(|_| secret)
        })?;
        let key = hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes());
        let names = serde_json::json!([team, self.scope.name]).to_string();
        Ok(format!("member-{}", hex(&hmac::sign(&key, names.as_bytes()).as_ref()[..6])))
    }

    fn share(&mut self, Share { id, team }: &Share, bytes: Vec<u8>) -> Result<Shared> {
        let store = &self.scope.store;
        let is_member =
            |own: &mut Writer| Ok(own.view.teams_of(&self.scope.name).any(|(it, _)| it == *team));
        if !self.in_scope(&store.own_scope(), is_member)? {
            return Err(Error::Denied(format!("this scope is not in the team {team:?}")));
        }
        let view = &*self.view;
        let memory = view.memory(id)?;
        let done = |copy| Ok(Shared { shared: true, id: Some(copy), why: None });
        let pseudonym = self.pseudonym(team)?;
        // An imported share may name a copy that has gone, or another's.
        let standing = self.in_scope(&store.team_scope(team), |copies| {
            let is_own = |copy: &String| {
                copies
                    .view
                    .living(copy)
                    .is_some_and(|it| it.details.speaker.as_ref() == Some(&pseudonym))
            };
            let shares = view.standing_shares().filter(|it| it.memory == *id && it.team == *team);
            Ok(shares.map(|share| share.copy).find(is_own))
        })?;
        if let Some(copy) = standing {
            return done(copy);
        }
        let copy = self.in_scope(&store.team_scope(team), |copies| {
            let why = match view.may_stay_shared(memory) {
                true => view.objection_to_sharing(memory, copies.view),
                false => Some(
                    "it does not wholly hold, is a summary, names a resource, or came through a revoked agent"
                        .into(),
                ),
            };
            if let Some(why) = why {
                return Ok(Err(why));
            }
            // For its readers it is someone's report, whoever said it.
            let saying = Saying { expires: memory.expires(), made: memory.made(), ..Saying::default() };
            let details = Details { speaker: Some(pseudonym), ..Details::default() };
            let content = Content { text: memory.text.clone(), details, bytes };
            copies.add(Role::Tool, Event::Remembered(saying), content).map(Ok)
        })?;
        match copy {
            Ok(copy) => {
                let event = Event::Shared { memory: id.clone(), copy: copy.clone() };
                self.add(Role::User, event, Content::of_text(&Some(team.clone())))?;
                done(copy)
            }
            Err(why) => Ok(Shared { shared: false, id: None, why: Some(why) }),
        }
    }

    /// Erases the copies of the memories that have gone, ended or been hidden.
    pub(crate) fn withdraw_shares(&mut self) -> Result<()> {
        let view = &*self.view;
        let stays = |share: &Standing| {
            view.living(&share.memory).is_some_and(|it| view.may_stay_shared(it))
        };
        let going = Vec::from_iter(view.standing_shares().filter(|share| !stays(share)));
        for Standing { team, copy, .. } in &going {
            let own = Some(self.pseudonym(team)?);
            self.in_scope(&self.scope.store.team_scope(team), |copies| {
                // An imported share may name anyone's copy.
                if copies.view.living(copy).is_some_and(|copy| copy.details.speaker == own) {
                    copies.add_erasing(
                        Role::User,
                        Event::Forgot,
                        Content::default(),
                        vec![copy.clone()],
                    )?;
                }
                Ok(())
            })?;
        }
        if !going.is_empty() {
            let shares = going.into_iter().map(|share| share.id).collect();
            self.add_erasing(Role::Tool, Event::Cleared, Content::default(), shares)?;
        }
        Ok(())
    }

    /// Erases all this scope's copies, even if its own chain is damaged.
    pub(super) fn withdraw_all_from(&self, team: &str) -> Result<()> {
        let own = Some(self.pseudonym(team)?);
        self.in_scope(&self.scope.store.team_scope(team), |copies| {
            let going = copies.view.all_memories().filter(|copy| copy.details.speaker == own);
            let going = Vec::from_iter(going.map(|copy| copy.id().to_owned()));
            if !going.is_empty() {
                copies.add_erasing(Role::User, Event::Forgot, Content::default(), going)?;
            }
            Ok(())
        })
    }
}

impl Scope {
    /// Gives a team a copy of a memory, if that passes the gate.
    pub fn share(&self, which: &Share) -> Result<Shared> {
        self.require_owner("share")?;
        limits::name("team", &which.team)?;
        let text = self.read(|view| Ok(view.memory(&which.id)?.text.clone()))?;
        let embedder = self.store.embedder()?;
        let bytes = embedder.bytes(&text, Purpose::Memory)?;
        self.write_embedded(&embedder, |writer| writer.share(which, bytes.clone()))
    }
}
