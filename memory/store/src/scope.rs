//! A scope, and who is calling it.

pub(crate) use crate::writer::Writer;
use crate::{Access, Caller, Error, Result, Role, Store, limits};

/// One owner's memories, in the hands of one caller.
#[derive(Clone)]
pub struct Scope {
    pub(crate) store: Store,
    /// Whose memories they are.
    pub(crate) name: String,
    pub(crate) caller: Caller,
    /// The question to which the user has said yes.
    pub(crate) approved: Option<String>,
}

impl Scope {
    /// The same scope, for a caller who may claim no more than this role.
    #[must_use]
    pub fn capped_at(mut self, max_role: Role) -> Self {
        self.caller.max_role = self.caller.max_role.min(max_role);
        self
    }

    /// The same scope, for a caller with no more than this access to [`Scope::call`].
    #[must_use]
    pub fn limited_to(mut self, access: Access) -> Self {
        self.caller.access = self.caller.access.min(access);
        self
    }

    /// The same scope, in the hands of this agent. One that has a name already keeps it.
    pub fn as_agent(mut self, name: &str) -> Result<Self> {
        limits::name("agent", name)?;
        self.caller.agent.get_or_insert_with(|| name.to_owned());
        Ok(self)
    }

    /// As [`Scope::as_agent`], if there is a name.
    pub fn as_agent_if_named(self, name: Option<&str>) -> Result<Self> {
        match name {
            Some(name) => self.as_agent(name),
            None => Ok(self),
        }
    }

    pub(crate) fn require_owner(&self, action: &str) -> Result<()> {
        match self.caller.is_owner() {
            true => Ok(()),
            false => Err(Error::Denied(format!("only the owner may {action}, and no agent"))),
        }
    }

    /// Who acts through it.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the caller can only report what the user said.
    pub(crate) fn relays(&self) -> bool {
        self.caller.access == Access::Model
    }

    /// The role that was claimed. With none, a model's words may be a web page's.
    pub(crate) fn role(&self, claimed: Option<Role>) -> Result<Role> {
        let usual = if self.relays() { Role::Tool } else { Role::User };
        match claimed.unwrap_or(usual.min(self.caller.max_role)) {
            role if role > self.caller.max_role => Err(Error::Forbidden(
                self.caller.max_role,
                format!("speak as the {}", role.as_str()),
            )),
            role => Ok(role),
        }
    }
}

/// Refuses a caller who is weaker than what it would act on.
pub(crate) fn check_strength(role: Role, needed: Role, action: &str) -> Result<()> {
    if role < needed {
        Err(Error::Forbidden(role, format!("{action} what the {} said", needed.as_str())))
    } else {
        Ok(())
    }
}
