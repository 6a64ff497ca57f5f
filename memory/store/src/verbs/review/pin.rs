//! Pinning a memory by its id.

use super::Review;
use crate::change::{Content, Event};
use crate::error::invalid;
use crate::timeline::When;
use crate::voice::Voice;
use crate::{Error, Result, Role, Status};

impl Review<'_> {
    /// Pins a memory, or unpins it. A pin goes into every prompt, so only the user's own word takes one.
    pub fn pin(self, id: &str, pinned: bool) -> Result<()> {
        let now = When::present();
        self.0.write(|writer| {
            if writer.voice(self.0.caller.max_role) < Voice::OWNER {
                return Err(Error::Denied("only the user may pin or unpin by id".into()));
            }
            let view = &*writer.view;
            let memory = view.memory(id)?;
            if view.is_pinned(memory) == pinned {
                return Ok(());
            } else if pinned && !memory.is_vouched() {
                return Err(invalid(format!("{id:?} is not confirmed; confirm it first")));
            } else if pinned
                && !view.holds(memory, &now)
                && view.status(memory, &now) != Status::Upcoming
            {
                return Err(invalid(format!("{id:?} no longer holds")));
            }
            let pin = Event::Pinned { memory: id.to_owned(), pinned };
            writer.add(Role::User, pin, Content::default()).map(drop)
        })
    }
}
