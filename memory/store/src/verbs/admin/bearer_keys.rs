//! `keys`: bearer keys, each bound to a scope and a role, or an administrator's.

use crate::change::{Content, Event, hash, hex, random};
use crate::error::{invalid, not_found};
use crate::view::{Entry, View};
use crate::{Access, Caller, Error, Moment, Result, Role, Scope, Store, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a new key opens.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct KeyFor {
    /// An administrator's key has none.
    pub scope: Option<String>,
    /// The most that its holder may claim to be; `user` by default.
    pub max_role: Option<Role>,
    /// The agent that holds it.
    pub agent: Option<String>,
    /// Whether it manages keys, scopes and teams, and acts for any scope.
    #[serde(default)]
    pub admin: bool,
}

/// A key that has not been revoked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct KeyInfo {
    pub id: String,
    /// Empty for an administrator's.
    pub scope: String,
    pub max_role: Role,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    pub admin: bool,
    pub created: Moment,
}

/// A key, the one time that it is shown. The store keeps only its hash.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct NewKey {
    pub key: String,
    #[serde(flatten)]
    pub info: KeyInfo,
}

/// A key's content, which can be erased with its scope.
#[derive(Default, Serialize, Deserialize)]
struct Names {
    scope: String,
    agent: Option<String>,
    admin: bool,
}

fn hash_of(key: &str) -> String {
    hex(&hash(&[b"bearer", key.as_bytes()]))
}

fn info_of(entry: &Entry) -> Option<KeyInfo> {
    let Event::KeyAdded { scope, max_role, .. } = &entry.change.event else { return None };
    let Names { scope, agent, admin } = match scope.is_empty() {
        true => serde_json::from_str(&entry.text).ok()?,
        false => Names { scope: scope.clone(), ..Names::default() },
    };
    Some(KeyInfo {
        id: entry.id().to_owned(),
        scope,
        max_role: *max_role,
        agent,
        admin,
        created: entry.change.at,
    })
}

/// Of the file's own chain.
impl View {
    /// The newest first.
    pub(crate) fn keys_in_force(&self) -> Vec<KeyInfo> {
        let mut places = Vec::from_iter(self.bearer_keys.values().copied());
        places.sort_unstable();
        places.into_iter().rev().filter_map(|place| info_of(&self.entries[place])).collect()
    }

    /// Each change that made a key for this scope, revoked or not.
    pub(crate) fn keys_ever_of<'a>(&'a self, scope: &'a str) -> impl Iterator<Item = &'a Entry> {
        self.entries
            .iter()
            .filter(move |entry| info_of(entry).is_some_and(|key| key.scope == scope))
    }
}

impl Store {
    /// Makes a key that opens one scope, to a caller who may claim no more than `max_role`.
    pub fn add_key(&self, scope: &str, max_role: Role) -> Result<NewKey> {
        self.new_key(&KeyFor {
            scope: Some(scope.to_owned()),
            max_role: Some(max_role),
            ..KeyFor::default()
        })
    }

    /// Makes a key of any sort.
    pub fn new_key(&self, wanted: &KeyFor) -> Result<NewKey> {
        let KeyFor { scope, max_role, agent, admin } = wanted.clone();
        let max_role = max_role.unwrap_or(Role::User);
        match (&scope, admin) {
            (Some(scope), false) => limits::name("scope", scope)?,
            (None, true) if agent.is_none() && max_role == Role::User => {}
            (_, true) => return Err(invalid("an administrator's key has no scope, agent or cap")),
            (None, false) => return Err(invalid("give a `scope`")),
        }
        agent.iter().try_for_each(|agent| limits::name("agent", agent))?;
        let names = serde_json::json!(Names { scope: scope.unwrap_or_default(), agent, admin });
        let key = format!("sw_{}", hex(&random::<24>()?));
        self.own_scope().write(|writer| {
            let event = Event::KeyAdded { hash: hash_of(&key), scope: String::new(), max_role };
            let id = writer.add(Role::User, event, Content::of_text(&Some(names.to_string())))?;
            let info =
                writer.view.entry(&id).and_then(info_of).ok_or_else(|| not_found("key", &id))?;
            Ok(NewKey { key: key.clone(), info })
        })
    }

    /// The keys in force, the newest first.
    pub fn keys(&self) -> Result<Vec<KeyInfo>> {
        self.own_scope().read(|view| Ok(view.keys_in_force()))
    }

    /// Ends a key, by its id. A running server refuses it from its next request.
    pub fn revoke_key(&self, id: &str) -> Result<KeyInfo> {
        self.own_scope().write(|writer| {
            let key = writer.view.keys_in_force().into_iter().find(|key| key.id == id);
            let key = key.ok_or_else(|| not_found("key", id))?;
            let event = Event::KeyRevoked { key: id.to_owned() };
            writer.add(Role::User, event, Content::default()).map(|_| key)
        })
    }

    /// What a key is, if it is in force.
    pub fn look_up_key(&self, key: &str) -> Result<Option<KeyInfo>> {
        let hash = hash_of(key);
        self.own_scope()
            .read(|view| Ok(view.bearer_keys.get(&hash).and_then(|&at| info_of(&view.entries[at]))))
    }

    /// The scope that a key acts for. An administrator's must name one, and another may name only its own.
    pub fn scope_for(&self, key: &KeyInfo, named: Option<&str>) -> Result<Scope> {
        let name = match (named, key.admin) {
            (Some(name), true) => name,
            (None, true) => {
                return Err(invalid("an administrator's key needs the header `X-Slotwise-Scope`"));
            }
            (Some(name), false) if name != key.scope => {
                return Err(Error::Denied(
                    "only an administrator's key acts for another scope".into(),
                ));
            }
            (_, false) => &key.scope,
        };
        let (agent, id) = (key.agent.clone(), Some(key.id.clone()));
        let caller = Caller { access: Access::Program, max_role: key.max_role, agent, key: id };
        Ok(Scope { caller, ..self.scope(name)? })
    }

    /// The scope that a key opens, if it is in force.
    pub fn authorize(&self, key: &str) -> Result<Option<Scope>> {
        self.look_up_key(key)?.map(|key| self.scope_for(&key, None)).transpose()
    }
}
