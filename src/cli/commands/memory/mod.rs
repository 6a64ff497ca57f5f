//! `slotwise memory`.

mod access;
mod acting;
mod assisted;
mod changing;
mod compiling;
mod import;
mod keys;
mod labels;
mod moving;
mod reading;
mod remember;
mod show;
mod ui;
mod upkeep;

use crate::cli::context::{Conclusion, Context};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    Remember(remember::Args),
    Recall(reading::RecallArgs),
    List(reading::ListArgs),
    Explain(reading::ExplainArgs),
    Correct(changing::CorrectArgs),
    Confirm(changing::ConfirmArgs),
    Resolve(changing::ResolveArgs),
    Forget(changing::ForgetArgs),
    Feedback(changing::FeedbackArgs),
    Add(assisted::AddArgs),
    Answer(assisted::AnswerArgs),
    Consolidate(assisted::ConsolidateArgs),
    Experience(assisted::ExperienceArgs),
    Check(acting::CheckArgs),
    Profile(acting::ProfileArgs),
    /// Let an agent read a resource, or let a revoked agent in again
    #[command(
        after_help = "Example:\n  slotwise memory grant --agent books --resource bank --store memory.db"
    )]
    Grant(access::GrantArgs),
    /// Stop an agent and hide from every agent what came through it, or take a resource from it
    #[command(after_help = "Example:\n  slotwise memory revoke --agent browser --store memory.db")]
    Revoke(access::GrantArgs),
    Share(access::ShareArgs),
    /// Say which scopes are in which teams
    #[command(
        subcommand,
        after_help = "Example:\n  slotwise memory team add ops --member ann --store memory.db"
    )]
    Team(access::TeamCommand),
    /// List scopes, and erase one
    #[command(subcommand, after_help = "Example:\n  slotwise memory scopes list --store memory.db")]
    Scopes(access::ScopesCommand),
    Learn(upkeep::LearnArgs),
    Compile(compiling::CompileArgs),
    Receipts(compiling::ReceiptsArgs),
    Import(import::Args),
    Export(moving::ExportArgs),
    Snapshot(moving::SnapshotArgs),
    Backup(moving::BackupArgs),
    Verify(upkeep::VerifyArgs),
    Reembed(upkeep::ReembedArgs),
    /// Make, list and revoke the keys of `memory serve`
    #[command(
        subcommand,
        after_help = "Example:\n  slotwise memory keys new --store memory.db --scope ann"
    )]
    Keys(keys::Command),
    Serve(keys::ServeArgs),
    Ui(ui::Args),
}

impl Command {
    pub(crate) fn run(self, context: &mut Context) -> anyhow::Result<Conclusion> {
        match self {
            Self::Remember(args) => args.run(context),
            Self::Recall(args) => args.run(context),
            Self::List(args) => args.run(context),
            Self::Explain(args) => args.run(context),
            Self::Correct(args) => args.run(context),
            Self::Confirm(args) => args.run(context),
            Self::Resolve(args) => args.run(context),
            Self::Forget(args) => args.run(context),
            Self::Feedback(args) => args.run(context),
            Self::Add(args) => args.run(context),
            Self::Answer(args) => args.run(context),
            Self::Consolidate(args) => args.run(context),
            Self::Experience(args) => args.run(context),
            Self::Check(args) => args.run(context),
            Self::Profile(args) => args.run(context),
            Self::Grant(args) => args.run(context, true),
            Self::Revoke(args) => args.run(context, false),
            Self::Share(args) => args.run(context),
            Self::Team(command) => command.run(context),
            Self::Scopes(command) => command.run(context),
            Self::Learn(args) => args.run(context),
            Self::Compile(args) => args.run(context),
            Self::Receipts(args) => args.run(context),
            Self::Import(args) => args.run(context),
            Self::Export(args) => args.run(context),
            Self::Snapshot(args) => args.run(context),
            Self::Backup(args) => args.run(context),
            Self::Verify(args) => args.run(context),
            Self::Reembed(args) => args.run(context),
            Self::Keys(command) => command.run(context),
            Self::Serve(args) => args.run(context),
            Self::Ui(args) => args.run(context),
        }
    }
}
