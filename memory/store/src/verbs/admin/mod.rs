//! What an administrator can do to the whole file, by name, with JSON in and out.

pub(super) mod bearer_keys;
pub(super) mod file;
pub(super) mod reembed;
pub(super) mod scopes;
pub(super) mod teams;

use crate::error::invalid;
use crate::{KeyInfo, Result, Store, Team};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use slotwise_calls::{arguments_schema, read_arguments, reply_schema};
use std::sync::LazyLock;

type Function = Box<dyn Fn(&Store, Value) -> Result<Value> + Send + Sync>;

/// One such call, as a route describes it.
pub struct AdminCall {
    /// As on the command line, such as `keys/new`.
    pub name: &'static str,
    pub description: &'static str,
    /// JSON Schemas.
    pub arguments: Value,
    pub reply: Value,
    function: Function,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Nothing {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OneKey {
    id: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OneScope {
    scope: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Membership {
    team: String,
    member: String,
}

#[derive(Serialize, JsonSchema)]
struct Keys {
    keys: Vec<KeyInfo>,
}

#[derive(Serialize, JsonSchema)]
struct Scopes {
    scopes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Teams {
    teams: Vec<Team>,
}

static CALLS: LazyLock<Vec<AdminCall>> = LazyLock::new(|| {
    vec![
        AdminCall::new("keys/new", "Make a key. It is shown only now.", Store::new_key),
        AdminCall::new("keys/list", "The keys in force.", |store, _: &Nothing| {
            Ok(Keys { keys: store.keys()? })
        }),
        AdminCall::new("keys/revoke", "End a key.", |store, key: &OneKey| {
            store.revoke_key(&key.id)
        }),
        AdminCall::new("scopes/list", "The names of the scopes.", |store, _: &Nothing| {
            Ok(Scopes { scopes: store.scopes()? })
        }),
        AdminCall::new(
            "scopes/erase",
            "Erase a scope, with its shares, its keys and its name.",
            |store, it: &OneScope| store.erase_scope(&it.scope),
        ),
        AdminCall::new("team/add", "Put a scope in a team.", |store, it: &Membership| {
            store.add_member(&it.team, &it.member)
        }),
        AdminCall::new("team/remove", "Take a scope out of a team.", |store, it: &Membership| {
            store.remove_member(&it.team, &it.member)
        }),
        AdminCall::new("team/list", "The teams and their members.", |store, _: &Nothing| {
            Ok(Teams { teams: store.teams()? })
        }),
    ]
});

impl AdminCall {
    fn new<A, R>(
        name: &'static str,
        description: &'static str,
        function: fn(&Store, &A) -> Result<R>,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema + 'static,
        R: Serialize + JsonSchema + 'static,
    {
        let arguments = arguments_schema::<A>();
        let schema = arguments.clone();
        let function: Function = Box::new(move |store, given| {
            Ok(json!(function(store, &read_arguments(given, &schema).map_err(invalid)?)?))
        });
        Self { name, description, arguments, reply: reply_schema::<R>(), function }
    }

    /// Every one.
    pub fn all() -> &'static [Self] {
        &CALLS
    }

    /// Whoever serves this must have seen an administrator's key.
    pub fn run(&self, store: &Store, arguments: Value) -> Result<Value> {
        (self.function)(store, arguments)
    }
}
