//! `keys`: bearer keys, each bound to a scope and a role.

use crate::change::{Content, Event, hash, hex, random};
use crate::error::not_found;
use crate::view::View;
use crate::{Access, Caller, Moment, Result, Role, Scope, Store};
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::HashSet;

/// A key that has not been revoked.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct KeyInfo {
    pub id: String,
    pub scope: String,
    pub max_role: Role,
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

fn hash_of(key: &str) -> String {
    hex(&hash(&[b"bearer", key.as_bytes()]))
}

/// The keys in force whose hashes pass a test.
fn keys(view: &View, test: impl Fn(&str) -> bool) -> Vec<KeyInfo> {
    let mut revoked = HashSet::new();
    let mut keys = Vec::new();
    for entry in view.entries.iter().rev() {
        match &entry.change.event {
            Event::KeyRevoked { key } => _ = revoked.insert(key.as_str()),
            Event::KeyAdded { hash, scope, max_role }
                if test(hash) && !revoked.contains(entry.id()) =>
            {
                keys.push(KeyInfo {
                    id: entry.id().to_owned(),
                    scope: scope.clone(),
                    max_role: *max_role,
                    created: entry.change.at,
                });
            }
            _ => {}
        }
    }
    keys
}

impl Store {
    /// Makes a key that opens one scope, to a caller who may claim no more than `max_role`.
    pub fn add_key(&self, scope: &str, max_role: Role) -> Result<NewKey> {
        let scope = self.scope(scope)?.name;
        let key = format!("sw_{}", hex(&random::<24>()?));
        self.own_scope().write(|writer| {
            let id = writer.add(
                Role::User,
                Event::KeyAdded { hash: hash_of(&key), scope: scope.clone(), max_role },
                Content::default(),
            )?;
            Ok(NewKey { key, info: KeyInfo { id, scope, max_role, created: writer.at } })
        })
    }

    /// The keys in force, the newest first.
    pub fn keys(&self) -> Result<Vec<KeyInfo>> {
        self.own_scope().read(|view| Ok(keys(view, |_| true)))
    }

    /// Ends a key, by its id. A running server refuses it from its next request.
    pub fn revoke_key(&self, id: &str) -> Result<KeyInfo> {
        self.own_scope().write(|writer| {
            let key = keys(writer.view, |_| true)
                .into_iter()
                .find(|key| key.id == id)
                .ok_or_else(|| not_found("key", id))?;
            writer
                .add(Role::User, Event::KeyRevoked { key: id.to_owned() }, Content::default())
                .map(|_| key)
        })
    }

    /// The scope that a key opens, if it is in force.
    pub fn authorize(&self, key: &str) -> Result<Option<Scope>> {
        let wanted = hash_of(key);
        let found = self.own_scope().read(|view| Ok(keys(view, |hash| hash == wanted).pop()))?;
        let Some(key) = found else { return Ok(None) };
        let caller =
            Caller { access: Access::Program, max_role: key.max_role, agent: Some(key.id) };
        Ok(Some(Scope { caller, ..self.scope(&key.scope)? }))
    }
}
