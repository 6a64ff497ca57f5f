//! `grant`.

use crate::change::{Content, Event};
use crate::{Result, Scope};
use crate::{Role, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) const DESCRIPTION: &str =
    "Let an agent read a resource; or with no resource, undo its revocation.";

/// An agent, and perhaps a resource.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Grant {
    pub agent: String,
    pub resource: Option<String>,
}

/// What an agent now has.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Granted {
    pub agent: String,
    pub resource: Option<String>,
    pub granted: bool,
    /// How many memories came through the agent, or name the resource.
    pub memories: usize,
}

impl Grant {
    /// With no resource.
    pub fn new(agent: impl Into<String>) -> Self {
        Self { agent: agent.into(), resource: None }
    }
}

impl Scope {
    /// Lets an agent read a resource; or with none, lets a revoked agent in again.
    pub fn grant(&self, which: &Grant) -> Result<Granted> {
        self.set_access(which, true)
    }

    pub(super) fn set_access(&self, which: &Grant, is_granted: bool) -> Result<Granted> {
        self.require_owner("grant or revoke")?;
        let Grant { agent, resource } = which.clone();
        limits::name("agent", &agent)?;
        resource.iter().try_for_each(|resource| limits::name("resource", resource))?;
        self.write(|writer| {
            let event =
                Event::Access { agent: agent.clone(), resource: resource.clone(), is_granted };
            writer.add(Role::User, event, Content::default())?;
            let concerned = writer.view.all_memories().filter(|memory| match &resource {
                Some(_) => memory.change.resource == resource,
                None => memory.change.agent.as_ref() == Some(&agent),
            });
            Ok(Granted {
                memories: concerned.count(),
                agent: agent.clone(),
                resource: resource.clone(),
                granted: is_granted,
            })
        })
    }
}
