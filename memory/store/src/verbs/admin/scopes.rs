//! Listing scopes, and erasing one.

use crate::change::{Content, Event};
use crate::error::not_found;
use crate::store::TEAM_MARK;
use crate::{Result, Role, Store};
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::BTreeSet;

/// What went with a scope.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct ScopeErased {
    pub memories: usize,
    pub keys: usize,
    /// Whether the files were seen to be clear of it. If not, a reader held them, or release 2 made
    /// a key for it, whose record keeps its name.
    pub verified: bool,
}

impl Store {
    /// Each scope that has a change, a trace, a key or a team, in order.
    pub fn scopes(&self) -> Result<Vec<String>> {
        self.own_scope().read_rows(|view, database| {
            let keyed = view.keys_in_force().into_iter().map(|key| key.scope);
            let members = view.entries.iter().filter_map(|entry| Some(entry.membership()?.1));
            let all =
                BTreeSet::from_iter(database.chains()?.into_iter().chain(keyed).chain(members));
            Ok(all
                .into_iter()
                .filter(|name| !name.is_empty() && !name.starts_with(TEAM_MARK))
                .collect())
        })
    }

    /// Erases a scope's memories, its copies in teams, its keys, its memberships and its name.
    pub fn erase_scope(&self, name: &str) -> Result<ScopeErased> {
        let scope = self.scope(name)?;
        self.pool().keep_waiting_notes()?;
        let mut erased = scope.write_despite_damage(|writer| {
            let chains = writer.database.chains()?;
            for team in chains.iter().filter_map(|chain| chain.strip_prefix(TEAM_MARK)) {
                writer.withdraw_all_from(team)?;
            }
            let (keys, names, is_named_for_good) = writer.in_scope(&self.own_scope(), |own| {
                let in_force = own.view.keys_in_force().into_iter().filter(|key| key.scope == name);
                let in_force = Vec::from_iter(in_force.map(|key| key.id));
                let is_old = own.view.keys_ever_of(name).any(|key| key.text.is_empty());
                let named =
                    own.view.keys_ever_of(name).chain(own.view.teams_of(name).map(|it| it.1));
                let named = Vec::from_iter(
                    named.filter(|it| !it.text.is_empty()).map(|it| it.id().to_owned()),
                );
                for key in &in_force {
                    own.add(
                        Role::User,
                        Event::KeyRevoked { key: key.clone() },
                        Content::default(),
                    )?;
                }
                own.add_erasing(Role::User, Event::Cleared, Content::default(), named.clone())?;
                Ok((in_force.len(), named.len(), is_old))
            })?;
            if keys + names == 0 && !chains.iter().any(|chain| chain == name) {
                return Err(not_found("scope", name));
            }
            let memories = writer.view.count();
            writer.database.erase_chain(name)?;
            writer.view.reset();
            Ok(ScopeErased { memories, keys, verified: !is_named_for_good })
        })?;
        let emptied = self.with_database(|database| database.empty_log());
        erased.verified &= emptied
            .inspect_err(|error| tracing::warn!("the log may still hold the scope: {error}"))
            .is_ok();
        Ok(erased)
    }
}
