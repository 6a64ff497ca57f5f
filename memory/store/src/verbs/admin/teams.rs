//! Teams: their members, and what a member recalls of them.

use crate::change::{Content, Event};
use crate::error::not_found;
use crate::timeline::When;
use crate::view::{Entry, View};
use crate::{Item, Result, Role, Scope, Store, limits};
use schemars::JsonSchema;
use serde::Serialize;
use slotwise_corpus::Vector;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// A team, and the scopes that are in it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Team {
    pub team: String,
    pub members: Vec<String>,
}

impl Entry {
    /// The team and the member, unless that has left.
    pub(crate) fn membership(&self) -> Option<(String, String)> {
        (self.change.event == Event::Joined)
            .then(|| serde_json::from_str(&self.text).ok())
            .flatten()
    }
}

/// Of the file's own chain.
impl View {
    /// Each of a scope's teams, with the change by which it joined.
    pub(crate) fn teams_of(&self, member: &str) -> impl Iterator<Item = (String, &Entry)> {
        let joined =
            self.memberships.get(member).into_iter().flatten().map(|&at| &self.entries[at]);
        joined.filter_map(|entry| Some((entry.membership()?.0, entry)))
    }

    fn teams(&self) -> Vec<Team> {
        let mut teams = BTreeMap::<_, BTreeSet<_>>::new();
        for (team, member) in self.entries.iter().filter_map(Entry::membership) {
            teams.entry(team).or_default().insert(member);
        }
        teams
            .into_iter()
            .map(|(team, members)| Team { team, members: members.into_iter().collect() })
            .collect()
    }

    fn team(&self, name: &str) -> Team {
        let found = self.teams().into_iter().find(|team| team.team == name);
        found.unwrap_or_else(|| Team { team: name.to_owned(), members: Vec::new() })
    }
}

impl Store {
    /// Makes a scope a member of a team, which is made if it is new.
    pub fn add_member(&self, team: &str, member: &str) -> Result<Team> {
        limits::name("team", team).and_then(|()| limits::name("member", member))?;
        self.own_scope().write(|writer| {
            if writer.view.teams_of(member).all(|(own, _)| own != team) {
                let names = serde_json::json!([team, member]).to_string();
                writer.add(Role::User, Event::Joined, Content::of_text(&Some(names)))?;
            }
            Ok(writer.view.team(team))
        })
    }

    /// From its next call, the scope reads nothing of the team. What it shared stays.
    pub fn remove_member(&self, team: &str, member: &str) -> Result<Team> {
        self.own_scope().write(|writer| {
            let joined = writer.view.teams_of(member).find(|(own, _)| own == team);
            let joined =
                joined.ok_or_else(|| not_found("member of that team", member))?.1.id().to_owned();
            writer.add_erasing(Role::User, Event::Cleared, Content::default(), vec![joined])?;
            Ok(writer.view.team(team))
        })
    }

    /// Each team that has a member.
    pub fn teams(&self) -> Result<Vec<Team>> {
        self.own_scope().read(|view| Ok(view.teams()))
    }
}

impl Scope {
    /// The best copies of all its teams.
    pub(crate) fn recall_in_teams(
        &self,
        query: &str,
        vector: Option<&Vector>,
        when: &When,
        admits: &dyn Fn(&View, &Entry) -> bool,
        most: usize,
    ) -> Result<Vec<Item>> {
        let own = self.store.own_scope();
        let teams =
            own.read(|view| Ok(Vec::from_iter(view.teams_of(&self.name).map(|it| it.0))))?;
        let mut items = Vec::new();
        for team in teams {
            items.extend(self.store.team_scope(&team).read(|view| {
                let found = view.search(query, vector, when, &|copy| admits(view, copy));
                Ok(Vec::from_iter(found.memories().into_iter().take(most).map(|copy| {
                    let team = Some(team.clone());
                    let mut item = Item { team, actionable: false, ..found.describe(copy) };
                    found.shorten(&mut item, 0, usize::MAX);
                    item
                })))
            })?);
        }
        items.sort_by_key(|item| Reverse(item.score));
        items.truncate(most);
        Ok(items)
    }
}
