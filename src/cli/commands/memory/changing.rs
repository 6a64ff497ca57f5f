//! `slotwise memory correct`, `confirm`, `resolve`, `forget` and `feedback`.

use super::show;
use crate::cli::context::{Conclusion, Context};
use crate::cli::store::{IfAbsent, ScopeArgs};
use crate::cli::text::{facts, known_facts};
use anyhow::Result;
use slotwise::memory::{Confirm, Correct, Feedback, Forget, Moment, Resolve, Role};

/// Replace or retire a memory, keeping it as history
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  slotwise memory correct m1-5c0ffee5 --text \"I live in Bodø.\" --store memory.db"
)]
pub(crate) struct CorrectArgs {
    /// The memory that is wrong or out of date
    id: String,
    /// What holds in its place. With none, the memory is retired
    #[arg(long, allow_hyphen_values = true)]
    text: Option<String>,
    /// Why, for the case file
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Who says so: user, tool or assistant [default: user]
    #[arg(long)]
    role: Option<Role>,
    /// When the change became true [default: now]
    #[arg(long, value_name = "DATE")]
    valid_from: Option<Moment>,
    /// The last day or time at which the new text holds [default: the old one's]
    #[arg(long, value_name = "DATE")]
    expires: Option<Moment>,
    /// Take back the correction of this memory, or the one that made it
    #[arg(long)]
    undo: bool,
    #[command(flatten)]
    store: ScopeArgs,
}

impl CorrectArgs {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let mut change = Correct::new(self.id);
        change.text = self.text;
        change.reason = self.reason;
        change.role = self.role;
        change.valid_from = self.valid_from;
        change.expires = self.expires;
        change.undo = self.undo;
        let done = self.store.open(IfAbsent::Fail)?.correct(&change)?;
        let what = match change.text {
            _ if change.undo => "restored",
            Some(_) => "remembered",
            None => "retired",
        };
        context.report(&done, || {
            facts([(what, done.id.clone())]) + &show::new_conflicts(&done.conflicts)
        })
    }
}

/// Make what an agent relayed your own word, and end what it disputes
#[derive(clap::Args)]
#[command(after_help = "Example:\n  slotwise memory confirm m2-5c0ffee5 --store memory.db")]
pub(crate) struct ConfirmArgs {
    /// The memories that you really said, or agree with
    #[arg(required = true)]
    ids: Vec<String>,
    #[command(flatten)]
    store: ScopeArgs,
}

impl ConfirmArgs {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let done = self.store.open(IfAbsent::Fail)?.confirm(&Confirm::new(self.ids))?;
        context.report(&done, || {
            let ids = [("confirmed", &done.confirmed), ("superseded", &done.superseded)];
            show::memories(&done.results)
                + "\n"
                + &known_facts(ids.map(|(what, ids)| (what, show::ids(ids))))
        })
    }
}

/// End a conflict by keeping one of its memories, or both
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  slotwise memory resolve c3-0ddba115 --keep both --store memory.db"
)]
pub(crate) struct ResolveArgs {
    /// The conflict's id
    id: String,
    /// The id of the memory that holds, or `both`
    #[arg(long, value_name = "ID|both")]
    keep: String,
    /// Why, for the case file
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    store: ScopeArgs,
}

impl ResolveArgs {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let mut how = Resolve::new(self.id, self.keep);
        how.reason = self.reason;
        let done = self.store.open(IfAbsent::Fail)?.resolve(&how)?;
        context.report(&done, || {
            known_facts([("kept", show::ids(&done.kept)), ("superseded", done.superseded.clone())])
        })
    }
}

/// Erase memories from the file, for good
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  slotwise memory forget m1-5c0ffee5 --with-echoes --store memory.db"
)]
pub(crate) struct ForgetArgs {
    /// The memories to erase. Their facts go with them, and so do the assistant's plain repeats
    #[arg(required_unless_present_any = ["thread", "all"])]
    ids: Vec<String>,
    /// Erase this conversation, apart from what was also said elsewhere
    #[arg(long, value_name = "NAME")]
    thread: Option<String>,
    /// Erase the whole scope
    #[arg(long)]
    all: bool,
    /// Also erase their echoes: memories that are like them, and earlier versions
    #[arg(long)]
    with_echoes: bool,
    #[command(flatten)]
    store: ScopeArgs,
}

impl ForgetArgs {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let mut which = Forget::default();
        which.ids = self.ids;
        which.thread = self.thread;
        which.all = self.all;
        which.with_echoes = self.with_echoes;
        let done = self.store.open(IfAbsent::Fail)?.forget(&which)?;
        let verified = match (done.verified, &done.finish_with) {
            (true, _) => "yes",
            (false, Some(_)) => "no; forget the same again",
            (false, None) => "no; read the echoes, and forget those that should go too",
        };
        context.report(&done, || {
            known_facts([
                ("erased", show::ids(&done.erased).or(Some("nothing".into()))),
                ("also said elsewhere, so kept", show::ids(&done.spared)),
                ("echoes that stay", show::ids(&done.echoes)),
                ("verified", Some(verified.into())),
            ])
        })?;
        Ok(done.verified.into())
    }
}

/// Say how a recall went, for `memory learn`
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  slotwise memory feedback t1-0123456789abcdef01234567 --helped m1-5c0ffee5 --store memory.db"
)]
pub(crate) struct FeedbackArgs {
    /// The trace of that recall
    trace: String,
    /// Its results that answered the question
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    helped: Vec<String>,
    /// Its results that misled
    #[arg(long, value_name = "IDS", value_delimiter = ',')]
    wrong: Vec<String>,
    /// The right answer was that nothing is stored
    #[arg(long)]
    unanswerable: bool,
    #[command(flatten)]
    store: ScopeArgs,
}

impl FeedbackArgs {
    pub(crate) fn run(self, context: &mut Context) -> Result<Conclusion> {
        let mut said = Feedback::default();
        said.trace = self.trace;
        said.helped = self.helped;
        said.wrong = self.wrong;
        said.unanswerable = self.unanswerable;
        let noted = self.store.open(IfAbsent::Fail)?.feedback(&said)?;
        let text = if noted.recorded {
            "recorded"
        } else {
            "not recorded: the question was about a certain time, or came before a forgetting"
        };
        context.report(&noted, || text.into())
    }
}
